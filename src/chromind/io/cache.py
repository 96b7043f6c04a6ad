"""The one cache of slow results, on `joblib.Memory`."""

import hashlib
import pickle
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from chromind.io.files import atomic_path, cache_dir, file_digest, write_text

T = TypeVar("T")


def cached(name: str, compute: Callable[[], T], *inputs: object) -> T:
    """What `compute` gives, from the cache folder if it was computed for these inputs before.

    A damaged entry is computed again, and a cache that is full or read-only only costs time.

    Parameters
    ----------
    name
        The kind of result. It ends in its method's version, as in "frontier-1".
    compute
        Gives the result. Nothing is kept if it raises an error.
    inputs
        Everything that the result depends on. Give a file as its `file_digest`.

    Returns
    -------
    object
        The result.
    """
    with suppress(Exception):  # a damaged file can fail to load in any way
        entries = _entries(name)
        if entries.check_call_in_cache(inputs, b""):
            digest, content = entries.call_and_shelve(inputs, b"").get()
            if digest == hashlib.sha256(content).digest():
                return cast("T", pickle.loads(content))
    result = compute()
    content = pickle.dumps(result)
    with suppress(OSError, Warning), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Unable to cache to disk")
        entries = _entries(name)
        entries.call(inputs, content)
        if not entries.check_call_in_cache(inputs, b""):  # joblib leaves what it half wrote
            for part in (cache_dir() / "results" / name).rglob("output.pkl.*"):
                part.unlink()
    return result


def cached_file(name: str, write: Callable[[Path], None]) -> Path:
    """A file in the cache folder. `write` makes it again if it is absent or damaged."""
    path = cache_dir() / name
    digest = path.with_name(f"{path.name}.sha256")
    with suppress(OSError):
        if digest.read_bytes() == file_digest(path).encode():
            return path
    with atomic_path(path) as scratch:
        write(scratch)
    write_text(digest, file_digest(path))
    return path


def _entries(name: str) -> Any:
    from joblib import Memory

    memory = Memory(cache_dir() / "results" / name, compress=1, verbose=0)
    entries = memory.cache(_with_digest, ignore=["content"])
    try:
        entries.check_call_in_cache((), b"")
    except ValueError:  # joblib's copy of the function's source is damaged
        entries.clear(warn=False)
    return entries


def _with_digest(inputs: object, content: bytes) -> tuple[bytes, bytes]:
    return hashlib.sha256(content).digest(), content
