"""Opening a recording in any format."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import channel_kind, channel_name, load_mne
from chromind.erp.readers.neuroscan import open_cnt
from chromind.erp.readers.recording import Recording, marker_table
from chromind.erp.readers.streams import read_muse, read_xdf
from chromind.erp.settings import Reading, as_section
from chromind.errors import ChromindError, import_extra
from chromind.io.files import PathLike

FORMATS = {
    ".cnt": "Neuroscan CNT",
    ".cdt": "Curry",
    ".dat": "Curry",
    ".vhdr": "BrainVision",
    ".edf": "EDF",
    ".bdf": "BDF",
    ".set": "EEGLAB",
    ".fif": "FIF",
    ".xdf": "XDF",
    ".xdfz": "XDF",
    ".csv": "Muse CSV",
}
_BREAK = re.compile(r"(bad |edge )?boundary|new segment|bad_acq_skip", re.IGNORECASE)
_BAD = re.compile(r"BAD|(?i:bad)[\W_]")  # but a stimulus may be "bad", or a "badger"


def recording_format(path: Path) -> str | None:
    """The format of a recording's main file. Its companions and other files have none."""
    if path.suffix.lower() == ".dat" and path.with_suffix(".vhdr").exists():
        return None
    return FORMATS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def read_recording(path: PathLike, reading: Reading | dict[str, Any] | None = None) -> Recording:
    """Open a recording, with standard channel names and the marker codes that were sent.

    Parameters
    ----------
    path
        The main file of a CNT, Curry, BrainVision, EDF, BDF, EEGLAB, FIF, XDF or Muse recording.
    reading
        What the file may not say about itself, as a `Reading` or a dictionary of its settings.

    Returns
    -------
    Recording
        Its channels and markers, and a function that reads its samples.
    """
    if not isinstance(path, str | os.PathLike):
        raise ChromindError("`path=` should name one file. Save an MNE object as FIF first.")
    path, reading = Path(path), as_section(reading or {}, Reading)
    try:
        with load_mne().use_log_level("error"):
            recording = _open(path, reading)
    except ChromindError as error:
        raise ChromindError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error
    except Exception as error:  # the readers raise every kind, even plain Exception
        raise _unreadable(path, error) from error

    def read(picks: Sequence[int], start: int, stop: int) -> np.ndarray:
        try:
            signal = recording.read(picks, start, stop)
        except (OSError, ValueError, RuntimeError, AssertionError) as error:
            raise _unreadable(path, error) from error
        return signal if reading.scale == 1 else signal * reading.scale

    names = {name: channel_name(name) for name in recording.channels}
    if len(set(names.values())) < len(recording.channels):
        raise ChromindError(f"{path}: two channels have the same name. Rename one.")
    return replace(
        recording,
        read=read,
        channels=list(names.values()),
        bad_channels=[names[name] for name in recording.bad_channels],
        positions={names[name]: place for name, place in recording.positions.items()},
    )


def _unreadable(path: Path, error: Exception) -> ChromindError:
    cause = " ".join(str(error).split()).rstrip(".") or "it is damaged or cut short"
    return ChromindError(f"{path}: it cannot be read as {recording_format(path)}: {cause}.")


def _open(path: Path, reading: Reading) -> Recording:
    mne, kind = load_mne(), recording_format(path)
    if not path.is_file():
        raise ChromindError("there is no such file.")
    if kind is None and path.with_suffix(".vhdr").exists():
        raise ChromindError(f"this is one part of a recording. Give {path.stem}.vhdr instead.")
    if kind is None:
        raise ChromindError(
            f"this is not a recording's main file. Give one of {', '.join(FORMATS)}."
        )
    if kind == "Muse CSV":
        return read_muse(path)
    if kind == "XDF":
        return read_xdf(path, reading)
    if kind == "Neuroscan CNT":
        return _from_raw(path, open_cnt(path, reading.cnt_bits), reading)
    if kind == "Curry":
        import_extra("curryreader", "eeg")
        opened = mne.io.read_raw_curry(path)
        if isinstance(opened, mne.BaseEpochs):
            return _from_epochs(path, opened, _curry_epoch_start_s(path))
        return _from_raw(path, opened, reading)
    if is_in_bids(path):
        return _read_bids(path, reading)
    if kind == "FIF" and re.search(r"[-_]epo\.fif", path.name):
        return _from_epochs(path, mne.read_epochs(path))
    try:
        return _from_raw(path, mne.io.read_raw(path), reading)
    except TypeError as error:
        if kind != "EEGLAB" or "trials" not in str(error):
            raise
        return _from_epochs(path, mne.read_epochs_eeglab(path))


def _from_raw(path: Path, raw: Any, reading: Reading) -> Recording:
    rate, notes = raw.info["sfreq"], raw.annotations
    onsets = np.rint((notes.onset - raw.first_time) * rate).astype(int)
    labels = np.array(list(notes.description), object)
    is_break = np.array([bool(_BREAK.match(label)) for label in labels], bool)
    is_bad = np.array([bool(_BAD.match(label)) for label in labels], bool)
    # A boundary's duration counts samples that were cut out, so it marks no span in the file.
    # The samples of a skip are in the file, as zeros.
    spans = is_bad & ~np.isin(labels, ["BAD boundary"])
    ends = onsets + np.rint(notes.duration * rate).astype(int)
    breaks = {*onsets[is_break], *ends[is_break & spans]}

    events = ~is_break & ~is_bad
    found = {*zip(onsets[events], labels[events], strict=True), *_triggers(raw, reading)}
    samples, codes = zip(*sorted(found), strict=True) if found else ((), ())
    markers = marker_table(samples, np.array(samples) / rate, codes)
    return Recording(
        path,
        n_samples=int(raw.n_times),
        read=lambda picks, start, stop: 1e6 * raw.get_data(np.array(picks), start, stop),
        markers=markers.drop_duplicates(ignore_index=True),
        breaks=sorted(sample for sample in breaks if 0 < sample < raw.n_times),
        bad_spans=list(zip(onsets[spans], ends[spans], strict=True)),
        **_description(raw.info),
    )


def _triggers(raw: Any, reading: Reading) -> list[tuple[int, str]]:
    """The sample and the code of each step in the trigger channel."""
    if "stim" not in raw.get_channel_types():
        return []
    steps = load_mne().find_events(
        raw,
        output="step",
        consecutive=True,
        shortest_event=1,
        initial_event=True,
        mask=reading.trigger_mask,
    )
    samples, codes = steps[:, 0] - raw.first_samp, steps[:, 2]
    # A port's bits do not all switch at once, so 3 can be 1 for a sample as it starts or ends.
    brief = np.diff(samples, append=raw.n_times) == 1
    held = np.pad(np.where(brief, 0, codes), 1)
    passing = brief & ((codes & held[:-2] == codes) | (codes & held[2:] == codes))
    sent = (codes != 0) & ~passing
    return list(zip(samples[sent], map(str, codes[sent]), strict=True))


def _from_epochs(path: Path, epochs: Any, start_s: float | None = None) -> Recording:
    """Epochs laid end to end, with a break between each and the next."""
    signal = 1e6 * np.hstack(epochs.get_data())
    rate, length = epochs.info["sfreq"], len(epochs.times)
    start_s = epochs.tmin if start_s is None else start_s
    starts = length * np.arange(len(epochs.events))
    samples = starts - round(start_s * rate)
    names = {code: name for name, code in epochs.event_id.items()}
    markers = marker_table(samples, samples / rate, (names[code] for code in epochs.events[:, 2]))
    return Recording(
        path,
        n_samples=signal.shape[1],
        read=lambda picks, start, stop: signal[picks, start:stop],
        markers=markers,
        breaks=list(starts[1:]),
        epoched_ms=(1000 * start_s, 1000 * (start_s + (length - 1) / rate)),
        **_description(epochs.info),
    )


def _curry_epoch_start_s(path: Path) -> float:
    """MNE starts Curry's epochs at 0, whatever the header says."""
    headers = (path.with_suffix(suffix) for suffix in (".cdt.dpa", ".cdt.dpo", ".dap"))
    header = next(header for header in headers if header.exists()).read_bytes()
    offset = re.search(rb"TriggerOffsetUsec\s*=\s*(\S+)", header)
    if offset is None:
        raise ChromindError("it holds epochs, but its header does not say where they start.")
    return float(offset[1]) / 1e6


def _description(info: Any) -> dict[str, Any]:
    places = {channel["ch_name"]: channel["loc"][:3] for channel in info["chs"]}
    return {
        "channels": info["ch_names"],
        "kinds": list(map(channel_kind, info["ch_names"], info.get_channel_types())),
        "rate_hz": info["sfreq"],
        "bad_channels": info["bads"],
        "positions": {name: at for name, at in places.items() if np.linalg.norm(at) > 0},
    }


def is_in_bids(path: Path) -> bool:
    """Whether a file is the raw EEG of a BIDS data set."""
    roots = path.absolute().parents[2:4]
    described = any((root / "dataset_description.json").exists() for root in roots)
    return described and bool(re.fullmatch(r"sub-.+_eeg", path.stem))


def _read_bids(path: Path, reading: Reading) -> Recording:
    """BIDS keeps channel types, bad channels and events beside the recording."""
    bids = import_extra("mne_bids", "eeg")
    located = bids.get_bids_path_from_fname(path.absolute(), check=False)
    raw, values = bids.read_raw_bids(located, return_event_dict=True)
    events = located.find_matching_sidecar(suffix="events", extension=".tsv", on_error="ignore")
    if events is None:
        return _from_raw(path, raw, reading)
    raw.pick([index for index, kind in enumerate(raw.get_channel_types()) if kind != "stim"])
    recording = _from_raw(path, raw, reading)
    labels = recording.markers["label"]
    # Without a value column, MNE-BIDS makes numbers up.
    if "value" in pd.read_csv(events, sep="\t", nrows=0, encoding="utf-8-sig"):
        sent = labels.map(lambda label: str(values.get(label, label)))
        markers = recording.markers.assign(
            code=sent, label=labels.str.replace(r"/\d+$", "", regex=True)
        )
        return replace(recording, markers=markers)
    return recording
