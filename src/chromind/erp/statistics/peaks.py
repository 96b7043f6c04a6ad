"""Peaks and fractional-area latencies of each person's waves, with their measurement error."""

import numpy as np
import pandas as pd

from chromind.erp.plan import PlannedContrast
from chromind.erp.preprocessing.epochs import window_slice
from chromind.erp.statistics.waveforms import Waves

BOOTSTRAPS = 1000


def area_latency(waves: np.ndarray, times_ms: np.ndarray, fraction: float) -> np.ndarray:
    """When that fraction of the area above zero has passed, along the last axis. NaN if none."""
    if len(times_ms) < 2:
        return np.full(waves.shape[:-1], np.nan)
    above = waves.clip(0)
    slices = above[..., 1:] + above[..., :-1]  # trapezoids, as samples are evenly spaced
    passed = slices.cumsum(axis=-1)
    target = fraction * passed[..., -1:]
    at = (passed >= target).argmax(axis=-1, keepdims=True)
    last, reached = (np.take_along_axis(values, at, -1) for values in (slices, passed))
    beyond = (reached - target) / np.where(target > 0, last, np.nan)
    return (times_ms[at + 1] - beyond * (times_ms[1] - times_ms[0]))[..., 0]


def peak_table(contrast: PlannedContrast, waves: Waves, rng: np.random.Generator) -> pd.DataFrame:
    """A row for each person and each level or difference wave.

    The standardized measurement error is the standard deviation of a measure over resamplings of
    the person's trials (Luck et al., 2021).
    """
    rows = []
    for person, own in zip(waves.people, waves.averages, strict=True):
        span = window_slice(person.times_ms, contrast.window_ms)
        times, trials = person.times_ms[span], own.trials_over(waves.channels)[:, span]
        draws = np.array([_resampled(weights, trials, rng) for weights in own.weights])
        for level, wave in waves.with_differences(draws).items():
            if np.isnan(wave[0, 0]):
                continue
            peak = (contrast.sign * wave).argmax(axis=1)
            measures = {
                "peak_uv": wave[np.arange(len(wave)), peak],
                "peak_ms": times[peak],
                "area_latency_ms": area_latency(contrast.sign * wave, times, contrast.fraction),
            }
            rows.append(
                {"participant": person.name, "level": level}
                | {name: values[0] for name, values in measures.items()}
                | {f"sme_{name}": pd.Series(x[1:]).std() for name, x in measures.items()}
                | {"peak_at_edge": peak[0] in (0, len(times) - 1)}
            )
    return pd.DataFrame(rows)


def _resampled(weights: np.ndarray, trials: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The weighted average of the trials, and then that of each resampling of them."""
    own = np.flatnonzero(weights)
    draws = np.full((1 + BOOTSTRAPS, trials.shape[1]), np.nan)
    if len(own):
        draws[0] = weights @ trials
    if len(own) > 1:
        shares = weights[own] * rng.multinomial(len(own), [1 / len(own)] * len(own), BOOTSTRAPS)
        draws[1:] = shares @ trials[own] / shares.sum(axis=1, keepdims=True)
    return draws
