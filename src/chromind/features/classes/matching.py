"""Two sets of pictures that differ in one feature and match in the others."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.features.batch import Measurement
from chromind.features.catalog import family_of
from chromind.features.classes.columns import (
    as_table,
    categories_in,
    columns_named,
    meant_as_numbers,
    measures_in,
    values_in,
    varying,
)
from chromind.io.display import Displayed
from chromind.io.files import PathLike, atomic_folder
from chromind.io.keys import key_codes, match_keys, picture_key
from chromind.io.pictures import find_pictures
from chromind.options import Count, Names, checked
from chromind.tables import TableOptions, TableSource, find_column, numbers_in, read_table

MAX_SET_SIZE = 500
WELL_MATCHED_SD = 0.25

_TOO_CLOSE_R = 0.7
_MOST_CATEGORIES = 50
_POOL_LIMIT = 3000
_STARTS = 8
_REWEIGHTINGS = 6


@dataclass(frozen=True, repr=False)
class MatchedSets(Displayed):
    """The result of `match_sets`.

    Attributes
    ----------
    table
        The chosen pictures: `file`, `class_<feature>` (1 low, 2 high) and the feature.
    balance
        A row a feature: its `role`, each set's mean, and their `difference_sd` in standard
        deviations of all the pictures. The role is `varied`, `matched`, or `follows` for one that
        is too closely tied to the varied feature to be matched. A category's mean is its share.
    incomplete
        The pictures that could not be chosen, as they lack a varied or matched value.
    """

    table: pd.DataFrame
    balance: pd.DataFrame
    incomplete: list[str]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        worst = self.balance.sort_values("difference_sd", key=abs, ascending=False)
        return f"two sets of {len(self.table) // 2} pictures", worst

    def copy_pictures(self, source: PathLike, target: PathLike) -> None:
        """Copy the chosen pictures from the folder that was measured into a new folder."""
        found = find_pictures(source)
        places = match_keys(self.table["file"].tolist(), list(found), picture_key)
        if absent := self.table["file"][places < 0].tolist():
            raise ChromindError(f"{source} lacks {abridged(absent)}. Name the folder you measured.")
        if Path(target).exists() and any(Path(target).iterdir()):
            raise ChromindError(f"{target} is not empty. Name a new folder for the pictures.")
        with atomic_folder(target) as scratch:
            for name in np.array(list(found))[places]:
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(found[name], scratch / name)


@checked
def match_sets(
    table: TableSource | Measurement,
    feature: str,
    size: Count | None = None,
    *,
    match_on: Names | None = None,
    rng: np.random.Generator | int = 0,
    **reading: Unpack[TableOptions],
) -> MatchedSets:
    """Choose pictures from the lowest and the highest third of a feature, alike in the rest.

    Parameters
    ----------
    table
        The result of `measure`, or a path or frame with a row for each picture, named in `file`.
    feature
        The column in which the sets differ.
    size
        Pictures in each set. The default is a tenth of the table, at most 40.
    match_on
        The columns, patterns or families to match. A column of labels is matched in the share of
        each. The default is every other measure but deep embeddings and those that correlate with
        `feature` beyond 0.7.
    rng
        A seed or a NumPy generator.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    MatchedSets
        The chosen pictures, and how well the sets are balanced.

    Examples
    --------
    >>> table = {"file": list("abcdef"), "x": [1, 2, 3, 4, 5, 6], "y": [0, 5, 2, 2, 5, 1]}
    >>> match_sets(table, "x", 1).table["file"].tolist()
    ['b', 'e']
    """
    frame = read_table(as_table(table), require=["file"], **reading)
    feature = find_column(frame.columns, feature)
    if match_on is None:
        others = [name for name in measures_in(frame) if family_of(name) != "deep"]
    else:
        others = columns_named(frame, match_on)
    labels = [name for name in others if name != feature and not meant_as_numbers(frame[name])]
    values = values_in(frame, [name for name in [feature, *others] if name not in labels])
    values = values.join([_shares(frame, name) for name in labels])
    values = varying(_once_each(values, frame["file"]))
    if feature not in values:
        raise ChromindError(f"{feature} is the same in every picture.")
    follows = values.corrwith(values[feature]).abs() > (_TOO_CLOSE_R if match_on is None else 2)
    roles = pd.Series(np.where(follows, "follows", "matched"), values.columns)
    roles[feature] = "varied"
    lacking = values.loc[:, roles != "follows"].isna()
    incomplete = frame["file"].iloc[values.index[lacking.any(axis=1)]].tolist()
    if len(incomplete) > len(values) - 2:
        raise ChromindError(
            f"Hardly a picture has every value, and {lacking.sum().idxmax()} has the most gaps. "
            "Name fewer columns with `match_on=`."
        )
    values = values[~lacking.any(axis=1)]

    rng = np.random.default_rng(rng)
    size = min(40, max(2, len(values) // 10)) if size is None else size
    pools = _pools(values[feature], size, rng)
    matched = varying(values.loc[:, roles == "matched"])
    scores = (matched - matched.mean()) / matched.std()
    candidates = [scores.loc[pool].to_numpy() for pool in pools]
    tries = (_balanced(candidates, size, rng) for _ in range(_STARTS))
    _, picks = min(tries, key=lambda found: found[0])
    low, high = (values.loc[np.sort(pool[pick])] for pool, pick in zip(pools, picks, strict=True))

    rows = [*low.index, *high.index]
    chosen = frame["file"].iloc[rows].to_frame().reset_index(drop=True)
    chosen[f"class_{feature}"] = np.repeat([1, 2], size)
    chosen[feature] = numbers_in(frame, feature, check_codes=False)[rows]
    balance = pd.DataFrame({"role": roles, "low": low.mean(), "high": high.mean()})
    balance["difference_sd"] = (balance["high"] - balance["low"]) / values.std()
    return MatchedSets(chosen, balance.reset_index(names="feature"), incomplete)


def _shares(frame: pd.DataFrame, column: str) -> pd.DataFrame:
    """A column of 0 and 1 for each label, whose mean in a set is that label's share."""
    labels = categories_in(frame, [column])[column].reset_index(drop=True)
    if labels.nunique() > _MOST_CATEGORIES:
        raise ChromindError(
            f"{column} has {labels.nunique():,} labels, and at most {_MOST_CATEGORIES} can be "
            "matched. Is it an identifier?"
        )
    return pd.get_dummies(labels, column, "=", dtype=float).where(labels.notna())


def _once_each(values: pd.DataFrame, files: pd.Series) -> pd.DataFrame:
    """A row for each picture. Rows for one picture must agree, since only one could be used."""
    if files.isna().any():
        raise ChromindError(f"Data row {files.isna().argmax() + 1:,} lacks its file.")
    pictures = key_codes(files, picture_key)
    repeated = pd.Series(pictures).duplicated().to_numpy()
    differs = repeated & ~pd.DataFrame(np.c_[pictures, values]).duplicated().to_numpy()
    if differs.any():
        raise ChromindError(
            f"{files.iloc[differs.argmax()]} has rows with different values. Choose one row for "
            "each picture with `where=`, average them first, or name the columns with `match_on=`."
        )
    return values[~repeated]


def _pools(values: pd.Series, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of the lowest and of the highest third. No value is in both."""
    if values.nunique() < 2:
        raise ChromindError(f"{values.name} is the same in all the pictures that have every value.")
    low_cut, high_cut = values.quantile([1 / 3, 2 / 3])
    low = values.index[(values <= low_cut) & (values < high_cut)]
    high = values.index[(values >= high_cut) & (values > low_cut)]
    # Where most pictures share the lowest or the highest value, they are that side.
    low, high = (side if len(side) else values.index[values == low_cut] for side in (low, high))
    most = min(len(low), len(high), MAX_SET_SIZE)
    if not 1 <= size <= most:
        raise ChromindError(
            f"A set can have at most {most} pictures here, not {size}: each comes from a third of "
            f"the pictures, and {MAX_SET_SIZE} is the limit."
        )
    return [rng.permutation(pool.to_numpy())[:_POOL_LIMIT] for pool in (low, high)]


def _balanced(
    pools: list[np.ndarray], size: int, rng: np.random.Generator
) -> tuple[float, list[np.ndarray]]:
    """The largest difference of means that is left, and the rows taken from each pool."""
    signed = [pools[0] / size, -pools[1] / size]  # so that the chosen rows sum to the difference
    picks = [rng.permutation(len(pool))[:size] for pool in pools]
    weights = np.ones(pools[0].shape[1])
    rounds = []
    for _ in range(_REWEIGHTINGS):
        _swap_while_better([pool * np.sqrt(weights) for pool in signed], picks)
        gaps = np.abs(signed[0][picks[0]].sum(axis=0) + signed[1][picks[1]].sum(axis=0))
        rounds.append((gaps.max(initial=0), [pick.copy() for pick in picks]))
        weights *= 0.5 + gaps / gaps.max(initial=1e-12)  # attend more to the worst features
    return min(rounds, key=lambda found: found[0])


def _swap_while_better(pools: list[np.ndarray], picks: list[np.ndarray]) -> None:
    """Exchange one chosen row at a time, to shorten the sum of all chosen rows."""
    total = pools[0][picks[0]].sum(axis=0) + pools[1][picks[1]].sum(axis=0)
    lengths = [np.square(pool).sum(axis=1) for pool in pools]
    improved = True
    while improved:
        improved = False
        for pool, pick, length in zip(pools, picks, lengths, strict=True):
            without = total - pool[pick]
            costs = np.square(without).sum(axis=1)[:, None] + 2 * without @ pool.T + length
            costs[:, pick] = np.inf
            place, row = np.unravel_index(costs.argmin(), costs.shape)
            if costs[place, row] < 0.999 * (total @ total) - 1e-12:
                pick[place], total, improved = row, without[place] + pool[row], True
