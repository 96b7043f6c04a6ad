"""A search that shows whatever is likeliest to turn out the best."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from chromind.evolve.assumptions import Assumptions, assumptions
from chromind.evolve.earlier import Earlier, learn_prior
from chromind.evolve.evidence import softmax
from chromind.evolve.search import Search, Trial
from chromind.evolve.space import Design, Space, distinct
from chromind.evolve.taste import Favorite, TasteModel
from chromind.options import checked

Confidence = Annotated[float, Interval(ge=0.5, lt=1)]

_PROMISING, _RANDOM = 100, 60
_OPTIMISM_WITH_PRIOR_SD = 2.0  # a prior has done much of the exploring
_NOISE_VARIANCE = 2.0  # the variance of what one showing tells of a utility


class BayesianSearch(Search):
    """Learns a `TasteModel`, its `model`, and shows the designs that could be the favourite.

    Parameters
    ----------
    space
        The designs to search among.
    stop_at
        End as soon as the favourite's confidence reaches this, such as 0.95.
    prior
        Earlier people's ratings or searches, as `learn_prior` takes them, or its result. The
        search starts from what they liked, and leaves it if this person differs.
    **options
        Those of `Search`.

    Examples
    --------
    >>> from chromind.evolve import shape_space
    >>> search = BayesianSearch(shape_space("A1"), screens=4, rng=0)
    >>> while not search.done:
    ...     _ = search.tell([300 * (design["color"] == "red") for design in search.ask().designs])
    >>> search.favorite()["color"]
    'red'
    """

    @checked
    def __init__(
        self,
        space: Space,
        *,
        stop_at: Confidence | None = None,
        prior: Earlier | None = None,
        **options: Any,
    ) -> None:
        super().__init__(space, **options)
        learnt = None if prior is None else learn_prior(space, prior)
        self.model, self.stop_at = TasteModel(space, self.per_screen, self._seed, learnt), stop_at
        self._assumed = assumptions(space)
        if learnt:
            self._assumed = replace(self._assumed, optimism_sd=_OPTIMISM_WITH_PRIOR_SD)
        self._estimate: Favorite | None = None

    @property
    def done(self) -> bool:
        """Whether the screens are used up, or the favourite is as sure as `stop_at` asks."""
        if super().done or self.stop_at is None or not self.answered:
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
        known, unknown = self.model.promising()[:_PROMISING], self.space.survey(_RANDOM, rng)
        pool = rng.permutation(distinct(np.concatenate([known, unknown])))  # ties fall at random
        if self._assumed.keeps_leader and not (self.answered or self.model.prior):
            chosen = pool[: self.per_screen]  # the most varied would be the oddest
        else:
            chosen = pool[_batch_ucb(*self.model.predict(pool), self.per_screen, self._assumed)]
        waiting = self.space.phenotypes(self._start[self.answered * self.per_screen :])
        chosen = distinct(np.concatenate([waiting, chosen]))
        shown = chosen[rng.permutation(self.per_screen) % len(chosen)]
        return Trial(self.space.decode(shown), self.answered + 1)

    def _learn(self, trial: Trial, genotypes: np.ndarray) -> None:
        self.model.update(genotypes, trial.dwell_ms, trial.choice)
        self._estimate = None


def _batch_ucb(
    mean: np.ndarray, covariance: np.ndarray, count: int, assumed: Assumptions
) -> list[int]:
    """The highest upper confidence bounds, each taken as if the earlier ones had been seen.

    A screen only compares its designs, so what counts is the variance of the gap to the leaders.
    """
    leaders = np.arange(len(mean)) == mean.argmax() if assumed.keeps_leader else softmax(2 * mean)
    shared = covariance @ leaders
    gaps = covariance - shared[:, None] - shared + leaders @ shared
    variance = gaps.diagonal()
    seen: list[tuple[np.ndarray, float]] = []  # only the chosen rows are ever brought up to date
    chosen: list[int] = []
    for _ in range(min(count, len(mean))):
        optimism_sd = assumed.optimism_sd if chosen or not assumed.keeps_leader else 0
        bound = mean + optimism_sd * np.sqrt(np.maximum(variance, 0))
        bound[chosen] = -np.inf
        chosen.append(best := int(bound.argmax()))
        row = gaps[best]
        for earlier, spread in seen:
            row = row - earlier[best] * earlier / spread
        seen.append((row, spread := row[best] + _NOISE_VARIANCE))
        variance = variance - row * row / spread
    return chosen
