"""Independent components of the EEG, and which of them come from the eyes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.erp.settings import Processing
from chromind.errors import ChromindError, import_extra

HIGH_PASS_HZ = 1
KURTOSIS = 2  # in excess of a normal distribution's: the eyes move in bursts
AT_EYES = 0.5  # of a component's size at its largest channel
FIT_LIMIT_UV = 750
_FIT_RATE_HZ = 80
_FEWEST_CHANNELS = 8
_SAMPLES_A_WEIGHT = 10
_TOLERANCE, _MAX_ITERATIONS = 1e-3, 1000


@dataclass(frozen=True)
class Components:
    """One person's decomposition, the largest component first."""

    channels: list[str]
    mixing: np.ndarray  # channels × components, in µV for sources of unit variance
    unmixing: np.ndarray  # components × channels
    table: pd.DataFrame  # component, variance_share, eye_channel, r, at_eyes, kurtosis, removed

    @property
    def projection(self) -> np.ndarray:
        """Channels × channels: the weights that give what `remove` subtracts."""
        removed = self.table["removed"].to_numpy()
        return self.mixing[:, removed] @ self.unmixing[removed]

    def remove(self, epochs: np.ndarray, rows: list[int]) -> None:
        """Subtract the eyes' components from these rows of the epochs, in place."""
        removed = self.table["removed"].to_numpy()
        maps = np.zeros((epochs.shape[1], removed.sum()))
        maps[rows] = self.mixing[:, removed]
        for epoch in epochs:
            epoch -= maps @ (self.unmixing[removed] @ epoch[rows])


def fit_step(rate_hz: float) -> int:
    """How many samples apart the fit takes its samples. ICA ignores their order."""
    return max(1, int(rate_hz / _FIT_RATE_HZ))


def fit_components(
    epochs: np.ndarray, channels: list[str], eyes: list[str], settings: Processing
) -> Components:
    """Picard-O (Ablin et al., 2018) on high-passed epochs of the `channels` and then the `eyes`."""
    if len(channels) < _FEWEST_CHANNELS:
        raise ChromindError(
            f"ICA needs {_FEWEST_CHANNELS} good channels, but it has {len(channels)}. Set "
            'eye_correction to "regression".'
        )
    usable = np.abs(epochs[:, : len(channels)]).max(axis=(1, 2)) < FIT_LIMIT_UV
    usable &= np.isfinite(epochs).all(axis=(1, 2))
    samples = epochs[usable].swapaxes(0, 1).reshape(epochs.shape[1], -1)
    count = min(settings.ica_components, len(channels))
    if (most := int(np.sqrt(samples.shape[1] / _SAMPLES_A_WEIGHT))) < count:
        raise ChromindError(
            f"its {usable.sum()} usable epochs are too few for {count} independent components. "
            + (f"Set ica_components to {most}, or" if most > 1 else "Set")
            + ' eye_correction to "regression".'
        )
    # Blinks that follow the stimulus are not independent of the ERP, and would take some with them.
    samples -= np.tile(epochs[usable].mean(axis=0), usable.sum())
    signal, eye_signal = np.split(samples, [len(channels)])
    variances, axes = np.linalg.eigh(signal @ signal.T / signal.shape[1])
    # An average reference, an interpolated channel or an earlier ICA each lower the rank.
    count = min(count, int((variances > 1e-7 * variances[-1]).sum()))
    sizes, axes = np.sqrt(variances[::-1][:count]), axes[:, ::-1][:, :count]
    _, rotation, sources = import_extra("picard", "eeg").picard(
        (axes / sizes).T @ signal,
        whiten=False,
        tol=_TOLERANCE,
        max_iter=_MAX_ITERATIONS,
        random_state=settings.ica_seed,
    )
    mixing, unmixing = (axes * sizes) @ np.linalg.inv(rotation), rotation @ (axes / sizes).T
    at_eyes = np.abs(sources @ eye_signal.T) / sources.shape[1]  # µV, as sources have variance 1
    r = at_eyes / (eye_signal.std(axis=1) + 1e-12)
    table = pd.DataFrame(
        {
            "variance_share": (mixing**2).sum(axis=0) / variances.sum(),
            "eye_channel": np.array(eyes)[r.argmax(axis=1)],
            "r": r.max(axis=1),
            "at_eyes": at_eyes.max(axis=1) / np.abs(mixing).max(axis=0),
            "kurtosis": np.square(sources**2).mean(axis=1) - 3,
        }
    ).sort_values("variance_share", ascending=False)
    table["removed"] = (table["r"] >= settings.ica_correlation) & (table["kurtosis"] >= KURTOSIS)
    table["removed"] &= table["at_eyes"] >= AT_EYES
    order = table.index.to_numpy()
    table.insert(0, "component", np.arange(1, count + 1))
    signs = np.sign(mixing[np.abs(mixing).argmax(axis=0), np.arange(count)])
    return Components(
        channels,
        (mixing * signs)[:, order],
        (unmixing * signs[:, None])[order],
        table.reset_index(drop=True),
    )
