"""A rating study: its stimuli, and the order in which one person gets them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.io.keys import column_key, level_key, match_keys, picture_key
from chromind.io.pictures import find_pictures
from chromind.study.rating.counterbalance import balanced_sets
from chromind.study.rating.settings import RatingSettings
from chromind.tables import read_table

MOST_TRIALS = 5000


class PlannedTrial(NamedTuple):
    """A trial to come: an index into the stimuli, one into the cues, and a block (practice: 0)."""

    stimulus: int
    cue: int
    block: int


@dataclass(frozen=True, eq=False)
class RatingStudy:
    """A rating study's settings and stimuli. Get one from `open_study`."""

    folder: Path
    settings: RatingSettings

    @cached_property
    def pictures(self) -> dict[str, Path]:
        """Every picture by its name in the data: those for practice, then the rest."""
        given, count = self.settings.stimuli, self.settings.trials.practice
        if not given.folder:
            return {}
        main = _pictures_in(self.folder / given.folder, "folder")
        if given.practice_folder:
            own = _pictures_in(self.folder / given.practice_folder, "practice_folder")
            main = {name: path for name, path in main.items() if path not in own.values()}
            spare = {f"{Path(given.practice_folder).name}/{n}": path for n, path in own.items()}
        else:
            spare = main
        if count > len(spare):
            raise ChromindError(f"trials.practice is {count}, but there are {len(spare)} pictures.")
        # Spread over the list, since neighbours in a folder tend to be alike.
        names = [list(spare)[index * len(spare) // count] for index in range(count)]
        return {name: spare[name] for name in names} | main

    @cached_property
    def stimuli(self) -> pd.DataFrame:
        """A row for each: `file` and its classes, or `color` and `word`; then `practice`."""
        given, trials = self.settings.stimuli, self.settings.trials
        if given.folder:
            table = pd.DataFrame({"file": list(self.pictures)})
        else:
            pairs = pd.MultiIndex.from_product([given.colors, given.words], names=["color", "word"])
            table = pairs.to_frame(index=False)
            warm_up = np.arange(trials.practice) * (len(given.words) + 1) % len(table)
            table = pd.concat([table.iloc[warm_up], table], ignore_index=True)
        table["practice"] = table.index < trials.practice
        count = len(table) - trials.practice
        if count > MOST_TRIALS:
            raise ChromindError(f"stimuli: {count:,} trials, and the limit is {MOST_TRIALS:,}.")
        if count < max(trials.blocks, len(given.cues)):
            raise ChromindError(
                f"stimuli: {count} are left after practice, too few for the blocks and the cues. "
                "Add some, or lower trials.practice or trials.blocks."
            )
        if given.classes:
            with blaming("stimuli.classes"):
                main = table["file"][-count:]
                table = table.join(_classes(self.folder / given.classes, main))
        return table

    @property
    def groups(self) -> int:
        """How many people it takes for every picture to be seen with every cue."""
        return len(self.settings.stimuli.cues) or 1

    @cached_property
    def _sets(self) -> np.ndarray:
        main = self.stimuli[~self.stimuli["practice"]]
        return balanced_sets(main[class_columns(main)], self.groups)

    @cached_property
    def _strata(self) -> np.ndarray:
        main = self.stimuli[~self.stimuli["practice"]]
        return main.groupby(["practice", *class_columns(main)]).ngroup().to_numpy()

    def sequence(self, group: int, rng: np.random.Generator | int) -> list[PlannedTrial]:
        """One person's trials. The cues move on by one set of pictures with each `group`."""
        rng, trials = np.random.default_rng(rng), self.settings.trials
        warm_up = enumerate(rng.permutation(trials.practice).tolist())
        planned = [PlannedTrial(stimulus, turn % self.groups, 0) for turn, stimulus in warm_up]
        cues = (self._sets + group) % self.groups
        # Stratified: each block takes every n-th trial, so it has its share of each cue and class.
        order = np.lexsort([rng.random(len(cues)), self._strata, cues])
        for block, start in enumerate(rng.permutation(trials.blocks), 1):
            own = rng.permutation(order[start :: trials.blocks]).tolist()
            planned += [PlannedTrial(trials.practice + i, int(cues[i]), block) for i in own]
        return planned


def class_columns(stimuli: pd.DataFrame) -> list[str]:
    """The columns of feature classes, as `chromind cluster` names them."""
    return [name for name in stimuli.columns if name.startswith("class")]


def checked_study(path: Path, settings: RatingSettings) -> RatingStudy:
    """The study of the file at `path`, unless its stimuli cannot be put in order."""
    study = RatingStudy(path.parent, settings)
    with blaming(path):
        study.sequence(0, 0)
    return study


def _pictures_in(folder: Path, key: str) -> dict[str, Path]:
    with blaming(f"stimuli.{key}"):
        return find_pictures(folder)


def _classes(path: Path, files: pd.Series) -> pd.DataFrame:
    """The classes of `files`. The table's paths may start in a folder further up."""
    table = read_table(path, require=["file"], text=["file"]).rename(columns=column_key)
    if not (columns := class_columns(table)):
        raise ChromindError(f"{path} has no column that starts with 'class'.")
    table = table[["file"]].join(table[columns].map(level_key))
    parts = table["file"].map(picture_key).str.split("/")
    labels, depths = pd.DataFrame("", files.index, columns), files.str.count("/") + 1
    # Whole paths win. The others are cut to as many folders as a picture has in its name.
    for depth in [0, *depths.unique()]:
        listed = table.assign(file=parts.str[-depth:].str.join("/")) if depth else table
        listed = listed.drop_duplicates()
        rows = match_keys(files.tolist(), listed["file"].tolist(), picture_key)
        fresh = (rows >= 0) & (labels == "").all(axis=1) & ((depths == depth) | (depth == 0))
        labels.loc[fresh] = listed[columns].to_numpy()[rows[fresh]]
    if (wrong := (labels == "").any(axis=1)).any():
        raise ChromindError(
            f"{path} has no class for {abridged(files[wrong])}, or rows that disagree. "
            "Give each picture one row."
        )
    return labels
