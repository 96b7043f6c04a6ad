"""Opening a recording in any format."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from chromind.erp.channels import channel_name, load_mne
from chromind.erp.readers.ant import open_ant
from chromind.erp.readers.bids import is_in_bids, with_sidecars
from chromind.erp.readers.brainvision import open_brainvision
from chromind.erp.readers.curry import open_curry
from chromind.erp.readers.edf import as_read_whole, open_edf
from chromind.erp.readers.eeglab import open_eeglab
from chromind.erp.readers.gdf import open_gdf
from chromind.erp.readers.neuroscan import open_cnt
from chromind.erp.readers.objects import Continuous, continuous, from_epochs, from_raw
from chromind.erp.readers.recording import Recording
from chromind.erp.readers.streams import read_muse, read_xdf
from chromind.erp.settings import Reading, as_section, is_mne_object
from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.options import checked

FORMATS = {
    ".cnt": "Neuroscan CNT",
    ".cdt": "Curry",
    ".dat": "Curry",
    ".vhdr": "BrainVision",
    ".ahdr": "BrainVision",
    ".edf": "EDF",
    ".bdf": "BDF",
    ".gdf": "GDF",
    ".set": "EEGLAB",
    ".fif": "FIF",
    ".mff": "EGI",
    ".raw": "EGI",
    ".egi": "EGI",
    ".xdf": "XDF",
    ".xdfz": "XDF",
    ".csv": "Muse CSV",
    ".eeg": "Nihon Kohden",
    ".lay": "Persyst",
    ".data": "Nicolet",
    ".nedf": "NEDF",
    ".nxe": "eXimia",
    ".ns3": "Blackrock NSx",
    ".mefd": "MEF",
    ".ds": "CTF",
    ".sqd": "KIT",
    ".con": "KIT",
}
# Several formats end in these. The first bytes, or a header beside the file, tell them apart.
_SIGNATURES = {
    ".cnt": {b"RIFF": "ANT CNT", b"RF64": "ANT CNT"},
    ".dat": {b"BCI2000V": "BCI2000", b"HeaderLen": "BCI2000"},
}
_HEADERS = {".dat": (".vhdr", ".ahdr", ".lay"), ".eeg": (".vhdr", ".ahdr")}


@dataclass(frozen=True)
class Held:
    """An MNE object, and the name that stands for its file in messages and tables."""

    path: Path
    data: Any


def _header_of(path: Path) -> Path | None:
    headers = map(path.with_suffix, _HEADERS.get(path.suffix.lower(), ()))
    return next((header for header in headers if header.exists()), None)


def recording_format(path: Path) -> str | None:
    """The format of a recording's main file. Its companions and other files have none."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _header_of(path):
        return None
    if suffix in (".eeg", *_SIGNATURES) and path.is_file():
        with path.open("rb") as file:
            start = file.read(16)
        if suffix == ".eeg":  # otherwise BrainVision's samples, under another name than the header
            return FORMATS[suffix] if re.match(rb"(EEG|QI|DAE)-\d", start) else None
        for signature, kind in _SIGNATURES[suffix].items():
            if start.startswith(signature):
                return kind
    return FORMATS.get(suffix)


@checked
def read_recording(
    path: PathLike | Any, reading: Reading | dict[str, Any] | None = None
) -> Recording:
    """Open a recording, with standard channel names and the marker codes that were sent.

    Parameters
    ----------
    path
        The main file of a recording in any format that MNE reads as EEG, an XDF or Muse file, or
        MNE's `Raw` or `Epochs`, which is left unchanged.
    reading
        What the file may not say about itself, as a `Reading` or a dictionary of its settings.

    Returns
    -------
    Recording
        Its channels and markers, and a function that reads its samples.
    """
    given = Held(Path(type(path).__name__), path) if is_mne_object(path) else path
    if not isinstance(given, str | os.PathLike | Held):
        raise ChromindError("`path=` should name one file, or be MNE's Raw or Epochs.")
    path = given.path if isinstance(given, Held) else Path(given)
    reading = as_section(reading or {}, Reading)
    try:
        with load_mne().use_log_level("error"):
            opened = _adopt(path, given.data) if isinstance(given, Held) else _open(path, reading)
            recording = opened if isinstance(opened, Recording) else from_raw(path, opened, reading)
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
    if isinstance(error, FileNotFoundError) and error.filename:
        cause = f"its part {Path(error.filename).name} is missing. Put it in the same folder"
    return ChromindError(
        f"{path}: it cannot be read as {recording_format(path) or 'EEG'}: {cause}."
    )


def _adopt(path: Path, data: Any) -> Continuous | Recording:
    if isinstance(data, load_mne().BaseEpochs):
        return from_epochs(path, data)
    return continuous(as_read_whole(data))


def _open(path: Path, reading: Reading) -> Continuous | Recording:
    kind = recording_format(path)
    if not path.exists():
        raise ChromindError("there is no such file.")
    if header := _header_of(path):
        raise ChromindError(f"this is one part of a recording. Give {header.name} instead.")
    if kind is None:
        raise ChromindError(
            f"this is not a recording's main file. Give one of {', '.join(FORMATS)}."
        )
    opened = _open_as(kind, path, reading)
    if isinstance(opened, Continuous) and is_in_bids(path):
        return with_sidecars(path, opened)
    return opened


def _open_as(kind: str, path: Path, reading: Reading) -> Continuous | Recording:
    mne = load_mne()
    match kind:
        case "Muse CSV":
            return read_muse(path)
        case "XDF":
            return read_xdf(path, reading)
        case "Neuroscan CNT":
            return open_cnt(path, reading.cnt_bits)
        case "EDF" | "BDF":
            return open_edf(path)
        case "EEGLAB":
            return open_eeglab(path)
        case "Curry":
            return open_curry(path)
        case "FIF" if mne.what(path) == "epochs":
            return from_epochs(path, mne.read_epochs(path, proj=False))
        case "EGI":
            source = continuous(raw := mne.io.read_raw_egi(path))
            # An event that lasts is annotated at each of its samples.
            held = source.notes.groupby("text")["time_s"].diff() < 1.5 / raw.info["sfreq"]
            return replace(source, notes=source.notes[~held], triggers={})
        case "ANT CNT":
            return open_ant(path)
        case "BrainVision":
            return open_brainvision(path)
        case "GDF":
            return open_gdf(path)
    return continuous(mne.io.read_raw(path))
