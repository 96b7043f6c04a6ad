"""One participant, from recordings to amplitudes. Only these small results outlive the epochs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.erp.channels import Positions, channels_among
from chromind.erp.plan import Plan, PlannedContrast
from chromind.erp.preprocessing.cleaning import Montage, Repairs, clean_epochs, plan_montage
from chromind.erp.preprocessing.epochs import cut_epochs, epoch_faults, epoch_offsets, window_slice
from chromind.erp.preprocessing.ica import HIGH_PASS_HZ, Components, fit_components, fit_step
from chromind.erp.preprocessing.markers import join_markers
from chromind.erp.readers.formats import read_recording
from chromind.erp.readers.history import History
from chromind.erp.readers.recording import Recording
from chromind.erp.settings import EVERYONE, Analysis
from chromind.errors import ChromindError, abridged, unknown
from chromind.io.keys import level_key, participant_key

MAX_EPOCH_BYTES = 8 * 2**30


@dataclass(frozen=True)
class Averages:
    """A contrast's average at each level of its factor of interest."""

    channels: list[str]
    mean: np.ndarray  # levels × channels × times; NaN for a level with no trial
    margin: np.ndarray  # levels × times: half the 95% interval, over trials, of the channels' mean
    weights: np.ndarray  # levels × kept trials
    trials: np.ndarray | None  # kept trials × channels × times, for peaks and latencies

    def over(self, channels: Sequence[str]) -> np.ndarray:
        """Levels × times, averaged over these channels."""
        return self.mean[:, [self.channels.index(name) for name in channels]].mean(axis=1)

    def trials_over(self, channels: Sequence[str]) -> np.ndarray:
        """Kept trials × times, averaged over these channels."""
        assert self.trials is not None
        return self.trials[:, list(map(self.channels.index, channels))].mean(axis=1, dtype=float)


@dataclass(frozen=True)
class Participant:
    name: str
    paths: Sequence[Path]
    simulated: bool
    histories: list[History]
    rate_hz: float
    times_ms: np.ndarray
    montage: Montage
    channels: list[str]
    repairs: Repairs
    trials: pd.DataFrame  # each with its `status`, and the `channel` that had it rejected
    spare_markers: pd.DataFrame
    amplitudes: dict[tuple[float, float], np.ndarray]  # by window: kept trials × channels
    waves: dict[str, Averages]  # by contrast
    differences: list[np.ndarray]  # for each cluster test: channels × times
    signal: np.ndarray | None  # kept trials × channels × times, if the plan asks for it
    coarse: np.ndarray | None  # the same at `coarse_step`, for tests of single trials

    @cached_property
    def kept(self) -> pd.DataFrame:
        return self.trials[self.trials["status"] == "kept"]

    @property
    def positions(self) -> Positions:
        return self.montage.positions

    def amplitudes_at(self, window_ms: tuple[float, float], channels: Sequence[str]) -> np.ndarray:
        """Kept trials × the given channels."""
        return self.amplitudes[window_ms][:, [self.channels.index(name) for name in channels]]

    def coarse_at(self, channels: Sequence[str], times_ms: np.ndarray) -> np.ndarray:
        """Kept trials × points, where the points are times × channels."""
        assert self.coarse is not None
        # Interpolation is linear, so one matrix takes every trial to the given times.
        own = self.times_ms[:: coarse_step(self.rate_hz)]
        to_times = np.array([np.interp(times_ms, own, unit) for unit in np.eye(len(own))])
        waves = self.coarse[:, list(map(self.channels.index, channels))] @ to_times
        return waves.swapaxes(1, 2).reshape(len(waves), len(times_ms) * len(channels))

    def resampled(self, waves: np.ndarray, times_ms: np.ndarray) -> np.ndarray:
        """Waveforms at other times, since people may have been recorded at different rates."""
        return np.apply_along_axis(lambda wave: np.interp(times_ms, self.times_ms, wave), -1, waves)


def process_participant(
    name: str,
    sources: Sequence[Any],
    trials: pd.DataFrame | None,
    analysis: Analysis,
    plan: Plan,
    components: Components | None = None,
) -> Participant:
    """Read, join, clean and measure. An error names the recording.

    `components` are those of an earlier pass, which need not be fitted again.
    """
    runs = [read_recording(source, analysis.recordings) for source in sources]
    paths = [run.path for run in runs]
    for run in runs:
        if run.flaw:
            raise ChromindError(f"{run.path}: {run.flaw}")
        if set(run.channels) != set(runs[0].channels) or run.rate_hz != runs[0].rate_hz:
            raise ChromindError(
                f"{run.path}: its channels or sampling rate differ from those of {paths[0].name}. "
                "One person's runs must agree."
            )
    try:
        return _process(name, runs, trials, analysis, plan, components)
    except ChromindError as error:
        if any(str(error).startswith(str(path)) for path in paths):
            raise
        raise ChromindError(f"{abridged(paths, 1)}: {error}") from error


def _process(
    name: str,
    runs: list[Recording],
    table: pd.DataFrame | None,
    analysis: Analysis,
    plan: Plan,
    components: Components | None,
) -> Participant:
    settings = analysis.processing
    listed, keys = settings.bad_channels.items(), (EVERYONE, participant_key(name))
    bad = [channel for who, some in listed if participant_key(who) in keys for channel in some]
    trials, spare = join_markers(table, runs, analysis.events)
    montage = plan_montage(runs, settings, bad)
    for factor, levels in plan.levels.items():
        spelt = {level_key(level): level for level in levels}
        found = {value: spelt.get(level_key(value)) for value in trials[factor].dropna().unique()}
        trials[factor] = pd.Categorical(trials[factor].map(found), levels)

    times_ms = epoch_offsets(settings.epoch_ms, runs[0].rate_hz) * 1000 / runs[0].rate_hz
    epochs, status = _epochs(runs, trials, montage, analysis)
    if settings.baseline:
        start = times_ms[0] if settings.baseline_ms is None else settings.baseline[0]
        span = window_slice(times_ms, (start, settings.baseline[1]))
        epochs -= epochs[..., span].mean(axis=2, keepdims=True)
    cut = np.flatnonzero(status == "")
    # Conditions for the eye correction: with every factor crossed, most would hold one trial.
    cells = cell_numbers(trials.iloc[cut], list(plan.levels)[:1])
    signal, channels, repairs = clean_epochs(
        epochs,
        montage,
        settings,
        cells,
        lambda good: components or _decompose(good, runs, trials, montage, analysis),
    )

    peaks = np.maximum(signal.max(axis=2), -signal.min(axis=2))
    worst = peaks.max(axis=1)
    keep = worst <= (settings.reject_uv or np.inf)
    status[cut] = np.select([keep, np.isnan(worst)], ["kept", "no signal"], "over limit")
    worst_channel = np.full(len(trials), None)
    worst_channel[cut[~keep]] = np.array(channels)[peaks[~keep].argmax(axis=1)]
    kept = trials.iloc[cut[keep]]
    signal[~keep] = 0  # so that they can take a weight of zero, even if they held NaN

    def average(factors: list[str]) -> np.ndarray:
        shares = _weights(kept, factors)
        weights = np.zeros((len(shares), len(keep)))
        weights[:, keep] = shares
        return weights

    windows = list({contrast.window_ms: None for contrast in plan.contrasts})
    amplitudes = (signal @ _averaging(times_ms, windows))[keep]
    differences = []
    for test in plan.cluster_tests:
        if test.factor in plan.between:  # groups differ in their averages over conditions
            weights = average([name for name in plan.levels if name not in plan.between][:1])
            differences.append(np.einsum("e,ect->ct", weights.sum(0) / weights.sum(), signal))
            continue
        by_level = dict(zip(plan.levels[test.factor], average([test.factor]), strict=True))
        first, second = (by_level[level] for level in test.levels or ())
        weights = second - first if first.any() and second.any() else np.full(len(keep), np.nan)
        differences.append(np.einsum("e,ect->ct", weights, signal))
    over_pictures = analysis.statistics.generalize == "both" and any(
        belongs_to_pictures(kept, test.factor) for test in plan.cluster_tests
    )
    return Participant(
        name,
        [run.path for run in runs],
        any(run.simulated for run in runs),
        [run.history for run in runs],
        runs[0].rate_hz,
        times_ms,
        montage,
        channels,
        repairs,
        trials.assign(status=status, channel=worst_channel),
        spare,
        {window: amplitudes[..., column] for column, window in enumerate(windows)},
        {c.name: _waves(signal, channels, c, average(c.factors), keep) for c in plan.contrasts},
        differences,
        signal[keep] if plan.keep_signal else None,
        signal[..., :: coarse_step(runs[0].rate_hz)][keep].astype(np.float32)
        if over_pictures or plan.regressions
        else None,
    )


def _averaging(times_ms: np.ndarray, windows: list[tuple[float, float]]) -> np.ndarray:
    """Times × windows: the weights that give every window's mean in one pass."""
    weights = np.zeros((len(times_ms), len(windows)))
    for column, window in enumerate(windows):
        weights[window_slice(times_ms, window), column] = 1
    return weights / weights.sum(axis=0)


def _decompose(
    good: list[str],
    runs: list[Recording],
    trials: pd.DataFrame,
    montage: Montage,
    analysis: Analysis,
) -> Components:
    """ICA of a high-passed copy of the epochs, since slow drifts would take up its components."""
    settings = analysis.processing
    copy = settings.model_copy(update={"high_pass_hz": max(settings.high_pass_hz, HIGH_PASS_HZ)})
    epochs, _ = _epochs(
        runs,
        trials,
        replace(montage, recorded=good, restored=[]),
        analysis.model_copy(update={"processing": copy}),
        fit_step(runs[0].rate_hz),
    )
    # Without the EOG, ICA can hardly tell a blink from the brain's signal at the forehead.
    eog = [name for name in montage.eyes if name not in montage.scalp]
    rows = [*range(len(good)), *(len(good) + montage.eyes.index(name) for name in eog)]
    epochs = np.hstack([epochs[:, rows], epochs[:, len(good) :]])
    return fit_components(epochs, good + eog, montage.eyes, settings)


def _epochs(
    runs: list[Recording],
    trials: pd.DataFrame,
    montage: Montage,
    analysis: Analysis,
    every: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The epochs that can be cut, and for every trial the reason why not, or an empty string."""
    settings, rate = analysis.processing, runs[0].rate_hz
    offsets = epoch_offsets(settings.epoch_ms, rate)
    run_of = trials["run"].to_numpy()
    samples = trials["sample"].to_numpy() + round(analysis.events.delay_ms / 1000 * rate)
    status = np.full(len(trials), "no marker", object)
    for index, run in enumerate(runs):
        status[run_of == index] = epoch_faults(run, samples[run_of == index], offsets)
    status[(run_of >= 0) & (trials["sample"] < 0)] = "no signal"
    cut = status == ""
    if not cut.any():
        if span := runs[0].epoched_ms:
            raise ChromindError(
                f"it is already cut into epochs from {span[0]:g} to {span[1]:g} ms. "
                "Set epoch_ms within those."
            )
        count = int((run_of >= 0).sum())
        raise ChromindError(
            f"it has only {count} trial marker{'s' * (count != 1)}, and no whole epoch can be cut."
        )
    shape = (int(cut.sum()), len(montage.scalp) + len(montage.eyes), len(offsets[::every]))
    if 8 * shape[0] * shape[1] * shape[2] > MAX_EPOCH_BYTES:
        raise ChromindError(
            f"its epochs would take over {MAX_EPOCH_BYTES // 2**30} GiB. Shorten epoch_ms, "
            "ignore some channels or resample it."
        )
    epochs = np.zeros(shape)
    places = {0: montage.recorded, len(montage.scalp): montage.eyes}
    for index, run in enumerate(runs):
        own = np.flatnonzero(run_of[cut] == index)
        for row, names in places.items():
            picks = [run.channels.index(name) for name in names]
            into = [epochs[event, row : row + len(picks)] for event in own]
            cut_epochs(run, picks, samples[cut][own], settings, into, every)
    return epochs, status


def coarse_step(rate_hz: float) -> int:
    """How many samples apart a cluster test's times are: four to a cycle of the paper's 30 Hz."""
    return max(1, int(rate_hz / 125))


def belongs_to_pictures(trials: pd.DataFrame, factor: str) -> bool:
    """Whether the factor varies, but each picture has one level of it."""
    if "file" not in trials or factor not in trials or trials[factor].nunique() < 2:
        return False
    return bool(trials.groupby("file")[factor].nunique().max() == 1)


def cell_numbers(trials: pd.DataFrame, factors: list[str]) -> np.ndarray:
    """A number for each trial's combination of levels, or -1 where it lacks one."""
    if not factors:
        return np.zeros(len(trials), int)
    columns = [trials[name].array for name in factors]
    codes = np.array([column.codes for column in columns])
    cells = np.ravel_multi_index(codes, [len(column.categories) for column in columns], "clip")
    return np.where((codes >= 0).all(axis=0), np.unique(cells, return_inverse=True)[1], -1)


def _weights(trials: pd.DataFrame, factors: list[str]) -> np.ndarray:
    """Levels of the last factor × trials. Other factors' cells count equally, as in tests."""
    cells = cell_numbers(trials, factors)
    shares = np.where(cells >= 0, 1 / np.bincount(cells + 1)[cells + 1], 0)[None]
    if factors:
        levels = trials[factors[-1]].array
        shares = shares * (levels.codes == np.arange(len(levels.categories))[:, None])
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)


def _waves(
    signal: np.ndarray,
    channels: list[str],
    contrast: PlannedContrast,
    weights: np.ndarray,
    keep: np.ndarray,
) -> Averages:
    found = channels_among(contrast.channels or channels, channels)
    for typed in (typed for typed, name in found.items() if not (name or contrast.from_paper)):
        raise unknown("analysed channel", typed, channels)
    names = [name for name in dict.fromkeys(found.values()) if name]
    mean = np.empty((len(weights), len(names), signal.shape[2]))
    pooled = np.zeros((len(signal), signal.shape[2]))
    for column, name in enumerate(names):
        trials = signal[:, channels.index(name)]
        mean[:, column] = weights @ trials
        pooled += trials / len(names)
    count = np.count_nonzero(weights, axis=1)[:, None]
    variance = weights @ pooled**2 - (weights @ pooled) ** 2
    error = np.sqrt(variance.clip(0) / np.where(count > 1, count - 1, np.nan))
    mean[count[:, 0] == 0] = np.nan
    single = None
    if contrast.sign:
        single = signal[:, list(map(channels.index, names))][keep].astype(np.float32)
    return Averages(names, mean, stdtrit(count - 1, 0.975) * error, weights[:, keep], single)
