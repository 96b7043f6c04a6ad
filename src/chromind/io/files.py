"""Reading text, writing files whole or not at all, and where the cache lives."""

import errno
import hashlib
import os
import secrets
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from chromind.errors import ChromindError

PathLike = str | os.PathLike[str]

_REMEDIES: dict[int | None, str] = {
    # Windows denies permission to replace a file that is open.
    **dict.fromkeys((errno.EACCES, errno.EPERM), "Close any program that has it open or choose"),
    **dict.fromkeys(
        (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None), "Make room on the disk or choose"
    ),
}


def decode_text(data: bytes, source: object) -> str:
    """The text in a user's file, in whatever encoding it was saved."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ChromindError(f"{source}: this is not a text file.")
    return data.decode(encoding)


class WriteError(ChromindError, OSError):
    """A file could not be written, as when the disk is full."""


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    """Name the user's file in an error, and not the scratch file."""
    try:
        yield
    except OSError as error:
        cause: Any = error.__cause__ if isinstance(error, WriteError) else error
        reason = os.strerror(cause.errno) if getattr(cause, "errno", None) else cause
        remedy = _REMEDIES.get(getattr(cause, "errno", None), "Choose")
        raise WriteError(
            f"{path} could not be written: {reason}. {remedy} another place."
        ) from cause


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path to write to, which replaces `path` only once the block has succeeded."""
    target = Path(path).resolve()  # write through a link instead of replacing it
    scratch = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    with _writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with suppress(OSError):  # there is no earlier file, or the disk keeps no permissions
                scratch.chmod(scratch.stat().st_mode & target.stat().st_mode)  # private stays so
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(folder: PathLike) -> Iterator[Path]:
    """A scratch folder to write to, whose files move to `folder` once the block has succeeded."""
    with _writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            yield Path(scratch)
            for path in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
                target = Path(folder, path.relative_to(scratch))
                target.parent.mkdir(parents=True, exist_ok=True)
                path.replace(target)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_writable(path: PathLike) -> None:
    """Refuse an output path now, rather than after the work is done."""
    target = Path(path).resolve()
    if target.is_dir():
        raise ChromindError(f"{path} is a folder. Give the name of a file to write.")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise ChromindError(f"{path} is read-only, or not an ordinary file. Choose another name.")
    with _writing(path), suppress(FileNotFoundError, NotADirectoryError):
        os.close(os.open(target, os.O_WRONLY))  # on Windows, Excel locks what it shows
    folder = next(parent for parent in target.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise ChromindError(f"{path}: cannot write in {folder}. Choose another place.")


def from_common_folder(files: Collection[Path]) -> dict[Path, Path]:
    """Each file's path from the folder that holds them all. Two drives have no such folder."""
    if len({file.anchor for file in files}) > 1:
        return {file: file for file in files}
    common = os.path.commonpath([file.parent for file in files])
    return {file: file.relative_to(common) for file in files}


def cache_dir() -> Path:
    """The folder for downloads and cached results: `CHROMIND_CACHE`, or the user's cache."""
    import platformdirs

    return Path(os.environ.get("CHROMIND_CACHE") or platformdirs.user_cache_dir("chromind"))


def file_digest(path: PathLike) -> str:
    """The SHA-256 of a file, by which anything that depends on it records it."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
