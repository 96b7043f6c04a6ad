"""From a long table to one value for each subject in each cell of a factorial design."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.tables import numbers_in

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
    _check_roles([subject, value], [*within, *between])
    values = numbers_in(table, value)
    person, people = _labels(table, subject)
    codes, levels = [person], {}
    for factor in within:
        code, levels[factor] = _labels(table, factor, person)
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
                "with --drop-incomplete."
            )
        dropped = abridged(np.array(people)[~complete], 10)
        notes.append(f"Left out {subject} {dropped}: there is no {value} for {missing}.")

    group_levels, groups = {}, np.empty((complete.sum(), len(between)), int)
    for column, factor in enumerate(between):
        level, group_levels[factor] = _level_of_each(table, factor, person, subject, people)
        groups[:, column] = level[complete]
    cells = Cells(sums[complete] / counts[complete], levels, group_levels, groups)
    _check_testable(cells)
    return cells, notes


def _check_roles(others: list[str], factors: list[str]) -> None:
    if not 1 <= len(factors) <= MAX_FACTORS:
        raise ChromindError(f"Name from 1 to {MAX_FACTORS} factors, within or between subjects.")
    columns = others + factors
    for column in columns:
        if columns.count(column) > 1:
            raise ChromindError(f"Column {column!r} is named twice. Give each column one role.")


def level_key(value: object) -> str:
    """A level without what typing changes: case, spacing, width, the zeros of `07` and `7.0`."""
    text = unicodedata.normalize("NFKC", _spaced(value)).casefold()
    return re.sub(r"^(-?)0*(\d+)(?:[.,]0)?$", r"\1\2", text)


def _spaced(value: object) -> str:
    """With single plain spaces: a no-break or a double one looks the same in a spreadsheet."""
    return " ".join(str(value).split())


def _labels(
    table: pd.DataFrame, column: str, person: np.ndarray | None = None
) -> tuple[np.ndarray, list[str]]:
    """Each row's level. `person` marks a within factor, where spellings can be settled."""
    codes, found = pd.factorize(table[column])
    if (codes < 0).any():
        raise ChromindError(f"Data row {np.argmin(codes) + 1} has no {column}. Fill it in.")
    names = [f"{level:.12g}" if isinstance(level, float) else _spaced(level) for level in found]
    for index in np.flatnonzero(np.isin(names, NO_VALUE)):
        raise ChromindError(
            f"Data row {np.argmax(codes == index) + 1} has {names[index]!r} for {column}, which "
            "reads as missing. Fill it in or remove the row; if it is a real name, change it."
        )
    first: dict[str, int] = {}
    same_as = np.array([first.setdefault(level_key(name), i) for i, name in enumerate(names)])
    for index in np.flatnonzero(same_as != np.arange(len(names))):
        other = same_as[index]
        if names[index] == names[other]:
            continue
        if person is None:
            raise ChromindError(
                f"In column {column!r}, {names[other]!r} and {names[index]!r} differ only in "
                "letter case or zeros. Spell them alike, or rename one if they are not the same."
            )
        # Spellings that every subject has are levels of their own, as A and a may be.
        if all(len(np.unique(person[codes == i])) > person.max() for i in (index, other)):
            same_as[index] = index
    kept, merged = np.unique(same_as, return_inverse=True)
    return merged[codes], [names[index] for index in kept]


def _missing(counts: np.ndarray, levels: dict[str, list[str]], most: int = 4) -> str:
    empty = np.flatnonzero(counts == 0)
    named = (
        ", ".join(f"{factor} {levels[factor][i]}" for factor, i in zip(levels, cell, strict=True))
        for cell in zip(*np.unravel_index(empty, counts.shape), strict=True)
    )
    rest = f"; and {len(empty) - most:,} more cells" if len(empty) > most else ""
    return "; ".join(islice(named, most)) + rest


def _stray_level(counts: np.ndarray, levels: dict[str, list[str]]) -> str:
    """When almost everyone lacks a cell, the cause is mostly a level that few have."""
    holders = {
        (factor, level): int(counts.take(index, axis).reshape(len(counts), -1).any(axis=1).sum())
        for axis, (factor, names) in enumerate(levels.items(), 1)
        for index, level in enumerate(names)
    }
    for (factor, level), count in sorted(holders.items(), key=lambda item: item[1])[:1]:
        if count < len(counts):
            return (
                f" Only {count} of {len(counts)} subjects have {factor} {level!r}: check its "
                "spelling, and that the factor varies within subjects."
            )
    return " Too few subjects have every cell."


def _level_of_each(
    table: pd.DataFrame, factor: str, person: np.ndarray, subject: str, people: list[str]
) -> tuple[np.ndarray, list[str]]:
    codes, levels = _labels(table, factor)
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
