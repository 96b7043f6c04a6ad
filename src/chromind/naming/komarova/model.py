"""The model of Komarova, Jameson and Narens (2007): reinforcement learners who discriminate."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chromind.errors import ChromindError
from chromind.naming.komarova.game import UPCOMING, play
from chromind.naming.komarova.optimum import Optimum, analytic_optimum, exact_optimum, pair_payoffs
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.population import partitions
from chromind.naming.population.notation import amount, entries
from chromind.naming.population.observers import blue_yellow_axis
from chromind.naming.population.simulation import STAGES, Seed, Simulation, World
from chromind.naming.settings import Komarova
from chromind.naming.stimuli.sets import Stimuli

_SPARE_WORDS = 1.5
_POOLED_UNITS = 160  # over the whole population: enough that selection outweighs drift
_UNITS_IF_TWO = 50_000  # over all chips too, where two categories are best
_GROWTH_TIMES = 40  # a run's length, in the times that a faint category takes to grow e-fold
_MOST_GAMES_PER_UNIT = 2500
_LEAST_GAMES_IF_BROAD = 4_000_000


def annealing_schedule(noise: float) -> np.ndarray:
    """For each stage, the chances that a success is rewarded and that a failure is punished.

    Rewards fix whatever a chip happens to be called, and punishments are noise. So rewards wait
    while the noise falls through the level at which categories form out of teaching alone. Then
    both chances rise to 1, which is the slides' rule.
    """
    cooling = np.column_stack([np.zeros(44), noise * np.geomspace(0.08, 0.005, 44)])
    rising = np.linspace(cooling[-1], (1, 1), 4)[1:]
    return np.vstack([cooling, rising, np.ones((STAGES - 47, 2))])


class _Defaults(NamedTuple):
    """The defaults that depend on how broad the best categories are."""

    pooled_units: int  # for a chip, over the whole population: fewer drift more
    noise: float = 1.0
    least_words: int = 2
    least_games_per_unit: int = 0


def _annealing_defaults(chips: int, near_share: float, needed: float) -> _Defaults:
    if needed == 1:
        # Two categories form faster than one, and are then stable. One word covers the ring only
        # with many competing words, a long run, and noise just below the level that prevents order.
        return _Defaults(_POOLED_UNITS, noise=12, least_words=6, least_games_per_unit=1200)
    # The broader the categories, the more is lost if one of them drifts away.
    pooled = _POOLED_UNITS * float(np.clip((near_share / 0.2) ** 3, 1, 16))
    if needed == 2:  # A third category must drift away; more chips need fewer units for that.
        return _Defaults(int(min(pooled, _UNITS_IF_TWO / chips)))
    # Three categories are barely wider than k, and noise easily wipes one out.
    return _Defaults(int(pooled), noise=0.25 if needed <= 3 else 1.0)


class KomarovaWorld(World):
    """The stimuli, which pairs of them are near, and the defaults that follow from that."""

    name = "komarova"

    def __init__(self, model: Komarova) -> None:
        super().__init__(model)
        stimuli = self.stimuli
        k_sim = model.k_sim
        if k_sim is None:
            k_sim = max(len(stimuli) // 8, 1) if stimuli.is_ordered else 40
        k_of, self.hot = _k_profile(stimuli, k_sim, model.hot_spot)
        # The smaller k applies if either chip is in a hot spot.
        self.near = stimuli.distances <= np.minimum.outer(k_of, k_of)
        self.payoffs, self.far_share = pair_payoffs(self.near, stimuli.weights)
        near_share = self._checked_near_share(k_sim)
        self.optimum = self._optimum(k_sim) if stimuli.is_ordered else None

        needed = self.optimum.categories if self.optimum else math.sqrt(2) / near_share
        defaults = _annealing_defaults(len(stimuli), near_share, needed)
        least_words = defaults.least_words if model.anneal else 2
        words = min(max(_SPARE_WORDS * needed, least_words), len(stimuli), 1000)
        self.words = model.words or int(words)
        units = max(16, defaults.pooled_units // model.agents) if model.anneal else 8
        self.units = model.units or units
        # Among random names, a word that has a lead near a chip gains this much in each game.
        growth = 2 * near_share / self.words
        per_unit = min(_GROWTH_TIMES / growth / 4, _MOST_GAMES_PER_UNIT)  # a game names four chips
        per_unit = max(per_unit, defaults.least_games_per_unit)
        games = per_unit * model.agents * len(stimuli) * self.units
        if needed <= 3:
            games = max(games, _LEAST_GAMES_IF_BROAD)
        self.games = model.games or int(float(f"{games:.2g}"))
        self.schedule = annealing_schedule(defaults.noise) if model.anneal else np.ones((STAGES, 2))
        self.chosen = {"k_sim": k_sim, "words": self.words, "units": self.units}
        self.unit_type = np.min_scalar_type(self.words - 1)
        self.check_size(self.unit_type.itemsize * len(stimuli) * self.units)

        # For each kind of observer and chip, the chips that it may be taken for.
        confusions = np.array([observer.confusions(stimuli) for observer in self.observers])
        self.lookalikes = np.nonzero(confusions)[2].copy()
        starts = np.r_[0, confusions.sum(axis=2).cumsum()]
        rows = len(stimuli) * np.arange(len(confusions))[:, None]
        self.lookalike_starts = starts[rows + np.arange(len(stimuli) + 1)]

    def _checked_near_share(self, k_sim: float) -> float:
        unit = "chips" if self.stimuli.is_ordered else "in CIELAB"
        if not (self.payoffs < 0).any():
            raise ChromindError(
                f"`k_sim={k_sim:g}` is too large for the {self.stimuli.name}: no two colours are "
                f"more than {self.stimuli.distances.max():.3g} {unit} apart, so one word wins "
                "every game. Choose a smaller `k_sim=`."
            )
        if not (self.payoffs > 0).any():
            raise ChromindError(
                f"`k_sim={k_sim:g}` is too small for the {self.stimuli.name}: no two colours are "
                f"that close ({unit}), so none should share a word. Choose a larger `k_sim=`."
            )
        return 1 - self.far_share

    def _optimum(self, k_sim: float) -> Optimum:
        stimuli = self.stimuli
        exact = exact_optimum(self.near, stimuli.weights, stimuli.layout == "ring")
        if stimuli.layout != "ring" or self.hot.any() or np.ptp(stimuli.weights):
            return exact
        categories, success = analytic_optimum(len(stimuli), int(k_sim))
        if categories < 2:  # the formula counts the pairs across each boundary, so it needs two
            return exact
        return replace(exact, analytic_categories=categories, analytic_success=success)

    def success(self, namings: np.ndarray) -> float:
        """The mean chance of winning a game, for namings of shape (agents, stimuli, words)."""
        columns = namings.transpose(1, 0, 2).reshape(len(self.stimuli), -1)
        columns = columns[:, columns.any(axis=0)]
        return self.far_share + float(np.vdot(columns, self.payoffs @ columns)) / len(namings)

    def start(self, rng: Seed = None) -> "KomarovaSimulation":
        """A population that names at random."""
        return KomarovaSimulation(self, rng)


def _k_profile(stimuli: Stimuli, k_sim: float, hot_spots: str) -> tuple[np.ndarray, np.ndarray]:
    """The k of each stimulus, and whether it lies in a hot spot."""
    k_of, hot = np.full(len(stimuli), float(k_sim)), np.zeros(len(stimuli), bool)
    for entry in entries(hot_spots):
        center, *sizes = [*entry.split(":", 2), "", ""][:3]
        width, k = (amount(size, entry, "yellow:10:2 (centre, width, k)") for size in sizes)
        place = stimuli.locate(center)
        offsets = stimuli.steps_from(place) if stimuli.is_ordered else stimuli.distances[int(place)]
        inside = (-width / 2 <= offsets) & (offsets < width / 2)
        if inside.all() or not inside.any():
            share = "all" if inside.any() else "none"
            raise ChromindError(f"The hot spot {entry!r} covers {share} of the stimuli.")
        k_of[inside] = k
        hot |= inside
    return k_of, hot


class KomarovaSimulation(Simulation[KomarovaWorld]):
    """A run of the individual or the population game."""

    games_per_step = 2_000_000

    def __init__(self, world: KomarovaWorld, rng: Seed) -> None:
        super().__init__(world, rng)
        shape = (world.model.agents, len(world.stimuli), world.units)
        self.units = self.rng.integers(world.words, size=shape, dtype=world.unit_type)
        self._upcoming = np.zeros(UPCOMING, np.int64)
        self._terms = [word_form(word) for word in range(world.words)]

    def _play(self, games: int) -> None:
        world = self.world
        play(
            self.units,
            world.words,
            world.near,
            *world.alias,
            world.links,
            self.observer_of,
            world.lookalike_starts,
            world.lookalikes,
            *world.schedule[self.stage],
            self._upcoming,
            self.played,
            games,
            self.rng,
        )

    def _replace(self, agent: int) -> None:
        self.units[agent] = self.rng.integers(self.world.words, size=self.units.shape[1:])

    def _beliefs(self, units: np.ndarray) -> np.ndarray:
        """The chance of each word for each chip as it is perceived, from (chips, units)."""
        chips, words = len(units), self.world.words
        cells = words * np.arange(chips)[:, None] + units
        return (
            np.bincount(cells.ravel(), minlength=chips * words).reshape(chips, -1) / units.shape[1]
        )

    def _as_shown(self, kind: int, beliefs: np.ndarray) -> np.ndarray:
        """The chance of each word for each chip that is shown, which an observer may mistake."""
        if kind == 0:
            return beliefs
        starts = self.world.lookalike_starts[kind]
        seen = beliefs[self.world.lookalikes[starts[0] : starts[-1]]]
        return np.add.reduceat(seen, starts[:-1] - starts[0]) / np.diff(starts)[:, None]

    def snapshot(self) -> tuple[dict[str, float], np.ndarray]:
        """The measures as they stand, and the word that is likeliest for each chip."""
        world, kinds = self.world, self.observer_of[self.measured]
        beliefs = np.array([self._beliefs(self.units[agent]) for agent in self.measured])
        favorites = np.eye(world.words)[beliefs.argmax(axis=2)]
        sampled, modal = (
            np.array([self._as_shown(*pair) for pair in zip(kinds, namings, strict=True)])
            for namings in (beliefs, favorites)
        )
        consensus = sampled.sum(axis=0).argmax(axis=1)
        success = world.success(modal)
        measures = {
            "categories": len(np.unique(consensus)),
            "success": success,
            **({"share_of_optimum": success / world.optimum.success} if world.optimum else {}),
            "sampled_success": world.success(sampled),
            "agreement": partitions.agreement(sampled.argmax(axis=2)),
        }
        return measures | self._shape(consensus), consensus

    def _shape(self, labels: np.ndarray) -> dict[str, float]:
        """The measures of where categories lie, as far as this world gives them a meaning."""
        stimuli, hot = self.world.stimuli, self.world.hot
        ring, shape = stimuli.layout == "ring", dict[str, float]()
        if stimuli.is_ordered:
            sizes = partitions.arc_sizes(labels, ring)
            shape |= {"arcs": len(sizes), "size_spread": float(sizes.std() / sizes.mean())}
        if ring:
            poles = blue_yellow_axis(len(labels)) + np.array([0, len(labels) / 2])
            offsets = [partitions.off_center(labels, pole) for pole in poles]
            shape |= {"rotation": partitions.rotation(labels), "axis_offset": sum(offsets) / 2}
        if hot.any():
            shape["hot_categories"] = partitions.categories_within(labels, hot)
        if hot.any() and stimuli.is_ordered:
            shape["hot_edge_gap"] = partitions.boundary_gap(labels, hot, ring)
        return shape

    def vocabulary(self, language: str = "simulated") -> Vocabulary:
        """How the whole population names colours now."""
        return self._vocabulary(language, range(len(self.units)))

    def agent_vocabularies(self) -> tuple[Vocabulary, ...]:
        """How each measured agent names colours now."""
        return tuple(self._vocabulary(self.agent_name(agent), [agent]) for agent in self.measured)

    def _vocabulary(self, language: str, agents: Iterable[int]) -> Vocabulary:
        counts = np.zeros((len(self.world.stimuli), self.world.words))
        for agent in agents:
            counts += self._as_shown(self.observer_of[agent], self._beliefs(self.units[agent]))
        return Vocabulary.from_counts(language, self.world.stimuli, self._terms, counts, True)
