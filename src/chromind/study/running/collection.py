"""Opening a study's store for people, and tying its data to the design that produced them."""

import itertools
import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError, abridged
from chromind.io.files import file_digest
from chromind.io.keys import column_key, level_key
from chromind.options import checked
from chromind.study.folder import (
    STUDY_FILE,
    TEMPLATES,
    AnyStudy,
    StudySource,
    stored_settings,
    study_folder,
)
from chromind.study.settings import CommonSettings
from chromind.study.storage.store import STORE_FILE, Store
from chromind.tables import plain_data

EARLIER_FOLDER = "earlier"
_RESULTS = ("export", "report.html")

# These may change while a study runs, since they do not change what a response means.
LIVE = {"title", "consent", "debriefing", "language", "phrases", "participants", "screen"}
_FREE = {*LIVE, "format", "markers", "tracker", "simulation"}


@contextmanager
def open_store(study: AnyStudy, pilot: bool, notes: list[str]) -> Iterator[Store]:
    """The store of a study that is about to take in people. A changed design is refused.

    A pilot's data are set aside once the design changes or the real study starts, as `notes` says.
    """
    files = TEMPLATES[study.settings.template].files(study)
    new = {
        "chromind": version("chromind"),
        "pilot": pilot,
        "design": {
            "settings": _design(study.settings),
            "files": {name: file_digest(path) for name, path in files.items()},
        },
        "settings": study.settings.model_dump(),
        "stimuli": plain_data(getattr(study, "stimuli", [])),
    }
    with _exclusive(study.folder):
        if _pilot_is_over(study.folder, new) and (kept := _set_aside(study.folder, "pilot")):
            notes.append(f"The study starts empty. The earlier pilot's data are now in {kept}.")
        with Store(study.folder) as store:
            store.finish_withdrawals()  # one may have been cut short
            store.set_metadata(id=store.metadata().get("id") or secrets.token_hex(8), **new)
            store.checkpoint()
            yield store


@checked
def restart_study(study: StudySource) -> Path:
    """Set a study's data aside, so that it starts empty and its design may change.

    Parameters
    ----------
    study
        The study, or its folder. It must not be running.

    Returns
    -------
    Path
        The folder, inside the study's `earlier`, that now has the data.
    """
    folder = study_folder(study)
    if (folder / STORE_FILE).exists():
        with _exclusive(folder):
            if kept := _set_aside(folder, "data"):
                return kept
    raise ChromindError(f"{folder} has no data to set aside.")


def _pilot_is_over(folder: Path, new: Mapping[str, Any]) -> bool:
    """Whether the stored data are a pilot's that cannot go on. Real ones are refused."""
    with Store(folder) as store:
        old, people = store.metadata(), store.count()
        used = people + store.withdrawn()
    changes = list(_changes(old, new)) if people else []
    if old.get("pilot"):
        return bool(changes) or not new["pilot"]
    remedy = "set the data aside with: chromind study restart"
    if used and new["pilot"]:
        raise ChromindError(
            f"{folder} has real data, which a pilot would mix with. Pilot in a copy of the folder "
            f"without {STORE_FILE}, or {remedy}"
        )
    if changes:
        raise ChromindError(
            f"{folder} has data from another design: {abridged(changes, 3)}. Change that back, "
            f"run the new design in a copy of the folder without {STORE_FILE}, or {remedy}"
        )
    return False


def _set_aside(folder: Path, name: str) -> Path | None:
    """Remove the database. If anybody is in it, it goes to a new folder, which is returned."""
    places = (folder / EARLIER_FOLDER / f"{name}-{number}" for number in itertools.count(1))
    with Store(folder) as store:
        kept = next(place for place in places if not place.exists()) if store.count() else None
        if kept:
            store.copy_to(kept / STORE_FILE)
            for result in _RESULTS:  # or they would pass for those of the new data
                with suppress(FileNotFoundError):
                    (folder / result).rename(kept / result)
    for suffix in ("", "-wal", "-shm"):
        (folder / f"{STORE_FILE}{suffix}").unlink(missing_ok=True)
    return kept


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    """SQLite's file lock works on every system, and ends with the process however that ends."""
    try:
        with closing(sqlite3.connect(folder / ".serving", timeout=0)) as lock:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise ChromindError(f"{folder} is already being served. Stop that first.") from error
        raise ChromindError(f"{folder}: cannot store data beside {STUDY_FILE}: {error}.") from error


def _design(settings: CommonSettings) -> dict[str, Any]:
    return dict(_flat(settings.model_dump(mode="json", exclude=_FREE)))


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flat(value, f"{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    # Read through today's model, older settings are migrated and get the defaults of newer keys.
    settings = _design(stored_settings(old["settings"]))
    for key, was in settings.items():
        if (now := new["design"]["settings"].get(key)) != was:
            yield f"{key} was {json.dumps(was, ensure_ascii=False)}, not {json.dumps(now)[:80]}"
    # The table of classes counts by its labels, so it may be saved again in another spelling.
    if (classes := settings.get("stimuli.classes")) and _labels(old) != _labels(new):
        yield f"{classes} has changed"
    before, after = old["design"]["files"], new["design"]["files"]
    for name in sorted((before | after).keys() - {classes}):
        if (was := before.get(name)) != (now := after.get(name)):
            yield f"{name} {'is new' if not was else 'has changed' if now else 'is gone'}"


def _labels(metadata: Mapping[str, Any]) -> list[dict[str, str]]:
    return [{column_key(k): level_key(v) for k, v in row.items()} for row in metadata["stimuli"]]
