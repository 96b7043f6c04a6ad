"""Whether classes are real. TwoStep finds some even in data that have none.

Each check draws from a fixed stream, and goes on until more draws could hardly change its verdict.
Give the rows in an order that depends on their values alone.

The silhouette and the Rand index are computed thousands of times on few rows, where
scikit-learn's checks of its input would take longer than the clustering.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.special import boxcox, ndtr

from chromind.stats.twostep import exact_classes, nearest_cluster, row_sums, sum_by

STABLE = 0.7
LEAST_SILHOUETTE = 0.25  # Kaufman and Rousseeuw's "no substantial structure"
_SAMPLE_ROWS = 2000
_REFIT_ROWS = 500
_BATCH, _MOST_DRAWS = 12, 600
_SURE = 4  # standard errors between an estimate and the value at which the verdict changes
_MARGIN, _SDS = 0.025, 2.0  # above the mean of chance, in data that part as easily as any can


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

    The simulated rows form one cloud with the data's correlations, skew and rounding, and their
    categories are unrelated to the rest. Any cut through a single variable scores about 0.6.
    """
    if count < 2:
        return math.nan, math.nan
    rng, rows = np.random.default_rng(0), min(len(scores), _REFIT_ROWS)
    basis = scores[_evenly(len(scores))]
    root = np.asarray(np.linalg.qr(basis, mode="r")) / math.sqrt(len(basis))
    shaped = _without_gaps(basis)

    def simulated() -> float:
        cloud = shaped(rng.normal(size=(rows, len(root))) @ root)
        kinds = indicators[rng.choice(len(scores), rows, replace=False)]
        most = min(count, len({row.tobytes() for row in np.hstack([cloud, kinds])}))
        labels = exact_classes(row_sums(cloud, kinds), cloud.shape[1], most)
        return silhouette(cloud, kinds, labels) if most > 1 else 1.0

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


def _without_gaps(scores: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """What turns standard normal columns into ones like these, but each without a gap.

    Of the shapes with one peak, a flat one or one that falls from an end parts most easily. Those
    are the generalised Pareto distributions, fitted here by L-moments (Hosking 1990).
    """
    ordered = np.sort(scores, axis=0)
    share = (np.arange(len(scores)) + 0.5) / len(scores)
    spread = (2 * share - 1) @ ordered / len(scores)
    skew = (6 * share * (share - 1) + 1) @ ordered / len(scores) / np.maximum(spread, 1e-12)
    way = np.where(skew < 0, -1, 1)
    k = (1 - 3 * np.abs(skew)) / (1 + np.abs(skew))
    steps = np.diff(ordered, axis=0)
    step = np.where(steps > 1e-9, steps, np.inf).min(axis=0, initial=10)

    def shaped(normal: np.ndarray) -> np.ndarray:
        tail = -boxcox(ndtr(-way * normal), k)
        values = way * spread * (2 + k) * ((1 + k) * tail - 1)
        return ordered[0] + step * np.rint((values - ordered[0]) / step)

    return shaped
