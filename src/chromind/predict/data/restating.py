"""Columns, in any table, that restate the ratings: scaled, ranked, banded or averaged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from chromind.features import family_of
from chromind.predict.data import names
from chromind.predict.data.giveaways import USUAL_LEVELS
from chromind.predict.data.join import Source

SAME, SUSPECT = 0.99, 0.9  # correlations with the ratings that no feature reaches, and few do
_EXACT, _MOST_STEPS = 0.998, 11
_BEYOND_CHANCE = 2.5  # standard errors of a correlation
_OF_THE_NOISE, _FEWEST_UNITS = 0.1, 8


def likeness_to_ratings(
    source: Source, target: str, ratings: np.ndarray, keys: Sequence[np.ndarray | None]
) -> pd.Series:
    """For each column that `measure` did not write, its largest |r| with a form of the ratings.

    It is 1 where the column is certainly made from them. `keys` are the codes of the pictures, the
    raters and the contexts, where they are known.
    """
    pictures, raters, _ = keys
    columns = _as_numbers(source, target, ratings)
    if columns.empty:
        return pd.Series(dtype=float)
    y = pd.Series(ratings)
    forms = [y] if raters is None else [y, _z_within(y, raters), y - _mean_within(y, raters)]
    likeness = pd.Series(0.0, columns.columns)
    for units, own in _by_unit(columns, source.rows, pictures, raters):
        if len(own) == len(y):  # one rating a row, which noise alone keeps from any feature
            found = [_likeness(own, form.groupby(units).mean()) for form in forms]
        else:
            statistics = [y.groupby(units).agg(how) for how in ("median", "std", "sum")]
            statistics += [form.groupby(units).mean() for form in forms]
            found = [_likeness(own, each).eq(1) for each in statistics]
            found += [_is_multiple(own, (y > cut).groupby(units).mean()) for cut in _cuts(y)]
            if units is raters:  # amplitudes may differ between people just as their ratings do
                varies = columns.iloc[source.rows].groupby(raters).nunique().max() > 1
                found = [each & ~varies for each in found]
            elif units is source.rows:
                found += [_follows_noise(own, form, units, keys) for form in forms]
        likeness = pd.concat([likeness, *found], axis=1).astype(float).max(axis=1)
    return likeness


def _as_numbers(source: Source, target: str, ratings: np.ndarray) -> pd.DataFrame:
    """The table's columns, with each label replaced by the mean of its ratings."""
    table = source.table
    own = [c for c in table if c != target and not family_of(c)]
    own = [c for c in own if names.key_kind(c) in (None, "context")]
    numbers = table[own].select_dtypes(["number", "bool"]).astype(float)
    most = min(USUAL_LEVELS, len(np.unique(source.rows)) / 3)
    labels = {
        c: table[c].map(pd.Series(ratings).groupby(source.cells(c)).mean()).astype(float)
        for c in own
        if c not in numbers and table[c].nunique() <= most
    }
    return numbers.assign(**labels).reset_index(drop=True)


def _by_unit(
    columns: pd.DataFrame, rows: np.ndarray, *keys: np.ndarray | None
) -> Iterator[tuple[np.ndarray, pd.DataFrame]]:
    """The columns by the table's own rows, and their means by each key that joins several rows."""
    used, first, place = np.unique(rows, return_index=True, return_inverse=True)
    yield rows, columns.iloc[used]
    for codes in (codes for codes in keys if codes is not None):
        if codes.max() + 1 < len(used) and (codes[first][place] == codes).all():
            yield codes, columns.iloc[used].groupby(codes[first]).mean()


def _mean_within(values: pd.Series, codes: np.ndarray) -> pd.Series:
    return values.groupby(codes).transform("mean")


def _z_within(values: pd.Series, codes: np.ndarray) -> pd.Series:
    return (values - _mean_within(values, codes)) / values.groupby(codes).transform("std")


def _correlations(columns: pd.DataFrame, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each column's r over the rows that both have, or 0; and the number of those rows."""
    X, y = columns.to_numpy(), values.to_numpy()[:, None]
    both = np.isfinite(X) & np.isfinite(y)
    n = both.sum(axis=0)
    with np.errstate(all="ignore"):
        a, b = (np.where(both, v - np.where(both, v, 0).sum(axis=0) / n, 0) for v in (X, y))
        return np.nan_to_num((a * b).sum(axis=0) / np.sqrt((a**2).sum(0) * (b**2).sum(0))), n


def _likeness(columns: pd.DataFrame, values: pd.Series) -> pd.Series:
    values = values.round(9)
    r, n = _correlations(columns, values)
    rho, _ = _correlations(columns.rank(), values.rank())
    clear = np.abs(rho) * np.sqrt(np.maximum(n - 1, 0)) > _BEYOND_CHANCE
    found = np.minimum(np.maximum(np.abs(r), np.abs(rho)), SAME) * clear
    for index in np.flatnonzero(clear & (np.abs(rho) > 0.25)):
        column = (columns.iloc[:, index] * np.sign(rho[index])).round(9)
        if _rises_with(column, values, abs(rho[index])):
            found[index] = 1
    return pd.Series(found, columns.columns)


def _cuts(ratings: pd.Series) -> np.ndarray:
    """Where ratings may have been split into low and high: at any step of a scale, or midway."""
    steps = np.unique(ratings)
    return (
        steps[:-1]
        if len(steps) <= _MOST_STEPS
        else np.append(steps[[0, -1]].mean(), ratings.median())
    )


def _is_multiple(columns: pd.DataFrame, shares: pd.Series) -> pd.Series:
    """Whether a column is these shares, or their counts. A coarse share fits ranks too easily."""
    r, n = _correlations(columns, shares)
    return pd.Series(
        (np.abs(r) > _EXACT) & (n >= _FEWEST_UNITS) & (shares.nunique() > 2), columns.columns
    )


def _rises_with(column: pd.Series, values: pd.Series, rho: float) -> bool:
    """Whether one is a rising function of the other, or both are roundings of one number."""
    low, high = values.groupby(column).agg(["min", "max"]).dropna().to_numpy().T
    steps = low[1:] - high[:-1]
    return (steps >= 0).all() and ((steps > 0).all() or (low == high).all() or rho > 0.95)


def _follows_noise(
    columns: pd.DataFrame, ratings: pd.Series, units: np.ndarray, keys: Sequence[np.ndarray | None]
) -> pd.Series:
    """Whether a column follows the mean ratings far more closely than their own error allows."""
    residuals = ratings
    for codes in (units, *keys, units):
        if codes is not None:
            residuals = residuals - _mean_within(residuals, codes)
    groups = ratings.groupby(units)
    r, n = _correlations(columns, groups.mean().round(9))
    close = pd.Series(False, columns.columns)
    raters = np.zeros(len(units), int) if keys[1] is None else keys[1]
    for index in np.flatnonzero((np.abs(r) > SUSPECT) & (n >= _FEWEST_UNITS)):
        # Raters' own slopes on a real feature move the means along it, and so are no such error.
        x = columns.iloc[:, index].loc[units].reset_index(drop=True)
        x -= _mean_within(x, raters)
        slopes = (_mean_within(x * residuals, raters) / _mean_within(x**2, raters)).fillna(0)
        error = ((residuals - slopes * x) ** 2).mean() * (1 / groups.size()).mean()
        close.iloc[index] = (1 - r[index] ** 2) * groups.mean().var() < _OF_THE_NOISE * error
    return close
