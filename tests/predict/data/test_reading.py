"""Ratings as people export them give the result of the long table. All are simulated."""

import json

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.predict import apply, fit


@pytest.fixture
def data(study):
    data = study()
    data.long = data.trials[["participant", "file", "rating"]]
    data.wide = data.long.pivot(index="participant", columns="file", values="rating").reset_index()
    return data


def r(*tables, **options):
    return fit(tables, "rating", folds=2, **options).scores["r"].value


def qualtrics(long):
    table = long.set_axis(["ResponseId", "image", "Q1"], axis=1)
    headers = [["ID", "Image", "Nice?"], [json.dumps({"ImportId": name}) for name in table]]
    return pd.concat([pd.DataFrame(headers, columns=table.columns), table])


def jspsych(long):
    html = "<img src='img/" + long["file"] + "'>"
    rated = pd.DataFrame({"subject": long["participant"], "stimulus": html})
    rated = rated.assign(trial_type="html-button-response", response=long["rating"])
    return pd.concat([rated.assign(stimulus="+", response="null"), rated])


def gorilla(long):
    rated = long.set_axis(["Participant Private ID", "image", "Response"], axis=1)
    rated = rated.assign(**{"Trial Number": np.arange(480) % 60, "Zone Type": "response_slider"})
    return pd.concat([rated.assign(**{"Zone Type": "fixation", "Response": None}), rated])


@pytest.mark.parametrize(
    "export",
    [
        lambda long: long.pivot(index="participant", columns="file", values="rating").reset_index(),
        lambda long: long.pivot(index="file", columns="participant", values="rating").reset_index(),
        qualtrics,
        jspsych,
        gorilla,
    ],
)
def test_an_export_gives_the_score_of_the_long_table(cli, data, tmp_path, export):
    paths = [tmp_path / "features.csv", tmp_path / "export.csv"]
    for table, path in zip([data.features, export(data.long)], paths, strict=True):
        table.to_csv(path, index=False)
    found = cli("predict", "fit", *paths, "--folds", 2, "--json").json
    assert found["r"] == pytest.approx(r(data.features, data.long), abs=1e-6)
    assert found["rows"] == 480 and found["predictors"] == list("abcd")


def test_options_name_the_columns_of_the_file_or_of_the_long_table(data):
    expected = pytest.approx(r(data.features, data.long.query("participant != 'P0'")))
    wide = data.wide.rename(columns={"participant": "ResponseId"})
    assert r(data.features, wide, where="ResponseId!=P0") == expected
    wide.iloc[0, 1:] = -99
    assert r(data.features, wide, missing="rating=-99") == expected


def test_two_tables_that_could_be_the_ratings_need_a_choice(data):
    by_rater = data.long.pivot(index="file", columns="participant", values="rating").reset_index()
    features = data.features.rename(columns={"a": "s1", "b": "s2"})
    with pytest.raises(ChromindError, match="`wide=`"):
        r(features, by_rater)
    assert r(features, by_rater, wide="P*") == pytest.approx(r(features, data.long))


def test_two_questions_under_any_name_are_chosen_pooled_or_modelled(data):
    other = data.long.assign(asked="B", rating=6 - data.long["rating"])
    both = pd.concat([data.long.assign(asked="A"), other])
    for tables in ([data.features, both], [both.merge(data.features)]):
        with pytest.raises(ChromindError, match="where='asked=A'"):
            r(*tables)
    assert r(data.features, both, where="asked=A") == pytest.approx(r(data.features, data.long))
    assert r(data.features, both, pool="asked") < 0.1
    assert r(data.features, both, context="asked") > 0.7
    assert r(data.features, pd.concat([data.long.assign(block=n) for n in (1, 2)])) > 0.7


def test_unlike_rows_of_a_joined_table_are_not_averaged(data):
    erp = pd.concat([data.erp.assign(electrode=name) for name in ("Pz", "Cz")])
    with pytest.raises(ChromindError, match="where='electrode=Pz'"):
        r(data.features, data.trials, erp)


@pytest.mark.parametrize("averaged", [False, True])
def test_a_code_among_the_predictors_is_refused_until_declared(data, averaged):
    features = pd.concat([data.features] * (1 + averaged), ignore_index=True)
    features.loc[4, "b"] = -999
    with pytest.raises(ChromindError, match=r"'b'.*004\.png.*missing=-999"):
        r(features, data.long)
    gap = features.replace(-999, np.nan)
    assert r(features, data.long, missing=-999) == pytest.approx(r(gap, data.long))
    model = fit([features, data.long], "rating", folds=2, not_missing=-999).model
    with pytest.raises(ChromindError, match="missing=-999"):
        apply(model, features)
    assert len(apply(model, features, where="file!=004.png").table) == 59 * (1 + averaged)


def test_a_bids_name_and_a_number_are_one_person(study):
    data = study(subject=1)
    number = data.trials["participant"].str[1:].astype(int) + 1
    erp = data.erp.assign(participant=number.map("sub-{:02}".format))
    found = r(data.features, data.trials.assign(participant=number), erp)
    assert found == pytest.approx(r(data.features, data.trials, data.erp))


def test_results_print_briefly(data):
    result = fit([data.features.to_dict("list"), data.long], "rating", folds=2)
    for each in (result, result.model, apply(result.model, data.features)):
        assert len(repr(each)) < 1200 and "<table" in each._repr_html_()
    assert f"{result.scores['r'].value:.3g}" in repr(result)
