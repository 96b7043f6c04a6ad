"""Refusing to pool rows that may be different things."""

import re

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import as_typed, column_key, crossed_codes, key_codes
from chromind.options import Names, as_list, checked
from chromind.tables import names
from chromind.tables.columns import find_column

MAX_LABELS = 12
_ORDINAL = re.compile(r"\d+|[a-z]|[ivx]+|first|second|third|last")
_MIN_COPIES = 12  # fewer repeats may all agree by chance
_MIN_ITEMS = 4  # fewer pictures than this are conditions, not a sample of pictures


@checked
def refuse_unlike_rows(
    table: pd.DataFrame, keys: Names, *, known: Names = (), pool: Names | None = None
) -> None:
    """Refuse a table in which an unknown column of few labels splits the rows that would be pooled.

    Two questions or two languages are refused under any name. Blocks, trials, sessions, times,
    responses, and the attributes of a person or a picture are pooled.

    Parameters
    ----------
    table
        The rows to be analysed.
    keys
        The columns that name one observation, such as the participant and the picture. Rows that
        agree in all of them are about to be pooled.
    known
        Other columns that the analysis uses, such as the value and the predictors.
    pool
        Columns whose rows the user wants pooled, as in `pool="task"`.

    Examples
    --------
    >>> table = pd.DataFrame({"who": [1, 1, 2, 2], "block": [1, 2, 1, 2], "rating": [3, 4, 6, 5]})
    >>> refuse_unlike_rows(table, "who", known="rating")
    """
    keys = as_list(keys)
    passed = {column_key(name) for name in [*keys, *as_list(known), *as_list(pool)]}
    columns = [table[find_column(table.columns, key)] for key in keys]
    groups = crossed_codes(len(table), map(key_codes, columns))
    passed |= {column_key(name) for name in table if _numbers_repeats(name, table[name])}
    _refuse_questions_between_people(table, passed)
    if not len(table) or groups.max() + 1 == len(table):
        return
    pooled = _people_and_pictures(table, keys)
    pooled += [key_codes(table[name]) for name in table if column_key(name) in _keys(pool)]
    for name, cells in table.items():
        if column_key(name) in passed or names.is_outcome(name):
            continue
        labels = _few_labels(cells)
        if labels is None or any(_determines(unit, labels) for unit in pooled):
            continue
        if _splits(groups, labels, pd.api.types.is_numeric_dtype(cells)):
            same = f" for the same {' and '.join(map(str, keys))}" if keys else ""
            raise _unlike(cells, f"rows{same}")


def refuse_copied_rows(table: pd.DataFrame, keys: list[str], value: str) -> None:
    """Refuse repeats that are all exact copies, which would pass for answers without noise."""
    repeats = table[table.duplicated(keys, keep=False)]
    count = len(repeats.drop_duplicates(keys))
    if count < _MIN_COPIES or repeats[value].nunique() < 3:
        return
    if (
        count
        == len(repeats.drop_duplicates([*keys, value]))
        == len(repeats.astype(str).drop_duplicates())
    ):
        raise ChromindError(
            f"{len(repeats) - count:,} rows are exact copies of others, and no repeat for the same "
            f"{' and '.join(keys)} differs. Remove the copies or, if they are real trials, number "
            "them in a column called trial."
        )


def _unlike(cells: pd.Series, what: str) -> ChromindError:
    name, found = cells.name, [as_typed(cell) for cell in cells.dropna().unique()]
    return ChromindError(
        f"Column {name!r} tells apart {what} ({abridged(found)}), which may be different things. "
        f"Choose one, as in `where={f'{name}={found[0]}'!r}`, or analyse them as repeats of one "
        f"thing with `pool={name!r}`."
    )


def _people_and_pictures(table: pd.DataFrame, keys: list[str]) -> list[np.ndarray]:
    """The codes of each column of people or of pictures that an analysis will average over."""
    pictures = [name for name in table if names.is_picture(name)]
    # Beside another column of pictures, the items are those of a questionnaire.
    pictures = [name for name in pictures if not column_key(name).startswith("item")] or pictures
    return [
        codes
        for name in table
        if name not in keys and (names.is_person(name) or name in pictures)
        if (codes := key_codes(table[name].astype(str))).max() + 1 >= _MIN_ITEMS
        or names.is_person(name)
    ]


def _numbers_repeats(name: object, cells: pd.Series) -> bool:
    """Whether it counts blocks or trials. Blocks `1_liking` and `2_order` are two questions."""
    if not names.is_counter(name):
        return False
    labels = [column_key(label) for label in cells.dropna().unique()[:100]]
    wordings = {tuple(re.findall(r"[^\W\d_]{3,}", label)) for label in labels}
    is_numbered = len(wordings) == 1 and all(re.search(r"\d", label) for label in labels)
    return is_numbered or all(map(_ORDINAL.fullmatch, labels))


def _refuse_questions_between_people(table: pd.DataFrame, passed: set[str]) -> None:
    """Only its name tells a question that differs between people from their sex or age."""
    people = [key_codes(table[name]) for name in table if names.is_person(name)]
    for name, cells in table.items():
        if names.is_question(name) and column_key(name) not in passed and cells.nunique() > 1:
            labels = key_codes(cells)
            if labels.max() and any(_determines(person, labels) for person in people):
                raise _unlike(cells, "groups of people")


def _keys(columns: Names | None) -> set[str]:
    return {column_key(name) for name in as_list(columns)}


def _determines(unit: np.ndarray, labels: np.ndarray) -> bool:
    return bool(crossed_codes(len(unit), [unit, labels]).max() == unit.max())


def _few_labels(cells: pd.Series) -> np.ndarray | None:
    """The column's codes, if it holds a few labels that are not blocks or dates."""
    cells = cells.astype(str) if cells.dtype == object else cells
    distinct = cells.dropna().unique()
    # Questions may be many, but a column of many numbers is a measurement.
    may_be_measured = pd.api.types.is_numeric_dtype(cells) and not names.is_question(cells.name)
    most = MAX_LABELS * (1 if may_be_measured else 4)
    if not 0 < len(distinct) <= min(most, max(2, len(cells) // 2)):
        return None
    return None if all(map(names.is_numbered_repeat, distinct)) else key_codes(cells)


def _splits(groups: np.ndarray, labels: np.ndarray, numeric: bool) -> bool:
    """Whether repeated rows differ in their labels. Numbers must do so by design, not by chance."""
    width = labels.max() + 1
    counts = np.bincount(groups * width + labels, minlength=(groups.max() + 1) * width)
    counts = counts.reshape(-1, width)
    counts = counts[counts.sum(axis=1) > 1]
    split = counts[(counts > 0).sum(axis=1) > 1]
    if not numeric or not len(split):
        return len(split) > 0.05 * len(counts)
    balanced = (split.min(axis=1) >= 0.75 * split.max(axis=1)).sum()
    alike = np.unique(split, axis=0, return_counts=True)[1].max()
    return bool(max(balanced, alike) > 0.7 * len(counts))
