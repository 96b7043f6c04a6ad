import coded_gaze
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted_gaze import PLANTED, SCREEN, assert_planted, planted_gaze

from chromind import ChromindError
from chromind.gaze import detect_fixations
from chromind.gaze.adaptive import _running_median


def detect(gaze, **options):
    return detect_fixations(gaze["time"], gaze["x"], gaze["y"], SCREEN, **options).to_frame()


@pytest.mark.parametrize("recordings", [coded_gaze.lund, coded_gaze.hooge])
def test_the_default_agrees_with_human_coders(reference_data, recordings):
    coded = recordings(reference_data)
    found = [detect_fixations(one.time_ms, one.x_px, one.y_px, one.screen) for one in coded]
    labels = [
        coded_gaze.inside(one.time_ms, ours.onset_ms, ours.offset_ms)
        for one, ours in zip(coded, found, strict=True)
    ]
    assert coded_gaze.pooled_kappa(labels, coded) > 0.84
    # Kappa hardly notices fixations that are split or run together.
    theirs = sum((np.diff(one.coders * 1, prepend=0) == 1).sum(axis=1).mean() for one in coded)
    assert sum(map(len, found)) == pytest.approx(theirs, rel=0.05)


@pytest.mark.parametrize(("every", "least"), [(4, 0.78), (8, 0.73), (16, 0.68)])
def test_a_slow_tracker_still_agrees_with_human_coders(reference_data, every, least):
    coded = [one for one in coded_gaze.lund(reference_data) if len(one.time_ms) > 4000]  # 500 Hz
    labels = []
    for one in coded:
        samples = (values[::every] for values in (one.time_ms, one.x_px, one.y_px))
        found = detect_fixations(*samples, one.screen)
        labels.append(coded_gaze.inside(one.time_ms, found.onset_ms, found.offset_ms))
    assert coded_gaze.pooled_kappa(labels, coded) > least


def test_a_saccade_between_two_samples_takes_time():
    time = np.arange(0, 600, 1000 / 60)
    found = detect({"time": time, "x": np.where(time < 290, 800, 1000), "y": 500 + 0 * time})
    assert found["onset_ms"][1] - found["offset_ms"][0] == pytest.approx(25)


@pytest.mark.parametrize("rate_hz", [30, 60, 120, 500, 2000])
@pytest.mark.parametrize("noise_deg", [0, 0.02, 0.3])
def test_one_default_serves_every_rate_and_noise(rate_hz, noise_deg):
    found = detect(planted_gaze(rate_hz, noise_deg))
    # The median of fewer, noisier samples is less sure.
    within_px = max(12, 450 * noise_deg / rate_hz**0.5)
    assert_planted(found, within_ms=20 + 2000 / rate_hz, within_px=within_px)


def test_noise_that_changes_is_followed():
    parts = [planted_gaze(500, 0.02 if i < 6 else 0.5, seed=i) for i in range(10)]
    gaze = pd.concat(part.assign(time=part["time"] + 1500 * i) for i, part in enumerate(parts))
    assert len(detect(gaze)) == 10 * len(PLANTED)


@pytest.mark.parametrize("lost", [np.nan, 0, -1, -999, -32768, 1e8, np.inf, "absent"])
def test_a_blink_splits_a_fixation_and_a_flicker_does_not(lost):
    gaze = planted_gaze()
    gone = gaze["time"].between(1150, 1300) | gaze["time"].between(500, 520)
    if lost == "absent":
        gaze = gaze[~gone]
    else:
        gaze.loc[gone, ["x", "y"]] = lost
    found = detect(gaze)
    np.testing.assert_allclose(found["offset_ms"], [300, 700, 950, 1130, 1500], atol=12)
    np.testing.assert_allclose(found["x_px"], [960, 400, 1500, 1400, 1400], atol=2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda gaze: gaze.loc[gaze.index.repeat(2)],
        lambda gaze: gaze.assign(time=gaze["time"] // 10 * 10),
        lambda gaze: gaze.loc[gaze.index // 8 * 8].assign(time=gaze["time"].to_numpy()),
        lambda gaze: gaze.loc[gaze.index ^ 1],
        lambda gaze: gaze.assign(x=gaze["x"].mask(gaze.index % 100 == 50, 100)),
    ],
    ids=["each row twice", "coarse clock", "held positions", "out of order", "spikes"],
)
def test_untidy_samples_give_the_same_fixations(spoil):
    assert_planted(detect(spoil(planted_gaze(500, 0.1))), within_ms=35, within_px=12)


def test_the_papers_rule_is_a_quarter_degree_for_100_ms():
    def count(samples, side_deg):
        wobble = np.arange(samples) % 2 * SCREEN.size_px(side_deg)
        gaze = {"time": np.arange(samples) * 20, "x": 960 + wobble, "y": 540 + wobble}
        return len(detect(gaze, method="dispersion"))

    assert (count(5, 0.24), count(4, 0.24), count(5, 0.26)) == (1, 0, 0)
    assert_planted(detect(planted_gaze(50, 0.02), method="dispersion"), within_ms=21)


@pytest.mark.parametrize("rate_hz", [60, 250])
def test_positions_scattered_over_the_screen_are_no_fixation(rate_hz):
    x, y = np.random.default_rng(0).uniform(0, (1920, 1080), (1000, 2)).T
    assert detect({"time": np.arange(1000) * 1000 / rate_hz, "x": x, "y": y}).empty


def test_smooth_pursuit_of_a_fast_target_is_no_fixation():
    time = np.arange(0, 400, 2.0)
    assert detect({"time": time, "x": 300 + 3 * time, "y": 500 + 0 * time}).empty


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"time": lambda gaze: gaze["time"] / 1000}, {}, "in milliseconds"),
        ({"time": lambda gaze: gaze["time"] % 700}, {}, "backwards"),
        ({}, {"method": "ivt"}, "'adaptive' or 'dispersion'"),
        ({}, {"min_duration_ms": -1}, "`min_duration_ms=`"),
    ],
)
def test_bad_input_is_named(change, options, message):
    with pytest.raises(ChromindError, match=message):
        detect(planted_gaze().assign(**change), **options)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 1, 4, 4, 4, 30, 300]),
            st.sampled_from([np.nan, 100, 101, 900]),
            st.integers(1, 30),
        )
    ),
    st.sampled_from(["adaptive", "dispersion"]),
)
def test_fixations_are_ordered_and_inside_the_data(runs, method):
    steps, x = np.array([run[:2] for run in runs for _ in range(run[2])]).reshape(-1, 2).T
    time = np.cumsum(steps, dtype=float)
    found = detect({"time": time, "x": x, "y": x + 1}, method=method, min_duration_ms=0)
    assert (np.diff(found[["onset_ms", "offset_ms"]].to_numpy().ravel()) >= -1e-9).all()
    assert found["x_px"].between(100, 900).all()
    assert (found["onset_ms"] >= time.min(initial=np.inf)).all()


@given(st.lists(st.integers(0, 9), min_size=2), st.integers(0, 6))
def test_the_running_median_is_pandas(values, reach):
    values = np.array(values, float)
    ours = _running_median(values, np.array([0, len(values)]), np.int16([reach] * len(values)))
    theirs = pd.Series(values).rolling(2 * reach + 1, center=True, min_periods=1).median()
    np.testing.assert_array_equal(ours, theirs)
