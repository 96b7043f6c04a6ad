"""Telling rows of totals, means and SDs from data that only sound or look like them."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.keys import as_typed, column_key
from chromind.tables.selection import Condition

_ANY = r"(grand |overall |sub)?"
# Each statistic, as pandas names it, and what people call it.
_STATISTICS = {
    "sum": rf"{_ANY}totals?|sum(me|a)?|gesamt|合计|合計",
    "mean": rf"{_ANY}(mean|average|total)|avg|m|all|overall|mittelwert|moyenne",
    "std": r"s\.?d|std|st(d|andard)?\.? ?dev(iation)?",
    "sem": r"sem?|st(d|andard)?\.? ?err(or)?",
    "var": r"var(iance)?",
    "median": r"median",
    "min": r"min(imum)?",
    "max": r"max(imum)?",
    "count": r"n|count|total",
}
_LABEL = rf"(?:{'|'.join(_STATISTICS.values())})[.:]?"
# These may also be a person, a sex or a size, so their names alone raise no doubt.
_ORDINARY = re.compile(r"all|overall|m|n|sem?|var|count|min(imum)?|max(imum)?", re.I)
_CODE = r"\d|\.\w"
_SPREADSHEET_ROWS = 100_000  # a longer table is a recording
_CHECKED = 20  # rows with one label, and rows at the foot of the table


def is_statistic(name: object) -> bool:
    """Whether a heading has a word such as mean or SD in it."""
    return any(re.fullmatch(_LABEL, word) for word in column_key(name).split("_"))


def summary_rows(table: pd.DataFrame, where: Collection[Condition]) -> np.ndarray:
    """Which rows surely summarise the others. A row that may or may not do so is refused.

    Rows that the user keeps or leaves out by name, with `where`, are not judged.
    """
    words, numbers = table.select_dtypes("str"), table.select_dtypes("number")
    dropped = np.zeros(len(table), bool)
    if len(table) > 2 and words.empty and not numbers.empty:
        words, numbers = _numbers_as_names(numbers)
    for name in words if len(table) > 2 and not numbers.empty else ():
        cells, doubts = words[name], {}
        for rows, is_sure in _candidates(cells, words.drop(columns=name), numbers):
            label = as_typed(cells.iloc[rows[0]])
            if any(condition.decides(name, label) for condition in where):
                continue
            if is_sure:
                dropped[rows] = True
            else:
                doubts[label] = rows[0]
        if doubts:
            found = ",".join(doubts)
            raise ChromindError(
                f"data row {min(doubts.values()) + 1} ({name} {found or 'empty'}) may be a summary "
                f"of other rows. If so, delete it or give `where={f'{name}!={found}'!r}`. If it "
                "is data, give it a name like the others'."
            )
    return dropped


def _numbers_as_names(numbers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """In a table without text, the first column that numbers every row but those at the foot."""
    last = numbers.iloc[-1]
    for name in last.index[last.isna()]:
        given = numbers[name].dropna()
        if len(given) and given.index[-1] == len(given) - 1 and not (given % 1).any():
            return numbers[[name]].astype("str"), numbers.drop(columns=name)
    if len(numbers) <= _SPREADSHEET_ROWS:
        _refuse_bare_means(numbers)
    return numbers[[]], numbers


def _refuse_bare_means(numbers: pd.DataFrame) -> None:
    """No cell sets such a row apart, so it must agree in far more digits than chance would."""
    for row in range(max(len(numbers) - 3, 2), len(numbers)):  # SDs and counts may follow it
        values, above = numbers.iloc[row].dropna(), numbers[:row]
        if _agreement(values, above, "mean") == 1:
            steps = 10.0 ** -values.map(_decimals)
            if (steps / above.std()).clip(upper=1).prod() < 1e-6:
                raise ChromindError(
                    f"data row {row + 1} holds the means of the rows above it. If it is a summary, "
                    "delete it and any others. If it is data, add a column that names the rows."
                )


def _candidates(
    cells: pd.Series, others: pd.DataFrame, numbers: pd.DataFrame
) -> Iterator[tuple[np.ndarray, bool]]:
    """The rows of each label that may be a summary, and whether that is sure.

    A sure one is at the foot, has a statistic's name and its numbers, and gives one more sign:
    its name is unlike the others, another summary is beside it, or the numbers are totals.
    """
    labelled = cells.str.fullmatch(_LABEL, case=False).to_numpy(bool, na_value=False)
    odd = _are_codes(cells[~labelled])
    for _, column in others.items() if labelled.any() and not odd else ():
        # A colour named Average has a hex code of its own, which no summary has.
        codes = pd.factorize(column)[0]
        labelled = labelled & ((codes < 0) | np.isin(codes, codes[~labelled]))
    if (~labelled).sum() < 2:
        return
    if not labelled[-1] and (count := _nameless_summaries(cells, others, numbers)):
        yield from ((np.array([row]), False) for row in range(len(cells) - count, len(cells)))
    foot = len(cells) - int(np.argmin(labelled[::-1]))
    groups = {
        label: np.flatnonzero(labelled & (cells == label)) for label in cells[labelled].unique()
    }
    held = {
        label: _shared_statistic(label, rows, labelled, others, numbers)
        for label, rows in groups.items()
    }
    several = cells[foot:].nunique() > 1
    for label, rows in groups.items():
        at_foot, fits = rows[0] >= foot, held[label] is not None
        beside = at_foot and several
        if at_foot and fits and beside and (odd or all(held.values())):
            yield rows, True
        elif _ORDINARY.fullmatch(label.rstrip(".:")):
            if at_foot and odd and (fits or beside):
                yield rows, False
        elif at_foot and fits and (odd or held[label] == "sum"):
            yield rows, True
        elif odd or beside or (fits and (at_foot or len(rows) > 2 or rows[0] == 0)):
            yield rows, False


def _are_codes(cells: pd.Series) -> bool:
    """Whether they are codes or files, such as `p1` and `a.jpg`, among which a word stands out."""
    return bool(cells.head(1000).dropna().str.contains(_CODE).mean() >= 0.8)


def _shared_statistic(
    label: str, rows: np.ndarray, labelled: np.ndarray, others: pd.DataFrame, numbers: pd.DataFrame
) -> str | None:
    """The statistic that these rows all hold, of the rows like them or of the rows just above."""
    named = [k for k, names in _STATISTICS.items() if re.fullmatch(f"({names})[.:]?", label, re.I)]
    run, kind = np.cumsum(labelled), None
    for row in rows[:_CHECKED]:
        filled, values = others.iloc[row].dropna(), numbers.iloc[row].dropna()
        alike = ~labelled & (others[filled.index] == filled).all(axis=1).to_numpy()
        above = alike & (run == run[:row][~labelled[:row]].max(initial=-1))
        parts = [numbers[alike], numbers[above]]
        kind = next((k for k in named for part in parts if _agreement(values, part, k) > 0.5), None)
        if kind is None:
            break
    return kind


def _agreement(row: pd.Series, rest: pd.DataFrame, statistic: str) -> float:
    """The share of the row's numbers that are this statistic of `rest`, as they were rounded."""
    rest = rest[row.index]
    rounding = [0.5001 * 10.0 ** -_decimals(value) for value in row]
    fits = np.isclose(row, getattr(rest, statistic)(), rtol=1e-9, atol=rounding)
    if statistic not in ("sum", "count"):  # a constant is its own mean, and so proves nothing
        fits = fits[rest.max() > rest.min()]
    return float(fits.mean()) if len(fits) and len(rest) > 1 else 0


def _decimals(value: float) -> int:
    return len(np.format_float_positional(value).partition(".")[2])


def _nameless_summaries(cells: pd.Series, others: pd.DataFrame, numbers: pd.DataFrame) -> int:
    """How many rows at the foot, with no name or one in another language, hold means or sums."""
    foot = cells.tail(_CHECKED)
    named = foot.str.contains(_CODE) if _are_codes(cells) else foot.notna()
    count = int(np.argmax(named.to_numpy(bool, na_value=False)[::-1]))
    if not count or cells[:-count].hasnans or others.tail(count).notna().any(axis=None):
        return 0
    rows = [row.dropna() for _, row in numbers.tail(count).iterrows()]
    return count * any(
        _agreement(row, numbers[:-count], statistic) == 1
        for row in rows
        if len(row) + sum(map(_decimals, row)) > 2  # too many digits for chance
        for statistic in ("sum", "mean")
    )
