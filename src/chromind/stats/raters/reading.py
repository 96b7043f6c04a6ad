"""From a table of ratings to who rated what, how, and how fast."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import Key, as_typed, column_key, key_codes, participant_key, picture_key
from chromind.options import Names, as_list
from chromind.stats.raters.cues import cue_shifts
from chromind.tables import (
    TableOptions,
    column_among,
    find_column,
    long_ratings,
    numbers_in,
    read_table,
    refuse_unlike_rows,
    without_practice,
)
from chromind.tables.columns import column_if_any
from chromind.tables.names import is_person, is_picture, is_question
from chromind.tables.pooling import refuse_copied_rows
from chromind.tables.selection import conditions

_TIME = re.compile(r"(?:\w+_)?(?:rt|(?:response|reaction)_(?:time|ms))(?:_ms|_s)?")
_FEWEST_PICTURES = 3


@dataclass(frozen=True)
class Ratings:
    """A row a rating, in the order of the trials. `raters` and `pictures` are codes from 0."""

    values: np.ndarray
    raters: np.ndarray
    pictures: np.ndarray
    rater_names: list[str]
    times: np.ndarray | None
    time_column: str | None
    notes: list[str]
    shifts: np.ndarray  # what each rating's cue added to it


def ratings_in(
    table: pd.DataFrame,
    value: str,
    rater: str | None,
    picture: str | None,
    time: str | None,
    wide: Names | None,
    pool: Names | None,
    reading: TableOptions,
) -> Ratings:
    """Find the columns, and refuse rows that are answers to different questions."""
    # A condition on a column that only reshaping makes, such as `question`, has to wait for it.
    wanted = conditions(reading.get("where"))
    early = [each for each in wanted if column_if_any(table, each.column) is not None]
    table = read_table(table, where=early, missing=reading.get("missing"))
    named = [find_column(table.columns, picture)] if picture else filter(is_picture, table.columns)
    known_pictures = [cell for name in named for cell in table[name].dropna().unique()]
    table = long_ratings(table, known_pictures, value, wide=wide, where=wanted)
    late = [each for each in wanted if each not in early]
    table = read_table(table, where=late, not_missing=reading.get("not_missing"))
    table, notes = without_practice(table, where=wanted, used=pool)
    if picture and column_key(picture) not in map(column_key, table.columns):
        picture = "file"  # reshaping has renamed it
    if not column_among(table, [column_key(value)]):
        raise ChromindError(
            f"There is no column {value!r} among {abridged(table.columns, 12)}. Name the column "
            "of ratings with `value=`, or the columns of a wide table with `wide=`."
        )
    value = find_column(table.columns, value)
    rater = _key_column(table, rater, is_person, "rater")
    picture = _key_column(table, picture, is_picture, "picture")
    if len({value, rater, picture}) < 3:
        raise ChromindError("`value=`, `rater=` and `picture=` must be three different columns.")
    timed = (name for name in table if _TIME.fullmatch(column_key(name)))
    time = find_column(table.columns, time) if time else next(timed, None)
    values = numbers_in(table, value)
    times = numbers_in(table, time, check_codes=False) if time else None
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < len(table):
        notes.append(f"Rows with no {value} were left out: {len(table) - len(rows):,}.")
    _refuse_two_questions(table.iloc[rows], pool)
    known = [value, *as_list(time)]
    refuse_unlike_rows(table.iloc[rows], [rater, picture], known=known, pool=pool)
    refuse_copied_rows(table.iloc[rows], [rater, picture], value)
    trial = column_among(table, ("trial", "trial_index", "trial_number"))
    if trial and not table.duplicated([rater, trial]).any():
        order = pd.to_numeric(table[trial], errors="coerce").to_numpy(float, na_value=np.nan)
        rows = rows[np.argsort(order[rows], kind="stable")]
    raters, names = _coded(table[rater].iloc[rows], participant_key)
    pictures, shown = _coded(table[picture].iloc[rows], picture_key)
    if len(names) < 2 or len(shown) < _FEWEST_PICTURES:
        raise ChromindError(
            f"Agreement needs at least 2 raters and {_FEWEST_PICTURES} pictures, but there are "
            f"{len(names)} and {len(shown)}."
        )
    if np.ptp(values[rows]) == 0:
        raise ChromindError(f"Every {value} is {values[rows[0]]:g}, so agreement is undefined.")
    times = None if times is None else times[rows]
    shifts, cue = np.zeros(len(rows)), column_among(table, ("context", "cue", "condition"))
    if cue and column_key(cue) not in map(column_key, as_list(pool)):
        shifts = cue_shifts(values[rows], table[cue].iloc[rows], raters, pictures)
    if shifts.any():
        notes.append(f"The mean effect of {cue} was taken off, so that it does not pass for taste.")
    return Ratings(values[rows], raters, pictures, names, times, time, notes, shifts)


def _key_column(
    table: pd.DataFrame, given: str | None, fits: Callable[[object], bool], option: str
) -> str:
    """The named column or, of those whose names fit, the only division of the rows."""
    if given:
        return find_column(table.columns, given)
    named = list(filter(fits, table))
    found = [name for name in named if table[name].nunique() > 1] or named[:1]
    if not found or any(table.groupby(found).ngroups != table[name].nunique() for name in found):
        raise ChromindError(
            f"Say which column names the {option}, with `{option}=`. "
            f"It could be {abridged(found or table.columns, 12)}."
        )
    return found[0]


def _refuse_two_questions(table: pd.DataFrame, pool: Names | None) -> None:
    """Raters of two questions do not share a taste, even if nobody answered both."""
    for name, cells in table.items():
        pooled = column_key(name) in map(column_key, as_list(pool))
        if is_question(name) and not pooled and len(cells) and key_codes(cells).max():
            labels = [as_typed(cell) for cell in cells.dropna().unique()]
            raise ChromindError(
                f"Column {name!r} holds several questions ({abridged(labels)}). Choose one, as in "
                f"`where={f'{name}={labels[0]}'!r}`, or treat them as one with `pool={name!r}`."
            )


def _coded(cells: pd.Series, key: Key) -> tuple[np.ndarray, list[str]]:
    """Codes that do not depend on the order of the rows, and the first spelling of each."""
    if cells.isna().any():
        raise ChromindError(
            f"{cells.isna().sum():,} of the ratings have no {cells.name}. Fill those cells, or "
            "remove their rows."
        )
    codes = key_codes(cells, key)
    return codes, [as_typed(cell) for cell in cells.iloc[np.unique(codes, return_index=True)[1]]]
