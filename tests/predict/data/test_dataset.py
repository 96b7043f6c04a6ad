"""Joins, and the choice of predictors."""

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.predict.data.dataset import assemble
from chromind.predict.data.predictors import Choice
from chromind.predict.data.reading import read_ratings

FEATURES = dict.fromkeys("abcd", "object")


def assembled(tables, target="rating", where=None, on=(), **choice):
    tables, column, _ = read_ratings(tables, target, where=where)
    return assemble(tables, column, Choice(**choice), None, on)


def roles(data):
    return {predictor.column: predictor.role for predictor in data.predictors}


def first_feature(data):
    part = data.inputs["object"]
    return next(iter(part.families.values()))[part.rows, 0]


def test_a_study_export_an_erp_table_and_features_give_just_the_right_predictors(study):
    data = study()
    noise = np.random.default_rng(0).random(480)
    export = data.trials.assign(block=data.trials["trial"] // 30, response_ms=noise, onset_ms=noise)
    erp = data.erp.assign(rating=data.trials["rating"]).sample(frac=1, random_state=0)
    features = data.features.assign(notes="", class_tone=np.arange(60) % 3)
    found = assembled([erp, features, export])
    assert roles(found) == {**FEATURES, "context": "context", "p300_uv": "subject"}
    expected = found.keys.merge(erp).merge(data.features)
    part = found.inputs["subject"]
    np.testing.assert_array_equal(part.families["p300_uv"][part.rows, 0], expected["p300_uv"])
    np.testing.assert_array_equal(first_feature(found), expected["a"])
    assert not found.omissions


@pytest.mark.parametrize("merged", [False, True])
def test_columns_that_give_the_target_away_need_asking_for(study, merged):
    data = study()
    rng, beauty = np.random.default_rng(1), data.means["beauty_mean"]
    spoilers = {name: rng.random(60) for name in ("BeautySD", "liking", "awe_mean", "awe_sd", "n")}
    means = data.means.assign(**spoilers, z=beauty * 2, verdict=np.where(beauty > 3, "yes", "no"))
    data.features["a"] += rng.normal(size=60)
    tables = means.merge(data.features) if merged else [data.features, means]
    assert roles(assembled(tables, "Beauty Mean")) == FEATURES
    wished = assembled(tables, "beauty_mean", include=["liking"], exclude=["[ab]"])
    assert set(roles(wished)) == {"c", "d", "liking"}


def test_an_unknown_column_beside_the_ratings_is_used_in_the_role_asked_for(study):
    data = study()
    tables = [data.features, data.trials.assign(wow=np.linspace(0, 1, 480))]
    assert assembled(tables).left_out["wow"] == "beside the ratings"
    assert roles(assembled(tables, subject=["wow"]))["wow"] == "subject"


def test_tables_of_people_and_conditions_take_their_roles(study):
    data = study()
    people = pd.DataFrame({"rater": [f"p{number}" for number in range(8)], "age": range(20, 28)})
    conditions = pd.DataFrame({"context": ["gallery", "computer"], "lux": [200, 500]})
    found = assembled([data.features, people, conditions, data.trials])
    assert roles(found) == {**FEATURES, "context": "context", "lux": "context", "age": "subject"}


def test_a_table_can_link_through_another(study):
    data = study()
    found = assembled([data.features, data.trials[["participant", "trial", "rating"]], data.erp])
    np.testing.assert_array_equal(first_feature(found), np.tile(data.features["a"], 8))


def test_every_row_that_is_left_out_is_reported(study):
    data = study()
    means = data.means.drop(index=[10, 11])
    means.loc[20, "beauty_mean"] = np.nan
    found = assembled([data.features.drop(index=0), means], "beauty_mean")
    assert len(found.ratings) == 56
    assert [(each.table, each.rows, each.examples) for each in found.omissions] == [
        ("table 2", 1, ("data row 19",)),
        ("table 2", 1, ("000.png",)),
        ("table 1", 3, ("010.png", "011.png", "020.png")),
    ]


@pytest.mark.parametrize(
    "respell", [str.upper, lambda n: f"C:\\art\\{n}", lambda n: n[:-4], lambda n: int(n[:-4])]
)
def test_pictures_match_however_they_are_spelt(study, respell):
    data = study()
    means = data.means.assign(Image=data.means["file"].map(respell)).drop(columns="file")
    found = assembled([data.features, means[::-1]], "beauty_mean")
    np.testing.assert_allclose(first_feature(found), data.appeal[::-1])
    assert len(found.ratings) == 60


def test_the_same_name_in_another_folder_is_another_picture(study):
    data = study()
    features = data.features.assign(file="old/" + data.features["file"])
    with pytest.raises(ChromindError, match="No row of table 1 matches"):
        assembled([features, data.trials.assign(file="new/" + data.trials["file"])])


def test_trials_are_averaged_for_mean_ratings_and_never_multiply_them(study):
    data = study()
    found = assembled([data.means, data.erp], "beauty_mean")
    part = found.inputs["subject"]
    expected = data.erp.groupby("file")["p300_uv"].mean()
    np.testing.assert_allclose(part.families["p300_uv"][part.rows, 0], expected)
    assert "averaged" in found.remarks[0]


@pytest.mark.parametrize("column", ["scale", "task"])
def test_two_scales_in_one_column_are_never_pooled(study, column):
    data = study()
    beauty = data.trials.assign(**{column: "beauty"})
    both = pd.concat([beauty, beauty.assign(**{column: "liking"}, rating=6 - beauty["rating"])])
    with pytest.raises(ChromindError, match=f"where='{column}=beauty'"):
        assembled([data.features, both])
    chosen = assembled([data.features, both], where={column: "Liking"})
    np.testing.assert_array_equal(chosen.ratings, 6 - beauty["rating"])
    if column == "scale":
        np.testing.assert_array_equal(
            assembled([data.features, both], "liking").ratings, chosen.ratings
        )


def test_mistakes_in_the_tables_are_named(study):
    data = study()
    with pytest.raises(ChromindError, match="shares no key column"):
        assembled([data.features.rename(columns={"file": "work"}), data.trials])
    with pytest.raises(ChromindError, match="No column can predict"):
        assembled(data.means, "beauty_mean")
    typo = data.features.astype({"b": object})
    typo.loc[3, "b"] = "0.4x"
    with pytest.raises(ChromindError, match=r"table 1: Column 'b'.* row 4"):
        assembled([typo, data.trials])
    ways = ['{"features": ["tone"]}', '{"features": ["tone"], "ignore_profiles": true}']
    mixed = data.features.rename(columns={"a": "tone_mean"}).assign(measured_with=ways * 30)
    with pytest.raises(ChromindError, match="measured in different ways"):
        assembled([mixed, data.trials])


def test_a_context_is_one_level_however_it_is_typed(study):
    data = study()
    data.trials.loc[[1, 3, 5], "context"] = ["Gallery", "gallery.", "\uff47allery"]
    assert assembled([data.features, data.trials]).predictors[-1].levels == ("computer", "gallery")


def test_raters_other_scales_and_row_numbers_in_a_single_table_are_no_predictors(study):
    data, rng = study(), np.random.default_rng(3)
    raters = pd.DataFrame(np.rint(5 + rng.normal(size=(60, 1)) + rng.normal(size=(60, 12)) * 2))
    beauty = raters.mean(axis=1).round(2)
    table = data.features.join(raters.add_prefix("P")).assign(
        beauty=beauty, Gefallen=beauty + rng.normal(0, 0.5, 60), stdev=rng.random(60), Nr=range(60)
    )
    assert roles(assembled(table, "beauty")) == FEATURES


def test_a_table_of_the_ratings_own_means_is_no_table_of_features(study):
    data = study()
    means = data.trials.groupby("file", as_index=False)["rating"].agg(M="mean", top="max").round(2)
    found = assembled([data.features, data.trials, means])
    assert roles(found) == {**FEATURES, "context": "context"}
    assert found.left_out["M"] == "gives the ratings away"


def test_parts_of_one_table_are_stacked_and_never_passed_over(study):
    data = study()
    people = [rows for _, rows in data.trials.groupby("participant")]
    people[3] = people[3].rename(columns=str.title)
    found = assembled([data.features[:20], *people, data.features[20:]])
    np.testing.assert_array_equal(found.ratings, data.trials["rating"])
    np.testing.assert_array_equal(first_feature(found), np.tile(data.features["a"], 8))
    with pytest.raises(ChromindError, match="tells them apart"):
        assembled([data.features, *(rows[["file", "rating"]] for rows in people[:2])])
    rival = data.features[["file", "a", "b"]].assign(a=1.5)
    assert "other values for a than" in assembled([data.features, rival, data.trials]).remarks[0]


def test_rows_that_name_no_picture_do_not_match_each_other(study):
    data = study()
    data.features.loc[0, "file"] = data.means.loc[[0, 1, 2], "file"] = None
    found = assembled([data.features, data.means], "beauty_mean")
    assert len(found.ratings) == 57 and [each.rows for each in found.omissions] == [1, 3, 2]


def test_the_column_that_joins_the_features_names_the_picture(study):
    data = study()
    data.trials.insert(0, "item", np.arange(480) % 5)
    assert assembled([data.features, data.trials]).pictures.max() == 59


@pytest.mark.parametrize("negative", ["({:.2f})", "{:.2f}-"])
def test_numbers_that_cannot_be_read_never_become_categories(study, negative):
    data = study()
    data.features["a"] = [negative.format(1 + row % 5) for row in range(60)]
    with pytest.raises(ChromindError, match="'a' should hold numbers"):
        assembled([data.features, data.trials])
