"""Opening a study for people, and tying its data to the design that produced them."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError, abridged
from chromind.io.pictures import find_pictures
from chromind.study.rating.study import RatingStudy
from chromind.study.search.study import STUDY_FILE, Study
from chromind.study.settings import CommonSettings
from chromind.study.storage.store import STORE_FILE, Store
from chromind.tables import plain_data

# These may change while a study runs, since they do not change what a response means.
_FREE = {*CommonSettings.model_fields, "tracker", "simulation"}


@contextmanager
def collecting(study: Study | RatingStudy) -> Iterator[Store]:
    """The store of a study that is about to take in people. A changed design is refused."""
    with _sole_server(study.folder), Store(study.folder) as store:
        store.finish_withdrawals()  # one may have been cut short
        stored, design = store.facts(), _design(study)
        if store.count() and (changes := list(_changes(stored["design"], design))):
            raise ChromindError(
                f"{study.folder} has data from another design: {abridged(changes, 3)}. Change that "
                f"back, or run the new design in a copy of the folder without {STORE_FILE}."
            )
        store.set_facts(
            id=stored.get("id") or secrets.token_hex(8),
            chromind=version("chromind"),
            design=design,
            settings=study.settings.model_dump(),
            stimuli=plain_data(study.stimuli) if isinstance(study, RatingStudy) else [],
        )
        yield store


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _sole_server(folder: Path) -> Iterator[None]:
    """SQLite's file lock works on every system, and ends with the process however that ends."""
    try:
        with closing(sqlite3.connect(folder / ".serving", timeout=0)) as lock:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise ChromindError(f"{folder} is already being served. Stop that first.") from error
        raise ChromindError(f"{folder}: cannot store data beside {STUDY_FILE}: {error}.") from error


def _design(study: Study | RatingStudy) -> dict[str, dict[str, Any]]:
    settings = dict(_flat(study.settings.model_dump(mode="json", exclude=_FREE)))
    if isinstance(study, RatingStudy):
        files = {name: file_digest(path) for name, path in study.pictures.items()}
        if classes := study.settings.stimuli.classes:
            table = json.dumps(plain_data(study.stimuli), sort_keys=True)
            files[classes] = hashlib.sha256(table.encode()).hexdigest()
    else:
        given = study.settings.design
        paths = find_pictures(study.folder / given.folder) if given.folder else {}
        paths |= {given.file: study.folder / given.file} if given.file else {}
        files = {name: file_digest(path) for name, path in paths.items()}
    return {"settings": settings, "files": files}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flat(value, f"{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key, was in old["settings"].items():  # a setting that a later release adds is no change
        if (now := new["settings"].get(key)) != was:
            yield f"{key} was {json.dumps(was, ensure_ascii=False)}, not {json.dumps(now)[:80]}"
    for name in sorted(old["files"] | new["files"]):
        if (was := old["files"].get(name)) != (now := new["files"].get(name)):
            yield f"{name} {'is new' if not was else 'has changed' if now else 'is gone'}"
