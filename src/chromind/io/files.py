"""Reading text, writing files whole or not at all, and where the cache lives."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from chromind.errors import ChromindError

PathLike = str | os.PathLike[str]


def decode_text(data: bytes, source: object) -> str:
    """The text in a user's file, in whatever encoding it was saved."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ChromindError(f"{source}: this is not a text file.")
    return data.decode(encoding)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to, which replaces `path` only once the block has succeeded."""
    target = Path(path).resolve()  # write through a link instead of replacing it
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_writable(path: PathLike) -> None:
    """Refuse an output path now, rather than after the work is done."""
    target = Path(path).resolve()
    if target.is_dir():
        raise ChromindError(f"{path} is a folder. Give the name of a file to write.")
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ChromindError(f"{path}: cannot write in {folder}. Choose another place.")


def refuse_overwriting(inputs: Iterable[PathLike], *outputs: PathLike | None) -> None:
    """Refuse an output that would replace an input, or another output."""
    taken = {os.path.realpath(path) for path in inputs}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise ChromindError(f"{path} is already an input or an output. Choose another name.")
        taken.add(os.path.realpath(path))


def cache_dir() -> Path:
    """The folder for downloads and cached results: `CHROMIND_CACHE`, or the user's cache."""
    import platformdirs

    return Path(os.environ.get("CHROMIND_CACHE") or platformdirs.user_cache_dir("chromind"))


def file_digest(path: PathLike) -> str:
    """The SHA-256 of a file, by which anything that depends on it records it."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
