"""From the user's tables to ratings, predictors and the groups that folds must keep together."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, unknown
from chromind.features import family_of
from chromind.io.keys import as_typed, column_key, level_key
from chromind.predict.data import names
from chromind.predict.data.identity import (
    MIN_PICTURES,
    codes_of_kind,
    group_codes,
    key_columns,
    picture_codes,
    renumbered,
    repeated_rows,
)
from chromind.predict.data.inputs import Inputs, encode, missing_values
from chromind.predict.data.join import Omission, Source, join, omission
from chromind.predict.data.measured import recorded_settings
from chromind.predict.data.overlap import disagreements, stack_parts
from chromind.predict.data.predictors import (
    Choice,
    Predictor,
    choose_predictors,
    settle_roles,
)
from chromind.tables import TableSource, find_column, read_table

MAX_ROWS = 1_000_000
_MISSING_CODES = (99, -99, 999, -999, 9999, -9999)


@dataclass(frozen=True)
class Dataset:
    """Everything that a model is fitted to, with a row for each rating.

    Attributes
    ----------
    keys
        The columns that identify a rating.
    pictures, raters, groups
        Whole numbers that are equal for ratings of one picture, by one person, or in one of the
        groups that the user named.
    left_out
        The reason for each column that is not a predictor.
    measured_with
        For each table from `measure`, its settings.
    """

    target: str
    ratings: np.ndarray
    inputs: Inputs
    keys: pd.DataFrame
    pictures: np.ndarray
    raters: np.ndarray | None
    group: str | None
    groups: np.ndarray | None
    predictors: Sequence[Predictor]
    left_out: Mapping[str, str]
    measured_with: Mapping[str, str]
    omissions: list[Omission] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The data of only these ratings, with the codes renumbered."""
        return replace(
            self,
            ratings=self.ratings[rows],
            inputs=self.inputs.take(rows),
            keys=self.keys[rows].reset_index(drop=True),
            pictures=renumbered(self.pictures[rows]),
            raters=None if self.raters is None else renumbered(self.raters[rows]),
            groups=None if self.groups is None else renumbered(self.groups[rows]),
        )


def listed(sources: TableSource | Iterable[TableSource]) -> list[TableSource]:
    """One source or several, as a list."""
    return [sources] if isinstance(sources, str | os.PathLike | pd.DataFrame) else list(sources)


def read_tables(sources: TableSource | Iterable[TableSource]) -> dict[str, pd.DataFrame]:
    """Each table by a short name for messages."""
    given = listed(sources)
    short = Counter(Path(each).name for each in given if not isinstance(each, pd.DataFrame))
    tables = {}
    for number, source in enumerate(given, 1):
        if isinstance(source, pd.DataFrame):
            name = f"table {number}"
        else:
            name = Path(source).name if short[Path(source).name] == 1 else str(source)
        table = read_table(source)
        tables[name] = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
        if not 1 <= len(table) <= MAX_ROWS:
            raise ChromindError(f"{name} has {len(table):,} rows; it may have 1 to {MAX_ROWS:,}.")
    if not tables:
        raise ChromindError("Give at least one table.")
    return tables


def assemble(
    tables: Mapping[str, pd.DataFrame],
    target: str,
    *,
    group: str | None,
    where: Mapping[str, object],
    on: Sequence[str],
    choice: Choice,
) -> Dataset:
    """Join the tables, choose the predictors and find the pictures."""
    everything = list(dict.fromkeys(column for table in tables.values() for column in table))
    for name in (*where, *on):
        _column(everything, name)
    column, scale = _find_target(tables, everything, target)
    where = {**where, **scale}
    tables = stack_parts({name: _respelt(table, column) for name, table in tables.items()}, column)
    tables = {name: _rows_where(name, table, where) for name, table in tables.items()}
    name = max((name for name in tables if column in tables[name]), key=lambda n: len(tables[n]))
    table = tables.pop(name)
    _refuse_mixed_scales(name, table, column)
    rated = ~np.isnan(Source(name, table, np.empty(0)).numbers(column))
    if not rated.any():
        raise ChromindError(f"{name}: {column} is empty.")
    omissions = [] if rated.all() else [omission(name, table[~rated], f"with no {column}")]
    others = {other: frame.reset_index(drop=True) for other, frame in tables.items()}
    base = Source(name, table.reset_index(drop=True), np.flatnonzero(rated))
    sources, unmatched, remarks = join(base, others, column, on)

    ratings = base.numbers(column)[sources[0].rows]
    check_enough(len(ratings), "rows")
    if np.ptp(ratings) == 0:
        raise ChromindError(f"{name}: every {column} is {ratings[0]:g}: nothing to predict.")
    _refuse_missing_codes(name, column, ratings)
    group = group and _column(everything, group)
    predictors, left_out = choose_predictors(sources, column, ratings, group, choice)
    named = codes_of_kind(sources, "picture")
    guessed = repeated_rows(sources, predictors) if named is None else named
    predictors = settle_roles(predictors, sources, guessed)
    inputs = encode(sources, predictors)
    remarks += disagreements(sources, [column, *(p.column for p in predictors)])
    return Dataset(
        target=target if scale else column,
        ratings=ratings,
        inputs=inputs,
        keys=key_columns(sources, [group] if group else []),
        pictures=picture_codes(named, inputs, len(ratings)),
        raters=codes_of_kind(sources, "participant"),
        group=group,
        groups=group_codes(sources, group) if group else None,
        predictors=predictors,
        left_out=left_out,
        measured_with=recorded_settings(sources, predictors),
        omissions=[*omissions, *unmatched],
        remarks=[*remarks, *missing_values(inputs)],
    )


def check_enough(number: int, things: str) -> None:
    """Refuse too few rows or pictures to fill the folds."""
    if number < MIN_PICTURES:
        raise ChromindError(
            f"Too few {things} to validate a model: {number}, and it takes at least {MIN_PICTURES}."
        )


def _column(columns: list[str], name: str) -> str:
    """The column that a name means, though tables may spell it in several ways."""
    if name in columns:
        return name
    return find_column({column_key(column): column for column in reversed(columns)}.values(), name)


def _respelt(table: pd.DataFrame, name: str) -> pd.DataFrame:
    if name in table:
        return table
    return table.rename(columns={c: name for c in table if column_key(c) == column_key(name)})


def _find_target(
    tables: Mapping[str, pd.DataFrame], columns: list[str], target: str
) -> tuple[str, dict[str, object]]:
    """The column to predict. The target may also name one scale of a long table."""
    if column_key(target) in map(column_key, columns):
        return _column(columns, target), {}
    for table in tables.values():
        answer = next(filter(names.is_answer, table.columns), None)
        for scale in (column for column in table if names.key_kind(column) == "scale"):
            if answer and level_key(target) in map(level_key, table[scale].unique()):
                return answer, {scale: target}
    raise unknown("column", target, [c for c in columns if not family_of(c)])


def _rows_where(name: str, table: pd.DataFrame, where: Mapping[str, object]) -> pd.DataFrame:
    for column, value in where.items():
        cells = _respelt(table, column).get(column)
        if cells is not None:
            wanted = [each for each in cells.unique() if level_key(each) == level_key(value)]
            if not wanted:
                raise unknown(f"{column} in {name} called", value, map(as_typed, cells.unique()))
            table = table[cells.isin(wanted)]
    return table


def _refuse_mixed_scales(name: str, table: pd.DataFrame, target: str) -> None:
    for column in table:
        if column == target or family_of(column):
            continue
        is_scale = names.key_kind(column) == "scale"
        if is_scale or not pd.api.types.is_numeric_dtype(table[column]):
            scales = list(dict.fromkeys(map(level_key, table[column].dropna().unique())))
            if len(scales) > 1 and (is_scale or all(map(names.is_scale_name, scales))):
                raise ChromindError(
                    f"{name}: {target} holds ratings on several scales ({abridged(scales)}). "
                    f"Choose one, as in --where {column}={scales[0]}"
                )


def _refuse_missing_codes(name: str, target: str, ratings: np.ndarray) -> None:
    coded = np.isin(ratings, _MISSING_CODES)
    rest = ratings[~coded]
    if coded.any() and len(rest) and np.abs(rest).max() < np.abs(ratings[coded]).min() / 5:
        raise ChromindError(
            f"{name}: {target} runs from {rest.min():g} to {rest.max():g}, but also holds "
            f"{ratings[coded][0]:g}. If that stands for no answer, empty those cells."
        )
