"""The interface of a template: all that the server, the store and the export know of one.

A template is a package with a `TEMPLATE`, named in `folder.TEMPLATES`, a commented file in
`templates/`, and a browser module that `Procedure.describe` names as its `kind`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from chromind.parallel import Progress
from chromind.study.settings import TrackerSettings
from chromind.study.storage.store import Participant, Store
from chromind.study.trials.equipment import Equipment
from chromind.study.trials.messages import Answer, Json

if TYPE_CHECKING:
    from chromind.study.recorded import Recorded

DROPOUT_S = 1800  # without a trial, after which a person's place and stimuli are given again


def _without_tracker(study: Any) -> tuple[Any, TrackerSettings, list[str]]:
    return study, TrackerSettings(), []


@dataclass(frozen=True)
class Template:
    """A kind of study.

    Attributes
    ----------
    settings
        The model of its `study.toml`, a subclass of `CommonSettings`.
    checked_study
        From the file's path and its settings to the study. It refuses one that could not run.
    files
        The study's files that may not change once there are data, by name.
    procedure
        Makes what runs the trials.
    trial_columns
        Given the settings, which keys of a stored record go into `trials.csv`.
    tables
        Its exported tables by name, given the data and the trials. The first holds the responses.
    meanings
        Given the settings, what the columns that they name mean.
    as_served
        The study as people will get it, its tracker, and notes for the experimenter.
    examples
        Folders of example pictures that a new study gets, and how many in each.
    """

    settings: type[Any]
    checked_study: Callable[[Path, Any], Any]
    files: Callable[[Any], dict[str, Path]]
    procedure: Callable[[Any, Store, Equipment, Progress], Procedure]
    trial_columns: Callable[[Any], list[str]]
    tables: Callable[[Recorded, pd.DataFrame], dict[str, pd.DataFrame]]
    meanings: Callable[[Any], dict[str, str]] = lambda _: {}
    as_served: Callable[[Any], tuple[Any, TrackerSettings, list[str]]] = _without_tracker
    examples: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Outcome:
    """A trial to store, what now lies ahead (None if unchanged), and the part of the study done."""

    record: Json
    upcoming: Any
    progress: float


class Procedure(ABC):
    """The order and meaning of trials. Calls for one participant never overlap."""

    groups = 1  # for counterbalancing

    @abstractmethod
    def describe(self) -> Json:
        """The settings that the browser needs. Anyone may read them."""

    @abstractmethod
    def begin(self, seed: int, group: int) -> Any:
        """What lies ahead of a new participant, as JSON's types."""

    @abstractmethod
    def step(self, person: Participant, resumed: bool) -> Json:
        """The trial to show an unfinished participant."""

    @abstractmethod
    def answer(self, person: Participant, answer: Answer) -> Outcome:
        """Check and take in the response to that trial."""

    @abstractmethod
    def on_screen(self, person: Participant) -> list[str]:
        """For the monitor: names of what the person is looking at, which `picture` can draw."""

    @abstractmethod
    def picture(self, name: str) -> tuple[bytes, str]:
        """A stimulus and its media type."""

    def ending(self, person: Participant) -> Json:
        """What to show a participant who has finished."""
        return {}

    def forget(self, person: Participant) -> None:  # noqa: B027
        """Drop anything held in memory, which may be ahead of the store."""
