"""A tracker's file as trials of samples on a known screen."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Unpack

import numpy as np
import pyarrow as pa

from chromind.errors import ChromindError, abridged, unknown
from chromind.gaze.placement import Fit, Placement, picture_size
from chromind.gaze.positions import Pair, eyes_to_use, in_pixels, screen_of, size_of
from chromind.gaze.readers.files import is_person, participant_in, read_export
from chromind.gaze.readers.layouts import Origin, Units
from chromind.gaze.readers.roles import is_picture_name
from chromind.gaze.readers.table import Request
from chromind.gaze.screen import Screen
from chromind.gaze.trials.messages import WHOLE, with_messages
from chromind.gaze.trials.splitting import refuse_hidden_people, split_trials
from chromind.gaze.trials.table import has_times, with_trial_table
from chromind.gaze.trials.trial import Trial, fact_named, same
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.io.keys import as_typed, level_key, match_keys, picture_key
from chromind.io.pictures import find_pictures
from chromind.options import Names, Positive, as_list, checked
from chromind.tables import TableOptions, TableSource, read_table
from chromind.tables.selection import Condition, conditions


class NothingChosenError(ChromindError):
    """No trial of a file meets `where=`. In a study, that is no fault of the file."""


@dataclass(frozen=True, repr=False)
class Recording(Displayed):
    """The gaze in one file. `notes` says where the file was not taken at its word.

    `labels` holds what all its trials share, such as the participant.
    """

    source: str
    format: str
    screen: Screen
    trials: list[Trial]
    notes: list[str]
    labels: dict[str, object] = field(default_factory=dict)
    pupil_unit: str = "au"
    pictures: dict[str, Path] = field(default_factory=dict)  # by stimulus
    doubt: str = ""  # about when the stimulus was on show, where messages leave it open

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
        """The part of the samples that holds no position, or one off the screen."""
        kept = sum(self.screen.holds(t.samples.x_px, t.samples.y_px).sum() for t in self.trials)
        return float((self.sample_count - kept) / self.sample_count)

    @cached_property
    def rate_hz(self) -> float:
        """Samples a second, by the timestamps and without the gaps."""
        steps = np.concatenate([np.diff(np.sort(trial.samples.time_ms)) for trial in self.trials])
        if not steps.any():
            return np.nan
        return float(1000 / steps[steps < 3 * np.median(steps[steps > 0])].mean())

    def _facts(self) -> list[dict[str, object]]:
        return [{**self.labels, **trial.labels, **trial.variables} for trial in self.trials]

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
    units: Units | None = None,
    origin: Origin | None = None,
    y_axis: Literal["up", "down"] | None = None,
    scene_camera: bool = False,
    by: Names | None = None,
    pool: Names | None = None,
    onset: str | None = None,
    offset: str | None = None,
    window_ms: Pair | None = None,
    trials: TableSource | None = None,
    pictures: PathLike | Mapping[str, Path] | None = None,
    placement: Fit | None = None,
    participant: str | None = None,
    **reading: Unpack[TableOptions],
) -> Recording:
    """Read a table of `time`, `x` and `y`, or what a tracker's software has exported.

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
        Positions run from 0 to 1 across and down the screen, as with `units="fraction"`.
    units, origin, y_axis
        The grid of the positions, where the file does not say. `norm`, `height`, `deg` and `cm`
        are PsychoPy's. The y axis points down from the top left, and otherwise up.
    scene_camera
        Accept positions in a head-mounted camera's image, which the screen then stands for.
    by
        More columns that tell trials apart. `"participant=VP"` also says what a column is.
    pool
        Columns that look as if they told trials apart, but do not.
    onset, offset
        The first words of the messages that mark a stimulus's coming and going, with * for
        anything and # for a number. By default, the usual ones. `"none"` takes whole trials.
    window_ms
        Measure only from this time to that, counted from each onset.
    trials
        A table of the trials' variables and, if need be, their `onset_ms` and `offset_ms` on the
        file's clock, `stimulus`, and the picture's `left`, `top`, `width` and `height`.
    pictures
        The folder of the stimuli's pictures.
    placement
        Where the pictures lay, unless the file or `trials` says: in the `center` at their own
        size, as large as would `fit`, or stretched to `fill` the screen.
    participant
        Whose gaze it is, unless the file says. The default is the file's name.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `chromind.read_table`. `where` also
        takes the trials' labels and variables.

    Returns
    -------
    Recording
        Each trial's samples, in pixels and milliseconds.
    """
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = str(source) if path else "the table"
    participant = participant or participant_in(path.name if path else "viewer")
    px, cm = size_of("`screen_px=`", screen_px), size_of("`screen_cm=`", screen_cm)
    where = conditions(reading.pop("where", None))
    request = Request(columns, time_unit, as_list(by), as_list(pool), where, dict(reading))
    table = None if trials is None else read_table(trials)
    files = (
        dict(pictures)
        if isinstance(pictures, Mapping)
        else pictures and find_pictures(pictures, only_readable=True)
    )
    try:
        export = read_export(source, request)
        if export.scene_camera and not scene_camera:
            raise ChromindError(
                "its positions are in the scene camera's image, not on a screen. Export the gaze "
                "mapped to a surface, or add `scene_camera=True`."
            )
        screen, notes = screen_of(export, px, cm, distance_cm), export.notes
        eyes = eyes_to_use(list(export.eyes), eye)
        units = "fraction" if fractions else units
        in_pixels(export, [export.eyes[eye] for eye in eyes], screen, units, origin, y_axis)
        found = split_trials(export, eyes, request.pool)
        if not is_person(participant):
            refuse_hidden_people(found, request.pool)
        if not onset and (export.marks_onsets or (table is not None and has_times(table))):
            onset = WHOLE
        folder = (path or Path()).parent
        own = [*map(str, export.others), *map(str, () if table is None else table)]
        found, remarks, doubt = with_messages(found, onset, offset, screen, folder, own)
        notes += remarks
        if table is not None:
            found, remarks = with_trial_table(found, table, participant, Path(name).name)
            notes += remarks
        shared, found = _shared_labels(found, participant)
        recording = Recording(name, export.format, screen, found, notes, shared, export.pupil_unit)
        recording = _within(_chosen(recording, request.where), window_ms)
        recording = _with_pictures(recording, files, placement) if files else recording
    except ChromindError as error:
        kind = NothingChosenError if isinstance(error, NothingChosenError) else ChromindError
        raise kind(f"{name}: {str(error).removeprefix(f'{name}: ')}") from error
    pa.default_memory_pool().release_unused()  # an hour's text would outweigh its samples
    recording = replace(recording, doubt=doubt)
    if export.rate_hz and abs(recording.rate_hz / export.rate_hz - 1) > 0.05:
        notes.append(
            f"The file states {export.rate_hz:g} Hz, but its timestamps, which were used, "
            f"give {recording.rate_hz:.0f} Hz."
        )
    return recording


def _shared_labels(trials: list[Trial], participant: str) -> tuple[dict[str, object], list[Trial]]:
    """The labels that all trials share, and the trials with only those that tell them apart."""
    shared = {
        key: value
        for key, value in trials[0].labels.items()
        if all(level_key(trial.labels.get(key)) == level_key(value) for trial in trials)
    }
    own = ({k: v for k, v in trial.labels.items() if k not in shared} for trial in trials)
    trials = [replace(trial, labels=labels) for trial, labels in zip(trials, own, strict=True)]
    return {"participant": participant} | shared, trials


def _chosen(recording: Recording, where: list[Condition]) -> Recording:
    facts = recording._facts()
    kept = np.ones(len(facts), bool)
    for column, values, negated in where:
        wanted = [part for value in values for part in (value, *as_typed(value).split(","))]
        if not (name := fact_named(column, facts, wanted)):
            raise unknown("column or variable", column, {key for own in facts for key in own})
        ours = [own.get(name) for own in facts]
        kept &= np.any([same(name, ours, [value])[:, 0] for value in wanted], axis=0) != negated
        if not kept.any():
            found = abridged(dict.fromkeys(map(as_typed, ours)))
            raise NothingChosenError(f"no trial meets `where=`. Its {name} is {found}.")
    trials = [trial for trial, keep in zip(recording.trials, kept, strict=True) if keep]
    return replace(recording, trials=trials)


def _within(recording: Recording, window_ms: Pair | None) -> Recording:
    if window_ms is None:
        return recording
    if len(window_ms) != 2 or not 0 <= window_ms[0] < window_ms[1]:
        raise ChromindError("`window_ms=` takes a start of 0 or more and a later end: 0 3000.")
    trials = []
    for trial in recording.trials:
        start, end = trial.window_ms
        if start + window_ms[0] < end:
            end = min(end, start + window_ms[1])
            trials.append(replace(trial, start_ms=start, end_ms=end, skipped_ms=window_ms[0]))
    if not trials:
        raise ChromindError(f"every trial is over before `window_ms=` starts at {window_ms[0]:g}.")
    if short := len(recording.trials) - len(trials):
        recording.notes.append(f"{short} trials end before `window_ms=` starts, and were left out.")
    return replace(recording, trials=trials)


def _with_pictures(recording: Recording, files: dict[str, Path], how: Fit | None) -> Recording:
    """Find each stimulus's file, and complete its placement with the picture's size."""
    stimuli = [as_typed(facts.get("stimulus")) for facts in recording._facts()]
    names = list(dict.fromkeys(stimuli))
    # Tobii Pro Lab names a stimulus and its medium apart.
    media = {
        name: next(filter(is_picture_name, [name, facts.get("presented_media_name")]), name)
        if name
        else ""
        for name, facts in zip(stimuli, recording._facts(), strict=True)
    }
    paths = list(files.values())
    places = match_keys([media[name] for name in names], list(files), picture_key)
    found = {name: paths[place] for name, place in zip(names, places, strict=True) if place >= 0}
    if not found:
        raise ChromindError(
            f"none of its stimuli ({abridged(filter(None, names)) or 'it names none'}) is among "
            f"the pictures ({abridged(files, 3)}). Name them in a table, with `trials=TABLE`."
        )
    if absent := [name for name in names if name and name not in found]:
        recording.notes.append(f"Not among the pictures: {abridged(absent)}.")
    screen, trials = recording.screen, []
    for trial, name in zip(recording.trials, stimuli, strict=True):
        placement = trial.placement
        if name in found:
            size = picture_size(found[name])
            if not (placement or how or size == (screen.width_px, screen.height_px)):
                raise ChromindError(
                    f"it does not say where {name} lay on the screen. Give `placement='center'`, "
                    "`placement='fit'` or `placement='fill'`, or each box in `trials=TABLE`."
                )
            placement = (placement or Placement.fitted(how or "fill", size, screen)).of_size(size)
        trials.append(replace(trial, placement=placement))
    return replace(recording, trials=trials, pictures=found)
