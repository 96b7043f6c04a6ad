"""Channels that are noisy on their own, after PREP (Bigdely-Shamlo et al., 2015)."""

import numpy as np

LOUDER = 4  # times the standard deviation of the median channel
QUIET_UV = 10  # a standard deviation that is usual for EEG, and so never loud
SHARE = 0.1  # of the epochs
CORRELATION = 0.7
_FEWEST_CHANNELS = 9
_SAMPLES = 64  # of an epoch, which are enough for its size


def noisy_channels(epochs: np.ndarray, rows: list[int], limit_uv: float) -> list[int]:
    """Those `rows` of epochs × channels × times that are often loud in a way that no other shares.

    Blinks and movements are loud too, but they reach several channels at once.
    """
    if len(rows) < _FEWEST_CHANNELS:
        return []
    signal = (
        epochs[..., :: max(1, epochs.shape[2] // _SAMPLES)].astype(np.float32).take(rows, axis=1)
    )
    whole = np.isfinite(signal).all(axis=(1, 2))
    if not whole.any():
        return []
    signal = signal[whole]
    signal -= np.sort(signal, axis=1)[:, [len(rows) // 2]]  # a reference that noise cannot move
    # What comes back in every epoch is the response, however few channels show it.
    spread = (signal - np.median(signal[:: 1 + len(signal) // 32], axis=0)).std(axis=2)
    loud = spread > np.maximum(LOUDER * np.median(spread, axis=1, keepdims=True), QUIET_UV)
    if limit_uv:
        over = (np.maximum(epochs.max(axis=2), -epochs.min(axis=2)) > limit_uv)[whole][:, rows]
        loud |= over & (over.mean(axis=1, keepdims=True) < 0.25)
    noisy = []
    for channel in np.flatnonzero((loud.mean(axis=0) > SHARE) & (loud.sum(axis=0) > 2)):
        part = signal[loud[:, channel]]
        part -= part.mean(axis=2, keepdims=True)
        # Each epoch counts equally, so that one shared jolt does not excuse a channel.
        part /= np.linalg.norm(part, axis=2, keepdims=True) + 1e-9
        r = np.einsum("ect,et->c", part, part[:, channel]) / len(part)
        if np.abs(np.delete(r, channel)).max() < CORRELATION:
            noisy.append(rows[channel])
    return noisy
