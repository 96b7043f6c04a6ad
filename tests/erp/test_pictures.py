"""Tests of a factor that belongs to pictures. All signals are simulated."""

import calibration_data
import numpy as np
import pytest
from scipy import stats

from chromind.erp import run_analysis
from chromind.erp.statistics.picture_clusters import crossed_statistic


def test_the_cluster_statistic_is_normal_when_people_pictures_and_slopes_differ():
    rng, second = np.random.default_rng(0), np.arange(30) < 12
    waves = rng.normal(0, 2, (12, 30, 4000)) + rng.normal(size=(30, 4000))
    waves += second[:, None] * rng.normal(size=(12, 1, 4000))
    waves[rng.random((12, 30)) < 0.1] = np.nan
    by_person = np.nanmean(waves[:, second], axis=1) - np.nanmean(waves[:, ~second], axis=1)
    assert np.mean(stats.ttest_1samp(by_person, 0).pvalue < 0.05) > 0.12
    assert np.mean(abs(crossed_statistic(waves)(second)) > 1.96) == pytest.approx(0.05, abs=0.015)


def test_contrasts_and_clusters_generalize_to_pictures_unless_told_not_to(mne):
    settings = calibration_data.eeg(np.random.default_rng(0), 5, people=8, pictures=20)
    settings["contrast"], settings["cluster_test"] = (
        settings["contrast"][1],
        settings["cluster_test"][0],
    )
    both = run_analysis(settings, jobs=1)
    people = run_analysis(settings | {"statistics": {"generalize": "people"}}, jobs=1)
    assert (both.summary["test"][0], people.summary["test"][0]) == (
        "people and pictures",
        "by person",
    )
    assert both.summary["by_person_p"][0] == pytest.approx(people.summary["p"][0])
    assert (both.cluster_tests[0].pictures, people.cluster_tests[0].pictures) == (20, 0)
    strongest = both.cluster_tests[0].clusters.iloc[0]
    assert strongest["p"] < 0.05 and strongest["t_sum"] > 0
    assert strongest["from_ms"] <= 300 <= strongest["to_ms"] and "Pz" in strongest["channels"]
    assert "participants and pictures" in both.methods and "pictures" not in people.methods


def test_all_main_tests_share_one_error_rate(mne):
    settings = calibration_data.eeg(np.random.default_rng(0), 5, people=8, pictures=12)
    result = run_analysis(settings | {"statistics": {"adjust": "bonferroni"}}, jobs=1)
    count = len(result.verdicts)
    assert count >= len(result.contrasts) + len(result.cluster_tests) > len(result.contrasts)
    test = result.cluster_tests[0]
    for table in (result.verdicts, result.summary, test.clusters):
        np.testing.assert_allclose(table["p_adjusted"], np.minimum(count * table["p"], 1))
    np.testing.assert_allclose(test.p_adjusted, np.minimum(count * test.p, 1))
    assert f"Across the {count} main tests" in result.methods
