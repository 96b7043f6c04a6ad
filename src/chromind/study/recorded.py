"""What a study has stored of its people: reading it, and withdrawing from it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.study.folder import (
    AnySettings,
    StudySource,
    open_study,
    stored_settings,
    study_folder,
)
from chromind.study.questions.answers import answers_in, answers_table
from chromind.study.questions.exclusion import Screening, screen
from chromind.study.storage.store import STORE_FILE, Participant, Store


@dataclass(frozen=True)
class ParticipantData:
    """All that is stored of one person."""

    person: Participant
    details: dict[str, Any]
    records: list[dict[str, Any]]
    events: list[dict[str, Any]]


@dataclass(frozen=True)
class Recorded:
    """A study's data, with the settings that produced them, whatever `study.toml` says now."""

    folder: Path
    settings: AnySettings
    stimuli: pd.DataFrame
    visits: list[ParticipantData]
    withdrawn: int
    pilot: bool = False

    @cached_property
    def answers(self) -> pd.DataFrame:
        """A row for each participant, with their answers to the study's questions."""
        people = {visit.person.name: answers_in(visit.details) for visit in self.visits}
        return answers_table(self.settings, people)

    @property
    def screened(self) -> bool:
        """Whether the study has anything to judge people by."""
        return bool(self.settings.exclude or self.settings.checks or self.settings.repeated_trials)

    @cached_property
    def screening(self) -> pd.DataFrame:
        """A row for each participant: what the rules look at, and whether they are `excluded`."""
        rows = [
            screen(self.settings, visit.records, answers_in(visit.details), visit.person.finished)
            for visit in self.visits
        ]
        table = pd.DataFrame(rows, columns=Screening._fields).astype({"excluded": bool})
        table.insert(0, "participant", [visit.person.name for visit in self.visits])
        return table.round({"median_response_ms": 1, "same_response": 3, "consistency": 3})

    def with_exclusions(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with whether each participant is `excluded`, if the study has rules."""
        if not self.settings.exclude:
            return rows
        out = self.screening.loc[self.screening["excluded"], "participant"]
        return rows.assign(excluded=rows["participant"].isin(out))

    def with_people(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with each participant's `group`, whether they `finished`, and their answers."""
        people = self.answers.assign(
            group=[visit.person.group + 1 for visit in self.visits],
            finished=[visit.person.finished for visit in self.visits],
        )
        return rows.join(people.set_index("participant"), on="participant")

    def only(self, names: Iterable[str]) -> Self:
        """The data of these participants."""
        kept = set(names)
        return replace(self, visits=[visit for visit in self.visits if visit.person.name in kept])


def has_people(folder: StudySource) -> bool:
    """Whether anybody has answered a trial of the study."""
    if not (study_folder(folder) / STORE_FILE).exists():
        return False
    with _existing(folder) as store:
        return any(person.trials for person in store.participants())


@checked
def template_of(folder: StudySource) -> str:
    """The template of a study's data or, while it has none, of its file.

    Parameters
    ----------
    folder
        The study, or its folder.

    Returns
    -------
    str
        `kandinsky`, `design`, `rating` or `naming`.
    """
    if not has_people(folder):
        return open_study(folder).settings.template
    with _existing(folder) as store:
        return store.metadata()["settings"]["template"]


def read_recorded(folder: StudySource) -> Recorded:
    """Read everything, as it stood at one moment. The server may be running."""
    with _existing(folder) as store, store.transaction("DEFERRED"):
        stored, withdrawn = store.metadata(), store.withdrawn()
        visits = [
            ParticipantData(
                person,
                store.details(person),
                _interned(store.records(person)),
                store.events(person),
            )
            for person in store.participants()
        ]
    if not stored:
        raise _no_data(folder)
    if pilot := stored.get("pilot", False):
        logging.getLogger(__name__).warning("These are the data of a pilot.")
    settings, stimuli = stored_settings(stored["settings"]), pd.DataFrame(stored["stimuli"])
    return Recorded(study_folder(folder), settings, stimuli, visits, withdrawn, pilot)


@checked
def withdraw_participant(folder: StudySource, name: str) -> str:
    """Delete one person's data, for good. The server may be running.

    Parameters
    ----------
    folder
        The study, or its folder.
    name
        The person's name in the data, such as `p007`, or their Prolific ID.

    Returns
    -------
    str
        Their name in the data.
    """
    with _existing(folder) as store:
        if not (person := store.by_name(name)):
            raise ChromindError(f"{folder} has no participant with the name or ID {name!r}.")
        store.withdraw(person)
    return person.name


@checked
def backup_study(folder: StudySource, file: PathLike) -> Path:
    """Copy all of a study's data into one new file. The server may be running.

    Parameters
    ----------
    folder
        The study, or its folder.
    file
        The copy. To restore it, put it into a study's folder as `study.sqlite`.

    Returns
    -------
    Path
        The copy.
    """
    if Path(file).exists():
        raise ChromindError(f"{file} already exists. Give the backup the name of a new file.")
    with _existing(folder) as store:
        store.copy_to(Path(file))
    return Path(file)


def _interned(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keep one copy of each design, for the repeats are most of a search's records."""
    known: dict[tuple[Any, ...], dict[str, Any]] = {}
    for record in records:
        for key in record.keys() & {"designs", "population"}:
            record[key] = [known.setdefault(tuple(one.values()), one) for one in record[key]]
    return records


def _existing(folder: StudySource) -> Store:
    if not (study_folder(folder) / STORE_FILE).exists():
        raise _no_data(folder)
    return Store(study_folder(folder))


def _no_data(folder: StudySource) -> ChromindError:
    remedy = "Collect some with: chromind study serve"
    return ChromindError(f"{study_folder(folder)} has no data yet. {remedy}")
