"""ICA and noisy channels, against a known clean signal and against MNE."""

import re

import numpy as np
import pytest

from chromind import erp, report
from chromind.erp.channels import standard_positions
from chromind.errors import ChromindError

CHANNELS = "Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 O2".split()  # noqa: SIM905
RATE, TRIALS = 100, 60
ONSETS = 300 + 200 * np.arange(TRIALS)


def brain(seed=0):
    """Microvolts with a smooth background and a 6 µV wave at Fz."""
    rng = np.random.default_rng(seed)
    places = np.array([standard_positions()[name] for name in CHANNELS])
    near = np.exp(-((np.linalg.norm(places[:, None] - places, axis=2) / 0.08) ** 2))
    signal = 4 * near @ rng.normal(size=(len(CHANNELS), ONSETS[-1] + 400))
    for onset in ONSETS:
        signal[:, onset + 30 : onset + 51] += 6 * near[:, [CHANNELS.index("Fz")]]
    return signal + rng.normal(size=signal.shape)


def blinks(seed=0):
    """A blink in the window of every other trial."""
    rng = np.random.default_rng(seed)
    course = np.zeros(ONSETS[-1] + 400)
    for onset in ONSETS[::2] + rng.integers(15, 35, TRIALS // 2):
        course[onset : onset + 30] = 250 * np.hanning(30)
    ahead = np.array([standard_positions()[name][1] for name in CHANNELS])
    return np.exp((ahead - ahead.max()) / 0.04)[:, None] * course


def as_raw(mne, signal):
    raw = mne.io.RawArray(1e-6 * signal, mne.create_info(CHANNELS, RATE, "eeg"), verbose="error")
    return raw.set_annotations(mne.Annotations(ONSETS / RATE, 0, "1"))


def analyze(mne, signal, **processing):
    settings = {
        "recordings": {"files": {"ann": as_raw(mne, signal)}},
        "events": {"codes": 1},
        "processing": {"reference": "recorded", "min_kept": 0, "ica_components": 12} | processing,
        "contrast": {"name": "wave", "window_ms": [300, 500], "channels": "Fz"},
    }
    return erp.run_analysis(settings, jobs=1)


def amplitude(result):
    return result.contrasts[0].means["amplitude_uv"].item()


def noise(channels, share=1.0):
    signal = np.zeros_like(brain())
    rows, end = [CHANNELS.index(name) for name in channels], int(share * signal.shape[1])
    signal[rows, :end] = np.random.default_rng(1).normal(0, 120, (len(rows), end))
    return signal


@pytest.mark.parametrize("seed", range(3))
def test_ica_keeps_the_trials_that_blinks_cost_and_restores_the_amplitude(mne, seed):
    truth, signal = amplitude(analyze(mne, brain(seed))), brain(seed) + blinks(seed)
    assert analyze(mne, signal).participants["kept"].item() == TRIALS / 2
    assert amplitude(analyze(mne, signal, reject_uv=0)) > truth + 15
    result = analyze(mne, signal, eye_correction="ica", ica_seed=seed)
    assert result.participants["kept"].item() == TRIALS
    assert amplitude(result) == pytest.approx(truth, abs=1.5)
    assert result.components["removed"].sum() == 1
    assert "12 independent components" in result.methods
    assert "(1 a person, 1 in all)" in result.methods


def test_ica_cleans_as_mne_does_and_the_epochs_come_out_the_same(mne, tmp_path):
    signal = brain() + blinks()
    result = analyze(mne, signal, eye_correction="ica")
    raw = as_raw(mne, signal)
    with mne.use_log_level("error"):
        cut = {"events": mne.events_from_annotations(raw)[0], "tmin": -0.2, "tmax": 1}
        fast = mne.Epochs(raw.copy().filter(1, 30), baseline=None, preload=True, **cut)
        ica = mne.preprocessing.ICA(12, method="picard", rng=0).fit(fast.subtract_evoked())
        blink = np.abs(ica.score_sources(fast, "Fp1")).argmax()
        epochs = mne.Epochs(raw.filter(None, 30), baseline=None, preload=True, **cut)
        epochs_before = epochs.copy().apply_baseline().get_data(units="uV")
        expected = ica.apply(epochs, exclude=[blink]).apply_baseline().get_data(units="uV")
    cleaned = result.epochs("ann").get_data(units="uV")
    # The two start from different rotations, so they agree closely but not to the digit.
    removed = epochs_before - expected
    assert np.linalg.norm(cleaned - expected) < 0.05 * np.linalg.norm(removed)
    again = analyze(mne, signal, eye_correction="ica")
    assert amplitude(again) == pytest.approx(amplitude(result))
    assert len(report.plot_components(result, "Ann").axes) == 12
    report.erp_report(result, tmp_path / "erp.html")
    assert "Independent components removed" in (tmp_path / "erp.html").read_text()


def test_ica_removes_nothing_from_someone_who_does_not_blink(mne):
    result = analyze(mne, brain(), eye_correction="ica")
    assert amplitude(result) == pytest.approx(amplitude(analyze(mne, brain())))
    assert "none was removed" in result.notes[0]


def test_ica_takes_an_average_reference_and_refuses_too_little_signal(mne):
    signal = brain() + blinks()
    result = analyze(mne, signal - signal.mean(axis=0), eye_correction="ica", ica_components=64)
    assert (len(result.components), result.components["removed"].sum()) == (len(CHANNELS) - 1, 1)
    with pytest.raises(ChromindError, match=r"too few for 12 .* Set ica_components to 11"):
        analyze(mne, signal, eye_correction="ica", epoch_ms=[290, 500], baseline_ms=False)


@pytest.mark.parametrize("share", [1, 0.3])
@pytest.mark.parametrize("reference", ["recorded", "average"])
def test_a_noisy_channel_is_treated_as_if_it_had_been_marked_bad(mne, share, reference):
    signal = brain() + noise(["T7"], share)
    found = analyze(mne, signal, reference=reference)
    marked = analyze(mne, signal, reference=reference, bad_channels=["T7"])
    assert found.participants[["kept", "interpolated"]].iloc[0].tolist() == [TRIALS, "T7"]
    assert amplitude(found) == pytest.approx(amplitude(marked))
    assert "A channel counted as bad if" in found.methods
    assert "A channel counted as bad if" not in marked.methods


def test_blinks_make_no_channel_noisy_nor_hide_one(mne):
    assert not analyze(mne, brain() + blinks()).participants["interpolated"].item()
    signal = brain() + blinks() + noise(["Fp1", "O2"])
    result = analyze(mne, signal, eye_correction="ica", max_eye_loss=1)
    assert result.participants[["kept", "interpolated"]].iloc[0].tolist() == [TRIALS, "Fp1 O2"]


def test_noisy_channels_that_are_not_replaced_are_named(mne):
    signal = brain() + noise(["T7"], 0.3)
    assert analyze(mne, signal, noisy_channels="keep").participants["kept"].item() < 0.75 * TRIALS
    assert "reference channel T7 is noisy" in analyze(mne, signal, reference="T7").notes[0]
    many = analyze(mne, brain() + noise(CHANNELS[7:13], 0.3))
    assert "too many to interpolate" in many.notes[0]


def corrected(study, **processing):
    contrast = {"window_ms": [200, 1000], "factors": "context"}
    settings = {
        "recordings": {"files": str(study / "eeg/{participant}.vhdr")},
        "trials": {"table": str(study / "trials.csv")},
        "processing": processing,
        "contrast": [
            contrast | {"name": "front", "channels": ["Fpz", "Fp2"]},
            contrast | {"name": "back", "channels": "Pz"},
        ],
    }
    return erp.run_analysis(settings, jobs=1)


def test_ica_with_an_eog_spares_an_effect_at_the_forehead(study):
    result = corrected(study, eye_correction="ica")
    assert result.participants["included"].all()
    assert result.summary["estimate_uv"][0] == pytest.approx(-2, abs=0.6)
    assert not result.failures


@pytest.mark.parametrize("method", ["ica", "regression"])
def test_a_contrast_that_eye_correction_would_take_away_is_refused(study, method):
    result = corrected(study, eye_correction=method, eye_channels="Fp1")
    assert result.summary["contrast"].tolist() == ["back"]
    assert "Contrast front is refused" in result.failures[0]
    allowed = corrected(study, eye_correction=method, eye_channels="Fp1", max_eye_loss=1)
    stated = int(re.search(r"front, eye correction would take up to (\d+)%", allowed.methods)[1])
    assert 1 - allowed.summary["estimate_uv"][0] / -2 == pytest.approx(stated / 100, abs=0.25)


@pytest.mark.parametrize("size_uv", [10, 60])
def test_a_large_response_in_one_channel_is_not_interpolated_away(mne, size_uv):
    signal = np.random.default_rng(0).normal(0, 0.5, brain().shape)
    for onset in ONSETS:
        signal[CHANNELS.index("Fz"), onset + 20 : onset + 60] += size_uv
    assert amplitude(analyze(mne, signal)) == pytest.approx(size_uv, abs=0.2)


@pytest.mark.parametrize(("dead", "kept"), [(3, TRIALS - 3), (25, TRIALS)])
def test_epochs_in_which_a_channel_was_dead_do_not_count_as_zero(mne, dead, kept):
    signal = brain()
    signal[CHANNELS.index("Fz"), ONSETS[-dead] - 70 :] = 0
    result = analyze(mne, signal)
    assert result.participants["kept"].item() == kept
    assert amplitude(result) == pytest.approx(amplitude(analyze(mne, brain())), abs=1.6)
    assert ("ann's flat channel Fz was interpolated." in result.notes) == (kept == TRIALS)
