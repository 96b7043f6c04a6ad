"""Measures of how a naming divides the stimuli, including those behind the slides' claims.

`labels` holds one category for each stimulus.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.options import checked


def agreement(labels: np.ndarray) -> float:
    """The mean adjusted Rand index between the rows: 1 for the same partition, 0 for chance.

    It equals the mean of scikit-learn's `adjusted_rand_score`, but takes all pairs of rows at once.
    A run measures up to 435 pairs 51 times, and a call for each would take longer than its games.
    """
    if len(labels) < 2:
        return math.nan
    labels = np.array([np.unique(row, return_inverse=True)[1] for row in labels])
    count, pairs = labels.max() + 1, math.comb(labels.shape[1], 2)
    first, second = np.triu_indices(len(labels), 1)
    within, shared = _pairs_alike(labels), _pairs_alike(labels[first] * count + labels[second])
    expected = within[first] * within[second] / pairs
    room = (within[first] + within[second]) / 2 - expected
    return float(np.divide(shared - expected, room, out=np.ones(len(room)), where=room > 0).mean())


def _pairs_alike(rows: np.ndarray) -> np.ndarray:
    """How many pairs of equal values each row has."""
    ordered, places = np.sort(rows.astype(np.int32), axis=1), np.arange(rows.shape[1])
    starts = np.where(np.diff(ordered, axis=1, prepend=-1) > 0, places, 0)
    return (places - np.maximum.accumulate(starts, axis=1)).sum(axis=1).astype(float)


def boundaries(labels: np.ndarray, ring: bool = True) -> np.ndarray:
    """Where the category changes along a ring or a line. 4.5 lies between chips 4 and 5."""
    changes = np.flatnonzero(labels != np.roll(labels, 1))
    return (changes if ring else changes[changes > 0]) - 0.5


@checked
def arc_sizes(labels: np.ndarray, ring: bool = True) -> np.ndarray:
    """The number of chips in each unbroken stretch of one category.

    Parameters
    ----------
    labels
        A category for each chip.
    ring
        Whether the last chip lies next to the first.

    Returns
    -------
    ndarray
        A size for each stretch.
    """
    edges = boundaries(labels, ring)
    if not ring or not len(edges):
        return np.diff(np.r_[-0.5, edges, len(labels) - 0.5])
    return np.diff(np.r_[edges, edges[0] + len(labels)])


def rotation(labels: np.ndarray) -> float:
    """How far round the ring the boundaries lie, from 0 to 1 of a category's mean width."""
    edges = boundaries(labels)
    if not len(edges):
        return math.nan
    turns = edges * len(edges) / len(labels)
    return float(np.angle(np.exp(2j * np.pi * turns).sum()) / (2 * np.pi) % 1)


def concentration(rotations: ArrayLike) -> float:
    """How alike the rotations of many runs are: near 0 if they are free, 1 if they are fixed.

    Parameters
    ----------
    rotations
        Each run's `rotation`, in turns. NaN is left out.

    Returns
    -------
    float
        The mean resultant length.
    """
    turns = np.asarray(rotations)
    if turns.dtype.kind not in "iuf":
        raise ChromindError("`rotations=` takes a number for each run.")
    return float(np.abs(np.exp(2j * np.pi * turns[~np.isnan(turns)]).mean()))


def off_center(labels: np.ndarray, position: float) -> float:
    """How far a position on a ring is from the centre of its category: 0 there, 1 on a boundary.

    Categories that rotate freely give 0.5 on average.
    """
    ahead = (boundaries(labels) - position) % len(labels)
    if not len(ahead):
        return math.nan
    after, before = ahead.min(), len(labels) - ahead.max()
    return float(abs(after - before) / (after + before))


def boundary_gap(labels: np.ndarray, inside: np.ndarray, ring: bool = True) -> float:
    """The mean number of chips from the edges of a region to the nearest category boundary."""
    gaps = np.abs(boundaries(inside, ring)[:, None] - boundaries(labels, ring))
    if not gaps.size:
        return math.nan
    return float((np.minimum(gaps, len(labels) - gaps) if ring else gaps).min(axis=1).mean())


def categories_within(labels: np.ndarray, inside: np.ndarray) -> int:
    """How many categories have most of their stimuli in a region."""
    return int((2 * np.bincount(labels, inside) > np.bincount(labels)).sum())
