"""Keeping the rows that `where=` asks for."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.keys import as_typed, column_key, level_key
from chromind.options import as_list
from chromind.tables.columns import column_if_any

Where: TypeAlias = str | Iterable[str] | Iterable["Condition"] | Mapping[str, object] | None


class Condition(NamedTuple):
    """A column must hold one of the values, or with `negated` none of them."""

    column: str
    values: list[object]
    negated: bool = False

    def decides(self, column: str, label: object) -> bool:
        """Whether it says what becomes of the rows with this label, by naming it or all others."""
        named = {level_key(part) for value in self.values for part in as_typed(value).split(",")}
        return column_key(column) == column_key(self.column) and (
            not self.negated or level_key(label) in named
        )


def conditions(where: Where) -> list[Condition]:
    """The conditions in `"task=liking"`, `"hue!=red,blue"`, a list of those, or a dict."""
    if isinstance(where, Mapping):
        return [Condition(column, as_list(values) or [None]) for column, values in where.items()]
    parsed = []
    for text in as_list(where):
        if isinstance(text, Condition):
            parsed.append(text)
            continue
        parts = re.fullmatch(r"([^=]*[^=!<>])(!=|==?)(.*)", str(text), re.DOTALL)
        if not parts:
            raise ChromindError(
                f"`where=` takes COLUMN=VALUE, COLUMN=ONE,OTHER or COLUMN!=VALUE, not {text!r}."
            )
        parsed.append(Condition(parts[1].strip(), [parts[3]], parts[2] == "!="))
    return parsed


def rows_where(tables: list[pd.DataFrame], wanted: list[Condition]) -> list[pd.DataFrame]:
    """The rows of each table that meet every condition whose column it has."""
    keep = [np.ones(len(table), bool) for table in tables]
    for name, values, negated in wanted:
        cells = {
            index: table[column]
            for index, table in enumerate(tables)
            if (column := column_if_any(table, name)) is not None
        }
        if not cells:
            raise unknown("column", name, (str(column) for table in tables for column in table))
        distinct = [value for column in cells.values() for value in column.unique()]
        keys = _keys_among(values, {level_key(value): value for value in distinct}, name)
        for index, column in cells.items():
            codes, levels = pd.factorize(column, use_na_sentinel=False)
            keep[index] &= (
                np.array([level_key(level) in keys for level in levels])[codes] != negated
            )
            if not keep[index].any():
                raise ChromindError(
                    "No row meets every condition of `where=`. To keep several values of one "
                    f"column, write {name}=ONE,OTHER."
                )
    return [table if rows.all() else table[rows] for table, rows in zip(tables, keep, strict=True)]


def _keys_among(values: list[object], levels: Mapping[str, object], column: str) -> set[str]:
    """The keys of the values. Commas part several values, unless a cell is spelt that way."""
    keys = set()
    for value in values:
        for part in [value] if level_key(value) in levels else as_typed(value).split(","):
            if (key := level_key(part)) not in levels:
                number = pd.to_numeric(key, errors="coerce")  # the file's 0.50 was read as 0.5
                if pd.isna(number) or not isinstance(levels.get(key := level_key(number)), Real):
                    raise unknown(f"{column} called", part, map(as_typed, levels.values()))
            keys.add(key)
    return keys
