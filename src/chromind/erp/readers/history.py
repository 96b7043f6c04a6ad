"""What had been done to a signal before it reached us, as far as its file says."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from chromind.erp.readers.recording import Recording

AVERAGE = "the average of all channels"
UNNAMED = "channels that the file does not name"
_SAMPLES_INSPECTED = 500


@dataclass(frozen=True)
class History:
    """Earlier processing. A filter's edge of 0 and an empty reference mean that none is stated."""

    high_pass_hz: float = 0
    low_pass_hz: float = 0
    reference: str = ""  # completes "referenced to"
    steps: tuple[str, ...] = ()  # each completes "had been"

    def after(self, step: str) -> History:
        """This history with one more step."""
        return replace(self, steps=tuple(dict.fromkeys([*self.steps, step])))

    def filtered(self, high_pass_hz: float, low_pass_hz: float) -> History:
        """This history with one more filter. The narrower edges stand."""
        lowest = min(filter(None, [self.low_pass_hz, low_pass_hz]), default=0)
        return replace(self, high_pass_hz=max(self.high_pass_hz, high_pass_hz), low_pass_hz=lowest)


def history_of(recording: Recording, info: Any, known: History) -> History:
    """Add what MNE's `info` says, and the reference that the signal itself shows."""
    low_pass = info["lowpass"] if info["lowpass"] < 0.999 * info["sfreq"] / 2 else 0
    history = known.filtered(float(f"{info['highpass']:.3g}"), float(f"{low_pass:.4g}"))
    eeg = set(recording.channels_of("eeg"))
    reference = known.reference or UNNAMED * bool(info["custom_ref_applied"])
    vectors = 0
    for projector in info["projs"]:
        if projector["desc"].startswith("Average EEG reference"):
            reference = AVERAGE
        elif eeg & set(projector["data"]["col_names"]):
            vectors += projector["data"]["nrow"]
    if vectors:
        plural = "s" * (vectors > 1)
        history = history.after(f"given {vectors} signal-space projector{plural} (applied)")
    shown = _reference_shown(recording, changed=reference == UNNAMED)
    return replace(history, reference=shown or reference)


def _reference_shown(recording: Recording, changed: bool) -> str:
    """The channels of a reference sum to zero: all of them, or one or two if it was changed."""
    names = [name for name in recording.channels_of("eeg") if name not in recording.bad_channels]
    if len(names) < 3 or recording.n_samples < 50:
        return ""
    picks = [recording.channels.index(name) for name in names]
    signal = np.diff(recording.read(picks, 0, min(recording.n_samples, _SAMPLES_INSPECTED)))
    small = 0.005 * np.median(signal.std(axis=1))
    if signal.mean(axis=0).std() < small:
        return AVERAGE
    if changed:
        covariance = np.cov(signal)
        of_sums = np.add.outer(*[covariance.diagonal()] * 2) + 2 * covariance
        first, second = np.unravel_index(of_sums.argmin(), of_sums.shape)
        if of_sums[first, second] < small**2:
            pair = f"the mean of {names[first]} and {names[second]}"
            return names[first] if first == second else pair
    return ""
