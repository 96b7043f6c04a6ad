"""People's data: one SQLite file in the study's folder. A write returns once it is on disk."""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from chromind.errors import ChromindError

STORE_FILE = "study.sqlite"
STORE_FORMAT = 1
MOST_EVENTS = 5000  # for one participant

_GIVEN_UP_AFTER_S = 1800
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS study (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- so that a withdrawn number is never given again
    key_digest TEXT NOT NULL UNIQUE,
    prolific_id TEXT UNIQUE COLLATE NOCASE,
    seed INTEGER NOT NULL,
    rotation INTEGER NOT NULL,
    trials INTEGER NOT NULL DEFAULT 0,
    progress REAL NOT NULL DEFAULT 0,
    started_s REAL NOT NULL,
    saved_s REAL NOT NULL,
    details TEXT NOT NULL,
    upcoming TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS trials (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (participant, number)
);
CREATE TABLE IF NOT EXISTS events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (participant, id)
);
PRAGMA user_version = {STORE_FORMAT};
COMMIT;
"""
_PERSON = (
    "SELECT id, prolific_id, seed, rotation, trials, progress, started_s, saved_s FROM participants"
)


class StoreError(ChromindError):
    """The database could not be read or written. Nothing was changed."""


@dataclass(frozen=True)
class Participant:
    """Where one person stands. `rotation` is their counterbalancing group, from 0."""

    id: int
    prolific_id: str | None
    seed: int
    rotation: int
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


class Store:
    """A study's database. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / STORE_FILE
        if not self.path.exists():
            self.path.touch(0o600)
        # Reading has a connection of its own, so that it never waits for the disk to sync.
        self._writing, self._reading = threading.RLock(), threading.Lock()
        self._in_transaction: int | None = None  # the thread that has one open
        self._unwritten: deque[tuple[Callable[[], None], Future[None]]] = deque()
        with self._explained():
            self._writer, self._reader = (
                sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
                for _ in range(2)
            )
            [(version,)] = self._run("PRAGMA user_version")
            if version > STORE_FORMAT:
                self.close()
                raise ChromindError(
                    f"{self.path} has format {version}, and this Chromind reads {STORE_FORMAT}. "
                    "Upgrade Chromind."
                )
            self._writer.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;" + _SCHEMA * (not version)
            )

    def close(self) -> None:
        with self._writing, self._reading:
            self._reader.close()
            self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. With `DEFERRED`, a view that a running server does not change."""
        with self._writing, self._explained(), self._writer:
            self._writer.execute(f"BEGIN {kind}")
            self._in_transaction = threading.get_ident()
            try:
                yield
            finally:
                self._in_transaction = None

    def facts(self) -> dict[str, Any]:
        """What is stored of the study itself."""
        return {key: json.loads(value) for key, value in self._run("SELECT * FROM study")}

    def set_facts(self, **facts: Any) -> None:
        with self.transaction():
            for key, value in facts.items():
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
        return self._one("printf('p%03d', id) = lower(?)", name) or self.by_prolific_id(name)

    def count(self) -> int:
        return self._run("SELECT count(*) FROM participants")[0][0]

    def withdrawn(self) -> int:
        """How many people have withdrawn. Nothing else is kept of them."""
        return self._run("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")[0][0] - self.count()

    def enroll(
        self,
        key: str,
        prolific_id: str | None,
        details: Mapping[str, Any],
        rotations: int,
        begin: Callable[[int, int], Any],
    ) -> Participant:
        """Add a person to the emptiest group. `begin(seed, rotation)` gives what lies ahead."""
        with self.transaction():
            seed, now = secrets.randbits(63), time.time()
            rows = self._run(
                "SELECT rotation, sum(progress = 1 OR saved_s > ?), count(*) "
                "FROM participants GROUP BY rotation",
                now - _GIVEN_UP_AFTER_S,
            )
            filled = {rotation: counts for rotation, *counts in rows}
            rotation = min(range(rotations), key=lambda group: filled.get(group, [0, 0]))
            self._run(
                "INSERT INTO participants VALUES (NULL, ?, ?, ?, ?, 0, 0, ?, ?, ?, ?)",
                *(_digest(key), prolific_id, seed, rotation, now, now),
                *(_json(details), _json(begin(seed, rotation))),
            )
            person = self.by_key(key)
        assert person
        return person

    def replace_key(self, person: Participant, key: str) -> None:
        with self.transaction():
            self._run(
                "UPDATE participants SET key_digest = ? WHERE id = ?", _digest(key), person.id
            )

    def details(self, person: Participant) -> dict[str, Any]:
        """What was noted at sign-up."""
        return self._documents("details FROM participants WHERE id = ?", person)[0]

    def upcoming(self, person: Participant) -> Any:
        """What the person is to be shown. It is stored, so that no restart can draw another."""
        return next(iter(self._documents("upcoming FROM participants WHERE id = ?", person)), None)

    def records(self, person: Participant) -> list[dict[str, Any]]:
        return self._documents("record FROM trials WHERE participant = ? ORDER BY number", person)

    def events(self, person: Participant) -> list[dict[str, Any]]:
        return self._documents("record FROM events WHERE participant = ? ORDER BY rowid", person)

    def add_trial(
        self, person: Participant, record: Mapping[str, Any], upcoming: Any, progress: float
    ) -> None:
        """Store the person's next trial together with what follows it."""
        number, stored, following = person.trials + 1, _json(record), _json(upcoming)

        def write() -> None:
            self._run("INSERT INTO trials VALUES (?, ?, ?)", person.id, number, stored)
            self._run(
                "UPDATE participants SET trials = ?, progress = ?, saved_s = ?, upcoming = ? "
                "WHERE id = ?",
                *(number, progress, time.time(), following, person.id),
            )

        self._write_with_others(write)

    def add_events(self, person: Participant, events: Iterable[Mapping[str, Any]]) -> None:
        """Store events, each `id` once, up to `MOST_EVENTS`."""
        with self.transaction():
            [(held,)] = self._run("SELECT count(*) FROM events WHERE participant = ?", person.id)
            for event in list(events)[: MOST_EVENTS - held]:
                insert = "INSERT OR IGNORE INTO events VALUES (?, ?, ?)"
                self._run(insert, person.id, event["id"], _json(event))

    def withdraw(self, person: Participant) -> None:
        """Delete all of a person's data, and overwrite the bytes that held them."""
        with self.transaction():
            self._run("DELETE FROM participants WHERE id = ?", person.id)
        with self._writing, self._explained():
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _write_with_others(self, write: Callable[[], None]) -> None:
        """Whoever gets the disk next writes for all who wait, so a slow disk is synced seldom."""
        done: Future[None] = Future()
        self._unwritten.append((write, done))
        with self._writing:
            if not done.done():
                batch = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
                try:
                    with self.transaction():
                        for each, _ in batch:
                            each()
                except BaseException as error:
                    for _, waiting in batch:
                        waiting.set_exception(error)
                else:
                    for _, waiting in batch:
                        waiting.set_result(None)
        done.result()

    def _one(self, condition: str, value: object) -> Participant | None:
        rows = self._run(f"{_PERSON} WHERE {condition}", value)
        return Participant(*rows[0]) if rows else None

    def _documents(self, query: str, person: Participant) -> list[Any]:
        return [json.loads(text) for (text,) in self._run(f"SELECT {query}", person.id)]

    def _run(self, statement: str, *values: object) -> list[Any]:
        if self._in_transaction == threading.get_ident():
            return self._writer.execute(statement, values).fetchall()
        with self._reading, self._explained():
            return self._reader.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}.") from error


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)
