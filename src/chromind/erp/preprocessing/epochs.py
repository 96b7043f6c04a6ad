"""Filtered epochs, from only the samples that they depend on."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import fft

from chromind.erp.readers.recording import Recording
from chromind.erp.settings import Processing
from chromind.errors import ChromindError

_SAMPLES_AT_ONCE = 8192  # unless the filter or the epoch is longer
_VALUES_AT_ONCE = 2**22
_HAMMING_WIDTH = 3.3  # the width of transition times the number of taps


def epoch_offsets(epoch_ms: tuple[float, float], rate_hz: float) -> np.ndarray:
    """The samples of an epoch relative to its event, rounded as MNE rounds them."""
    start, end = (round(ms / 1000 * rate_hz) for ms in epoch_ms)
    return np.arange(start, end + 1)


def window_slice(times_ms: np.ndarray, window_ms: tuple[float, float]) -> slice:
    """The samples in a window, both ends included."""
    start, stop = np.searchsorted(times_ms, np.add(window_ms, [-1e-6, 1e-6]))
    if start == stop:
        raise ChromindError(
            f"no sample falls from {window_ms[0]:g} to {window_ms[1]:g} ms. Widen that window."
        )
    return slice(start, stop)


@cache
def filter_kernel(rate_hz: float, high_pass_hz: float, low_pass_hz: float) -> np.ndarray:
    """MNE's default zero-phase FIR filter, whose own design takes 0.4 s to import."""
    if max(low_pass_hz, high_pass_hz) >= rate_hz / 2:
        raise ChromindError(
            f"a recording at {rate_hz:g} Hz can be filtered only below {rate_hz / 2:g} Hz. "
            "Lower low_pass_hz, or set it to 0."
        )
    kernel = np.ones(1)
    if low_pass_hz:
        width = min(max(low_pass_hz / 4, 2), rate_hz / 2 - low_pass_hz)
        kernel = _windowed_sinc((low_pass_hz + width / 2) / rate_hz, width / rate_hz)
    if high_pass_hz:
        width = min(max(high_pass_hz / 4, 2), high_pass_hz)
        slow = _windowed_sinc((high_pass_hz - width / 2) / rate_hz, width / rate_hz)
        size = max(len(kernel), len(slow))
        kernel, slow = (np.pad(part, (size - len(part)) // 2) for part in (kernel, slow))
        kernel -= slow
    return kernel


def _windowed_sinc(cutoff: float, width: float) -> np.ndarray:
    """A low-pass filter, from its cutoff and its width of transition in cycles a sample."""
    half = round(_HAMMING_WIDTH / width) // 2
    taps = np.sinc(2 * cutoff * np.arange(-half, half + 1)) * np.hamming(2 * half + 1)
    return taps / taps.sum()


def epoch_faults(recording: Recording, samples: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each event, why it can have no epoch, or an empty string."""
    first, last = samples + offsets[0], samples + offsets[-1]
    faults = np.full(len(samples), "", object)
    for start, stop in recording.bad_spans:
        faults[(first < max(stop, start + 1)) & (last >= start)] = "marked bad"
    piece, last_piece = (np.searchsorted(recording.breaks, at, "right") for at in (first, last))
    faults[(first < 0) | (last >= recording.n_samples) | (piece != last_piece)] = "no signal"
    return faults


def cut_epochs(
    recording: Recording,
    picks: Sequence[int],
    samples: np.ndarray,
    settings: Processing,
    into: Sequence[np.ndarray],
    every: int = 1,
) -> None:
    """Fill a channels × times array for each event, as if the whole recording were filtered.

    Trials are mostly seconds apart, so this reads and filters a fraction of the signal. `every`
    keeps one sample in so many.
    """
    offsets = epoch_offsets(settings.epoch_ms, recording.rate_hz)
    kernel = filter_kernel(recording.rate_hz, settings.high_pass_hz, settings.low_pass_hz)
    reach, length = len(kernel) // 2, len(offsets)
    edges = np.array([0, *recording.breaks, recording.n_samples])
    starts = samples + offsets[0]
    pieces = np.searchsorted(edges, starts, "right")
    spectrum = cache(lambda size: fft.rfft(kernel, size))
    for group in _neighbors(starts, pieces, length + 2 * reach):
        first, stop = starts[group[0]] - reach, starts[group[-1]] + length + reach
        low, high = edges[pieces[group[0]] - 1 :][:2]
        size = fft.next_fast_len(int(stop - first), real=True)
        step = max(1, _VALUES_AT_ONCE // size)
        for rows in (slice(row, row + step) for row in range(0, len(picks), step)):
            signal = recording.read(picks[rows], max(first, low), min(stop, high))
            signal = _mirrored(signal, max(0, low - first), max(0, stop - high))
            gaps = None if np.isfinite(signal.sum()) else ~np.isfinite(signal)
            if gaps is not None:
                signal = np.where(gaps, 0, signal)
            product = fft.rfft(signal, size)
            product *= spectrum(size)
            filtered = fft.irfft(product, size, overwrite_x=True)[:, 2 * reach :]
            for event in group:
                at = starts[event] - starts[group[0]]
                into[event][rows] = filtered[:, at : at + length : every]
                if gaps is not None:
                    into[event][rows][gaps[:, at : at + length + 2 * reach].any(axis=1)] = np.nan


def _neighbors(starts: np.ndarray, pieces: np.ndarray, span: int) -> Iterator[list[int]]:
    """Groups of events, in order of time, whose spans overlap and so are filtered together."""
    group: list[int] = []
    for event in np.argsort(starts, kind="stable"):
        if group and (
            pieces[event] != pieces[group[0]]
            or starts[event] - starts[group[-1]] > span
            or starts[event] - starts[group[0]] > max(_SAMPLES_AT_ONCE, 8 * span)
        ):
            yield group
            group = []
        group.append(event)
    if group:
        yield group


def _mirrored(signal: np.ndarray, before: int, after: int) -> np.ndarray:
    """The signal continued past its ends as MNE does: by odd reflection, then zeros."""
    if not (before or after):
        return signal
    pads = np.array([[0, 0], [before, after]])
    reflected = np.minimum(pads, signal.shape[1] - 1)
    return np.pad(np.pad(signal, reflected, "reflect", reflect_type="odd"), pads - reflected)
