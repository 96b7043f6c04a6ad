"""The finished pictures of a batch, kept on disk until the batch ends, so that it can resume."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError
from chromind.io.files import cache_dir


def fingerprint(path: Path) -> str:
    """Changes when the file does."""
    status = path.stat() if path.exists() else path.lstat()  # a dead link fails later, by name
    return f"{path.absolute()}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}"


class Journal:
    """One line of JSON for each finished picture. `job` is whatever tells batches apart."""

    def __init__(self, job: object) -> None:
        digest = hashlib.sha256(ascii((version("chromind"), job)).encode()).hexdigest()
        self.path = cache_dir() / "unfinished" / f"{digest[:24]}.jsonl"

    def entries(self) -> Iterator[tuple[str, Any]]:
        """What earlier runs finished, by fingerprint."""
        if not self.path.exists():
            return
        with self.path.open("rb") as lines:
            for line in lines:
                try:
                    key, row = json.loads(line)
                except ValueError:
                    continue  # cut short when the process was killed
                yield key, row

    def add(self, key: str, row: Any) -> None:
        line = "\n" + json.dumps([key, row])  # the break comes first, to close a cut line
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a", encoding="ascii") as file:
                file.write(line)
        except OSError as error:
            raise ChromindError(
                f"Cannot note finished pictures in {self.path.parent} ({error.strerror}). "
                "Set CHROMIND_CACHE to a folder that you can write in."
            ) from error

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
