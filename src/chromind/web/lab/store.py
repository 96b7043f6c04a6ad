"""The pictures that a user has dropped, kept in the workspace under file names of the lab's own."""

import itertools
import secrets
import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from chromind.errors import ChromindError
from chromind.io.files import atomic_path, file_digest
from chromind.io.pictures import load_picture, on_white
from chromind.web.lab.workspace import Workspace

MAX_FILE_BYTES = 100 * 10**6
MAX_TOTAL_BYTES = 4 * 10**9
MAX_PICTURES = 1000

_THUMBNAIL_PX = 440


@dataclass
class StoredPicture:
    """A picture. `label` is its path as it was dropped, and `method` is what gave its `row`."""

    id: str
    label: str
    suffix: str
    size_bytes: int
    digest: str
    row: dict[str, Any] | None = None
    method: str = ""


class PictureStore:
    """Pictures in the order in which a command finds them.

    `absent` holds the files that were dropped and are not here: each with its cause, or with None
    if it has not arrived.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        records = workspace.records("pictures").items()
        self._pictures = {key: StoredPicture(**record["picture"]) for key, record in records}
        self.absent: dict[str, str | None] = (workspace.read("drops", "absent") or {}).get(
            "files", {}
        )
        self._changing = threading.RLock()

    def pictures(self) -> list[StoredPicture]:
        return sorted(self._pictures.copy().values(), key=lambda each: each.label.split("/"))

    def named(self) -> dict[str, StoredPicture]:
        """By their paths below the dropped folder or, if there are several, from above them."""
        pictures = self.pictures()
        is_one = len({each.label.partition("/")[:2] for each in pictures}) == 1
        return {each.label.split("/", 1)[-1] if is_one else each.label: each for each in pictures}

    def get(self, picture_id: str) -> StoredPicture:
        if picture := self._pictures.get(picture_id):
            return picture
        raise ChromindError("That picture is no longer in the lab.")

    def path(self, picture: StoredPicture) -> Path:
        return self.workspace.file("pictures", picture.id, f".original{picture.suffix}")

    def thumbnail(self, picture: StoredPicture) -> Path:
        return self.workspace.file("pictures", picture.id, ".thumbnail.jpg")

    def add(self, file: Path, label: str) -> None:
        """Move a picture here. The same file under the same label is kept once."""
        digest, size_bytes = f"{file_digest(file)} {label}", file.stat().st_size
        with self._changing:
            if not any(each.digest == digest for each in self.pictures()):
                self._check_room(size_bytes)
                small = on_white(load_picture(file, draft_px=_THUMBNAIL_PX))
                small.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
                about = self._unused(label), file.suffix, size_bytes, digest
                picture = StoredPicture(secrets.token_hex(8), *about)
                with atomic_path(self.thumbnail(picture)) as scratch:
                    small.save(scratch, "JPEG", quality=88, subsampling=0)
                file.replace(self.path(picture))
                self._save(picture)
            self.forget([label])

    def set_row(self, picture: StoredPicture, row: dict[str, Any], method: str) -> None:
        with self._changing:
            if picture.id in self._pictures:  # or it was removed meanwhile
                picture.row, picture.method = row, method
                self._save(picture)

    def remove(self, picture: StoredPicture) -> None:
        with self._changing:
            self._pictures.pop(picture.id, None)
            self.workspace.delete("pictures", picture.id)

    def note_absent(self, causes: Mapping[str, str | None]) -> None:
        with self._changing:
            self._set_absent({**self.absent, **causes})

    def forget(self, labels: Iterable[str]) -> None:
        with self._changing:
            gone = set(labels)
            self._set_absent({k: cause for k, cause in self.absent.items() if k not in gone})

    def _set_absent(self, files: dict[str, str | None]) -> None:
        if files != self.absent:
            self.absent = files
            self.workspace.write("drops", "absent", {"files": files})

    def _save(self, picture: StoredPicture) -> None:
        self.workspace.write("pictures", picture.id, {"picture": asdict(picture)})
        self._pictures[picture.id] = picture

    def _check_room(self, size_bytes: int) -> None:
        held = sum(picture.size_bytes for picture in self.pictures())
        if len(self._pictures) >= MAX_PICTURES or held + size_bytes > MAX_TOTAL_BYTES:
            raise ChromindError(
                f"A workspace holds up to {MAX_PICTURES:,} pictures and {MAX_TOTAL_BYTES / 1e9:g} "
                "GB. Remove some, or use the command chromind measure."
            )

    def _unused(self, label: str) -> str:
        taken, suffix = {each.label for each in self.pictures()}, PurePosixPath(label).suffix
        numbered = (f"{label.removesuffix(suffix)} ({n}){suffix}" for n in itertools.count(2))
        return next(each for each in itertools.chain([label], numbered) if each not in taken)
