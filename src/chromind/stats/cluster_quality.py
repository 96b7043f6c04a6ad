"""Whether classes are real. TwoStep finds some even in data that have none.

Each check draws from a fixed stream, and goes on until more draws could hardly change its verdict.
Give the rows in an order that depends on their values alone.

The silhouette and the Rand index are computed thousands of times on few rows, where
scikit-learn's checks of its input would take longer than the clustering.
"""

import math
from collections.abc import Callable

import numpy as np

from chromind.stats.twostep import exact_classes, nearest_cluster, row_sums, sum_by

STABLE = 0.7
LEAST_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's "no substantial structure"
_SAMPLE_ROWS = 2000
_REFIT_ROWS = 500
_BATCH, _MOST_DRAWS = 12, 600
_SURE = 4  # standard errors between an estimate and the value at which the verdict changes
_MARGIN, _SDS = 0.05, 2.5  # above the mean of chance: SDs enough for a table of several families


def silhouette(scores: np.ndarray, indicators: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette on Euclidean distance, of at most 2,000 rows. NaN for one class.

    Differing in a category counts as much as the typical difference in a continuous variable.
    """
    sample = _evenly(len(labels))
    points, rows = np.hstack([scores[sample], indicators[sample]]), np.arange(len(sample))
    _, own, sizes = np.unique(labels[sample], return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return math.nan
    squares = (points**2).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    means = distances @ np.eye(len(sizes))[own] / sizes
    a = means[rows, own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    means[rows, own] = np.inf
    b = means.min(axis=1)
    return float(np.mean((sizes[own] > 1) * (b - a) / np.maximum(np.maximum(a, b), 1e-12)))


def chance_silhouette(
    scores: np.ndarray, indicators: np.ndarray, count: int, observed: float
) -> tuple[float, float]:
    """The mean silhouette of as many classes cut from data that have none, and the one to beat.

    The simulated rows form one cloud with the data's correlations and skew, and their categories
    are unrelated to the rest. Any cut through a single variable scores about 0.55.
    """
    if count < 2:
        return math.nan, math.nan
    rng, rows = np.random.default_rng(0), min(len(scores), _REFIT_ROWS)
    basis = scores[_evenly(len(scores))]
    root = np.asarray(np.linalg.qr(basis, mode="r")) / math.sqrt(len(basis))
    skewness = (basis**3).mean(axis=0)

    def simulated() -> float:
        cloud = _skewed(rng.normal(size=(rows, len(root))) @ root, skewness)
        kinds = indicators[rng.choice(len(scores), rows, replace=False)]
        return silhouette(
            cloud, kinds, exact_classes(row_sums(cloud, kinds), cloud.shape[1], count)
        )

    def to_beat(draws: np.ndarray) -> float:
        return float(draws.mean() + max(_MARGIN, _SDS * draws.std(ddof=1)))

    # The bar has an SD in it, which makes it about twice as uncertain as a mean.
    decisive = observed > LEAST_SILHOUETTE
    draws = _until_sure(simulated, lambda draws: (observed - to_beat(draws)) / 2, decisive)
    return float(draws.mean()), to_beat(draws)


def stability(
    scores: np.ndarray, indicators: np.ndarray, labels: np.ndarray, decisive: bool
) -> float:
    """The mean adjusted Rand index with classes found again from part of the rows.

    Each refit takes 80% of the rows (at most 500) and as many classes. NaN for one class.
    `decisive` says whether the verdict depends on it.
    """
    count, width = int(labels.max()) + 1, scores.shape[1]
    if count < 2:
        return math.nan
    rng, sample = np.random.default_rng(0), _evenly(len(labels))
    singles = row_sums(scores[sample], indicators[sample])

    def agreement() -> float:
        part = rng.choice(len(labels), min(round(0.8 * len(labels)), _REFIT_ROWS), replace=False)
        sums = row_sums(scores[part], indicators[part])
        refit = sum_by(exact_classes(sums, width, count), sums)
        return adjusted_rand(labels[sample], nearest_cluster(singles, refit, width))

    return float(_until_sure(agreement, lambda draws: draws.mean() - STABLE, decisive).mean())


def adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    """Hubert and Arabie's (1985) agreement between two sets of labels from 0 up."""
    both, a, b = (
        float((counts := np.bincount(labels)) @ (counts - 1))
        for labels in (first * (second.max() + 1) + second, first, second)
    )
    expected = a * b / (len(first) * (len(first) - 1))
    return 1.0 if a == b == both else (both - expected) / ((a + b) / 2 - expected)


def _until_sure(
    draw: Callable[[], float], margin: Callable[[np.ndarray], float], decisive: bool
) -> np.ndarray:
    """Draw until the margin by which a verdict holds is several standard errors."""
    draws = np.array([draw() for _ in range(_BATCH)])
    most = _MOST_DRAWS if decisive else _BATCH
    while len(draws) < most and abs(margin(draws)) < _SURE * draws.std() / len(draws) ** 0.5:
        draws = np.r_[draws, [draw() for _ in range(_BATCH)]]
    return draws


def _evenly(rows: int) -> np.ndarray:
    return np.linspace(0, rows - 1, min(rows, _SAMPLE_ROWS)).round().astype(int)


def _skewed(normal: np.ndarray, skewness: np.ndarray) -> np.ndarray:
    """Standard normal columns, bent into standardised log-normal ones with this skewness."""
    variation = 2 * np.sinh(np.arcsinh(skewness / 2) / 3)  # the root of v³ + 3v = skewness
    variation = np.where(np.abs(variation) < 1e-6, 1e-6, variation)
    sigma = np.sign(variation) * np.sqrt(np.log1p(variation**2))
    return np.expm1(sigma * normal - sigma**2 / 2) / variation
