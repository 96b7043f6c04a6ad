"""MNE's cluster permutation test, for a difference with no window chosen in advance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from chromind.erp.channels import load_mne, placed_info
from chromind.erp.levels import levels_of
from chromind.erp.plan import Plan, two_levels
from chromind.erp.preprocessing.epochs import window_slice
from chromind.erp.preprocessing.participant import Participant, belongs_to_pictures, coarse_step
from chromind.erp.settings import ClusterTest
from chromind.erp.statistics.picture_clusters import FEWEST_PICTURES, crossed_statistic
from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.io.keys import key_codes, level_key, picture_key

FEWEST_PEOPLE = {1: 6, 2: 4}  # in one sample or each of two, for a two-sided p below .05
_FEWEST_CHANNELS = 4


@dataclass(frozen=True, repr=False)
class ClusterResult(Displayed):
    """A cluster permutation test over channels and time.

    Attributes
    ----------
    factor, comparison
        The factor, and the two of its levels whose difference was tested.
    n, permutations
        The numbers of participants and of permutations.
    clusters
        `from_ms`, `to_ms`, `channels`, `t_sum` and `p` of each cluster, the smallest p first.
        `p_adjusted` also allows for the analysis's other tests.
    t
        The t values, as channels × times in ms.
    p
        For each value of `t`, the p of its cluster, or 1.
    between
        Whether it compares two groups of people. Then `t` is Welch's, as a normal deviate.
    pictures
        How many pictures were shuffled, if the factor belongs to them. Then `t` allows for the
        differences between pictures, and is given as a normal deviate.
    """

    factor: str
    comparison: str
    n: int
    permutations: int
    clusters: pd.DataFrame
    t: pd.DataFrame
    p: np.ndarray
    between: bool = False
    pictures: int = 0

    @property
    def p_adjusted(self) -> np.ndarray:
        """For each value of `t`, the adjusted p of its cluster, or 1."""
        own = self.clusters.sort_values("p")
        return np.append(own["p_adjusted"], 1.0)[np.searchsorted(own["p"], self.p)]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{self.factor}, {self.comparison}, in {self.n} participants", self.clusters.head(5)


def run_cluster_tests(
    plan: Plan,
    people: Sequence[Participant],
    channels: list[str],
    groups: pd.DataFrame,
    rng: np.random.Generator,
) -> tuple[list[ClusterResult], list[str]]:
    """The tests that could be run, and why any other could not.

    A difference within people is tested in everyone, and then between each two `groups`.
    """
    results, notes = [], []
    groups = groups.loc[[person.name for person in people]]
    for index, test in enumerate(plan.cluster_tests):
        splits: list[tuple[str, str, list[np.ndarray]]] = []
        if test.factor in plan.between:
            own = groups.get(test.factor)
            if own is None:
                own = pd.Series(
                    [p.trials[test.factor].astype(object).mode().max() for p in people],
                    dtype=object,
                )
            pair = test.levels if test.factor in plan.levels else two_levels(test, levels_of(own))
            splits.append((test.factor, _minus(pair), _members(own, pair)))
        else:
            splits.append((test.factor, _minus(test.levels), [np.ones(len(people), bool)]))
            for name in groups:
                for pair in combinations(levels_of(groups[name]), 2):
                    comparison = f"({_minus(test.levels)}) in {pair[1]} − in {pair[0]}"
                    factor = f"{name} × {test.factor}"
                    splits.append((factor, comparison, _members(groups[name], pair)))
        for factor, comparison, samples in splits:
            try:
                found = _cluster_test(index, test, people, channels, samples, rng)
                results.append(ClusterResult(factor, comparison, *found))
            except ChromindError as error:
                notes.append(f"The cluster test of {factor} was not run. {error}")
    return results, notes


def search_space(
    first: Participant, channels: list[str], window_ms: tuple[float, float]
) -> tuple[list[str], np.ndarray, Any]:
    """The channels and times that a cluster test searches, and which channels are neighbours."""
    placed = [name for name in channels if name in first.positions]
    times = first.times_ms[window_slice(first.times_ms, window_ms)][:: coarse_step(first.rate_hz)]
    if len(placed) < _FEWEST_CHANNELS:
        raise ChromindError(
            f"It needs {_FEWEST_CHANNELS} channels of known position, but there are {len(placed)}."
        )
    info = placed_info(placed, first.positions)
    return placed, times, load_mne().channels.find_ch_adjacency(info, "eeg")[0]


def cluster_table(
    t: np.ndarray, members: Sequence, p_values: Any, placed: list[str], times: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """From times × channels, a row for each cluster, and each point's p as channels × times."""
    p, rows = np.ones(t.shape), []
    for (when, where), p_value in zip(members, p_values, strict=True):
        p[when, where] = p_value
        names = " ".join(placed[channel] for channel in np.unique(where))
        rows.append((times[when.min()], times[when.max()], names, t[when, where].sum(), p_value))
    rows.sort(key=lambda row: (row[-1], -abs(row[-2])))
    return pd.DataFrame(rows, columns=["from_ms", "to_ms", "channels", "t_sum", "p"]), p.T


def _welch_deviate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Welch's t as a normal deviate (Wallace, 1959).

    With t itself, a small group that varies more makes false clusters twice as often as it should.
    """
    of_a, of_b = (group.var(axis=0, ddof=1) / len(group) for group in (a, b))
    t = (a.mean(axis=0) - b.mean(axis=0)) / np.sqrt(of_a + of_b)
    df = (of_a + of_b) ** 2 / (of_a**2 / (len(a) - 1) + of_b**2 / (len(b) - 1))
    return np.nan_to_num(
        np.sign(t) * np.sqrt(df * np.log1p(t**2 / df)) * (8 * df + 1) / (8 * df + 3)
    )


def _minus(pair: Sequence[str] | None) -> str:
    return " − ".join(reversed(pair or ()))


def _members(own: pd.Series, pair: Sequence[str] | None) -> list[np.ndarray]:
    return [own.map(level_key).eq(level_key(level)).to_numpy() for level in pair or ()]


def _cluster_test(
    index: int,
    test: ClusterTest,
    people: Sequence[Participant],
    channels: list[str],
    samples: list[np.ndarray],
    rng: np.random.Generator,
) -> tuple[int, int, pd.DataFrame, pd.DataFrame, np.ndarray, bool, int]:
    """Flip the signs of one sample's waves, or shuffle people between two samples."""
    assert test.window_ms
    mne = load_mne()
    placed, times, adjacency = search_space(people[0], channels, test.window_ms)
    waves = np.array(
        [
            p.resampled(p.differences[index][list(map(p.channels.index, placed))], times).T
            for p in people
        ]
    )
    data = [waves[members & np.isfinite(waves).all(axis=(1, 2))] for members in samples]
    sizes, fewest = [len(part) for part in data], FEWEST_PEOPLE[len(data)]
    if min(sizes) < fewest:
        who = "with both levels" if len(data) == 1 else "in each group"
        raise ChromindError(
            f"It needs {fewest} participants {who}, but there are {' and '.join(map(str, sizes))}."
        )
    shared = {"adjacency": adjacency, "n_permutations": test.permutations, "rng": rng}
    if len(data) == 1:
        found = mne.stats.spatio_temporal_cluster_1samp_test(data[0], **shared)
    else:
        # Between groups, MNE's null keeps only positive clusters, so it is given sizes alone.
        found = mne.stats.spatio_temporal_cluster_test(
            data[::-1],
            threshold=ndtri(0.975),
            stat_fun=lambda a, b: np.abs(_welch_deviate(a, b)),
            tail=1,
            **shared,
        )
        found = (_welch_deviate(*data[::-1]), *found[1:])
    t, members, p_values, null = found
    pictures = 0
    if len(data) == 1 and (crossed := _over_pictures(test, people, placed, times, shared)):
        by_person = np.ones(t.shape)
        for points, p_value in zip(members, p_values, strict=True):
            by_person[points] = p_value
        (t, members, p_values, null), pictures = crossed
        # People's differences may be smoother than the shuffled ones, so both tests must agree.
        p_values = [max(p, by_person[at].min()) for at, p in zip(members, p_values, strict=True)]
    clusters, p = cluster_table(t, members, p_values, placed, times)
    return (
        sum(sizes),
        len(null) or test.permutations,
        clusters,
        pd.DataFrame(t.T, placed, times),
        p,
        len(samples) > 1,
        pictures,
    )


def _over_pictures(
    test: ClusterTest,
    people: Sequence[Participant],
    placed: list[str],
    times: np.ndarray,
    shared: dict[str, Any],
) -> tuple[tuple, int] | None:
    """MNE's test with the levels shuffled between pictures, if people shared a sample of them."""
    people = [person for person in people if person.coarse is not None]
    if not people or not test.levels:
        return None
    trials = pd.concat(
        (p.kept.filter(["file", test.factor]) for p in people), keys=range(len(people))
    )
    if not belongs_to_pictures(trials, test.factor):
        return None
    used = (trials[test.factor].isin(test.levels) & trials["file"].notna()).to_numpy()
    person, picture = trials.index.get_level_values(0), key_codes(trials["file"][used], picture_key)
    second = np.bincount(picture, trials[test.factor][used] == test.levels[1]) > 0
    pairs = len(set(zip(person[used], picture, strict=True)))
    if min(second.sum(), (~second).sum()) < FEWEST_PICTURES / 2 or pairs < 1.5 * len(second):
        return None
    waves = np.full((len(people), len(second), len(times) * len(placed)), np.nan, np.float32)
    for index, one in enumerate(people):
        flat = pd.DataFrame(one.coarse_at(placed, times)[used[person == index]])
        means = flat.groupby(picture[person[used] == index]).mean()
        waves[index, means.index] = means
    statistic = crossed_statistic(waves[~np.isnan(waves[..., 0]).all(axis=1)])
    # MNE shuffles rows between two samples. Each row holds just its picture's number.
    numbers = np.arange(len(second))
    rows = np.broadcast_to(numbers[:, None, None], (len(second), len(times), len(placed)))
    found = load_mne().stats.spatio_temporal_cluster_test(
        [rows[second].astype(float), rows[~second].astype(float)],
        threshold=ndtri(0.975),
        stat_fun=lambda chosen, _: np.abs(statistic(np.isin(numbers, chosen[:, 0]))),
        tail=1,
        buffer_size=None,
        **shared,
    )
    return (statistic(second).reshape(found[0].shape), *found[1:]), len(second)
