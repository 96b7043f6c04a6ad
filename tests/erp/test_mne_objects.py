"""MNE's objects in and out, and tests between groups. All signals are simulated."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.ndimage import gaussian_filter

from chromind import ChromindError
from chromind.erp import run_analysis
from chromind.erp.channels import standard_positions
from chromind.erp.settings import ClusterTest
from chromind.erp.statistics.permutation import _cluster_test

NAMES = ["Fz", "Cz", "Pz", "Oz", "C3", "C4"]
CODES = np.array([2, 1, 1, 2, 1, 2, 2, 2, 1, 1, 2, 1])
ONSETS = 200 + 150 * np.arange(12)
P3 = {"name": "P3", "window_ms": [300, 500], "channels": "Pz"}
CONDITIONS = {"conditions": {"a": 1, "b": 2}}


def make_raw(mne, seed=0, effect=6, shift=0):
    signal = np.random.default_rng(seed).normal(0, 2, (6, 2200))
    for onset, code in zip(ONSETS, CODES, strict=True):
        signal[1:4, onset + 20 : onset + 60] += shift + effect * (code == 2)
    raw = mne.io.RawArray(1e-6 * signal, mne.create_info(NAMES, 100, "eeg"), 55, verbose="error")
    return raw.set_annotations(mne.Annotations(ONSETS / 100, 0, CODES.astype(str)))


def analyze(files, processing=(), **sections):
    usual = {"recordings": {"files": files}, "events": CONDITIONS, "contrast": P3}
    processing = {"reference": "recorded", **dict(processing)}
    return run_analysis(usual | sections | {"processing": processing}, jobs=1)


def by_mne(mne, raw, **options):
    events, names = mne.events_from_annotations(raw)
    return mne.Epochs(raw, events, names, -0.2, 1, **options)


@pytest.fixture(autouse=True)
def quiet(mne):
    with mne.use_log_level("error"):
        yield


@pytest.mark.parametrize("saved", [False, True])
def test_projectors_are_applied_as_mne_applies_them_and_the_history_is_told(mne, tmp_path, saved):
    raw = make_raw(mne).filter(0.5, 20)
    raw.add_proj(mne.compute_proj_raw(raw, n_eeg=1)).set_eeg_reference(projection=True)
    before = raw.get_data()
    raw.save(tmp_path / "a_raw.fif", fmt="double")
    result = analyze({"a": tmp_path / "a_raw.fif" if saved else raw})
    expected = by_mne(mne, raw.copy().filter(None, 30)).get_data()
    np.testing.assert_allclose(result.epochs("a").get_data(), expected, atol=1e-11)
    np.testing.assert_array_equal(raw.get_data(), before)
    assert "recording reference" not in result.methods
    for words in ("high-pass 0.5 Hz, low-pass 20 Hz", "average of all channels", "1 signal-space"):
        assert words in result.methods


@pytest.mark.parametrize(
    ("reference", "words"),
    [("average", "the average of all"), (["C3", "C4"], "the mean of C3 and C4"), (["Oz"], "Oz")],
)
def test_an_earlier_reference_is_named(mne, reference, words):
    raw = make_raw(mne).set_eeg_reference(reference)
    assert f"already been referenced to {words}" in analyze(raw).methods


def test_epochs_that_lost_trials_still_match_the_whole_table(mne):
    raw = make_raw(mne)
    table = pd.DataFrame({"participant": 1, "marker": CODES, "kind": CODES, "rating": range(12)})
    sections = {"events": {}, "contrast": P3 | {"factors": "kind"}}
    unfiltered = {"low_pass_hz": 0}
    whole = analyze(raw, unfiltered, trials={"table": table}, **sections).single_trials
    epochs = by_mne(mne, raw, metadata=table, preload=True).drop([6])
    for trials in ({"table": table}, {}):  # without a table, the metadata is one
        found = analyze(epochs, unfiltered, trials=trials, **sections).single_trials
        for column in ("rating", "Pz_300_500_uv"):
            np.testing.assert_allclose(found[column], whole[column].drop(6))


def test_epochs_and_averages_come_out_as_mne_objects_and_files(mne, tmp_path, analysis_file, cli):
    raws = {name: make_raw(mne, seed) for seed, name in enumerate(["ann", "bo"])}
    raws["ann"]._data[0, ONSETS[3] + 9 : ONSETS[3] + 19] = 1e-3
    table = pd.DataFrame({"participant": np.repeat([*raws], 12), "rating": [*range(12)] * 2})
    result = analyze(raws, trials={"table": table})
    epochs = result.epochs("Ann")
    assert epochs.metadata["rating"].tolist() == [0, 1, 2, *range(4, 12)]
    assert (epochs.drop_log[3], epochs.info["lowpass"]) == (("over limit",), 30)
    np.testing.assert_allclose(result.evoked("ann")["b"].data, epochs["b"].average().data)
    waves = result.contrasts[0].waveforms.query("level == 'b'")["amplitude_uv"]
    np.testing.assert_allclose(1e6 * result.evoked()["b"].get_data("Pz")[0], waves, atol=1e-9)

    for name, raw in raws.items():
        raw.save(tmp_path / f"{name}_raw.fif")
    processing = {"reference": "recorded"}
    path = analysis_file(
        "{participant}_raw.fif", events=CONDITIONS, processing=processing, contrast=P3
    )
    assert cli("erp", path, "--fif", tmp_path / "out").status == 0
    saved = mne.read_epochs(tmp_path / "out" / "ann-epo.fif")
    np.testing.assert_allclose(saved.get_data(), epochs.get_data(), atol=1e-11)
    assert saved.metadata["condition"].tolist() == epochs.metadata["condition"].tolist()
    assert mne.read_evokeds(tmp_path / "out" / "grand-average-ave.fif", "b").nave == 2

    raws["bo"].filter(None, 5)
    with pytest.raises(ChromindError, match="has changed since"):
        result.epochs("bo")


def grouped(mne, planted, generalize="both", **sections):
    raws = {n: make_raw(mne, n, **(planted if n >= 5 else {})) for n in range(11)}
    people = pd.DataFrame({"participant": range(11), "group": ["lay"] * 5 + ["trained"] * 6})
    between = {
        "trials": {"participants": people},
        "statistics": {"between": "Group", "generalize": generalize},
    }
    return analyze(raws, **between, **sections)


@pytest.mark.parametrize(
    ("planted", "differs"), [({"shift": 4}, "group"), ({"effect": 10}, "group × condition")]
)
def test_cluster_tests_find_a_difference_between_groups(mne, planted, differs):
    tests = [{"factor": name, "permutations": 200} for name in ("condition", "group")]
    found = {test.factor: test for test in grouped(mne, planted, cluster_test=tests).cluster_tests}
    assert list(found) == ["condition", "group × condition", "group"]
    best = found[differs].clusters.sort_values("t_sum").iloc[-1]
    assert best["p"] < 0.05
    assert "Pz" in best["channels"]
    assert found[differs].t.loc["Pz", 300:500].mean() > 3
    if differs == "group":
        assert found["group × condition"].t.loc["Pz", 300:500].abs().mean() < 2


@pytest.mark.parametrize("generalize", ["people", "both"])
@pytest.mark.parametrize(
    ("factors", "comparison"),
    [([], "trained − lay"), (["condition"], "(b − a) in trained − in lay")],
)
def test_the_headline_is_the_test_between_groups(mne, factors, comparison, generalize):
    planted = {"effect": 10} if factors else {"shift": 4}
    result = grouped(mne, planted, generalize, contrast=P3 | {"factors": factors})
    own = result.contrasts[0].means.groupby(["group", "participant"])["amplitude_uv"]
    own = own.agg(lambda values: values.iloc[-1] - values.iloc[0] * bool(factors))
    expected, found = stats.ttest_ind(own["trained"], own["lay"]), result.summary.iloc[0]
    assert found["comparison"] == comparison
    shown = result.contrasts[0].waveforms["level"].unique().tolist()
    assert shown == (["a", "b"] if factors else ["lay", "trained"])
    assert found["estimate_uv"] == pytest.approx(4, abs=0.7)
    assert found["by_person_p"] == pytest.approx(expected.pvalue)
    if generalize == "people":
        np.testing.assert_allclose([*found[["ci_low", "ci_high"]]], expected.confidence_interval())


def test_a_misspelt_group_is_refused(mne):
    people = pd.DataFrame({"participant": range(7), "group": [*["lay", "trained"] * 3, "traind"]})
    raws = dict.fromkeys(range(7), make_raw(mne))
    with pytest.raises(ChromindError, match=r"data row 7 .* misspelling of 'trained'"):
        analyze(raws, trials={"participants": people}, statistics={"between": "group"})


def test_clusters_between_unlike_groups_hold_their_error_rate():
    rng, small = np.random.default_rng(0), np.arange(20) < 6
    shared = {"rate_hz": 100, "times_ms": 10.0 * np.arange(12), "positions": standard_positions()}
    shared |= {"channels": NAMES, "resampled": lambda waves, times: waves}
    test, alarms = ClusterTest(window_ms=(0, 110), permutations=100), []
    for _ in range(200):
        noise = gaussian_filter(rng.normal(size=(20, 6, 12)), (0, 1.5, 1.5))
        noise[small] *= 2
        people = [SimpleNamespace(differences=[own], **shared) for own in noise]
        clusters = _cluster_test(0, test, people, NAMES, [small, ~small], rng)[2]
        alarms.append((clusters["p"] <= 0.05).any())
    assert np.mean(alarms) < 0.1
