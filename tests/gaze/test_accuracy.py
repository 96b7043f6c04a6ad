import numpy as np
import pytest
from planted_gaze import SCREEN

from chromind.gaze import Samples, Target, check_accuracy

TARGETS = [Target(x, 540, 1500 * i, 1500 * (i + 1)) for i, x in enumerate([960, 900, 1020])]
DEGREE = SCREEN.size_px(1)


def following(errors_deg, noise_deg=0.1):
    """Eyes that reach each target 300 ms late, and miss it downwards."""
    time = np.arange(0, 4500, 4.0)
    shown = (np.maximum(time - 300, 0) // 1500).astype(int)
    noise = np.random.default_rng(0).normal(0, noise_deg * DEGREE, (2, len(time)))
    x = np.array([target.x_px for target in TARGETS])[shown]
    return Samples(time, x + noise[0], 540 + DEGREE * np.array(errors_deg)[shown] + noise[1])


def test_a_planted_error_and_noise_are_measured():
    accuracy = check_accuracy(following([0.5, 1, 1.5]), TARGETS, SCREEN)
    assert accuracy.passed
    assert (accuracy.mean_error_deg, accuracy.worst_error_deg) == pytest.approx((1, 1.5), abs=0.03)
    assert accuracy.targets[0].precision_deg == pytest.approx(0.2, rel=0.1)


@pytest.mark.parametrize(
    ("samples", "problem"),
    [
        (following([2, 2, 2]), "2.0° off on average"),
        (following([0, 0, 3.5]), "3.5° off on one target"),
        (following([0, np.nan, 0]), "not seen on 1 of 3"),
        (following([0, 0, 0])[:900], "not seen on 1 of 3"),
        (following([0, 0, 0])[:0], "not seen on 3 of 3"),
    ],
)
def test_a_failed_check_says_why(samples, problem):
    accuracy = check_accuracy(samples, TARGETS, SCREEN)
    assert not accuracy.passed
    assert problem in accuracy.problem
