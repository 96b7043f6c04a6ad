"""The finished pictures of a batch, kept on disk until the batch ends, so that it can resume."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from chromind.errors import ChromindError
from chromind.io.files import cache_dir


class Journal:
    """A checksum and JSON on a line for each picture. `job` is whatever tells batches apart."""

    def __init__(self, job: object) -> None:
        digest = hashlib.sha256(ascii((version("chromind"), job)).encode()).hexdigest()
        self.path = cache_dir() / "unfinished" / f"{digest[:24]}.jsonl"

    def entries(self) -> Iterator[Any]:
        """What earlier runs finished, without lines that are damaged or were cut short."""
        if not self.path.exists():
            return
        with self.path.open("rb") as lines:
            for line in lines:
                checksum, _, entry = line.strip().partition(b" ")
                if entry and checksum == b"%d" % zlib.crc32(entry):
                    yield json.loads(entry)

    def add(self, entry: Any) -> None:
        text = json.dumps(entry).encode()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:  # the break comes first, to close a cut line
                file.write(b"\n%d %s" % (zlib.crc32(text), text))
        except OSError as error:
            raise ChromindError(
                f"Cannot note finished pictures in {self.path.parent} ({error.strerror}). "
                "Set CHROMIND_CACHE to a folder that you can write in."
            ) from error

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
