"""The finished pictures of a batch, kept on disk until the batch ends, so that it can resume."""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from chromind.io.files import cache_dir


class Journal:
    """A checksum and JSON on a line for each picture. `job` is whatever tells batches apart.

    A cache that is full or read-only costs only the chance to resume.
    """

    def __init__(self, job: object) -> None:
        digest = hashlib.sha256(ascii((version("chromind"), job)).encode()).hexdigest()
        self.path = cache_dir() / "unfinished" / f"{digest[:24]}.jsonl"

    def entries(self) -> Iterator[Any]:
        """What earlier runs finished, without lines that are damaged or were cut short."""
        with suppress(OSError), self.path.open("rb") as lines:
            for line in lines:
                checksum, _, entry = line.strip().partition(b" ")
                if entry and checksum == b"%d" % zlib.crc32(entry):
                    yield json.loads(entry)

    def add(self, entry: Any) -> None:
        text = json.dumps(entry).encode()
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:  # the break comes first, to close a cut line
                file.write(b"\n%d %s" % (zlib.crc32(text), text))

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()
