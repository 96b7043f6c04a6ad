"""A model of one person's taste, learnt from where they look and what they choose.

Utility is a Gaussian process over designs, in standard deviations. Looks and choices are draws
from softmax(gain x utility + position). Neither the gain nor how regular the taste is can be known
beforehand, so several hypotheses are followed side by side and weighed by how well they predict;
one of them is that the person does not care. Each screen is one Gaussian update (Csató and Opper,
2002), so its cost does not depend on how many designs there could be.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chromind.evolve.assumptions import assumptions
from chromind.evolve.evidence import laplace, matched_moments, softmax
from chromind.evolve.kernel import prior_covariance
from chromind.evolve.prior import Evidence, TastePrior
from chromind.evolve.space import Design, Space, distinct
from chromind.io.display import Displayed

# Dwell varies about as much as one draw in this time would (Thomas et al., 2021).
_MS_PER_DRAW = 260
_MOST_DRAWS = 10  # a pointer left lying on a design is not a hundred looks
_POSITION_SD = (0.6, 0.25)  # in logits, of dwell and of choice

_INDIFFERENT = 0.2  # the probability, before any response
# A prior adds two forms to the regular and the irregular: the group's taste, and its opposite.
_ODDS_WITH_PRIOR = np.array([0.03, 0.07, 0.85, 0.05])
_CONFORMITY = np.array([0, 0, 1, -1])

_SURVEYED = 200
_CLIMBS = 3
_STRIDE = 48
_RIVALS = 100  # stand for a space too large to compare whole
_SAMPLES = 500


@dataclass(frozen=True)
class Favorite:
    """The design with the highest expected utility.

    Attributes
    ----------
    utility, sd
        How far it stands above the average design, in standard deviations of this person's taste.
    confidence
        The probability that it is among their top 5%; with fewer than 40 designs, the very best.
    """

    design: Design
    utility: float
    sd: float
    confidence: float


def top_count(designs: int) -> int:
    """How many of so many designs count as a person's favourites."""
    return max(1, designs // 20)


class TasteModel(Displayed):
    """What is known of one person's taste. It takes screens from any search.

    Parameters
    ----------
    space
        The designs that the person is shown.
    positions
        How many designs a screen shows.
    seed
        For the samples that stand for a large space.
    prior
        What earlier people liked. The person's own responses can overrule it.
    """

    def __init__(
        self, space: Space, positions: int = 8, seed: int = 0, prior: TastePrior | None = None
    ) -> None:
        self.space, self._positions, self._seed, self.prior = space, positions, seed, prior
        # A hypothesis is a form of taste with a pair of gains. The last is indifference.
        assumed = assumptions(space)
        odds, gains = _ODDS_WITH_PRIOR if prior else assumed.odds, assumed.gains
        self._form = np.r_[np.arange(len(odds)).repeat(len(gains)), 0]
        self._gains = np.r_[np.tile(gains, (len(odds), 1)), [[0, 0]]]
        caring = (1 - _INDIFFERENT) * odds.repeat(len(gains)) / len(gains)
        self._log_posterior = np.log(np.r_[caring, _INDIFFERENT])
        self._updates = 0
        self._promising: np.ndarray | None = None
        self.seen = np.empty((0, len(space.genes)), dtype=int)
        self._index: dict[tuple[int, ...], int] = {}
        # The basis is the position effects on dwell, those on choice, then the designs seen.
        # Under each hypothesis, anything whose prior covariance with the basis is k has
        # its prior mean plus k @ weights, and its prior variance less k @ precision @ k.
        self._weights = np.zeros((len(self._form), 2 * positions))
        self._precision = self._buffer = np.zeros((*self._weights.shape, 2 * positions))

    def update(
        self,
        genotypes: np.ndarray,
        dwell_ms: ArrayLike | None = None,
        choice: int | None = None,
        positions: np.ndarray | None = None,
    ) -> None:
        """Learn from one screen. `positions` says where these stood, if some are left out."""
        places = np.arange(len(genotypes)) if positions is None else positions
        draws = np.zeros(1) if dwell_ms is None else np.asarray(dwell_ms) / _MS_PER_DRAW
        if len(genotypes) < 2 or not (draws.any() or choice is not None):
            return
        self._updates, self._promising = self._updates + 1, None
        indices = self._add_to_basis(self.space.phenotypes(genotypes))
        similarity = self._covariances(self.seen, self.seen[indices])[self._form]
        if draws.any():
            self._observe(0, similarity, indices, places, draws * min(1, _MOST_DRAWS / draws.sum()))
        if choice is not None:
            self._observe(1, similarity, indices, places, np.eye(len(genotypes))[choice])

    @property
    def indifference(self) -> float:
        """The probability that the responses have nothing to do with the designs."""
        return float(softmax(self._log_posterior)[-1])

    def expect(self, genotypes: np.ndarray) -> np.ndarray:
        """The expected utilities of phenotypes, if the person has a taste."""
        posteriors = self._posteriors()
        weights = posteriors @ self._weights[:-1, 2 * self._positions :]
        learnt = np.einsum("fs,fsn->n", weights, self._covariances(self.seen, genotypes))
        return posteriors.sum(axis=1) @ self._means(genotypes) + learnt

    def predict(self, genotypes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of phenotypes' utilities, if the person has a taste."""
        designs = slice(2 * self._positions, self._weights.shape[1])
        posteriors, cross = self._posteriors(), self._covariances(self.seen, genotypes)
        posterior, forms = posteriors.sum(axis=0), self._form[:-1]
        means = np.einsum("hs,hsn->hn", self._weights[:-1, designs], cross[forms])
        means += self._means(genotypes)[forms]
        mean = posterior @ means
        precision = np.tensordot(posteriors, self._buffer[:-1], 1)[:, designs, designs]
        return mean, (
            np.tensordot(posteriors.sum(axis=1), self._covariances(genotypes, genotypes), 1)
            - (cross.mT @ precision @ cross).sum(axis=0)
            + (means - mean).T * posterior @ (means - mean)
        )

    def promising(self) -> np.ndarray:
        """Up to 200 phenotypes of high expected utility, the best first."""
        if self._promising is None:
            self._promising = self._hill_climb(self._rng(1))
        return self._promising

    def best(self) -> Design:
        """The design with the highest expected utility."""
        return self.space.decode(self.promising()[:1])[0]

    def evidence(self) -> Evidence:
        """What this person adds to a prior. Hypotheses count by their probability."""
        designs, posterior = slice(2 * self._positions, None), softmax(self._log_posterior)
        precision = self._precision[:, designs, designs]
        weights = self._weights[:, designs] + np.matvec(
            precision, self._means(self.seen)[self._form]
        )
        return Evidence(self.seen, posterior @ weights, np.tensordot(posterior, precision, 1))

    def _means(self, genotypes: np.ndarray) -> np.ndarray:
        """Of utilities before any response, shape (forms, designs)."""
        if self.prior is None:
            return np.zeros((2, len(genotypes)))
        return np.outer(_CONFORMITY, self.prior.mean(genotypes))

    def _covariances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of utilities before any response, shape (forms, first, second)."""
        plain = prior_covariance(self.space, first, second)
        if self.prior is None:
            return plain
        return np.r_[plain, [self.prior.covariance(first, second, plain)] * 2]

    def _summary(self) -> tuple[str, None]:
        return f"learnt from {self._updates} screens", None

    def _rng(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._updates, purpose])

    def _hill_climb(self, rng: np.random.Generator) -> np.ndarray:
        liked = [self.prior.leaders] if self.prior else []
        pool = distinct(np.concatenate([self.space.survey(_SURVEYED, rng), self.seen, *liked]))
        pool = rng.permutation(pool)  # ties fall at random
        utility = self.expect(pool)
        for _ in range(_CLIMBS if self.space.size > _SURVEYED else 0):
            # Offspring of the leaders: a mix of two, with about one gene drawn afresh.
            leaders = pool[np.argsort(-utility)[:8]]
            first, second = leaders[rng.integers(len(leaders), size=(2, _SURVEYED // 2))]
            mixed = np.where(rng.random(first.shape) < 0.7, first, second)
            mutated = rng.random(first.shape) < 1 / first.shape[1]
            offspring = self.space.phenotypes(
                np.where(mutated, self.space.random(len(first), rng), mixed)
            )
            known, pool = len(pool), distinct(np.concatenate([pool, offspring]))
            utility = np.r_[utility, self.expect(pool[known:])]
        return pool[np.argsort(-utility, stable=True)[:_SURVEYED]]

    def favorite(self) -> Favorite:
        """The best guess, and how sure it is."""
        rng, best = self._rng(2), self.promising()[:1]
        rivals = self.space.survey(_SURVEYED if self.space.size <= _SURVEYED else _RIVALS, rng)
        candidates = distinct(np.concatenate([best, rivals]))
        mean, covariance = self.predict(candidates)
        root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(candidates)))
        noise = rng.standard_normal((_SAMPLES // 2, len(candidates))) @ root.T
        samples = mean + np.concatenate([noise, -noise])
        top, indifference = top_count(len(candidates)), self.indifference
        on_top = ((samples > samples[:, :1]).sum(axis=1) < top).mean()
        contrast = np.eye(len(candidates))[0] - 1 / len(candidates)
        utility, sd = self._marginalized(contrast @ mean, contrast @ covariance @ contrast)
        confidence = (1 - indifference) * on_top + indifference * top / len(candidates)
        return Favorite(self.best(), float(utility), float(sd), float(confidence))

    def utilities(self, designs: Iterable[Design] | None = None) -> pd.DataFrame:
        """A row a design: its genes, its `utility` above the average design, and that one's `sd`.

        The default is every design or, of more than 200, the most promising, the best first.
        """
        asked = self.promising() if designs is None else self.space.encode(designs)
        reference = self.space.survey(_SURVEYED, self._rng(2))
        parts = []
        for part in np.array_split(self.space.phenotypes(asked), 1 + len(asked) // _SURVEYED):
            mean, covariance = self.predict(np.concatenate([part, reference]))
            average = np.full((len(part), len(reference)), 1 / len(reference))
            contrast = np.c_[np.eye(len(part)), -average]
            variance = (contrast @ covariance * contrast).sum(axis=1)
            parts.append(self._marginalized(contrast @ mean, variance))
        utility, sd = np.concatenate(parts, axis=1)
        return pd.DataFrame(list(self.space.decode(asked))).assign(utility=utility, sd=sd)

    def _marginalized(
        self, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """If the responses ignore the designs, a utility is as unknown as it was at first."""
        indifference = self.indifference
        variance = (1 - indifference) * (variance + indifference * mean**2) + indifference
        return (1 - indifference) * mean, np.sqrt(variance)

    def _posteriors(self) -> np.ndarray:
        """The probability of each hypothesis but indifference, in the row of its form."""
        forms = self._form[:-1]
        return softmax(self._log_posterior[:-1]) * (np.arange(forms[-1] + 1)[:, None] == forms)

    def _add_to_basis(self, genotypes: np.ndarray) -> np.ndarray:
        """The rows of `seen` that hold these, after adding any that are new."""
        keys = map(tuple, genotypes.tolist())
        indices = np.array([self._index.setdefault(key, len(self._index)) for key in keys])
        if added := len(self._index) - len(self.seen):
            self.seen = np.array(list(self._index))
            self._weights = np.pad(self._weights, [(0, 0), (0, added)])
            size = self._weights.shape[1]
            if size > self._buffer.shape[1]:  # grown in strides, since a copy takes milliseconds
                self._buffer = np.pad(self._buffer, [(0, 0), (0, _STRIDE), (0, _STRIDE)])
            self._precision = self._buffer[:, :size, :size]
        return indices

    def _observe(
        self,
        channel: int,
        similarity: np.ndarray,
        indices: np.ndarray,
        places: np.ndarray,
        draws: np.ndarray,
    ) -> None:
        """Take in the draws that fell on each design, through dwell (0) or choice (1)."""
        gain, items = self._gains[:, channel, None], np.arange(len(indices))
        first_design, slots = 2 * self._positions, channel * self._positions + places
        # The screen's logits are `loading` times the basis; `cross` is their covariance with it.
        loading, cross = np.zeros((2, *self._weights.shape, len(items)))
        loading[:, slots, items] = 1
        loading[:, first_design + indices, items] = gain
        cross[:, slots, items] = _POSITION_SD[channel] ** 2
        cross[:, first_design:] = gain[..., None] * similarity
        unexplained = loading - self._precision @ cross
        expected = gain * self._means(self.seen[indices])[self._form]
        gradient, curvature, log_likelihood = (laplace, matched_moments)[channel](
            expected + np.vecmat(self._weights, cross), cross.mT @ unexplained, draws
        )
        self._weights += np.matvec(unexplained, gradient)
        for precision, left, right in zip(
            self._precision, unexplained @ curvature, unexplained, strict=True
        ):
            precision += left @ right.T
        self._log_posterior = self._log_posterior + log_likelihood
