"""Whole analyses of a simulated study."""

import re
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chromind import ChromindError
from chromind.erp import Analysis, run_analysis, simulate_study
from chromind.erp.readers.sources import find_recordings
from chromind.erp.settings import Recordings, template

KEYS = ["participant", "block", "trial", "file", "context", "rating"]
FRONT = {"name": "front", "window_ms": [200, 1000], "channels": ["Fpz", "Fp1", "Fp2"]}


@pytest.fixture(scope="module")
def result(study):
    extra = '[statistics]\npreset = "lin2024"\n[[cluster_test]]\nfactor = "Context"\n'
    path = study / "with_search.toml"
    settings = (study / "analysis.toml").read_text().replace("[statistics]", "")
    processing = '[processing]\neye_correction = "regression"\nmax_eye_loss = 1\nexclude = "sim04"'
    path.write_text(settings.replace("\n[processing]", f"\n{processing}") + extra)
    return run_analysis(path, jobs=2)


@pytest.fixture
def trials(study):
    return pd.read_csv(study / "trials.csv")


@pytest.fixture
def analyze(study, analysis_file, tmp_path):
    """Analyse some of the study's recordings with a changed trial table."""

    def run(table, files="sim01.vhdr", factors="context", columns=(), **sections):
        table.to_csv(tmp_path / "trials.csv", index=False, sep=";", decimal=",")
        path = analysis_file(
            study / "eeg" / files,
            trials={"table": "trials.csv", **dict(columns)},
            contrast=[FRONT | {"factors": factors}],
            **sections,
        )
        return run_analysis(path, jobs=1)

    return run


def test_the_planted_effects_are_found_at_their_size(result):
    summary = result.summary.set_index("contrast")
    assert len(summary) == 11
    planted = summary.loc[["context", "composition", "tone"]]
    # The estimates have standard errors of about 0.2 µV.
    np.testing.assert_allclose(planted["estimate_uv"], [-2, 2, -2], atol=0.9)
    np.testing.assert_allclose(summary.drop(planted.index)["estimate_uv"], 0, atol=0.9)
    assert (planted["p"] < 0.05).all()
    assert result.contrasts[0].maps.eval("genuine - fake").idxmin() in ("Fpz", "Fp1", "Fp2")
    strongest = result.cluster_tests[0].clusters.iloc[0]
    assert (strongest["p"] < 0.05, strongest["t_sum"] < 0) == (True, True)
    assert "Fpz" in strongest["channels"].split()


def test_blinkers_are_excluded_unless_eye_movements_are_corrected(analyze, trials):
    result = analyze(trials, "*.vhdr", processing={"min_kept": 0.85})
    people = result.participants.set_index("participant")
    assert people["included"].equals(people["share_kept"] >= 0.85)
    assert not people["included"][["sim04", "sim08"]].all()
    assert set(result.single_trials["participant"]) == set(people.index[people["included"]])
    assert f"85% of trials left were excluded ({sum(~people['included'])} of 8)" in result.methods
    regression = {"eye_correction": "regression", "max_eye_loss": 1}  # no effect reaches this EOG
    corrected = analyze(trials, "*.vhdr", processing=regression)
    assert corrected.participants["share_kept"].min() > 0.95
    assert corrected.summary["estimate_uv"][0] == pytest.approx(-2, abs=0.9)
    assert "regression on VEOG and HEOG" in corrected.methods


def test_tables_agree_with_each_other_and_with_scipy(result, trials):
    single = result.single_trials
    assert list(single.columns[:6]) == KEYS
    assert single.columns[6:].str.endswith("_uv").all()
    assert len(single.merge(trials[~trials["practice"]], on=KEYS)) == len(single)
    front = single.filter(like="_200_1000_").mean(axis=1)
    means = front.groupby([single["participant"], single["context"]]).mean().unstack()
    test = stats.ttest_rel(means["genuine"], means["fake"])
    assert result.summary["by_person_p"][0] == pytest.approx(test.pvalue)
    waves = result.contrasts[0].waveforms.query("200 <= time_ms <= 1000")
    np.testing.assert_allclose(waves.groupby("level")["amplitude_uv"].mean(), means.mean())
    omnibus = result.contrasts[1].omnibus
    assert omnibus.cells.values.shape == (7, 60, 2, 2)
    assert len(omnibus.follow_ups) == 60 * 3
    kept = trials[~trials["practice"] & trials["participant"].isin(means.index)]
    ratings = kept.pivot_table("rating", "participant", "context")
    expected = stats.ttest_rel(ratings["genuine"], ratings["fake"]).pvalue
    assert result.ratings.effects["p"][0] == pytest.approx(expected)


def test_simulated_classes_are_unrelated(study):
    classes = pd.read_csv(study / "classes.csv").filter(like="class_")
    np.testing.assert_allclose(classes.corr(), np.eye(8), atol=1e-12)


def test_everything_simulated_says_so(result, study):
    assert all(table["simulated"].all() for table in result.tables().values())
    assert all(pd.read_csv(path)["simulated"].all() for path in study.glob("*.csv"))
    assert result.methods.startswith("The data are simulated.")


def test_the_report(result, tmp_path, page):
    from chromind.report import erp_report

    shown = type(result)(**vars(result) | {"contrasts": result.contrasts[:2], "notes": ["<i>x"]})
    erp_report(shown, tmp_path / "erp.html")
    page.goto((tmp_path / "erp.html").as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 8
    text = page.inner_text("body")
    for words in ("Simulated data", "7 of 8", "<i>x", result.methods, "Cluster test: context"):
        assert words in text
    assert not re.search(r"\bnan\b|None", page.text_content("main"))


def test_lost_and_spare_markers_are_reported_and_shift_nothing(study, tmp_path, analyze, trials):
    whole = analyze(trials).single_trials
    for path in study.glob("eeg/sim01.*"):
        shutil.copy(path, tmp_path)
    marks = re.sub(r"Stimulus,S (12|30),", "Stimulus,S255,", (tmp_path / "sim01.vmrk").read_text())
    (tmp_path / "sim01.vmrk").write_text(marks + "Mk999=Stimulus,S 20,300,1,0\n")
    for table in (trials, trials.drop(columns="onset_s")):
        result = analyze(table, tmp_path / "sim01.vhdr")
        expected = whole[~whole["trial"].isin([12, 30])].reset_index(drop=True)
        pd.testing.assert_frame_equal(result.single_trials, expected)
        assert "sim01 has no marker for trial 12, 30." in result.notes
        assert "sim01 has markers that match no trial: 20 at 2.4 s." in result.notes
    bare = trials.drop(columns=["onset_s", "marker"])
    with pytest.raises(ChromindError, match="57 markers for 58 trials"):
        analyze(bare, tmp_path / "sim01.vhdr", events={"codes": "1-200"})


def test_a_table_as_another_lab_would_save_it(analyze, trials):
    expected = analyze(trials).single_trials
    other = trials.sample(frac=1, random_state=0).assign(
        participant=lambda rows: rows["participant"].str.upper(),
        practice=lambda rows: rows["practice"].map({True: "Yes", False: ""}),
        context=lambda rows: rows["context"].mask(rows["trial"] == 15, rows["context"].str.title()),
    )
    other = other.rename(columns={"participant": "Subject", "marker": "Code", "trial": "TRIAL"})
    result = analyze(other, columns={"participant_column": "subject", "marker_column": "code"})
    pd.testing.assert_frame_equal(result.single_trials.iloc[:, 1:], expected.iloc[:, 1:])


def test_trial_numbers_that_restart_stay_the_tables_own(analyze, trials):
    expected = analyze(trials).single_trials
    table = trials.assign(trial=trials.groupby(["participant", "block"]).cumcount() + 1)
    found = analyze(table).single_trials
    pd.testing.assert_frame_equal(found, expected.assign(trial=expected["trial"] - 10))


def test_what_a_table_leaves_open_is_said(analyze, trials):
    table = trials.assign(context=trials["context"].mask(trials["trial"] > 50, "n/a"))
    result = analyze(table.drop(columns=["marker", "onset_s"]), events={"codes": "1-200"})
    assert list(result.contrasts[0].means["context"]) == ["fake", "genuine"]
    assert "by order alone" in result.notes[0]
    blank = (result.single_trials["trial"] > 50).sum()
    assert result.notes[-1] == f"Trials with no context were left out of its contrasts: {blank}."
    assert not any("order alone" in note for note in analyze(trials).notes)


def test_one_persons_failure_leaves_the_others(analyze, trials):
    swapped = trials["participant"].replace({"sim01": "sim02", "sim02": "sim01"})
    table = trials.assign(participant=swapped).query("participant != 'sim03'")
    result = analyze(table, "{participant}.vhdr", processing={"exclude": ["sim04", "sim08"]})
    assert [("same person's" in failure) for failure in result.failures] == [True, True, False]
    assert "no trial of participant sim03" in result.failures[2]
    assert result.summary["n"][0] == 3


def test_groups_and_factors_of_one_two_or_three_levels(analyze, trials, tmp_path):
    number = trials["participant"].str[-1].astype(int)
    table = trials.assign(kind=trials["trial"] % 3, site="here", cohort=number % 2)
    people = pd.DataFrame({"Participant": trials["participant"].unique(), "Hand": list("llrrrlrl")})
    people.to_csv(tmp_path / "people.csv", index=False)
    result = analyze(
        table,
        "*.vhdr",
        ["site", "context", "kind"],
        {"participants": "people.csv"},
        statistics={"between": "hand"},
    )
    planned = result.contrasts[0].planned
    assert planned.cells.levels == {
        "hand": ["l", "r"],
        "context": ["fake", "genuine"],
        "kind": ["0", "1", "2"],
    }
    assert (result.summary["df1"][0], len(planned.follow_ups)) == (2, 3)
    between = analyze(table, "*.vhdr", "cohort").contrasts[0]
    groups = (part for _, part in between.means.groupby("cohort")["amplitude_uv"])
    assert between.summary["by_person_p"] == pytest.approx(stats.ttest_ind(*groups).pvalue)
    lone = analyze(table, "*.vhdr", "site")
    assert any("site has only the level here" in note for note in lone.notes)


def test_classes_join_whatever_the_folder_but_never_by_guess(analyze, trials, study, tmp_path):
    classes = pd.read_csv(study / "classes.csv")
    columns = {"classes": "classes.csv"}
    classes.assign(file="C:\\art\\" + classes["file"]).to_csv(tmp_path / "classes.csv", index=False)
    result = analyze(trials, factors="class_tone", columns=columns)
    tone = result.single_trials.merge(classes, on="file")["class_tone"]
    assert list(result.contrasts[0].means["n_trials"]) == list(tone.value_counts().sort_index())
    classes[1:].to_csv(tmp_path / "classes.csv", index=False)
    with pytest.raises(ChromindError, match=r"no row for the picture 'simulated_001\.png'"):
        analyze(trials, factors="class_tone", columns=columns)


def test_runs_are_found_in_order_for_each_person(tmp_path):
    names = ["p1_run-10.edf", "p1_run-2.edf", "p10_run-1.edf", "p2_run-1.edf", "p2_run-1.txt"]
    for name in names:
        (tmp_path / name).touch()
    found = find_recordings(Recordings(files="p{participant}_run-*"), tmp_path)
    assert [(who, [path.name for path in paths]) for who, paths in found.items()] == [
        ("1", [names[1], names[0]]),
        ("2", [names[3]]),
        ("10", [names[2]]),
    ]
    with pytest.raises(ChromindError, match="where a participant's name ends"):
        find_recordings(Recordings(files="p{participant}*.edf"), tmp_path)
    with pytest.raises(ChromindError, match="twice"):
        find_recordings(Recordings(files={"a": "p1_*", "b": names[0]}), tmp_path)


def test_the_commented_file_shows_the_real_defaults(cli, tmp_path):
    path = tmp_path / "analysis.toml"
    assert cli("erp", "init", path).status == 0
    assert "exists already" in cli("erp", "init", path).err
    settings = template().partition("# Your own")[0]
    defaults = re.sub(r"^# (\w+ = (?!.*example))", r"\1", settings, flags=re.MULTILINE)
    shown, plain = (Analysis.model_validate(tomllib.loads(t)) for t in (defaults, path.read_text()))
    assert shown.events == plain.events
    assert shown.processing.baseline == plain.processing.baseline
    assert shown.processing.model_copy(update={"baseline_ms": None}) == plain.processing
    everything = re.sub(r"^# (\w+ = |\[\[)", r"\1", template(), flags=re.MULTILINE)
    assert Analysis.model_validate(tomllib.loads(everything)).cluster_test


def test_lists_may_be_typed_loosely():
    typed = '[recordings]\nfiles = "a,b.edf"\n[contrast]\nname = 1\nwindow_ms = [0, 9]\n'
    analysis = Analysis.model_validate(tomllib.loads(typed + 'channels = "Pz, Cz"'))
    assert (analysis.recordings.files, analysis.contrast[0].channels) == (["a,b.edf"], ["Pz", "Cz"])


def test_simulation_is_repeatable_and_overwrites_nothing(cli, tmp_path, mne):
    options = {"participants": 2, "trials": 8, "rate_hz": 100}
    simulate_study(tmp_path / "a", jobs=1, **options)
    flags = [word for key, value in options.items() for word in (f"--{key}", value)]
    assert cli("erp", "simulate", tmp_path / "b", *flags).status == 0
    assert len({(tmp_path / name / "eeg/sim02.eeg").read_bytes() for name in "ab"}) == 1
    assert "not an empty folder" in cli("erp", "simulate", tmp_path / "a").err
    table = tmp_path / "b/trials.csv"
    assert "already an input" in cli("erp", tmp_path / "b/analysis.toml", "-o", table).err
    assert "Simulated data" in cli("erp", tmp_path / "b/analysis.toml").out
