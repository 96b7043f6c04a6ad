"""Telling rows of totals, means and SDs from data that only sound or look like them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import column_key

_PLAIN = (
    r"(grand |overall |sub)?(totals?|mean|average)|sum(me|a)?|avg|median|variance|gesamt|合计|合計"
    r"|mittelwert|moyenne|s\.?d|st(d|andard)?\.? ?(dev(iation)?|err(or)?)|std"
)
# These may also be a person, a sex or a size, so only their numbers can make them summaries.
_SHORT = r"m|n|sem?|var|count|min(imum)?|max(imum)?"
_LABEL = rf"(?:{_PLAIN}|{_SHORT})[.:]?"
_CHECKED = 20  # rows with one label, and rows at the foot of the table


def summary_rows(table: pd.DataFrame, filtered: Collection[str] = ()) -> np.ndarray:
    """Which rows surely summarise the others. A row that may or may not do so is refused.

    A sure one has a summary's label and its numbers, and one more sign: the label is unlike the
    others in its column, it has another summary beside it, or the numbers are totals.
    `filtered` has the keys of columns in which the user chooses rows, and settles such doubts.
    """
    words, numbers = table.select_dtypes("str"), table.select_dtypes("number")
    dropped = np.zeros(len(table), bool)
    if len(table) < 3 or numbers.empty:
        return dropped
    for name, cells in words.items():
        labelled = cells.str.fullmatch(_LABEL, case=False).to_numpy(bool, na_value=False)
        if (~labelled).sum() < 2:
            continue
        others, doubts = words.drop(columns=name), []
        groups = [np.flatnonzero(cells == label) for label in cells[labelled].unique()]
        kinds = [_shared_statistic(numbers, others, rows, labelled) for rows in groups]
        foot = len(table) - int(np.argmin(labelled[::-1]))
        for rows, kind in zip(groups, kinds, strict=True):
            plain = bool(re.fullmatch(rf"(?:{_PLAIN})[.:]?", cells.iloc[rows[0]], re.I))
            odd, at_foot = _are_codes(cells[~labelled]), rows[0] >= foot
            beside = at_foot and cells[foot:].nunique() > 1
            if kind and at_foot and ((beside and all(kinds)) or (plain and (odd or kind == "sum"))):
                dropped[rows] = True
            elif plain and (odd or beside or (kind and (at_foot or len(rows) > 2 or not rows[0]))):
                doubts.append(rows[0])
            elif kind and beside and odd:
                dropped[rows] = True
        if len(table) - foot == 0 and _has_nameless_summary(numbers, cells, others):
            doubts.append(len(table) - 1)
        if doubts and column_key(name) not in filtered:
            found = ",".join(cells.iloc[doubts].fillna(""))
            raise ChromindError(
                f"data row {doubts[0] + 1} ({name} {found or 'empty'}) may be a summary of other "
                f"rows. If so, delete it or give `where={f'{name}!={found}'!r}`. If it is data, "
                "give it a name like the others'."
            )
    return dropped


def _are_codes(cells: pd.Series) -> bool:
    """Whether all are codes or files, such as `p1` and `a.jpg`, among which a word stands out."""
    return bool(cells.dropna().head(1000).str.contains(r"\d|\.\w").mean() > 0.8)


def _shared_statistic(
    numbers: pd.DataFrame, others: pd.DataFrame, rows: np.ndarray, labelled: np.ndarray
) -> str | None:
    """The statistic that these rows all hold, of the rows like them or of the rows above."""
    kind = None
    for row in rows[:_CHECKED]:
        filled = others.iloc[row].dropna()
        alike = ~labelled & (others[filled.index] == filled).all(axis=1).to_numpy()
        run = np.cumsum(labelled)
        above = ~labelled & (run == run[:row][~labelled[:row]].max(initial=-1))
        kind = _statistic(numbers.iloc[row], numbers[alike]) or _statistic(
            numbers.iloc[row], numbers[alike & above]
        )
        if kind is None:
            break
    return kind


def _statistic(row: pd.Series, rest: pd.DataFrame, share: float = 0.5) -> str | None:
    """The statistic of `rest` that the row holds, as rounded, in over that share of its cells."""
    shown = row.dropna()
    rest = rest[shown.index]
    varies = rest.max() > rest.min()  # a constant equals its own mean, and so proves nothing
    if len(rest) < 2 or shown.empty:
        return None
    rounding = [0.5001 * 10.0 ** -_decimals(value) for value in shown]
    sd = rest.std()
    statistics = {
        "sum": rest.sum(),
        "mean": rest.mean(),
        "sd": sd,
        "population sd": rest.std(ddof=0),
        "variance": sd**2,
        "se": sd / rest.count() ** 0.5,
        "median": rest.median(),
        "min": rest.min(),
        "max": rest.max(),
        "n": rest.count(),
    }
    for kind, values in statistics.items():
        fits = np.isclose(shown, values, rtol=1e-9, atol=rounding)
        fits = fits if kind in ("sum", "n") else fits[varies]
        if len(fits) and fits.mean() > share:
            return kind
    return None


def _decimals(value: float) -> int:
    return len(np.format_float_positional(value).partition(".")[2])


def _has_nameless_summary(numbers: pd.DataFrame, cells: pd.Series, others: pd.DataFrame) -> bool:
    """Whether rows at the foot, with no name or one in another language, hold the means or sums."""
    foot = cells.tail(_CHECKED)
    coded = foot.str.contains(r"\d|\.\w") if _are_codes(cells) else foot.notna()
    count = int(np.argmax(coded.to_numpy(bool, na_value=False)[::-1]))
    if not count or cells[:-count].hasnans or others.tail(count).notna().any(axis=None):
        return False
    return any(
        _statistic(row, numbers[:-count], 0.99) in ("sum", "mean")
        for _, row in numbers.tail(count).iterrows()
        if row.count() + sum(map(_decimals, row.dropna())) > 2  # too many digits for chance
    )
