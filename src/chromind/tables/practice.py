"""Practice trials are not data, nor are the rows of people whom a study excludes."""

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key
from chromind.options import Names, as_list
from chromind.tables.columns import column_among
from chromind.tables.selection import Where, conditions

_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0", "")
_MARKS = {"practice": "Practice trials", "excluded": "Rows marked as excluded"}


def without_practice(
    table: pd.DataFrame, *, where: Where = None, used: Names | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the rows that a true-or-false column `practice` or `excluded` marks, as in exports.

    Parameters
    ----------
    table
        As `read_table` gives it.
    where, used
        The user's conditions, and the columns that they named or pooled. If such a column is among
        them, the user has decided, and its rows stay.

    Returns
    -------
    table : pandas.DataFrame
    notes : list of str
        How many rows were left out, if any.

    Examples
    --------
    >>> table = pd.DataFrame({"practice": [True, False], "rating": [3, 6]})
    >>> without_practice(table)[0]["rating"].tolist()
    [6]
    """
    named = [*as_list(used), *(condition.column for condition in conditions(where))]
    notes = []
    for mark, rows in _MARKS.items():
        if mark in map(column_key, named) or not (marked := _marked(table, mark)).any():
            continue
        if marked.all():
            raise ChromindError(
                f"Every row is marked as {mark}. To use them, give `where='{mark}=true'`."
            )
        table = table[~marked].reset_index(drop=True)
        table.attrs["rows_chosen"] = True
        notes.append(f"{rows} were left out: {marked.sum():,}.")
    return table, notes


def _marked(table: pd.DataFrame, mark: str) -> np.ndarray:
    if column := column_among(table, [mark]):
        codes, found = pd.factorize(table[column], use_na_sentinel=False)
        flags = np.array([level_key(flag) for flag in found])
        if np.isin(flags, _YES + _NO).all():  # and not hours of practice, or a condition
            return np.isin(flags, _YES)[codes]
    return np.zeros(len(table), bool)
