"""What all models share: their world, and a run that can be played a little at a time."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming.komarova.optimum import Optimum
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.population.graphs import graph_edges
from chromind.naming.population.notation import amount, entries
from chromind.naming.population.observers import head_counts, observer_shares
from chromind.naming.population.sampling import alias_table
from chromind.naming.settings import Population
from chromind.naming.stimuli.columns import source_name
from chromind.naming.stimuli.sets import Stimuli
from chromind.naming.stimuli.sources import load_stimuli

STAGES = 50  # a run's history has a row for each, and annealing moves on with each
MEASURED_AGENTS = 30  # so that measuring, like playing, costs no more in a large population
MAX_STATE_BYTES = 4 * 2**30

Seed = np.random.Generator | np.random.SeedSequence | int | None


def weighted_stimuli(stimuli: Stimuli, favor: str) -> Stimuli:
    """Stimuli with some colours met more often, from text like `red=5, #204080=2`."""
    for entry in entries(favor):
        color, _, times = entry.rpartition("=")
        factor = amount(times if color else "", entry, "red=5")
        stimuli = stimuli.favoring(color, factor)
    return stimuli


class World(Displayed, ABC):
    """A model's settings made concrete and checked. Its runs share it and never change it.

    Attributes
    ----------
    model
        The settings as they were given.
    stimuli
        The colours, weighted by `favor`.
    games
        The length of a run.
    optimum
        The best naming of a ring or a line in Komarova's model, and otherwise None.
    """

    name: str
    games: int
    unit = "games"  # what a run's length is counted in
    chosen: dict[str, Any]  # the values given to settings whose default follows the others
    optimum: Optimum | None = None

    def __init__(self, model: Population) -> None:
        self.model = model
        stimuli = load_stimuli(model.stimuli, chips=model.chips, illuminant=model.illuminant)
        self.stimuli = weighted_stimuli(stimuli, model.favor)
        self.alias = alias_table(self.stimuli.weights)
        self.links = graph_edges(model.graph, model.agents)
        shares = observer_shares(model.observers, model.dichromats)
        self.observers = list(shares)
        self.head_counts = head_counts(shares, model.agents)

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting as it is used, defaults included."""
        given = {field.name: getattr(self.model, field.name) for field in fields(self.model)}
        return given | {
            "stimuli": self.stimuli.name,
            "chips": len(self.stimuli),
            "graph": source_name(self.model.graph),
            "games": self.games,
            **self.chosen,
        }

    def check_size(self, bytes_per_agent: int) -> None:
        """Refuse a run that would not fit in memory, or has more births than games."""
        if self.model.agents * bytes_per_agent > MAX_STATE_BYTES:
            raise ChromindError(
                f"{self.model.agents:,} such agents need over {MAX_STATE_BYTES // 2**30} GiB. "
                f"Use at most {MAX_STATE_BYTES // bytes_per_agent:,}."
            )
        if self.model.turnover * self.model.agents > self.games:
            raise ChromindError("That `turnover=` replaces more agents than there are games.")

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return self.name, pd.DataFrame([self.settings])

    @abstractmethod
    def start(self, rng: Seed = None) -> "Simulation":
        """A population of newborn agents."""


WorldT = TypeVar("WorldT", bound=World)


@dataclass(frozen=True, eq=False, repr=False)
class Run(Displayed):
    """A simulated population at the end of its run.

    Attributes
    ----------
    measures
        Its final measures.
    history
        The same measures over time, with `games`.
    frames
        The consensus naming at each row of `history`, shape (rows, stimuli).
    vocabulary
        How the whole population names colours.
    agents
        How each measured agent does: all of them, or 30 of a larger population.
    unit
        What the history's `games` counts.
    """

    measures: dict[str, float]
    history: pd.DataFrame
    frames: np.ndarray
    vocabulary: Vocabulary
    agents: tuple[Vocabulary, ...]
    unit: str = "games"

    def _summary(self) -> tuple[str, pd.DataFrame]:
        length = self.history["games"].iloc[-1]
        return f"simulated, {length:,} {self.unit}", pd.DataFrame([self.measures])


class Simulation(Displayed, ABC, Generic[WorldT]):
    """A run in progress. Where it pauses has no effect on how it turns out.

    Attributes
    ----------
    world
        The settings that it runs under.
    played
        How many games have been played.
    """

    games_per_step: int  # about a tenth of a second's worth

    def __init__(self, world: WorldT, rng: Seed) -> None:
        self.world = world
        self.rng = np.random.Generator(np.random.SFC64(np.random.default_rng(rng).integers(2**63)))
        self.played = 0
        self.observer_of = self.rng.permutation(
            np.repeat(np.arange(len(world.observers)), world.head_counts)
        ).astype(np.uint8)
        # Evenly through the kinds of observer, so that the sample has the population's mix.
        agents, count = world.model.agents, min(world.model.agents, MEASURED_AGENTS)
        by_kind = np.argsort(self.observer_of, kind="stable")
        self.measured = by_kind[((np.arange(count) + 0.5) * agents / count).astype(int)]
        self._births = round(world.model.turnover * agents)

    @property
    def finished(self) -> bool:
        """Whether all the games have been played."""
        return self.played >= self.world.games

    @property
    def stage(self) -> int:
        """How many of the run's fifty stages are over."""
        return self.played * STAGES // self.world.games

    def advance(self, games: int) -> None:
        """Play this many more games, or as many as the run has left."""
        total = self.world.games
        goal = min(self.played + games, total)
        while self.played < goal:
            birth = self._next_of(self._births + 1)
            stop = min(goal, birth, self._next_of(STAGES), self.played + self.games_per_step)
            self._play(stop - self.played)
            self.played = stop
            if stop == birth < total:
                self._replace(int(self.rng.integers(self.world.model.agents)))

    def _next_of(self, parts: int) -> int:
        """The game that ends the current one of a run's equal parts."""
        total = self.world.games
        return -(-(self.played * parts // total + 1) * total // parts)

    def steps(self) -> Iterator[int]:
        """Play to the end, giving the number of games just played every tenth of a second or so.

        Stop iterating to cancel. Between steps, the run can be measured and drawn.
        """
        while not self.finished:
            games = min(self.games_per_step, self._next_of(STAGES) - self.played)
            self.advance(games)
            yield games

    def stages(self, tick: Callable[[int], None]) -> Iterator[int]:
        """Play to the end, pausing at the start and after each stage. `tick` hears every step."""
        stage = -1
        for games in itertools.chain([0], self.steps()):
            tick(games)
            if self.finished or self.stage > stage:
                yield (stage := self.stage)

    def agent_name(self, agent: int) -> str:
        """An agent's number and kind of vision."""
        return f"agent {agent + 1} ({self.world.observers[self.observer_of[agent]]})"

    def _summary(self) -> tuple[str, None]:
        return f"{self.played:,} of {self.world.games:,} games played", None

    @abstractmethod
    def snapshot(self) -> tuple[dict[str, float], np.ndarray]:
        """The measures as they stand, and the consensus category of each stimulus."""

    @abstractmethod
    def vocabulary(self, language: str = "simulated") -> Vocabulary:
        """How the whole population names colours now."""

    @abstractmethod
    def agent_vocabularies(self) -> tuple[Vocabulary, ...]:
        """How each measured agent names colours now."""

    @abstractmethod
    def _play(self, games: int) -> None: ...

    @abstractmethod
    def _replace(self, agent: int) -> None:
        """Put a newborn, with the same vision and links, in an agent's place."""


def ratio(part: float, whole: float) -> float:
    """A share, or NaN of nothing."""
    return float(part / whole) if whole else math.nan
