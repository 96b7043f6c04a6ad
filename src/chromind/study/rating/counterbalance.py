"""Sharing pictures out among contexts, so that no feature class goes with a context."""

import numpy as np
import pandas as pd

_MOST_KINDS = 300  # of picture, compared for a swap at once


def balanced_sets(classes: pd.DataFrame, count: int) -> np.ndarray:
    """A set from 0 to `count` - 1 for each row, even in size and in every column's classes.

    With one column, a class is split to within one picture. Several columns may allow no such
    split, so pictures are swapped between sets for as long as that brings them closer.
    """
    sets = np.arange(len(classes)) % count
    if not len(classes.columns):
        return sets
    member = pd.get_dummies(classes).to_numpy(float)
    sets[np.lexsort(member.T[::-1])] = sets.copy()
    while any(_swap(member, sets, a, b) for a in range(count) for b in range(a)):
        pass
    return sets


def _swap(member: np.ndarray, sets: np.ndarray, a: int, b: int) -> bool:
    """Make the swap that most lowers the sum of squared differences between two sets, if any."""
    ours, theirs = np.flatnonzero(sets == a), np.flatnonzero(sets == b)
    excess = member @ (member[ours].sum(axis=0) - member[theirs].sum(axis=0))
    ours = ours[np.argsort(-excess[ours], stable=True)[:_MOST_KINDS]]
    theirs = theirs[np.argsort(excess[theirs], stable=True)[:_MOST_KINDS]]
    unlike = 2 * (member[0].sum() - member[ours] @ member[theirs].T)
    gain = excess[ours, None] - excess[theirs] - unlike
    if not gain.size or gain.max() <= 0:
        return False
    first, second = np.unravel_index(gain.argmax(), gain.shape)
    sets[ours[first]], sets[theirs[second]] = b, a
    return True


def least_seen(
    seen: np.ndarray, cues: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """For each cue, the `count` stimuli with that cue that have been seen least.

    `seen` has a row for each stimulus and a column for each cue. Ties go to those seen least with
    this cue, and then to a stratified random sample. So people's subsets overlap in ever new ways.
    """
    chosen = []
    for cue in range(seen.shape[1]):
        own = rng.permutation(np.flatnonzero(cues == cue))
        tied = pd.DataFrame({"all": seen[own].sum(axis=1), "cue": seen[own, cue]})
        peers = tied.assign(stratum=strata[own]).groupby(["all", "cue", "stratum"])["all"]
        spread = (peers.cumcount() + rng.random(len(own))) / peers.transform("size")
        chosen.append(own[np.lexsort([spread, tied["cue"], tied["all"]])[:count]])
    return np.concatenate(chosen)
