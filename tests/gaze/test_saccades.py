import coded_gaze
import numpy as np
import pytest
from planted_gaze import GEOMETRY, PLANTED, SCREEN, planted_gaze

from chromind.gaze import analyze_gaze, read_recording

AMPLITUDES = SCREEN.steps_deg(*PLANTED[:, 2:].T)


def analyze(gaze):
    return analyze_gaze(read_recording(gaze, **GEOMETRY))


@pytest.mark.parametrize(
    ("rate_hz", "noise_deg"), [(60, 0.1), (300, 0.3), (500, 0.03), (2000, 0.02)]
)
def test_planted_saccades(rate_hz, noise_deg):
    found = analyze(planted_gaze(rate_hz, noise_deg)).saccade_table()
    np.testing.assert_allclose(found["amplitude_deg"], AMPLITUDES, atol=0.2 + 4 * noise_deg)
    np.testing.assert_allclose(found["direction_deg"], [157, 359, 258], atol=6)
    np.testing.assert_allclose(found["onset_ms"], PLANTED[:-1, 1], atol=18)
    np.testing.assert_allclose(found["peak_velocity_deg_s"], AMPLITUDES / 0.04, rtol=0.15)


def test_a_blink_is_no_saccade_and_counts_as_lost():
    gaze = planted_gaze(noise_deg=0.05)
    gaze = gaze.assign(pupil_mm=3 + (gaze["time"] > 720))[~gaze["time"].between(252, 400)]
    analysis = analyze(gaze)
    assert analysis.blink_table().to_numpy().tolist() == [[250, 402, 152]]
    np.testing.assert_allclose(analysis.saccade_table()["onset_ms"], PLANTED[1:-1, 1], atol=8)
    assert analysis.fixation_table()["pupil_mm"].tolist() == [3, 3, 4, 4]
    quality = analysis.quality_table().iloc[0]
    assert quality["lost_share"] == pytest.approx(152 / 1500, abs=0.01)
    assert quality["precision_deg"] == pytest.approx(2 * 0.05, rel=0.2)


def test_saccades_agree_with_coders_on_recordings_that_were_not_tuned_on(reference_data):
    held_out = [one for one in coded_gaze.lund(reference_data) if one.name in coded_gaze.HELD_OUT]
    labels = [coded_gaze.inside(one.time_ms, *coded_gaze.our_saccades(one)) for one in held_out]
    coders = np.hstack([one.saccades for one in held_out])
    assert coded_gaze.kappa(np.concatenate(labels), coders) >= 0.8
