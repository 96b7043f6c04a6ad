"""Mixed models. Expected values are from lmerTest 3.1.3 and emmeans in R, on `simulated`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from chromind import ChromindError
from chromind.stats import crossed_model, mixed_model, repeated_anova
from chromind.stats.mixed import reml

FULL = "rating ~ style * cue + size + I(size^2) + (1 + cue | person) + (1 | artwork)"
ANOVA = {"subject": "person", "value": "rating", "within": ["style", "cue"]}


def simulated(seed=1, lost=0.1):
    rng = np.random.RandomState(seed)  # its stream is frozen
    p, i = np.divmod(np.arange(14 * 24), 24)
    genuine, size = (i // 3 + p) % 2, rng.uniform(1, 9, 24)[i]
    rating = (
        4
        + rng.normal(size=14)[p]
        + rng.normal(0, 0.8, 24)[i]
        + 0.6 * (i % 3)
        + rng.normal(0.2, 0.15, 14)[p] * size
    )
    rating += genuine * rng.normal(0.4, 0.7, 14)[p] + rng.normal(size=len(p))
    table = pd.DataFrame({"person": p, "artwork": i, "size": size, "rating": rating})
    table["style"] = np.array(["abstract", "cubist", "realist"])[i % 3]
    table["cue"] = np.array(["fake", "genuine"])[genuine]
    return table[rng.uniform(size=len(p)) >= lost].reset_index(drop=True)


def near(expected):
    return pytest.approx(np.array(expected), rel=1e-3)


@pytest.fixture(scope="module")
def full():
    return mixed_model(simulated(), FULL)


def test_coefficients_and_variances_match_lmertest(full):
    rows = full.coefficients.set_index("term").loc[["(Intercept)", "cuegenuine", "size^2"]]
    assert rows[["estimate", "se", "df"]].to_numpy() == near(
        [
            [2.73786, 0.821913, 24.3377],
            [0.544296, 0.30892, 25.0044],
            [-0.0307389, 0.036119, 19.0882],
        ]
    )
    assert full.variances["sd"].to_numpy() == near([1.00233, 0.860884, 0.725712, 1.03909])
    assert full.correlations["r"].to_numpy() == near([-0.51845])
    assert full.reml == pytest.approx(1021.9188, abs=1e-3)
    assert not full.singular


def test_type_iii_tests_match_lmertest(full):
    rows = full.effects.set_index("effect").loc[["style", "cue", "style:cue"]]
    assert rows[["df2", "F"]].to_numpy() == near(
        [[18.6968, 11.813], [12.3962, 2.43677], [262.068, 0.352927]]
    )


def test_marginal_means_and_pairs_match_emmeans(full):
    assert full.means("Style")[["mean", "se", "df"]].to_numpy() == near(
        [[5.15222, 0.394642, 30.1335], [6.22365, 0.380452, 30.1794], [7.06241, 0.420161, 29.5625]]
    )
    pairs = full.pairs("cue", each="style")
    assert pairs[["difference", "se", "df"]].to_numpy() == near(
        [[0.544296, 0.30892, 25.0044], [0.339356, 0.307846, 24.6749], [0.327317, 0.306691, 24.317]]
    )
    assert pairs["at"][1] + ": " + pairs["comparison"][1] == "style cubist: genuine − fake"


def test_uncorrelated_slopes_match_lmertest():
    model = mixed_model(simulated(), "rating ~ size + (size || person) + (1 | artwork)", pool="cue")
    assert model.coefficients[["estimate", "se", "df"]].to_numpy() == near(
        [[4.61028, 0.52808, 25.7382], [0.322553, 0.109333, 26.5256]]
    )


def test_with_balanced_data_the_default_model_is_the_quasi_f_test():
    table = simulated(lost=0).assign(old=lambda t: t["artwork"] < 12)
    table["rating"] += table["old"] * np.linspace(-1, 1, 14)[table["person"]]
    y = table["rating"].to_numpy().reshape(14, 2, 12)
    own, pictures, level = y.mean(axis=2, keepdims=True), y.mean(axis=0), y.mean(axis=(0, 2))
    by_people = np.diff(own[..., 0]).var(ddof=1) / 14
    by_pictures = pictures.var(axis=1, ddof=1).sum() / 12
    noise = np.sum((y - own - pictures + level[:, None]) ** 2) / (13 * 22) * 2 / (12 * 14)
    error = by_people + by_pictures - noise
    df = error**2 / (by_people**2 / 13 + by_pictures**2 / 22 + noise**2 / (13 * 22))
    test = crossed_model(
        table, value="rating", factors="old", sampled=["person", "artwork"]
    ).effects
    assert test[["F", "df2"]].to_numpy()[0] == near([np.diff(level)[0] ** 2 / error, df])


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 1000), st.floats(-6, 6), st.floats(-6, 6))
def test_units_and_row_order_change_no_test(seed, value_scale, size_scale):
    table, formula = simulated(seed), "rating ~ size + cue + (1 + cue | person) + (1 | artwork)"
    changed = table.assign(rating=(table["rating"] + 50) * 10**value_scale)[::-1]
    changed["size"] = (changed["size"] + 1000) * 10**size_scale
    before, after = (mixed_model(t, formula).effects[["F", "df2"]] for t in (table, changed))
    assert after.to_numpy() == pytest.approx(before.to_numpy(), rel=0.01, abs=1e-3)


def test_a_singular_fit_is_said_and_simplified_unless_asked_not_to():
    formula = "rating ~ style * cue + (style * cue | person) + (cue | artwork)"
    simpler, kept = (mixed_model(simulated(), formula, simplify=s) for s in (True, False))
    assert simpler.singular and kept.singular
    assert "correlations in (1 + style + cue + style:cue | person)" in " ".join(simpler.notes)
    assert "is singular" in " ".join(kept.notes)
    assert "|| person" in simpler.formula and "||" not in kept.formula
    again = mixed_model(simulated(), simpler.formula)
    assert again.effects["p"].to_numpy() == pytest.approx(simpler.effects["p"].to_numpy(), rel=0.01)


@pytest.mark.parametrize(
    ("formula", "printed"),
    [
        ("rating ~ factor(level) + (factor(level) | person) + (1 | artwork)", "~ factor(level) +"),
        ("rating ~ factor(cue) + (1 | person) + (1 | artwork)", "~ cue +"),
        ("rating ~ size + (size + I(size^2) + cue | person) + (1 | artwork)", "center(size)"),
        ("rating ~ `a b` + (center(`a b`) || person) + (1 | artwork)", "center(`a b`) ||"),
        (None, "center(size)"),
    ],
)
def test_the_printed_formula_fits_the_same_model(formula, printed):
    table = simulated().assign(level=lambda t: t["artwork"] % 4, **{"a b": lambda t: t["size"]})
    roles = {"factors": "level", "covariates": "size", "sampled": ["person", "artwork"]}
    first = (
        mixed_model(table, formula, pool="cue")
        if formula
        else crossed_model(table, value="rating", **roles)
    )
    again = mixed_model(table, first.formula, pool="cue")
    assert printed in first.formula and again.formula == first.formula
    assert again.reml == pytest.approx(first.reml, abs=1e-3)
    assert again.effects[["F", "df2"]].to_numpy() == near(first.effects[["F", "df2"]])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "formula",
    [
        FULL,
        "rating ~ style * cue + (style * cue || person) + (cue | artwork)",
        "rating ~ size + cue + (1 | person) + (0 + size | person) + (1 | person:cue)",
    ],
)
def test_the_head_start_of_large_models_leads_to_the_same_fit(formula, seed, monkeypatch):
    plain = mixed_model(simulated(seed), formula, pool="artwork")
    monkeypatch.setattr(reml, "_COSTLY_LEVELS", 0)
    monkeypatch.setattr(reml, "_ROWS_PER_EFFECT", 0)
    quick = mixed_model(simulated(seed), formula, pool="artwork")
    assert quick.reml == pytest.approx(plain.reml, abs=1e-4) and quick.formula == plain.formula
    assert quick.effects[["F", "df2"]].to_numpy() == near(plain.effects[["F", "df2"]])


def test_an_unconverged_fit_is_never_reported(monkeypatch):
    monkeypatch.setitem(reml.OPTIONS, "maxiter", 1)
    with pytest.raises(ChromindError, match="did not converge"):
        mixed_model(simulated(), FULL)


def test_what_a_formula_overlooks_is_said():
    table = simulated().rename(columns={"artwork": "picture"})
    table["level"] = table["picture"] % 4
    notes = " ".join(mixed_model(table, "rating ~ level + cue + (1 | person)").notes)
    for words in ("Add (1 | picture)", "same effect of level, cue", "write factor(level)"):
        assert words in notes
    labelled = mixed_model(
        table, "rating ~ factor(level) + (1 | person) + (1 | picture)", pool="cue"
    )
    assert labelled.effects["df1"].tolist() == [3]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("rating ~ cue", "needs a random term"),
        ("rating ~ cue + (1 | person", "cannot be read"),
        ("rating ~ log(size) + (1 | person)", "cannot be read"),
        ("rating ~ center(size) + (1 | person)", "in random terms only"),
        ("rating ~ cuee + (1 | person)", "cue"),
        ("rating ~ cue:style + (1 | person)", "without"),
        ("rating ~ size*cue:style + (1 | person)", r"with \* or with :"),
        ("rating ~ rating + (1 | person)", "both sides"),
        ("cue ~ size + (1 | person)", "should hold numbers"),
        ("rating ~ cue + (size | artwork)", "never varies within one artwork"),
        ("rating ~ cue + (1 | person:artwork)", "cannot be told from the residual"),
        ("rating ~ style + factor(artwork) + (1 | person)", "cannot be told from the terms"),
        ("size ~ cue + (1 | artwork)", "exactly|did not converge"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, cause):
    with pytest.raises(ChromindError, match=cause):
        mixed_model(simulated(), formula, pool=["artwork", "cue"])


def test_levels_are_one_despite_a_slip_but_refused_where_they_may_be_two(full):
    table = simulated()
    table.loc[0, "style"] = table["style"][0].upper()
    assert mixed_model(table, FULL).reml == pytest.approx(full.reml)
    with pytest.raises(ChromindError, match=r"Only 1 of \d+ rows have style 'cubsit'"):
        mixed_model(table.replace({"style": {table["style"][0]: "cubsit"}}), FULL)
    table["style"] = (
        table["style"].str.lower().map({"abstract": "AA", "cubist": "aa", "realist": "b"})
    )
    with pytest.raises(ChromindError, match="differ only in letter case"):
        mixed_model(table, FULL)


def test_practice_is_not_data_unless_asked_for(full):
    table = simulated()
    both = pd.concat(
        [table.head(40).assign(practice=True, rating=1.0), table.assign(practice=False)]
    )
    model = mixed_model(both, FULL)
    assert model.reml == pytest.approx(full.reml)
    assert "Practice trials were left out: 40." in model.notes
    assert mixed_model(both, FULL, pool="practice").counts["rows"] == len(both)
    anovas = (repeated_anova(t, **ANOVA).effects["F"].tolist() for t in (both, table))
    assert next(anovas) == pytest.approx(next(anovas))


def test_anova_finds_pictures_under_any_name_and_says_which_test_to_report():
    table = simulated(lost=0)
    result = repeated_anova(table, **ANOVA, pairs="style")
    means = table.groupby(["style", "artwork"])["rating"].mean().unstack(0)
    by_picture = stats.f_oneway(*(means[style].dropna() for style in means))
    assert result.table["mixed_F"][0] == pytest.approx(by_picture.statistic, rel=0.1)
    assert result.effects["F"][0] > 3 * by_picture.statistic
    assert "Report the mixed model over person and artwork" in " ".join(result.notes)
    assert result.sentences[:3] == result.mixed.sentences[:3]
    assert repeated_anova(table.drop(columns=["artwork"]), **ANOVA).mixed is None


def test_anova_finds_pictures_that_have_gaps_or_that_belong_to_groups():
    table = simulated(lost=0)[["person", "artwork", "style", "rating"]]
    table = table.rename(columns={"artwork": "werk"})
    roles = {"subject": "person", "value": "rating"}
    gaps = table.assign(werk=table["werk"].where(table.index > 1))
    assert repeated_anova(gaps, **roles, within="style").mixed.counts["werk"] == 24
    groups = table.assign(person=table["style"] + table["person"].astype(str))
    assert repeated_anova(groups, **roles, between="style").mixed.counts["werk"] == 24
    ages = groups.assign(werk=table["werk"] % 3 * 10 + table["person"] % 2)
    assert repeated_anova(ages, **roles, between="style").mixed is None
    with pytest.raises(ChromindError, match="give it as `picture=`"):
        repeated_anova(table.assign(werk=table["werk"] // 3), **roles, within="style")


def test_anova_reports_a_model_that_a_dropout_cannot_overturn():
    table = simulated(lost=0)[["person", "cue", "rating"]]
    table["rating"] += table["cue"] == "genuine"
    dropout = pd.DataFrame({"person": 99, "cue": ["fake", "genuine"], "rating": [12, -2]})
    result = repeated_anova(pd.concat([table, dropout]), **ANOVA | {"within": "cue"})
    assert result.effects["p"][0] > 0.3
    assert "cue was significant" in result.sentences[0]


def test_the_command_writes_the_coefficients_and_a_report(full, cli, tmp_path):
    simulated().rename(columns={"cue": "<b>cue"}).to_csv(tmp_path / "t.csv", index=False)
    formula = FULL.replace("cue", "`<b>cue`")
    page, table = tmp_path / "m.html", tmp_path / "m.csv"
    found = cli(
        "mixed", tmp_path / "t.csv", "--formula", formula, "-o", table, "--report", page, "--json"
    )
    assert found.json["reml"] == pytest.approx(full.reml)
    assert len(found.json["pairs"]) == 4
    assert pd.read_csv(table)["t"].tolist() == pytest.approx(full.coefficients["t"].tolist())
    assert "&lt;b&gt;cue" in page.read_text() and "<b>cue" not in page.read_text()


def test_the_paintings_match_lmertest(reference_data):
    folder = reference_data / "images" / "sidhu2018_abstract"
    predictors = pd.read_csv(folder / "published_predictors.csv")[
        ["file", "Complexity", "Saturation"]
    ]
    table = pd.read_csv(folder / "ratings_long.csv").merge(predictors)
    expected = pd.read_csv(reference_data / "stats" / "mixed_paintings_expected.csv")
    columns = ["estimate", "se", "df", "t", "p"]
    for formula, rows in expected.groupby("formula"):
        model = mixed_model(table, formula, where="scale=beauty")
        assert model.coefficients["term"].tolist() == rows["term"].tolist()
        np.testing.assert_allclose(model.coefficients[columns], rows[columns], rtol=1e-3)
        assert model.reml == pytest.approx(rows["reml"].iloc[0], abs=1e-3)
