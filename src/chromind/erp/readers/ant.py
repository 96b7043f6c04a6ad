"""ANT Neuro's CNT. MNE's reader crashes Python on a file that describes no patient."""

from pathlib import Path

import numpy as np

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, note_table
from chromind.erp.readers.recording import microvolts_in
from chromind.errors import ChromindError, import_extra

_DISCONTINUITY = "__"


def open_ant(path: Path) -> Continuous:
    """The whole recording. Its comments keep their text, so that they match no code."""
    mne, file = load_mne(), import_extra("antio", "eeg").read_cnt(path)
    count, rate = file.get_channel_count(), file.get_sample_frequency()
    channels = [file.get_channel(index, encoding="latin-1") for index in range(count)]
    names, sizes = [one[0] for one in channels], [microvolts_in(one[1]) for one in channels]
    info = mne.create_info(names, rate, ["eeg" if size else "misc" for size in sizes])
    volts = np.array([[1e-6 * size if size else 1] for size in sizes])
    signal = file.get_samples_as_nparray(0, file.get_sample_count()) * volts
    source = continuous(mne.io.RawArray(signal, info))
    times, durations, texts = [], [], []
    for index in range(file.get_trigger_count()):
        code, sample, length, condition, description, _ = file.get_trigger(index)
        if (description or "").lower() == "impedance":
            code = "BAD_impedance"
        elif (condition or "").lower().startswith("amplifier "):
            code = condition
        elif code == _DISCONTINUITY:
            code = "boundary"
        elif condition or description:
            code = " ".join(filter(None, [code, condition, description])).replace("/", " ")
        times.append(sample / rate)
        durations.append(length / rate)
        texts.append(code)
    source.notes = note_table(times, durations, texts)
    source.breaks = _segment_starts(path.with_suffix(".seg"), signal.shape[1])
    return source


def _segment_starts(path: Path, length: int) -> list[int]:
    """The file lists the date, fraction of a second and length of each segment but the first."""
    if not path.is_file():
        return []
    lines = [line.split() for line in path.read_text("latin-1").splitlines() if "=" not in line]
    starts = length - np.cumsum([int(words[2]) for words in reversed(lines) if words])
    if (starts < 0).any():
        raise ChromindError(f"{path.name} lists more samples than the recording has.")
    return [int(start) for start in starts]
