"""Keeping outputs off the files that were read, and off other people's files in a folder."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError, abridged
from chromind.io.files import PathLike, atomic_folder, check_writable, file_digest

# The name and digest of each file that Chromind last wrote into an output folder.
MANIFEST = ".chromind.json"

# An audit hook belongs to the whole process, and so do the outputs that it watches.
_watched: dict[object, PathLike] = {}


class _OutputRead(BaseException):
    """Not an Exception, or a batch would skip the file as unreadable and then write over it."""


def refuse_overwriting(inputs: Iterable[PathLike], *outputs: PathLike | None) -> None:
    """Refuse an output that is an input under any name, or that is given twice."""
    named = set()
    for path in filter(None, outputs):
        # Letter case does not tell files apart on Windows and macOS.
        if (name := os.path.realpath(path).casefold()) in named:
            raise _taken(path)
        named.add(name)
    if existing := _existing(outputs):
        for identity in existing.keys() & map(_identity, inputs):
            raise _taken(existing[identity])


@contextmanager
def guarding(*outputs: PathLike | None) -> Iterator[None]:
    """Stop the block as soon as it opens one of the outputs for reading.

    This catches the inputs that only a settings file names. It cannot see worker processes, so
    what they alone will read must go to `will_read`.
    """
    if existing := _existing(outputs):
        _install_hook()
    _watched.update(existing)
    try:
        yield
    except _OutputRead as read:
        raise _taken(read.args[0]) from None
    finally:
        for identity in existing:
            _watched.pop(identity, None)


def will_read(paths: Iterable[PathLike]) -> None:
    """Tell `guarding`, if it is in force, of files that worker processes may open."""
    for identity in _watched.keys() & map(_identity, paths) if _watched else ():
        raise _OutputRead(_watched[identity])


@cache
def _install_hook() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & os.O_WRONLY:
            will_read(arguments[:1])

    sys.addaudithook(on_event)


def _existing(paths: Iterable[PathLike | None]) -> dict[object, PathLike]:
    return {identity: path for path in paths if path and (identity := _identity(path))}


def _identity(path: PathLike) -> object:
    """The same for every name of one file, and None if there is no such file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError, TypeError):
        return None
    # The time tells a new file from a deleted one whose inode it took.
    return status.st_dev, status.st_ino or os.path.realpath(path), status.st_mtime_ns


def _taken(path: PathLike) -> ChromindError:
    return ChromindError(
        f"{path} is already an input or an output. Choose another name, outside any folder that "
        "the command reads."
    )


def check_folder(folder: PathLike, names: Iterable[str]) -> set[str]:
    """Refuse to put these files in a folder if one would replace a file that is not Chromind's.

    Gives the files of the earlier output there. One that was edited since is the user's.
    """
    manifest = Path(folder, MANIFEST)
    check_writable(manifest)
    try:
        listed = dict(json.loads(manifest.read_bytes()))
    except (OSError, ValueError, TypeError):
        listed = {}
    present = Path(folder).iterdir() if listed else ()
    own = {f.name for f in present if f.name in listed and f.is_file() and not f.is_symlink()}
    own = {name for name in own if file_digest(Path(folder, name)) == listed[name]}
    if others := [n for n in names if n not in own and os.path.lexists(Path(folder, n))]:
        raise ChromindError(
            f"{folder} has {abridged(others, 3)}, which Chromind did not write or which changed "
            "since. Choose another folder, or move what is in the way."
        )
    return own


@contextmanager
def output_folder(folder: PathLike) -> Iterator[Path]:
    """A scratch folder whose files replace the earlier output in `folder`, and nothing else."""
    with atomic_folder(folder) as scratch:
        yield scratch
        digests = {path.name: file_digest(path) for path in sorted(scratch.iterdir())}
        earlier = check_folder(folder, digests)
        (scratch / MANIFEST).write_text(json.dumps(digests, indent=1), encoding="utf-8")
    for name in earlier - digests.keys():
        Path(folder, name).unlink()
