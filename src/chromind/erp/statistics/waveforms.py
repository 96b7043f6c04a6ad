"""A contrast's waveforms: each person's, the grand averages, and the differences between levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.erp.levels import levels_of
from chromind.erp.plan import PlannedContrast
from chromind.erp.preprocessing.participant import Averages, Participant
from chromind.io.keys import level_key

ALL_TRIALS = "all trials"


@dataclass(frozen=True)
class Waves:
    """Each person's average at each level, over a contrast's channels."""

    people: Sequence[Participant]
    averages: list[Averages]
    channels: list[str]
    levels: list[str]
    uv: np.ndarray  # people × levels × the first person's times; NaN for a level with no trial
    groups: dict[str, np.ndarray]  # who belongs to each; without groups, everyone is in ""

    @property
    def times_ms(self) -> np.ndarray:
        return self.people[0].times_ms

    @property
    def pairs(self) -> dict[str, tuple[int, int]]:
        """The name of each difference wave, and the places of its two levels."""
        places = combinations(range(len(self.levels)), 2)
        return {f"{self.levels[b]} − {self.levels[a]}": (a, b) for a, b in places}

    def with_differences(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """From values whose first axis is the levels, those of each level and each difference."""
        differences = {name: values[b] - values[a] for name, (a, b) in self.pairs.items()}
        return dict(zip(self.levels, values, strict=True)) | differences

    @property
    def counted(self) -> np.ndarray:
        """People × levels: who counts in a grand average. As in the tests, they need all levels."""
        present = ~np.isnan(self.uv[..., 0])
        complete = present.all(axis=1, keepdims=True)
        return present & complete if complete.sum() > 1 else present


def collect_waves(
    contrast: PlannedContrast, people: Sequence[Participant], named: list[str], groups: pd.DataFrame
) -> Waves:
    """Everyone's waves at the first person's times, divided by the first factor of `groups`."""
    averages = [person.waves[contrast.name] for person in people]
    times = people[0].times_ms
    uv = np.array(
        [p.resampled(own.over(named), times) for p, own in zip(people, averages, strict=True)]
    )
    factor = contrast.factors[-1:]
    levels = list(people[0].kept[factor[0]].cat.categories) if factor else [ALL_TRIALS]
    members = {"": np.ones(len(people), bool)}
    if len(groups.columns):
        own = groups.iloc[:, 0][[person.name for person in people]]
        members = {name: own.eq(level_key(name)).to_numpy() for name in levels_of(own)}
    return Waves(people, averages, named, levels, uv, members)


def grand_averages(waves: Waves) -> pd.DataFrame:
    """Each level's average and 95% interval, within subjects (Cousineau and Morey) if possible."""
    counted, count = waves.counted, len(waves.levels)
    spread = waves.uv
    if count > 1 and counted.all(axis=1).sum() > 1:
        spread = (spread - spread.mean(axis=1, keepdims=True)) * np.sqrt(count / (count - 1))
    parts = []
    for group, members in waves.groups.items():
        for index, level in enumerate(waves.levels):
            if len(who := np.flatnonzero(counted[:, index] & members)) > 1:
                margin = _margin(spread[who, index])
            elif len(who):
                margin = _over_trials(waves, who[0])[index]
            else:
                continue
            labels = {"level": level, "group": group}
            if level == ALL_TRIALS and group:  # then the groups are the levels
                labels = {"level": group}
            parts.append(_band(labels, waves.times_ms, waves.uv[who, index].mean(axis=0), margin))
    return _table(parts)


def difference_waves(waves: Waves) -> pd.DataFrame:
    """The mean of people's differences between each two levels, with its 95% interval."""
    parts = []
    for group, members in waves.groups.items():
        for name, (a, b) in waves.pairs.items():
            who = np.flatnonzero(waves.counted[:, [a, b]].all(axis=1) & members)
            own = waves.uv[who, b] - waves.uv[who, a]
            if len(who) > 1:
                margin = _margin(own)
            elif len(who):
                margin = np.hypot(*_over_trials(waves, who[0])[[a, b]])
            else:
                continue
            labels = {"level": name, "group": group}
            parts.append(_band(labels, waves.times_ms, own.mean(axis=0), margin))
    return _table(parts)


def participant_waveforms(waves: Waves) -> pd.DataFrame:
    """A row for each person, level and time, at that person's own sampling rate."""
    people, count = waves.people, len(waves.levels)
    sizes = np.repeat([len(person.times_ms) for person in people], count)
    rows = pd.MultiIndex.from_product([[p.name for p in people], waves.levels]).repeat(sizes)
    table = rows.to_frame(index=False, name=["participant", "level"]).assign(
        time_ms=np.concatenate([np.tile(person.times_ms, count) for person in people]),
        amplitude_uv=np.concatenate([own.over(waves.channels).ravel() for own in waves.averages]),
    )
    return table.dropna(subset="amplitude_uv", ignore_index=True)


def _margin(waves: np.ndarray) -> np.ndarray:
    return stdtrit(len(waves) - 1, 0.975) * waves.std(axis=0, ddof=1) / np.sqrt(len(waves))


def _over_trials(waves: Waves, person: int) -> np.ndarray:
    return waves.people[person].resampled(waves.averages[person].margin, waves.times_ms)


def _band(labels: dict, times_ms: np.ndarray, mean: np.ndarray, margin: np.ndarray) -> pd.DataFrame:
    columns = {"amplitude_uv": mean, "ci_low": mean - margin, "ci_high": mean + margin}
    return pd.DataFrame(labels | {"time_ms": times_ms} | columns)


def _table(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return without_empty_group(pd.concat(parts, ignore_index=True) if parts else pd.DataFrame())


def without_empty_group(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with its `group` column only if people are divided."""
    return table.drop(columns="group") if "group" in table and not table["group"].any() else table
