"""From a long table to one value for each subject in each cell of a factorial design."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, unknown
from chromind.io.keys import Key, column_key, level_key, match_keys, participant_key
from chromind.options import checked
from chromind.tables import numbers_in
from chromind.tables.pooling import MAX_LABELS

MAX_FACTORS = 12
MAX_CELLS = 100_000_000
# What R, BIDS, spreadsheets and databases write in an empty cell.
NO_VALUE = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL")


@dataclass(frozen=True)
class Cells:
    """A complete design. Factors map to their levels, in order of first appearance."""

    values: np.ndarray  # subjects × the levels of each within factor
    within: dict[str, list[str]]
    between: dict[str, list[str]]
    groups: np.ndarray  # subjects × between factors: the index of each subject's level

    @property
    def levels(self) -> dict[str, list[str]]:
        return self.between | self.within

    def factor(self, name: str) -> str:
        """The factor that a typed name means."""
        names = list(self.levels)
        if (index := match_keys([name], names, column_key)[0]) < 0:
            raise unknown("factor", name, names)
        return names[index]

    def only(self, factor: str, levels: Sequence[str]) -> "Cells":
        """The part of the design at some levels of a factor."""
        wanted = [self.levels[factor].index(level) for level in levels]
        if factor in self.within:
            values = self.values.take(wanted, 1 + list(self.within).index(factor))
            return replace(self, values=values, within=self.within | {factor: list(levels)})
        column = list(self.between).index(factor)
        groups = self.groups.copy()
        groups[:, column] = pd.Index(wanted).get_indexer(groups[:, column])
        kept = groups[:, column] >= 0
        between = self.between | {factor: list(levels)}
        return Cells(self.values[kept], self.within, between, groups[kept])

    def group_index(self) -> tuple[np.ndarray, tuple[int, ...]]:
        """Each subject's combination of between levels as one number, and their shape."""
        shape = tuple(len(levels) for levels in self.between.values())
        if not shape:
            return np.zeros(len(self.values), int), shape
        return np.ravel_multi_index(tuple(self.groups.T), shape), shape


def cell_means(
    table: pd.DataFrame,
    subject: str,
    within: Sequence[str],
    between: Sequence[str],
    value: str,
    drop_incomplete: bool,
) -> tuple[Cells, list[str]]:
    """The design in a table, and notes on whatever was averaged or left out."""
    columns = [subject, value, *within, *between]
    if not 1 <= len(columns) - 2 <= MAX_FACTORS:
        raise ChromindError(f"Name from 1 to {MAX_FACTORS} factors, within or between subjects.")
    for name in (name for name in columns if columns.count(name) > 1):
        raise ChromindError(f"Column {name!r} is named twice. Give each column one role.")
    values = numbers_in(table, value)
    spelling, names = _spellings(table, subject)
    person, people = _merged(spelling, names, _first_alike(names, participant_key))
    codes, levels = [person], {}
    for factor in within:
        code, levels[factor] = _within_levels(table, factor, person)
        codes.append(code)
    shape = (len(people), *map(len, levels.values()))
    if math.prod(shape) > min(MAX_CELLS, max(20 * len(table), 10**6)):
        raise ChromindError(
            f"The within factors make {math.prod(shape):,} cells, but there are {len(table):,} "
            "rows. Each should have a few levels that every subject has."
        )
    present = ~np.isnan(values)
    if not present.any():
        raise ChromindError(f"Column {value!r} is empty.")
    cell = np.ravel_multi_index(codes, shape)[present]
    if len(people) < len(names):  # two spellings with a value in the same cell may be two people
        first = pd.Series(spelling[present]).groupby(cell).transform("first").to_numpy()
        for row in np.flatnonzero(first != spelling[present]):
            raise _ambiguous(subject, names[first[row]], names[spelling[present][row]])
    counts = np.bincount(cell, minlength=math.prod(shape)).reshape(shape)
    sums = np.bincount(cell, values[present], counts.size).reshape(shape)

    notes = []
    if counts.max() > 1:
        notes.append(
            f"Repeated cells were averaged: {(counts > 1).sum():,} of {counts.size:,} have more "
            f"than one row (up to {counts.max():,})."
        )
    if not present.all():
        notes.append(f"Rows with no {value} were left out: {(~present).sum():,}.")
    complete = counts.reshape(len(people), -1).all(axis=1)
    if not complete.all():
        missing = _missing(counts, {subject: people} | levels)
        if complete.sum() < 2:
            raise ChromindError(f"No {value} for {missing}.{_stray_level(counts, levels)}")
        if not drop_incomplete:
            raise ChromindError(
                f"No {value} for {missing}. Supply what is missing, or leave those subjects out "
                "with `drop_incomplete=True`."
            )
        dropped = abridged(np.array(people)[~complete], 10)
        notes.append(f"Left out {subject} {dropped}: there is no {value} for {missing}.")

    group_levels, groups = {}, np.empty((complete.sum(), len(between)), int)
    for column, factor in enumerate(between):
        level, group_levels[factor] = _between_levels(table, factor, person, subject, people)
        groups[:, column] = level[complete]
    cells = Cells(sums[complete] / counts[complete], levels, group_levels, groups)
    _check_testable(cells)
    return cells, notes


@checked
def sparse_subjects(subjects: pd.Series, share: float = 0.5) -> pd.Index:
    """Find the people whose means rest on too little to count like the others'.

    Parameters
    ----------
    subjects
        The person of each row.
    share
        How much of the median number of rows is enough.

    Returns
    -------
    pandas.Index
        Those with less.
    """
    counts = subjects.value_counts(sort=False)
    return counts.index[counts < share * counts.median()]


def labels_in(table: pd.DataFrame, column: str, key: Key) -> tuple[np.ndarray, list[str]]:
    """Each row's label as a code, and the labels. Spellings with the same key are one label.

    Two spellings of a level that are about equally common may be two levels, as AA and aa are.
    """
    codes, names = _spellings(table, column)
    if key is level_key and len(names) <= MAX_LABELS and table[column].dtype.kind in "if":
        numbers_in(table, column)  # -99 among groups 1 and 2 is no third group
    same_as, counts = _first_alike(names, key), np.bincount(codes)
    for index in np.flatnonzero(same_as != np.arange(len(names))) if key is level_key else ():
        if 0.5 < counts[index] / counts[same_as[index]] < 2:
            raise _ambiguous(column, names[same_as[index]], names[index])
    return _merged(codes, names, same_as)


def _spellings(table: pd.DataFrame, column: str) -> tuple[np.ndarray, list[str]]:
    """Each row's label as a code, and the labels as typed, in order of first appearance."""
    codes, found = pd.factorize(table[column])
    if (codes < 0).any():
        raise ChromindError(f"Data row {np.argmin(codes) + 1} has no {column}. Fill it in.")
    typed = (f"{label:.12g}" if isinstance(label, float) else str(label) for label in found)
    spaced, names = pd.factorize(pd.Series([" ".join(text.split()) for text in typed], dtype=str))
    for index in np.flatnonzero(names.isin(NO_VALUE)):
        raise ChromindError(
            f"Data row {np.argmax(spaced[codes] == index) + 1} has {names[index]!r} for {column}, "
            "which reads as missing. Fill it in or remove the row; if it is a real name, change it."
        )
    return spaced[codes], list(names)


def _first_alike(names: list[str], key: Key) -> np.ndarray:
    """For each name, the index of the first that has the same key."""
    first: dict[str, int] = {}
    return np.array([first.setdefault(key(name), index) for index, name in enumerate(names)], int)


def _merged(
    codes: np.ndarray, names: list[str], same_as: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    kept, merged = np.unique(same_as, return_inverse=True)
    return merged[codes], [names[index] for index in kept]


def _ambiguous(column: str, one: str, other: str) -> ChromindError:
    return ChromindError(
        f"In column {column!r}, {one!r} and {other!r} differ only in letter case, zeros or the "
        "like. Spell them alike, or rename one if they are not the same."
    )


def _within_levels(
    table: pd.DataFrame, factor: str, person: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    codes, names = _spellings(table, factor)
    same_as = _first_alike(names, level_key)
    for index in np.flatnonzero(same_as != np.arange(len(names))):
        # If every subject has both spellings, they are two levels, as A and a may be.
        if all(len(np.unique(person[codes == i])) > person.max() for i in (index, same_as[index])):
            same_as[index] = index
    return _merged(codes, names, same_as)


def _missing(counts: np.ndarray, levels: dict[str, list[str]], most: int = 4) -> str:
    empty = np.flatnonzero(counts == 0)
    named = (
        ", ".join(f"{factor} {levels[factor][i]}" for factor, i in zip(levels, cell, strict=True))
        for cell in zip(*np.unravel_index(empty[:most], counts.shape), strict=True)
    )
    rest = f"; and {len(empty) - most:,} more cells" if len(empty) > most else ""
    return "; ".join(named) + rest


def _stray_level(counts: np.ndarray, levels: dict[str, list[str]]) -> str:
    """Name the level that fewest subjects have, the usual reason why almost all lack a cell."""
    holders = {
        (factor, level): int(counts.take(index, axis).reshape(len(counts), -1).any(axis=1).sum())
        for axis, (factor, names) in enumerate(levels.items(), 1)
        for index, level in enumerate(names)
    }
    if (count := min(holders.values(), default=len(counts))) == len(counts):
        return " Too few subjects have every cell."
    factor, level = min(holders, key=holders.__getitem__)
    return (
        f" Only {count} of {len(counts)} subjects have {factor} {level!r}: check its spelling, "
        "and that the factor varies within subjects."
    )


def _between_levels(
    table: pd.DataFrame, factor: str, person: np.ndarray, subject: str, people: list[str]
) -> tuple[np.ndarray, list[str]]:
    codes, levels = _spellings(table, factor)
    if pd.to_numeric(pd.Series(levels), errors="coerce").notna().all():
        try:
            numbers_in(table, factor)
        except ChromindError as error:  # a missing-value code, which would make a group of its own
            remedy = re.sub("`missing=(.*?)`", lambda m: f"`where='{factor}!={m[1]}'`", str(error))
            raise ChromindError(remedy) from None
    for index, first in enumerate(_first_alike(levels, level_key)):
        if index != first:  # the groups AA and aa may well differ
            raise _ambiguous(factor, levels[first], levels[index])
    level = np.empty(len(people), int)
    level[person] = codes
    for row in np.flatnonzero(level[person] != codes)[:1]:
        raise ChromindError(
            f"{subject} {people[person[row]]} has both {factor} {levels[codes[row]]} and "
            f"{levels[level[person[row]]]}. Make {factor} a within factor, or give people in "
            "different groups different names."
        )
    return level, levels


def _check_testable(cells: Cells) -> None:
    for factor, levels in cells.levels.items():
        if len(levels) < 2:
            raise ChromindError(f"{factor} has only the level {levels[0]}. Leave that factor out.")
    n_groups = math.prod(len(levels) for levels in cells.between.values())
    if len(cells.values) <= n_groups:
        raise ChromindError(
            f"The design needs at least {n_groups + 1:,} subjects with every cell filled, "
            f"but there are {len(cells.values):,}."
        )
    group, shape = cells.group_index()
    sizes = np.bincount(group, minlength=n_groups)
    if not sizes.all():
        raise ChromindError(
            f"No subject has {_missing(sizes.reshape(shape), cells.between)}. "
            "Merge levels, or leave a between factor out."
        )
