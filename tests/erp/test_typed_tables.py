"""Trial tables and classes as people save and type them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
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
    design = read_design(analysis.trials, folder)
    return design.trials, make_plan(analysis, design)


def test_onsets_under_another_name_may_have_decimal_commas(tmp_path):
    assert read(tmp_path, 2)[0]["onset_s"].tolist() == [4.6, 10.25, 1016.5]


@pytest.mark.parametrize("typed", ["2", "02", "2.0", "\uff12"])
def test_a_class_is_one_level_however_it_is_typed(tmp_path, typed):
    plan = read(tmp_path, typed)[1]
    assert plan.levels == {"class_tone": ["1", "2"]}


@pytest.mark.parametrize("word", ["about 2", "2?", "l"])
def test_a_word_among_numbered_classes_is_refused_with_its_row(tmp_path, word):
    with pytest.raises(ChromindError, match=r"In the classes, data row 3 \(file 3.png\) has"):
        read(tmp_path, word)


def levels(people, usual, odd, rows, **options):
    table = pd.DataFrame({"participant": np.repeat(range(people), 20)})
    table["context"] = np.resize(usual, len(table)).astype(object)
    table.loc[rows, "context"] = odd
    analysis = Analysis(recordings={"files": "*.cnt"}, trials={"table": table, **options})
    return make_plan(analysis, read_design(analysis.trials, Path())).levels["context"]


@pytest.mark.parametrize(
    ("people", "usual", "odd", "rows"),
    [
        (1, ["fake", "genuine"], "fkae", [4]),
        (6, ["fake", "genuine"], "genuin", [4]),
        (6, ["fake", "genuine"], "real", range(4, 40, 2)),
        (6, ["1", "2"], "22", [4]),
    ],
)
def test_a_misspelt_level_is_refused_unless_it_is_declared(people, usual, odd, rows):
    with pytest.raises(ChromindError, match=rf"data row 5 \(participant 0, trial 5\).*'{odd}'"):
        levels(people, usual, odd, rows)
    assert levels(people, usual, odd, rows, missing=f"context={odd}") == usual
    assert odd in levels(people, usual, odd, rows, not_missing=f"context={odd}")


@pytest.mark.parametrize("people", [1, 6])
@pytest.mark.parametrize("pair", [("congruent", "incongruent"), ("set1", "set2"), ("go", "nogo")])
def test_a_rare_level_that_everyone_has_is_no_slip(people, pair):
    assert levels(people, pair[:1], pair[1], range(3, 20 * people, 10)) == list(pair)


def test_inspect_gives_counting_markers_as_a_range(tmp_path, cli):
    pytest.importorskip("mne")
    simulate_study(tmp_path, participants=1, trials=8, rate_hz=100)
    outcome = cli("erp", "inspect", tmp_path / "eeg" / "sim01.vhdr")
    assert "201 (18), 202 (18), 1-18 (1 each)" in outcome.out
