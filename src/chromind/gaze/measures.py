"""One trial's rows of each table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromind.gaze.areas import Area
from chromind.gaze.dwell import dwell_of
from chromind.gaze.fixations import Fixations
from chromind.gaze.placement import Placement
from chromind.gaze.recording import Recording
from chromind.gaze.saccades import detect_blinks, detect_saccades
from chromind.gaze.samples import Samples, usable
from chromind.gaze.tidy import Columns
from chromind.gaze.trials.trial import Trial

_BASELINE_MS = 500
_MOST_AREAS_CROSSED = 20  # beyond this, pairs of areas without a transition get no row


@dataclass
class TrialEvents:
    """Each public property is the trial's part of the table of that name."""

    trial: Trial
    found: Fixations
    areas: list[Area] | None
    recording: Recording

    @cached_property
    def fixations(self) -> Columns:
        columns = self._timed(self.found.columns())
        place = self.trial.placement
        if place and np.isfinite(place.own_size_px).all():
            own = place.fractions(self._points) * place.own_size_px
            columns |= {"picture_x_px": own[:, 0], "picture_y_px": own[:, 1]}
        if self.trial.pupil is not None:
            columns[self._pupil_name] = self._mean_pupil(self.found.onset_ms, self.found.offset_ms)
        if self.areas is not None:
            columns["area"] = np.array([*self._names, None])[self._smallest]
        return columns

    @cached_property
    def saccades(self) -> Columns:
        return self._timed(detect_saccades(self._usable, self.found, self.recording.screen))

    @cached_property
    def blinks(self) -> Columns:
        return self._timed(detect_blinks(self._usable))

    @property
    def dwell(self) -> Columns:
        start, end = self.trial.window_ms
        dwell = dwell_of(self.found, self._hits, start, end if end > start else np.inf)
        measures = {
            "dwell_ms": dwell.dwell_ms,
            "share": dwell.share,
            "share_of_time": dwell.share_of_time,
            "first_look_ms": dwell.first_look_ms + self.trial.skipped_ms,
            "last_look_ms": dwell.last_look_ms + self.trial.skipped_ms,
            "revisits": dwell.revisits,
            "fixation_count": dwell.fixation_count,
            "first_fixation_ms": dwell.first_fixation_ms,
        }
        if not self._is_shown.any():  # that the tracker saw nothing is no dwell of 0
            measures = dict.fromkeys(measures, np.full(len(self._names), np.nan))
        return {"area": np.array(self._names, object), **measures}

    @property
    def transitions(self) -> Columns:
        visited, names = self._smallest[self._smallest >= 0], np.array(self._names, object)
        counts = np.zeros((len(names), len(names)), int)
        np.add.at(counts, (visited[:-1], visited[1:]), 1)
        is_listed = (counts > 0) | (len(names) <= _MOST_AREAS_CROSSED and self._is_shown.any())
        left, reached = np.nonzero(is_listed & ~np.eye(len(names), dtype=bool))
        return {"from_area": names[left], "to_area": names[reached], "count": counts[left, reached]}

    @property
    def trials(self) -> Columns:
        start, end = self.trial.window_ms
        amplitudes = self.saccades["amplitude_deg"][self._during(self.saccades)]
        row = {
            "fixation_count": self._is_shown.sum(),
            "mean_fixation_ms": _mean(self._shown_ms[self._is_shown]),
            "saccade_count": len(amplitudes),
            "mean_saccade_deg": _mean(amplitudes),
            "scan_path_deg": amplitudes.sum(),
            "blink_count": self._during(self.blinks).sum(),
        }
        if self.trial.pupil is not None:
            sizes = self.fixations[self._pupil_name]
            weights = self._shown_ms * np.isfinite(sizes)
            row[self._pupil_name] = np.nansum(sizes * weights) / (weights.sum() or np.nan)
            if (onset := self.trial.start_ms) is not None:
                before = self._mean_pupil(np.array([onset - _BASELINE_MS]), np.array([onset]))
                row[f"baseline_{self._pupil_name}"] = before[0]
        row = row if self._is_shown.any() else dict.fromkeys(row, np.nan)
        return _one_row({"shown_ms": end - start, **row})

    @cached_property
    def quality(self) -> Columns:
        (start, end), samples = self.trial.window_ms, self.trial.samples
        shown = samples[(samples.time_ms >= start) & (samples.time_ms <= end)]
        # Rows that are simply absent are lost too. One either way is only the window's edge.
        due = max(len(shown), round((end - start) * self.recording.rate_hz / 1000) - 1, 1)
        on_screen = self.recording.screen.holds(shown.x_px, shown.y_px).sum()
        return _one_row(
            {
                "shown_ms": end - start,
                "rate_hz": self.recording.rate_hz,
                "lost_share": 1 - on_screen / due,
                "off_screen_share": (np.isfinite(shown.x_px).sum() - on_screen) / due,
                "precision_deg": self._precision_deg(),
                "validation_error_deg": self.trial.validation_error_deg,
            }
        )

    @property
    def looks(self) -> Columns:
        """The fixations on show, as fractions of the picture."""
        screen, place, kept = self.recording.screen, self._frame, self._is_shown
        across, down = place.fractions(self._points[kept]).T
        width, height = np.repeat(place.size_px[:, None] / screen.size_px(1), len(across), axis=1)
        sizes = {"width_deg": width, "height_deg": height}
        return {"across": across, "down": down, "duration_ms": self._shown_ms[kept], **sizes}

    @property
    def outlines(self) -> list[tuple[str, np.ndarray]]:
        """Each area's name and edge, as fractions of the picture."""
        return [(area.name, self._frame.fractions(area.outline())) for area in self.areas or ()]

    @property
    def _frame(self) -> Placement:
        """The picture's place or, where that is not known, the whole screen."""
        screen, place = self.recording.screen, self.trial.placement
        is_known = place is not None and np.isfinite(place.size_px).all()
        return place if place and is_known else Placement(0, 0, screen.width_px, screen.height_px)

    def _timed(self, events: Columns) -> Columns:
        if self.trial.start_ms is None:
            return events
        since = events["onset_ms"] - self.trial.start_ms
        return events | {"from_onset_ms": since, "on_show": self._during(events)}

    def _during(self, events: Columns) -> np.ndarray:
        start, end = self.trial.window_ms
        return (events["offset_ms"] > start) & (events["onset_ms"] < end)

    @cached_property
    def _usable(self) -> Samples:
        return usable(self.trial.samples, self.recording.screen)

    @cached_property
    def _points(self) -> np.ndarray:
        return np.column_stack([self.found.x_px, self.found.y_px])

    @cached_property
    def _shown_ms(self) -> np.ndarray:
        times = (self.found.onset_ms, self.found.offset_ms)
        return np.diff(np.clip(times, *self.trial.window_ms), axis=0)[0]

    @cached_property
    def _is_shown(self) -> np.ndarray:
        return self._shown_ms > 0

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(area.name for area in self.areas or ()))

    @cached_property
    def _sizes(self) -> np.ndarray:
        """For each fixation and name, the size of the shape that holds it. Shapes may share one."""
        sizes = np.full((len(self.found), len(self._names)), np.inf)
        for area in self.areas or ():
            sizes[area.holds(self._points) & self._is_shown, self._names.index(area.name)] = (
                area.size
            )
        return sizes

    @property
    def _hits(self) -> np.ndarray:
        return np.isfinite(self._sizes)

    @cached_property
    def _smallest(self) -> np.ndarray:
        smallest = self._sizes.argmin(axis=1) if self._names else 0
        return np.where(self._hits.any(axis=1), smallest, -1)

    @property
    def _pupil_name(self) -> str:
        return f"pupil_{self.recording.pupil_unit}"

    def _mean_pupil(self, onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        samples, pupil = self.trial.samples, np.asarray(self.trial.pupil)
        seen = np.flatnonzero(np.isfinite(pupil + samples.x_px))
        seen = seen[np.argsort(samples.time_ms[seen], kind="stable")]
        return _means_between(samples.time_ms[seen], pupil[seen], onsets, offsets)

    def _precision_deg(self) -> float:
        """The root mean square of the steps between samples, in the median fixation."""
        if not self._is_shown.any():
            return np.nan
        samples, found, kept = self._usable, self.found, self._is_shown
        u, v = self.recording.screen.to_degrees(samples.x_px, samples.y_px)
        squares, interval = np.diff(u) ** 2 + np.diff(v) ** 2, 1000 / self.recording.rate_hz
        spans = found.onset_ms[kept], found.offset_ms[kept] - interval
        means = _means_between(samples.time_ms[:-1], squares, *spans)
        means = means[np.isfinite(means)]
        return float(np.sqrt(np.median(means))) if len(means) else np.nan


def _means_between(
    time: np.ndarray, values: np.ndarray, onsets: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    sums, first, end = np.append(0, values.cumsum()), *time.searchsorted([onsets, offsets])
    return (sums[end] - sums[first]) / np.where(end > first, end - first, np.nan)


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _one_row(values: dict) -> Columns:
    return {name: np.array([value]) for name, value in values.items()}
