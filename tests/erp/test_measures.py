"""Difference waves, peaks, latencies, measurement error and regression, on planted truths."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.ndimage import gaussian_filter

from chromind import erp, report
from chromind.erp.statistics.peaks import area_latency
from chromind.erp.statistics.regression import clusters_of, neighbors
from chromind.errors import ChromindError

CHANNELS = ["Fz", "Cz", "Pz", "Oz", "C3", "C4"]
TIMES = np.arange(-100, 610, 10)
PEOPLE, PICTURES = 10, 24
TEXTURE = np.random.default_rng(0).normal(5, 1, PICTURES)


def planted(mne, *, picture_uv=0.0, slope_uv=1.5, seed=0):
    """A wave at 300 ms, 40 ms later for fakes and 20 ms later for experts, and a slope at Oz."""
    rng, recordings, tables = np.random.default_rng(seed), {}, []
    of_pictures = 6 * picture_uv * gaussian_filter(rng.normal(size=(PICTURES, 6, 71)), (0, 2, 5))
    for person in range(PEOPLE):
        picture, fake = np.divmod(rng.permutation(2 * PICTURES), 2)
        peak = 300 + 40 * fake + 20 * (person % 2) + rng.normal(0, 3)
        waves = rng.normal(0, 1, (len(fake), 6, 71)) + of_pictures[picture]
        waves[:, 2] += 8 * np.exp(-0.5 * ((TIMES - peak[:, None]) / 40) ** 2)
        waves[:, 3, 20:41] += slope_uv * TEXTURE[picture, None]
        signal = 1e-6 * np.pad(np.hstack(waves), [(0, 0), (50, 50)])
        raw = mne.io.RawArray(signal, mne.create_info(CHANNELS, 100, "eeg"), verbose="error")
        onsets = (60 + 71 * np.arange(len(fake))) / 100
        recordings[f"p{person}"] = raw.set_annotations(mne.Annotations(onsets, 0, "1"))
        columns = {"file": [f"{n}.png" for n in picture], "onset_s": onsets, "marker": 1}
        columns |= {"context": np.where(fake, "late", "early"), "rating": rng.integers(1, 6, 48)}
        group = ["lay", "pro"][person % 2]
        tables.append(pd.DataFrame({"participant": f"p{person}", "group": group} | columns))
    features = pd.DataFrame({"file": [f"{n}.png" for n in range(PICTURES)], "Texture": TEXTURE})
    contrast = {"name": "P3", "window_ms": [150, 500], "channels": "Pz", "factors": "context"}
    return {
        "recordings": {"files": recordings},
        "trials": {"table": pd.concat(tables, ignore_index=True), "features": features},
        "processing": {"reference": "recorded", "epoch_ms": [-100, 600], "low_pass_hz": 0},
        "contrast": contrast | {"polarity": "positive"},
        "regression": {"predictor": "texture", "covariates": "context", "permutations": 200},
    }


@pytest.fixture(scope="module")
def result(mne):
    return erp.run_analysis(planted(mne), jobs=1)


def test_waves_peaks_and_measurement_errors_equal_mnes(mne, result):
    tables, epochs = result.tables(), result.epochs("p3").pick("Pz")
    late, early = (epochs[f"context == '{level}'"] for level in ("late", "early"))
    own = tables["participant_waveforms"].query("participant == 'p3' and level == 'late'")
    assert np.allclose(own["amplitude_uv"], late.average().get_data(units="uV")[0])
    peaks = tables["peaks"].set_index(["participant", "level"]).loc["p3"]
    difference = mne.combine_evoked([late.average(), early.average()], [1, -1])
    for level, evoked in {"late": late.average(), "late − early": difference}.items():
        _, seconds, volts = evoked.get_peak(tmin=0.15, tmax=0.5, mode="pos", return_amplitude=True)
        found = peaks.loc[level, ["peak_ms", "peak_uv"]].tolist()
        assert found == pytest.approx([1e3 * seconds, 1e6 * volts], abs=1e-4)
    # MNE leaves out the last sample, and divides by n where Luck et al. divide by n − 1.
    expected = 1e6 * mne.stats.erp.compute_sme(late, 0.15, 0.51).item() * np.sqrt(24 / 23)
    means = tables["means"].query("participant == 'p3' and context == 'late'")
    assert means["sme_uv"].item() == pytest.approx(expected)


def test_the_difference_wave_has_the_interval_of_a_paired_test(result):
    own = result.contrasts[0].participant_waveforms.query("time_ms == 300")
    own = own.pivot(index="participant", columns="level", values="amplitude_uv")
    wave = result.contrasts[0].difference_waves.query("time_ms == 300").iloc[0]
    interval = stats.ttest_rel(own["late"], own["early"]).confidence_interval()
    assert (wave["ci_low"], wave["ci_high"]) == pytest.approx(tuple(interval))


def test_the_bootstrap_gives_the_spread_of_latencies_over_new_trials(result):
    rng, times = np.random.default_rng(0), TIMES[25:61]
    noise = rng.normal(size=(2000, 71)) / np.sqrt(PICTURES)
    noise = (noise - noise[:, :11].mean(axis=1, keepdims=True))[:, 25:61]
    waves = 8 * np.exp(-0.5 * ((times - 310) / 40) ** 2) + noise
    found = result.contrasts[0].peaks.query("level == 'early'")["sme_area_latency_ms"]
    assert found.mean() == pytest.approx(area_latency(waves, times, 0.5).std(), rel=0.25)


@settings(deadline=None, max_examples=30, derandomize=True)
@given(st.floats(250, 450), st.floats(20, 50), st.floats(0.1, 0.9))
def test_the_area_latency_of_a_gaussian_is_its_quantile(peak, width, fraction):
    times = np.arange(0.0, 700, 2)
    wave = stats.norm.pdf(times, peak, width) - (times < 10)  # area below zero does not count
    expected = stats.norm.ppf(fraction, peak, width)
    assert area_latency(wave, times, fraction) == pytest.approx(expected, abs=0.1)
    assert np.isnan(area_latency(-np.abs(wave), times, fraction))


def test_the_jackknife_is_millers_and_finds_the_planted_shift(mne, result):
    shift = result.contrasts[0].latencies.query("measure == 'between levels'").iloc[0]
    assert shift["estimate_ms"] == pytest.approx(40, abs=2)
    assert shift["p_adjusted"] < 0.001
    by_person = erp.run_analysis(planted(mne) | {"statistics": {"generalize": "people"}}, jobs=1)
    own = by_person.contrasts[0].participant_waveforms.query("150 <= time_ms <= 500")
    waves = own["amplitude_uv"].to_numpy().reshape(PEOPLE, 2, -1)
    left_out = [np.delete(waves, person, 0).mean(axis=0) for person in range(PEOPLE)]
    early, late = area_latency(np.array(left_out), TIMES[25:61], 0.5).T
    paired = stats.ttest_rel(late, early)  # Ulrich and Miller (2001): its t over n − 1
    row = by_person.contrasts[0].latencies.query("measure == 'between levels'").iloc[0]
    assert (row["t"], row["df"]) == pytest.approx((paired.statistic / 9, 9), rel=1e-3)
    assert row["se_ms"] <= shift["se_ms"] + 1e-9


def test_groups_are_timed_and_drawn_apart(mne, tmp_path):
    result = erp.run_analysis(planted(mne) | {"statistics": {"between": "group"}}, jobs=1)
    shifts = result.contrasts[0].latencies.query("measure == 'between groups'")
    assert shifts["estimate_ms"].tolist() == pytest.approx([20] * 3, abs=8)
    assert set(shifts["group"]) == {"pro − lay"}
    panels = report.plot_waveforms(result, "P3").axes
    assert [ax.get_title("left") for ax in panels] == ["lay: Pz", "pro: Pz"]
    peaks = [TIMES[line.get_ydata().argmax()] for ax in panels for line in ax.lines[2:]]
    assert peaks == pytest.approx([300, 340, 320, 360], abs=10)
    report.erp_report(result, tmp_path / "erp.html")
    page = (tmp_path / "erp.html").read_text()
    assert all(part in page for part in ("Shift between groups", "Regression: texture"))


def test_a_negative_polarity_mirrors_a_positive_one(mne, result):
    study = planted(mne)
    for raw in study["recordings"]["files"].values():
        raw.apply_function(lambda signal: -signal, verbose="error")
    study["contrast"]["polarity"] = "Negative"
    mirrored, upright = erp.run_analysis(study, jobs=1).contrasts[0], result.contrasts[0]
    assert np.allclose(mirrored.peaks["peak_uv"], -upright.peaks["peak_uv"])
    assert np.allclose(mirrored.latencies["estimate_ms"], upright.latencies["estimate_ms"])


def test_slopes_equal_mnes_regression_and_the_planted_one_is_found(mne, result):
    test, slopes = result.regressions[0], []
    for person in result.participants["participant"]:
        epochs = result.epochs(person).crop(0)
        rows = epochs.metadata
        design = np.column_stack([rows["texture"], rows["context"] == "late", np.ones(len(rows))])
        with mne.use_log_level("error"):
            slopes.append(1e6 * mne.stats.linear_regression(epochs, design)["x0"].beta.data)
    assert np.allclose(test.slopes, np.mean(slopes, axis=0), atol=1e-5)
    assert test.slopes.loc["Oz", 100:300].mean() == pytest.approx(1.5, abs=0.1)
    assert (test.clusters["p"] < 0.05).tolist()[:2] == [True, False]
    assert (test.p[3, 10:31] < 0.05).all()
    assert "regressed on texture, with context held constant" in result.methods


def test_a_regression_that_rests_on_a_few_pictures_says_so(mne, result):
    assert result.regressions[0].effective_pictures > PICTURES / 4
    assert not any("extreme pictures" in note for note in result.notes)
    study = planted(mne) | {"contrast": []}
    study["trials"]["features"]["Texture"] = np.exp(3 * TEXTURE)
    assert any("extreme pictures" in note for note in erp.run_analysis(study, jobs=1).notes)


def test_clusters_equal_mnes(mne):
    data = gaussian_filter(np.random.default_rng(0).normal(size=(9, 40, 6)), (0, 1, 1))
    adjacency = sparse.coo_array(np.eye(6, k=1) + np.eye(6, k=-1))
    t, members, _, _ = mne.stats.spatio_temporal_cluster_1samp_test(
        data, stats.norm.ppf(0.975), 2, adjacency=adjacency, verbose="error"
    )
    masses = clusters_of(t.ravel(), neighbors(adjacency, 40))[1]
    assert len(masses) > 3
    assert sorted(masses) == pytest.approx(sorted(t[points].sum() for points in members))


def test_chance_differences_between_pictures_are_no_slope(mne):
    fired = dict.fromkeys(["both", "people"], 0)
    for seed in range(6):
        study = planted(mne, picture_uv=2, slope_uv=0, seed=seed) | {"contrast": []}
        for over in fired:
            found = erp.run_analysis(study | {"statistics": {"generalize": over}}, jobs=1)
            fired[over] += (found.regressions[0].clusters["p"] < 0.05).any()
    assert fired["both"] <= 2
    assert fired["people"] >= 5


@pytest.mark.parametrize(
    ("column", "value", "regression", "message"),
    [
        ("rating", -99, {"predictor": "rating"}, "has -99"),
        ("rating", "three", {"predictor": "texture", "covariates": "rating"}, "has 'three'"),
        ("rating", 3, {"predictor": "context"}, "should hold numbers"),
        ("rating", 3, {"predictor": "textur"}, "texture"),
        ("age", 30, {"predictor": "age"}, "6 participants in whose trials it varies"),
        ("texture", 1, {"predictor": "texture"}, "has a column 'texture' too"),
    ],
)
def test_a_predictor_that_cannot_be_used_is_refused(mne, column, value, regression, message):
    study = planted(mne) | {"contrast": [], "regression": regression}
    table = study["trials"]["table"]
    table[column] = [value, *table.get(column, pd.Series([value] * len(table)))[1:]]
    with pytest.raises(ChromindError, match=message):
        erp.run_analysis(study, jobs=1)


def test_people_whom_a_study_excluded_are_left_out_unless_pooled(mne):
    study = planted(mne) | {"regression": []}
    table = study["trials"]["table"]
    table["excluded"] = table["participant"] == "p2"
    result = erp.run_analysis(study, jobs=1)
    assert result.participants.query("not included")["participant"].tolist() == ["p2"]
    assert "excluded!=true" in result.methods
    assert erp.run_analysis(study, jobs=1, pool="excluded").participants["included"].all()
