"""The best that any naming of a ring or a line can do in the discrimination game."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from chromind.io.display import Displayed
from chromind.options import Positive, checked


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Displayed):
    """The best partition into unbroken categories, and the formula's answer where it has one.

    Attributes
    ----------
    categories, success, labels
        The exact optimum, for normal observers.
    analytic_categories, analytic_success
        The slides' formula, which allows fractions of a category. It holds on a ring with one k
        and even sampling, and is None elsewhere.
    """

    categories: int
    success: float
    labels: np.ndarray
    analytic_categories: float | None = None
    analytic_success: float | None = None

    def _summary(self) -> tuple[str, None]:
        return f"{self.categories} categories, success {self.success:.4f}", None


@checked
def analytic_optimum(chips: Annotated[int, Ge(2)], k_sim: Positive) -> tuple[float, float]:
    """The optimal number of equal categories on a ring, n / sqrt(2k(k+1)), and their success.

    Parameters
    ----------
    chips
        The length of the ring, n.
    k_sim
        The distance k, in chips, within which colours should share a word.

    Returns
    -------
    categories, success
        The number of categories, which may be a fraction, and the share of games won.

    Examples
    --------
    >>> [round(value, 2) for value in analytic_optimum(40, 5)]
    [5.16, 0.88]
    """
    n, k = chips, k_sim
    m = n / math.sqrt(2 * k * (k + 1))
    return m, 1 - (n * (n / m - 1) - 2 * n * k + 2 * m * k * (k + 1)) / (n * (n - 1))


def pair_payoffs(near: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """What one word for each pair of stimuli adds to success, and the success if none share."""
    chances = np.outer(weights, weights)
    np.fill_diagonal(chances, 0)
    chances /= chances.sum()
    return np.where(near, chances, -chances), float(chances[~near].sum())


def exact_optimum(near: np.ndarray, weights: np.ndarray, ring: bool) -> Optimum:
    """The best partition into unbroken categories, by dynamic programming."""
    n = len(near)
    payoffs, baseline = pair_payoffs(near, weights)
    # Twice round, so that a partition of a ring can start anywhere.
    sums = np.pad(np.tile(payoffs, (2, 2)).cumsum(0).cumsum(1), (1, 0))
    corners = sums.diagonal()
    gains = corners[:, None] + corners - 2 * sums - 1e-13  # of chips a to b; ties go to fewer arcs

    same_all_round = np.allclose(payoffs, np.roll(payoffs, (1, 1), (0, 1)), rtol=1e-9, atol=0)
    starts = np.arange(n if ring and not same_all_round else 1)
    best = np.full((len(starts), len(starts) + n), -np.inf)
    best[starts, starts] = 0
    previous = np.zeros(best.shape, int)
    for end in range(1, best.shape[1]):
        first = max(end - n, 0)
        totals = best[first:end, first:end] + gains[first:end, end]
        previous[first:end, end] = first + totals.argmax(axis=1)
        best[first:end, end] = totals.max(axis=1)

    start = int(best[starts, starts + n].argmax())
    labels, end, categories = np.zeros(n, int), start + n, 0
    while end > start:
        labels[np.arange(previous[start, end], end) % n] = categories
        end, categories = previous[start, end], categories + 1
    return Optimum(categories, baseline + float(payoffs[labels[:, None] == labels].sum()), labels)
