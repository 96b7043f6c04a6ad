"""Finding a column by the name that a person typed, and getting numbers out of it."""

from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.keys import as_typed, column_key
from chromind.options import checked
from chromind.tables.missing import NO_ANSWER, suspect_code, without_anchors


@checked
def find_column(columns: Iterable[str], name: Hashable) -> str:
    """The column that a typed name means. An unknown name is refused with the likely ones.

    Parameters
    ----------
    columns
        A table's columns.
    name
        The name in any letter case, with spaces or hyphens for underscores.

    Returns
    -------
    str
    """
    known = list(columns)
    if name in known:
        return known[known.index(name)]
    matches = [column for column in known if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise ChromindError(f"{name!r} could mean any of the columns {matches}. Spell it exactly.")
    if not matches:
        raise unknown("column", name, map(str, known))
    return matches[0]


@checked
def column_among(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of these columns that the table has, however it spells it.

    Parameters
    ----------
    table
        Any frame.
    names
        The names to look for, in snake case.

    Returns
    -------
    str or None
    """
    spelling = {column_key(column): column for column in table.columns}
    return next((spelling[name] for name in names if name in spelling), None)


def column_if_any(table: pd.DataFrame, name: str) -> str | None:
    """The column that `name` means, if the table has it."""
    known = column_key(name) in map(column_key, table.columns)
    return find_column(table.columns, name) if known else None


@checked
def numbers_in(table: pd.DataFrame, column: Hashable, *, check_codes: bool = True) -> np.ndarray:
    """A column as floats. A word, or a missing-value code such as -99, is refused with its cell.

    Parameters
    ----------
    table
        As `read_table` gives it. Its `attrs` remember the codes that `not_missing=` calls real.
    column
        The column's name.
    check_codes
        Whether to look for missing-value codes. Times and signals have none.

    Returns
    -------
    numpy.ndarray
        The numbers, NaN where a cell is empty.
    """
    cells = table[find_column(table.columns, column)]
    meanings = table.attrs.get("value_labels", {}).get(cells.name, {})
    if meanings:
        cells = cells.astype(object).replace({label: code for code, label in meanings.items()})
    elif not pd.api.types.is_numeric_dtype(cells):
        cells = without_anchors(cells)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    wrong = ~np.isfinite(values) & cells.notna().to_numpy()
    if wrong.any():
        # A column of decimal commas stays text for the sake of one odd cell: name that one.
        usual = cells.astype(str).str.fullmatch(r"[-+\d.,]*\d|(?i:na|nan|null)").to_numpy(bool)
        rows = np.flatnonzero(wrong & ~usual if (wrong & ~usual).any() else wrong)
        row = int(next((r for r in rows if NO_ANSWER.search(str(cells.iloc[r]))), rows[0]))
        cell, about = str(cells.iloc[row]), _labels_of(table, row, cells.name)
        remedy = f"{len(rows):,} cells are not numbers. Replace labels by their numbers"
        raise ChromindError(
            f"Column {column!r} should hold numbers, but {row_name(table, row)} has "
            f"{cell!r}{about}. {remedy if len(rows) > 1 else 'Correct that cell'}, leave such "
            "rows out with `where=`, or declare it with `missing=` if it means no answer."
        )
    declared = table.attrs.get("not_missing", ())
    real = [code for pattern, code in declared if fnmatchcase(column_key(column), pattern)]
    if check_codes and (found := suspect_code(values, real, meanings)):
        code, rest = found
        row, typed = int(np.argmax(values == code)), as_typed(code)
        about = _labels_of(table, row, cells.name)
        raise ChromindError(
            f"Column {column!r} runs from {rest.min():g} to {rest.max():g}, but "
            f"{row_name(table, row)}{about} has {typed}. If that means "
            f"no answer, give `missing={typed}`. If it is real, give `not_missing={typed}`. "
            "If it is a slip, correct it."
        )
    return values


def _labels_of(table: pd.DataFrame, row: int, column: Hashable) -> str:
    """Whose row it is, since the rows of a reshaped table are not those of the file."""
    labels = table.drop(columns=column).select_dtypes(exclude="floating").iloc[row, :3]
    about = ", ".join(f"{name} {as_typed(cell)[:40]}" for name, cell in labels.items())
    return f" ({about})" if about else ""


def row_name(table: pd.DataFrame, row: int) -> str:
    """A row as a message names it."""
    return f"data row {row + 1}" + " of those chosen" * table.attrs.get("rows_chosen", False)
