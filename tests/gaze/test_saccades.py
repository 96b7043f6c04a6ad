import gzip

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
    assert ((found["direction_deg"] - [157, 359, 258] + 6) % 360 < 12).all()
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


@pytest.mark.parametrize("name", ["mono250", "mono2000", "bino500"])
def test_saccades_match_the_ones_that_eyelink_found(reference_data, name):
    path = reference_data / f"gaze/exports/eyelink/{name}.asc.gz"
    lines = gzip.decompress(path.read_bytes()).decode("latin-1").splitlines()
    events = np.array([line.split()[2:] for line in lines if line.startswith("ESACC")], float)
    onset, amplitude, peak = events[events[:, -2] > 3][:, [0, -2, -1]].T
    # The file's 35.2 pixels a degree.
    recording = read_recording(path, screen_cm=(40, 30), distance_cm=78.7)
    ours = analyze_gaze(recording).saccade_table()
    ours = ours.iloc[np.abs(ours["onset_ms"].to_numpy() - onset[:, None]).argmin(axis=1)]
    np.testing.assert_allclose(ours["onset_ms"], onset, atol=10)
    np.testing.assert_allclose(ours["amplitude_deg"], amplitude, rtol=0.1)
    assert np.median(ours["peak_velocity_deg_s"] / peak) == pytest.approx(1, abs=0.15)
