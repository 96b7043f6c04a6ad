"""Studies that go through a list of stimuli, and the order in which one person gets them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.study.rating.counterbalance import balanced_sets, least_seen
from chromind.study.rating.settings import CHECK_POINTS, ListSettings

MOST_TRIALS, MOST_STIMULI = 5000, 100_000

SettingsT = TypeVar("SettingsT", bound=ListSettings)


class PlannedTrial(NamedTuple):
    """A trial to come: an index into the stimuli, one into the cues, and a block (practice: 0).

    `repeat` marks a second showing. `check` is the point that an attention check asks for, or 0.
    """

    stimulus: int
    cue: int
    block: int
    repeat: bool = False
    check: int = 0


@dataclass(frozen=True, eq=False)
class ListStudy(Generic[SettingsT]):
    """What `rating` and `naming` studies share."""

    folder: Path
    settings: SettingsT

    @property
    def pictures(self) -> dict[str, Path]:
        """Every picture by its name in the data. Colour patches have none."""
        return {}

    @property
    def stimuli(self) -> pd.DataFrame:
        """A row for each stimulus, those with `practice` first."""
        raise NotImplementedError

    @property
    def groups(self) -> int:
        """How many people it takes for every picture to be seen with every cue."""
        return len(self.settings.cues) or 1

    @cached_property
    def main(self) -> pd.DataFrame:
        """The stimuli that are not for practice."""
        return self.stimuli[~self.stimuli["practice"]]

    @property
    def per_person(self) -> int:
        """How many different stimuli one person gets, after the practice."""
        return self.settings.trials.per_person or len(self.main)

    def check(self) -> None:
        """Refuse stimuli that cannot be put in order."""
        trials, count, own = self.settings.trials, len(self.main), self.per_person
        if count > MOST_STIMULI:
            raise ChromindError(f"stimuli: there are {count:,}, and the limit is {MOST_STIMULI:,}.")
        if own > MOST_TRIALS:
            raise ChromindError(
                f"stimuli: {own:,} trials, and the limit is {MOST_TRIALS:,}. Give each person a "
                "subset, with trials.per_person."
            )
        if own > count:
            raise ChromindError(f"trials.per_person is {own}, but there are {count} stimuli.")
        if own < max(trials.blocks, self.groups):
            raise ChromindError(
                f"stimuli: a person gets {own} after practice, too few for the blocks and the "
                "cues. Add some, or lower trials.practice or trials.blocks."
            )
        if own < count and own % self.groups:
            raise ChromindError(
                f"trials.per_person must be a multiple of the {self.groups} cues, so that each "
                "cue comes equally often."
            )
        for key in ("repeats", "checks"):
            if getattr(trials, key) > own:
                raise ChromindError(f"trials.{key} is more than a person's {own} stimuli.")

    def sequence(
        self, group: int, rng: np.random.Generator | int, seen: np.ndarray | None = None
    ) -> list[PlannedTrial]:
        """One person's trials. The cues move on by one set of pictures with each `group`.

        `seen` counts the responses to each of the `main` stimuli (rows) after each cue. A person
        who gets a subset gets the stimuli that have fewest.
        """
        rng, trials = np.random.default_rng(rng), self.settings.trials
        warm_up = enumerate(rng.permutation(trials.practice).tolist())
        practice = [PlannedTrial(stimulus, turn % self.groups, 0) for turn, stimulus in warm_up]
        cues, own = (self._sets + group) % self.groups, np.arange(len(self.main))
        if self.per_person < len(own):
            seen = np.zeros((len(own), self.groups)) if seen is None else seen
            own = least_seen(seen, cues, self._strata, self.per_person // self.groups, rng)
        # Stratified: each block takes every n-th trial, so it has its share of each cue and class.
        order = own[np.lexsort([rng.random(len(own)), self._strata[own], cues[own]])]
        planned = [
            PlannedTrial(trials.practice + index, int(cues[index]), block)
            for block, start in enumerate(rng.permutation(trials.blocks), 1)
            for index in rng.permutation(order[start :: trials.blocks]).tolist()
        ]
        # The first stimuli come again at the end, so that their responses are long forgotten.
        again = [planned[index] for index in rng.permutation(trials.repeats)]
        planned += [trial._replace(block=trials.blocks, repeat=True) for trial in again]
        for part in np.array_split(range(len(planned)), trials.checks) if trials.checks else ():
            asked, at = int(rng.integers(CHECK_POINTS)) + 1, rng.choice(part)
            planned[at] = planned[at]._replace(check=asked)
        return practice + planned

    @cached_property
    def _sets(self) -> np.ndarray:
        return balanced_sets(self.main[class_columns(self.main)], self.groups)

    @cached_property
    def _strata(self) -> np.ndarray:
        return self.main.groupby(["practice", *class_columns(self.main)]).ngroup().to_numpy()


def class_columns(stimuli: pd.DataFrame) -> list[str]:
    """The columns of feature classes, as `chromind cluster` names them."""
    return [name for name in stimuli.columns if name.startswith("class")]


def with_warm_up(table: pd.DataFrame, count: int, stride: int) -> pd.DataFrame:
    """Colour patches, after `count` of them for practice, which are `stride` rows apart."""
    table = pd.concat([table.iloc[np.arange(count) * stride % len(table)], table])
    return table.reset_index(drop=True).assign(practice=np.arange(len(table)) < count)
