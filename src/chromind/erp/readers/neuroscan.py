"""Neuroscan CNT files, which do not say whether their samples have 16 or 32 bits."""

import struct
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, note_table
from chromind.errors import ChromindError

_SETUP_BYTES, _CHANNEL_BYTES = 900, 75
_FEWEST_SAMPLES, _SAMPLES_INSPECTED = 1000, 20_000
_OVERFLOW_BYTES = 2e9  # in larger files, MNE cannot count the samples
# The upper half of an event's flags, as Neuroscan's sethead.h and EEGLAB's importer name them.
_DC_RESET, _REJECT, _ACCEPT, _STOP = 0xB, 0xC, 0xD, 0xE


def open_cnt(path: Path, bits: int | None) -> Continuous:
    """The recording, at the width that its signal shows or else at `bits`."""
    n_channels, promised, size, events, in_samples = _layout(path)
    room = size // (2 * n_channels)
    # With its table of events in place, the file is whole, and only the count is wrong. But a
    # header that is wrong about that may be wrong about the blocks too, and would mix channels.
    if promised > room and (size >= _OVERFLOW_BYTES or promised > 4 * room or _is_in_blocks(path)):
        raise ChromindError(
            f"its header promises {promised:,} samples, but it holds at most {room:,}. "
            "The header is wrong or the file is cut short. Export it again."
        )

    def read(width: int, recount: bool) -> Any:
        options = {"data_format": f"int{width}", "recompute_n_samples": recount}
        raw = load_mne().io.read_raw_cnt(path, **options)
        held = room * 16 // width
        return raw.crop(tmax=(held - 1) / raw.info["sfreq"]) if raw.n_times > held else raw

    few = promised < _FEWEST_SAMPLES and size < _OVERFLOW_BYTES
    shown = 16 if promised == room else _width_shown(read(16, few))
    shown = shown or (16 if room / 2 < promised < room else None)
    if bits and shown and bits != shown:
        raise ChromindError(f"its samples have {shown} bits, not {bits}. Remove cnt_bits.")
    if not (bits := bits or shown):
        raise ChromindError(
            "its signal does not show whether samples have 16 or 32 bits. Set cnt_bits."
        )
    frame = n_channels * bits // 8
    # Where events count samples, MNE takes the header off as well, which makes them early.
    samples = events[:, 3]
    if not in_samples:
        samples = (samples - _SETUP_BYTES - _CHANNEL_BYTES * n_channels) // frame
    raw = read(bits, not promised)
    # The stated count may be too low. Or it is right, and other data follows the samples.
    if raw.n_times < size // frame and path.stat().st_size < _OVERFLOW_BYTES:
        whole = read(bits, True)
        marked_later = size % frame == 0 and (samples > promised).any()
        raw = whole if marked_later or _goes_on(whole, promised) else raw
    source = continuous(raw)
    source.notes = _notes(events, samples, raw.n_times, raw.info["sfreq"])
    source.breaks = samples[np.isin(events[:, 2] >> 4, [_DC_RESET, _STOP])].tolist()
    return source


def _notes(events: np.ndarray, samples: np.ndarray, length: int, rate_hz: float) -> pd.DataFrame:
    """Stimuli and responses under MNE's names, and each stretch from a reject to an accept."""
    rows, accepts = [], samples[events[:, 2] >> 4 == _ACCEPT]
    for (stimulus, key, flags, _), sample in zip(events, samples, strict=True):
        at, pad = max(sample - 1, 0), flags & 0xF
        if flags >> 4 == _REJECT:
            rows.append((at, accepts[accepts >= sample].min(initial=length + 1) - sample, "BAD"))
        if stimulus or not (pad or key or flags >> 4 in (_REJECT, _ACCEPT)):
            rows.append((at, 0, str(stimulus)))
        elif pad or key:
            rows.append((at, 0, f"KeyPad Response {pad}" if pad else f"Keyboard Response {key}"))
    table = pd.DataFrame(rows, columns=["at", "samples", "text"])
    table = table[table["at"] < length]
    return note_table(table["at"] / rate_hz, table["samples"] / rate_hz, table["text"])


def _layout(path: Path) -> tuple[int, int, int, np.ndarray, bool]:
    """The numbers of channels, of samples in the header and of bytes of signal, and the events.

    Each event has a stimulus, a key, flags and a place, which counts samples if the last value is
    true, else bytes.
    """
    with path.open("rb") as file:
        setup = file.read(_SETUP_BYTES)
        if len(setup) < _SETUP_BYTES or not setup.startswith(b"Version"):
            raise ChromindError("it is neither Neuroscan's nor ANT Neuro's CNT format.")
        (n_channels,) = struct.unpack_from("<H", setup, 370)
        promised, events_at = struct.unpack_from("<i18xI", setup, 864)
        size, first = path.stat().st_size, _SETUP_BYTES + _CHANNEL_BYTES * n_channels
        if events_at > size:
            raise ChromindError("it ends before its table of events. Copy or export it again.")
        events_at += (size - events_at) // 2**32 * 2**32  # the header has only its lower 32 bits
        file.seek(events_at)
        kind, length = struct.unpack("<Bl4x", file.read(9))
        if kind not in (1, 2, 3):
            raise ChromindError(
                "its table of events is not where its header says. Export it again."
            )
        table = file.read(length)
    events = np.array(list(struct.iter_unpack("<HBBl" + "11x" * (kind != 1), table)), int)
    return n_channels, promised, events_at - first, events.reshape(-1, 4), kind == 3


def _is_in_blocks(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(struct.unpack_from("<i", file.read(_SETUP_BYTES), 894)[0] > 1)


def _goes_on(whole: Any, stated: int) -> bool:
    """Whether the signal moves after the stated count about as it does before."""
    edges = np.clip(stated + np.array([-1, 0, 1]) * _SAMPLES_INSPECTED, 0, whole.n_times)
    if np.diff(edges).min() < 2:
        return False
    before, after = (
        np.median(np.abs(np.diff(whole.get_data(start=start, stop=stop))).mean(axis=1))
        for start, stop in pairwise(edges)
    )
    return bool(before / 10 < after < before * 10)


def _width_shown(narrow: Any) -> int | None:
    """The width, from the signal read as 16-bit.

    EEG changes less over one sample than over two. Halves of 32-bit samples do the opposite,
    because only every second value belongs to the same half of the same channel.
    """
    start = max(0, (narrow.n_times - _SAMPLES_INSPECTED) // 2)
    signal = narrow.get_data(start=start, stop=min(narrow.n_times, start + _SAMPLES_INSPECTED))
    one, two = (np.abs(signal[:, lag:] - signal[:, :-lag]).mean(axis=1) for lag in (1, 2))
    contrast = ((one - two) / np.maximum(one + two, 1e-30))[one + two > 0]
    smooth, alternating = np.sum(contrast < -0.02), np.sum(contrast > 0.02)
    if max(smooth, alternating) <= max(len(contrast) / 4, 4 * min(smooth, alternating)):
        return None
    return 16 if smooth > alternating else 32
