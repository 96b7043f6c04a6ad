"""A rating study: its stimuli, and the order in which one person gets them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.io.keys import column_key
from chromind.io.pictures import find_pictures
from chromind.study.rating.counterbalance import balanced_sets
from chromind.study.rating.settings import RatingSettings
from chromind.tables import read_table

MOST_TRIALS = 5000


class Planned(NamedTuple):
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
                table = table.join(_classes(self.folder / given.classes, table["file"][-count:]))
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

    def sequence(self, group: int, rng: np.random.Generator | int) -> list[Planned]:
        """One person's trials. The cues move on by one set of pictures with each `group`."""
        rng, trials = np.random.default_rng(rng), self.settings.trials
        warm_up = enumerate(rng.permutation(trials.practice).tolist())
        planned = [Planned(stimulus, turn % self.groups, 0) for turn, stimulus in warm_up]
        cues = (self._sets + group) % self.groups
        # Dealt like cards, so that each block has its share of every cue and class.
        pack = np.lexsort([rng.random(len(cues)), self._strata, cues])
        for block, start in enumerate(rng.permutation(trials.blocks), 1):
            hand = rng.permutation(pack[start :: trials.blocks]).tolist()
            planned += [Planned(trials.practice + i, int(cues[i]), block) for i in hand]
        return planned


def class_columns(stimuli: pd.DataFrame) -> list[str]:
    """The columns of feature classes, as `chromind cluster` names them."""
    return [name for name in stimuli.columns if name.startswith("class")]


def _pictures_in(folder: Path, key: str) -> dict[str, Path]:
    with blaming(f"stimuli.{key}"):
        return find_pictures(folder)


def _classes(path: Path, files: pd.Series) -> pd.DataFrame:
    """The classes of `files`. The table's paths may start in a folder further up."""
    table = read_table(path, require=["file"], text=["file"]).rename(columns=column_key)
    table, columns = table.dropna(subset="file"), class_columns(table)
    if not columns:
        raise ChromindError(f"{path} has no column that starts with 'class'.")
    labels = table[columns].map(_label).to_numpy().tolist()
    whole: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    endings: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for parts, row in zip(table["file"].map(_parts), labels, strict=True):
        whole.setdefault(parts, set()).add(tuple(row))
        for start in range(1, len(parts)):
            endings.setdefault(parts[start:], set()).add(tuple(row))
    rows = [whole.get(parts) or endings.get(parts, set()) for parts in files.map(_parts)]
    for fault, wrong in (
        ("no class", [not found or "" in min(found) for found in rows]),
        ("rows that disagree", [len(found) > 1 for found in rows]),
    ):
        if any(wrong):
            raise ChromindError(f"{path} has {fault} for {abridged(files[wrong])}.")
    return pd.DataFrame([min(found) for found in rows], files.index, columns)


def _parts(file: str) -> tuple[str, ...]:
    return PureWindowsPath(file.casefold()).parts


def _label(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return f"{cell:g}" if isinstance(cell, float) else str(cell).casefold()
