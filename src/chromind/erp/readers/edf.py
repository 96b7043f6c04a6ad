"""EDF and BDF, with what MNE leaves out of EDF+ (Kemp and Olivan, 2003): pauses and most units."""

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, note_table
from chromind.erp.readers.recording import microvolts_in
from chromind.errors import ChromindError

_FIELDS = {"label": 16, "sensor": 80, "unit": 8, "low": 8, "high": 8, "digital_low": 8}
_FIELDS |= {"digital_high": 8, "filters": 80, "samples": 8}
_TAL = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\x00]*)")
# MNE takes any other spelling for volts.
_MNE_MICROVOLTS = {"uV": 1, "\xb5V": 1, "\x83\xcaV": 1, "mV": 1e3}


def open_edf(path: Path) -> Continuous:
    """The recording, on the clock of its data records."""
    wide = path.suffix.lower() == ".bdf"
    header, signals, records = _layout(path, 3 if wide else 2)
    annotating = signals["label"].isin(["EDF Annotations", "BDF Annotations"])
    coding = signals["label"].str.lower().isin(["status", "trigger"])
    # Beside a faster trigger channel, MNE stretches the EEG and keeps its rate.
    faster = coding & (signals["samples"] > signals["samples"][~annotating & ~coding].max())
    # Any bytes are Latin-1, so no annotation stops MNE. They are read again below.
    options = {"encoding": "latin1", "exclude": signals["label"][faster].tolist()}
    source = continuous(raw := load_mne().io.read_raw(path, **options))
    source.options, channels = options, signals[~annotating & ~faster].set_axis(raw.ch_names)
    if annotating.any():
        columns = [records[:, span] for span in signals["span"][annotating]]
        source.notes, starts = _annotations(columns)
        source.resumptions = _resumptions(header, starts, len(records), raw.info["sfreq"])
    values = _bits if wide else _physical  # MNE rounds a scaled code down, so 1 may become 0
    source.triggers = {
        row["label"]: partial(values, records, row) for _, row in signals[coding].iterrows()
    }

    true = channels["unit"].map(microvolts_in).astype(float)
    gains = (true / channels["unit"].map(_MNE_MICROVOLTS).fillna(1e6)).fillna(1).to_numpy()
    if true.notna().any():  # then a channel in % or °C is no EEG
        others = channels.index[true.isna() & channels["unit"].ne("")].difference(source.triggers)
        raw.set_channel_types(dict.fromkeys(others, "misc"), on_unit_change="ignore")
    # MNE resamples slower channels by the Fourier transform of what is read, so those go whole.
    slow = np.flatnonzero(channels["samples"] * len(records) != raw.n_times)
    resampled = cache(lambda: raw.get_data(slow))

    def read(picks: Sequence[int], start: int, stop: int) -> np.ndarray:
        rows, signal = np.array(picks), np.empty((len(picks), stop - start))
        if (whole := np.isin(rows, slow)).any():
            signal[whole] = resampled()[np.searchsorted(slow, rows[whole]), start:stop]
        if not whole.all():
            signal[~whole] = raw.get_data(rows[~whole], start, stop)
        return signal * gains[rows, None]

    source.read, source.mixed_rates = read, bool(len(slow))
    return source


def as_read_whole(raw: Any) -> Any:
    """A user's `Raw`, made safe to read in pieces. One that MNE read across pauses is refused."""
    for path in map(Path, filter(None, raw.filenames)):
        if path.suffix.lower() in (".edf", ".bdf") and path.is_file():
            source = open_edf(path)
            if source.resumptions:
                raise ChromindError(
                    f"{path.name} has pauses, which MNE's Raw loses. Give the file's name instead."
                )
            if source.mixed_rates and not raw.preload:
                raw = raw.copy().load_data()
    return raw


def _layout(path: Path, width: int) -> tuple[bytes, pd.DataFrame, np.ndarray]:
    """The fixed header, a row for each signal, and the data records as rows of bytes."""
    with path.open("rb") as file:
        header = file.read(256)
        if not header[252:].strip(b" \0").isdigit():
            raise ChromindError("it has no EDF or BDF header.")
        count = int(header[252:].strip(b" \0"))
        signals = pd.DataFrame(
            {
                name: [file.read(size).strip(b" \0").decode("latin-1") for _ in range(count)]
                for name, size in _FIELDS.items()
            }
        ).astype({"samples": int})
    ends = width * signals["samples"].cumsum()
    signals["span"] = list(map(slice, ends - width * signals["samples"], ends))
    offset, size = 256 * (count + 1), int(ends.iloc[-1])
    shape = ((path.stat().st_size - offset) // size, size)
    return header, signals, np.memmap(path, np.uint8, "r", offset, shape)


def _bits(records: np.ndarray, signal: pd.Series) -> np.ndarray:
    return records[:, signal["span"]].reshape(-1, 3) @ np.array([1, 1 << 8, 1 << 16])


def _physical(records: np.ndarray, signal: pd.Series) -> np.ndarray:
    low, high, digital_low, digital_high = (
        float(signal[name].replace(",", "."))
        for name in ("low", "high", "digital_low", "digital_high")
    )
    digital = np.ascontiguousarray(records[:, signal["span"]]).view("<i2").ravel()
    return low + (digital - digital_low) * ((high - low) or 1) / ((digital_high - digital_low) or 1)


def _annotations(columns: list[np.ndarray]) -> tuple[pd.DataFrame, np.ndarray]:
    """The annotations, and the time of each record that states it, both from the first sample."""
    rows, starts = [], []
    for record in zip(*columns, strict=True):
        lists = _TAL.findall(b"\0".join(map(bytes, record)))
        if lists and lists[0][2].startswith(b"\x14"):  # an empty first annotation keeps the time
            starts.append(float(lists[0][0]))
        for onset, duration, texts in lists:
            for text in filter(None, texts.decode(errors="replace").split("\x14")):
                # MNE writes an annotation of one channel as text@@channel.
                rows.append((float(onset), float(duration or 0), text.partition("@@")[0]))
    origin = starts[0] if starts else 0
    notes = note_table(*(zip(*rows, strict=True) if rows else ([], [], [])))
    return notes.assign(time_s=notes["time_s"] - origin), np.array(starts) - origin


def _resumptions(header: bytes, starts: np.ndarray, count: int, rate: float) -> dict[int, float]:
    """The first sample after each pause, and its time."""
    seconds = float(header[244:252].strip(b" \0"))
    gaps = (np.diff(starts) - seconds) * rate
    if len(starts) != count or (gaps < -0.5).any():
        if header[195:197] == b"+D":
            raise ChromindError(
                "it has pauses, but its data records do not all state their times in order. "
                "Export it again."
            )
        return {}
    return {round(k * seconds * rate): starts[k] for k in 1 + np.flatnonzero(gaps > 0.5)}
