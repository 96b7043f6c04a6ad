"""Neuroscan CNT files, which do not say whether their samples have 16 or 32 bits."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from chromind.erp.channels import load_mne
from chromind.errors import ChromindError

_SETUP_BYTES, _CHANNEL_BYTES = 900, 75
_SAMPLES_INSPECTED = 20_000


def open_cnt(path: Path, bits: int | None) -> Any:
    """MNE's Raw for the file, at the width that its signal shows or else at `bits`."""
    promised, room = _sample_counts(path)
    if promised > room:
        raise ChromindError(
            f"its header promises {promised:,} samples, but it holds at most {room:,}. "
            "The header is wrong or the file is cut short. Export it again."
        )
    read = load_mne().io.read_raw_cnt
    narrow = read(path, data_format="int16")
    shown = _width_shown(narrow) if 2 * promised <= room else 16
    if bits and shown and bits != shown:
        raise ChromindError(f"its samples have {shown} bits, not {bits}. Remove cnt_bits.")
    if not (bits or shown):
        raise ChromindError(
            "its signal does not show whether samples have 16 or 32 bits. Set cnt_bits."
        )
    return narrow if (bits or shown) == 16 else read(path, data_format="int32")


def _sample_counts(path: Path) -> tuple[int, int]:
    """The number of samples in the header, and how many of 16 bits there is room for."""
    with path.open("rb") as file:
        setup = file.read(_SETUP_BYTES)
    if len(setup) < _SETUP_BYTES or not setup.startswith(b"Version"):
        raise ChromindError("it is not a Neuroscan CNT file. Export ANT Neuro's as BrainVision.")
    (n_channels,) = struct.unpack_from("<H", setup, 370)
    promised, events_at = struct.unpack_from("<i18xI", setup, 864)
    size = path.stat().st_size
    if events_at > size:
        raise ChromindError("it ends before its table of events. Copy or export it again.")
    end = events_at if size < 2e9 else size  # the position overflows in larger files
    return promised, (end - _SETUP_BYTES - _CHANNEL_BYTES * n_channels) // (2 * n_channels)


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
