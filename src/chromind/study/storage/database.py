"""An SQLite file that many threads share. A write returns once it is on disk.

Recent writes are in a log beside the file until the last connection closes, so a copy of the file
alone may lack them. Each checkpoint therefore leaves a mark in the file's header, and takes it back
in the log. Only a file that has been parted from its log shows the mark.
"""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from chromind.errors import blaming
from chromind.io.files import atomic_path
from chromind.io.versioned import Format
from chromind.study.errors import StoreError

_READERS_AWAITED_S = 60  # an export is one
_COMMITS_IN_LOG = 200
_NEEDS_LOG = int.from_bytes(b"+wal")  # the mark, as SQLite's application_id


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
        self._commits = 0
        has_log = Path(f"{path.resolve()}-wal").exists()
        with self._explained():
            self._writer, self._reader = self._connect(), self._connect()
            try:
                self._check_whole(has_log)
                self._bring_up_to_date(schema, kind)
            except Exception:
                self.close()
                raise

    def _check_whole(self, has_log: bool) -> None:
        if not _marked(self._writer):
            return
        if not has_log:
            raise StoreError(
                f"{self.path} is incomplete: it was copied during serving or after a crash, "
                f"without {self.path.name}-wal, which has the latest trials. Copy it from the "
                "original folder with: chromind study backup"
            )
        _mark(self._writer, 0)  # a checkpoint was cut short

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

    def copy_to(self, path: Path) -> None:
        """Write all that is stored into one new file, while writes go on."""
        with atomic_path(path) as scratch, self._explained():
            scratch.touch(0o600)
            with closing(self._connect()) as source:
                source.execute("VACUUM INTO ?", [str(scratch)])
            with closing(sqlite3.connect(scratch, isolation_level=None)) as copy:
                _mark(copy, 0)  # this commit also syncs the file

    def checkpoint(self) -> None:
        """Move the whole log into the file, and mark the file as needing the log from now on."""
        deadline = time.monotonic() + _READERS_AWAITED_S
        # With no timeout, because a checkpoint that waits for a reader holds up every write.
        with self._explained(), closing(self._connect(timeout=0)) as connection:
            while True:
                with self._writing:
                    if self._marked_checkpoint(connection, "TRUNCATE"):
                        return
                if time.monotonic() > deadline:
                    raise StoreError(f"{self.path}: another program is reading it.")
                time.sleep(0.05)

    def _marked_checkpoint(self, connection: sqlite3.Connection, mode: str) -> bool:
        while True:
            _mark(self._writer, _NEEDS_LOG)
            try:
                [(busy, _, _)] = connection.execute(f"PRAGMA wal_checkpoint({mode})")
                if _marked(self._writer):  # or another process has taken the mark back too soon
                    return not busy
            finally:
                _mark(self._writer, 0)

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
            self._commits += 1
            if self._commits % _COMMITS_IN_LOG == 0:
                self._marked_checkpoint(self._writer, "PASSIVE")

    def _scrub(self) -> None:
        """Leave no byte of a deleted row in the file or its log.

        SQLite's secure_delete misses the copies that stay behind when rows move between pages.
        """
        with self._writing, self._explained():
            self._writer.execute("VACUUM")
        self.checkpoint()

    def _connect(self, timeout: float = 5) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=timeout, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0;"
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


def _mark(connection: sqlite3.Connection, value: int) -> None:
    connection.execute(f"PRAGMA application_id = {value}")


def _marked(connection: sqlite3.Connection) -> bool:
    return connection.execute("PRAGMA application_id").fetchall() == [(_NEEDS_LOG,)]
