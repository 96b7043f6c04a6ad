"""The gaze-driven evolutionary algorithm of Holmes and Zanker (2013)."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from chromind.errors import ChromindError
from chromind.evolve.search import Search, Trial
from chromind.evolve.space import Design, Space, distinct
from chromind.options import checked

POPULATION = 36
SURVIVORS = 9
SCREENS_PER_GENERATION = 2
CROSSOVER_RATE = 0.75
MUTATION_RATE = 0.1875


class GeneticSearch(Search):
    """The paper's algorithm. Its 10 generations are the default 20 screens.

    Parameters
    ----------
    space
        The designs to search among.
    pool_lookalikes
        Share fitness among genotypes that look the same, which the paper proposes but did not do.
    **options
        Those of `Search`.

    Examples
    --------
    >>> from chromind.evolve import shape_space
    >>> search = GeneticSearch(shape_space("A1"), screens=4, rng=0)
    >>> while not search.done:
    ...     _ = search.tell([300 * (design["color"] == "red") for design in search.ask().designs])
    >>> search.favorite()["color"]
    'red'
    """

    @checked
    def __init__(self, space: Space, *, pool_lookalikes: bool = False, **options: Any) -> None:
        super().__init__(space, **options)
        self._pool_lookalikes = pool_lookalikes
        self._population = self._start[:0]
        self._scores: dict[tuple[int, ...], list[float]] = defaultdict(list)

    @property
    def population(self) -> tuple[Design, ...]:
        """The generation that the last answered screen came from."""
        return self.space.decode(self._population)

    def favorite(self) -> Design:
        """The commonest look in the population; among equals, the fittest."""
        if not self.trials:
            return self.ask().designs[0]
        fittest_first = self._population[np.argsort(-self.fitness(), kind="stable")]
        counts = Counter(map(tuple, self.space.phenotypes(fittest_first).tolist()))
        return self.space.decode(np.array([counts.most_common(1)[0][0]]))[0]

    def fitness(self) -> np.ndarray:
        """Each member's share of attention in this generation, estimated if it was not shown."""
        members = self._keys(self._population)
        if not self._scores:
            return np.zeros(len(members))
        shown = np.array(list(self._scores))
        measured = np.array([sum(scores) / len(scores) for scores in self._scores.values()])
        measured /= measured.sum()
        strides = np.array([gene.stride for gene in self.space.genes])
        estimated = estimate_fitness(np.array(members) / strides, shown / strides, measured)
        known = dict(zip(self._scores, measured, strict=True))
        return np.array([known.get(*pair) for pair in zip(members, estimated, strict=True)])

    def _keys(self, genotypes: np.ndarray) -> list[tuple[int, ...]]:
        alike = self.space.phenotypes(genotypes) if self._pool_lookalikes else genotypes
        return list(map(tuple, alike.tolist()))

    def _propose(self, rng: np.random.Generator) -> Trial:
        generation = self.answered // SCREENS_PER_GENERATION + 1
        opens = not self.trials or generation > self.trials[-1].generation
        if not opens:
            population = self._population
        elif self.trials:
            population = breed(self._population, self.fitness(), self.space, rng)
        elif len(self._start):
            population = np.resize(
                rng.permutation(self._start), (POPULATION, len(self.space.genes))
            )
        else:
            population = self.space.random(POPULATION, rng)
        different = distinct(rng.permutation(population))
        shown = different[rng.permutation(self.per_screen) % len(different)]
        decode = self.space.decode
        return Trial(decode(shown), generation, decode(population) if opens else ())

    def _learn(self, trial: Trial, genotypes: np.ndarray) -> None:
        if trial.population:
            self._population = self.space.encode(trial.population)
            self._scores.clear()
        elif not self.trials:
            raise ChromindError("This record is not from a genetic search: it has no population.")
        attention = np.array(trial.dwell_ms or np.zeros(len(genotypes)))
        if trial.choice is not None:  # a click counts for as much as all the looking
            attention[trial.choice] += attention.sum() or 1
        if attention.any():
            for key, score in zip(self._keys(genotypes), attention.tolist(), strict=True):
                self._scores[key].append(score)


def estimate_fitness(members: np.ndarray, shown: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    """For each member, the line through the shown ones' (distance, fitness), read at distance 0."""
    distance = np.linalg.norm(members[:, None] - shown, axis=-1)
    mean = distance.mean(axis=1)
    centered = distance - mean[:, None]
    spread = (centered**2).sum(axis=1)
    slope = centered @ fitness / np.where(spread > 1e-9, spread, np.inf)
    return fitness.mean() - slope * mean


def breed(
    population: np.ndarray, fitness: np.ndarray, space: Space, rng: np.random.Generator
) -> np.ndarray:
    """The next generation: the fittest quarter, and offspring in place of the rest."""
    count = len(population) - SURVIVORS
    shape = (count, population.shape[1])
    # Shuffled before each stable sort, so that ties fall at random.
    entrants = rng.random((count, len(population))).argsort(axis=1)[:, :3]
    ranked = np.take_along_axis(entrants, (-fitness[entrants]).argsort(axis=1, stable=True), 1)
    crossed = rng.random((count, 1)) < CROSSOVER_RATE
    from_first = np.where(crossed, rng.random(shape), rng.random((count, 1))) < 0.5
    offspring = np.where(from_first, population[ranked[:, 0]], population[ranked[:, 1]])
    steps = (rng.random(shape) < MUTATION_RATE) * (2 * rng.integers(2, size=shape) - 1)
    offspring = (offspring + steps * [gene.stride for gene in space.genes]) % space.lengths
    order = rng.permutation(len(population))
    survivors = order[(-fitness[order]).argsort(stable=True)[:SURVIVORS]]
    return np.concatenate([population[survivors], offspring])
