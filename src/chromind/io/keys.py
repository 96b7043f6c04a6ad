"""When two columns, levels, participants or pictures are the same. Nothing else decides it."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
import pandas as pd

Key = Callable[[object], str]

_INVISIBLE = str.maketrans("", "", "\0\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{BOM}")


def as_typed(value: object) -> str:
    """A cell as text: the same for 7 and 7.0, and empty where it is missing."""
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _folded(value: object) -> str:
    """Text without letter case, character width or extra spaces, which a sheet does not show."""
    text = as_typed(value).translate(_INVISIBLE)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def column_key(name: object) -> str:
    """A column's name in snake case: `Trial ID`, `trial-id` and R's `trial.id` are `trial_id`."""
    return re.sub(r"[\s_.-]+", "_", _folded(name))


def columns_fitting(wish: str, columns: Sequence[str]) -> list[str]:
    """The column of this name or, if there is none, those that fit it as a pattern."""
    pattern = column_key(wish)
    exact = [column for column in columns if column_key(column) == pattern]
    return exact or [column for column in columns if fnmatchcase(column_key(column), pattern)]


def level_key(value: object) -> str:
    """A label without what typing changes: case, spacing, a full stop, the zeros of 07 and 7.0."""
    return _bare(as_typed(value))


@lru_cache(maxsize=2**14)  # every test of an analysis asks about the same few labels
def _bare(label: str) -> str:
    text = _folded(label)
    return re.sub(r"^(-?)0*(\d+)(?:[.,]00?)?$", r"\1\2", text.rstrip(".") or text)


def participant_key(value: object) -> str:
    """A participant's name, also without the prefix of BIDS: `sub-007` is `7`."""
    return level_key(_folded(value).removeprefix("sub-"))


def picture_key(value: object) -> str:
    """A picture's name or path, also whichever way its slashes lean."""
    return level_key(value).replace("\\", "/").removeprefix("./")


def key_codes(cells: pd.Series, key: Key = level_key) -> np.ndarray:
    """A code from 0 up for each cell, equal where the keys are, in the keys' order."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return pd.factorize(np.array([key(value) for value in distinct]), sort=True)[0][codes]


def crossed_codes(rows: int, codes: Iterable[np.ndarray], *, sort: bool = False) -> np.ndarray:
    """A code from 0 up for each combination of several columns' codes, in which -1 is missing."""
    joint = np.zeros(rows, np.int64)
    for own in codes:
        joint = pd.factorize(joint * (own.max(initial=0) + 2) + own, sort=sort)[0]
    return joint


def match_keys(wanted: Sequence[object], known: Sequence[object], key: Key) -> np.ndarray:
    """Where each wanted value is among the known ones, or -1.

    The exact spelling is tried first, and a spelling counts only if it fits one known value.
    With `picture_key`, one side may lack the folders or the extension. Two that give different
    ones mean two files.
    """
    found = np.full(len(wanted), -1)
    for spell in (as_typed, key):
        places = _unambiguous(known, spell)
        found = np.where(found >= 0, found, [places.get(spell(value), -1) for value in wanted])
        if (found >= 0).all():
            return found.astype(int)
    for spell in (_file_name, _stem) if key is picture_key else ():
        places = _unambiguous(known, spell)
        for name, index in _unambiguous(wanted, spell).items():
            if found[index] < 0 and name in places:
                short, long = sorted((key(wanted[index]), key(known[places[name]])), key=len)
                if short == name or long.endswith(f"/{short}"):
                    found[index] = places[name]
    return found.astype(int)


def ambiguous_picture(
    names: Sequence[object], known: Sequence[object]
) -> tuple[object, list[object]] | None:
    """The first name that fits several known pictures, as 1.png does A/1.png and B/1.png."""
    namesakes = defaultdict(list)
    for picture in known:
        for short in {_file_name(picture), _stem(picture)}:
            namesakes[short].append(picture)
    for name in names:
        key = picture_key(name)
        fits = [
            p
            for p in namesakes[_file_name(name)]
            if "/" not in key or picture_key(p).endswith(f"/{key}")
        ]
        if len(fits) > 1:
            return name, fits
    return None


def _file_name(value: object) -> str:
    path = picture_key(value)
    if "://" in path:  # an address, perhaps with a query, from an online survey
        path = level_key(unquote(path.partition("?")[0]))
    return PurePosixPath(path).name


def _stem(value: object) -> str:
    return level_key(PurePosixPath(_file_name(value)).stem)


def _unambiguous(values: Sequence[object], spell: Key) -> dict[str, int]:
    spelt = [spell(value) for value in values]
    counts = Counter(spelt)
    return {text: index for index, text in enumerate(spelt) if counts[text] == 1}


def natural_order(name: object) -> list[tuple[int, str]]:
    """A key for sorting `run-2` before `run-10`."""
    parts = re.split(r"(\d+)", _folded(name))
    return [(int(part), "") if index % 2 else (-1, part) for index, part in enumerate(parts)]
