"""From whatever is given to `measure` to named pictures, in the order of the rows."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.pictures import PictureSource, list_pictures

Pictures: TypeAlias = PictureSource | Iterable[PictureSource] | Mapping[str, PictureSource]


def named_pictures(given: Pictures) -> list[tuple[str, PictureSource]]:
    """Each picture with its name. One that is given twice has the same name twice."""
    if isinstance(given, Mapping):
        named = [(str(key), Path(v).absolute() if is_path(v) else v) for key, v in given.items()]
    else:
        items = as_items(given)
        paths = [item for item in items if is_path(item)]
        found = list_pictures(paths) if paths else []
        taken, files, named = set().union(*found), iter(found), []
        unnamed: dict[int, str] = {}
        for position, item in enumerate(items):
            if is_path(item):
                named += next(files).items()
                continue
            name = f"picture_{position}"
            while name in taken:
                name += "_"
            named.append((unnamed.setdefault(id(item), name), item))
    if not named:
        raise ChromindError("Found no pictures in an empty list.")
    return named


def as_items(given: Any) -> list[Any]:
    """A list from one picture or many. An array is one, unless it can only be a stack."""
    if isinstance(given, pd.DataFrame):
        if given.shape[1] != 1:
            raise ChromindError('Give the one column that has the pictures, as in `table["file"]`.')
        given = given.iloc[:, 0]
    if isinstance(given, np.ndarray):
        if given.dtype.kind in "OU":
            return given.ravel().tolist()
        # With 1, 3 or 4 planes first, it may be one picture with its channels first.
        grays = given.ndim == 3 and not {len(given), given.shape[2]} & {1, 3, 4}
        return list(given) if grays or given.ndim == 4 else [given]
    is_one = is_path(given) or hasattr(given, "read") or isinstance(given, bytes)
    return [given] if is_one or not isinstance(given, Iterable) else list(given)


def is_path(item: object) -> TypeGuard[PathLike]:
    """Whether an item names a file or a folder."""
    return isinstance(item, str | os.PathLike)
