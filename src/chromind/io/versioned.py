"""Stored formats. Each carries a version, and what an earlier release wrote is migrated."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError, blaming
from chromind.io.files import PathLike, write_text

MAX_BYTES = 2**30


@dataclass(frozen=True)
class Format:
    """A kind of stored file. `migrations[n]` takes the content from version n to n + 1."""

    noun: str
    version: int
    tag: str = ""
    remedy: str = ""
    migrations: Mapping[int, Callable[[Any], Any]] = field(default_factory=dict)

    def current(self, content: Any, version: object) -> Any:
        """The content in today's version, given the version that it was stored in."""
        if not isinstance(version, int) or isinstance(version, bool) or version < 1:
            raise ChromindError(f"this {self.noun} has no valid format version: {version!r}.")
        if version > self.version:
            raise ChromindError(
                f"this {self.noun} has format version {version}, and this Chromind reads up to "
                f"version {self.version}. Upgrade Chromind."
            )
        for step in range(version, self.version):
            content = self.migrations[step](content)
        return content

    def write(self, path: PathLike, content: Mapping[str, Any]) -> None:
        """Write JSON under this format's tag and version, whole or not at all."""
        stored = {"format": self.tag, "version": self.version, **content}
        write_text(path, json.dumps(stored, separators=(",", ":")) + "\n")

    def read(self, path: PathLike) -> dict[str, Any]:
        """Read what `write` wrote, in this release or an earlier one."""
        with blaming(path):
            try:
                fits = Path(path).stat().st_size <= MAX_BYTES
                stored = json.loads(Path(path).read_bytes()) if fits else None
            except OSError as error:
                raise ChromindError(f"{error.strerror}.") from error
            except (ValueError, RecursionError):
                stored = None
            if not isinstance(stored, dict) or stored.get("format") != self.tag:
                raise ChromindError(f"this is not a whole {self.noun}. {self.remedy}".strip())
            return self.current(stored, stored.get("version"))
