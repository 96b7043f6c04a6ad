"""People's data: one SQLite file in the study's folder. A write returns once it is on disk."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chromind.io.keys import participant_key
from chromind.study.errors import NotOverwritten, StoreError, Withdrawn
from chromind.study.storage.database import Database
from chromind.study.storage.schema import SCHEMA, STORE_FORMAT

STORE_FILE = "study.sqlite"
MOST_EVENTS = 5000  # for one participant

_STUDY_ID = "SELECT max(value) FROM study WHERE key = 'id'"
_PERSON = (
    "SELECT id, prolific_id, seed, rotation, trials, progress, started_s, saved_s FROM participants"
)


@dataclass(frozen=True)
class Participant:
    """Where one person stands. `group` is their counterbalancing group, from 0."""

    id: int
    prolific_id: str | None
    seed: int
    group: int
    trials: int
    progress: float
    started_s: float
    saved_s: float

    @property
    def name(self) -> str:
        return f"p{self.id:03}"

    @property
    def finished(self) -> bool:
        return self.progress == 1


class Store(Database):
    """A study's participants, trials and events. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / STORE_FILE, SCHEMA, STORE_FORMAT)

    def metadata(self) -> dict[str, Any]:
        """What is stored of the study itself."""
        return {key: json.loads(value) for key, value in self._run("SELECT * FROM study")}

    def set_metadata(self, **metadata: Any) -> None:
        with self.transaction():
            for key, value in metadata.items():
                self._run("REPLACE INTO study VALUES (?, ?)", key, _json(value))

    def participants(self) -> list[Participant]:
        return [Participant(*row) for row in self._run(f"{_PERSON} ORDER BY id")]

    def by_key(self, key: str) -> Participant | None:
        """The participant whose browser holds this secret."""
        return self._one("key_digest = ?", _digest(key))

    def by_prolific_id(self, prolific_id: str) -> Participant | None:
        return self._one("prolific_id = ?", prolific_id)

    def by_name(self, name: str) -> Participant | None:
        """The participant with this name in the exports, such as p007, or this Prolific ID."""
        named = self._one("printf('p%03d', id) = ?", participant_key(name))
        return named or self.by_prolific_id(name.strip())

    def retired(self, key: str) -> str | None:
        """Why a key opens nothing any more: it was `replaced`, or its owner has `withdrawn`."""
        rows = self._run("SELECT reason FROM retired WHERE digest = ?", _digest(key))
        return rows[0][0] if rows else None

    def has_withdrawn(self, prolific_id: str) -> bool:
        return bool(self.retired(self._salted(prolific_id)))

    def count(self) -> int:
        return self._run("SELECT count(*) FROM participants")[0][0]

    def withdrawn(self) -> int:
        """How many people have withdrawn."""
        return self._run("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")[0][0] - self.count()

    def group_sizes(self, active_since_s: float) -> dict[int, list[int]]:
        """For each group, how many have finished or are still active, and how many ever joined."""
        rows = self._run(
            "SELECT rotation, sum(progress = 1 OR saved_s > ?), count(*) "
            "FROM participants GROUP BY rotation",
            active_since_s,
        )
        return {group: counts for group, *counts in rows}

    def add_participant(
        self,
        key: str,
        prolific_id: str | None,
        seed: int,
        group: int,
        details: Mapping[str, Any],
        upcoming: Any,
    ) -> None:
        now = time.time()
        with self.transaction():
            self._run(
                "INSERT INTO participants VALUES (NULL, ?, ?, ?, ?, 0, 0, ?, ?, ?, ?)",
                *(_digest(key), prolific_id, seed, group, now, now),
                *(_json(details), _json(upcoming)),
            )

    def replace_key(self, person: Participant, key: str) -> None:
        with self.transaction():
            self._retire_key(person, "replaced")
            self._run(
                "UPDATE participants SET key_digest = ? WHERE id = ?", _digest(key), person.id
            )

    def details(self, person: Participant) -> dict[str, Any]:
        """What was noted at sign-up."""
        return self._own("details", person)

    def add_details(self, person: Participant, more: Mapping[str, Any]) -> None:
        """Note more of a person, such as their answers to questions."""

        def write() -> None:
            self._run(
                "UPDATE participants SET details = ?, saved_s = ? WHERE id = ?",
                *(_json(self.details(person) | dict(more)), time.time(), person.id),
            )

        self._write_for(person, write)

    def upcoming(self, person: Participant) -> Any:
        """What the person is to be shown. It is stored, so that no restart can draw another."""
        return self._own("upcoming", person)

    def records(self, person: Participant) -> list[dict[str, Any]]:
        return self._documents("record FROM trials WHERE participant = ? ORDER BY number", person)

    def events(self, person: Participant) -> list[dict[str, Any]]:
        return self._documents("record FROM events WHERE participant = ? ORDER BY rowid", person)

    def add_trial(
        self, person: Participant, record: Mapping[str, Any], upcoming: Any, progress: float
    ) -> None:
        """Store the person's next trial and, unless it is None, what now lies ahead of them."""
        number, stored = person.trials + 1, _json(record)
        following = None if upcoming is None else _json(upcoming)

        def write() -> None:
            self._run("INSERT INTO trials VALUES (?, ?, ?)", person.id, number, stored)
            self._run(
                "UPDATE participants SET trials = ?, progress = ?, saved_s = ?, "
                "upcoming = coalesce(?, upcoming) WHERE id = ?",
                *(number, progress, time.time(), following, person.id),
            )

        self._write_for(person, write)

    def add_events(self, person: Participant, events: Iterable[Mapping[str, Any]]) -> None:
        """Store events, each `id` once, up to `MOST_EVENTS`."""
        rows = [(person.id, event["id"], _json(event)) for event in events]

        def write() -> None:
            [(held,)] = self._run("SELECT count(*) FROM events WHERE participant = ?", person.id)
            for row in rows[: MOST_EVENTS - held]:
                self._run("INSERT OR IGNORE INTO events VALUES (?, ?, ?)", *row)

        self._write_for(person, write)

    def withdraw(self, person: Participant) -> None:
        """Delete all of a person's data, and overwrite the bytes that held them."""
        with self.transaction():
            self._retire_key(person, "withdrawn")
            if person.prolific_id:
                digest = _digest(self._salted(person.prolific_id))
                self._run("REPLACE INTO retired VALUES (?, 'withdrawn')", digest)
            self._run("DELETE FROM participants WHERE id = ?", person.id)
        try:
            self.finish_withdrawals()
        except StoreError as error:
            raise NotOverwritten(
                f"{person.name}'s data are deleted, but their bytes are not yet overwritten "
                f"({str(error).rstrip('.')}). That is done at the server's next start."
            ) from error

    def finish_withdrawals(self) -> None:
        """Overwrite the bytes of deleted data, unless that has been done."""
        if (withdrawn := self.withdrawn()) > self.metadata().get("overwritten", 0):
            self._scrub()
            self.set_metadata(overwritten=withdrawn)

    def _retire_key(self, person: Participant, reason: str) -> None:
        self._run(
            "REPLACE INTO retired SELECT key_digest, ? FROM participants WHERE id = ?",
            *(reason, person.id),
        )

    def _salted(self, prolific_id: str) -> str:
        """So that two studies' digests cannot be matched."""
        return f"{self._run(_STUDY_ID)[0][0]} {prolific_id.lower()}"

    def _write_for(self, person: Participant, write: Callable[[], None]) -> None:
        def unless_withdrawn() -> None:
            if not self._run("SELECT 1 FROM participants WHERE id = ?", person.id):
                raise Withdrawn
            write()

        self._group_commit(unless_withdrawn)

    def _one(self, condition: str, value: object) -> Participant | None:
        rows = self._run(f"{_PERSON} WHERE {condition}", value)
        return Participant(*rows[0]) if rows else None

    def _own(self, column: str, person: Participant) -> Any:
        if not (found := self._documents(f"{column} FROM participants WHERE id = ?", person)):
            raise Withdrawn
        return found[0]

    def _documents(self, query: str, person: Participant) -> list[Any]:
        return [json.loads(text) for (text,) in self._run(f"SELECT {query}", person.id)]


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
