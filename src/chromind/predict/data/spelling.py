"""When two cells mean the same key, though they are spelt differently."""

import unicodedata
from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np
import pandas as pd


def as_typed(value: object) -> str:
    """A cell as text, the same for 7 and 7.0."""
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def loosely(value: object) -> str:
    """A key without what people do not mean: case, width, padding, a full stop, slash style."""
    text = unicodedata.normalize("NFKC", as_typed(value)).strip().rstrip(".")
    text = text.casefold().replace("\\", "/")
    return (text.lstrip("0") or "0") if text.isdigit() else text


def _file_name(value: object) -> str:
    return PurePosixPath(loosely(value)).name


def _stem(value: object) -> str:
    return loosely(PurePosixPath(loosely(value)).stem)


def match_keys(values: list[object], own: list[object], is_picture: bool) -> np.ndarray:
    """Where each value is in `own`, by the strictest spelling that finds it exactly once."""
    found = np.full(len(values), -1)
    for spell in (as_typed, loosely):
        places = _unambiguous(own, spell)
        found = np.where(found >= 0, found, [places.get(spell(value), -1) for value in values])
    if not is_picture:
        return found
    # One table may lack the folders or the extension. Two that give different ones mean two files.
    for spell in (_file_name, _stem):
        places = _unambiguous(own, spell)
        for name, index in _unambiguous(values, spell).items():
            if found[index] < 0 and name in places:
                short, long = sorted((loosely(values[index]), loosely(own[places[name]])), key=len)
                if short == name or long.endswith(f"/{short.removeprefix('./')}"):
                    found[index] = places[name]
    return found


def _unambiguous(values: list[object], spell: Callable[[object], str]) -> dict[str, int]:
    spelt = pd.Series([spell(value) for value in values]).drop_duplicates(keep=False)
    return dict(zip(spelt, spelt.index, strict=True))
