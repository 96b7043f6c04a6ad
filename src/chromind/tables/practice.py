"""Practice trials are not data."""

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key
from chromind.options import Names, as_list
from chromind.tables.columns import column_among
from chromind.tables.selection import Where, conditions

_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0", "")


def without_practice(
    table: pd.DataFrame, *, where: Where = None, used: Names | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the rows that a true-or-false column `practice` marks, as a study's export has.

    Parameters
    ----------
    table
        As `read_table` gives it.
    where, used
        The user's conditions, and the columns that they named or pooled. If `practice` is among
        them, the user has decided, and every row stays.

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
    column = column_among(table, ["practice"])
    if column is None or "practice" in map(column_key, named):
        return table, []
    codes, found = pd.factorize(table[column], use_na_sentinel=False)
    flags = np.array([level_key(flag) for flag in found])
    if not np.isin(flags, _YES + _NO).all():  # hours of practice, or a condition
        return table, []
    if not (practice := np.isin(flags, _YES)[codes]).any():
        return table, []
    if practice.all():
        raise ChromindError(
            "Every row is a practice trial. To use them, give `where='practice=true'`."
        )
    kept = table[~practice].reset_index(drop=True)
    kept.attrs["rows_chosen"] = True
    return kept, [f"Practice trials were left out: {practice.sum():,}."]
