"""Compiling loops with numba, and the one place that decides where their machine code is kept."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from chromind.io.files import cache_dir


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` without the GIL, and with a cache that can never stop the work.

    The code is kept in `NUMBA_CACHE_DIR` if that is set, else beside its source, else in
    Chromind's cache. If none of them can be written, each process compiles it again.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # there is no place for it
        compiled._cache = _Cache(function)  # what `cache=True` does, with numba's own class
    return compiled


class _InOurCache(caching.InTreeCacheLocator):
    def get_cache_path(self) -> str:
        return str(cache_dir() / "kernels" / self.get_suitable_cache_subpath(self._py_file))


class _WithDigest(caching.CompileResultCacheImpl):
    """Damaged machine code would crash Python, or give wrong numbers."""

    _locator_classes = (caching.UserProvidedCacheLocator, caching.InTreeCacheLocator, _InOurCache)

    def reduce(self, result: Any) -> tuple[bytes, bytes]:
        content = serialize.dumps(super().reduce(result))
        return hashlib.sha256(content).digest(), content

    def rebuild(self, context: Any, stored: tuple[bytes, bytes]) -> Any:
        digest, content = stored
        if digest != hashlib.sha256(content).digest():
            return None
        return super().rebuild(context, pickle.loads(content))


class _Cache(caching.FunctionCache):
    _impl_class = _WithDigest

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # a damaged file can fail to load in any way
            # numba would first import its whole compiler, but stored code needs only the runtime.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # the disk is full, or a damaged index cannot be replaced
            super().save_overload(signature, result)
