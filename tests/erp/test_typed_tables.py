"""Trial tables and classes as people save and type them."""

import pytest

from chromind.erp import simulate_study
from chromind.erp.plan import make_plan
from chromind.erp.readers.trials import read_design
from chromind.erp.settings import Analysis

TRIALS = "participant;file;Time\na;1.png;4,6\na;2.png;10,25\na;3.png;1.016,5\n"


def read(folder, third_class):
    (folder / "trials.csv").write_text(TRIALS, encoding="utf-8")
    classes = f"file,class_tone\n1.png,1\n2.png,2\n3.png,{third_class}\n"
    (folder / "classes.csv").write_text(classes, encoding="utf-8")
    named = {"table": "trials.csv", "classes": "classes.csv", "onset_column": "time"}
    analysis = Analysis.model_validate({"recordings": {"files": "*.cnt"}, "trials": named})
    trials = read_design(analysis.trials, folder).trials
    return trials, make_plan(analysis, trials)


def test_onsets_under_another_name_may_have_decimal_commas(tmp_path):
    assert read(tmp_path, 2)[0]["onset_s"].tolist() == [4.6, 10.25, 1016.5]


@pytest.mark.parametrize("typed", ["2", "02", "2.0", "\uff12"])
def test_a_class_is_one_level_however_it_is_typed(tmp_path, typed):
    plan = read(tmp_path, typed)[1]
    assert plan.levels == {"class_tone": ["1", "2"]}
    assert not any("slip" in note for note in plan.notes)


def test_a_word_among_numbered_classes_is_named(tmp_path):
    assert "class_tone are numbers, but for 'about 2'" in read(tmp_path, "about 2")[1].notes[-1]


def test_inspect_gives_counting_markers_as_a_range(tmp_path, cli):
    pytest.importorskip("mne")
    simulate_study(tmp_path, participants=1, trials=8, rate_hz=100)
    outcome = cli("erp", "inspect", tmp_path / "eeg" / "sim01.vhdr")
    assert "201 (18), 202 (18), 1-18 (1 each)" in outcome.out
