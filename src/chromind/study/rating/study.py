"""A rating study's stimuli: pictures with their classes, or colour patches against words."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.io.keys import column_key, level_key, match_keys, picture_key
from chromind.io.pictures import find_pictures
from chromind.stats.cells import NO_VALUE
from chromind.study.rating.sequence import ListStudy, class_columns, with_warm_up
from chromind.study.rating.settings import RatingSettings
from chromind.study.storage.store import STORE_FILE, Store
from chromind.tables import read_table

_USUAL_CLASS = 5  # pictures; beside such classes, a word that only one picture has is a slip


class RatingStudy(ListStudy[RatingSettings]):
    """A rating study's settings and stimuli. Get one from `open_study`."""

    @cached_property
    def pictures(self) -> dict[str, Path]:
        """Every picture by its name in the data: those for practice, then the rest."""
        given, count = self.settings.stimuli, self.settings.trials.practice
        if not given.folder:
            return {}
        main = _pictures_in(self.folder / given.folder, "folder")
        if given.practice_folder:
            own = _pictures_in(self.folder / given.practice_folder, "practice_folder")
            apart = set(own.values())
            main = {name: path for name, path in main.items() if path not in apart}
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
        given, count = self.settings.stimuli, self.settings.trials.practice
        if not given.folder:
            pairs = pd.MultiIndex.from_product([given.colors, given.words], names=["color", "word"])
            return with_warm_up(pairs.to_frame(index=False), count, len(given.words) + 1)
        if (gaps := [cue for cue in given.cues if cue in NO_VALUE]) and not self._stimuli_in_use():
            raise ChromindError(
                f"stimuli.cues: tables read {gaps[0]!r} as missing, so its effect could not be "
                "tested. Spell that cue out."
            )
        table = pd.DataFrame({"file": list(self.pictures)})
        table["practice"] = table.index < count
        if given.classes and len(table) > count:
            with blaming("stimuli.classes"):
                path = self.folder / given.classes
                table = table.join(_classes(path, table["file"][count:], self._classes_in_use))
        return table

    def _stimuli_in_use(self) -> list[dict]:
        """Those that people's data were collected with. They can no longer be corrected."""
        if not (self.folder / STORE_FILE).exists():
            return []
        with Store(self.folder) as store:
            return store.metadata().get("stimuli", []) if store.count() else []

    def _classes_in_use(self, column: str) -> set[str]:
        stored = self._stimuli_in_use()
        return {level_key(v) for row in stored for k, v in row.items() if column_key(k) == column}


def _pictures_in(folder: Path, key: str) -> dict[str, Path]:
    with blaming(f"stimuli.{key}"):
        pictures = find_pictures(folder, only_readable=True)
        first: dict[str, str] = {}
        for name in pictures:
            if (twin := first.setdefault(picture_key(name), name)) != name:
                raise ChromindError(
                    f"analyses would take {twin!r} and {name!r} for one picture. Rename one."
                )
        return pictures


def _classes(path: Path, files: pd.Series, in_use: Callable[[str], set[str]]) -> pd.DataFrame:
    """The classes of `files`. The table's paths may start in a folder further up."""
    table = read_table(path, require=["file"], text=["file"]).rename(columns=column_key)
    if not (columns := class_columns(table)):
        raise ChromindError(f"{path} has no column that starts with 'class'.")
    table = table[["file"]].join(table[columns].map(level_key))
    for column in columns:
        strays = stray_labels(table[column])
        if len(strays) and len(strays := strays[~strays.isin(in_use(column))]):
            usual = sorted(set(table[column]) - {"", *strays})
            raise ChromindError(
                f"{path}: data row {strays.index[0] + 1} has {strays.iloc[0]!r} as its {column}, "
                f"unlike the others ({abridged(usual)}). Give it one of their classes."
            )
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


def stray_labels(labels: pd.Series) -> pd.Series:
    """The labels that would become classes of their own through a slip of the pen."""
    given = labels.map(level_key).loc[lambda keys: keys != ""].astype("str")
    counts, numbered = given.map(given.value_counts()).astype(int), given.str.fullmatch(r"-?\d+")
    lone = (counts == 1) & (counts.median() >= _USUAL_CLASS)
    return given[~numbered & (lone | (numbered.mean() > 0.5))]
