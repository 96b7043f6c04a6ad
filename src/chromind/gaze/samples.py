"""Gaze samples as trackers give them, and what it takes to make them fit for use."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.gaze.screen import Screen

# A step back in time that is longer than this is a new start, not a sample that came late.
RESTART_MS = 100.0

_LONGEST_HOLD_MS = 50.0
_DISPARITY_SAMPLES = 500


@dataclass(frozen=True)
class Samples:
    """Gaze on a screen. Where the eyes were lost, the position is NaN."""

    time_ms: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray

    def __len__(self) -> int:
        return len(self.time_ms)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Samples":
        return Samples(self.time_ms[chosen], self.x_px[chosen], self.y_px[chosen])

    def seen(self, screen: Screen) -> np.ndarray:
        """Which samples hold a position, rather than NaN or some tracker's code for lost gaze."""
        x, y = self.x_px, self.y_px
        near = (np.abs(x / screen.width_px - 0.5) < 2) & (np.abs(y / screen.height_px - 0.5) < 2)
        return near & ~is_coded_as_lost(x, y) & np.isfinite(self.time_ms)


def is_coded_as_lost(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which positions are what some trackers write when they see no eye."""
    return (x == y) & ((x == 0) | (x == -1) | (x == -999))


def as_samples(time_ms: ArrayLike, x_px: ArrayLike, y_px: ArrayLike) -> Samples:
    """Three sequences of numbers as samples."""
    time, x, y = (np.asarray(values, dtype=float) for values in (time_ms, x_px, y_px))
    if time.ndim != 1 or not time.shape == x.shape == y.shape:
        raise ChromindError(
            "Times and positions must be three flat arrays of one length, "
            f"not of shapes {time.shape}, {x.shape} and {y.shape}."
        )
    return Samples(time, x, y)


def usable(samples: Samples, screen: Screen) -> Samples:
    """The samples that hold a new position, each at its own time, in order."""
    seen = samples.seen(screen)
    samples = samples if seen.all() else samples[seen]
    if len(samples) < 2:
        return samples
    if np.diff(samples.time_ms).min() <= 0:
        samples = _with_distinct_times(_in_order(samples))
    return _without_held(samples)


def _in_order(samples: Samples) -> Samples:
    time = samples.time_ms
    back = int(np.diff(time).argmin())
    if time[back] - time[back + 1] > RESTART_MS:
        raise ChromindError(
            f"Time runs backwards, from {time[back]:.12g} to {time[back + 1]:.12g} ms. "
            "Give one trial at a time."
        )
    return samples[np.argsort(time, kind="stable")]


def _repeats(samples: Samples) -> np.ndarray:
    same = (samples.x_px[1:] == samples.x_px[:-1]) & (samples.y_px[1:] == samples.y_px[:-1])
    return np.concatenate([[False], same])


def _with_distinct_times(samples: Samples) -> Samples:
    """Drop samples that came twice, and spread out those that share a tick of a coarse clock."""
    tied = np.diff(samples.time_ms, prepend=-np.inf) == 0
    kept = ~(tied & _repeats(samples))
    samples, first = samples[kept], np.flatnonzero(~tied[kept])
    if len(first) < 2:
        return samples[:1]
    steps = np.diff(samples.time_ms[first], append=np.inf)
    counts = np.diff(first, append=len(samples))
    spacing = np.minimum(steps, np.median(steps[:-1])) / counts
    place = np.arange(len(samples)) - np.repeat(first, counts)
    return Samples(samples.time_ms + place * np.repeat(spacing, counts), samples.x_px, samples.y_px)


def _without_held(samples: Samples) -> Samples:
    """A script that polls faster than its tracker measures logs each position several times."""
    repeats = _repeats(samples)
    if repeats.mean() < 1 / 3:
        return samples
    first = np.flatnonzero(~repeats)
    counts = np.diff(first, append=len(samples))
    brief = samples.time_ms[first + counts - 1] - samples.time_ms[first] < _LONGEST_HOLD_MS
    return samples[~(repeats & np.repeat(brief, counts))]


def join_eyes(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The point between two eyes' positions, each of shape (2, n) and NaN where lost.

    The eyes never quite agree, so a plain mean would jump whenever one of them is lost.
    """
    joined = np.empty_like(left)
    for axis, (one, other) in enumerate(zip(left, right, strict=True)):
        both = np.flatnonzero(np.isfinite(one + other))
        half: float | np.ndarray = 0.0
        if len(both):
            disparity = np.repeat(*block_medians((other - one)[both], _DISPARITY_SAMPLES))
            half = np.interp(np.arange(len(one)), both, disparity) / 2
        joined[axis] = np.where(np.isnan(one), other - half, one + half)
        joined[axis, both] = (one[both] + other[both]) / 2
    return joined


def median_of(values: np.ndarray) -> float:
    """The upper median. It rearranges `values`, and takes a tenth of NumPy's time on few."""
    values.partition(len(values) // 2)
    return float(values[len(values) // 2])


def block_medians(values: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The medians of even blocks of at least `size` values, and the blocks' lengths."""
    blocks = max(len(values) // size, 1)
    edges = np.arange(blocks + 1) * len(values) // blocks
    medians = [median_of(values[start:end].copy()) for start, end in pairwise(edges)]
    return np.array(medians), edges[1:] - edges[:-1]
