"""Practice trials are not data, nor are the rows of people whom a study excludes."""

import re

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key
from chromind.options import Names, as_list, checked
from chromind.tables.selection import Where, conditions

_YES, _NO = ("true", "yes", "y", "1"), ("false", "no", "n", "0", "")
_PRACTICE = r"(practi[cs]e|warm_?up)(_?(trial|block|phase|round)s?)?"
_MARKS = {
    re.compile(rf"(is_?)?{_PRACTICE}"): "Practice trials",
    re.compile(r"(is_?)?excluded?"): "Rows marked as excluded",
}
_MOST_PHASES = 48
_PHASE = re.compile(rf"{_PRACTICE}_?\d*")


@checked
def without_practice(
    table: pd.DataFrame, *, where: Where = None, used: Names | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Leave out the rows that a true-or-false column `practice` or `excluded` marks, as in exports.

    Rows with the label `practice` in another column, such as `phase`, are refused.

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
    decided, notes = set(map(column_key, named)), []
    for mark in [name for name in table if column_key(name) not in decided]:
        rows = next((text for name, text in _MARKS.items() if name.fullmatch(column_key(mark))), "")
        if not rows or not (marked := _marked(table[mark])).any():
            continue
        if marked.all():
            raise ChromindError(
                f"Every row is marked as {mark}. To use them, give `where='{mark}=true'`."
            )
        table = table[~marked].reset_index(drop=True)
        table.attrs["rows_chosen"] = True
        notes.append(f"{rows} were left out: {marked.sum():,}.")
    if not any("practi" in name for name in decided):
        for name, cells in table.select_dtypes(["str", "object", "category"]).items():
            if column_key(name) not in decided:
                _refuse_practice_phase(cells)
    return table, notes


def _marked(cells: pd.Series) -> np.ndarray:
    codes, found = pd.factorize(cells, use_na_sentinel=False)
    flags = np.array([level_key(flag) for flag in found])
    is_flag = np.isin(flags, _YES + _NO).all()  # and not hours of practice, or a condition
    return np.isin(flags, _YES if is_flag else ())[codes]


def _refuse_practice_phase(cells: pd.Series) -> None:
    """The label may also name a group or a condition, so its rows are not dropped unasked."""
    labels = cells.dropna().astype("str").unique()
    if not 1 < len(labels) <= _MOST_PHASES:
        return
    if found := ",".join(label for label in labels if _PHASE.fullmatch(column_key(label))):
        raise ChromindError(
            f"Column {cells.name!r} marks some rows as {found}. Leave them out with "
            f"`where={f'{cells.name}!={found}'!r}`, or keep them with `pool={cells.name!r}`."
        )
