"""What the server needs to know of a kind of study."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from chromind.errors import ChromindError
from chromind.study.storage.store import Participant, Store
from chromind.study.trials.messages import Answer, Phase

Json = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """A trial to store, what now lies ahead (None if unchanged), and the part of the study done."""

    record: Json
    upcoming: Any
    progress: float


class Procedure(ABC):
    """The order and meaning of trials. Calls for one participant never overlap."""

    rotations = 1

    def __init__(self, store: Store) -> None:
        self.store = store

    @abstractmethod
    def describe(self) -> Json:
        """The settings that the browser needs. Anyone may read them."""

    @abstractmethod
    def begin(self, seed: int, rotation: int) -> Any:
        """What lies ahead of a new participant, as JSON's types."""

    @abstractmethod
    def step(self, person: Participant, resumed: bool) -> Json:
        """The trial to show an unfinished participant."""

    @abstractmethod
    def answer(self, person: Participant, answer: Answer) -> Outcome:
        """Check and take in the response to that trial."""

    @abstractmethod
    def glimpse(self, person: Participant) -> list[str]:
        """For the monitor: names of what the person is looking at, which `picture` can draw."""

    @abstractmethod
    def picture(self, name: str) -> tuple[bytes, str]:
        """A stimulus and its media type."""

    def ending(self, person: Participant) -> Json:
        """What to show a participant who has finished."""
        return {}

    def forget(self, person: Participant) -> None:  # noqa: B027
        """Drop anything held in memory, which may be ahead of the store."""


def phase_of(answer: Answer, name: str) -> Phase:
    """The one phase of that name."""
    found = [phase for phase in answer.phases if phase.name == name]
    if len(found) != 1:
        raise ChromindError(f"An answer must have one phase named {name}.")
    return found[0]
