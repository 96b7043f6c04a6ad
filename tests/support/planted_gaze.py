"""Simulated gaze whose fixations are known."""

import numpy as np
import pandas as pd

from chromind.gaze import Screen

SCREEN = Screen(1920, 1080, 509, 286, 650)
GEOMETRY = {"screen_px": (1920, 1080), "screen_cm": (50.9, 28.6), "distance_cm": 65}
OPTIONS = ("--screen-px", "1920x1080", "--screen-cm", "50.9x28.6", "--distance-cm", "65")
# Onset, offset, x and y.
PLANTED = np.array(
    [[0, 300, 960, 540], [340, 700, 400, 300], [740, 950, 1500, 320], [990, 1500, 1400, 800]]
)


def planted_gaze(rate_hz=250, noise_deg=0.03, seed=0):
    time = np.arange(0, 1500, 1000 / rate_hz)
    noise = np.random.default_rng(seed).normal(0, noise_deg * SCREEN.size_px(1), (2, len(time)))
    x, y = (np.interp(time, PLANTED[:, :2].ravel(), PLANTED[:, i].repeat(2)) for i in (2, 3))
    return pd.DataFrame({"time": time, "x": x + noise[0], "y": y + noise[1]})


def assert_planted(found, within_ms=15, within_px=5, start_ms=0):
    assert len(found) == len(PLANTED), found
    times = found[["onset_ms", "offset_ms"]] - start_ms
    np.testing.assert_allclose(times, PLANTED[:, :2], atol=within_ms)
    np.testing.assert_allclose(found[["x_px", "y_px"]], PLANTED[:, 2:], atol=within_px)
