"""MNE's cluster permutation test, for a difference with no window chosen in advance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne, placed_info
from chromind.erp.preprocessing.epochs import window_slice
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.settings import ClusterTest
from chromind.errors import ChromindError
from chromind.io.display import Displayed

_FEWEST_PEOPLE = 6  # with five, no two-sided p can be below 1/16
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
    """

    factor: str
    comparison: str
    n: int
    permutations: int
    clusters: pd.DataFrame
    t: pd.DataFrame
    p: np.ndarray

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{self.factor}, {self.comparison}, in {self.n} participants", self.clusters.head(5)


def cluster_test(
    index: int,
    test: ClusterTest,
    people: Sequence[Participant],
    channels: list[str],
    rng: np.random.Generator,
) -> ClusterResult:
    """Flip the signs of participants' differences to see which clusters are beyond chance."""
    assert test.levels and test.window_ms
    mne, first = load_mne(), people[0]
    placed = [name for name in channels if name in first.positions]
    step = max(1, int(first.rate_hz / _TEST_RATE_HZ))
    times = first.times_ms[window_slice(first.times_ms, test.window_ms)][::step]
    own = (
        person.resampled(person.differences[index][list(map(person.channels.index, placed))], times)
        for person in people
    )
    differences = np.array([difference.T for difference in own if np.isfinite(difference).all()])
    if len(differences) < _FEWEST_PEOPLE or len(placed) < _FEWEST_CHANNELS:
        raise ChromindError(
            f"It needs {_FEWEST_PEOPLE} participants with both levels and {_FEWEST_CHANNELS} "
            f"channels of known position, but there are {len(differences)} and {len(placed)}."
        )
    t, members, p_values, null = mne.stats.spatio_temporal_cluster_1samp_test(
        differences,
        adjacency=mne.channels.find_ch_adjacency(placed_info(placed, first.positions), "eeg")[0],
        n_permutations=test.permutations,
        rng=rng,
    )
    p, rows = np.ones(t.shape), []
    for (when, where), p_value in zip(members, p_values, strict=True):
        p[when, where] = p_value
        names = " ".join(placed[channel] for channel in np.unique(where))
        rows.append((times[when.min()], times[when.max()], names, t[when, where].sum(), p_value))
    clusters = pd.DataFrame(rows, columns=["from_ms", "to_ms", "channels", "t_sum", "p"])
    return ClusterResult(
        test.factor,
        f"{test.levels[1]} − {test.levels[0]}",
        len(differences),
        len(null) or test.permutations,
        clusters.sort_values("p", kind="stable", ignore_index=True),
        pd.DataFrame(t.T, placed, times),
        p.T,
    )
