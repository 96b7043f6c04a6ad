import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind.errors import ChromindError
from chromind.stats import rater_agreement
from chromind.tables import long_table

# Shrout and Fleiss (1979), table 2. The expected values below are from R's psych.
JUDGES = pd.DataFrame(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]],
    columns=["j1", "j2", "j3", "j4"],
).assign(picture=list("abcdef"))
LONG = long_table(JUDGES, "j*", "rater", "rating")


def simulated(rng, people=12, pictures=40, shared=1.0, own=0.0, repeats=1, kept=1.0):
    """Ratings with a noise SD of 1, in which people differ in leniency by an SD of 1."""
    rater, picture, block = np.indices((people, pictures, repeats)).reshape(3, -1)
    truth = shared * rng.normal(size=pictures)[picture]
    taste = own * rng.normal(size=(people, pictures))[rater, picture]
    rating = truth + taste + rng.normal(size=people)[rater] + rng.normal(size=len(rater))
    table = pd.DataFrame({"rater": rater, "picture": picture, "block": block, "rating": rating})
    return table[rng.random(len(table)) < kept], truth[::repeats][:pictures]


def test_a_complete_table_equals_psych():
    found = rater_agreement(LONG)
    expected = {
        "icc": [0.1657418, 0.2897638, 0.7148407, 0.4427971, 0.6200505, 0.9093155],
        "low": [-0.1329323, 0.0187865, 0.3424648, -0.8844422, 0.0711368, 0.6756747],
        "high": [0.7225601, 0.7610844, 0.9458583, 0.9124154, 0.9272320, 0.9858917],
        "p": [0.1647688, 0.0001346, 0.0001346] * 2,
    }
    for name, values in expected.items():
        assert found.icc[name].tolist() == pytest.approx(values, abs=1e-6)
    r_drop = [0.8057874, 0.8593041, 0.8444793, 0.7902037]
    assert found.raters["r"].tolist() == pytest.approx(r_drop, abs=1e-6)
    assert found.reliability == pytest.approx(0.9093155)
    assert found.needed["raters"].tolist() == [1, 2, 4, 8]


def test_an_incomplete_table_has_the_components_of_psych():
    found = rater_agreement(LONG.drop([1, 14, 16]))
    assert found.variance["variance"].tolist() == pytest.approx([2.41432, 4.35061, 0.94786], 2e-3)
    assert found.icc["icc"][1:3].tolist() == pytest.approx([0.3130285, 0.7180816], abs=1e-3)
    assert found.raters_per_picture == pytest.approx(6 / (3 / 3 + 3 / 4))


def test_reliability_of_a_sparse_table_is_how_well_the_means_follow_the_truth():
    table, truth = simulated(np.random.default_rng(0), people=80, pictures=600, kept=0.08)
    means = table.groupby("picture")["rating"].mean()
    actual = np.corrcoef(means, truth[means.index])[0, 1] ** 2
    assert rater_agreement(table).reliability == pytest.approx(actual, abs=0.06)


def test_split_halves_allow_for_the_pictures_that_too_few_rated_to_be_split():
    table, truth = simulated(np.random.default_rng(0), people=10, pictures=1500)
    table["rating"] -= table.groupby("rater")["rating"].transform("mean")
    table = table[(table["picture"] % 2 == 0) | (table["rater"] == table["picture"] % 10)]
    actual = np.corrcoef(table.groupby("picture")["rating"].mean(), truth)[0, 1] ** 2
    assert rater_agreement(table).split_half == pytest.approx(actual, abs=0.1)


def test_people_who_rated_once_can_still_show_agreement():
    table, _ = simulated(np.random.default_rng(0))
    found = rater_agreement(table.assign(rater=np.arange(len(table))))
    assert found.reliability_interval == pytest.approx(tuple(found.icc[["low", "high"]].iloc[1]))
    assert found.reliability_interval[0] > 0.5


def test_repeats_tell_individual_taste_from_noise():
    table, _ = simulated(np.random.default_rng(0), 30, 300, own=2, repeats=2)
    found = rater_agreement(table)
    variance = found.variance.set_index("source")["variance"]
    assert variance[["individual taste", "noise"]].tolist() == pytest.approx([4, 1], rel=0.1)
    assert found.shared_taste == pytest.approx(0.2, abs=0.05)
    assert found.split_half == pytest.approx(found.reliability, abs=0.02)


def test_people_who_rated_once_allow_only_the_one_way_forms():
    found = rater_agreement(LONG.assign(rater=range(len(LONG))))
    assert found.icc["type"].tolist() == ["ICC1", "ICC1k"]
    assert found.reliability == pytest.approx(0.4427971)


def test_careless_raters_are_flagged_and_no_others():
    rng = np.random.default_rng(0)
    table, truth = simulated(rng, 30, 60, shared=2)
    table = table.assign(rating=table["rating"].round(), rt=rng.lognormal(7, 0.4, len(table)))
    table.loc[table["rater"] == 0, "rating"] = 1
    table.loc[(table["rater"] == 1) & (table["picture"] > 20), "rating"] = 2
    table.loc[table["rater"] == 2, "rt"] /= 6
    table.loc[table["rater"] == 3, "rating"] = -truth
    flags = rater_agreement(table).flagged.set_index("rater")["flags"].to_dict()
    straight = dict.fromkeys("01", "straight-liner")
    assert flags == straight | {"2": "too fast", "3": "opposite to the rest"}


@given(st.integers(0, 999), st.floats(0.01, 100), st.floats(-50, 50))
def test_neither_the_order_of_rows_nor_the_units_matter(seed, factor, shift):
    table, _ = simulated(np.random.default_rng(seed), 4, 8)
    other = table.sample(frac=1, random_state=seed).assign(rating=table["rating"] * factor + shift)
    a, b = rater_agreement(table), rater_agreement(other)
    pd.testing.assert_frame_equal(a.icc, b.icc)
    assert a.split_half == pytest.approx(b.split_half)


def test_perfect_agreement():
    found = rater_agreement(LONG.assign(rating=LONG.index // 4))
    assert (found.reliability, found.raters_needed) == (pytest.approx(1), 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([LONG.assign(task="a"), LONG.assign(task="b")]), "where='task=a'"),
        (LONG.rename(columns={"rater": "who"}), "`rater=`"),
        (LONG.assign(rater="ann"), "at least 2 raters"),
        (LONG.assign(rating=3), "Every rating is 3"),
        (LONG.assign(rating=[-99, *LONG["rating"][1:]]), "missing=-99"),
        (LONG.assign(rater=[None, *LONG["rater"][1:]]), "have no rater"),
    ],
)
def test_refusals(table, message):
    with pytest.raises(ChromindError, match=message):
        rater_agreement(table)


def test_the_command_reads_a_wide_table_and_writes_a_page(cli, tmp_path):
    JUDGES.rename(columns={"j1": "j<b>"}).to_csv(tmp_path / "wide.csv", index=False)
    page = tmp_path / "raters.html"
    found = cli("raters", tmp_path / "wide.csv", "--wide", "j*", "--json", "--report", page).json
    assert (found["reliability"], found["raters_needed"]) == (pytest.approx(0.9093155), 2)
    assert "reliability of 0.91, 95% CI [0.68, 0.99]" in page.read_text("utf-8")
    assert "j&lt;b&gt;" in page.read_text("utf-8")


def test_the_command_prints_no_p_of_zero(cli, tmp_path):
    rng, (person, picture) = np.random.default_rng(0), np.indices((30, 100)).reshape(2, -1)
    table = {"rater": person, "file": picture, "rating": picture + rng.normal(size=3000)}
    pd.DataFrame(table).to_csv(tmp_path / "clear.csv", index=False)
    assert cli("raters", tmp_path / "clear.csv").out.count("<1e-300") == 6
