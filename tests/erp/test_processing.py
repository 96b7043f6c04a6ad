"""Each step gives the amplitudes that MNE's own functions give on the whole recording."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind import ChromindError
from chromind.erp import run_analysis
from chromind.erp.channels import choose_positions, placed_info
from chromind.erp.preprocessing.epochs import filter_kernel

SCALP = ["Fp1", "Fp2", "F3", "F4", "C3", "Cz", "C4", "P3", "Pz", "P4", "O1", "O2"]
ONSETS = [0.25, 3, 3.5, 4.1, *range(8, 36, 3), 38.9]  # at both ends, overlapping and apart
MARKERS = [(onset, 1) for onset in ONSETS]


@pytest.fixture
def signal():
    rng = np.random.default_rng(0)
    names = [*SCALP, "M1", "M2", "VEOG"]
    values = dict(zip(names, rng.normal(rng.normal(0, 900, (15, 1)), 15, (15, 8000)), strict=True))
    values["Fp1"] += 0.5 * values["VEOG"]
    return values


@pytest.fixture
def analyze(analysis_file):
    def run(path, recordings=(), events=(), **processing):
        contrast = [{"name": "all", "window_ms": [100, 1000]}]
        events = {"codes": 1, **dict(events)}
        return run_analysis(
            analysis_file(path, recordings, events=events, processing=processing, contrast=contrast)
        )

    return run


def with_mne(mne, path, reference, band=(None, 30), restore=None, bads=(), eyes=False):
    with mne.use_log_level("error"):
        raw = mne.io.read_raw(path, preload=True).set_channel_types({"VEOG": "eog"})
        if restore:
            raw.add_reference_channels(restore)
        if bads:
            names = raw.ch_names[:-1]
            raw.set_montage(placed_info(names, choose_positions(names, {})).get_montage())
            raw.info["bads"] = list(bads)
            raw.interpolate_bads()
        raw.set_eeg_reference(reference).filter(*band, picks=["eeg", "eog"])
        events = mne.events_from_annotations(raw, {"1": 1})[0]
        epochs = mne.Epochs(raw, events, tmin=-0.2, tmax=1, preload=True)
        if eyes:
            data = epochs.get_data()
            residuals = mne.EpochsArray(data - data.mean(axis=0), epochs.info)
            model = mne.preprocessing.EOGRegression().fit(residuals)
            epochs = model.apply(epochs).apply_baseline()
        return 1e6 * epochs.crop(0.1, 1).get_data(SCALP).mean(axis=2)


def amplitudes(result):
    return result.single_trials[[f"{name}_100_1000_uv" for name in SCALP]]


MASTOIDS = ["M1", "M2"]


@pytest.mark.parametrize(
    ("absent", "ours", "theirs"),
    [
        (None, {}, {"reference": MASTOIDS}),
        ("M1", {}, {"reference": MASTOIDS, "restore": "M1"}),
        (None, {"reference": "Recorded"}, {"reference": []}),
        (None, {"reference": "m2", "low_pass_hz": 12}, {"reference": ["M2"], "band": (None, 12)}),
        (None, {"high_pass_hz": 0.5}, {"reference": MASTOIDS, "band": (0.5, 30)}),
        (None, {"high_pass_hz": 0.03}, {"reference": MASTOIDS, "band": (0.03, 30)}),
        (
            "Cz",
            {"reference": "average", "recorded_reference": "CZ"},
            {"reference": "average", "restore": "Cz"},
        ),
        (None, {"bad_channels": ["c3", "PZ"]}, {"reference": MASTOIDS, "bads": ["C3", "Pz"]}),
        (None, {"eye_correction": "regression"}, {"reference": MASTOIDS, "eyes": True}),
    ],
)
def test_amplitudes_equal_mnes(mne, signal, save_fif, analyze, absent, ours, theirs):
    signal.pop(absent, None)
    path = save_fif("a", signal, MARKERS)
    expected = with_mne(mne, path, **theirs)
    assert len(expected) == len(ONSETS)
    np.testing.assert_allclose(amplitudes(analyze(path, reject_uv=0, **ours)), expected, atol=1e-5)


def test_breaks_and_bad_spans_are_respected(mne, signal, save_fif, analyze):
    marks = [*MARKERS, (11.5, "EDGE boundary"), (11.5, "BAD boundary"), (18.1, "EDGE boundary")]
    marks += [(23.9, "BAD_cough"), (39.5, 1)]
    path = save_fif("a", signal, marks, [0.5 * (label == "BAD_cough") for _, label in marks])
    result = analyze(path)
    lost = result.events[result.events["status"] != "kept"]
    assert dict(zip(lost["time_s"], lost["status"], strict=True)) == {
        11: "no signal",
        23: "marked bad",
        39.5: "no signal",
    }
    np.testing.assert_allclose(amplitudes(result), with_mne(mne, path, MASTOIDS), atol=1e-5)


def test_the_limit_is_absolute_and_not_peak_to_peak(signal, save_fif, analyze):
    signal = {name: values / 10 for name, values in signal.items()}
    signal["Pz"][1650:1750] += 90 * np.sin(np.linspace(0, 2 * np.pi, 100))  # 180 peak to peak
    signal["O1"][2250:2350] -= 110 * np.hanning(100)
    signal["VEOG"][2850:2950] += 500
    signal["C3"][3450] = np.nan
    result = analyze(save_fif("a", signal, MARKERS))
    lost = result.events[result.events["status"] != "kept"]
    assert lost[["time_s", "status", "channel"]].to_numpy().tolist() == [
        [11, "over limit", "O1"],
        [17, "no signal", "C3"],
    ]
    assert np.isfinite(result.contrasts[0].waveforms["amplitude_uv"]).all()


def test_a_delay_moves_the_epochs(signal, save_fif, analyze):
    early = save_fif("early", signal, [(onset - 0.05, 1) for onset in ONSETS])
    expected = amplitudes(analyze(save_fif("a", signal, MARKERS)))
    np.testing.assert_allclose(amplitudes(analyze(early, events={"delay_ms": 50})), expected)


def test_a_dead_channel_is_interpolated(signal, save_fif, analyze):
    expected = analyze(save_fif("a", signal, MARKERS), bad_channels="C3")
    result = analyze(save_fif("a", signal | {"C3": np.full(8000, 3.0)}, MARKERS))
    np.testing.assert_allclose(amplitudes(result), amplitudes(expected))
    assert result.participants["interpolated"][0] == "C3"
    assert "interpolated with spherical splines" in result.methods


@pytest.mark.parametrize("factor", [1e6, 1e3, 3e-3, 1e-6])
def test_a_wrong_unit_is_caught_and_can_be_put_right(signal, save_fif, analyze, factor):
    expected = amplitudes(analyze(save_fif("a", signal, MARKERS)))
    path = save_fif("b", {name: values * factor for name, values in signal.items()}, MARKERS)
    with pytest.raises(ChromindError, match="misstates its unit"):
        analyze(path)
    np.testing.assert_allclose(amplitudes(analyze(path, {"scale": 1 / factor})), expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"recorded_reference": "Fz", "reference": "Fz, M3"}, "no channel 'M3'"),
        ({"baseline_ms": [-0.2, 0]}, "looks like seconds"),
        ({"events": {"conditions": {"old": 1, "new": 7}}}, "condition 'new' .* marker 7"),
        ({"bad_channels": "M2"}, "reference channel M2 is bad"),
        ({"reference": "TP9"}, "no channel 'TP9'"),
        ({"low_pass_hz": 120}, "only below 100 Hz"),
        ({"reject_uv": 5}, "Nobody has enough trials left"),
        ({"epoch_ms": [-200, 800]}, "window_ms .* is not inside epoch_ms"),
        ({"baseline_ms": [0, -200]}, "earlier time first"),
        ({"lowpass": 20}, "no setting 'lowpass'"),
        ({"exclude": "b"}, "no participant 'b'"),
        ({"events": {"codes": "2-4"}}, r"no marker with the codes 2, 3, 4, only 1 \(15\)"),
    ],
)
def test_a_setting_that_cannot_work_is_named(signal, save_fif, analyze, settings, message):
    with pytest.raises(ChromindError, match=message):
        analyze(save_fif("a", signal, MARKERS), **settings)


def test_a_mastoid_that_is_ignored_is_not_taken_for_the_amplifiers(signal, save_fif, analyze):
    path = save_fif("a", signal, MARKERS)
    expected = amplitudes(analyze(path))
    np.testing.assert_allclose(amplitudes(analyze(path, ignore_channels="M1")), expected)


def test_biosemis_numbers_are_not_read_as_places(signal, save_fif, analyze):
    names = ["A1", "A2", "A3", *(f"C{number}" for number in range(1, 7)), "EXG1", "EXG2"]
    path = save_fif("a", dict(zip(names, signal.values(), strict=False)), MARKERS)
    with pytest.raises(ChromindError, match="no pair of mastoid channels"):
        analyze(path)
    result = analyze(path, reference="EXG1, EXG2")
    assert (result.contrasts[0].channels, result.positions) == (names[:-2], {})


def test_one_recording_under_two_names_is_refused(signal, save_fif, analyze):
    save_fif("a", signal, MARKERS), save_fif("b", signal, MARKERS)
    with pytest.raises(ChromindError, match="hold the same signal"):
        analyze("*.fif")


@given(
    st.sampled_from([100, 128, 250, 256, 500, 512, 1000, 1024, 2048]),
    st.sampled_from([0, 0.05, 0.1, 0.3, 0.5, 1, 2.5, 4]),
    st.sampled_from([0, 5, 8, 12.5, 20, 30, 40, 45, 49]),
)
def test_the_filter_is_that_of_mne(mne, rate, high_pass, low_pass):
    edges = (high_pass or None, low_pass or None)
    expected = mne.filter.create_filter(None, rate, *edges, verbose="error")
    found = filter_kernel(rate, high_pass, low_pass)
    zeros = (len(expected) - len(found)) // 2  # MNE may add one at each end
    np.testing.assert_allclose(np.pad(found, zeros), expected, atol=1e-12)
