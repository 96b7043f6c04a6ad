"""What a study has stored of its people: reading it, and withdrawing from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.study.rating.settings import RatingSettings
from chromind.study.search.settings import StudySettings
from chromind.study.search.study import open_study, study_folder
from chromind.study.storage.store import STORE_FILE, Participant, Store


@dataclass(frozen=True)
class Visit:
    """All that is stored of one person."""

    person: Participant
    details: dict[str, Any]
    records: list[dict[str, Any]]
    events: list[dict[str, Any]]


@dataclass(frozen=True)
class Recorded:
    """A study's data, with the settings that produced them, whatever `study.toml` says now."""

    folder: Path
    settings: StudySettings | RatingSettings
    stimuli: pd.DataFrame
    visits: list[Visit]
    withdrawn: int


def has_people(folder: PathLike) -> bool:
    """Whether anybody has answered a trial of the study."""
    if not (study_folder(folder) / STORE_FILE).exists():
        return False
    with _existing(folder) as store:
        return any(person.trials for person in store.participants())


def template_of(folder: PathLike) -> str:
    """The template of a study's data or, while it has none, of its file."""
    if not has_people(folder):
        return open_study(folder).settings.template
    with _existing(folder) as store:
        return store.facts()["settings"]["template"]


def read_recorded(folder: PathLike) -> Recorded:
    """Read everything, as it stood at one moment. The server may be running."""
    with _existing(folder) as store, store.transaction("DEFERRED"):
        facts, withdrawn = store.facts(), store.withdrawn()
        visits = [
            Visit(person, store.details(person), _lean(store.records(person)), store.events(person))
            for person in store.participants()
        ]
    if not facts:
        raise _no_data(folder)
    model = RatingSettings if facts["settings"]["template"] == "rating" else StudySettings
    settings, stimuli = model.model_validate(facts["settings"]), pd.DataFrame(facts["stimuli"])
    return Recorded(study_folder(folder), settings, stimuli, visits, withdrawn)


def withdraw_participant(folder: PathLike, name: str) -> str:
    """Delete the data of the person with this name or Prolific ID, and give the name."""
    with _existing(folder) as store:
        if not (person := store.by_name(name.strip())):
            raise ChromindError(f"{folder} has no participant with the name or ID {name!r}.")
        store.withdraw(person)
    return person.name


def _lean(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Keep one copy of each design, for the repeats are most of a search's records."""
    known: dict[tuple[Any, ...], dict[str, Any]] = {}
    for record in records:
        for key in record.keys() & {"designs", "population"}:
            record[key] = [known.setdefault(tuple(one.values()), one) for one in record[key]]
    return records


def _existing(folder: PathLike) -> Store:
    if not (study_folder(folder) / STORE_FILE).exists():
        raise _no_data(folder)
    return Store(study_folder(folder))


def _no_data(folder: PathLike) -> ChromindError:
    return ChromindError(f"{folder} has no data yet. Collect some with: chromind study serve")
