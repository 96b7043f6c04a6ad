"""An SQLite file that many threads share. A write returns once it is on disk."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from chromind.errors import blaming
from chromind.io.versioned import Format
from chromind.study.errors import StoreError

_READERS_AWAITED_S = 60  # an export is one


class Database:
    """The file at `path`. A new one gets the `schema`, and an older one is migrated.

    A migration of `kind` takes and returns the connection. It runs inside a transaction, so it
    must use `execute` and not `executescript`, which commits.
    """

    def __init__(self, path: Path, schema: str, kind: Format) -> None:
        self.path = path
        if not path.exists():
            path.touch(0o600)
        # Reading has a connection of its own, so that it never waits for the disk to sync.
        self._writing, self._reading = threading.Lock(), threading.Lock()
        self._in_transaction: int | None = None  # the thread that has one open
        self._unwritten: deque[tuple[Callable[[], None], threading.Event]] = deque()
        with self._explained():
            self._writer, self._reader = self._connect(), self._connect()
            try:
                self._bring_up_to_date(schema, kind)
            except Exception:
                self.close()
                raise

    def _bring_up_to_date(self, schema: str, kind: Format) -> None:
        [(found,)] = self._run("PRAGMA user_version")
        stamp = f"PRAGMA user_version = {kind.version}"
        if found not in (0, kind.version):
            with self._atomic(), blaming(self.path):
                [(found,)] = self._run("PRAGMA user_version")  # another process may have migrated
                kind.current(self._writer, found).execute(stamp)
        create = "" if found else f"BEGIN IMMEDIATE; {schema} {stamp}; COMMIT"
        self._writer.executescript(f"PRAGMA journal_mode = WAL; {create}")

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

    def _group_commit(self, write: Callable[[], None]) -> None:
        """The thread that gets the lock commits every queued write, so the disk syncs seldom."""
        written = threading.Event()
        self._unwritten.append((write, written))
        with self._writing:
            if not written.is_set():
                self._commit_queue()
            if not written.is_set():  # the batch failed, perhaps through another's write
                with self._atomic():
                    write()

    def _commit_queue(self) -> None:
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
        with self._explained(), closing(self._connect(timeout=0)) as connection:
            while True:
                with self._writing:
                    [(busy, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                if not busy:
                    return
                if time.monotonic() > deadline:
                    raise StoreError(f"{self.path}: another program is reading it.")
                time.sleep(0.05)

    def _connect(self, timeout: float = 5) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
        )
        return connection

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
