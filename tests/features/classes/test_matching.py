import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError, draw_examples, match_sets


def confounded(count, seed=0):
    """`x` is tied loosely to a and b, and tightly to its twin."""
    rng = np.random.default_rng(seed)
    x, a, b, c = rng.normal(size=(4, count))
    columns = {"x": x, "a": a + 0.6 * x, "b": b - 0.5 * x, "c": c, "twin": x + 0.1 * c}
    return pd.DataFrame({"file": [f"{index}.png" for index in range(count)], **columns})


@pytest.mark.parametrize("seed", range(5))
def test_the_sets_differ_in_one_feature_and_match_in_the_confounded_ones(seed):
    table = confounded(300, seed)
    sets = match_sets(table, "X", 20, rng=seed)
    chosen = table.merge(sets.table[["file", "class_x"]], validate="1:1").drop(columns="file")
    low, high = (rows for _, rows in chosen.groupby("class_x"))
    gaps = (high.mean() - low.mean()) / table.std(numeric_only=True)
    assert (len(low), len(high)) == (20, 20)
    assert low["x"].max() < high["x"].min()
    assert gaps["x"] > 1.2
    assert gaps[["a", "b", "c"]].abs().max() < 0.03
    balance = sets.balance.set_index("feature")
    assert balance["role"].tolist() == ["varied", "matched", "matched", "matched", "follows"]
    np.testing.assert_allclose(balance["difference_sd"], gaps[balance.index], atol=1e-12)


def test_what_cannot_be_matched_is_said(cli, tmp_path):
    confounded(60).to_csv(tmp_path / "t.csv", index=False)
    outcome = cli("match", tmp_path / "t.csv", "--vary", "x", "--match-on", "a,twin")
    assert "Still over 0.25 SD apart: twin" in outcome.err


def test_sets_larger_than_a_third_are_refused():
    with pytest.raises(ChromindError, match="at most 10 pictures"):
        match_sets(confounded(30), "x", 11)


def test_pictures_are_copied_but_never_over_others(tmp_path):
    names = [path.name for path in draw_examples(tmp_path / "all", 6)]
    sets = match_sets(confounded(6).assign(file=names), "x", 2)
    sets.copy_pictures(tmp_path / "all", tmp_path / "chosen")
    assert {path.name for path in (tmp_path / "chosen").iterdir()} == set(sets.table["file"])
    with pytest.raises(ChromindError, match="not empty"):
        sets.copy_pictures(tmp_path / "all", tmp_path / "all")


def test_rows_for_one_picture_must_agree_or_be_chosen():
    table = confounded(30)
    expected = match_sets(table, "x", 3).table
    copied = pd.concat([table, table.assign(file=table["file"].str.upper())])
    pd.testing.assert_frame_equal(match_sets(copied, "x", 3).table, expected)
    both = pd.concat([table.assign(x=-table["x"], task="b"), table.assign(task="a")])
    with pytest.raises(ChromindError, match=r"0\.png has rows with different values"):
        match_sets(both, "x", 3)
    pd.testing.assert_frame_equal(match_sets(both, "x", 3, where="task=a").table, expected)


def test_labels_are_matched_in_their_shares():
    table = confounded(300)
    table["style"] = np.where(table["a"] > 0, "Cubist", "baroque")
    chosen = table.merge(match_sets(table, "x", 15, match_on="style,c").table)
    counts = pd.crosstab(chosen["style"], chosen["class_x"])
    assert counts[1].equals(counts[2])
    with pytest.raises(ChromindError, match="identifier"):
        match_sets(table, "x", match_on="file")


@pytest.mark.parametrize("rare", [0, 1])
def test_a_feature_of_two_values_parts_the_sets_however_rare_one_is(rare):
    table = confounded(100).assign(framed=np.where(np.arange(100) < 15, rare, 1 - rare))
    assert match_sets(table, "framed", 8).table["framed"].tolist() == [0] * 8 + [1] * 8


def test_pictures_that_lack_a_value_are_named_and_never_chosen(cli, tmp_path):
    table = confounded(60)
    table.loc[:19, "a"] = table.loc[20, "x"] = table.loc[21, "twin"] = np.nan
    sets = match_sets(table, "x", 10)
    assert sets.incomplete == table["file"][:21].tolist()
    assert not set(sets.incomplete) & set(sets.table["file"])
    table.to_csv(tmp_path / "t.csv", index=False)
    assert "lack of a value: 0.png" in cli("match", tmp_path / "t.csv", "--vary", "x").err


def test_hues_on_both_sides_of_red_are_alike():
    table = confounded(120)
    table["hue_mean"] = (0.02 * table["a"] + 0.005) % 1
    chosen = table.merge(match_sets(table, "x", 8, match_on="hue_mean").table)
    assert abs(np.diff(chosen.groupby("class_x")["a"].mean())) < 0.03
