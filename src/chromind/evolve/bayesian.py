"""A search that shows whatever is likeliest to turn out the best."""

from typing import Any

import numpy as np

from chromind.errors import ChromindError
from chromind.evolve.evidence import softmax
from chromind.evolve.search import Search, Trial
from chromind.evolve.space import Design, Space, distinct
from chromind.evolve.taste import Favorite, TasteModel

_CONTENDERS, _OUTSIDERS = 100, 60
_OPTIMISM = 2.5  # standard deviations
_NOISE = 2.0  # the variance of what one showing tells of a utility


class BayesianSearch(Search):
    """Learns a `TasteModel`, its `model`, and shows the designs that could be the favourite.

    With `stop_at`, such as 0.95, it is done as soon as the favourite's confidence reaches that.
    The other arguments are those of `Search`.
    """

    def __init__(self, space: Space, *, stop_at: float | None = None, **options: Any) -> None:
        super().__init__(space, **options)
        if stop_at is not None and not 0.5 <= stop_at < 1:
            raise ChromindError(f"stop_at is a probability from 0.5 to below 1, not {stop_at}.")
        self.model, self.stop_at = TasteModel(space, self.per_screen, self._seed), stop_at
        self._estimate: Favorite | None = None

    @property
    def done(self) -> bool:
        """Whether the screens are used up, or the favourite is as sure as `stop_at` asks."""
        if super().done or self.stop_at is None:
            return super().done
        return self.estimate().confidence >= self.stop_at

    def estimate(self) -> Favorite:
        """The favourite, with its utility and how sure it is."""
        if self._estimate is None:
            self._estimate = self.model.favorite()
        return self._estimate

    def favorite(self) -> Design:
        """The design with the highest expected utility."""
        return self.model.best()

    def _propose(self, rng: np.random.Generator) -> Trial:
        known, unknown = self.model.promising()[:_CONTENDERS], self.space.survey(_OUTSIDERS, rng)
        pool = rng.permutation(distinct(np.concatenate([known, unknown])))  # ties fall at random
        chosen = pool[_hopefuls(*self.model.predict(pool), self.per_screen)]
        waiting = self.space.phenotypes(self._start[self.answered * self.per_screen :])
        chosen = distinct(np.concatenate([waiting, chosen]))
        shown = chosen[rng.permutation(self.per_screen) % len(chosen)]
        return Trial(self.space.decode(shown), self.answered + 1)

    def _learn(self, trial: Trial, genotypes: np.ndarray) -> None:
        self.model.update(genotypes, trial.dwell_ms, trial.choice)
        self._estimate = None


def _hopefuls(mean: np.ndarray, covariance: np.ndarray, count: int) -> list[int]:
    """The highest upper confidence bounds, each taken as if the earlier ones had been seen.

    A screen only compares its designs, so what counts is doubt about the gap to the leaders.
    """
    leaders = softmax(2 * mean)
    shared = covariance @ leaders
    doubt = covariance - shared[:, None] - shared + leaders @ shared
    chosen: list[int] = []
    for _ in range(min(count, len(mean))):
        bound = mean + _OPTIMISM * np.sqrt(doubt.diagonal().clip(0))
        bound[chosen] = -np.inf
        chosen.append(best := int(bound.argmax()))
        doubt = doubt - np.outer(doubt[best], doubt[best]) / (doubt[best, best] + _NOISE)
    return chosen
