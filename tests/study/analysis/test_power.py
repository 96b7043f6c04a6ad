import numpy as np
import pytest
from played_study import QUESTIONS, study_with
from scipy import stats

from chromind.study import rating_power

SIZES = {"noise_sd": 10, "person_sd": 5, "picture_sd": 5, "picture_effect_sd": 0}


def test_the_power_of_the_cue_is_that_of_the_t_test_where_pictures_agree(tmp_path):
    values = {"slider": True, "practice": 0, "effect": 7, "person_effect_sd": 8}
    study_with(tmp_path, "rating", "", 4, **values, **SIZES)
    [row] = rating_power(tmp_path, 12, 20, studies=100, jobs=1).table.itertuples()
    # A person's difference between the cues has their own slope, and the noise of 10 + 10 ratings.
    shift = 7 / np.sqrt((8**2 + 2 * 10**2 / 10) / 12)
    assert row.power == pytest.approx(stats.nct.sf(stats.t.ppf(0.975, 11), 11, shift), abs=0.15)
    assert row.reliability == pytest.approx(25 / (25 + 100 / 12), abs=0.06)


def test_the_command_tries_every_size_with_the_studys_subsets_and_factors(tmp_path, cli):
    study_with(tmp_path, "rating", QUESTIONS, 4, practice=0, cues=[], per_person=4, effect=4)
    sizes = ("--participants", "16,8", "--pictures", "4,8", "--studies", 10, "--jobs", 1)
    found = cli("study", "simulate", tmp_path, *sizes, "--report", tmp_path / "p.html", "--json")
    assert found.json["test"] == "training"
    assert [row["ratings_per_picture"] for row in found.json["table"]] == [8, 16, 4, 8]
    assert min(row["power"] for row in found.json["table"]) >= 0.9
    assert "Simulated data" in (tmp_path / "p.html").read_text()
    assert "from 3 to" in cli("study", "simulate", tmp_path, "--participants", "8,1").err
