"""Fixations by a velocity threshold, after as much smoothing as the local noise calls for."""

import math

import numpy as np

from chromind.gaze.samples import block_medians
from chromind.io.kernels import kernel

# Smoothing
NOISE_BLOCK_MS = 3000.0
SMOOTHING_MS = 68.0  # the window for a noise density of 1 deg² ms
LONGEST_WINDOW_MS = 70.0  # the briefest fixations must survive it
SHORTEST_SPAN_MS = 8.0
MOST_NOISE_DEG = 8.0  # beyond this the tracker is not following an eye

# Saccades
SACCADE_DEG_S = 30.0
SACCADE_OVER_MEDIAN = 3.0
SETTLED = 0.65  # a saccade lasts while the speed is above this part of the threshold
WOBBLE_MS = 10.0  # any movement this soon after a saccade is its overshoot
SHORTEST_PAUSE_MS = 20.0
EYELID_MS = 20.0

# A saccade takes 21 ms and 2.2 ms a degree (Carpenter, 1988), and its overshoot about 20 more.
FLIGHT_MS, FLIGHT_MS_PER_DEG = 40.0, 2.2
OVERSHOOT_SHARE = 0.8  # of the movement that falls between samples

# Merging
SAME_PLACE_DEG = 0.3
SAME_PLACE_OVER_NOISE = 1.5
LONGEST_INTERRUPTION_MS = 75.0
EDGE_MS = 40.0


def adaptive_spans(
    time: np.ndarray, u: np.ndarray, v: np.ndarray, bounds: np.ndarray, interval_ms: float
) -> np.ndarray:
    """The first and last sample of each fixation, as shape (n, 2).

    Parameters
    ----------
    time, u, v
        Milliseconds and degrees, none of them missing.
    bounds
        Where each unbroken stretch of samples starts, and then the number of samples.
    interval_ms
        The usual time between samples.
    """
    block = math.ceil(NOISE_BLOCK_MS / interval_ms)
    noise, lengths = block_medians(np.sqrt(np.diff(u) ** 2 + np.diff(v) ** 2), block)
    half = smoothing_ms(noise, interval_ms) / 2
    reach = np.rint(half / interval_ms).astype(np.int16).repeat(lengths)
    span = np.rint(np.maximum(half, max(SHORTEST_SPAN_MS, interval_ms)) / interval_ms)
    u, v = _running_median(u, bounds, reach), _running_median(v, bounds, reach)
    speed = _speeds(time, u, v, bounds, span.astype(np.int16).repeat(lengths))
    usual, _ = block_medians(speed, block)
    speed /= np.maximum(SACCADE_DEG_S, SACCADE_OVER_MEDIAN * usual).repeat(lengths)
    pauses = _pauses(time, speed, bounds)
    noise = noise[lengths.cumsum().searchsorted(pauses[:, 0])]
    near = np.maximum(SAME_PLACE_DEG, SAME_PLACE_OVER_NOISE * noise)
    # A threshold that rises with the median would otherwise let a long, steady sweep through.
    first, last = pauses[:, 0], pauses[:, 1]
    travel = np.hypot(u[last] - u[first], v[last] - v[first]) - near
    still = (travel < SACCADE_DEG_S * (time[last] - time[first]) / 1000) & (noise < MOST_NOISE_DEG)
    return _merged(pauses[still], time, u, v, near[still], interval_ms)


def smoothing_ms(noise_deg: np.ndarray, interval_ms: float) -> np.ndarray:
    """The window that leaves the same noise in a velocity, whatever the tracker and its rate."""
    # That noise falls with the window to the power 3/2.
    return np.minimum(SMOOTHING_MS * np.cbrt(noise_deg**2 * interval_ms), LONGEST_WINDOW_MS)


def make_room_for_saccades(
    onset_ms: np.ndarray, offset_ms: np.ndarray, steps_deg: np.ndarray, interval_ms: float
) -> None:
    """Widen, in place, any gap between fixations that is too brief for a saccade of its size.

    At 60 Hz a whole saccade can fall between two samples, and would seem to take no time. A gap
    grows by at most one and a half intervals, so that fast trackers are taken at their word.
    """
    gaps = onset_ms[1:] - offset_ms[:-1]
    unseen = (FLIGHT_MS + FLIGHT_MS_PER_DEG * steps_deg - gaps).clip(0, 1.5 * interval_ms)
    onset_ms[1:] += OVERSHOOT_SHARE * unseen
    offset_ms[:-1] -= (1 - OVERSHOOT_SHARE) * unseen


@kernel
def _running_median(values: np.ndarray, bounds: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """A median filter, which removes noise but keeps saccades sharp. It never crosses a gap."""
    smooth = np.empty(len(values))
    window = np.empty(len(values))  # kept sorted
    for stretch in range(len(bounds) - 1):
        start, end = bounds[stretch], bounds[stretch + 1]
        low = high = start
        for i in range(start, end):
            half = reach[min(i, len(reach) - 1)]
            while low < i - half:
                for j in range(high - low - 1):
                    if window[j] >= values[low]:
                        window[j] = window[j + 1]
                low += 1
            while high < min(i + half + 1, end):
                j = high - low
                while j > 0 and window[j - 1] > values[high]:
                    window[j] = window[j - 1]
                    j -= 1
                window[j] = values[high]
                high += 1
            smooth[i] = (window[(high - low) // 2] + window[(high - low - 1) // 2]) / 2
    return smooth


@kernel
def _speeds(
    time: np.ndarray, u: np.ndarray, v: np.ndarray, bounds: np.ndarray, span: np.ndarray
) -> np.ndarray:
    """Degrees a second between each sample and the next, from up to `span` on either side."""
    speed = np.zeros(len(time) - 1)
    for stretch in range(len(bounds) - 1):
        start, end = bounds[stretch], bounds[stretch + 1]
        for i in range(start, end - 1):
            across = down = elapsed = 0.0
            for k in range(span[i]):
                before, after = max(i - k, start), min(i + 1 + k, end - 1)
                across += u[after] - u[before]
                down += v[after] - v[before]
                elapsed += time[after] - time[before]
            speed[i] = 1000 * math.sqrt(across**2 + down**2) / max(elapsed, 1e-9)
    return speed


@kernel
def _pauses(time: np.ndarray, speed: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Rows of first sample, last sample and stretch. `speed` is in units of the threshold."""
    pauses = np.empty((len(time), 3), np.int64)
    count = 0
    for stretch in range(len(bounds) - 1):
        first, end = bounds[stretch], bounds[stretch + 1] - 1
        # A lid on its way up or down shifts the pupil's image.
        opened, closing = time[first] + EYELID_MS, time[end] - EYELID_MS
        while stretch > 0 and first < end and time[first + 1] <= opened:
            first += 1
        while stretch < len(bounds) - 2 and first < end and time[end - 1] >= closing:
            end -= 1
        i = first
        while i <= end:
            moved, peak = i, 0.0
            while moved < end and speed[moved] > SETTLED:
                moved, peak = moved + 1, max(peak, speed[moved])
            if peak > 1 or (peak > 0 and time[i] - time[first] < WOBBLE_MS) or i == end:
                if time[i] - time[first] >= SHORTEST_PAUSE_MS:
                    pauses[count, 0], pauses[count, 1], pauses[count, 2] = first, i, stretch
                    count += 1
                first = moved
            i = max(moved, i + 1)
    return pauses[:count]


@kernel
def _merged(
    pauses: np.ndarray,
    time: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    near: np.ndarray,
    interval_ms: float,
) -> np.ndarray:
    """Join pauses between which the eyes moved by less than `near` degrees."""
    spans = np.empty((len(pauses), 2), np.int64)
    count = 0
    for row in range(len(pauses)):
        first, last = pauses[row, 0], pauses[row, 1]
        joins = False
        if count and pauses[row, 2] == pauses[row - 1, 2]:
            earlier = spans[count - 1, 1]
            edge = min(int(EDGE_MS / interval_ms), last - first, earlier - spans[count - 1, 0]) + 1
            across = down = 0.0
            for k in range(edge):
                across += u[first + k] - u[earlier - k]
                down += v[first + k] - v[earlier - k]
            soon = time[first] - time[earlier] < LONGEST_INTERRUPTION_MS + interval_ms
            joins = soon and math.hypot(across, down) / edge < near[row]
        if not joins:
            spans[count, 0] = first
            count += 1
        spans[count - 1, 1] = last
    return spans[:count]
