"""Curry's files, with what MNE's reader leaves out."""

import re
from pathlib import Path

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, from_epochs
from chromind.erp.readers.recording import Recording
from chromind.errors import ChromindError, import_extra

_STARTS_AND_STOPS = range(800_000, 900_000)


def open_curry(path: Path) -> Continuous | Recording:
    """A continuous or an epoched recording."""
    import_extra("curryreader", "eeg")
    opened = load_mne().io.read_raw_curry(path)
    if isinstance(opened, load_mne().BaseEpochs):
        return from_epochs(path, opened, _epoch_start_s(path))
    source = continuous(opened)
    source.breaks = _pauses(path)
    return source


def _pauses(path: Path) -> list[int]:
    """MNE drops the type of an event that has a text, so the event file is read again."""
    endings = (f"{path.suffix}.cef", f"{path.suffix}.ceo", ".cef", ".ceo")
    file = next(filter(Path.is_file, map(path.with_suffix, endings)), None)
    text = file.read_bytes() if file else b""
    listed = re.search(rb"NUMBER_LIST START_LIST[^\n]*(.*?)NUMBER_LIST END_LIST", text, re.DOTALL)
    rows = [line.split() for line in listed[1].splitlines() if line.strip()] if listed else []
    return [int(row[0]) for row in rows if int(row[2]) in _STARTS_AND_STOPS]


def _epoch_start_s(path: Path) -> float:
    """MNE starts Curry's epochs at 0, whatever the header says."""
    headers = (path.with_suffix(suffix) for suffix in (".cdt.dpa", ".cdt.dpo", ".dap"))
    header = next(header for header in headers if header.exists()).read_bytes()
    offset = re.search(rb"TriggerOffsetUsec\s*=\s*(\S+)", header)
    if offset is None:
        raise ChromindError("it holds epochs, but its header does not say where they start.")
    return float(offset[1]) / 1e6
