"""What earlier people liked and how their tastes differed, as a start for the next search.

Each person's utility is the group's plus a deviation of their own, and both are Gaussian processes.
The group's utility is its posterior mean. The covariance of a new person's deviation is that of the
earlier ones, shrunk towards the genes' own similarity (Schwaighofer, Tresp and Yu, 2004).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from chromind.errors import ChromindError
from chromind.evolve.genes import MAX_VALUES
from chromind.evolve.kernel import prior_covariance
from chromind.evolve.space import Design, Space
from chromind.io.display import Displayed

_IRREGULAR = 1  # the form of taste that assumes the least
_RATING_NOISE = 0.3  # the variance of one rating about the person's utility
_GROUP_SHARE = 0.5  # of a person's variance, before any evidence
_PSEUDO_PEOPLE = 30  # how many people the genes' own similarity counts for
_CONFORMITY_VARIANCE = 0.15  # of how strongly a person follows the group
_LEAST_OWN = 0.3
_FACTORS = 24
_ANCHORS = 400  # stand for a space too large to list
_LEADERS = 100


@dataclass(frozen=True)
class Evidence:
    """What one person showed of their taste, as a Gaussian likelihood of its mean.

    With m the mean at the phenotypes `seen`, its logarithm is m @ weights - m @ precision @ m / 2.
    """

    seen: np.ndarray
    weights: np.ndarray
    precision: np.ndarray


def rating_evidence(space: Space, seen: np.ndarray, ratings: np.ndarray) -> Evidence:
    """From one person's ratings of different phenotypes, which must not all be equal."""
    precision = np.linalg.inv(_kernel(space, seen, seen) + _RATING_NOISE * np.eye(len(seen)))
    standardized = (ratings - ratings.mean()) / ratings.std()
    return Evidence(seen, precision @ standardized, precision)


@dataclass(frozen=True, eq=False, repr=False)
class TastePrior(Displayed):
    """A group's taste and how it varies. Make one with `learn_prior`.

    Attributes
    ----------
    space
        The designs that it is about.
    people
        How many people it was learnt from.
    leaders
        The phenotypes that the group likes best.
    """

    space: Space
    people: int
    _anchors: np.ndarray
    _weights: np.ndarray  # (anchors, 1 + factors): the group's utility, then the ways to differ
    _own: float  # the variance that neither explains
    leaders: np.ndarray

    def utility(self, designs: Iterable[Design]) -> np.ndarray:
        """How much the group likes each design, in standard deviations of a person's taste."""
        return self.mean(self.space.phenotypes(self.space.encode(designs)))

    def mean(self, phenotypes: np.ndarray) -> np.ndarray:
        """The group's utility of each phenotype."""
        return _kernel(self.space, phenotypes, self._anchors) @ self._weights[:, 0]

    def covariance(self, first: np.ndarray, second: np.ndarray, plain: np.ndarray) -> np.ndarray:
        """Of a new person's utilities, given the `prior_covariance` without a group."""
        left, right = (
            _kernel(self.space, each, self._anchors) @ self._weights for each in (first, second)
        )
        left[:, 0] *= _CONFORMITY_VARIANCE
        return left @ right.T + self._own * plain[_IRREGULAR]

    def _summary(self) -> tuple[str, None]:
        return f"learnt from {self.people:,} people", None


def pooled_prior(space: Space, people: Sequence[Evidence]) -> TastePrior:
    """The prior that these people's evidence gives."""
    people = [person for person in people if len(person.seen)]
    if not people:
        raise ChromindError("A prior needs someone who preferred one design to another.")
    counts = Counter(row for person in people for row in map(tuple, person.seen.tolist()))
    most = MAX_VALUES if space.size <= MAX_VALUES else _ANCHORS
    places = {row: place for place, (row, _) in enumerate(counts.most_common(most))}
    anchors = np.array(list(places))
    kernel = _kernel(space, anchors, anchors)
    inverse = None if len(places) == len(counts) else np.linalg.inv(kernel)

    def at_anchors(person: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if inverse is None:
            rows = np.array([places[row] for row in map(tuple, person.seen.tolist())])
            return rows, person.weights, person.precision
        between = inverse @ _kernel(space, anchors, person.seen)
        everywhere = np.arange(len(anchors))
        return everywhere, between @ person.weights, between @ person.precision @ between.T

    weights, precision = np.zeros(len(anchors)), np.zeros_like(kernel)
    for rows, own_weights, own_precision in map(at_anchors, people):
        weights[rows] += own_weights
        precision[np.ix_(rows, rows)] += own_precision
    group = np.linalg.solve(np.eye(len(anchors)) / _GROUP_SHARE + precision @ kernel, weights)
    liking = kernel @ group

    deviations = np.zeros((len(anchors), len(people)))
    for column, (rows, own_weights, own_precision) in enumerate(map(at_anchors, people)):
        deviations[rows, column] = own_weights - own_precision @ liking[rows]
    deviations /= np.sqrt(len(people) + _PSEUDO_PEOPLE)
    _, sizes, directions = np.linalg.svd(kernel @ deviations, full_matrices=False)
    explained = liking.var() + (sizes[:_FACTORS] ** 2).sum() / len(anchors)
    return TastePrior(
        space,
        len(people),
        anchors,
        np.c_[group, deviations @ directions[:_FACTORS].T],
        max(1 - explained, _LEAST_OWN),
        anchors[np.argsort(-liking, stable=True)[:_LEADERS]],
    )


def _kernel(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return prior_covariance(space, first, second)[_IRREGULAR]
