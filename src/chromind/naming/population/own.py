"""Running a researcher's own model, which needs only to yield its naming after each step."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np

from chromind.errors import ChromindError
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.population.partitions import agreement
from chromind.naming.population.simulation import MEASURED_AGENTS, Seed, Simulation, World
from chromind.naming.settings import Population
from chromind.naming.stimuli.sets import Stimuli


class NamingModel(Protocol):
    """What `simulate`, `run_ensemble` and `sweep` ask of a model of your own.

    It is a dataclass, whose fields are its settings. It may also have `unit`, a plural such as
    "generations" for the figures to call its steps.

    Attributes
    ----------
    stimuli
        Anything that `load_stimuli` takes.
    steps
        The length of a run.
    """

    @property
    def stimuli(self) -> Any:
        """The colours to be named."""

    @property
    def steps(self) -> int:
        """The length of a run."""

    def run(self, stimuli: Stimuli, rng: np.random.Generator) -> Iterator[Any]:
        """Yield the naming at the start, and again after each step.

        A naming is a word's number for each stimulus, or each word's chance or count with the shape
        (stimuli, words) or (agents, stimuli, words). To record measures of your own, yield a pair
        of the naming and a dict of numbers.
        """


class OwnWorld(World):
    """The stimuli of a `NamingModel`."""

    _given: dict[str, Any]

    def __init__(self, model: NamingModel) -> None:
        lacking = [part for part in ("stimuli", "steps", "run") if not hasattr(model, part)]
        if isinstance(model, type) or not is_dataclass(model) or lacking:
            raise ChromindError(
                "A model is Komarova(...), Belpaeme(...), or an instance of your own dataclass "
                f"with `stimuli`, `steps` and `run(stimuli, rng)`, not {model!r}."
                + f" That lacks {', '.join(lacking)}."
                * bool(lacking)
            )
        self.own: NamingModel = model
        self._given = {field.name: getattr(model, field.name) for field in fields(model)}
        if not isinstance(self.own.steps, int | np.integer) or self.own.steps < 1:
            raise ChromindError(f"`steps=` should be a whole number from 1, not {model.steps!r}.")
        super().__init__(Population(stimuli=self.own.stimuli, agents=1))
        self.name, self.games = type(model).__name__, int(self.own.steps)
        self.unit = getattr(model, "unit", "steps")

    @property
    def settings(self) -> dict[str, Any]:
        """The model's fields."""
        return self._given | {"stimuli": self.stimuli.name}

    def start(self, rng: Seed = None) -> "OwnSimulation":
        """A run that has given its first naming."""
        return OwnSimulation(self, rng)


class OwnSimulation(Simulation[OwnWorld]):
    """A run of a `NamingModel`."""

    games_per_step = 1
    _naming: Any
    _measures: Mapping[str, Any]

    def __init__(self, world: OwnWorld, rng: Seed) -> None:
        super().__init__(world, rng)
        self._run = world.own.run(world.stimuli, self.rng)
        if not isinstance(self._run, Iterator):
            raise ChromindError(f"{world.name}.run must yield its namings, not return one.")
        self._play(1)

    def _play(self, games: int) -> None:
        state: Any = None
        for _ in range(games):
            if (state := next(self._run, None)) is None:
                raise ChromindError(
                    f"{self.world.name}.run gave no naming after {self.played:,} of its "
                    f"{self.world.games:,} steps. It must yield one at the start and after each."
                )
        paired = isinstance(state, tuple) and len(state) == 2 and isinstance(state[1], Mapping)
        self._naming, self._measures = state if paired else (state, {})

    def _replace(self, agent: int) -> None:
        """Turnover is the model's own affair, so this is never called."""

    def _chances(self) -> np.ndarray:
        """The latest naming, as (agents, stimuli, words)."""
        naming, size = np.asarray(self._naming), len(self.world.stimuli)
        if naming.shape == (size,) and naming.dtype.kind in "iu" and naming.min() >= 0:
            naming = naming[:, None] == np.arange(naming.max() + 1)
        if naming.ndim not in (2, 3) or naming.shape[-2] != size or naming.dtype.kind not in "biuf":
            raise ChromindError(
                f"{self.world.name}.run must yield a word's number for each of the {size} stimuli, "
                f"or chances of shape ({size}, words) or (agents, {size}, words). It gave "
                f"{naming.dtype} of shape {naming.shape}."
            )
        totals = naming.sum(axis=-1, keepdims=True)
        if not (np.isfinite(naming).all() and naming.min() >= 0 and totals.all()):
            raise ChromindError(
                f"After {self.played:,} steps, {self.world.name}.run gave a chance that is "
                "negative or not a number, or a stimulus with no word."
            )
        return (naming / totals).reshape(-1, *naming.shape[-2:])

    def snapshot(self) -> tuple[dict[str, float], np.ndarray]:
        """The measures as they stand, and the word that is likeliest for each stimulus."""
        chances = self._chances()
        consensus = chances.sum(axis=0).argmax(axis=1)
        measures: dict[str, float] = {"categories": len(np.unique(consensus))}
        if len(chances) > 1:
            measures["agreement"] = agreement(chances[:MEASURED_AGENTS].argmax(axis=2))
        for name, value in self._measures.items():
            if name in ("run", "games", *self.world.settings) or not isinstance(value, Real):
                raise ChromindError(
                    f"The measure {name!r} must be one number, and not be named like a setting, "
                    "run or games."
                )
        return measures | {name: float(value) for name, value in self._measures.items()}, consensus

    def _vocabulary(self, language: str, chances: np.ndarray) -> Vocabulary:
        terms = [word_form(word) for word in range(chances.shape[1])]
        return Vocabulary.from_counts(language, self.world.stimuli, terms, chances, simulated=True)

    def vocabulary(self, language: str = "simulated") -> Vocabulary:
        """How the whole population names colours now."""
        return self._vocabulary(language, self._chances().sum(axis=0))

    def agent_vocabularies(self) -> tuple[Vocabulary, ...]:
        """How each measured agent names colours now."""
        agents = enumerate(self._chances()[:MEASURED_AGENTS], 1)
        return tuple(self._vocabulary(f"agent {number}", chances) for number, chances in agents)
