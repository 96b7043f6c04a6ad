"""Finding a column by the name that a person typed, and getting numbers out of it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.keys import column_key


def find_column(columns: Iterable[str], name: str) -> str:
    """The column that `name` means, among a table's columns."""
    known = list(columns)
    if name in known:
        return name
    matches = [column for column in known if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise ChromindError(f"{name!r} could mean any of the columns {matches}. Spell it exactly.")
    if not matches:
        raise unknown("column", name, map(str, known))
    return matches[0]


def column_among(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of these columns that the table has, however it spells it."""
    spelling = {column_key(column): column for column in table.columns}
    return next((spelling[name] for name in names if name in spelling), None)


def numbers_in(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, NaN where empty. Anything but a finite number is named in an error."""
    cells = table[column]
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    wrong = ~np.isfinite(values) & cells.notna().to_numpy()
    if wrong.any():
        # A column of decimal commas stays text for the sake of one odd cell: name that one.
        odd = wrong & ~cells.astype(str).str.fullmatch(r"[-+\d.,]*\d|(?i:na|nan)").to_numpy(bool)
        row = int(np.argmax(odd if odd.any() else wrong))
        raise ChromindError(
            f"Column {column!r} should hold numbers, but data row {row + 1} has "
            f"{str(cells.iloc[row])!r}. Correct that cell or leave it empty."
        )
    return values
