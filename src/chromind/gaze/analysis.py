"""The events and measures of a whole recording, as tables."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.gaze.areas import Area, read_areas
from chromind.gaze.fixations import MIN_DURATION_MS, Fixations, Method, detect_fixations
from chromind.gaze.measures import TrialEvents
from chromind.gaze.readers.roles import find, is_picture_name, label_of
from chromind.gaze.recording import Recording
from chromind.gaze.tidy import label_table, labelled, of_trials
from chromind.gaze.trials.trial import fact_named, rows_about
from chromind.io.display import Displayed
from chromind.io.keys import as_typed
from chromind.tables import TableSource

_SLOWEST_HZ = 10
_UNSUPPORTED = "(start|end|stop|onset|offset)(time|frame)?|rotation|angle|ori|anchor|margin|padding"


@dataclass(frozen=True, repr=False)
class GazeAnalysis(Displayed):
    """A recording with the fixations and the areas of each of its trials.

    Every table starts with the labels and the variables of the trials.
    """

    recording: Recording
    method: Method
    fixations: list[Fixations]
    areas: list[list[Area]] | None
    area_names: list[str]

    def fixation_table(self) -> pd.DataFrame:
        """A row for each fixation. Given areas, `area` is the smallest that holds it."""
        return self._table("fixations")

    def saccade_table(self) -> pd.DataFrame:
        """A row for each saccade, with its amplitude, direction and peak velocity."""
        return self._table("saccades")

    def blink_table(self) -> pd.DataFrame:
        """A row for each blink."""
        return self._table("blinks")

    def dwell_table(self) -> pd.DataFrame:
        """A row for each area in each trial. Times count from the stimulus's onset."""
        return self._table("dwell")

    def transition_table(self) -> pd.DataFrame:
        """How often, in each trial, the eyes went from one area to another."""
        return self._table("transitions")

    def trial_table(self) -> pd.DataFrame:
        """A row for each trial, with the counts and means of its events."""
        return self._table("trials")

    def quality_table(self) -> pd.DataFrame:
        """A row for each trial, with its loss, its precision and the tracker's validation."""
        return self._table("quality")

    @cached_property
    def _events(self) -> list[TrialEvents]:
        recording = self.recording
        return [
            TrialEvents(trial, found, self.areas[place] if self.areas else None, recording)
            for place, (trial, found) in enumerate(
                zip(recording.trials, self.fixations, strict=True)
            )
        ]

    @cached_property
    def _labels(self) -> pd.DataFrame:
        return label_table([trial.labels | trial.variables for trial in self.recording.trials])

    def _table(self, name: str) -> pd.DataFrame:
        if name in ("dwell", "transitions") and self.areas is None:
            raise ChromindError("Dwell needs areas of interest. Give them with `areas=TABLE`.")
        parts = {place: getattr(events, name) for place, events in enumerate(self._events)}
        return labelled(self._labels, of_trials(parts))

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = self.fixation_table()
        times = table.select_dtypes("number").filter(regex="_(ms|px)$").map("{:.1f}".format)
        return f"{len(table):,} fixations in {self.recording.source}", table.assign(**times)


def analyze_gaze(
    recording: Recording,
    *,
    areas: TableSource | None = None,
    method: Method = "adaptive",
    min_duration_ms: float | None = None,
    dispersion_deg: float = 0.25,
) -> GazeAnalysis:
    """Find the fixations in every trial, or say why there are none.

    Parameters
    ----------
    recording
        From `read_recording`.
    areas
        A table of `area`, `left`, `top`, `width` and `height` in pixels, perhaps with a `shape`,
        a polygon's `points`, and columns such as `trial` or `stimulus` that say where each
        applies. Or Data Viewer's .ias file, or a folder of them named after the stimuli. The
        default is the areas that the recording's own messages give.
    method, min_duration_ms, dispersion_deg
        As for `detect_fixations`.

    Returns
    -------
    GazeAnalysis
        It gives the tables of fixations, saccades, dwell and the rest.

    Examples
    --------
    >>> from chromind.gaze import read_recording
    >>> table = pd.DataFrame({"time": range(0, 600, 4), "x": [400] * 75 + [1200] * 75, "y": 500})
    >>> screen = {"screen_px": (1920, 1080), "screen_cm": (52.8, 29.7), "distance_cm": 60}
    >>> analyze_gaze(read_recording(table, **screen)).fixation_table()["x_px"].tolist()
    [400.0, 1200.0]
    """
    if not isinstance(recording, Recording):
        raise ChromindError("Read the file with `read_recording` first, and give its result.")
    table = None if areas is None else read_areas(areas)
    with blaming(recording.source):
        shapes = _areas_of_trials(recording, table)
        if recording.rate_hz < _SLOWEST_HZ:
            raise ChromindError(
                f"its rows are {1000 / recording.rate_hz:,.0f} ms apart, too far for raw gaze. "
                "Give the export with a row for each sample, or set `time_unit=`."
            )
    fixations = [
        detect_fixations(
            trial.samples.time_ms,
            trial.samples.x_px,
            trial.samples.y_px,
            recording.screen,
            method=method,
            min_duration_ms=min_duration_ms,
            dispersion_deg=dispersion_deg,
        )
        for trial in recording.trials
    ]
    if not any(fixations):
        shortest = MIN_DURATION_MS[method] if min_duration_ms is None else min_duration_ms
        why = _why_none(recording, method, shortest, dispersion_deg)
        raise ChromindError(f"{recording.source}: no fixation was found. {why}")
    names = list(dict.fromkeys(area.name for own in shapes or () for area in own))
    return GazeAnalysis(recording, method, fixations, shapes, names)


def _areas_of_trials(recording: Recording, table: pd.DataFrame | None) -> list[list[Area]] | None:
    trials = recording.trials
    if table is None:
        shapes = [trial.areas for trial in trials]
    else:
        keys = _area_keys(table, recording)
        about = rows_about(table, keys, recording._facts())
        # Rows for no trial beside trials without a row of their own suggest a misspelling.
        is_own = table[list(keys)].notna().any(axis=1).to_numpy()
        if (unused := ~about.any(axis=0)).any() and not about[:, is_own].any(axis=1).all():
            names = table.loc[unused, list(keys)].map(as_typed).agg(" ".join, axis=1).unique()
            _note(recording, f"The areas for {abridged(names, 3)} fit none of the trials.")
        areas = table["area"].to_numpy()
        shapes = [
            [area.on_screen(trial.placement) for area in areas[rows]]
            for trial, rows in zip(trials, about, strict=True)
        ]
        if not about.any():
            named = abridged(trial.name for trial in trials) or recording._facts()[0]
            raise ChromindError(f"no row of the areas is for any of its trials ({named}).")
    if doubt := recording.doubt:
        if any(shapes):
            raise ChromindError(doubt)
        _note(recording, f"Trials were measured to their ends, but {doubt}")
    if not any(shapes):
        return None
    if bare := [trial.name for trial, own in zip(trials, shapes, strict=True) if not own]:
        _note(recording, f"No area applies in {len(bare)} of the trials: {abridged(bare, 2)}.")
    return shapes


def _note(recording: Recording, note: str) -> None:
    if note not in recording.notes:
        recording.notes.append(note)


def _area_keys(table: pd.DataFrame, recording: Recording) -> dict[str, str]:
    """The columns that say where an area applies, each with the trials' name for it."""
    facts, keys = recording._facts(), {}
    cells = table.drop(columns="area").dropna(axis=1, how="all")
    for column in cells:
        if name := fact_named(column, facts, cells[column].tolist()):
            keys[column] = name
    names = table["area"].map(lambda area: area.name)
    for column in cells.columns.difference(list(keys)):
        if find([column], _UNSUPPORTED) and cells[column].dropna().astype(bool).any():
            raise ChromindError(
                f"the areas' column {column!r} cannot be used. An area holds for the whole trial, "
                "as an upright box from its top left or as a polygon. Remove that column."
            )
        is_label = label_of(column) or cells[column].map(is_picture_name).any()
        groups = cells[column].groupby([names, *(cells[key] for key in keys)], dropna=False)
        could_matter = cells[column].nunique() > 1 or len(facts) > 1
        if (is_label and could_matter) or groups.nunique().max() > 1:
            raise ChromindError(
                f"the areas go by {column!r}, but its trials have only "
                f"{abridged(facts[0], 8)}. Rename that column, or say what each trial's "
                f"{column} was with `trials=TABLE`."
            )
    return keys


def _why_none(recording: Recording, method: Method, shortest_ms: float, side_deg: float) -> str:
    if not recording.duration_ms:
        return "No trial has samples at two different times."
    if recording.lost_share > 0.5:
        return f"The eyes were lost in {recording.lost_share:.0%} of the samples."
    trial_ms = recording.duration_ms / len(recording.trials)
    if trial_ms < 2 * shortest_ms:
        return (
            f"A trial lasts only {trial_ms:.3g} ms, and a fixation takes {shortest_ms:g} ms."
            + " If a column does not tell trials apart, give `pool=COLUMN`."
            * (len(recording.trials) > 1)
        )
    if method == "dispersion":
        return (
            f"Gaze never stays within {side_deg:g} degrees for {shortest_ms:g} ms. "
            "Raise `dispersion_deg=`, or use the adaptive method."
        )
    return (
        f"Gaze never rests for {shortest_ms:g} ms. "
        "Check the screen's size and distance, and that the positions are pixels."
    )
