"""Planted effects are found, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import r2_score, roc_auc_score

from chromind import ChromindError
from chromind.predict import fit
from chromind.predict.data.labels import choose_cutoffs
from chromind.predict.estimators import kernel, svm
from chromind.predict.validation.folds import make_folds


def repeated_noise(seed):
    """Random features, and raters who agree about each picture: a split by rows scores high."""
    rng = np.random.default_rng(seed)
    files = np.array([f"{number}.png" for number in range(150)])
    features = pd.DataFrame(rng.normal(size=(150, 20))).add_prefix("x").assign(file=files)
    shown = np.tile(np.arange(150), 6)
    felt = 3 + 1.5 * rng.normal(size=150)[shown] + 0.5 * rng.normal(size=900)
    return features, pd.DataFrame({"file": files[shown], "rating": np.clip(np.rint(felt), 1, 5)})


@pytest.mark.parametrize("layout", ["two tables", "no key", "a name for each copy"])
def test_random_features_of_repeated_pictures_score_at_chance(layout):
    tables = features, ratings = repeated_noise(0)
    if layout != "two tables":
        tables = ratings.merge(features).drop(columns="file")
    if layout == "no key":
        tables["reading"] = np.random.default_rng(1).normal(size=900)  # makes each row unique
    if layout == "a name for each copy":
        tables["file"] = [f"copy{number}.png" for number in range(900)]
    result = fit(tables, "rating", folds=5)
    assert result.pictures == 150
    assert abs(result.scores["r"].value) < 0.3  # its SD is 0.08, and a leak gives 0.9


@pytest.mark.parametrize("jitter", [0, 0.05])
def test_near_copies_of_a_picture_share_a_fold(jitter):
    rng = np.random.default_rng(0)
    shown, files = np.r_[0:100, 0:100, 0:20], [f"{number}.png" for number in range(220)]
    values = rng.normal(size=(100, 20))[shown] + jitter * rng.normal(size=(220, 20))
    features = pd.DataFrame(values).add_prefix("x").assign(file=files)
    sizes = pd.DataFrame({"file": files, "kilobytes": rng.random(220)})
    ratings = pd.DataFrame({"file": files, "beauty": rng.normal(size=100)[shown]})
    result = fit([features, sizes, ratings], "beauty", folds=5)
    assert (result.predictions.groupby(shown)["fold"].nunique() == 1).all()
    assert result.scores["r"].value < 0.4 and result.remarks[0].endswith("Near copies: 120.")


def test_differences_between_a_few_people_are_no_effect_of_their_context(study):
    data = study(picture=0.3)
    person = np.arange(8).repeat(60)
    data.trials["context"] = np.where(person < 4, "gallery", "computer")
    data.trials["rating"] += np.array([2, 1, -1, 1, -2, 1, -1, 0])[person]
    gain = fit([data.features, data.trials], "rating", compare=True, folds=3).comparison.iloc[1]
    assert gain["gain_low"] < 0 < gain["gain"]


def test_intervals_over_a_few_groups_also_resample_their_pictures():
    pictures = np.arange(60)
    plan = make_folds(pictures, pictures % 3, pictures, 10, np.random.default_rng(0))
    assert len(plan.splits) == 3 and [codes.max() for codes in plan.groupings] == [2, 59]


def test_the_papers_procedure_is_fooled_where_the_grouped_score_is_not():
    result = fit(repeated_noise(0), "rating", paper=True, folds=4)
    assert result.paper.accuracy > 0.9 and result.paper.seen_share > 0.95
    assert result.paper.meets_auc and len(result.paper.grid) == 2500
    assert result.scores["accuracy"].value == pytest.approx(0.5, abs=0.17)
    assert result.scores["auc"].value == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("classify", [False, True])
def test_no_prediction_depends_on_anything_else_in_its_fold(study, monkeypatch, classify):
    data = study(context=0.5, subject=0.5)
    ratings = data.trials[data.trials["rating"] != 3].reset_index(drop=True)
    erp = data.erp.merge(ratings).drop(columns="rating")
    plans = []

    def same_folds(*arguments):
        plans.append(make_folds(*arguments))
        return plans[0]

    monkeypatch.setattr("chromind.predict.fitting.make_folds", same_folds)
    before = fit([ratings, data.features, erp], "rating", classify=classify, folds=3).predictions
    fold = before["fold"] == 1
    kept = before["file"] == before["file"][fold].iloc[0]
    ratings.loc[fold, "rating"] = 6 - ratings["rating"]
    erp.loc[fold & ~kept, "p300_uv"] *= 100
    data.features.loc[data.features["file"].isin(before["file"][fold & ~kept]), "a"] += 50
    after = fit([ratings, data.features, erp], "rating", classify=classify, folds=3).predictions
    column = "probability" if classify else "prediction"
    np.testing.assert_allclose(after[column][kept], before[column][kept], atol=1e-6)
    assert not np.allclose(after[column][~fold], before[column][~fold], atol=0.01)


@given(st.integers(0, 1000), st.integers(2, 12), st.integers(2, 10))
def test_folds_test_every_row_once_and_share_no_picture_or_person(seed, people, folds):
    rng = np.random.default_rng(seed)
    pictures, groups = rng.integers(30, size=200), rng.integers(people, size=200)
    splits = make_folds(pictures, groups, rng.normal(size=200), folds, rng).splits
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(200))
    for train, test in splits:
        assert not set(pictures[train]) & set(pictures[test])
        assert not set(groups[train]) & set(groups[test])


def test_grouping_by_participant_stops_a_model_from_recognizing_people(study):
    data = study(picture=0, quirk=0.5, noise=0.2)
    rng = np.random.default_rng(2)
    person = rng.permutation(480) % 40
    trials = data.trials.assign(participant=person)
    trials["rating"] += 2 * rng.normal(size=40)[person]
    trials = trials.join(pd.DataFrame(rng.normal(size=(40, 6))[person]).add_suffix("_uv"))
    known = fit([data.features, trials], "rating", folds=3)
    new = fit([data.features, trials], "rating", group="Participant", folds=3)
    assert known.scores["r"].value > 0.65 and "group by participant" in known.remarks[0]
    assert new.scores["r"].value < 0.4 and new.held_out == ("picture", "participant")


@pytest.mark.parametrize("classify", [False, True])
def test_context_and_subject_add_what_was_planted(study, classify):
    data = study(picture=0.6, context=0.6, subject=0.6, noise=0.3)
    tables = [data.features, data.erp, data.trials]
    result = fit(tables, "rating", classify=classify, compare=True, importance=True, folds=3)
    metric = "auc" if classify else "r"
    table = result.comparison.query("metric == @metric").set_index("model")
    assert (table["gain_low"].drop(["object", "object + rater"]) > 0).all() and len(table) == 5
    assert table["value"].iloc[-1] == pytest.approx(result.scores[metric].value, abs=0.05)
    assert result.scores[metric].value > 0.8
    assert (result.importance["low"] > 0).all()
    alone = fit(tables, "rating", classify=classify, exclude=["context", "*_uv"], folds=3)
    assert alone.scores[metric].value == pytest.approx(table.loc["object", "value"])


def test_a_context_that_reverses_a_features_effect_is_learnt(study):
    data = study()
    trials = data.trials.merge(data.features)
    trials["rating"] = trials["a"] * np.where(trials["context"] == "gallery", 1, -1)
    assert fit([data.features, trials], "rating", folds=4).scores["r"].value > 0.85


def test_the_family_with_the_signal_ranks_first(study):
    data = study()
    features = data.features.rename(columns={"a": "blank_space", "b": "tone_mean", "c": "lbp_mean"})
    ranks = fit([features, data.means], "beauty_mean", importance=True).importance
    assert ranks["family"][0] == "composition" and ranks["low"][0] > 0.3
    assert ranks["drop"][1:].abs().max() < 0.1


def test_scores_equal_scikit_learns(study):
    data = study(noise=1.5)
    result = fit([data.features, data.trials], "rating", folds=3)
    observed, predicted = result.predictions["observed"], result.predictions["prediction"]
    assert result.scores["r"].value == pytest.approx(observed.corr(predicted))
    assert result.scores["r2"].value == pytest.approx(r2_score(observed, predicted))
    result = fit([data.features, data.trials], "rating", classify=True, folds=3)
    table, high = result.predictions, result.predictions["observed"] >= 4
    assert result.between_cutoffs == (data.trials["rating"] == 3).sum() == 480 - len(table)
    assert result.scores["auc"].value == pytest.approx(roc_auc_score(high, table["probability"]))
    assert result.scores["accuracy"].value == pytest.approx((table["prediction"] == high).mean())
    assert result.scores["accuracy"].chance == pytest.approx(max(high.mean(), 1 - high.mean()))


def test_the_ceiling_is_the_score_of_the_true_means(study):
    data = study(picture=0.5, quirk=0.5)
    truth = pd.Series(3 + np.tile(data.appeal, 8))
    trials = data.trials.drop(columns="context")
    trials["rating"] = truth + np.random.default_rng(5).normal(size=480)
    result = fit([data.features, trials], "rating", folds=3)
    assert result.scores["r"].ceiling == pytest.approx(truth.corr(trials["rating"]), abs=0.05)
    assert result.reliability == pytest.approx(truth.var() / (truth.var() + 1 / 8), abs=0.06)
    assert fit([data.features, data.means], "beauty_mean", folds=3).scores["r"].ceiling is None


def test_landmarks_and_committees_keep_the_accuracy(study, monkeypatch):
    monkeypatch.setattr(kernel, "_LANDMARKS", 25)
    monkeypatch.setattr(svm, "_MEMBER_ROWS", 90)
    data = study(subject=0.5)
    assert fit([data.features, data.means], "beauty_mean", folds=4).scores["r"].value > 0.85
    tables = [data.features, data.erp, data.trials]
    assert fit(tables, "rating", classify=True, folds=3).scores["auc"].value > 0.9


def test_gaps_outliers_and_constants_do_little_harm(study):
    data = study()
    features = data.features.assign(flat=7.0, empty=np.nan, rare=np.arange(60) == 5)
    features.loc[:5, "b"], features.loc[7, "c"] = np.nan, 1e30
    result = fit([features, data.means], "beauty_mean")
    assert result.scores["r"].value > 0.85
    assert result.left_out["flat"] == result.left_out["empty"] == "constant or empty"
    assert "6 rows" in result.remarks[-1]


def test_the_result_follows_the_seed_and_not_the_workers(study):
    data = study()
    one, two, other = (
        fit([data.features, data.trials], "rating", folds=3, rng=seed, jobs=jobs).predictions
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    pd.testing.assert_frame_equal(one, two)
    assert not one["fold"].equals(other["fold"])


@pytest.mark.parametrize(
    ("ratings", "cutoffs"),
    [
        ([1, 2, 3, 4, 5], (2, 4)),
        ([0, 1], (0, 1)),
        ([*range(1, 10)], (4, 6)),
        ([1, 7, 7, 7, 9], (1, 9)),
    ],
)
def test_default_cutoffs_follow_the_scale(ratings, cutoffs):
    assert choose_cutoffs(np.array(ratings, float), None, None) == cutoffs


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.head(6), {}, "Too few rows"),
        (lambda t: t[t["trial"] <= 5], {}, "Too few different pictures"),
        (lambda t: t.assign(rating=4), {}, "every rating is 4"),
        (lambda t: t[t["rating"] > 2], {"classify": True}, "2 or less for 0 pictures"),
        (lambda t: t, {"low": 4, "high": 2}, "must be below"),
        (lambda t: t.drop(columns="context"), {"compare": True}, "needs picture features and"),
        (lambda t: t.assign(participant="P"), {"group": "participant"}, "has one value"),
        (lambda t: t.replace({"rating": {3: -99}}), {}, "missing=-99"),
        (lambda t: t.assign(rating="good"), {}, "should hold numbers"),
    ],
)
def test_hopeless_data_gets_its_reason(study, change, options, message):
    data = study()
    with pytest.raises(ChromindError, match=message):
        fit([data.features, change(data.trials)], "rating", **options)
