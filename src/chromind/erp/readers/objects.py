"""MNE's `Raw` and `Epochs` as recordings, whether from a file or from the user."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import channel_kind, channels_among, load_mne
from chromind.erp.readers.history import History, history_of
from chromind.erp.readers.recording import Doubt, Recording, marker_code, marker_table
from chromind.erp.readers.triggers import decode, is_digital, merge_sources, restarts
from chromind.erp.settings import Reading
from chromind.errors import ChromindError, unknown

Read = Callable[[Sequence[int], int, int], np.ndarray]

_BREAK = re.compile(  # where types of event are numbers, EEGLAB and ERPLAB write a boundary as -99
    r"((bad |edge )?boundary|new segment|dc correction|bad_acq_skip|bad_disconnection"
    r"|bad_impedance|amplifier (dis|re)connected|-99(\.0*)?)(/.*|\s*)",
    re.IGNORECASE,
)
_BAD = re.compile(r"BAD|(?i:bad)[\W_]")  # but a stimulus may be "bad", or a "badger"
_SUMS_OF_LINES = ("STI101", "STI 014")


@dataclass
class Continuous:
    """A `Raw`, and what its format records that MNE's reader leaves out or misreads."""

    raw: Any
    notes: pd.DataFrame  # `time_s` from the first sample, `duration_s`, `text` and perhaps `code`
    read: Read  # in volts
    triggers: dict[str, Callable[[], np.ndarray]]  # each channel's values, at its own rate
    breaks: list[int] = field(default_factory=list)
    resumptions: dict[int, float] = field(default_factory=dict)  # after timed pauses, sample: time
    history: History = field(default_factory=History)
    mixed_rates: bool = False
    options: dict[str, Any] = field(default_factory=dict)  # what MNE's reader was given


def continuous(raw: Any) -> Continuous:
    """A `Raw` as MNE understands it."""
    found = raw.annotations
    notes = note_table(found.onset - raw.first_time, found.duration, list(found.description))
    types = dict(zip(raw.ch_names, raw.get_channel_types(), strict=True))
    # EGI has a channel for each kind of event, which the annotations repeat.
    names = [name for name in types if types[name] == "stim" and name not in set(notes["text"])]
    names = [name for name in _SUMS_OF_LINES if name in names][:1] or names
    return Continuous(
        raw,
        notes,
        lambda picks, start, stop: raw[np.array(picks), start:stop][0],
        {name: partial(_channel_values, raw, name) for name in names},
    )


def note_table(times_s: Any, durations_s: Any, texts: Any) -> pd.DataFrame:
    """Annotations in the shape of `Continuous.notes`."""
    table = pd.DataFrame({"time_s": times_s, "duration_s": durations_s}, dtype=float)
    return table.assign(text=pd.Series(texts, table.index, str))


def _channel_values(raw: Any, name: str) -> np.ndarray:
    index = [raw.ch_names.index(name)]
    return raw.get_data(index)[0] * (1e6 if raw.get_channel_types(index) == ["eeg"] else 1)


def marks_break(texts: pd.Series) -> pd.Series:
    """Which annotations mark a pause, a cut or a restart."""
    return texts.str.fullmatch(_BREAK)


def marks_signal(texts: pd.Series) -> pd.Series:
    """Which annotations mark a break or a bad stretch, and so are no events."""
    return marks_break(texts) | texts.str.match(_BAD)


def from_raw(path: Path, source: Continuous, reading: Reading) -> Recording:
    """A continuous recording, with its annotations and trigger channels as markers."""
    raw, notes = source.raw, source.notes
    rate, length = raw.info["sfreq"], int(raw.n_times)
    firsts = np.array([0, *source.resumptions, length])
    began = np.array([0, *source.resumptions.values()])

    def place(times_s: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each time in samples, and whether the signal was being recorded then."""
        piece = np.maximum(np.searchsorted(began, times_s + 0.5 / rate, "right") - 1, 0)
        at = firsts[piece] + (times_s.to_numpy() - began[piece]) * rate
        return at.clip(0, firsts[piece + 1]), (at > -1) & (np.rint(at) < firsts[piece + 1])

    def time_of(samples: pd.Series) -> pd.Series:
        piece = np.searchsorted(firsts[:-1], samples, "right") - 1
        return began[piece] + (samples - firsts[piece]) / rate

    # EEGLAB and EGI put a break halfway between two samples. It belongs to the later one.
    onsets, ends = (
        np.floor(place(times)[0] + 0.55).astype(int)
        for times in (notes["time_s"], notes["time_s"] + notes["duration_s"].fillna(0))
    )
    is_break = marks_break(notes["text"]).to_numpy(bool)
    # A boundary's duration counts samples that were cut out, so it marks no span in the file.
    # The samples of a skip are in the file, as zeros.
    spans = (notes["text"].str.match(_BAD) & notes["text"].ne("BAD boundary")).to_numpy(bool)
    breaks = {*source.breaks, *source.resumptions, *onsets[is_break], *ends[is_break & spans]}

    events = notes[~marks_signal(notes["text"])]
    at, recorded = place(events["time_s"])
    samples = np.where(recorded, np.rint(at).astype(int), -1)
    times = np.where(recorded, time_of(pd.Series(samples.clip(0))), events["time_s"])
    annotated = marker_table(samples, times, set_apart(events["text"]), events.get("code"))
    sources = {"an annotation": annotated[: 0 if reading.trigger_channel else None]}
    doubts: list[Doubt] = []
    for name, values in _trigger_channels(source, reading).items():
        stretch = length / len(values)
        if name.casefold() == "status":
            breaks.update(np.rint(restarts(values) * stretch).astype(int))
        if reading.trigger_channel is not False and "code" not in notes:
            table, own_doubts = decode(values, reading.trigger_mask)
            table["sample"] = np.rint(table["sample"] * stretch).astype(int)
            sources[f"the channel {name}"] = table.assign(time_s=time_of(table["sample"]))
            doubts += own_doubts
    markers, rivals = merge_sources(
        {name: table.drop_duplicates() for name, table in sources.items()},
        "Set recordings.trigger_channel to the channel that marks the stimuli, or to false for "
        "the annotations alone.",
    )
    return _recording(
        path,
        raw.info,
        source.read,
        source.history,
        n_samples=length,
        markers=markers,
        breaks=sorted(int(sample) for sample in breaks if 0 < sample < length),
        bad_spans=list(zip(onsets[spans], ends[spans], strict=True)),
        doubts=doubts + rivals,
    )


def set_apart(texts: pd.Series) -> list[str]:
    """Beside BrainVision's stimuli, `Comment/1` becomes `Comment 1`, which is not the code 1."""
    stimuli = {marker_code(text) for text in texts if text.startswith("Stimulus/")}

    def apart(text: str) -> str:
        kind, _, rest = text.partition("/")
        alike = marker_code(rest).isdecimal() or marker_code(rest) in stimuli
        return f"{kind} {rest}" if stimuli and alike and kind != "Stimulus" else text

    return list(map(apart, texts))


def _trigger_channels(source: Continuous, reading: Reading) -> dict[str, np.ndarray]:
    """The values of the channel that the settings name, or else of every digital one."""
    raw, typed, mask = source.raw, reading.trigger_channel, reading.trigger_mask
    if not typed:
        found = {name: np.nan_to_num(load()) for name, load in source.triggers.items()}
        return {name: values for name, values in found.items() if is_digital(values, mask)}
    names = {name.casefold(): name for name in [*raw.ch_names, *source.triggers]}
    name = names.get(typed.casefold()) or channels_among([typed], raw.ch_names)[typed]
    if name is None:
        raise unknown("trigger channel", typed, raw.ch_names)
    values = np.nan_to_num(source.triggers.get(name, partial(_channel_values, raw, name))())
    if not is_digital(values, mask):
        raise ChromindError(f"its channel {name} is analogue, so it holds no marker codes.")
    return {name: values}


def from_epochs(
    path: Path, epochs: Any, start_s: float | None = None, history: History | None = None
) -> Recording:
    """Epochs laid end to end, with a break between each and the next."""
    epochs = epochs if epochs.preload else epochs.copy().load_data()
    signal = np.hstack(epochs.get_data(copy=False))
    rate, length = epochs.info["sfreq"], len(epochs.times)
    start_s = epochs.tmin if start_s is None else start_s
    starts = length * np.arange(len(epochs.events))
    samples = starts - round(start_s * rate)
    names = {code: name for name, code in epochs.event_id.items()}
    shown = [reasons for reasons in epochs.drop_log if "IGNORED" not in reasons]
    dropped = [index for index, reasons in enumerate(shown) if reasons]
    history = (history or History()).after("cut into epochs")
    if epochs.baseline:
        history = history.after("corrected for a baseline")
    if dropped:
        history = history.after("cleared of some epochs")
    markers = marker_table(samples, samples / rate, (names[code] for code in epochs.events[:, 2]))
    return _recording(
        path,
        epochs.info,
        lambda picks, start, stop: signal[picks, start:stop],
        history,
        n_samples=signal.shape[1],
        markers=markers,
        breaks=list(starts[1:]),
        epoched_ms=(1000 * start_s, 1000 * (start_s + (length - 1) / rate)),
        dropped_epochs=dropped,
    )


def _recording(path: Path, info: Any, volts: Read, history: History, **rest: Any) -> Recording:
    places = {channel["ch_name"]: channel["loc"][:3] for channel in info["chs"]}
    projected = _projecting(info, volts)
    recording = Recording(
        path,
        channels=list(info["ch_names"]),
        kinds=list(map(channel_kind, info["ch_names"], info.get_channel_types())),
        rate_hz=info["sfreq"],
        read=lambda picks, start, stop: 1e6 * projected(picks, start, stop),
        bad_channels=list(info["bads"]),
        positions={name: at for name, at in places.items() if np.linalg.norm(at) > 0},
        description=info["description"] or "",
        **rest,
    )
    return replace(recording, history=history_of(recording, info, history))


def _projecting(info: Any, read: Read) -> Read:
    """A reader that applies the projectors that are waiting, as `mne.Epochs` would."""
    if all(projector["active"] for projector in info["projs"]):
        return read
    matrix = load_mne().EvokedArray(np.eye(info["nchan"]), info).apply_proj().data

    def projected(picks: Sequence[int], start: int, stop: int) -> np.ndarray:
        needed = np.flatnonzero(matrix[picks].any(axis=0) | np.isin(range(len(matrix)), picks))
        return matrix[np.ix_(np.array(picks), needed)] @ read(needed.tolist(), start, stop)

    return projected
