"""Tables that share more than their keys: parts of one table, or two versions of a column."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chromind.errors import ChromindError, abridged
from chromind.io.keys import level_key
from chromind.predict.data import names
from chromind.predict.data.join import Source


def stack_parts(tables: Mapping[str, pd.DataFrame], target: str) -> dict[str, pd.DataFrame]:
    """Tables with the same columns, such as a file for each person, become one."""
    alike: dict[frozenset[tuple[str, ...]], list[str]] = {}
    for name, table in tables.items():
        alike.setdefault(frozenset(map(names.words, table.columns)), []).append(name)
    stacked = {}
    for first, *others in alike.values():
        if not others:
            stacked[first] = tables[first]
            continue
        parts = [_spelt_like(tables[first], tables[name]) for name in (first, *others)]
        keys = [column for column in parts[0] if column != target and names.key_kind(column)]
        if not keys or pd.concat(part[keys].drop_duplicates() for part in parts).duplicated().any():
            raise ChromindError(
                f"{abridged([first, *others])} have the same columns, and rows with the same keys. "
                "Add a column that tells them apart, such as participant or scale, or rename the "
                "columns that differ in meaning."
            )
        stacked[f"{first} and {len(others)} more"] = pd.concat(parts, ignore_index=True)
    return stacked


def _spelt_like(model: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    spelling = {names.words(column): column for column in model}
    return table.rename(columns=lambda c: c if c in model else spelling[names.words(c)])


def disagreements(sources: Sequence[Source], used: Iterable[str]) -> list[str]:
    """A remark for each table whose own values for a used column are passed over."""
    wanted, remarks = set(map(names.words, used)), []
    first: dict[tuple[str, ...], tuple[Source, str]] = {}
    for source in sources:
        differing = []
        for column in source.table:
            if names.words(column) not in wanted or column in source.keys:
                continue
            owner, name = first.setdefault(names.words(column), (source, column))
            if owner is not source and not _agree(owner.cells(name), source.cells(column)):
                differing.append(column)
        if differing:
            remarks.append(
                f"{source.name} has other values for {abridged(differing)} than an earlier table, "
                "and they are not used. To use both, rename the columns."
            )
    return remarks


def _agree(cells: pd.Series, others: pd.Series) -> bool:
    if is_numeric_dtype(cells) and is_numeric_dtype(others):
        return np.allclose(cells.astype(float), others.astype(float), rtol=1e-3, equal_nan=True)
    return cells.map(level_key).equals(others.map(level_key))
