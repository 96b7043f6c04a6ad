"""Whether classes are real. TwoStep finds some even in data that have none."""

import math

import numpy as np
from sklearn.metrics import adjusted_rand_score, silhouette_score

from chromind.stats.twostep import nearest_cluster, row_sums, sum_by, two_step

_SAMPLE_ROWS = 2000
_REFIT_ROWS = 500
_REFITS = 20
_SIMULATIONS = 5


def silhouette(
    scores: np.ndarray, indicators: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> float:
    """The mean silhouette on Euclidean distance, of at most 2,000 rows. NaN for one class.

    Differing in a category counts as much as the typical difference in a continuous variable.
    """
    sample = rng.permutation(len(labels))[:_SAMPLE_ROWS]
    count = len(np.unique(labels[sample]))
    if count < 2:
        return math.nan
    if count == len(sample):  # a row that is alone in its class scores 0
        return 0.0
    return float(silhouette_score(np.hstack([scores[sample], indicators[sample]]), labels[sample]))


def chance_silhouette(
    scores: np.ndarray, indicators: np.ndarray, count: int, rng: np.random.Generator
) -> float:
    """The silhouette of as many classes cut from simulated data that have none.

    The simulated rows form one cloud with the data's correlations and skew, and their categories
    are unrelated to the rest. Any cut through a single variable scores about 0.55.
    """
    if count < 2:
        return math.nan
    rows = min(len(scores), _REFIT_ROWS)
    silhouettes = []
    for _ in range(_SIMULATIONS):
        basis = scores[rng.permutation(len(scores))[:_SAMPLE_ROWS]]
        normal = rng.normal(size=(rows, len(basis))) @ basis / math.sqrt(len(basis))
        cloud = _skewed(normal, (basis**3).mean(axis=0))
        kinds = indicators[rng.permutation(len(scores))[:rows]]
        silhouettes.append(silhouette(cloud, kinds, _refit(cloud, kinds, count), rng))
    return float(np.mean(silhouettes))


def _skewed(normal: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """Standard normal columns, bent into standardised log-normal ones with this skewness."""
    variation = 2 * np.sinh(np.arcsinh(skewness / 2) / 3)  # the root of v³ + 3v = skewness
    variation = np.where(np.abs(variation) < 1e-6, 1e-6, variation)
    sigma = np.sign(variation) * np.sqrt(np.log1p(variation**2))
    return np.expm1(sigma * normal - sigma**2 / 2) / variation


def _refit(scores: np.ndarray, indicators: np.ndarray, count: int) -> np.ndarray:
    distinct = len({row.tobytes() for row in np.hstack([scores, indicators]) + 0.0})
    return two_step(scores, indicators, min(count, distinct)).labels


def stability(
    scores: np.ndarray, indicators: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> float:
    """The mean adjusted Rand index with classes found again from part of the rows.

    Each of 20 refits takes 80% of the rows (at most 500) and as many classes. NaN for one class.
    """
    count = int(labels.max()) + 1
    if count < 2:
        return math.nan
    sample = rng.permutation(len(labels))[:_SAMPLE_ROWS]
    singles = row_sums(scores[sample], indicators[sample])
    agreements = []
    for _ in range(_REFITS):
        part = rng.permutation(len(labels))[: min(round(0.8 * len(labels)), _REFIT_ROWS)]
        sums = row_sums(scores[part], indicators[part])
        refit = sum_by(_refit(scores[part], indicators[part], count), sums)
        again = nearest_cluster(singles, refit, scores.shape[1])
        agreements.append(adjusted_rand_score(labels[sample], again))
    return float(np.mean(agreements))
