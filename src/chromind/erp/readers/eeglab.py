"""EEGLAB data sets, with the events, rejections and history that MNE leaves out."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.readers.history import AVERAGE, UNNAMED, History
from chromind.erp.readers.objects import Continuous, continuous, from_epochs, marks_break, set_apart
from chromind.erp.readers.recording import Recording, marker_code, marker_table
from chromind.errors import import_extra

_STEPS = {
    "pop_resample": "resampled",
    "pop_cleanline|pop_zapline_plus": "cleared of line noise",
    "pop_clean_rawdata|clean_artifacts|clean_asr": "cleaned with clean_rawdata",
    "pop_subcomp": "cleared of independent components",
    "pop_interp|eeg_interp": "interpolated at some channels",
    "eeg_eegrej|pop_eegrej|pop_rejcont": "cleared of some stretches",
    "pop_rmbase": "corrected for a baseline",
    "pop_rejepoch": "cleared of some epochs",
}
_NUMBER = r"(\d*\.?\d+|\[\s*\])"


def open_eeglab(path: Path) -> Continuous | Recording:
    """A continuous set, or the recording of an epoched one."""
    fields = ["EEG", "trials", "event", "history", "ref", "reject"]
    found = import_extra("pymatreader", "eeg").read_mat(path, variable_names=fields)
    found = found.get("EEG", found)
    events, history = _events(found.get("event")), _history(found)
    if (count := int(found.get("trials", 1))) > 1:
        return _epoched(path, count, events, history, found.get("reject"))
    source = continuous(raw := load_mne().io.read_raw_eeglab(path))
    times = events[["sample", "duration"]].to_numpy().T / raw.info["sfreq"]
    notes = pd.DataFrame({"time_s": times[0], "duration_s": times[1], "text": events["text"]})
    return replace(source, notes=notes, history=history)


def _events(event: Any) -> pd.DataFrame:
    """Each event's `sample`, which need not be whole, its `duration` in samples and its `text`."""
    if not isinstance(event, dict):
        event = pd.DataFrame(list(event if event is not None else [])).to_dict("list")
    many = not np.isscalar(event.get("latency"))
    columns = {
        name: [cell if np.size(cell) == 1 else np.nan for cell in (cells if many else [cells])]
        for name, cells in event.items()
        if name in ("latency", "duration", "type", "code")
    }
    table = pd.DataFrame(columns).reindex(columns=["latency", "duration", "type", "code"])
    table = table.dropna(subset=["latency", "type"])
    text = table["type"].astype(str)
    # An import from BrainVision keeps each marker's type in `code`.
    typed = table["code"].isin(["Stimulus", "Response", "Comment", "DC Correction"])
    text = text.mask(typed, table["code"].astype(str) + "/" + text)
    numbers = table[["latency", "duration"]].apply(pd.to_numeric, errors="coerce").astype(float)
    return numbers.assign(sample=numbers["latency"] - 1, text=text)


def _epoched(
    path: Path, count: int, events: pd.DataFrame, history: History, reject: Any
) -> Recording:
    """An epoch goes by its event at time zero. The others are responses or neighbouring trials."""
    numbered = np.column_stack([np.arange(count), np.zeros(count, int), np.ones(count, int)])
    epochs = load_mne().read_epochs_eeglab(path, numbered, {"unknown": 1})
    recording, length = from_epochs(path, epochs, history=history), len(epochs.times)
    cuts = np.ceil(events["sample"][marks_break(events["text"])]).astype(int)
    events = events[~marks_break(events["text"])]
    markers, zeros = recording.markers, recording.markers["sample"].to_numpy()
    if len(events):
        epoch = (np.rint(events["sample"]) // length).astype(int).clip(0, count - 1)
        distance = (events["sample"] - zeros[epoch]).abs()
        locked = (distance < 1.5) & (distance < distance.groupby(epoch).transform("min") + 0.5)
        locked |= ~epoch.duplicated(keep=False)
        texts = pd.Series(set_apart(events["text"]), events.index)[locked].groupby(epoch)
        names = texts.agg(lambda own: own.iloc[0] if len(own) == 1 else _joined(own))
        samples = zeros[names.index]
        markers = marker_table(samples, samples / recording.rate_hz, names)
    marks = [reject.get(name) for name in ("rejmanual", "rejglobal")] if reject else []
    rejected = {int(i) for flags in marks if np.size(flags) == count for i in np.flatnonzero(flags)}
    return replace(
        recording,
        markers=markers,
        breaks=sorted({*recording.breaks, *cuts[(cuts > 0) & (cuts < recording.n_samples)]}),
        bad_spans=[(index * length, (index + 1) * length) for index in sorted(rejected)],
    )


def _joined(texts: pd.Series) -> str:
    return "/".join(dict.fromkeys(map(marker_code, texts)))


def _history(found: dict[str, Any]) -> History:
    """The steps in the script that EEGLAB keeps of its own menus."""
    script = "\n".join(map(str, np.ravel(found.get("history", ""))))
    reference = " ".join(map(str, np.ravel(found.get("ref", ""))))
    history = History()
    if reference.lower().startswith("aver"):
        history = History(reference=AVERAGE)
    elif "pop_reref" in script:
        history = History(reference=UNNAMED if reference in ("", "common") else reference)
    for name, arguments in re.findall(r"(\w+)\s*\(([^;\n]*)", script):
        if "filt" in name or name == "pop_firws":
            edges = _filter_edges(name, arguments)
            history = history.filtered(*edges) if any(edges) else history.after(f"given {name}")
        for pattern, step in _STEPS.items():
            history = history.after(step) if re.fullmatch(pattern, name) else history
    return history


def _filter_edges(name: str, arguments: str) -> tuple[float, float]:
    """The high-pass and low-pass edges of a call, or zeros for a notch or an unknown form."""

    def hertz(text: str | None) -> float:
        return float(text) if text and text[0] != "[" else 0

    if listed := re.search(r"(?i)'f?cutoff'\s*,\s*\[?([\d.\s,]+)", arguments):
        edges = [float(edge) for edge in re.findall(r"[\d.]+", listed[1])]
        high = "'highpass'" in arguments or "'bandpass'" in arguments
        low = "'lowpass'" in arguments or "'bandpass'" in arguments
        return edges[0] * high, edges[-1] * low
    if re.search(r"'revfilt'\s*,\s*(1|true)|^\w+(\s*,[^,']+){3},\s*\[?1\b", arguments):
        return 0, 0
    given = re.match(rf"\w+\s*,\s*{_NUMBER}\s*,?\s*{_NUMBER}?", arguments)
    if given and "eegfilt" in name:
        return hertz(given[1]), hertz(given[2])
    named = (re.search(rf"'{edge}cutoff'\s*,\s*{_NUMBER}", arguments) for edge in ("lo", "hi"))
    high_pass, low_pass = (hertz(match[1] if match else None) for match in named)
    return high_pass, low_pass
