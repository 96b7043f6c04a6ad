"""Choosing trials, people and sheets, and what is refused until the user has chosen."""

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.erp import run_analysis

TRIALS = 24


@pytest.fixture
def table(save_fif):
    """Two people. Pz is 4 µV higher in b than in a for `liking`, and 10 µV higher for `order`."""
    rng, rows = np.random.default_rng(0), []
    for person in ("p1", "p2"):
        cells = rng.permutation(TRIALS) % 4
        onsets = 2 + np.arange(TRIALS) * 2 + rng.integers(0, 40, TRIALS) / 100
        pz = rng.normal(0, 0.5, 200 * (2 * TRIALS + 4))
        for onset, size in zip(onsets, np.array([0, 4, 0, 10])[cells], strict=True):
            pz[round(200 * onset) + 20 : round(200 * onset) + 160] += size
        save_fif(person, {"Pz": pz}, [(onset, 1) for onset in onsets])
        columns = {"context": np.array(list("abab"))[cells], "onset_s": onsets, "marker": 1}
        columns |= {"asked": np.where(cells < 2, "liking", "order"), "rating": 1 + cells}
        rows.append(pd.DataFrame({"participant": person, "trial": range(TRIALS), **columns}))
    return pd.concat(rows, ignore_index=True)


@pytest.fixture
def settings(analysis_file, tmp_path):
    def write(rows, **trials):
        rows.to_csv(tmp_path / "trials.csv", index=False)
        return analysis_file(
            "{participant}.fif",
            trials={"table": "trials.csv"} | trials,
            processing={"reference": "recorded"},
            contrast={"name": "late", "window_ms": [300, 600], "factors": "context"},
        )

    return write


def effect(path, **options):
    return run_analysis(path, jobs=1, **options).summary["estimate_uv"][0]


def test_two_tasks_are_chosen_or_pooled_only_when_asked(table, settings):
    with pytest.raises(ChromindError, match=r"Column 'asked' .*`where="):
        effect(settings(table))
    assert effect(settings(table), where="asked=liking") == pytest.approx(4, abs=0.3)
    assert effect(settings(table, where={"asked": "order"})) == pytest.approx(10, abs=0.3)
    assert effect(settings(table, pool="asked")) == pytest.approx(7, abs=0.3)


def test_trials_left_out_still_account_for_their_markers(table, settings):
    path = settings(table.drop(columns=["trial", "onset_s"]))
    result = run_analysis(path, where="asked=order", jobs=1)
    assert result.summary["estimate_uv"][0] == pytest.approx(10, abs=0.3)
    assert result.participants["extra_markers"].tolist() == [0, 0]
    assert "Only data with asked=order" in result.methods


def test_a_second_row_for_each_trial_is_no_second_trial(table, settings):
    both = pd.concat([table.assign(asked="first"), table.assign(asked="second")])
    result = run_analysis(settings(both), where="asked=second", jobs=1)
    assert result.participants["kept"].tolist() == [TRIALS, TRIALS]
    assert result.summary["estimate_uv"][0] == pytest.approx(7, abs=0.3)


def test_people_are_chosen_by_their_own_table(table, settings, tmp_path):
    (tmp_path / "people.csv").write_text("participant,hand\nsub-p1,left\nsub-p2,right\n")
    path = settings(table, participants="people.csv", pool="asked")
    people = run_analysis(path, where="hand=right", jobs=1).participants
    assert people["note"].tolist() == ["no row has hand=right", ""]


def test_a_missing_value_code_is_refused_with_its_cell_until_declared(table, settings, cli):
    path = settings(table.assign(rating=table["rating"].mask(table.index == 30, -99)), pool="asked")
    refusal = cli("erp", path)
    assert refusal.status == 2
    assert "data row 31" in refusal.err
    assert "--missing -99" in refusal.err
    assert not cli("erp", path, "--missing", "-99", "-o", path.with_name("out.csv")).status
    assert np.flatnonzero(pd.read_csv(path.with_name("out.csv"))["rating"].isna()).tolist() == [30]


def test_each_table_has_a_sheet_of_its_own(table, settings, tmp_path):
    people = pd.DataFrame({"participant": ["p1", "p2"], "hand": ["left", "right"]})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table.to_excel(book, sheet_name="Trials", index=False)
        people.to_excel(book, sheet_name="People", index=False)
    named = {"table": "book.xlsx", "participants": "book.xlsx", "where": "asked=liking"}
    with pytest.raises(ChromindError, match="`sheet="):
        effect(settings(table, **named))
    with pytest.raises(ChromindError, match=r"trials\.participants_sheet"):
        effect(settings(table, **named), sheet="Trials")
    path = settings(table, **named, sheet="Trials", participants_sheet="People")
    assert effect(path) == pytest.approx(4, abs=0.3)


def test_an_unknown_option_is_refused(table, settings):
    with pytest.raises(ChromindError, match="wher"):
        effect(settings(table), wher="asked=liking")
    with pytest.raises(ChromindError, match="no column 'askd'"):
        effect(settings(table), pool="askd")


def test_settings_in_a_dictionary_may_hold_paths(table, settings, tmp_path):
    expected = effect(settings(table), pool="asked")
    given = {
        "recordings": {"files": tmp_path / "{participant}.fif"},
        "trials": {"table": tmp_path / "trials.csv"},
        "processing": {"reference": "recorded"},
        "contrast": {"name": "late", "window_ms": (300, 600), "factors": "context"},
    }
    assert effect(given, pool="asked") == pytest.approx(expected)
