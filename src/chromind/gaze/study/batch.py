"""From files and folders of recordings to a study's tables."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.analysis import GazeAnalysis, analyze_gaze
from chromind.gaze.areas import read_areas
from chromind.gaze.fixations import Method
from chromind.gaze.readers.files import copies_among, find_recordings, participant_in, person_at
from chromind.gaze.recording import NothingChosenError, read_recording
from chromind.gaze.study.maps import picture_table, viewer_maps
from chromind.gaze.tidy import OWNER, Columns, label_table, labelled, of_trials, stacked
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.io.keys import as_typed, key_codes, participant_key, picture_key
from chromind.io.outputs import output_folder, will_read
from chromind.io.pictures import find_pictures
from chromind.options import Share, as_list, checked
from chromind.parallel import Progress, run_each
from chromind.tables import TableSource, read_table, write_table

_OF_RECORDINGS = ("fixations", "saccades", "blinks", "trials", "dwell", "transitions", "looks")
_WRITTEN = (*_OF_RECORDINGS[:-1], "quality", "participants", "pictures")
_BYTES_WORTH_PROCESSES = 2**27


@dataclass
class _Part:
    """What is kept of one recording. Its samples are not."""

    labels: list[dict[str, object]]
    tables: dict[str, Columns]
    notes: list[str]
    pictures: dict[str, Path]
    outlines: dict[str, list[tuple[str, np.ndarray]]]


@dataclass(frozen=True, repr=False)
class GazeStudy(Displayed):
    """The tables of a study. Each row starts with the labels and the variables of its trial.

    Attributes
    ----------
    fixations, saccades, blinks
        A row for each event.
    trials
        A row for each trial, with the counts and means of its events.
    dwell, transitions
        A row for each area, or pair of areas, in each trial. They are empty without areas.
    quality
        A row for each trial, excluded ones too: loss, precision and validation error.
    failures
        The cause for each file that could not be used.
    notes
        Each remark, with the recordings that it is about.
    picture_files
        The file of each stimulus that has one.
    """

    fixations: pd.DataFrame
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    trials: pd.DataFrame
    dwell: pd.DataFrame
    transitions: pd.DataFrame
    quality: pd.DataFrame
    failures: dict[str, str]
    notes: dict[str, list[str]]
    picture_files: dict[str, Path]
    _looks: pd.DataFrame
    _outlines: dict[str, list[tuple[str, np.ndarray]]] = field(default_factory=dict)

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row for each person, with the quality of their data over all trials."""
        quality = self.quality
        shares = quality[["lost_share", "off_screen_share"]].mul(quality["shown_ms"], axis=0)
        people = quality.assign(**shares).groupby("participant", sort=False, dropna=False)
        table = people.agg(
            trials=("excluded", "size"),
            excluded=("excluded", "sum"),
            rate_hz=("rate_hz", "median"),
            lost_share=("lost_share", "sum"),
            off_screen_share=("off_screen_share", "sum"),
            precision_deg=("precision_deg", "median"),
            validation_error_deg=("validation_error_deg", "mean"),
        )
        table[shares.columns] = table[shares.columns].div(people["shown_ms"].sum(), axis=0)
        return table.reset_index()

    @cached_property
    def pictures(self) -> pd.DataFrame:
        """A row for each stimulus, with its gaze entropy and the agreement between its viewers."""
        return picture_table(self._looks, self.trials)

    def heat_map(self, stimulus: str) -> np.ndarray:
        """Where all viewers looked on one picture.

        Parameters
        ----------
        stimulus
            Its name, as in `pictures`.

        Returns
        -------
        numpy.ndarray
            A square grid laid over the picture, from its top left. It sums to 1.
        """
        maps = viewer_maps(self._looks_at(stimulus))
        return maps.sum(axis=0) / max(len(maps), 1)

    def save(self, folder: PathLike) -> list[Path]:
        """Write every table that has rows into a folder, as CSV files.

        Parameters
        ----------
        folder
            It is made if need be. Only an earlier output is ever replaced.

        Returns
        -------
        list of pathlib.Path
            The files.
        """
        tables = {f"{name}.csv": getattr(self, name) for name in _WRITTEN}
        tables = {name: table for name, table in tables.items() if len(table)}
        with output_folder(folder) as scratch:
            for name, table in tables.items():
                write_table(table.round(4), scratch / name)
        return [Path(folder, name) for name in tables]

    def _looks_at(self, stimulus: str) -> pd.DataFrame:
        if stimulus not in set(self.pictures["stimulus"]):
            raise ChromindError(f"There is no gaze on a stimulus {stimulus!r}.")
        return self._looks[self._looks["stimulus"] == stimulus]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        counts = len(self.fixations), len(self.trials), len(self.participants)
        failed = f", {len(self.failures)} files failed" * bool(self.failures)
        return "{:,} fixations, {:,} trials, {:,} people".format(
            *counts
        ) + failed, self.participants


@checked
def analyze_gaze_study(
    paths: PathLike | Iterable[PathLike],
    *,
    areas: TableSource | None = None,
    max_lost: Share = 1.0,
    method: Method = "adaptive",
    min_duration_ms: float | None = None,
    dispersion_deg: float = 0.25,
    namesakes: Literal["same", "different"] | None = None,
    jobs: int | None = None,
    progress: Progress = None,
    **options: Any,
) -> GazeStudy:
    """Analyse files and folders of recordings. A bad file is named, and the others finish.

    Parameters
    ----------
    paths
        Files, and folders to search in depth.
    areas, method, min_duration_ms, dispersion_deg
        As for `analyze_gaze`.
    max_lost
        Trials that lose more than this share of their gaze stay only in the quality tables.
    namesakes
        Whether recordings such as `a/p01` and `b/p01` are of the `same` person or of `different`
        people. Without it, they are refused.
    jobs
        How many cores to use. The default is all.
    progress
        Called with a label, the recordings done and their total.
    **options
        Those of `read_recording`, such as the screen's size, `onset`, `trials` and `pictures`.

    Returns
    -------
    GazeStudy
        The tables. If no file can be used, the first one's error is raised instead.
    """
    shared = [areas, options.get("trials")]
    files = find_recordings(as_list(paths), [p for p in shared if isinstance(p, str | os.PathLike)])
    if options.get("trials") is not None:
        options["trials"] = read_table(options["trials"])
    if isinstance(options.get("pictures"), str | os.PathLike):
        options["pictures"] = find_pictures(options["pictures"], only_readable=True)
        will_read(options["pictures"].values())
    detection = {
        "areas": None if areas is None else read_areas(areas),
        "method": method,
        "min_duration_ms": min_duration_ms,
        "dispersion_deg": dispersion_deg,
    }
    copies = {
        name: ChromindError(f"{files[name]}: it is a copy of {first}, which would count twice.")
        for name, first in copies_among(files).items()
    }
    files = {name: path for name, path in files.items() if name not in copies}
    size = sum(path.stat().st_size for path in files.values() if path.is_file())
    results = run_each(
        partial(_analyze_file, options, detection, max_lost),
        [(name, path, participant_in(name, files)) for name, path in files.items()],
        jobs=jobs,
        progress=progress,
        label="Recordings",
        processes=size > _BYTES_WORTH_PROCESSES,
    )
    return _gathered(dict(zip(files, results, strict=True)) | copies, namesakes)


def study_of(analysis: GazeAnalysis, max_lost: float = 1.0) -> GazeStudy:
    """The study that is in one recording, which may hold many people."""
    name = Path(analysis.recording.source).name
    return _gathered({name: _summarized(analysis, name, max_lost)})


def _analyze_file(
    options: dict, detection: dict, max_lost: float, file: tuple[str, Path, str]
) -> _Part | ChromindError:
    name, path, participant = file
    try:
        options = {"participant": participant} | options
        recording = read_recording(path, **options)
        return _summarized(analyze_gaze(recording, **detection), name, max_lost)
    except ChromindError as error:
        return type(error)(str(error))  # without its traceback, which holds the samples


def _summarized(analysis: GazeAnalysis, name: str, max_lost: float) -> _Part:
    recording, trials = analysis.recording, dict(enumerate(analysis._events))
    labels = [{"participant": None, "recording": name, **facts} for facts in recording._facts()]
    quality = of_trials({place: events.quality for place, events in trials.items()})
    quality["excluded"] = quality["lost_share"] > max_lost
    kept = {place: events for place, events in trials.items() if not quality["excluded"][place]}
    tables = {
        kind: of_trials({place: getattr(events, kind) for place, events in kept.items()})
        for kind in _OF_RECORDINGS
        if kept and (analysis.areas or kind not in ("dwell", "transitions"))
    }
    outlines = {as_typed(labels[n].get("stimulus")): events.outlines for n, events in kept.items()}
    return _Part(
        labels, tables | {"quality": quality}, recording.notes, recording.pictures, outlines
    )


# So that rows share their labels' text, which the default storage would copy into each.
@pd.option_context("mode.string_storage", "python")
def _gathered(results: dict[str, _Part | ChromindError], namesakes: str | None = None) -> GazeStudy:
    parts = {name: part for name, part in results.items() if isinstance(part, _Part)}
    errors = {name: error for name, error in results.items() if isinstance(error, ChromindError)}
    failures = {n: str(e) for n, e in errors.items() if not isinstance(e, NothingChosenError)}
    if not parts:
        others = f" None of the {len(errors)} files could be used." * (len(errors) > 1)
        raise ChromindError(f"{next(iter(failures.values() or errors.values()))}{others}")
    notes: dict[str, list[str]] = {}
    for name, part in parts.items():
        for note in part.notes:
            notes.setdefault(note, []).append(name)
    if passed := [name for name in errors if name not in failures]:
        notes["No trial meets `where=`."] = passed
    timed = {
        name: "on_show" in part.tables["fixations"]
        for name, part in parts.items()
        if "fixations" in part.tables
    }
    if any(timed.values()) and (untimed := [name for name in timed if not timed[name]]):
        notes["Unlike the others, these mark no onset, so whole trials were measured."] = untimed
    labels = _labels_of(list(parts.values()))
    if namesakes != "same":
        labels["participant"] = _told_apart(labels, may_differ=namesakes == "different")
    people = labels.drop_duplicates(["participant", "recording"])
    if len(shared := people[people.duplicated("participant", keep=False)]):
        own = shared.loc[shared["participant"] == shared["participant"].iloc[0], "recording"]
        note = f"Files of one participant's name, such as {abridged(own, 2)}, count as one person."
        notes[note] = list(dict.fromkeys(shared["recording"]))
    # Only the maps need to tell two showings of one picture apart, and they need little else.
    viewers = labels.reindex(columns=["participant", "stimulus"]).astype("category")
    viewers["showing"] = labels.index
    firsts = np.cumsum([0, *(len(part.labels) for part in parts.values())])
    tables = {}
    for kind in ("quality", *_OF_RECORDINGS):
        columns = stacked(
            [
                own | {OWNER: own[OWNER] + first}
                for part, first in zip(parts.values(), firsts, strict=False)
                if (own := part.tables.pop(kind, None))
            ]
        )
        tables[kind] = labelled(viewers if kind == "looks" else labels, columns)
    if tables["trials"].empty:
        raise ChromindError("Every trial loses more of its gaze than `max_lost=` allows.")
    return GazeStudy(
        _looks=tables.pop("looks"),
        **tables,
        failures=failures,
        notes=notes,
        picture_files={k: v for part in parts.values() for k, v in part.pictures.items()},
        _outlines={k: v for part in parts.values() for k, v in part.outlines.items()},
    )


def _told_apart(labels: pd.DataFrame, may_differ: bool) -> pd.Series:
    """Each trial's participant, with a longer name where the short one may be two people's."""
    names, files = labels["participant"], labels["recording"]
    longer = files.astype("str").combine(names.fillna(""), person_at).astype("str")
    is_shared = longer.groupby(names).transform("nunique") > 1
    if is_shared.any() and not may_differ:
        name = names[is_shared].iloc[0]
        first, second, *_ = files[names == name].groupby(longer).first()
        raise ChromindError(
            f"{first} and {second} both have a participant {name}. Give `namesakes='same'` if "
            "they are sessions of one person, or `namesakes='different'` if they are two people."
        )
    return names.mask(is_shared, longer)


def _labels_of(parts: list[_Part]) -> pd.DataFrame:
    """A row for each trial. A person or a picture has one name, however each file spells it."""
    labels = label_table([own for part in parts for own in part.labels])
    for column, key in (("participant", participant_key), ("stimulus", picture_key)):
        if column in labels:
            names = labels[column].map(as_typed, na_action="ignore").astype("str")
            labels[column] = names.groupby(key_codes(names, key)).transform("first")
    return labels
