import io
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chromind import ChromindError
from chromind.cli import main
from chromind.stats import adjust_p, apa_p, marginal_means, repeated_anova
from chromind.stats.effects import effect_tests

ERP = ("synthetic_erp_12x60x2x2", "subject", "amplitude", "channel,context,feature_class", "")
R_TABLES = {
    "md_12_1": ("md_12_1", "id", "rt", "angle,noise", ""),
    "obrien_kaiser_within": ("obrien_kaiser", "id", "value", "phase,hour", ""),
    "obrien_kaiser_mixed": ("obrien_kaiser", "id", "value", "phase,hour", "treatment,gender"),
    "fhch2010_3within": ("fhch2010_3within", "id", "log_rt", "length,stimulus,frequency", ""),
    "synthetic_erp_12x60x2x2": ERP,
    "synthetic_erp_midline6": ERP,
}
R_NAMES = {"p": "p_uncorrected", "gg_eps": "epsilon_gg", "hf_eps": "epsilon_hf"}


def design(n=9, seed=0, **levels):
    rows = pd.DataFrame(product(range(n), *levels.values()), columns=["id", *levels])
    return rows.assign(y=np.random.default_rng(seed).normal(size=len(rows)))


def run(table, within=("a",), **options):
    return repeated_anova(table, subject="id", value="y", within=within, **options)


@pytest.mark.parametrize("name", R_TABLES)
def test_every_value_matches_r(reference_data, name):
    data, subject, value, within, between = R_TABLES[name]
    table = pd.read_csv(reference_data / "stats" / f"{data}.csv")
    if "midline" in name:
        table = table[table["channel"].isin(["FPZ", "FZ", "CZ", "PZ", "POZ", "OZ"])]
    ours = repeated_anova(
        table,
        subject=subject,
        value=value,
        within=within.split(","),
        between=between.split(",") if between else (),
    ).effects.set_index("effect")
    expected = pd.read_csv(reference_data / "stats" / f"{name}_expected.csv", index_col="effect")
    assert set(ours.index) == set(expected.index)
    for column, values in expected.rename(columns=R_NAMES).items():
        known = values.dropna()
        np.testing.assert_allclose(ours.loc[known.index, column], known, rtol=1e-9, err_msg=column)
    np.testing.assert_allclose(ours["p"][expected.index], expected["p_gg"].fillna(expected["p"]))


def test_the_default_holds_its_level_on_correlated_null_data():
    cells = run(design(12, channel=range(30), a="xy"), ["channel", "a"]).cells
    distance = np.subtract.outer(range(30), range(30))
    mixing = np.linalg.cholesky(np.exp(-np.abs(distance) / 15))
    studies = mixing @ np.random.default_rng(0).normal(size=(4000, 12, 30, 2))
    interaction = pd.DataFrame(effect_tests(replace(cells, values=one))[-1] for one in studies)
    assert (interaction["p_gg"] < 0.05).mean() <= 0.05
    assert (interaction["p_uncorrected"] < 0.05).mean() > 0.15


@given(st.integers(0, 999), st.integers(3, 12), st.floats(0.01, 100), st.floats(-1e4, 1e4))
def test_row_order_and_units_change_nothing(seed, n, scale, shift):
    table = design(n, seed, a="xyz", b="uv")
    changed = table.assign(y=table["y"] * scale + shift).sample(frac=1, random_state=seed)
    before, after = (run(rows, ["a", "b"]).effects for rows in (table, changed))
    np.testing.assert_allclose(after[["F", "p"]], before[["F", "p"]], rtol=1e-5, atol=1e-8)
    assert before["epsilon"].between(0.5 - 1e-9, 1).all()


def test_follow_ups_are_paired_t_tests_adjusted_within_each_effect():
    table = design(channel=["Fz", "Cz", "Pz"], a="xy")
    table.loc[(table["channel"] == "Pz") & (table["a"] == "y"), "y"] += 4
    result = run(table, ["channel", "a"], each=["Channel"], adjust="bonferroni")
    for row, (_, part) in zip(
        result.follow_ups.itertuples(), table.groupby("channel", sort=False), strict=True
    ):
        test = stats.ttest_rel(part["y"][part["a"] == "y"], part["y"][part["a"] == "x"])
        assert (row.F, row.p) == pytest.approx((test.statistic**2, test.pvalue))
        assert (row.ci_low, row.ci_high) == pytest.approx(test.confidence_interval())
        assert row.p_adjusted == pytest.approx(min(3 * test.pvalue, 1))
    assert result.sentences[-1].startswith(
        "At channel Pz, the effect of a was significant, F(1, 8)"
    )


def test_pairs_of_unequal_groups_are_two_sample_t_tests():
    table = design(13, a="xy").assign(group=lambda rows: np.array(list("ppqr"))[rows["id"] % 4])
    result = run(table, between=["group"], pairs="group")
    assert list(result.follow_ups["comparison"]) == ["q − p", "r − p", "r − q"]
    means = table.groupby(["group", "id"])["y"].mean()
    test, row = stats.ttest_ind(means["r"], means["p"]), result.follow_ups.iloc[1]
    assert row["p"] == pytest.approx(test.pvalue)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(test.confidence_interval())
    interval = marginal_means(result.cells, "group").iloc[0][["ci_low", "ci_high"]]
    assert tuple(interval) == pytest.approx(stats.ttest_1samp(means["p"], 0).confidence_interval())


def test_between_factors_alone_give_the_one_way_test():
    table = design(14).assign(group=lambda rows: rows["id"] % 3)
    expected = stats.f_oneway(*(part["y"] for _, part in table.groupby("group")))
    assert run(table, (), between=["group"]).effects["p"][0] == pytest.approx(expected.pvalue)


def test_adjustments():
    p = [0.01, 0.04, np.nan, 0.03, 0.005]
    np.testing.assert_allclose(adjust_p(p), [0.03, 0.06, np.nan, 0.06, 0.02])
    np.testing.assert_allclose(
        np.delete(adjust_p(p, "fdr"), 2), stats.false_discovery_control(np.delete(p, 2))
    )
    assert [apa_p(p) for p in (0.0004, 0.0496, 0.2)] == ["p < .001", "p = .0496", "p = .200"]


@pytest.mark.parametrize("name", ["fdr_bh", "BH", "fdr"])
def test_other_libraries_names_for_the_false_discovery_rate_adjust(name):
    np.testing.assert_allclose(adjust_p([0.01, 0.02, 0.04], name), [0.03, 0.03, 0.04])
    with pytest.raises(ChromindError, match="no adjustment 'fdr_by'"):
        adjust_p([0.01], "fdr_by")


def ratings(**levels):
    table = design(a="xy", **levels)
    return table.assign(y=(4 + table["y"]).round().clip(1, 7))


def test_two_questions_are_chosen_or_pooled_only_when_asked():
    table = ratings(asked=["liking", "order"])
    with pytest.raises(ChromindError, match="where='asked=liking'"):
        run(table)
    liking = run(table[table["asked"] == "liking"]).effects
    pd.testing.assert_frame_equal(run(table, where={"asked": "Liking"}).effects, liking)
    blocks = run(table.assign(block=table.index % 2).drop(columns="asked")).effects
    pd.testing.assert_frame_equal(run(table, pool="asked").effects, blocks)


def test_a_missing_value_code_is_refused_with_its_cell_until_declared():
    table = ratings(trial=range(3))
    coded = table.assign(y=table["y"].mask(table.index == 4, -99))
    with pytest.raises(ChromindError, match=r"data row 5 .* has -99.*`missing=-99`"):
        run(coded)
    pd.testing.assert_frame_equal(run(coded, missing=-99).effects, run(table.drop(4)).effects)
    assert run(coded, not_missing=-99).cells.values.min() < -25


def test_a_missing_value_code_is_no_group():
    table = ratings().assign(g=lambda rows: np.where(rows["id"] < 2, -99, 1 + rows["id"] % 2))
    with pytest.raises(ChromindError, match="where='g!=-99'"):
        run(table, between="g")
    assert run(table, between="g", where="g!=-99").n_subjects == 7


def test_the_command_takes_a_sheet_rows_and_codes(cli, tmp_path):
    table = ratings(asked=["liking", "order"], trial=range(2))
    with pd.ExcelWriter(tmp_path / "in.xlsx") as book:
        table.assign(y=table["y"][::-1].to_numpy()).to_excel(book, sheet_name="pilot", index=False)
        table.assign(y=[-99, *table["y"][1:]]).to_excel(book, sheet_name="main", index=False)
    command = ["anova", tmp_path / "in.xlsx", "--subject", "id", "--within", "a", "--value", "y"]
    for remedy in (["--sheet", "main"], ["--missing", "-99"], ["--where", "asked=liking"]):
        refusal = cli(*command)
        assert refusal.status == 2
        assert remedy[0] in refusal.err
        command += remedy
    expected = run(table[1:].query("asked == 'liking'")).effects["F"][0]
    assert cli(*command, "--json").json["effects"][0]["F"] == pytest.approx(expected)


def test_the_command_prints_to_a_stream_without_greek_letters(tmp_path):
    design(a="xy").to_csv(path := tmp_path / "in.csv", index=False)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)) as stream:
        assert not main(["anova", str(path), "--subject", "id", "--within", "a", "--value", "y"])
    assert b"The main effect of a" in stream.buffer.getvalue()


def test_repeats_are_averaged_and_letter_case_is_forgiven():
    table = design(a=["old", "new"])
    twice = pd.concat([table.assign(y=table["y"] + 1), table.assign(y=table["y"] - 1)])
    twice.iloc[3, 1] = " NEW"
    result = run(twice)
    assert result.effects["F"][0] == pytest.approx(run(table).effects["F"][0])
    assert "averaged: 18 of 18" in result.notes[0]
    assert run(design(a="Aab")).effects["df1"][0] == 2


@pytest.mark.parametrize("typed", ["old\xa0art", "old  art", "\uff4fld art"])
def test_a_level_is_one_however_it_is_spaced_or_typed(typed):
    table = design(a=["old art", "new art"])
    messy = table.copy()
    messy.loc[messy.index[messy["a"] == "old art"][1], "a"] = typed
    pd.testing.assert_frame_equal(run(messy).effects, run(table).effects)


def test_a_missing_cell_is_named_or_its_subject_left_out():
    table = design(a="xy", b="uv").drop(index=6)
    with pytest.raises(ChromindError, match="No y for id 1, a y, b u"):
        run(table, ["a", "b"])
    result = run(table, ["a", "b"], drop_incomplete=True)
    assert result.n_subjects == 8
    assert "Left out id 1" in result.notes[0]


def test_what_is_undefined_is_said_to_be():
    assert "Mauchly's test is undefined for a" in run(design(4, a=range(6))).notes[0]
    constant = design(a="xyz").assign(y=lambda rows: rows["id"] + 0.1 * (rows["a"] == "x"))
    assert "cannot be tested" in run(constant).sentences[0]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"a": "x"}, {}, "only the level x"),
        ({"a": lambda rows: rows["a"].mask(rows.index == 3, "yy")}, {}, "Only 1 of 9 .* a 'yy'"),
        ({"id": 1}, {}, "at least 2 subjects"),
        ({"y": "high"}, {}, "should hold numbers"),
        ({"a": None}, {}, "row 1 has no a"),
        ({"g": lambda rows: rows["a"]}, {"between": ["g"]}, "id 0 has both g"),
        ({"g": lambda rows: np.where(rows["id"] < 4, "AA", "aa")}, {"between": ["g"]}, "case"),
        (
            {"g": lambda rows: rows["id"] < 4, "h": lambda rows: rows["id"] < 2},
            {"between": ["g", "h"]},
            "No subject has g False, h True",
        ),
        ({"g": lambda rows: np.where(rows["id"] < 4, "1.0", "1")}, {"between": ["g"]}, "zeros"),
        ({"id": lambda rows: rows["id"].astype(str).replace("8", "07")}, {}, "'7' and '07'"),
        ({"g": lambda rows: np.where(rows["id"] < 4, "p", "NA")}, {"between": ["g"]}, "missing"),
        ({"y": np.nan}, {}, "'y' is empty"),
        ({}, {"between": ["a"]}, "named twice"),
        ({}, {"each": ["a"]}, "need a factor to test"),
        ({}, {"pairs": "b"}, "no factor 'b'"),
        ({}, {"correction": "gg"}, "correction=. should be .* not 'gg'"),
    ],
)
def test_a_design_that_cannot_be_tested_is_refused(change, options, message):
    with pytest.raises(ChromindError, match=message):
        run(design(a="xy").assign(**change), **options)


def test_the_command_writes_tables_and_a_page(cli, tmp_path):
    table = design(a=["<b>x", "y", "z"], b="uv")
    table.to_csv(tmp_path / "in.csv", sep=";", decimal=",", index=False)
    outcome = cli(
        *("anova", tmp_path / "in.csv", "--subject", "ID", "--within", "a,b", "--value", "y"),
        *("--each", "a", "--correction", "huynh-feldt", "--json", "-o", tmp_path / "out.csv"),
        *("--follow-up-output", tmp_path / "each.csv", "--report", tmp_path / "page.html"),
    )
    again = ("--subject", "id", "--within", "a", "--value", "y", "-o", tmp_path / "in.csv")
    assert "already an input" in cli("anova", tmp_path / "in.csv", *again).err
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written["effect"]) == ["a", "b", "a:b"]
    np.testing.assert_allclose(written["p"], run(table, ["a", "b"]).effects["p_hf"])
    assert len(outcome.json["follow_ups"]) == len(pd.read_csv(tmp_path / "each.csv")) == 3
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert outcome.json["sentences"][1] in page.replace("&lt;", "<")
    assert "<b>x" not in page
