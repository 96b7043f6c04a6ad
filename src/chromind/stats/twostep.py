"""TwoStep clustering of continuous and categorical data (Chiu et al. 2001, as in SPSS).

A cluster is one row of sums: its count, then for each continuous variable the sum, then the sum
of squares, then the count of each category. Merging two clusters adds their rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from chromind.errors import ChromindError
from chromind.io.kernels import kernel

MAX_AUTOMATIC_CLASSES = 15
MAX_CLASSES = 100
EXACT_ROWS = 2000  # up to here every row starts as its own cluster
_SUBCLUSTERS = 512  # as many as SPSS's tree holds


@dataclass(frozen=True)
class TwoStep:
    """A clustering.

    Attributes
    ----------
    labels
        Each row's class, from 0, in order of the first variable's mean.
    bic
        For 1, 2, ... clusters.
    distance_ratios
        For 2, 3, ... clusters: the cost of merging them, over that of the merge that made them.
    """

    labels: np.ndarray
    bic: np.ndarray
    distance_ratios: np.ndarray


def two_step(
    scores: np.ndarray,
    indicators: np.ndarray,
    classes: int | None = None,
    rng: np.random.Generator | int = 0,
) -> TwoStep:
    """Cluster rows. The order of the rows makes no difference.

    Parameters
    ----------
    scores
        Continuous variables as z-scores, shape (rows, variables).
    indicators
        Categorical variables as zeros and ones, shape (rows, categories of all variables).
    classes
        How many; by default chosen by BIC and the ratios of merge distances.
    rng
        Seeds the pre-clustering of more than 2,000 distinct rows.
    """
    width = scores.shape[1]
    rows, inverse, counts = np.unique(
        np.hstack([scores, indicators]), axis=0, return_inverse=True, return_counts=True
    )
    if classes is not None and not 1 <= classes <= min(MAX_CLASSES, len(rows)):
        raise ChromindError(
            f"The number of classes runs from 1 to {min(MAX_CLASSES, len(rows))} for these "
            f"{len(rows):,} distinct rows, not {classes}."
        )
    singles = row_sums(rows[:, :width], rows[:, width:])
    del rows
    leaf = np.arange(len(singles))
    if len(singles) > EXACT_ROWS:
        seeds = np.random.default_rng(rng).choice(len(singles), _SUBCLUSTERS, replace=False)
        leaf = nearest_cluster(singles, singles[seeds], width)
    leaves = sum_by(leaf, singles * counts[:, None])

    merges, distances = _agglomerate(leaves.copy(), width)
    distances = distances[::-1]  # from the merge that leaves one cluster
    costs = _cost_of(leaves.sum(axis=0), width) - np.r_[0, np.cumsum(distances)]
    parameters = 2 * width + indicators.shape[1] - indicators[0].sum()
    sizes = np.arange(1, len(leaves) + 1)
    bic = (2 * costs + sizes * parameters * math.log(len(scores)))[: MAX_AUTOMATIC_CLASSES + 1]
    ratios = distances / np.maximum(np.r_[distances[1:], 0], 1e-12)
    ratios = ratios[: MAX_AUTOMATIC_CLASSES - 1]

    tree = sum_by(_cut(merges, classes or _choose_count(bic, ratios)), leaves)
    tree = tree[np.argsort(tree[:, 1] / tree[:, 0], kind="stable")]
    _, labels = np.unique(nearest_cluster(singles, tree, width), return_inverse=True)
    return TwoStep(labels[inverse], bic[:MAX_AUTOMATIC_CLASSES], ratios)


def exact_classes(singles: np.ndarray, width: int, count: int) -> np.ndarray:
    """The classes of `two_step`, in no order, for a known count and a few rows from `row_sums`."""
    merges, _ = _agglomerate(singles.copy(), width)
    return nearest_cluster(singles, sum_by(_cut(merges, count), singles), width)


def row_sums(scores: np.ndarray, indicators: np.ndarray) -> np.ndarray:
    """Each row as a cluster of one."""
    return np.hstack([np.ones((len(scores), 1)), scores, scores**2, indicators])


def sum_by(labels: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Merge the clusters that share a label, in the order of the labels."""
    sums = np.zeros((labels.max() + 1, clusters.shape[1]))
    _add_by(labels, clusters, sums)
    return sums[sums[:, 0] > 0]


@kernel
def _add_by(labels: np.ndarray, clusters: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(labels)):
        for k in range(clusters.shape[1]):
            sums[labels[i], k] += clusters[i, k]


def _choose_count(bic: np.ndarray, ratios: np.ndarray) -> int:
    drops = -np.diff(bic)
    if not len(drops) or drops[0] <= 0:
        return 1
    small = np.flatnonzero(drops < 0.04 * drops[0])
    bound = small[0] + 1 if len(small) else min(len(bic), MAX_AUTOMATIC_CLASSES)
    if bound == 2:
        return 2
    second, best = np.argsort(ratios[: bound - 1])[-2:]
    return 2 + int(best if ratios[best] > 1.15 * ratios[second] else max(best, second))


@kernel
def _cut(merges: np.ndarray, count: int) -> np.ndarray:
    labels = np.arange(len(merges) + 1)
    for step in range(len(labels) - count - 1, -1, -1):
        labels[merges[step, 1]] = labels[merges[step, 0]]
    return labels


def _cost_of(cluster: np.ndarray, width: int) -> float:
    return _cost(cluster[None], 0, np.zeros((1, len(cluster))), 0, width)


@kernel(fastmath=True, error_model="numpy", forceinline=True)
def _cost(first: np.ndarray, i: int, second: np.ndarray, j: int, width: int) -> float:
    """Minus the log-likelihood of `first[i]` and `second[j]` as one cluster."""
    count = first[i, 0] + second[j, 0]
    share, logs = 1 / count, 0.0
    for start in range(1, 1 + width, 32):  # one logarithm for as many factors as cannot overflow
        product = 1.0
        for k in range(np.uint32(start), np.uint32(min(start + 32, 1 + width))):
            mean = (first[i, k] + second[j, k]) * share
            square = np.uint32(k + width)
            product *= 1 + (first[i, square] + second[j, square]) * share - mean * mean
        logs += math.log(product)
    cost = 0.5 * count * logs
    for k in range(1 + 2 * width, first.shape[1]):
        members = first[i, k] + second[j, k]
        if 0 < members < count:
            cost -= members * math.log(members * share)
    return cost


@kernel
def nearest_cluster(rows: np.ndarray, clusters: np.ndarray, width: int) -> np.ndarray:
    """For each row, the cluster whose cost it would raise least."""
    labels, least = np.zeros(len(rows), np.int64), np.full(len(rows), np.inf)
    for start in range(0, len(rows), 256):  # a block of rows stays in the processor's cache
        for j in range(len(clusters)):
            alone = 0.5 * _cost(clusters, j, clusters, j, width)
            for i in range(start, min(start + 256, len(rows))):
                rise = _cost(rows, i, clusters, j, width) - alone
                if rise < least[i]:
                    labels[i], least[i] = j, rise
    return labels


@kernel
def _agglomerate(clusters: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Merge the closest pair until one is left. Give each merge's (kept, absorbed) and distance."""
    count = len(clusters)
    alone = np.empty(count)
    distance = np.full((count, count), np.inf)
    partner = np.zeros(count, np.int64)
    alive = np.ones(count, np.bool_)
    for i in range(count):
        alone[i] = 0.5 * _cost(clusters, i, clusters, i, width)  # a doubled cluster costs double
        for j in range(i):
            apart = _cost(clusters, i, clusters, j, width) - alone[i] - alone[j]
            distance[i, j] = distance[j, i] = apart
    for i in range(count):
        partner[i] = np.argmin(distance[i])

    merges, distances = np.empty((count - 1, 2), np.int64), np.empty(count - 1)
    for step in range(count - 1):
        kept, least = 0, np.inf
        for i in range(count):
            if alive[i] and distance[i, partner[i]] < least:
                kept, least = i, distance[i, partner[i]]
        absorbed = partner[kept]
        merges[step, 0], merges[step, 1], distances[step] = kept, absorbed, least
        for k in range(clusters.shape[1]):
            clusters[kept, k] += clusters[absorbed, k]
        alone[kept] += alone[absorbed] + least
        alive[absorbed], distance[kept, absorbed] = False, np.inf
        for i in range(count):
            if alive[i] and i != kept:
                apart = _cost(clusters, i, clusters, kept, width) - alone[i] - alone[kept]
                distance[i, kept] = distance[kept, i] = apart
                distance[i, absorbed] = np.inf
                if partner[i] == kept or partner[i] == absorbed:
                    partner[i] = np.argmin(distance[i])
                elif apart < distance[i, partner[i]]:
                    partner[i] = kept
        partner[kept] = np.argmin(distance[kept])
    return merges, distances
