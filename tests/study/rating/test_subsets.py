import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from played_study import responses, study_with, take_part

from chromind import ChromindError
from chromind.study import analyze_ratings, export_study, run_study
from chromind.study.rating import study as rating_study
from chromind.study.rating.counterbalance import least_seen


@settings(max_examples=15)
@given(st.integers(1, 3), st.integers(4, 30), st.integers(1, 4), st.integers(1, 20))
def test_subsets_keep_every_count_within_one(groups, per_set, count, people):
    rng, sets = np.random.default_rng(0), np.arange(groups * per_set) % groups
    seen = np.zeros((len(sets), groups), int)
    for person in range(people):
        cues = (sets + person) % groups
        own = least_seen(seen, cues, np.zeros(len(sets)), count, rng)
        assert len(set(own)) == groups * count
        seen[own, cues[own]] += 1
    assert np.ptp(seen.sum(axis=1)) <= 1


def test_a_subset_has_its_share_of_each_class():
    strata = np.arange(300) % 3
    own = least_seen(np.zeros((300, 1)), np.zeros(300), strata, 12, np.random.default_rng(0))
    assert np.bincount(strata[own]).tolist() == [4, 4, 4]


def test_dropouts_and_the_excluded_are_made_up_for_across_a_restart(tmp_path, monkeypatch):
    design = {"practice": 1, "blocks": 1, "per_person": 6, "checks": 1}
    study_with(tmp_path, "rating", "[exclude]\nfailed_checks = 1", 24, **design)
    with run_study(tmp_path) as runner:
        keys = [runner.enroll({"consent": True}) for _ in range(4)]  # at the same time
        for key, trials in zip(keys, (7, 7, 0, 4), strict=True):
            take_part(runner, lambda step: responses(step, 3), trials, key)
        first = export_study(tmp_path).tables["ratings"]
        assert first["file"].is_unique
        take_part(runner, lambda step: responses(step, 3, attentive=False))
        runner.withdraw(keys[0])
    later = time.time() + 2000
    monkeypatch.setattr(time, "time", lambda: later)
    with run_study(tmp_path) as runner:
        for _ in range(10):
            take_part(runner, lambda step: responses(step, 3))
    ratings = export_study(tmp_path).tables["ratings"]
    counts = ratings["file"].value_counts()
    assert (len(counts), counts.sum(), "p005" in set(ratings["participant"])) == (24, 69, False)
    assert np.ptp(counts) <= 1
    assert (pd.crosstab(ratings["participant"], ratings["context"]).drop("p004") == 3).all(
        axis=None
    )


@pytest.mark.parametrize(
    ("labels", "row"), [(["1", "2"] * 5 + ["about 1"], 11), (["wram"] + ["warm", "cool"] * 5, 1)]
)
def test_a_stray_class_is_refused_with_its_row(tmp_path, cli, labels, row):
    study_with(tmp_path, "rating", "", 11, practice=0, classes='"c.csv"')
    files = sorted(path.name for path in (tmp_path / "pictures").iterdir())
    pd.DataFrame({"file": files, "class": labels}).to_csv(tmp_path / "c.csv", index=False)
    assert f"data row {row} has '{labels[row - 1]}'" in cli("study", "report", tmp_path).err


def test_a_study_that_began_with_a_stray_class_goes_on_and_names_it(tmp_path, monkeypatch):
    study_with(tmp_path, "rating", "", 4, practice=0, blocks=1, classes='"c.csv"')
    files = sorted(path.name for path in (tmp_path / "pictures").iterdir())
    classes = pd.DataFrame({"file": files, "class": [1, 2, 2, "About 1"]})
    classes.to_csv(tmp_path / "c.csv", index=False)
    with monkeypatch.context() as released:
        released.setattr(rating_study, "stray_labels", lambda labels: labels[:0])
        with run_study(tmp_path) as runner:
            key = take_part(runner, lambda step: responses(step, 3), 1)
    with run_study(tmp_path) as runner:
        take_part(runner, lambda step: responses(step, 3), key=key)
    assert "'about 1' is tested as a class of its own" in analyze_ratings(tmp_path).notes[0]


def test_a_cue_that_reads_as_missing_is_refused_unless_people_have_begun(tmp_path, monkeypatch):
    study_with(tmp_path, "rating", "", 4, practice=0, blocks=1, cues='["NA", "EU"]')
    with pytest.raises(ChromindError, match="'NA' as missing"), run_study(tmp_path):
        pass
    with monkeypatch.context() as released:
        released.setattr(rating_study, "NO_VALUE", ())
        with run_study(tmp_path) as runner:
            key = take_part(runner, lambda step: responses(step, 3), 1)
    with run_study(tmp_path) as runner:
        take_part(runner, lambda step: responses(step, 3), key=key)
    assert set(analyze_ratings(tmp_path).trials["context"]) == {"NA", "EU"}


def test_a_pictures_mean_does_not_depend_on_whose_subset_it_fell_in(tmp_path):
    study_with(tmp_path, "rating", "", 16, practice=0, blocks=1, cues=[], per_person=6, points=9)
    with run_study(tmp_path) as runner:
        for kindness in (0, 5, 2, 6, 1, 4, 0, 6):
            take_part(
                runner,
                lambda step, kind=kindness: responses(step, 1 + kind + (step["number"] == 3)),
            )
    stimuli = analyze_ratings(tmp_path).stimuli  # the pictures hardly differ
    assert stimuli["mean"].std() < 0.35 and stimuli["raw_mean"].std() > 0.7
    assert stimuli["mean"].mean() == pytest.approx(stimuli["raw_mean"].mean())


def test_a_cue_passes_neither_for_taste_nor_for_a_pictures_merit(tmp_path):
    study_with(tmp_path, "rating", "", 8, practice=0, blocks=1, repeats=4, points=9)
    rng = np.random.default_rng(0)

    def respond(step):
        return responses(step, 2 + 4 * (step["cue"] == "Genuine") + int(rng.integers(2)))

    with run_study(tmp_path) as runner:
        for _ in range(5):  # the two groups are unequal
            take_part(runner, respond)
    found = analyze_ratings(tmp_path)
    assert found.stimuli["mean"].std() < 0.8 * found.stimuli["raw_mean"].std()
    assert found.agreement.variance.set_index("source")["variance"]["individual taste"] < 0.3
