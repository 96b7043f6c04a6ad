"""Tables of fixations and of dwell for a whole recording."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, blaming
from chromind.gaze.dwell import Areas, areas_around, measure_dwell
from chromind.gaze.fixations import MIN_DURATION_MS, Fixations, Method, detect_fixations
from chromind.gaze.recording import Recording
from chromind.io.display import Displayed
from chromind.tables import TableSource, numbers_in, read_table

_SLOWEST_HZ = 10
_BOX = ("left", "top", "width", "height")


@dataclass(frozen=True, repr=False)
class GazeAnalysis(Displayed):
    """A recording with the fixations of each of its trials."""

    recording: Recording
    method: Method
    fixations: list[Fixations]
    areas: Areas | None
    area_names: list[str]

    def fixation_table(self) -> pd.DataFrame:
        """A row for each fixation, with its trial's labels and, given areas, its `area`."""
        table = self._with_labels([found.columns() for found in self.fixations])
        if self.areas is not None:
            located = self.areas.locate(table["x_px"], table["y_px"])
            table["area"] = np.array([*self.area_names, None])[located]
        return table

    def dwell_table(self) -> pd.DataFrame:
        """A row for each area in each trial. Times count from the trial's first sample."""
        if self.areas is None:
            raise ChromindError("Dwell needs areas of interest. Give them with `areas=TABLE`.")
        measures = (
            "dwell_ms",
            "share",
            "share_of_time",
            "first_look_ms",
            "last_look_ms",
            "revisits",
        )
        parts = []
        for trial, found in zip(self.recording.trials, self.fixations, strict=True):
            start, end = trial.samples.time_ms.min(), trial.samples.time_ms.max()
            dwell = measure_dwell(found, self.areas, start, end if end > start else np.inf)
            columns = {measure: getattr(dwell, measure) for measure in measures}
            parts.append({"area": np.array(self.area_names), **columns})
        return self._with_labels(parts)

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = self.fixation_table()
        times = table.filter(regex="_(ms|px)$").map("{:.1f}".format)
        return f"{len(table):,} fixations in {self.recording.source}", table.assign(**times)

    def _with_labels(self, parts: list[dict[str, np.ndarray]]) -> pd.DataFrame:
        table = pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
        labels = pd.DataFrame([trial.labels for trial in self.recording.trials])
        rows = labels.index.repeat([len(next(iter(part.values()))) for part in parts])
        return pd.concat([labels.loc[rows].reset_index(drop=True), table], axis=1)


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
        A table of `area`, `left`, `top`, `width` and `height`, in pixels.
    method, min_duration_ms, dispersion_deg
        As for `detect_fixations`.

    Returns
    -------
    GazeAnalysis
        It gives the tables of fixations and of dwell.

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
    boxes, names = (None, []) if areas is None else _read_areas(areas)
    if recording.rate_hz < _SLOWEST_HZ:
        raise ChromindError(
            f"{recording.source}: its rows are {1000 / recording.rate_hz:,.0f} ms apart, too far "
            "for raw gaze. Give the export with a row for each sample, or set `time_unit=`."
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
    return GazeAnalysis(recording, method, fixations, boxes, names)


def _read_areas(source: TableSource) -> tuple[Areas, list[str]]:
    table = read_table(source, require=("area", *_BOX), text=("area",))
    name = source if isinstance(source, str | os.PathLike) else "The areas"
    with blaming(name):
        sides = [numbers_in(table, side, check_codes=False) for side in _BOX]
    corners, sizes = np.hsplit(np.column_stack(sides), 2)
    wrong = np.flatnonzero(~(np.isfinite(corners) & (sizes > 0)).all(axis=1))
    if len(wrong):
        raise ChromindError(
            f"{name}: data row {wrong[0] + 1} needs a left, a top, "
            "and a width and a height above 0."
        )
    return areas_around(corners + sizes / 2, sizes), table["area"].fillna("").astype(str).tolist()


def _why_none(recording: Recording, method: Method, shortest_ms: float, side_deg: float) -> str:
    if not recording.duration_ms:
        return "No trial has samples at two different times."
    if recording.lost_share > 0.5:
        return f"The eyes were lost in {recording.lost_share:.0%} of the samples."
    trial_ms = recording.duration_ms / len(recording.trials)
    if trial_ms < 2 * shortest_ms:
        return f"A trial lasts only {trial_ms:.3g} ms, and a fixation takes {shortest_ms:g} ms."
    if method == "dispersion":
        return (
            f"Gaze never stays within {side_deg:g} degrees for {shortest_ms:g} ms. "
            "Raise `dispersion_deg=`, or use the adaptive method."
        )
    return (
        f"Gaze never rests for {shortest_ms:g} ms. "
        "Check the screen's size and distance, and that the positions are pixels."
    )
