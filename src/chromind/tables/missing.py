"""Codes such as -99 that stand for no answer: noticing them, and emptying the declared ones."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import TypeAlias

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, unknown
from chromind.io.keys import column_key, level_key
from chromind.options import as_list
from chromind.tables.names import is_counter, is_person

Codes: TypeAlias = float | str | Iterable[float | str] | None

_USUAL = np.array([77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99999, 999999])
_NINES = np.array([99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 9_999_999, 99_999_999])
SUSPECT_CODES = np.concatenate([_USUAL, -_USUAL, _NINES, -_NINES, [-1, -7, -8, -9, -66, -(2**15)]])
SLIPS = (33, 44, 55, 66)  # a key that was pressed twice
NO_ANSWER = re.compile(
    r"missing|refus|skipped|no (answer|response|opinion)|not (answered|applicable)|prefer not"
    r"|n.?t (know|say|tell|judge)|\bn/?a$|wei(ß|ss) nicht|keine angabe|sais pas|no sabe",
    re.I,
)
_ANCHOR = re.compile(r"([-+]?\d+)\s*[-–—=:(]\s*[^\W\d]\D*")


def suspect_code(
    values: np.ndarray, real: Collection[str], meanings: Mapping[float, str]
) -> tuple[float, np.ndarray] | None:
    """A usual code far outside the other values, or one labelled as no answer, and those values."""
    labelled = [code for code, label in meanings.items() if NO_ANSWER.search(label)]
    labelled += _beyond_anchors(values, meanings)
    coded = np.isin(values, [*SUSPECT_CODES, *labelled])
    slips = np.isin(values, SLIPS)
    if slips.any() and len(values) >= 30 and not (np.abs(values[~coded & ~slips]) > 10).any():
        coded |= slips
    if not coded.any():
        return None
    rest = values[~coded & ~np.isnan(values)]
    for code in np.unique(values[coded]) if len(rest) > 1 else ():
        if level_key(float(code)) not in real and (code in labelled or _is_far(code, rest)):
            return float(code), rest
    return None


def _beyond_anchors(values: np.ndarray, meanings: Mapping[float, str]) -> list[float]:
    """A labelled 9 above a scale whose ends 1 and 7 are labelled, in whatever language."""
    anchors = sorted(meanings)
    if len(anchors) < 3 or anchors[-1] - anchors[-2] < 2:
        return []
    unused = not ((values > anchors[-2]) & (values < anchors[-1])).any()
    evenly = len(set(np.diff(anchors))) == 1  # as 1, 5 and 9 are
    return anchors[-1:] if unused and not evenly and anchors[-1] in (8, 9) else []


def without_anchors(cells: pd.Series) -> pd.Series:
    """Answers such as `4 - neutral` as their numbers, if the words are the anchors of one scale.

    Anchors lie evenly about the scale's middle, and go with every use of their number. Other words
    may be a note, or an answer off the scale, so then the cells stay as they are.
    """
    texts = [cell for cell in cells.dropna().unique() if isinstance(cell, str)]
    points = {text: int(found[1]) for text in texts if (found := _ANCHOR.fullmatch(text))}
    if not points or any(map(NO_ANSWER.search, points)):
        return cells
    bare = pd.to_numeric(cells, errors="coerce").dropna().unique()
    used = np.array([*points.values(), *bare])
    mirrored = {used.min() + used.max() - point for point in points.values()}
    if len(set(used)) < len(used) or mirrored != set(points.values()):
        return cells
    return cells.astype(object).replace(points)


def _is_far(code: float, rest: np.ndarray) -> bool:
    low, middle, high = np.quantile(rest, [0, 0.5, 1])
    size, gap = max(-low, high), max(low - code, code - high)
    if code in (-1, -7, -8):  # ordinary numbers, unless whole numbers start above 0
        return bool(len(rest) >= 30 and 1 <= low < high - 1 and not (rest % 1).any())
    if code < 0 <= low:  # but among gains of 0 to 20, -9 is a loss
        return bool(code < -9 or gap > high - low or low > 9)
    if code > 0 and high - middle > 3 * (middle - low):  # a long tail may well reach further
        return bool(abs(code) > 9 * size)
    # Many values show where their range ends, as ages of 18 to 35 do.
    isolated = len(rest) >= 30 and gap > max(3 * (high - low), abs(code) / 2)
    return bool(abs(code) > 4 * size or isolated)


def parsed_codes(codes: Codes) -> list[tuple[str, str]]:
    """Each code's column pattern, which is `*` unless given as in `rating=-99`, and its key."""
    pairs = []
    for code in as_list(codes):
        column, _, values = str(code).rpartition("=")
        pairs += [(column_key(column) or "*", level_key(value)) for value in values.split(",")]
    return pairs


def without_codes(
    tables: list[pd.DataFrame], codes: Codes, labels: Collection[str]
) -> list[pd.DataFrame]:
    """The tables with the declared codes emptied. Trial 99 and participant 99 are no codes."""
    tables = [table.copy(deep=False) for table in tables]
    spared = set(map(column_key, labels))
    for pattern, code in parsed_codes(codes):
        columns = [
            (t, name) for t in tables for name in t if fnmatchcase(column_key(name), pattern)
        ]
        if not columns:
            raise unknown("column", pattern, (str(name) for table in tables for name in table))
        holders = [
            (table, name, coded)
            for table, name in columns
            if pattern != "*"
            or code.startswith("-")
            or not (column_key(name) in spared or is_counter(name) or is_person(name))
            if (coded := _holds(table[name], code)).any()
        ]
        if pattern == "*" and len(holders) > 1:
            _refuse_ordinary_value(holders, code)
        for table, name, coded in holders:
            table[name] = table[name].mask(coded)
    return tables


def _holds(cells: pd.Series, code: str) -> pd.Series:
    if pd.api.types.is_numeric_dtype(cells):
        return (cells == pd.to_numeric(code, errors="coerce")).fillna(False)
    return cells.isin([cell for cell in cells.dropna().unique() if level_key(cell) == code])


def _refuse_ordinary_value(holders: list[tuple[pd.DataFrame, str, pd.Series]], code: str) -> None:
    """A code without a column must stand apart in every column that holds it."""
    number = pd.to_numeric(code, errors="coerce")
    ordinary = [
        name
        for table, name, coded in holders
        if pd.api.types.is_numeric_dtype(rest := table[name][~coded])
        and rest.min() - 1 <= number <= rest.max() + 1
    ]
    if ordinary:
        names = [name for _, name, _ in holders]
        example = next((name for name in names if name not in ordinary), names[0])
        raise ChromindError(
            f"{code} is in the columns {abridged(names)}, and may be a real value in "
            f"{abridged(ordinary)}. Name the columns in which it means no answer, as in "
            f"`missing={f'{example}={code}'!r}`. A * in the name stands for any letters."
        )
