"""What both searches share: ask for a screen, tell the response, keep a record."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.evolve.space import Design, Space
from chromind.io.display import Displayed
from chromind.io.versioned import Format
from chromind.options import checked

RECORD = Format("search record", 1)
MAX_SCREENS = 200
MAX_PER_SCREEN = 12

Seed = np.random.Generator | int | Sequence[int] | None


@dataclass(frozen=True)
class Trial:
    """One screen and, once it has been answered, the response.

    Attributes
    ----------
    designs
        In the order of their positions on the screen.
    population
        The genetic algorithm's, on the screen that opens a generation.
    dwell_ms, choice
        The time spent on each position, and the position chosen. Either may be missing.
    """

    designs: tuple[Design, ...]
    generation: int = 1
    population: tuple[Design, ...] = ()
    dwell_ms: tuple[float, ...] | None = None
    choice: int | None = None

    @property
    def lost(self) -> bool:
        """Whether nothing was measured. That is no evidence, and does not use up a screen."""
        return self.dwell_ms is None and self.choice is None

    def answered(self, dwell_ms: ArrayLike | None = None, choice: int | None = None) -> "Trial":
        """This screen with a response, which is checked."""
        count, times = len(self.designs), None
        if dwell_ms is not None:
            dwell = np.asarray(dwell_ms)
            numeric = dwell.shape == (count,) and dwell.dtype.kind in "iuf"
            if not (numeric and ((dwell >= 0) & (dwell < 1e9)).all()):
                raise ChromindError(f"dwell_ms must be {count} times in milliseconds, from 0 up.")
            times = tuple(dwell.astype(float).tolist())
        if choice is not None and (isinstance(choice, bool) or choice not in range(count)):
            raise ChromindError(f"choice must be a position from 0 to {count - 1}, not {choice!r}.")
        return replace(self, dwell_ms=times, choice=None if choice is None else int(choice))

    def to_record(self) -> dict[str, Any]:
        """As JSON's own types."""
        return {
            "format": RECORD.version,
            "designs": [dict(design) for design in self.designs],
            "generation": self.generation,
            "population": [dict(design) for design in self.population],
            "dwell_ms": None if self.dwell_ms is None else list(self.dwell_ms),
            "choice": self.choice,
        }

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> "Trial":
        """The inverse of `to_record`. Other keys are passed over."""
        record = RECORD.current(record, record.get("format"))
        if missing := {field.name for field in fields(Trial)} - set(record):
            raise ChromindError(f"This search record lacks {', '.join(sorted(missing))}.")
        screen = Trial(tuple(record["designs"]), record["generation"], tuple(record["population"]))
        return screen.answered(record["dwell_ms"], record["choice"])


class Search(Displayed, ABC):
    """A search for one person's favourite design.

    The next screen depends only on the seed and the trials so far. `restore` takes the screens
    from the record instead of drawing them again, so a record outlives any change of generator.

    Parameters
    ----------
    space
        The designs to search among.
    screens
        How many answered screens end the search.
    per_screen
        How many designs a screen shows. Small spaces repeat some.
    start
        Designs to begin with, in place of random ones.
    rng
        The seed, or a generator.
    """

    @checked
    def __init__(
        self,
        space: Space,
        *,
        screens: Annotated[int, Interval(ge=1, le=MAX_SCREENS)] = 20,
        per_screen: Annotated[int, Interval(ge=2, le=MAX_PER_SCREEN)] = 8,
        start: Iterable[Design] = (),
        rng: Seed = None,
    ) -> None:
        if not isinstance(space, Space):
            raise ChromindError("`space=` takes a Space, such as `shape_space()` gives.")
        self.space, self.screens, self.per_screen = space, screens, per_screen
        self.trials: list[Trial] = []
        self.answered = 0
        self._start = space.encode(start)
        self._seed = int(np.random.default_rng(rng).integers(2**63))
        self._asked: Trial | None = None

    @property
    def done(self) -> bool:
        """Whether all the screens have been answered."""
        return self.answered >= self.screens

    def ask(self) -> Trial:
        """The screen to show next. It stays the same until `tell` is called."""
        if self._asked is None:
            self._asked = self._propose(np.random.default_rng([self._seed, len(self.trials)]))
        return self._asked

    def tell(self, dwell_ms: ArrayLike | None = None, choice: int | None = None) -> Trial:
        """Give the response to the screen from `ask`. Give nothing if the tracker was lost."""
        self.add(self.ask().answered(dwell_ms, choice))
        return self.trials[-1]

    def add(self, trial: Trial) -> None:
        """Take in a screen that was shown and answered, whether or not `ask` would give it now."""
        if len(trial.designs) != self.per_screen:
            raise ChromindError(
                f"Screens show {self.per_screen} designs, not {len(trial.designs)}."
            )
        self._learn(trial, self.space.encode(trial.designs))
        self.trials.append(trial)
        self.answered += not trial.lost
        self._asked = None

    def record(self) -> list[dict[str, Any]]:
        """The trials so far, ready for JSON."""
        return [trial.to_record() for trial in self.trials]

    def restore(self, record: Iterable[Mapping[str, Any]]) -> None:
        """Bring a new search, made with the same arguments, to where the recorded one stood."""
        if self.trials:
            raise ChromindError("Only a new search can be restored.")
        for entry in record:
            self.add(Trial.from_record(entry))

    def _summary(self) -> tuple[str, None]:
        return f"{self.answered} of {self.screens} screens answered", None

    @abstractmethod
    def favorite(self) -> Design:
        """The best guess so far."""

    @abstractmethod
    def _propose(self, rng: np.random.Generator) -> Trial: ...

    @abstractmethod
    def _learn(self, trial: Trial, genotypes: np.ndarray) -> None: ...
