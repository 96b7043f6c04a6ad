"""The pictures that a user has dropped, kept in a temporary folder under names of the lab's own."""

import itertools
import secrets
import threading
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path, PurePosixPath

import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import file_digest
from chromind.io.pictures import load_picture, on_white

MAX_FILE_BYTES = 100 * 10**6
MAX_TOTAL_BYTES = 4 * 10**9
MAX_PICTURES = 1000

_THUMBNAIL_PX = 440


@dataclass
class StoredPicture:
    """A picture. Once it has been tried, it has a `row` of measures or a `failure`."""

    id: str
    name: str
    path: Path
    thumbnail: Path
    size_bytes: int
    digest: str
    row: pd.DataFrame | None = None
    failure: str | None = None


class PictureStore:
    """Pictures in the order of their names, as a command finds them. A name is only a label."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pictures: dict[str, StoredPicture] = {}
        self._changing = threading.RLock()

    def pictures(self) -> list[StoredPicture]:
        return sorted(self._pictures.copy().values(), key=attrgetter("name"))

    def get(self, picture_id: str) -> StoredPicture:
        if picture := self._pictures.get(picture_id):
            return picture
        raise ChromindError("That picture is no longer in the lab.")

    def add(self, file: Path, name: str) -> None:
        """Move a picture here. The same file under the same name is kept once."""
        digest = f"{file_digest(file)} {name}"
        with self._changing:
            if any(each.digest == digest for each in self.pictures()):
                return
            size_bytes = file.stat().st_size
            self._check_room(size_bytes)
            small = on_white(load_picture(file, draft_px=_THUMBNAIL_PX))
            small.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
            picture_id = secrets.token_hex(8)
            path = self.folder / picture_id
            thumbnail = self.folder / f"{picture_id}.thumbnail"
            small.save(thumbnail, "JPEG", quality=88, subsampling=0)
            file.replace(path)
            picture = StoredPicture(
                picture_id, self._unused(name), path, thumbnail, size_bytes, digest
            )
            self._pictures[picture_id] = picture

    def remove(self, picture: StoredPicture) -> None:
        with self._changing:
            self._pictures.pop(picture.id, None)
            picture.path.unlink(missing_ok=True)
            picture.thumbnail.unlink(missing_ok=True)

    def _check_room(self, size_bytes: int) -> None:
        held = sum(picture.size_bytes for picture in self.pictures())
        if len(self._pictures) >= MAX_PICTURES or held + size_bytes > MAX_TOTAL_BYTES:
            raise ChromindError(
                f"The lab holds up to {MAX_PICTURES:,} pictures and {MAX_TOTAL_BYTES / 1e9:g} GB. "
                "Remove some, or use the command chromind measure."
            )

    def _unused(self, name: str) -> str:
        taken, suffix = {picture.name for picture in self.pictures()}, PurePosixPath(name).suffix
        numbered = (f"{name.removesuffix(suffix)} ({n}){suffix}" for n in itertools.count(2))
        return next(each for each in itertools.chain([name], numbered) if each not in taken)
