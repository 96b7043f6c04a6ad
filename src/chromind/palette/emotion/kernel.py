"""Kernel ridge regression from a colour to its rating."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

DEFAULT_RIDGE = 0.05

_WIDTHS = np.array([60, 45, 45, 60])  # of lightness, a*, b* and chroma


def similarity(lab: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """The Gaussian kernel between two lists of CIELAB colours, (colours, anchors)."""
    first, second = (
        np.column_stack([each, np.hypot(each[:, 1], each[:, 2])]) / _WIDTHS
        for each in (lab, anchors)
    )
    exponent = first @ second.T
    exponent -= (first**2).sum(axis=1, keepdims=True) / 2
    exponent -= (second**2).sum(axis=1) / 2
    return np.exp(exponent, out=exponent)


@dataclass(frozen=True)
class RidgeFit:
    """For each column of ratings: its weights, and each rating as predicted without it."""

    weights: np.ndarray
    left_out: np.ndarray


class Ridge:
    """Fits any number of columns of ratings of one set of colours."""

    def __init__(self, lab: np.ndarray) -> None:
        self._values, self._vectors = np.linalg.eigh(similarity(lab, lab))

    def fit(self, ratings: np.ndarray, ridges: Sequence[float]) -> RidgeFit:
        """Fit each centred column of (colours, columns), with the ridge that predicts it best."""
        fits = [self._fit(ratings, ridge) for ridge in ridges]
        best = np.argmin([((fit.left_out - ratings) ** 2).sum(axis=0) for fit in fits], axis=0)
        return RidgeFit(
            np.choose(best, [fit.weights for fit in fits]),
            np.choose(best, [fit.left_out for fit in fits]),
        )

    def _fit(self, ratings: np.ndarray, ridge: float) -> RidgeFit:
        scaled = self._vectors / (self._values + ridge)
        centered = ratings - ratings.mean(axis=0)
        weights = scaled @ (self._vectors.T @ centered)
        # The usual short cut, with a term for the mean, which also moves when a colour is left out.
        row_sums = scaled @ self._vectors.sum(axis=0)
        shift = row_sums[:, None] * centered / (len(ratings) - 1)
        diagonal = (scaled * self._vectors).sum(axis=1, keepdims=True)
        return RidgeFit(weights, ratings - (weights + shift) / diagonal)
