"""MNE's cluster permutation test, for a difference with no window chosen in advance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtri

from chromind.erp.channels import load_mne, placed_info
from chromind.erp.levels import levels_of
from chromind.erp.plan import Plan, two_levels
from chromind.erp.preprocessing.epochs import window_slice
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.settings import ClusterTest
from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.io.keys import level_key

_FEWEST_PEOPLE = {1: 6, 2: 4}  # in one sample or each of two, for a two-sided p below .05
_FEWEST_CHANNELS = 4
_TEST_RATE_HZ = 125  # four samples to a cycle of the paper's 30 Hz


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
    t
        The t values, as channels × times in ms.
    p
        For each value of `t`, the p of its cluster, or 1.
    between
        Whether it compares two groups of people. Then `t` is Welch's, as a normal deviate.
    """

    factor: str
    comparison: str
    n: int
    permutations: int
    clusters: pd.DataFrame
    t: pd.DataFrame
    p: np.ndarray
    between: bool = False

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
                own = pd.Series([p.trials[test.factor].mode().max() for p in people], dtype=object)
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
                results.append(ClusterResult(factor, comparison, *found, len(samples) > 1))
            except ChromindError as error:
                notes.append(f"The cluster test of {factor} was not run. {error}")
    return results, notes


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
) -> tuple[int, int, pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Flip the signs of one sample's waves, or shuffle people between two samples."""
    assert test.window_ms
    mne, first = load_mne(), people[0]
    placed = [name for name in channels if name in first.positions]
    step = max(1, int(first.rate_hz / _TEST_RATE_HZ))
    times = first.times_ms[window_slice(first.times_ms, test.window_ms)][::step]
    if len(placed) < _FEWEST_CHANNELS:
        raise ChromindError(
            f"It needs {_FEWEST_CHANNELS} channels of known position, but there are {len(placed)}."
        )
    waves = np.array(
        [
            p.resampled(p.differences[index][list(map(p.channels.index, placed))], times).T
            for p in people
        ]
    )
    data = [waves[members & np.isfinite(waves).all(axis=(1, 2))] for members in samples]
    sizes, fewest = [len(part) for part in data], _FEWEST_PEOPLE[len(data)]
    if min(sizes) < fewest:
        who = "with both levels" if len(data) == 1 else "in each group"
        raise ChromindError(
            f"It needs {fewest} participants {who}, but there are {' and '.join(map(str, sizes))}."
        )
    adjacency = mne.channels.find_ch_adjacency(placed_info(placed, first.positions), "eeg")[0]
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
    p, rows = np.ones(t.shape), []
    for (when, where), p_value in zip(members, p_values, strict=True):
        p[when, where] = p_value
        names = " ".join(placed[channel] for channel in np.unique(where))
        rows.append((times[when.min()], times[when.max()], names, t[when, where].sum(), p_value))
    clusters = pd.DataFrame(rows, columns=["from_ms", "to_ms", "channels", "t_sum", "p"])
    return (
        sum(sizes),
        len(null) or test.permutations,
        clusters.sort_values("p", kind="stable", ignore_index=True),
        pd.DataFrame(t.T, placed, times),
        p.T,
    )
