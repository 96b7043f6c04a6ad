"""The paper's model of single trials: what context and the viewer add to the picture."""

from typing import Any

from chromind.predict.fitting import fit
from chromind.predict.result import Fit
from chromind.tables import TableSource


def fit_trials(
    trials: TableSource, features: TableSource, target: str = "rating", **options: Any
) -> Fit:
    """Tell high ratings from low ones by the picture alone, then with its context and the viewer.

    This is the model of Lin et al. (2024), and the one that `chromind erp --features` fits.

    Parameters
    ----------
    trials
        A row for each trial, with `file`, the rating, any `context` and measures of the viewer,
        such as the `single_trials` of an ERP analysis.
    features
        A row for each picture, from `measure`.
    target
        The column of ratings.
    **options
        Any other option of `fit`, such as `rng`, `jobs` or `group`.

    Returns
    -------
    Fit
        The fullest model. Its `comparison` has the gains over the picture and the rater.
    """
    options = {"classify": True, "compare": True, **options}
    return fit([trials, features], target, **options)
