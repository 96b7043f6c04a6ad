"""Arrays that are slow to compute and never change, kept in the cache folder."""

import hashlib
import zipfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from chromind.io.files import atomic_path, cache_dir

Arrays = dict[str, np.ndarray]


def cached_arrays(name: str, compute: Callable[[], Arrays], *inputs: np.ndarray) -> Arrays:
    """The arrays that `compute` gives for these inputs. `name` ends in its method's version."""
    digest = hashlib.sha256(b"|".join(array.tobytes() for array in inputs)).hexdigest()[:24]
    path = cache_dir() / "naming" / f"{name}-{digest}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        return dict(stored)
    arrays = compute()
    with suppress(OSError), atomic_path(path) as scratch:  # a read-only cache only costs time
        np.savez_compressed(scratch, allow_pickle=False, **arrays)
    return arrays
