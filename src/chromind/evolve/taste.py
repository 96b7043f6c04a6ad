"""A model of one person's taste, learnt from where they look and what they choose.

Utility is a Gaussian process over designs, in standard deviations. Looks and choices are draws
from softmax(gain x utility + position). Neither the gain nor how regular the taste is can be known
beforehand, so several hypotheses are followed side by side and weighed by how well they predict;
one of them is that the person does not care. Each screen is one Laplace update (Csató and Opper,
2002), so its cost does not depend on how many designs there could be.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chromind.evolve.space import Design, Space, distinct

# Dwell varies about as much as one draw in this time would (Thomas et al., 2021).
_MS_PER_DRAW = 260
_MOST_DRAWS = 10  # a pointer left lying on a design is not a hundred looks
_POSITION_SD = (0.6, 0.25)  # in logits, of dwell and of choice

# Forms of taste, as shares of variance: single genes, pairs of genes, the whole design.
_FORMS = np.array([[0.7, 0.25, 0.05], [0.15, 0.25, 0.6]])
# Each hypothesis has a form and gains for dwell and choice. The last is indifference.
_FORM = np.array([0, 0, 0, 0, 1, 1, 1, 1, 0])
_GAINS = np.array([[0.2, 1.0], [0.3, 3.2], [0.65, 2.0], [1.4, 4.5]] * 2 + [[0, 0]])
_PRIOR = np.array([0.15] * 4 + [0.05] * 4 + [0.2])

_SURVEYED = 200
_CLIMBS = 3
_SAMPLES = 600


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


class TasteModel:
    """What is known of one person's taste. It takes screens from any search."""

    def __init__(self, space: Space, positions: int = 8) -> None:
        self.space, self._positions = space, positions
        self.seen = np.empty((0, len(space.genes)), dtype=int)
        self._index: dict[tuple[int, ...], int] = {}
        # The basis is the position effects on dwell, those on choice, then the designs seen.
        # Under each hypothesis, anything whose prior covariance with the basis is k has
        # mean k @ weights, and its prior variance less k @ shrink @ k.
        self._weights = np.zeros((len(_FORM), 2 * positions))
        self._shrink = np.zeros((len(_FORM), 2 * positions, 2 * positions))
        self._log_belief = np.log(_PRIOR)

    def update(
        self,
        genotypes: np.ndarray,
        dwell_ms: ArrayLike | None = None,
        choice: int | None = None,
        positions: np.ndarray | None = None,
    ) -> None:
        """Learn from one screen. `positions` says where the genotypes stood, if not all are given."""
        places = np.arange(len(genotypes)) if positions is None else positions
        draws = np.zeros(1) if dwell_ms is None else np.asarray(dwell_ms) / _MS_PER_DRAW
        if len(genotypes) < 2 or not (draws.any() or choice is not None):
            return
        indices = self._enter(self.space.phenotypes(genotypes))
        similarity = self._similarity(self.seen, self.seen[indices])[_FORM]
        if draws.any():
            self._observe(0, similarity, indices, places, draws * min(1, _MOST_DRAWS / draws.sum()))
        if choice is not None:
            self._observe(1, similarity, indices, places, np.eye(len(genotypes))[choice])

    @property
    def indifference(self) -> float:
        """The probability that the responses have nothing to do with the designs."""
        return float(softmax(self._log_belief)[-1])

    def expect(self, genotypes: np.ndarray) -> np.ndarray:
        """The expected utilities of phenotypes, if the person has a taste."""
        weights = self._beliefs() @ self._weights[:-1, 2 * self._positions :]
        return np.einsum("fs,fsn->n", weights, self._similarity(self.seen, genotypes))

    def predict(self, genotypes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of phenotypes' utilities, if the person has a taste."""
        designs = slice(2 * self._positions, None)
        beliefs, cross = self._beliefs(), self._similarity(self.seen, genotypes)
        belief = beliefs.sum(axis=0)
        means = np.einsum("hs,hsn->hn", self._weights[:-1, designs], cross[_FORM[:-1]])
        mean = belief @ means
        shrink = np.tensordot(beliefs, self._shrink[:-1], 1)[:, designs, designs]
        return mean, (
            np.tensordot(beliefs.sum(axis=1), self._similarity(genotypes, genotypes), 1)
            - (cross.mT @ shrink @ cross).sum(axis=0)
            + (means - mean).T * belief @ (means - mean)
        )

    def promising(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Phenotypes of high expected utility, the best first, found by climbing if need be."""
        pool = distinct(np.concatenate([self.space.survey(_SURVEYED, rng), self.seen]))
        utility = self.expect(pool)
        for _ in range(_CLIMBS if self.space.size > _SURVEYED else 0):
            # Offspring of the leaders: a mix of two, with about one gene drawn afresh.
            leaders = pool[np.argsort(-utility)[:8]]
            first, second = leaders[rng.integers(len(leaders), size=(2, _SURVEYED // 2))]
            lot = rng.random(first.shape)
            mixed = np.where(lot < 0.7, first, second)
            fresh = rng.random(first.shape) < 1 / first.shape[1]
            young = self.space.phenotypes(np.where(fresh, self.space.random(len(lot), rng), mixed))
            known, pool = len(pool), distinct(np.concatenate([pool, young]))
            utility = np.r_[utility, self.expect(pool[known:])]
        return pool[np.argsort(-utility, stable=True)[:count]]

    def favorite(self, rng: np.random.Generator | int = 0) -> Favorite:
        """The best guess, and how sure it is."""
        rng = np.random.default_rng(rng)
        best = self.promising(1, rng)
        field = distinct(np.concatenate([best, self.space.survey(_SURVEYED, rng)]))
        mean, covariance = self.predict(field)
        root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(field)))
        samples = mean + rng.standard_normal((_SAMPLES, len(field))) @ root.T
        top, doubt = top_count(len(field)), self.indifference
        on_top = ((samples > samples[:, :1]).sum(axis=1) < top).mean()
        contrast = np.eye(len(field))[0] - 1 / len(field)
        utility, sd = self._with_doubt(contrast @ mean, contrast @ covariance @ contrast)
        confidence = (1 - doubt) * on_top + doubt * top / len(field)
        return Favorite(self.space.decode(best)[0], float(utility), float(sd), float(confidence))

    def utilities(self, designs: Iterable[Design] | None = None) -> pd.DataFrame:
        """A row a design: its genes, its `utility` above the average design, and that one's `sd`.

        The default is every design or, of more than 200, the most promising, the best first.
        """
        rng = np.random.default_rng(0)
        asked = self.promising(_SURVEYED, rng) if designs is None else self.space.encode(designs)
        reference = self.space.survey(_SURVEYED, rng)
        parts = []
        for part in np.array_split(self.space.phenotypes(asked), 1 + len(asked) // _SURVEYED):
            mean, covariance = self.predict(np.concatenate([part, reference]))
            average = np.full((len(part), len(reference)), 1 / len(reference))
            contrast = np.c_[np.eye(len(part)), -average]
            variance = (contrast @ covariance * contrast).sum(axis=1)
            parts.append(self._with_doubt(contrast @ mean, variance))
        utility, sd = np.concatenate(parts, axis=1)
        return pd.DataFrame(list(self.space.decode(asked))).assign(utility=utility, sd=sd)

    def _with_doubt(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """If the responses ignore the designs, a utility is as unknown as it was at first."""
        doubt = self.indifference
        variance = (1 - doubt) * (variance + doubt * mean**2) + doubt
        return (1 - doubt) * mean, np.sqrt(variance)

    def _beliefs(self) -> np.ndarray:
        """The probability of each hypothesis but indifference, in the row of its form."""
        return softmax(self._log_belief[:-1]) * (np.arange(len(_FORMS))[:, None] == _FORM[:-1])

    def _similarity(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The prior covariance of utilities, shape (forms, first, second)."""
        total, squares = np.zeros((2, len(first), len(second)), dtype=np.float32)
        whole = np.ones_like(total)
        varied = [(i, gene) for i, gene in enumerate(self.space.genes) if len(gene) > 1]
        same = np.ones(total.shape, dtype=bool)
        for index, gene in varied:
            alike = gene.similarity[first[:, index]][:, second[:, index]]
            total += alike
            squares += alike * alike
            whole *= alike
            same &= first[:, index, None] == second[:, index]
        count = len(varied)
        pairs = (total * total - squares) / (count * (count - 1)) if count > 1 else total
        return np.tensordot(_FORMS, [total / count, pairs, (whole + same) / 2], 1)

    def _enter(self, genotypes: np.ndarray) -> np.ndarray:
        """The rows of `seen` that hold these, after adding any that are new."""
        keys = map(tuple, genotypes.tolist())
        indices = np.array([self._index.setdefault(key, len(self._index)) for key in keys])
        if added := len(self._index) - len(self.seen):
            self.seen = np.array(list(self._index))
            self._weights = np.pad(self._weights, [(0, 0), (0, added)])
            self._shrink = np.pad(self._shrink, [(0, 0), (0, added), (0, added)])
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
        gain, items = _GAINS[:, channel, None], np.arange(len(indices))
        first_design, slots = 2 * self._positions, channel * self._positions + places
        # The screen's logits are `loading` times the basis; `cross` is their covariance with it.
        loading, cross = np.zeros((2, *self._weights.shape, len(items)))
        loading[:, slots, items] = 1
        loading[:, first_design + indices, items] = gain
        cross[:, slots, items] = _POSITION_SD[channel] ** 2
        cross[:, first_design:] = gain[..., None] * similarity
        unexplained = loading - self._shrink @ cross
        slope, curvature, log_likelihood = _laplace(
            np.vecmat(self._weights, cross), cross.mT @ unexplained, draws
        )
        self._weights += np.matvec(unexplained, slope)
        for shrink, left, right in zip(
            self._shrink, unexplained @ curvature, unexplained, strict=True
        ):
            shrink += left @ right.T
        self._log_belief = self._log_belief + log_likelihood


def _laplace(
    mean: np.ndarray, covariance: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log probability of `draws` from a softmax of normal logits, for each hypothesis.

    Returns its gradient in the mean, minus its second derivative, and itself.
    """
    identity, total = np.eye(len(draws)), draws.sum()
    slope, logits = np.zeros_like(mean), mean
    for _ in range(50):
        shares = softmax(logits)
        information = total * shares[..., None] * (identity - shares[:, None])
        system = identity + information @ covariance
        step = np.linalg.solve(system, (draws - total * shares - slope)[..., None])[..., 0]
        moved = np.abs(np.matvec(covariance, step)).max(axis=1, keepdims=True)
        slope += step / np.maximum(moved / 1.5, 1)  # Newton overshoots where the softmax is flat
        logits = mean + np.matvec(covariance, slope)
        if moved.max() < 0.02:
            break
    fit = np.log(softmax(logits) + 1e-300) @ draws - np.vecdot(slope, logits - mean) / 2
    return slope, np.linalg.solve(system, information), fit - np.linalg.slogdet(system)[1] / 2


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis. On arrays this small, SciPy's checks take longer than the sums."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
