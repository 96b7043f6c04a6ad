"""A tracker's file as trials of samples on a known screen."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa

from chromind.errors import ChromindError
from chromind.gaze.readers import eyelink, layouts
from chromind.gaze.readers.export import Export, open_log
from chromind.gaze.readers.table import read_sample_table
from chromind.gaze.samples import RESTART_MS, Samples, join_eyes
from chromind.gaze.screen import Screen
from chromind.io.display import Displayed
from chromind.options import Positive, as_list, checked
from chromind.tables import TableSource, read_table

Pair = tuple[float, float]

_HEAD_CHARACTERS = 2**16
_CORNER_PX = 30  # degrees and fractions stay below this, and nobody watches a screen's corner


@dataclass(frozen=True)
class Trial:
    """Samples on one unbroken clock. `labels` sets them apart from the file's other trials."""

    labels: dict[str, object]
    samples: Samples

    @property
    def name(self) -> str:
        """The labels as text, such as `block 1, trial 3`."""
        return ", ".join(f"{key} {value}" for key, value in self.labels.items())


@dataclass(frozen=True, repr=False)
class Recording(Displayed):
    """The gaze in one file. `notes` says where the file was not taken at its word."""

    source: str
    format: str
    screen: Screen
    trials: list[Trial]
    notes: list[str]

    @property
    def sample_count(self) -> int:
        """The samples in all trials, lost ones included."""
        return sum(len(trial.samples) for trial in self.trials)

    @cached_property
    def duration_ms(self) -> float:
        """The time in all trials."""
        return float(sum(np.ptp(trial.samples.time_ms) for trial in self.trials))

    @cached_property
    def lost_share(self) -> float:
        """The part of the samples that holds no position."""
        lost = sum(np.isnan(trial.samples.x_px).sum() for trial in self.trials)
        return float(lost / self.sample_count)

    @cached_property
    def rate_hz(self) -> float:
        """Samples a second, by the timestamps and without the gaps."""
        steps = np.concatenate([np.diff(np.sort(trial.samples.time_ms)) for trial in self.trials])
        if not steps.any():
            return np.nan
        return float(1000 / steps[steps < 3 * np.median(steps[steps > 0])].mean())

    def _summary(self) -> tuple[str, None]:
        facts = f"{self.format}, {self.rate_hz:.0f} Hz, {self.lost_share:.1%} lost"
        return f"{self.source}, {self.duration_ms / 1000:,.1f} s ({facts})", None


@checked
def read_recording(
    source: TableSource,
    *,
    screen_px: Pair | str | None = None,
    screen_cm: Pair | str | None = None,
    distance_cm: Positive | None = None,
    eye: Literal["both", "left", "right"] = "both",
    columns: Sequence[str] | None = None,
    time_unit: Literal["s", "ms", "us", "ns"] | None = None,
    fractions: bool = False,
    scene_camera: bool = False,
) -> Recording:
    """Read a table of `time`, `x` and `y`, or an EyeLink, Tobii, Gazepoint, Pupil or SMI file.

    Parameters
    ----------
    source
        A file, or a frame or a dict of columns.
    screen_px, screen_cm, distance_cm
        The screen's width and height, as (1920, 1080) or "1920x1080", and its distance. Needed
        unless the file states them.
    eye
        `both` takes the point between the eyes, and goes on with one where the other is lost.
    columns
        A table's columns of time, x and y, where they have other names.
    time_unit
        By default the format's, the one in the column's name, or else milliseconds.
    fractions
        Positions run from 0 to 1 across and down the screen.
    scene_camera
        Accept positions in a head-mounted camera's image, which the screen then stands for.

    Returns
    -------
    Recording
        Each trial's samples, in pixels and milliseconds.
    """
    name = str(source) if isinstance(source, str | os.PathLike) else "the table"
    px, cm = _size("`screen_px=`", screen_px), _size("`screen_cm=`", screen_cm)
    try:
        export = _read(source, columns, time_unit)
        if export.format == layouts.SCENE_CAMERA.format and not scene_camera:
            raise ChromindError(
                "its positions are in the scene camera's image, not on a screen. Export "
                "gaze_positions_on_surface from Pupil's Surface Tracker, "
                "or add `scene_camera=True`."
            )
        export.in_fractions |= fractions
        screen = _screen(export, px, cm, distance_cm)
        trials = list(_trials(export, _eyes_in_pixels(export, screen, eye)))
    except ChromindError as error:
        raise ChromindError(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error
    pa.default_memory_pool().release_unused()  # an hour's text would outweigh its samples
    recording = Recording(name, export.format, screen, trials, export.notes)
    if export.rate_hz and abs(recording.rate_hz / export.rate_hz - 1) > 0.05:
        recording.notes.append(
            f"The file states {export.rate_hz:g} Hz, but its timestamps, which were used, "
            f"give {recording.rate_hz:.0f} Hz."
        )
    return recording


def _size(option: str, size: Pair | str | None) -> Pair | None:
    if size is None:
        return None
    parts = re.split("[xX×*]", size.replace(",", ".")) if isinstance(size, str) else as_list(size)
    try:
        width, height = map(float, parts)
    except (TypeError, ValueError):
        raise ChromindError(
            f"{option} takes a width and a height as WIDTHxHEIGHT, not {size!r}."
        ) from None
    return width, height


def _read(source: TableSource, columns: Sequence[str] | None, time_unit: str | None) -> Export:
    if not isinstance(source, str | os.PathLike):
        return read_sample_table(read_table(source), "", columns, time_unit)
    try:
        with open_log(Path(source)) as file:
            head = file.read(_HEAD_CHARACTERS)
        if head.startswith("SR_RESEARCH"):
            raise ChromindError("this is EyeLink's binary format. Convert it with edf2asc.")
        if "Table Header for " in head:
            raise ChromindError("this is SMI's event export, with no samples. Export the raw data.")
        is_asc = ".asc" in Path(source).name.lower() or head.startswith("** ")
        if is_asc and eyelink.SIGNATURE.search(head):
            return eyelink.read_eyelink(Path(source))
    except (OSError, EOFError, zlib.error) as error:
        raise ChromindError(f"{getattr(error, 'strerror', None) or error}.") from error
    return read_sample_table(source, head, columns, time_unit)


def _screen(export: Export, px: Pair | None, cm: Pair | None, distance_cm: float | None) -> Screen:
    if px and export.screen_px and tuple(px) != export.screen_px:
        export.notes.append(
            "The file's positions are on a screen of {:g}x{:g} pixels, so that size was used "
            "in place of {:g}x{:g}.".format(*export.screen_px, *px)
        )
    px, cm = export.screen_px or px, cm or export.screen_cm
    distance_cm = export.distance_cm if distance_cm is None else distance_cm
    if px is None or cm is None or distance_cm is None:
        given = {"`screen_px='1920x1080'`": px, "`screen_cm='50.9x28.6'`": cm}
        missing = [option for option, value in given.items() if value is None]
        missing += ["`distance_cm=65`"] * (distance_cm is None)
        raise ChromindError(
            "fixations are defined in degrees, and the file does not describe its screen in full. "
            f"Give your own values for: {' '.join(missing)}"
        )
    screen = Screen(px[0], px[1], cm[0] * 10, cm[1] * 10, distance_cm * 10)
    width_deg = 2 * np.degrees(np.arctan(cm[0] / 2 / distance_cm))
    if width_deg > 135 or (width_deg < 10 and distance_cm >= 300):
        raise ChromindError(
            f"a screen {cm[0]:g} cm wide at {distance_cm:g} cm would fill {width_deg:.0f} degrees. "
            "Give both `screen_cm=` and `distance_cm=` in centimetres."
        )
    return screen


def _eyes_in_pixels(export: Export, screen: Screen, eye: str) -> list[np.ndarray]:
    """The positions of the one or two eyes to use, NaN where lost."""
    if eye == "both" and {"left", "right"} <= export.eyes.keys():
        eyes = [export.eyes["left"], export.eyes["right"]]
    elif eye in export.eyes:
        eyes = [export.eyes[eye]]
    elif eye == "both":
        eyes = list(export.eyes.values())
    else:
        raise ChromindError(f"it has no samples marked as of the {eye} eye. Leave out `eye=`.")

    seen = near_zero = 0
    for positions in eyes:
        if export.in_fractions:
            positions *= [[screen.width_px], [screen.height_px]]
        positions[:, ~Samples(export.time_ms, *positions).seen(screen)] = np.nan
        seen += np.isfinite(positions[0]).sum()
        near_zero += (np.abs(positions) < _CORNER_PX).all(axis=0).sum()
    if not seen:
        raise ChromindError(
            f"none of its {len(export.time_ms):,} samples has a time and a position on or near "
            "the screen: the eyes were lost throughout, or the positions are in another unit."
        )
    if near_zero > 0.9 * seen:
        raise ChromindError(
            "its positions are all near 0, so they cannot be pixels from the top left. If they "
            "run from 0 to 1 across and down the screen, add `fractions=True`. "
            "Otherwise convert them."
        )
    return eyes


def _trials(export: Export, eyes: list[np.ndarray]) -> Iterator[Trial]:
    labels = export.labels[np.isfinite(export.time_ms)]
    keys = [key for key in labels if labels[key].nunique(dropna=False) > 1]
    groups: list[tuple[dict[str, object], slice | np.ndarray]] = [({}, slice(None))]
    if keys:
        groups = [
            (dict(zip(keys, values, strict=True)), rows.index.to_numpy())
            for values, rows in labels.groupby(keys, sort=False, dropna=False)
        ]
    for names, rows in groups:
        own = [positions[:, rows] for positions in eyes]
        x, y = join_eyes(*own) if len(own) == 2 else own[0]
        parts = _between_restarts(Samples(export.time_ms[rows], x, y))
        for number, part in enumerate(parts, 1):
            yield Trial(names | ({"part": number} if len(parts) > 1 else {}), part)


def _between_restarts(samples: Samples) -> list[Samples]:
    """Split where the clock starts again. If it does so all the time, the rows are unsorted."""
    if np.isnan(samples.time_ms).any():
        samples = samples[np.isfinite(samples.time_ms)]
    seen = np.flatnonzero(np.isfinite(samples.x_px))
    restarts = seen[1:][np.diff(samples.time_ms[seen]) < -RESTART_MS]
    if len(restarts) > len(seen) / 10:
        return [samples[np.argsort(samples.time_ms, kind="stable")]]
    # Lost samples just before a restart belong to the new clock if they are already on it.
    back = np.flatnonzero(np.diff(samples.time_ms) < 0) + 1
    edges = [0, *back[np.searchsorted(back, restarts, "right") - 1], len(samples)]
    return [samples[start:end] for start, end in pairwise(edges) if end > start]
