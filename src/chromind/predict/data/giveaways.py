"""Columns whose values show them to be another scale, parts of the ratings, or numbering."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chromind.features import family_of
from chromind.predict.data import names
from chromind.predict.data.join import Source, find_key

USUAL_LEVELS = 20  # text with more values than this is names, not categories
_SCALE_POINTS = 11


def is_other_scale(source: Source, column: str, target: str, ratings: np.ndarray) -> bool:
    """Whether a column beside the ratings looks like ratings on another scale."""
    if target not in source.table:
        return False
    if names.is_named_like(column, target, source.table.columns):
        return True
    cells = source.cells(column)
    if cells.nunique() < 2 or cells.notna().sum() < len(cells) / 2 or not is_numeric_dtype(cells):
        return False
    return _shares_scale(cells.astype(float), pd.Series(ratings))


def _shares_scale(cells: pd.Series, ratings: pd.Series) -> bool:
    points = set(ratings)
    if 3 <= len(points) <= _SCALE_POINTS and set(cells.dropna()) == points:
        return True
    # Mean ratings on two scales lie in the same part of it, well above zero, and agree.
    spread = ratings.std()
    return bool(
        ratings.min() >= 0
        and ratings.mean() > 2 * spread
        and abs(cells.mean() - ratings.mean()) < 1.5 * spread
        and 0.5 < cells.std() / spread < 2
        and cells.corr(ratings) > 0.5
    )


def _own_numbers(source: Source, target: str) -> pd.DataFrame:
    """The table's numbers, apart from keys, the target and the columns of `measure`."""
    numbers = source.table.select_dtypes("number")
    own = [c for c in numbers if c != target and not family_of(c) and not names.key_kind(c)]
    return numbers[own].astype(float)


def single_raters(source: Source, target: str, ratings: np.ndarray) -> set[str]:
    """Columns beside mean ratings that hold a rater each: together, they give the means."""
    numbers = _own_numbers(source, target).iloc[source.rows]
    whole = numbers.loc[:, (numbers.fillna(0) % 1 == 0).all()]
    by_prefix = whole.columns.groupby(whole.columns.map(lambda c: c.rstrip("0123456789")))
    unnamed = [c for c in whole if not names.is_judgment(c) and not is_numbering(source, c)]
    for columns in (unnamed, *by_prefix.values()):
        if len(columns) > 1 and _restates(ratings[:, None], whole[columns].mean(axis=1))[0]:
            return set(columns)
    return set()


def summaries(sources: Sequence[Source], target: str, ratings: np.ndarray) -> set[str]:
    """Columns, in any table, that hold the mean or the SD of each picture's single ratings."""
    place = find_key(sources, "picture")
    if place is None:
        return set()
    by_picture = pd.Series(ratings).groupby(place[0].cells(place[1]))
    statistics = by_picture.agg(["mean", "std"])
    if (statistics["std"] > 0).mean() < 0.5:
        return set()
    first = by_picture.apply(lambda own: own.index[0]).to_numpy()
    found: set[str] = set()
    for source in sources:
        numbers = _own_numbers(source, target).iloc[source.rows[first]]
        for _, values in statistics.items():
            found.update(numbers.columns[_restates(numbers.to_numpy(), values)])
    return found


def _restates(columns: np.ndarray, values: pd.Series) -> np.ndarray:
    """Which columns hold these values in most rows, in full or rounded."""
    rounded = (values.to_numpy().round(decimals)[:, None] for decimals in range(1, 7))
    return np.max([(abs(columns - each) < 1e-6).mean(axis=0) for each in rounded], axis=0) > 0.5


def is_numbering(source: Source, column: str) -> bool:
    """Whether a column counts its table's rows off, which says how someone sorted them."""
    cells = source.table[column]
    if cells.dtype.kind not in "iu" or len(cells) <= USUAL_LEVELS or cells.min() not in (0, 1):
        return False
    return cells.is_unique and cells.max() < 1.2 * len(cells)
