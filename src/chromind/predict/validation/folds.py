"""Splitting ratings so that nothing which is held out also appears in training."""

from dataclasses import dataclass

import numpy as np

from chromind.predict.data.inputs import combinations

_CROSSED_FOLDS = 5
_ENOUGH_GROUPS = 20  # a bootstrap of fewer gives intervals that are too narrow

Split = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows


@dataclass(frozen=True)
class Folds:
    """Splits in which every rating is tested once.

    Attributes
    ----------
    groupings
        The codes that intervals resample. No split has the first on both sides.
    """

    splits: list[Split]
    groupings: list[np.ndarray]


def stratified_group_folds(
    groups: np.ndarray, values: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """A fold for each row. Groups stay whole, and each fold gets low and high ones alike.

    scikit-learn's `StratifiedGroupKFold` needs classes. Here the groups are sorted by their mean,
    and each run of `folds` groups is shared among the folds at random.
    """
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    folds = min(folds, len(sizes))
    means = np.bincount(members, values) / sizes
    order = np.lexsort((rng.random(len(sizes)), means.round(9)))
    rounds = rng.permuted(np.tile(np.arange(folds), (-(-len(sizes) // folds), 1)), axis=1)
    fold_of = np.empty(len(sizes), int)
    fold_of[order] = rounds.ravel()[: len(sizes)]
    return fold_of[members]


def make_folds(
    pictures: np.ndarray,
    groups: np.ndarray | None,
    values: np.ndarray,
    folds: int,
    rng: np.random.Generator,
) -> Folds:
    """Hold out pictures and, if given, groups.

    Where the two are crossed, as pictures and participants are, a split tests some groups on
    some pictures, and trains on the other groups' ratings of the other pictures.
    """
    if groups is None or lies_within(groups, pictures):
        groupings = [pictures]
    elif lies_within(pictures, groups):
        groupings = [groups]
    else:
        groupings, folds = [pictures, groups], min(folds, _CROSSED_FOLDS)
    assigned = np.array(
        [stratified_group_folds(codes, values, folds, rng) for codes in groupings]
    ).T
    splits = [
        (
            np.flatnonzero((assigned != cell).all(axis=1)),
            np.flatnonzero((assigned == cell).all(axis=1)),
        )
        for cell in np.unique(assigned, axis=0)
    ]
    if groupings[0] is groups and groups.max() + 1 < _ENOUGH_GROUPS:
        groupings.append(pictures)
    return Folds(splits, groupings)


def lies_within(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether all the rows that share an `inner` code share an `outer` one."""
    return len(combinations(inner, outer)[0]) == len(np.unique(inner))
