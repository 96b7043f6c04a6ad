"""How well the raters agree, which bounds any model that knows only picture and context."""

import numpy as np

from chromind.predict.data.inputs import combinations
from chromind.predict.validation.scores import CLASSIFICATION, plain

_FEWEST_ITEMS = 5


def are_single(ratings: np.ndarray, items: np.ndarray) -> bool:
    """Whether items have several ratings each, and not one mean over and over."""
    counts = np.bincount(items)
    means = np.bincount(items, ratings) / counts
    return (counts > 1).sum() >= _FEWEST_ITEMS and not np.allclose(ratings, means[items])


def regression_ceilings(
    ratings: np.ndarray, items: np.ndarray, reliable: float
) -> dict[str, float]:
    """The r that a model would reach if it knew every item's true mean."""
    means = (np.bincount(items, ratings) / np.bincount(items))[items]
    single = np.sqrt(reliable * means.var() / ratings.var())
    return {"r": float(single), "r_means": float(np.sqrt(reliable))}


def classification_ceilings(
    labels: np.ndarray, items: np.ndarray, raters: np.ndarray
) -> dict[str, float]:
    """The scores from predicting each answer by the other raters' answers to the same item."""
    own = combinations(items, raters)[1]
    others = np.bincount(items)[items] - np.bincount(own)[own]
    votes = np.bincount(items, labels)[items] - np.bincount(own, labels)[own]
    known = others > 0
    if len(np.unique(labels[known])) < 2:
        return {}
    shares = votes[known] / others[known]
    return {name: plain(metric, labels[known], shares) for name, metric in CLASSIFICATION.items()}
