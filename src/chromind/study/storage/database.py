"""An SQLite file that many threads share. A write returns once it is on disk."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from chromind.errors import ChromindError

_READERS_AWAITED_S = 60  # an export is one


class StoreError(ChromindError):
    """The database could not be read or written. Nothing was changed."""


class Database:
    """The file at `path`. A new one gets the `schema`, and one of a later `version` is refused."""

    def __init__(self, path: Path, schema: str, version: int) -> None:
        self.path = path
        if not path.exists():
            path.touch(0o600)
        # Reading has a connection of its own, so that it never waits for the disk to sync.
        self._writing, self._reading = threading.Lock(), threading.Lock()
        self._in_transaction: int | None = None  # the thread that has one open
        self._unwritten: deque[tuple[Callable[[], None], threading.Event]] = deque()
        with self._explained():
            self._writer, self._reader = self._connect(), self._connect()
            [(found,)] = self._run("PRAGMA user_version")
            if found > version:
                self.close()
                raise ChromindError(
                    f"{path} has format {found}, and this Chromind reads {version}. "
                    "Upgrade Chromind."
                )
            create = f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {version}; COMMIT"
            self._writer.executescript("PRAGMA journal_mode = WAL;" + create * (not found))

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
        with self._writing, self._atomic(kind):
            yield

    def _run(self, statement: str, *values: object) -> list[Any]:
        if self._in_transaction == threading.get_ident():
            return self._writer.execute(statement, values).fetchall()
        with self._reading, self._explained():
            return self._reader.execute(statement, values).fetchall()

    def _write_with_others(self, write: Callable[[], None]) -> None:
        """Whoever gets the disk next writes for all who wait, so a slow disk is synced seldom."""
        written = threading.Event()
        self._unwritten.append((write, written))
        with self._writing:
            if not written.is_set():
                self._write_the_waiting()
            if not written.is_set():  # alone, it meets no fault but its own
                with self._atomic():
                    write()

    def _write_the_waiting(self) -> None:
        batch = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
        with suppress(Exception):
            with self._atomic():
                for write, _ in batch:
                    write()
            for _, written in batch:
                written.set()

    def _scrub(self) -> None:
        """Leave no byte of a deleted row in the file or its log.

        SQLite's secure_delete misses the copies that stay behind when rows move between pages.
        """
        with self._writing, self._explained():
            self._writer.execute("VACUUM")
        deadline = time.monotonic() + _READERS_AWAITED_S
        # With no timeout, because a checkpoint that waits for a reader holds up every write.
        with self._explained(), closing(self._connect(timeout=0)) as impatient:
            while True:
                with self._writing:
                    [(busy, _, _)] = impatient.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                if not busy:
                    return
                if time.monotonic() > deadline:
                    raise StoreError(f"{self.path}: another program is reading it.")
                time.sleep(0.05)

    def _connect(self, timeout: float = 5) -> sqlite3.Connection:
        line = sqlite3.connect(
            self.path, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        line.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
        )
        return line

    @contextmanager
    def _atomic(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with self._explained(), self._writer:
            self._writer.execute(f"BEGIN {kind}")
            self._in_transaction = threading.get_ident()
            try:
                yield
            finally:
                self._in_transaction = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}.") from error
