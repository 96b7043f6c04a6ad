"""Scores of held-out predictions, with intervals from resampling whole pictures and people."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 1000
_CELLS = 2_000_000  # weights in memory at once

# A metric takes observed (n,), predicted (n,) and weights (resamples, n).
Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Score:
    """A value with its 95% interval, what no skill gives, and what the raters allow."""

    value: float
    low: float
    high: float
    chance: float
    ceiling: float | None = None


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum(axis=1)


def _covariance(a: np.ndarray, b: np.ndarray, weights: np.ndarray) -> np.ndarray:
    a, b = a - a.mean(), b - b.mean()
    return _mean(a * b, weights) - _mean(a, weights) * _mean(b, weights)


def correlation(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r; 0 for a constant prediction."""
    if np.ptp(predicted) <= 1e-12 * np.ptp(observed):
        return np.zeros(len(weights))
    spread = _covariance(observed, observed, weights) * _covariance(predicted, predicted, weights)
    return _covariance(observed, predicted, weights) / np.sqrt(spread)


def rmse(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The root mean squared error."""
    return np.sqrt(_mean((observed - predicted) ** 2, weights))


def explained(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """R²: the share of the variance that the predictions account for."""
    return 1 - rmse(observed, predicted, weights) ** 2 / _covariance(observed, observed, weights)


def accuracy(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of rows whose probability lies on the right side of a half."""
    return _mean((predicted > 0.5) == observed, weights)


def auc(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a high row is ranked above a low one. A tie counts half."""
    order = np.argsort(predicted)
    _, starts = np.unique(predicted[order], return_index=True)
    ordered = weights[:, order]
    high = np.add.reduceat(ordered * observed[order], starts, axis=1)
    low = np.add.reduceat(ordered, starts, axis=1) - high
    beaten = low.cumsum(axis=1) - low / 2
    return (high * beaten).sum(axis=1) / (high.sum(axis=1) * low.sum(axis=1))


REGRESSION: Mapping[str, Metric] = {"r": correlation, "r2": explained, "rmse": rmse}
CLASSIFICATION: Mapping[str, Metric] = {"accuracy": accuracy, "auc": auc}


def plain(metric: Metric, observed: np.ndarray, predicted: np.ndarray) -> float:
    """A metric with every row counted once."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(metric(observed, predicted, np.ones((1, len(observed))))[0])


def bootstrap(
    groupings: Sequence[np.ndarray], seed: int, resamples: int = _RESAMPLES
) -> Iterator[np.ndarray]:
    """Batches of weights (resamples, rows) that resample whole groups.

    One seed gives the same samples, so that two models can be compared in pairs. Crossed
    groupings are each resampled, and their weights multiplied.
    """
    rng, rows = np.random.default_rng(seed), len(groupings[0])
    for batch in np.array_split(np.arange(resamples), -(-resamples * rows // _CELLS)):
        weights = np.ones((len(batch), rows))
        for codes in groupings:
            size = codes.max() + 1
            weights *= rng.multinomial(size, np.full(size, 1 / size), len(batch))[:, codes]
        yield weights


def resampled(
    metric: Metric,
    observed: np.ndarray,
    predicted: np.ndarray,
    groupings: Sequence[np.ndarray],
    seed: int,
) -> np.ndarray:
    """A metric in each of the samples from `bootstrap`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.concatenate([metric(observed, predicted, w) for w in bootstrap(groupings, seed)])


def interval(samples: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the samples in which the metric is defined."""
    defined = samples[np.isfinite(samples)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def score(
    metric: Metric,
    observed: np.ndarray,
    predicted: np.ndarray,
    groupings: Sequence[np.ndarray],
    seed: int,
    ceiling: float | None = None,
) -> Score:
    """Chance is the score of the best guess that ignores the predictors."""
    low, high = interval(resampled(metric, observed, predicted, groupings, seed))
    chance = round(plain(metric, observed, np.full(len(observed), observed.mean())), 12) + 0.0
    return Score(plain(metric, observed, predicted), low, high, chance, ceiling)
