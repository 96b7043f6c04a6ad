"""Recordings made over Lab Streaming Layer, which MNE does not read: XDF and muse-lsl's CSV."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from chromind.erp.channels import channel_kind
from chromind.erp.readers.recording import Recording, marker_table, microvolts_in
from chromind.erp.readers.triggers import merge_sources
from chromind.erp.settings import Reading
from chromind.errors import ChromindError, abridged, import_extra, unknown
from chromind.tables import numbers_in, read_table

_MUSE_GAP_S = 0.1  # its time stamps jitter by up to 60 ms when nothing is lost
_XDF_GAP_S = 0.015
_SETTLING_S = 2  # within which some sample is stamped on time


def read_muse(path: Path) -> Recording:
    """A table of `timestamps` in seconds, channels in microvolts and a `Marker` column."""
    table = read_table(path, require=["timestamps"])
    marker_columns = [name for name in table.columns if name.lower().startswith("marker")]
    others = ("timestamps", "unnamed_1", *marker_columns)  # pandas saves its index with no name
    channels = [name for name in table.columns if name not in others]
    times = numbers_in(table, "timestamps", check_codes=False)
    lag = min(2048, len(times) // 2)
    if not (lag and channels and (seconds := np.nanmedian(times[lag:] - times[:-lag])) > 0):
        raise ChromindError("it needs rising timestamps and a column for each channel.")
    if not (rate := round(lag / seconds)):
        raise ChromindError("its timestamps should be in seconds.")
    signal = np.stack([numbers_in(table, name, check_codes=False) for name in channels])
    marks = table[marker_columns].stack().dropna()
    marks = marks[~marks.astype(str).isin(["0", "0.0"])]
    samples = marks.index.get_level_values(0).to_numpy(int)
    return Recording(
        path,
        channels,
        [channel_kind(name) for name in channels],
        rate,
        len(times),
        lambda picks, start, stop: signal[picks, start:stop],
        marker_table(samples, times[samples] - times[0], marks),
        breaks=list(1 + np.flatnonzero(np.abs(np.diff(times)) > _MUSE_GAP_S + 1 / rate)),
    )


def read_xdf(path: Path, reading: Reading) -> Recording:
    """The file's EEG stream, with the markers of its other streams at the nearest sample."""
    pyxdf = import_extra("pyxdf", "eeg")
    logging.getLogger("pyxdf").setLevel(logging.CRITICAL)
    loaded = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    streams = [stream for stream in loaded if len(stream["time_stamps"])]
    eeg = _eeg_stream(streams, reading.stream)
    signal, rate = eeg["time_series"], _rate(eeg)
    times, breaks = _steady_times(eeg["time_stamps"], rate)
    names, kinds, scales = _channels(eeg)

    marked = [s for s in streams if _field(s, "channel_format") == "string" or not _rate(s)]
    if reading.marker_stream:
        marked = _named(marked, reading.marker_stream, "marker stream")
    sources = {"": marker_table([], [], [])}
    for name in dict.fromkeys(_field(stream, "name") for stream in marked):
        parts = _named(marked, name, "marker stream")  # a stream that restarts keeps its name
        stamps = np.concatenate([stream["time_stamps"] for stream in parts])
        labels = [sample[0] for stream in parts for sample in stream["time_series"]]
        samples = np.rint(np.interp(stamps, times, np.arange(len(times)))).astype(int)
        samples[np.abs(times[samples] - stamps) > 1 / rate] = -1
        sources[f"the stream {name}"] = marker_table(samples, stamps - times[0], labels)
    remedy = "Set recordings.marker_stream to the one that marks the stimuli."
    markers, doubts = merge_sources(sources, remedy)

    def read(picks: Sequence[int], start: int, stop: int) -> np.ndarray:
        return signal[start:stop].T[picks] * scales[picks, None]

    measured = 1 / np.median(np.diff(times))
    flaw = (
        f"its stream claims {rate:g} Hz, but its time stamps give {measured:.4g} Hz. Samples "
        "were lost or the rate is misstated, so latencies would be wrong."
    )
    return Recording(
        path,
        names,
        kinds,
        rate,
        len(times),
        read,
        markers,
        doubts=doubts,
        breaks=breaks,
        flaw=flaw if abs(measured / rate - 1) > 0.01 else None,
    )


def _steady_times(stamps: np.ndarray, rate: float) -> tuple[np.ndarray, list[int]]:
    """Time stamps without their jitter, and the samples that follow a gap.

    pyxdf fits one line across gaps of up to a second or more, which moves markers by up to as
    much. Here a gap is any jump in the stamps that lasts, where jitter is soon made up.
    """
    from scipy.ndimage import minimum_filter1d  # slow to import, and only XDF needs it

    if len(stamps) < 2:
        raise ChromindError("its EEG stream has only one sample.")
    index = np.arange(len(stamps))
    late = stamps - index / rate
    half = max(1, round(_SETTLING_S * rate / 2))
    floor = minimum_filter1d(np.pad(late, half, "reflect"), 2 * half + 1)
    lasting = floor[2 * half + 1 :] - floor[: len(late) - 1]  # the floor ahead, less that behind
    lasting = np.abs(lasting - np.median(lasting))  # a rate that is a little off is no gap
    least = max(_XDF_GAP_S, 0.5 / rate, 12 * np.median(lasting))
    breaks = 1 + np.flatnonzero((np.abs(np.diff(late)) > least) & (lasting > least))
    for piece in np.split(index, breaks):
        line = np.polynomial.Polynomial.fit(piece, late[piece], int(len(piece) > 2 * half))
        late[piece] = line(piece)
    return np.maximum.accumulate(late + index / rate), breaks.tolist()


def _field(stream: dict[str, Any], name: str) -> str:
    return _child(stream["info"], name) or ""


def _child(node: Any, name: str) -> Any:
    """The first child of an XML element, as pyxdf gives it."""
    return node[name][0] if node and node.get(name) else None


def _rate(stream: dict[str, Any]) -> float:
    return float(_field(stream, "nominal_srate"))


def _named(streams: list[dict[str, Any]], name: str, kind: str) -> list[dict[str, Any]]:
    found = [stream for stream in streams if _field(stream, "name").casefold() == name.casefold()]
    if not found:
        raise unknown(kind, name, (_field(stream, "name") for stream in streams))
    return found


def _eeg_stream(streams: list[dict[str, Any]], name: str | None) -> dict[str, Any]:
    signals = [s for s in streams if _field(s, "channel_format") != "string" and _rate(s)]
    if not signals:
        raise ChromindError("it has no stream of regularly sampled numbers.")
    if name:
        signals = _named(signals, name, "stream")
    signals = [s for s in signals if _field(s, "type").lower() == "eeg"] or signals
    if len(signals) > 1:
        names = abridged(_field(stream, "name") for stream in signals)
        raise ChromindError(f"any of the streams {names} could be the EEG. Set stream to one.")
    return signals[0]


def _channels(stream: dict[str, Any]) -> tuple[list[str], list[str], np.ndarray]:
    """Names, kinds and factors to microvolts, which is XDF's unit for EEG where none is given."""
    count = stream["time_series"].shape[1]
    listed = (_child(_child(stream["info"], "desc"), "channels") or {}).get("channel", [])
    names, kinds, scales = [], [], []
    for number, channel in enumerate(listed if len(listed) == count else [None] * count, 1):
        names.append(_child(channel, "label") or str(number))
        kinds.append(channel_kind(names[-1], (_child(channel, "type") or "eeg").lower()))
        scales.append(microvolts_in(_child(channel, "unit") or "") or 1.0)
    return names, kinds, np.array(scales)
