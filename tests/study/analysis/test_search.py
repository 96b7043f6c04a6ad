import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError, write_table
from chromind.evolve.shapes import COLORS, KANDINSKY_PAIRS
from chromind.study import analyze_study, read_screens, simulate_screens
from chromind.study.search.planning import participants_for
from chromind.study.search.significance import excess_attention, preference_tests


def beyond_doubt(tests):
    """Chance alone is found in one study of twenty, and gets past this in one of 500."""
    return tests[tests["p_adjusted"] <= 0.002]


@pytest.fixture(scope="module")
def a2(kandinsky):
    return kandinsky.with_settings(design={"conditions": "A2"})


@pytest.fixture(scope="module")
def screens(a2):
    return simulate_screens(a2.with_settings(simulation={"taste": "none", "shared_sd": 0}), 12)


def test_the_target_shape_reaches_the_papers_share(a2, screens):
    shares = analyze_study(a2, screens).proportions(["color"], ["generation"])
    by_generation = shares.groupby("generation")["share"].sum()
    assert by_generation[1] == pytest.approx(1 / 3, abs=0.08)
    assert by_generation[10] == pytest.approx(0.75, abs=0.08)


def test_drift_is_not_called_preference(a2, screens):
    analysis = analyze_study(a2, screens)
    final = analysis.proportions(["color"], ["participant", "run"], final=True)
    runs = final.groupby(["participant", "run"])["share"]
    assert (runs.max() / runs.sum()).mean() > 0.5
    assert beyond_doubt(analysis.tests).empty


def test_p_values_are_uniform_when_attention_ignores_colour(a2, screens):
    excess, rng, tests = (
        excess_attention(a2, read_screens(a2, screens)),
        np.random.default_rng(0),
        [],
    )
    for _ in range(30):
        swapped = excess.groupby(["participant", "run"])["excess"].transform(rng.permutation)
        tests.append(preference_tests(a2, excess.assign(excess=swapped), rng))
    assert sum(table["found"].any() for table in tests) <= 6  # of 1.5 expected
    assert (pd.concat(tests)["p"] < 0.2).mean() == pytest.approx(0.2, abs=0.06)


def test_colours_of_fewer_conditions_are_no_yardstick_for_the_primaries(kandinsky):
    cells = pd.MultiIndex.from_product([range(8), COLORS], names=["participant", "value"])
    table = cells.to_frame(index=False).assign(run=1, target="circle", gene="color", screens=20)
    noise = np.random.default_rng(0).normal(size=len(table))
    primary = table["value"].isin(KANDINSKY_PAIRS.values())
    tests = [
        preference_tests(kandinsky, table.assign(excess=noise * np.where(primary, 1, spread)))
        for spread in (1, 0.1)
    ]
    assert "shared" in set(tests[0]["family"])
    assert tests[0]["p_adjusted"].tolist() == pytest.approx(tests[1]["p_adjusted"].tolist())


def test_a_liking_is_not_credited_to_a_gene_that_does_not_show(tmp_path):
    (tmp_path / "a.svg").write_text(
        '<svg viewBox="0 0 9 9"><g id="{{form}}" fill="{{tips}}"/></svg>'
    )
    (tmp_path / "study.toml").write_text(
        '[design]\nspace = "svg"\nfile = "a.svg"\n'
        'genes = [{name = "form", values = ["disc", "star"]}, '
        '{name = "tips", values = ["red", "gold", "teal"], only_if = {form = ["star"]}}]\n'
        '[search]\nscreens = 3\n[simulation]\ntaste = "none"\nshared_sd = 3'
    )
    tests = analyze_study(tmp_path, simulate_screens(tmp_path, 16)).tests
    assert "disc" in set(tests.loc[tests["found"], "value"])
    assert "tips" not in set(beyond_doubt(tests)["gene"])


def test_a_planted_liking_is_found_in_the_group_and_in_each_person(a2):
    study = a2.with_settings(
        search={"screens": 6, "repeats": 3}, simulation={"taste": "none", "shared_sd": 8}
    )
    analysis = analyze_study(study, simulate_screens(study, 8))
    found = analysis.tests[analysis.tests["found"]]
    assert "all pairs" in set(found["value"])
    shared = found[found["family"] == "shared"]
    assert dict(zip(shared["target"], shared["value"], strict=True)) == KANDINSKY_PAIRS
    favorites = analysis.favorites
    assert (favorites["gene_color"] == favorites["target"].map(KANDINSKY_PAIRS)).all()
    assert favorites["consistent"].any()


def test_liking_yellow_on_every_shape_is_not_kandinskys_claim(a2, screens):
    yellow = screens.assign(
        dwell_ms=screens["dwell_ms"] + 300 * (screens["gene_color"] == "yellow")
    )
    tests = preference_tests(a2, excess_attention(a2, read_screens(a2, yellow)))
    assert "yellow" in set(tests.loc[tests["found"], "value"])
    assert set(beyond_doubt(tests)["value"]) <= {"yellow"}


def test_one_person_in_two_spellings_is_counted_once(a2, screens):
    few = screens[screens["participant"] < "sim03"]
    names = few["participant"].where(few["run"] == 1, "sub-" + few["participant"].str.upper())
    assert set(read_screens(a2, few.assign(participant=names))["participant"]) == {"sim01", "sim02"}


def test_lost_screens_change_nothing(a2, screens):
    few = screens[screens["participant"] < "sim04"]
    lost = few[few["screen"] == 20].assign(screen=21, dwell_ms=np.nan, evidence="none")
    plain, padded = analyze_study(a2, few), analyze_study(a2, pd.concat([lost, few]))
    assert padded.counts == plain.counts | {"lost_screens": 9}
    pd.testing.assert_frame_equal(padded.tests, plain.tests)
    pd.testing.assert_frame_equal(padded.favorites, plain.favorites)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_a_saved_table_reads_back_the_same(design, tmp_path, suffix):
    table = simulate_screens(design.with_settings(search={"screens": 2}), 2)
    write_table(table.iloc[::-1], tmp_path / f"screens.{suffix}")
    saved = read_screens(design, tmp_path / f"screens.{suffix}")
    pd.testing.assert_frame_equal(saved, read_screens(design, table))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.assign(simulated=t["participant"] == "sim01"), "mixes people"),
        (lambda t: t.iloc[1:], "screen 1 of run 1 of sim01 does not have positions"),
        (lambda t: t.replace("red", "pink"), "gene_color has 'pink'"),
        (lambda t: t.assign(dwell_ms=-1), "negative"),
        (lambda t: t.assign(dwell_ms=np.nan), "nothing to analyse"),
    ],
)
def test_faults_in_a_table_are_named(a2, screens, change, cause):
    with pytest.raises(ChromindError, match=cause):
        read_screens(a2, change(screens))


def test_sample_sizes_match_the_standard_table():
    assert [participants_for(d, 0.05) for d in (0.2, 0.5, 0.8, -1)] == [156, 27, 12, None]
