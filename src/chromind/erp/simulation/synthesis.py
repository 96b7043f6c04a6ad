"""Simulated EEG for a table of trials, written as BrainVision files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.signal.windows import tukey

from chromind.erp.channels import channel_name, standard_positions
from chromind.erp.preprocessing.epochs import epoch_offsets, window_slice
from chromind.erp.readers.recording import SIMULATED
from chromind.errors import ChromindError, unknown
from chromind.io.files import atomic_path, write_text
from chromind.options import as_list, checked

# A 60-channel Neuroscan cap. It is recorded against M1, which is therefore not in the file.
CAP = """Fp1 Fpz Fp2 AF3 AF4 F7 F5 F3 F1 Fz F2 F4 F6 F8 FT7 FC5 FC3 FC1 FCz FC2 FC4 FC6 FT8
T7 C5 C3 C1 Cz C2 C4 C6 T8 TP7 CP5 CP3 CP1 CPz CP2 CP4 CP6 TP8 P7 P5 P3 P1 Pz P2 P4 P6 P8
PO7 PO5 PO3 POz PO4 PO6 PO8 O1 Oz O2""".split()  # noqa: SIM905
EPOCH_MS = (-200, 1200)

_SITES = [*CAP, "M2", "VEOG", "HEOG", "M1"]
_RESOLUTION_UV = 0.1
_NOISE_REACH_M, _NOISE_MEMORY_S = 0.08, 0.05
_SAMPLES_AT_ONCE = 2**14
_OTHER_EVENTS = {201: -1.8, 202: -1.0}  # the cross and the cue, in seconds from the picture
# What every picture evokes: the peak in ms, its width, its size in µV, and where it is largest.
_COMPONENTS = (
    (100, 18, 4, ["O1", "O2"]),
    (165, 22, -5, ["PO7", "PO8"]),
    (240, 35, 4, ["POz"]),
    (260, 45, -3, ["Fz"]),
    (480, 160, 5, ["Pz"]),
)


@checked
@dataclass(frozen=True)
class Effect:
    """An effect to plant in simulated EEG.

    Parameters
    ----------
    column
        The column of the trial table or of the classes that drives the effect.
    size_uv
        How much the mean amplitude rises with each unit of the column, or with each level in
        alphabetical order if the column holds text.
    window_ms, channels
        When and where the mean is taken. The window lies within 0 to 1,100 ms.
    """

    column: str
    size_uv: float
    window_ms: tuple[float, float]
    channels: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", tuple(as_list(self.channels)))
        window = np.ravel(self.window_ms)
        if not (self.channels and len(window) == 2 and 0 <= window[0] <= window[1] <= 1100):
            raise ChromindError("An effect needs channels, and a window within 0 to 1,100 ms.")


@dataclass(frozen=True)
class Signal:
    """How one person's EEG is made."""

    rate_hz: float
    noise_uv: float
    blinks_per_s: float
    effects: Sequence[Effect]


def write_recording(
    path: Path, trials: pd.DataFrame, scores: np.ndarray, signal: Signal, rng: np.random.Generator
) -> None:
    """Write a header, markers and samples. `scores` is trials × effects, in each one's units."""
    rate = signal.rate_hz
    # The amplifier has its own clock, which starts earlier and runs a little fast or slow.
    elapsed = (trials["onset_s"] - trials["onset_s"].min()).to_numpy() * rng.normal(1, 2e-5)
    onsets = np.rint((elapsed + rng.uniform(4, 8)) * rate).astype(int)
    n_samples = onsets.max() + round(5 * rate)
    offsets = epoch_offsets(EPOCH_MS, rate)
    maps, courses = _responses(offsets * 1000 / rate, signal.effects, rng)
    gains = np.hstack([rng.normal(1, 0.2, (len(onsets), len(_COMPONENTS))), scores])

    sources = np.zeros((n_samples, len(maps) + 1), np.float32)
    for onset, gain in zip(onsets, gains, strict=True):
        sources[onset + offsets, :-1] += courses.T * gain
    blink = np.hanning(round(0.3 * rate))
    for start in rng.integers(
        n_samples - len(blink), size=round(signal.blinks_per_s * n_samples / rate)
    ):
        sources[start : start + len(blink), -1] += rng.uniform(200, 350) * blink
    mixing = np.vstack([signal.noise_uv * _noise_mixing(), maps, _blink_map()])
    mixing = ((mixing - mixing[:, -1:])[:, :-1] / _RESOLUTION_UV).astype(np.float32)

    memory = np.exp(-1 / (_NOISE_MEMORY_S * rate))
    smooth = np.array([np.sqrt(1 - memory**2)], np.float32), np.array([1, -memory], np.float32)
    state = np.zeros((len(_SITES), 1), np.float32)
    with atomic_path(path.with_suffix(".eeg")) as scratch, scratch.open("wb") as file:
        for start in range(0, n_samples, _SAMPLES_AT_ONCE):
            part = sources[start : start + _SAMPLES_AT_ONCE]
            # Uniform draws are quicker than normal ones, and smoothing and mixing make them normal.
            white = (rng.random((len(_SITES), len(part)), np.float32) - 0.5) * np.float32(12**0.5)
            noise, state = lfilter(*smooth, white, zi=state)
            values = noise.T @ mixing[: len(_SITES)] + part @ mixing[len(_SITES) :]
            file.write(np.rint(values).clip(-32768, 32767).astype("<i2").tobytes())
    events = list(zip(onsets, trials["marker"].astype(int), strict=True))
    for code, lead_s in _OTHER_EVENTS.items():
        events += [(onset + round(lead_s * rate), code) for onset in onsets]
    _write_text_files(path, rate, sorted(events))


def _places() -> np.ndarray:
    known = standard_positions()
    eyes = {"VEOG": known["Fp1"] + [0, 0.01, -0.035], "HEOG": known["F7"] + [0, 0.03, -0.04]}
    return np.array([eyes[name] if name in eyes else known[name] for name in _SITES])


def _distances(names: Sequence[str]) -> np.ndarray:
    """Named sites × all sites, in metres."""
    places = _places()
    return np.linalg.norm(places[[_SITES.index(name) for name in names], None] - places, axis=2)


def _noise_mixing() -> np.ndarray:
    return np.linalg.cholesky(np.exp(-_distances(_SITES) / _NOISE_REACH_M)).T


def _blink_map() -> np.ndarray:
    near = np.exp(-_distances(["Fp1", "Fp2"]).min(axis=0) / 0.05)
    return np.where(np.array(_SITES) == "VEOG", 1, 0.6 * near)


def _patch(channels: Sequence[str]) -> np.ndarray:
    """A map that falls off round the channels, averages 1 over them, and is 0 off the cap."""
    names = [channel_name(name) for name in channels]
    for name in (name for name in names if name not in CAP):
        raise unknown("channel", name, CAP)
    weights = np.exp(-0.5 * (_distances(names) / 0.04) ** 2).sum(axis=0) * np.isin(_SITES, CAP)
    return weights / weights[[_SITES.index(name) for name in names]].mean()


def _responses(
    times_ms: np.ndarray, effects: Sequence[Effect], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The maps and time courses of one person's components, then of the effects."""
    maps, courses = [], []
    for peak, width, size, channels in _COMPONENTS:
        maps.append(_patch(channels))
        shape = np.exp(-0.5 * ((times_ms - peak * rng.normal(1, 0.04)) / width) ** 2)
        courses.append(size * rng.normal(1, 0.25) * shape)
    for effect in effects:
        start, end = effect.window_ms
        span = window_slice(times_ms, (start - 40, end + 40))
        course = np.zeros(len(times_ms))
        course[span] = tukey(len(course[span]), 160 / (end - start + 80))
        maps.append(_patch(effect.channels))
        size_uv = effect.size_uv * rng.normal(1, 0.2)  # people differ
        courses.append(size_uv * course / course[window_slice(times_ms, effect.window_ms)].mean())
    return np.array(maps), np.array(courses)


def _write_text_files(path: Path, rate_hz: float, events: list[tuple[int, int]]) -> None:
    common = f"\n[Common Infos]\nCodepage=UTF-8\nDataFile={path.stem}.eeg\n"
    channels = (
        f"Ch{n}={name.upper()},M1,{_RESOLUTION_UV},µV\n" for n, name in enumerate(_SITES[:-1], 1)
    )
    markers = (f"Mk{n}=Stimulus,S{code:3},{at + 1},1,0\n" for n, (at, code) in enumerate(events, 2))
    write_text(
        path.with_suffix(".vmrk"),
        f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}\n"
        f"[Marker Infos]\nMk1=Comment,{SIMULATED},1,1,0\n{''.join(markers)}",
    )
    write_text(
        path,
        f"Brain Vision Data Exchange Header File Version 1.0\n; {SIMULATED}\n{common}"
        f"MarkerFile={path.stem}.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
        f"NumberOfChannels={len(_SITES) - 1}\nSamplingInterval={1e6 / rate_hz}\n\n"
        f"[Binary Infos]\nBinaryFormat=INT_16\n\n[Channel Infos]\n{''.join(channels)}",
    )
