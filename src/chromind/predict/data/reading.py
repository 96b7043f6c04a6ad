"""Reading the user's tables, and finding the ratings in them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from chromind.errors import ChromindError, abridged, blaming, unknown
from chromind.features import family_of
from chromind.io.keys import column_key, columns_fitting, level_key
from chromind.options import Names, as_list
from chromind.predict.data import names
from chromind.predict.data.overlap import stack_parts
from chromind.tables import (
    TableOptions,
    TableSource,
    is_table,
    long_ratings,
    read_tables,
    without_practice,
)
from chromind.tables.read import whole_tables
from chromind.tables.selection import Where

MAX_ROWS = 1_000_000

Tables = dict[str, pd.DataFrame]


def listed(sources: object) -> list[Any]:
    """One source or several, as a list."""
    return [sources] if is_table(sources) else as_list(sources)


def named_tables(sources: Sequence[TableSource], reading: TableOptions) -> Tables:
    """Each table by a short name for messages."""
    short = Counter(Path(each).name for each in sources if isinstance(each, str | PathLike))
    tables = {}
    for number, table in enumerate(whole_tables(sources, reading)):
        name, source = f"table {number + 1}", sources[number]
        if isinstance(source, str | PathLike):
            name = Path(source).name if short[Path(source).name] == 1 else str(source)
        tables[name] = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
        if not 1 <= len(table) <= MAX_ROWS:
            raise ChromindError(f"{name} has {len(table):,} rows; it may have 1 to {MAX_ROWS:,}.")
    if not tables:
        raise ChromindError("Give at least one table.")
    return tables


def chosen_rows(tables: Tables, **reading: Unpack[TableOptions]) -> Tables:
    """The tables after `where` and `missing`, which may name the columns that reshaping made."""
    reading["sheet"] = None
    return dict(zip(tables, read_tables(list(tables.values()), **reading), strict=True))


def read_ratings(
    sources: TableSource | Iterable[TableSource],
    target: str,
    wide: Names = (),
    used: Names = (),
    **reading: Unpack[TableOptions],
) -> tuple[Tables, str, list[str]]:
    """The tables, with a row for each rating; the column of the ratings; and remarks.

    Practice trials are left out, unless their column is among those `used`.
    """
    for source in (sources := listed(sources)):
        if isinstance(source, str | PathLike) and Path(source).is_dir():
            raise ChromindError(
                f"{source} is a folder, and a model is fitted to tables. If it holds pictures, "
                "give the table that `chromind measure` makes of them. If it holds tables, name "
                "each of them."
            )
    given = named_tables(sources, reading)
    column, scale = _find_target(given, target)
    if column and wide:
        raise ChromindError(f"There is a column {column}, so `wide=` needs another `target=`.")
    key = column_key(column)
    tables, remarks = {}, []
    for name, table in given.items():
        if column and column not in table:
            table = table.rename(columns={c: column for c in table if column_key(c) == key})
        tables[name] = table
        if column in table or (not column and (not wide or _has_any(table, wide))):
            others = [other for own, other in given.items() if own != name]
            with blaming(name):
                tables[name] = _long(table, others, column or target, wide, reading.get("where"))
            if not column and target in tables[name]:
                read = abridged(c for c in table if c not in tables[name])
                remarks.append(f"{name}: {target} is read from {read}.")
            elif len(tables[name]) < len(table):
                remarks.append(f"{name}: {len(tables[name]):,} of {len(table):,} rows are ratings.")
    tables = stack_parts(tables, column or target)
    holders = [name for name in tables if (column or target) in tables[name]]
    if not holders:
        raise unknown("column", target, [c for c in all_columns(given) if not family_of(c)])
    if not column and len(holders) > 1:
        raise ChromindError(
            f"No column is called {target}, and {' and '.join(holders)} could each be a wide table "
            "of ratings. Name the columns of ratings with `wide=`."
        )
    tables = chosen_rows(chosen_rows(tables, **reading), where=scale)
    for name, table in tables.items():
        with blaming(name):
            tables[name], notes = without_practice(table, where=reading.get("where"), used=used)
        remarks += [f"{name}: {note}" for note in notes]
    return tables, column or target, remarks


def all_columns(tables: Tables) -> list[str]:
    """Each column once, in its first spelling."""
    spellings: dict[str, str] = {}
    for table in tables.values():
        spellings = {column_key(column): column for column in table} | spellings
    return list(spellings.values())


def _has_any(table: pd.DataFrame, patterns: Names) -> bool:
    return any(columns_fitting(pattern, list(table)) for pattern in as_list(patterns))


def _find_target(tables: Tables, target: str) -> tuple[str, Mapping[str, object]]:
    """The column to predict, if any. The target may also name one scale of a long table."""
    if any(target in table for table in tables.values()):
        return target, {}
    if spelt := [c for c in all_columns(tables) if column_key(c) == column_key(target)]:
        return spelt[0], {}
    for table in tables.values():
        answer = next(filter(names.is_answer, table.columns), None)
        for scale in (column for column in table if names.key_kind(column) == "scale"):
            if answer and level_key(target) in map(level_key, table[scale].unique()):
                return answer, {scale: target}
    return "", {}


def _long(
    table: pd.DataFrame, others: list[pd.DataFrame], target: str, wide: Names, where: Where
) -> pd.DataFrame:
    """A row for each rating. Key columns keep the user's names, which options may refer to."""
    pictures = [
        picture
        for other in others
        for column in other
        if names.key_kind(column) == "picture"
        for picture in other[column].dropna().unique()
    ]
    long = long_ratings(table, pictures, target, wide=wide, where=where)
    renamed = {names.key_kind(c): c for c in table if c not in long}
    return long.rename(
        columns=lambda c: c if c in table or c == target else renamed.get(names.key_kind(c), c)
    )
