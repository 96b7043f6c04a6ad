"""Adjusting a family of p values for their number."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Adjustment = Literal["holm", "bonferroni", "fdr", "none"]

ADJUSTMENTS = {
    "holm": "adjusted by Holm's method",
    "bonferroni": "adjusted by Bonferroni's method",
    "fdr": "adjusted for the false discovery rate (Benjamini and Hochberg)",
    "none": "not adjusted",
}


def adjust_p(p: ArrayLike, method: Adjustment = "holm") -> np.ndarray:
    """Adjusted p values. NaN stays NaN and does not count as a test."""
    adjusted = np.array(p, float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    rising, n = adjusted[order], len(order)
    if method == "holm":
        rising = np.maximum.accumulate(rising * np.arange(n, 0, -1))
    elif method == "fdr":
        rising = np.minimum.accumulate((rising * n / np.arange(1, n + 1))[::-1])[::-1]
    elif method == "bonferroni":
        rising = rising * n
    adjusted[order] = np.minimum(rising, 1)
    return adjusted
