"""How far a prediction may be off, from the errors on held-out pictures.

This is cross-conformal prediction (Vovk, 2015), which assumes only that new pictures come from the
same source as the training ones.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.predict.estimators.arrays import Array

_KEPT = 999
_AT_EACH_END = 3


@dataclass(frozen=True)
class Errors:
    """Sorted absolute errors: against pictures' mean ratings, and against single ratings.

    Attributes
    ----------
    typical
        Those of `low` and `high`: of means, unless the model uses measures of the viewer.
    single
        Those of single ratings, where `typical` holds those of means.
    """

    typical: Array
    single: Array | None


@dataclass(frozen=True)
class Scale:
    """The ends of the rating scale if they are `known`, and otherwise those of the ratings."""

    low: float
    high: float
    known: bool


def held_out_errors(observed: np.ndarray, predicted: np.ndarray, items: np.ndarray) -> Errors:
    """`items` has one code for the ratings that share a prediction's mean."""
    residuals = observed - predicted
    means = np.bincount(items, residuals) / np.bincount(items)
    are_means = np.allclose(residuals, means[items])
    return Errors(_thinned(means), None if are_means else _thinned(residuals))


def _thinned(errors: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.abs(errors))
    if len(ordered) <= _KEPT:
        return ordered
    return np.quantile(ordered, np.arange(1, _KEPT + 1) / (_KEPT + 1), method="higher")


def rating_scale(ratings: np.ndarray, given: tuple[float, float] | None) -> Scale:
    """Whole numbers that pile up at both extremes show where their scale ends."""
    low, high = float(ratings.min()), float(ratings.max())
    if given is None:
        piled = min((ratings == low).sum(), (ratings == high).sum()) >= _AT_EACH_END
        return Scale(low, high, bool(piled and not (ratings % 1).any()))
    return Scale(float(given[0]), float(given[1]), True)


def with_intervals(
    values: np.ndarray, errors: Errors, scale: Scale, coverage: float
) -> tuple[pd.DataFrame, list[str]]:
    """Predictions and their intervals, kept on the scale, with remarks on what was cut."""
    ends, span = (scale.low, scale.high), f"{scale.low:g} to {scale.high:g}"
    table, remarks = pd.DataFrame({"prediction": values.clip(*ends)}), []
    for prefix, own in (("", errors.typical), ("single_", errors.single)):
        if own is None:
            continue
        rank = math.ceil(coverage * (len(own) + 1) - 1e-9)
        if rank > len(own):
            remarks.append(
                f"The model has too few held-out errors for a {coverage:.1%} interval. This one "
                f"covers about {len(own) / (len(own) + 1):.1%}."
            )
        half = own[min(rank, len(own)) - 1]
        for name, sign in (("low", -1), ("high", 1)):
            bound = table["prediction"] + sign * half
            table[prefix + name] = bound.clip(*ends) if scale.known else bound
    if not scale.known and ((table < scale.low) | (table > scale.high)).any(axis=None):
        remarks.append(
            f"Some intervals reach beyond the training ratings ({span}). To keep them on your "
            "scale, fit with its ends as `scale=`."
        )
    table["clipped"] = table["prediction"] != values
    if count := table["clipped"].sum():
        remarks.append(f"{count:,} of the predictions lay outside {span}, and are marked clipped.")
    return table, remarks
