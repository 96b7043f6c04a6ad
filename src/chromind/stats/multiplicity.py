"""Adjusting a family of p values for their number."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError, unknown

Adjustment = Literal["holm", "bonferroni", "fdr", "none"]

ADJUSTMENTS = {
    "holm": "adjusted by Holm's method",
    "bonferroni": "adjusted by Bonferroni's method",
    "fdr": "adjusted for the false discovery rate (Benjamini and Hochberg)",
    "none": "not adjusted",
}
# As statsmodels, pingouin, SciPy and R name the same methods.
_METHODS = {name: name for name in ADJUSTMENTS} | {
    "bonf": "bonferroni",
    "fdr_bh": "fdr",
    "bh": "fdr",
}


def adjust_p(p: ArrayLike, method: str = "holm") -> np.ndarray:
    """Adjust a family of p values for their number.

    Parameters
    ----------
    p
        The p values, in any shape. NaN stays NaN and does not count as a test.
    method
        `"holm"`, `"bonferroni"` (or `"bonf"`), `"none"`, or Benjamini and Hochberg's `"fdr"` (or
        `"fdr_bh"`, `"BH"`), in any letter case. Any other name is refused.

    Returns
    -------
    numpy.ndarray
        The adjusted values, in the shape of `p`.

    Examples
    --------
    >>> adjust_p([0.01, 0.02, 0.04], "fdr_bh").round(3).tolist()
    [0.03, 0.03, 0.04]
    """
    if (chosen := _METHODS.get(str(method).lower())) is None:
        raise unknown("adjustment", method, _METHODS)
    try:
        adjusted = np.array(p, float)
    except (TypeError, ValueError):
        raise ChromindError("`p=` should be a list or an array of numbers.") from None
    tested = ~np.isnan(adjusted)
    values, n = adjusted[tested], tested.sum()
    if len(outside := values[(values < 0) | (values > 1)]):
        raise ChromindError(f"A p value lies from 0 to 1, but `p=` has {outside[0]:g}.")
    if chosen == "holm":
        order = np.argsort(values)
        values[order] = np.maximum.accumulate(values[order] * np.arange(n, 0, -1))
    elif chosen == "bonferroni":
        values *= n
    elif chosen == "fdr":
        from scipy.stats import false_discovery_control  # late: scipy.stats is slow to import

        values = false_discovery_control(values)
    adjusted[tested] = np.minimum(values, 1)
    return adjusted
