"""The folder that keeps a user's work: a subfolder for each kind, and a JSON record for each thing.

A record's other files, such as a picture's pixels, lie beside it under the same stem.
"""

import itertools
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from chromind.errors import ChromindError
from chromind.io.files import PathLike, check_writable, write_text
from chromind.io.versioned import Format

FORMAT = Format("file of the lab's workspace", 1, "chromind-lab")

Record = dict[str, Any]

_MARKER, _LAST_CHOSEN, _FIRST_NAME = "workspace.json", ".chosen", "My work"


class WorkspaceInUseError(ChromindError):
    """Another lab has the workspace open."""


class Workspace:
    """An open workspace. One lab at a time may have it, and `close` gives it up."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.id = secrets.token_hex(8)  # by which a page tells that it is out of date
        self.unreadable: dict[Path, str] = {}
        marker = self.folder / _MARKER
        check_writable(marker)
        if marker.exists():
            FORMAT.read(marker)
        elif any(self.folder.glob("[!.]*")):  # the lab deletes from its workspace
            raise ChromindError(
                f"{self.folder} holds other files. Give `workspace=` a new or empty folder."
            )
        else:
            FORMAT.write(marker, {})
        self._lock = filelock.FileLock(self.folder / ".lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise WorkspaceInUseError(
                f"Another lab has {self.folder} open. Stop that one, or choose another workspace."
            ) from None
        for leftover in self.folder.glob(".incoming-*"):
            leftover.unlink()

    def close(self) -> None:
        self._lock.release()

    def incoming(self, suffix: str) -> Path:
        """A place for a file on its way in."""
        return self.folder / f".incoming-{secrets.token_hex(8)}{suffix}"

    def file(self, kind: str, key: str, suffix: str = ".json") -> Path:
        if not re.fullmatch(r"[a-z0-9]{1,32}", key):
            raise ChromindError("That is not in the workspace.")
        (self.folder / kind).mkdir(exist_ok=True)
        return self.folder / kind / f"{key}{suffix}"

    def write(self, kind: str, key: str, record: Mapping[str, Any]) -> None:
        path = self.file(kind, key)
        if self.unreadable.pop(path, None) and path.exists():  # it may yet be mended by hand
            path.replace(path.with_suffix(".damaged"))
        saved = record.get("saved") or datetime.now(UTC).isoformat()
        FORMAT.write(path, {"content": {**record, "saved": saved}})

    def read(self, kind: str, key: str) -> Record | None:
        """A record, if it is there. A damaged one is noted in `unreadable`, and left as it is."""
        path = self.file(kind, key)
        try:
            return FORMAT.read(path)["content"] if path.exists() else None
        except ChromindError as error:
            self.unreadable[path] = str(error)
            return None

    def records(self, kind: str) -> dict[str, Record]:
        """All of one kind by their keys, the latest first."""
        found = {key: record for key in self.keys(kind) if (record := self.read(kind, key))}
        return dict(sorted(found.items(), key=lambda item: item[1]["saved"], reverse=True))

    def keys(self, kind: str) -> list[str]:
        stems = (path.stem for path in (self.folder / kind).glob("*.json"))
        return [stem for stem in stems if re.fullmatch(r"[a-z0-9]{1,32}", stem)]

    def delete(self, kind: str, key: str) -> None:
        record = self.file(kind, key)
        self.unreadable.pop(record, None)
        for path in (record, *record.parent.glob(f"{key}.*")):
            path.unlink(missing_ok=True)

    def size_bytes(self) -> int:
        total = 0
        for path in self.folder.glob("*/*"):
            with suppress(FileNotFoundError):  # it was being written
                total += path.stat().st_size
        return total


def workspaces_folder() -> Path:
    """Where named workspaces are: `CHROMIND_WORKSPACES`, or among the user's application data."""
    usual = platformdirs.user_data_path("chromind") / "workspaces"
    return Path(os.environ.get("CHROMIND_WORKSPACES") or usual).resolve()


def workspace_names() -> list[str]:
    return sorted(marker.parent.name for marker in workspaces_folder().glob(f"*/{_MARKER}"))


def named_folder(name: str) -> Path:
    """A page may give only a name, which cannot lead out of the folder of workspaces."""
    if not re.fullmatch(r"\w([\w ()&'-]{0,58}[\w)])?", name):
        raise ChromindError("A workspace's name has up to 60 letters, digits, spaces and hyphens.")
    return workspaces_folder() / name


def remember_choice(name: str) -> None:
    write_text(workspaces_folder() / _LAST_CHOSEN, name)


def usual_workspace() -> Workspace:
    """The one that was chosen last. While another lab has that open, a second one."""
    chosen = workspaces_folder() / _LAST_CHOSEN
    name = chosen.read_text("utf-8") if chosen.exists() else _FIRST_NAME
    others = (f"{_FIRST_NAME} {number}" for number in itertools.count(2))
    while True:
        with suppress(WorkspaceInUseError):
            return Workspace(named_folder(name))
        name = next(others)
