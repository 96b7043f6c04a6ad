"""Saccades and blinks: what happens between fixations."""

import numpy as np

from chromind.gaze.adaptive import smoothing_ms
from chromind.gaze.fixations import Fixations
from chromind.gaze.samples import Samples, median_of
from chromind.gaze.screen import Screen
from chromind.gaze.tidy import Columns
from chromind.io.kernels import kernel

SPAN_MS = 6.0  # a velocity is taken over this time, or longer in noise
LEAST_PEAK_DEG_S = 50.0
ONSET_DEG_S = 45.0
OVERSHOOT_MS = 50.0  # no second saccade starts this soon
LONGEST_STEP_MS = 20.0  # beyond the usual interval; lost gaze hides the flight

SHORTEST_BLINK_MS, LONGEST_BLINK_MS = 50.0, 500.0


def detect_saccades(samples: Samples, fixations: Fixations, screen: Screen) -> Columns:
    """The saccades between fixations, without their overshoot. The samples must be `usable`.

    A direction is counter-clockwise from rightwards, as the viewer sees it: 90 is up.
    """
    time, x, y = samples.time_ms, samples.x_px, samples.y_px
    first = last = landed = np.empty(0, int)
    peak = np.empty(0)
    u, v = screen.to_degrees(x, y)
    if len(fixations) > 1:
        interval = median_of(np.diff(time))
        noise = median_of(np.hypot(np.diff(u), np.diff(v)))
        span = max(SPAN_MS, float(smoothing_ms(np.array(noise), interval)) / 2)
        reach = round(max(span / interval - 1, 0) / 2)
        middles = (time[1:] + time[:-1]) / 2
        between = np.column_stack([fixations.offset_ms[:-1], fixations.onset_ms[1:]])
        gaps = middles.searchsorted(between + np.array([-0.01, 0.01]) * interval)
        first, last, peak = _flights(time, u, v, gaps, reach, interval)
        # It lands where the overshoot is over: at the next fixation, or the next saccade.
        settled = gaps[gaps[:, 1].searchsorted(last), 1]
        landed = np.minimum(settled, np.append(first[1:], len(time)))
    ends = np.column_stack([first, landed]).ravel()
    onset, offset = time[first], time[last]
    return {
        "onset_ms": onset,
        "offset_ms": offset,
        "duration_ms": offset - onset,
        "start_x_px": x[first],
        "start_y_px": y[first],
        "end_x_px": x[landed],
        "end_y_px": y[landed],
        "amplitude_deg": screen.steps_deg(x[ends], y[ends])[::2],
        "direction_deg": np.degrees(np.arctan2(v[first] - v[landed], u[landed] - u[first])) % 360,
        "peak_velocity_deg_s": peak,
    }


@kernel
def _flights(
    time: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    gaps: np.ndarray,
    reach: int,
    interval: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each saccade's first and last sample and peak speed. `gaps` are ranges of steps."""
    steps = len(time) - 1
    across, down = np.zeros(steps), np.zeros(steps)
    peaks, ends = np.zeros(steps), np.zeros(steps, np.int64)
    for start, end in gaps:
        for i in range(start, end):
            before, after = max(i - reach, 0), min(i + 1 + reach, steps)
            seconds = (time[after] - time[before]) / 1000
            across[i], down[i] = (u[after] - u[before]) / seconds, (v[after] - v[before]) / seconds
        free = np.hypot(across[start:end], down[start:end])
        middles = (time[start:end] + time[start + 1 : end + 1]) / 2
        is_blink = False
        for i in range(start, end):
            is_blink |= time[i + 1] - time[i] > interval + max(LONGEST_STEP_MS, interval / 2)
        while end > start and not is_blink and free.max() > LEAST_PEAK_DEG_S:
            top = start + free.argmax()
            peak = free[top - start]
            along = (across[start:end] * across[top] + down[start:end] * down[top]) / peak
            first = last = top - start
            while first > 0 and free[first - 1] > ONSET_DEG_S and along[first - 1] > 0:
                first -= 1
            # It ends where the eye stops or turns back.
            while last + 1 < len(free) and free[last + 1] > 0 and along[last + 1] > 0:
                last += 1
            peaks[start + first], ends[start + first] = peak, start + last + 1
            is_near = middles > time[start + first] - OVERSHOOT_MS / 2
            free[is_near & (middles < time[start + last + 1] + OVERSHOOT_MS)] = 0
    firsts = np.flatnonzero(peaks)
    return firsts, ends[firsts], peaks[firsts]


def detect_blinks(samples: Samples) -> Columns:
    """Losses of gaze that last as long as a blink. The samples must be `usable`."""
    time = samples.time_ms
    interval = median_of(np.diff(time)) if len(time) > 1 else 0
    lost = np.diff(time) - interval
    before = np.flatnonzero((lost >= SHORTEST_BLINK_MS) & (lost <= LONGEST_BLINK_MS))
    onset = time[before] + interval / 2
    return {"onset_ms": onset, "offset_ms": onset + lost[before], "duration_ms": lost[before]}
