"""Curry's files, with what MNE's reader leaves out."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, from_epochs, note_table
from chromind.erp.readers.recording import Recording
from chromind.errors import ChromindError, import_extra

_STARTS_AND_STOPS = range(800_000, 900_000)
_BAD_BLOCK, _IMPEDANCE_CHECK = 700_000, 700_010  # as in the sample files of Curry's own reader


def open_curry(path: Path) -> Continuous | Recording:
    """A continuous or an epoched recording."""
    import_extra("curryreader", "eeg")
    opened = load_mne().io.read_raw_curry(path)
    if isinstance(opened, load_mne().BaseEpochs):
        return from_epochs(path, opened, _epoch_start_s(path))
    source, events = continuous(opened), _events(path)
    source.breaks = [at for at, _, kind, *_ in events if kind in _STARTS_AND_STOPS]
    bad = [row[4:6] for row in events if row[2] in (_BAD_BLOCK, _IMPEDANCE_CHECK)]
    first, last = np.reshape(bad, (-1, 2)).T / opened.info["sfreq"]
    marked = note_table(first, last - first, "BAD")
    source.notes = pd.concat([source.notes, marked], ignore_index=True)
    return source


def _events(path: Path) -> list[list[int]]:
    """Six numbers for each event: its sample is first, its type third, and its span the last two.

    MNE drops the span of an event, and the type of one that has a text.
    """
    endings = (f"{path.suffix}.cef", f"{path.suffix}.ceo", ".cef", ".ceo")
    file = next(filter(Path.is_file, map(path.with_suffix, endings)), None)
    text = file.read_bytes() if file else b""
    listed = re.search(rb"NUMBER_LIST START_LIST[^\n]*(.*?)NUMBER_LIST END_LIST", text, re.DOTALL)
    rows = [line.split() for line in listed[1].splitlines() if line.strip()] if listed else []
    return [list(map(int, row[:6])) for row in rows]


def _epoch_start_s(path: Path) -> float:
    """MNE starts Curry's epochs at 0, whatever the header says."""
    headers = (path.with_suffix(suffix) for suffix in (".cdt.dpa", ".cdt.dpo", ".dap"))
    header = next(header for header in headers if header.exists()).read_bytes()
    offset = re.search(rb"TriggerOffsetUsec\s*=\s*(\S+)", header)
    if offset is None:
        raise ChromindError("it holds epochs, but its header does not say where they start.")
    return float(offset[1]) / 1e6
