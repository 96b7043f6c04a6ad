"""Opening a study's store for people, and tying its data to the design that produced them."""

import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError, abridged
from chromind.io.files import file_digest
from chromind.io.keys import column_key, level_key
from chromind.study.folder import STUDY_FILE, TEMPLATES, AnyStudy, stored_settings
from chromind.study.settings import CommonSettings
from chromind.study.storage.store import STORE_FILE, Store
from chromind.tables import plain_data

# These may change while a study runs, since they do not change what a response means.
_FREE = {*CommonSettings.model_fields, "tracker", "simulation"}


@contextmanager
def open_store(study: AnyStudy) -> Iterator[Store]:
    """The store of a study that is about to take in people. A changed design is refused."""
    with _exclusive(study.folder), Store(study.folder) as store:
        store.finish_withdrawals()  # one may have been cut short
        old, files = store.metadata(), TEMPLATES[study.settings.template].files(study)
        new = {
            "id": old.get("id") or secrets.token_hex(8),
            "chromind": version("chromind"),
            "design": {
                "settings": _design(study.settings),
                "files": {name: file_digest(path) for name, path in files.items()},
            },
            "settings": study.settings.model_dump(),
            "stimuli": plain_data(getattr(study, "stimuli", [])),
        }
        if store.count() and (changes := list(_changes(old, new))):
            raise ChromindError(
                f"{study.folder} has data from another design: {abridged(changes, 3)}. Change that "
                f"back, or run the new design in a copy of the folder without {STORE_FILE}."
            )
        store.set_metadata(**new)
        yield store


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
