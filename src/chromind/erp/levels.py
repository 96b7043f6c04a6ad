"""A factor's levels, and the slips of typing that would pass for levels of their own."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import level_key, natural_order, participant_key

MAX_LEVELS = 50
_NUMBER = re.compile(r"[-+−]?\d*[.,]?\d+")


def levels_of(values: pd.Series) -> list[str]:
    """The levels in natural order, each in its commonest spelling."""
    spellings: dict[str, str] = {}
    for value in values.dropna().astype(object).value_counts().index:
        key = level_key(value)
        spellings.setdefault(key, value if isinstance(value, str) else key)
    if not 1 <= len(spellings) <= MAX_LEVELS:
        raise ChromindError(
            f"The factor {values.name!r} has {len(spellings):,} levels. It needs 1 to {MAX_LEVELS}."
        )
    return sorted(spellings.values(), key=natural_order)


def refuse_slips(table: pd.DataFrame, column: str, name: str, real: Iterable[str]) -> None:
    """Refuse a level that looks like a slip, with its row, unless it is among the `real` ones."""
    values = table[column].dropna().astype(object)
    keys = values.map({value: level_key(value) for value in values.unique()})
    declared = {level_key(v) for code in real for v in code.rpartition("=")[2].split(",")}
    people = table["participant"][keys.index] if "participant" in table else None
    for key, cause in _slips(keys, None if people is None else people.map(participant_key)):
        if key not in declared:
            row = keys.index[keys == key].min()
            typed = values[row] if isinstance(values[row], str) else key
            known = table.columns.intersection(["participant", "trial", "file"])
            about = ", ".join(f"{label} {table.loc[row, label]}" for label in known)
            raise ChromindError(
                f"In {name}, data row {row + 1} ({about}) has {column} {typed!r}, {cause}. Correct "
                f'it, or give `missing="{column}={typed}"` to leave such rows out of its tests. '
                f'If it is a level of its own, give `not_missing="{column}={typed}"`.'
            )


def _slips(keys: pd.Series, people: pd.Series | None) -> Iterable[tuple[str, str]]:
    rows = keys.value_counts()
    words = [key for key in rows.index if not _NUMBER.fullmatch(key)]
    if len(rows) - len(words) >= max(2, len(words)):
        yield from ((word, "where the other levels are numbers") for word in words)
    holders, total, within = rows * 0, 0, False
    if people is not None:
        holders, total = people.groupby(keys).nunique(), people.nunique()
        within = keys.groupby(people).nunique().median() > 1 and holders.max() > total / 2
    for key in rows.index[::-1]:
        rare = rows[key] <= 2 or holders[key] == 1 < total
        for other in rows.index[rows >= 3 * rows[key]] if rare else ():
            if _misspelt(key, other):
                yield key, f"which looks like a misspelling of {other!r}"
        # The test needs every level from each person, so it would lose most people to this one.
        few = holders[key] <= total / 2 if key in words else holders[key] == 1 and rows[key] <= 2
        if within and few and holders[key] < total:
            yield key, f"which only {holders[key]} of the {total} participants had"


def _misspelt(word: str, other: str) -> bool:
    """Whether a letter or so parts them. More parts `incongruent`, and a digit parts `set2`."""
    letters = [re.sub(r"[\d.,+-]", "", text) for text in (word, other)]
    near = abs(len(word) - len(other)) <= 1 and SequenceMatcher(None, word, other).ratio() >= 0.75
    return near and letters[0] != letters[1]
