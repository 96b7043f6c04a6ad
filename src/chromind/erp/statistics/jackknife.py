"""Fractional-area latencies of grand averages, with errors by the jackknife.

One person's latency is too noisy to test. Miller, Patterson and Ulrich (1998) measure the grand
average instead, and find its error by leaving out one person at a time. Pictures are left out in
turn as well, so that a difference holds for new pictures too.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.special import stdtr, stdtrit

from chromind.erp.plan import PlannedContrast
from chromind.erp.preprocessing.epochs import window_slice
from chromind.erp.statistics.peaks import area_latency
from chromind.erp.statistics.picture_clusters import crossed_variance, sampled_pictures
from chromind.erp.statistics.waveforms import Waves, without_empty_group

FEWEST_PEOPLE = 3

Key = tuple[str, str, str]  # the kind of row, the level and the group


def latency_table(contrast: PlannedContrast, waves: Waves, over_pictures: bool) -> pd.DataFrame:
    """The latency of each wave, and a test of each difference between levels or groups."""
    span = window_slice(waves.times_ms, contrast.window_ms)
    times, counted = waves.times_ms[span], waves.counted
    groups = waves.groups
    for members in groups.values():
        counted[members] &= counted[members].sum(axis=0) >= FEWEST_PEOPLE
    if not counted.any():
        return pd.DataFrame()
    everyone = list(zip(waves.people, waves.averages, strict=True))
    trials = np.concatenate(
        [p.resampled(a.trials_over(waves.channels), times) for p, a in everyone]
    )
    person = np.repeat(np.arange(len(everyone)), [len(p.kept) for p in waves.people])
    weights = np.hstack([own.weights for own in waves.averages]) * counted[person].T

    def latencies(unit: np.ndarray) -> pd.DataFrame:
        """A column for each estimate: first with every trial, then without each unit's."""
        found = {}
        for group, members in groups.items():
            grand = np.array([_without(unit, own * members[person], trials) for own in weights])
            for level, wave in waves.with_differences(grand).items():
                found[level, group] = area_latency(contrast.sign * wave, times, contrast.fraction)
        return _with_comparisons(found, waves, list(groups))

    by_person = latencies(person)
    # Groups, and levels that divide people, are separate samples, as in Welch's test.
    kinds = np.column_stack([counted, *groups.values()])
    strata = np.unique(kinds, axis=0, return_inverse=True)[1]
    parts = [by_person[1:][strata == one] for one in np.unique(strata)]
    if not (parts := [part for part in parts if len(part) > 1]):
        return pd.DataFrame()
    variance = np.sum([_variance(part) for part in parts], axis=0)
    df = variance**2 / (sum(_variance(part) ** 2 / (len(part) - 1) for part in parts) + 1e-300)
    picture = sampled_pictures(waves.people) if over_pictures else None
    if picture is not None:
        showing = np.unique(person * (picture.max() + 1) + picture, return_inverse=True)[1]
        by_picture, by_showing = (_variance(latencies(unit)[1:]) for unit in (picture, showing))
        variance, df = crossed_variance(variance, df, by_picture, picture.max(), by_showing)
    estimate, se = by_person.iloc[0].to_numpy(), np.sqrt(np.where(variance > 0, variance, np.nan))
    table = by_person.columns.to_frame(index=False, name=["measure", "level", "group"])
    t, margin = (
        np.where(table["measure"] == "latency", np.nan, estimate / se),
        stdtrit(df, 0.975) * se,
    )
    table = table.assign(estimate_ms=estimate, se_ms=se)
    table = table.assign(ci_low=estimate - margin, ci_high=estimate + margin, t=t, df=df)
    table["p"] = 2 * stdtr(df, -np.abs(t))
    table["over"] = "people" if picture is None else "people and pictures"
    return without_empty_group(table.dropna(subset="estimate_ms", ignore_index=True))


def _without(unit: np.ndarray, weights: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """The weighted average of all trials, and then that without each unit's."""
    shares = coo_array((weights, (1 + unit, np.arange(len(unit))))).tocsr()
    left = weights.sum() - shares.sum(axis=1)
    return (weights @ trials - shares @ trials) / np.where(left > 1e-9, left, np.nan)[:, None]


def _with_comparisons(
    found: dict[tuple[str, str], np.ndarray], waves: Waves, groups: list[str]
) -> pd.DataFrame:
    columns: dict[Key, np.ndarray] = {("latency", *key): value for key, value in found.items()}
    for group in groups:
        for name, (a, b) in waves.pairs.items():
            first, second = (found[waves.levels[index], group] for index in (a, b))
            columns["between levels", name, group] = second - first
    for one, other in combinations(groups, 2):
        for level in [*waves.levels, *waves.pairs]:
            difference = found[level, other] - found[level, one]
            columns["between groups", level, f"{other} − {one}"] = difference
    return pd.DataFrame(columns)


def _variance(left_out: pd.DataFrame) -> np.ndarray:
    return (len(left_out) - 1) * left_out.to_numpy().var(axis=0)
