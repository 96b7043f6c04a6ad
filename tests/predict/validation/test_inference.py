"""Gains, effects and intervals hold for new pictures and new people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chromind import ChromindError
from chromind.predict import RatingRegressor, apply, fit, fit_trials, load_model


def pictures(rng, count, columns=4):
    table = pd.DataFrame(rng.normal(size=(count, columns))).add_prefix("x")
    return table.assign(file=[f"{number}.png" for number in range(count)])


@pytest.mark.parametrize("classify", [False, True])
def test_amplitudes_that_only_name_the_rater_gain_nothing(study, classify):
    data, rng = study(picture=0.5), np.random.default_rng(0)
    person = np.arange(8).repeat(60)
    kindness = np.linspace(-1.5, 1.5, 8).round()[person]
    trials = data.trials.drop(columns="context").assign(p300_uv=5 * kindness + rng.normal(size=480))
    trials["rating"] = (trials["rating"] + kindness).clip(1, 5)
    result = fit_trials(trials, data.features, classify=classify, importance=True, folds=3)
    alone, full = result.comparison.iloc[[-3, -1]].to_dict("records")
    assert result.comparison["over"].iloc[-1] == "object + rater"
    assert full["value"] > alone["value"] + 0.1 and abs(full["gain"]) < 0.02
    assert result.importance.set_index("family")["drop"]["p300_uv"] < 0.05


RESTATEMENTS = {
    "z": lambda y: ((y - y.mean()) / y.std()).round(1),
    "rank": lambda y: y.rank(ascending=False),
    "curved": np.exp,
    "bands": lambda y: pd.qcut(y, 3, labels=False),
    "words": lambda y: np.where(y > y.median(), "top", "bottom"),
    "with gaps": lambda y: (10 * y).where(y.index % 4 > 0),
    "nearly": lambda y: y + 0.03 * y.std() * np.sin(np.arange(len(y)) * 7),
}


@pytest.mark.parametrize("single", [False, True])
def test_a_column_that_restates_the_ratings_is_no_predictor_in_any_table(study, single):
    data = study(picture=0, quirk=1)
    ratings = data.trials if single else data.means.rename(columns={"beauty_mean": "rating"})
    means = ratings.groupby("file")["rating"].mean().reset_index(drop=True)
    leaks = pd.DataFrame({name: restate(means) for name, restate in RESTATEMENTS.items()})
    features = data.features.join(leaks.iloc[:, :4])
    result = fit([features, ratings, leaks.iloc[:, 4:].join(features["file"])], folds=2)
    assert set(result.unused()["gives the ratings away"]) == set(RESTATEMENTS)
    assert "z" in fit([features, ratings], include="z", folds=2).summary()["predictors"]


def test_ratings_standardised_by_rater_or_averaged_over_the_others_are_left_out(study):
    data = study()
    trials = data.trials.assign(rating=data.trials["rating"] + np.arange(8).repeat(60) % 3 * 3)
    own, shared = (trials.groupby(key)["rating"] for key in ("participant", "file"))
    extra = data.erp.assign(
        gaze_z=(trials["rating"] - own.transform("mean")) / own.transform("std"),
        peers=(shared.transform("sum") - trials["rating"]) / 7,
    )
    people = own.mean().reset_index(name="bias")
    result = fit([data.features, trials, extra, people], folds=2)
    assert set(result.unused()["gives the ratings away"]) == {"gaze_z", "peers", "bias"}


def test_practice_trials_are_not_data_unless_asked_for(study):
    data = study()
    trials = data.trials.assign(practice=data.trials["trial"] <= 20)
    result = fit([data.features, trials], folds=2)
    assert (len(result.predictions), result.pictures) == (320, 40)
    assert "Practice trials were left out: 160" in result.remarks[0]
    assert fit([data.features, trials], where="practice=true", folds=2).pictures == 20


def test_correlations_equal_scipys_and_near_duplicates_share_one_term():
    rng = np.random.default_rng(0)
    table = pictures(rng, 120, 6)
    table["twin"] = table["x0"] + 0.05 * rng.normal(size=120)
    rating = table["x0"] - 0.7 * table["x1"] + rng.normal(size=120)
    table.loc[:9, "x2"] = np.nan
    result = fit([table, table[["file"]].assign(rating=rating)], folds=2)
    for row in result.correlations.itertuples():
        known = table[row.feature].notna()
        x, y = table[row.feature][known], rating[known]
        r = stats.pearsonr(x, y)
        expected = r.statistic, *r.confidence_interval(), r.pvalue, stats.spearmanr(x, y).statistic
        assert (row.r, row.low, row.high, row.p, row.rho) == pytest.approx(expected)
    fdr = stats.false_discovery_control(result.correlations["p"])
    np.testing.assert_allclose(result.correlations["p_fdr"], fdr)
    first, second = result.effects.itertuples()
    assert ({first.feature, first.stands_for}, second.feature) == ({"x0", "twin"}, "x1")
    X = stats.zscore(table[[first.feature, "x1"]])
    assert [first.beta, second.beta] == pytest.approx(np.linalg.lstsq(X, stats.zscore(rating))[0])


def test_a_feature_that_divides_the_raters_has_no_general_effect():
    rng = np.random.default_rng(0)
    table, slopes = pictures(rng, 80), np.array([2, 1.5, 1, -1, -1.5, 0])
    person, shown = np.indices((6, 80)).reshape(2, -1)
    rating = slopes[person] * table["x0"][shown].to_numpy() + 0.3 * rng.normal(size=480)
    trials = pd.DataFrame({"rater": person, "file": table["file"][shown].array, "rating": rating})
    result = fit([table, trials], folds=2, importance=True)
    assert result.importance["low"][0] < 0 < result.importance["drop"][0]
    row = result.correlations.set_index("feature").loc["x0"]
    assert row["r"] > 0.9 and row["p"] == pytest.approx(stats.ttest_1samp(slopes, 0).pvalue, 0.1)
    assert "x0" not in result.effects["feature"].tolist()


def test_raters_and_pictures_under_other_names_give_the_same_tests(study):
    data = study()
    trials = data.trials[["participant", "file", "rating"]]
    renamed = trials.rename(columns={"participant": "VP", "file": "Bild"})
    usual, other = (fit([data.features, each], folds=2) for each in (trials, renamed))
    pd.testing.assert_frame_equal(other.correlations, usual.correlations)
    assert other.scores == usual.scores


def test_with_single_ratings_the_true_feature_leads_its_look_alikes():
    person, shown = np.indices((20, 60)).reshape(2, -1)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        table = pictures(rng, 60, 8)
        table.iloc[:, 1:8] = 0.3 * table.iloc[:, 1:8] + table[["x0"]].to_numpy()
        slopes = rng.normal(1, 0.4, 20)
        rating = slopes[person] * table["x0"].to_numpy()[shown] + 0.5 * rng.normal(size=1200)
        trials = {"rater": person, "file": table["file"].to_numpy()[shown], "rating": rating}
        result = fit([table, pd.DataFrame(trials)], folds=2)
        assert result.effects["feature"][0] == result.correlations["feature"][0] == "x0"


def test_two_versions_of_each_picture_keep_their_difference_but_do_not_count_twice():
    rng = np.random.default_rng(0)
    table, vivid = pictures(rng, 60, 30), np.arange(60) % 2
    table.iloc[:, :30] = table.iloc[:30, :30].to_numpy().repeat(2, axis=0) + 0.02 * vivid[:, None]
    table["chroma"] = vivid + 0.2 * rng.normal(size=60)
    own = rng.normal(size=30).repeat(2)
    result = fit([table, table[["file"]].assign(rating=2 * vivid + own)], folds=3)
    assert "share a fold, as 0.png and 1.png do" in result.remarks[0]
    assert result.effects["feature"].tolist() == ["chroma"]
    null = fit([table, table[["file"]].assign(rating=own)], folds=3).correlations
    once = null["r"].abs() * np.sqrt(28 / (1 - null["r"] ** 2))  # t for 30 pictures
    assert np.median(stats.t.isf(null["p"] / 2, 29) / once) == pytest.approx(1, abs=0.15)


def test_a_score_that_is_due_to_the_cue_comes_with_that_of_the_picture_alone(study):
    data = study(picture=0, context=0.8)
    result = fit([data.features, data.trials], folds=3)
    alone = fit([data.features, data.trials], folds=3, compare=True).comparison["value"][0]
    assert result.scores["r"].value > alone + 0.3
    assert f"The picture alone gives r = {alone:.2f}" in result.remarks[-1]


def test_a_hue_on_both_sides_of_red_keeps_its_direction():
    rng = np.random.default_rng(0)
    table, hue = pictures(rng, 40), rng.normal(0, 0.02, 40)
    ratings = table[["file"]].assign(rating=50 * hue + rng.normal(0, 0.3, 40))
    first = fit([table.assign(hue_mean=hue % 1), ratings], folds=2).correlations.iloc[0]
    assert first["feature"] == "hue_mean"
    assert first["r"] == pytest.approx(np.corrcoef(hue, ratings["rating"])[0, 1])


def test_the_model_knows_that_hues_go_round(tmp_path):
    rng = np.random.default_rng(0)
    table, hue = pictures(rng, 260), rng.normal(0.02, 0.06, 260)
    table["hue_mean"], rating = hue % 1, hue + rng.normal(0, 0.03, 260)
    old, new = table[:60], table[60:]
    fit([old, old[["file"]].assign(rating=rating[:60])], folds=2).model.save(tmp_path / "m.json")
    estimator = RatingRegressor().fit(old.drop(columns="file"), rating[:60])
    scored = apply(tmp_path / "m.json", new).table
    for predicted in (scored["prediction"], estimator.predict(new.drop(columns="file"))):
        assert np.corrcoef(predicted, hue[60:])[0, 1] > 0.9
    assert scored["unlike_training"].mean() < 0.15
    assert apply(tmp_path / "m.json", new.assign(hue_mean=0.5)).table["unlike_training"].all()
    with pytest.raises(ChromindError, match="hue_mean is 180, but the model knows it in turns"):
        apply(tmp_path / "m.json", new.assign(hue_mean=180))


def test_intervals_cover_new_pictures_and_strangers_are_marked(tmp_path):
    rng = np.random.default_rng(0)
    table = pictures(rng, 1200)
    rating = (50 + 25 * table["x0"] + 10 * rng.normal(size=1200)).clip(0, 100)
    training = [table[:200], table[["file"]].assign(rating=rating)[:200]]
    fit(training, scale=(0, 100), folds=5).model.save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    for coverage in (0.8, 0.95):
        new = apply(model, table[200:], coverage=coverage).table
        covered = rating[200:].reset_index(drop=True).between(new["low"], new["high"])
        assert covered.mean() == pytest.approx(coverage, abs=0.07)
    assert new["low"].min() == 0 and new["high"].max() == 100
    cut = apply(replace(model, scale=replace(model.scale, high=60)), table[200:])
    assert cut.table["clipped"].equals(new["clipped"] | (new["prediction"] > 60))
    assert "0 to 60" in cut.remarks[0]
    assert cut.table["prediction"].max() == 60
    assert new["unlike_training"].mean() < 0.08
    strangers = apply(model, table[200:220].assign(x1=9.0))
    assert strangers.table["unlike_training"].all() and "20 of 20" in strangers.remarks[-1]
    with pytest.raises(ChromindError, match=r"in the row with file 0.png, is off the scale from"):
        fit(training, scale=(1, 7))
    with pytest.raises(ChromindError, match="lowest rating first"):
        fit(training, scale=(100, 0))


@pytest.mark.parametrize("short", ["ratings", "features"])
def test_a_name_that_fits_pictures_in_two_folders_is_refused(short):
    table = pictures(np.random.default_rng(0), 20)
    both = pd.concat([table.assign(file="A/" + table["file"]), table[1:2].assign(file="B/1.png")])
    features, rated = (both, table) if short == "ratings" else (table, both)
    with pytest.raises(ChromindError, match=r"1\.png could be any of A/1\.png, B/1\.png"):
        fit([features, rated[["file"]].assign(rating=np.arange(len(rated)))])


def test_a_folder_in_the_place_of_a_file_is_told_what_belongs_there(tmp_path):
    with pytest.raises(ChromindError, match=r"is a folder.*`chromind measure`"):
        fit([tmp_path, pd.DataFrame({"rating": [1, 2]})])
    with pytest.raises(ChromindError, match=r"is a folder\. Give the model's file first"):
        apply(tmp_path, "model.json")
