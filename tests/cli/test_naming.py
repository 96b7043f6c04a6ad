import pandas as pd
import pytest
from PIL import Image

from chromind.naming.languages import survey
from chromind.naming.stimuli.sets import GRID_LABELS

SCORES = [
    "language",
    "complexity",
    "accuracy",
    "efficiency_loss",
    "gnid",
    "beta",
    "well_formedness",
]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    def refuse(download):
        raise survey.ChromindError("Could not download the survey.")

    monkeypatch.setattr(survey, "fetch", refuse)


def test_komarova_gives_runs_and_the_optimum(cli):
    result = cli(
        "naming", "run", "komarova", "--chips", 40, "--k-sim", 5, "--runs", 2, "--json"
    ).json
    assert [run["success"] for run in result["runs"]] == pytest.approx([0.8846] * 2, abs=0.02)
    assert (result["optimum"]["categories"], result["simulated"]) == (5, True)


def test_belpaeme_without_language(cli):
    arguments = ("naming", "run", "belpaeme", "--no-language", "--runs", 1, "--games", 3000)
    (run,) = cli(*arguments, "--json").json["runs"]
    assert run["communicative_success"] is None
    assert run["categories"] > 5 > run["discriminative_success"] > run["coherence"] > 0
    assert "language False" in cli(*arguments).out


def test_a_run_is_saved_shown_scored_and_used(cli, tmp_path, page):
    saved, report, film = (tmp_path / name for name in ("words.csv", "run.html", "run.gif"))
    options = ("--runs", 2, "--save", saved, "--report", report, "--animation", film)
    assert "Exact optimum: 5" in cli("naming", "run", "komarova", *options).out
    assert Image.open(film).n_frames == 51
    page.goto(report.as_uri())
    final = page.evaluate("canvas.toDataURL()")
    page.locator("#moment").fill("0")
    assert page.inner_text("#games") == "0 games"
    assert page.evaluate("canvas.toDataURL()") != final
    page.click("#play")
    page.locator("#games").filter(has_text=",").wait_for()

    scored = cli("naming", "score", saved, "--json")
    assert "Could not download" in scored.err
    rows = scored.json["languages"]
    assert [(row["prior"], row["simulated"]) for row in rows] == [("own", True)] * 2
    assert all(4 <= row["terms"] <= 6 and row["gnid"] < 0.6 for row in rows)
    named = cli("naming", "name", "red", "teal", "--in", saved, "--json").json["colors"]
    assert len(named) == 4
    assert named[0]["term"] != named[1]["term"]


def test_a_sweep_writes_tidy_tables(cli, tmp_path):
    files = (
        "-o",
        tmp_path / "runs.csv",
        "--summary",
        tmp_path / "means.csv",
        "--report",
        tmp_path / "s.html",
    )
    vary = ("--vary", "context=2,5", "--vary", "graph=ring,star")
    assert (
        cli("naming", "sweep", "belpaeme", *vary, "--games", 500, "--runs", 2, *files).status == 0
    )
    assert len(pd.read_csv(tmp_path / "runs.csv")) == 8
    means = pd.read_csv(tmp_path / "means.csv").query("measure == 'categories'")
    assert len(means) == 4
    assert (means["ci_low"] <= means["mean"]).all()


def test_a_survey_language_is_scored(cli, reference_data, tmp_path):
    files = ("-o", tmp_path / "s.csv", "--report", tmp_path / "s.html")
    assert (
        cli("naming", "score", "wcs:culina", "--data", reference_data / "naming", *files).status
        == 0
    )
    table = pd.read_csv(tmp_path / "s.csv")
    assert set(SCORES) <= set(table)
    assert table["language"].tolist() == ["Culina"]
    assert "Cook, Kay and Regier" in (tmp_path / "s.html").read_text()


def test_a_table_scores_the_same_with_and_without_the_survey(cli, reference_data, tmp_path):
    rows = [f"{chip},{'light' if chip < 'E' else 'dark'}\n" for chip in GRID_LABELS]
    (tmp_path / "t.csv").write_text("".join(["chip,term\n", *rows]))

    def scored(*options):
        return cli("naming", "score", tmp_path / "t.csv", *options, "--json").json["languages"][0]

    offline, online = scored(), scored("--data", reference_data / "naming")
    assert offline == scored("--no-survey") == {name: online[name] for name in offline}
    assert set(online) - set(offline) == {
        "map_complexity",
        "nearest_language",
        "nearest_gnid",
        "languages_gnid",
        "languages_farther",
    }
    assert offline["prior"] == "survey"


def test_a_scored_sweep_is_saved_and_compared(cli, reference_data, tmp_path):
    saved, matrix, page = (tmp_path / name for name in ("words.csv", "matrix.csv", "page.html"))
    data = ("--data", reference_data / "naming")
    options = ("--vary", "stimuli=wcs,wcs-needs", "--games", 2000, "--runs", 1, "--save", saved)
    runs = cli("naming", "sweep", "belpaeme", *options, *data, "--json").json["runs"]
    scored = cli("naming", "score", saved, *data, "--json", "--report", page).json["languages"]
    for measure in ("complexity", "nearest_gnid"):
        assert [run[measure] for run in runs] == pytest.approx([row[measure] for row in scored])
    compared = cli("naming", "compare", saved, "wcs:Culina", *data, "-o", matrix, "--report", page)
    assert compared.status == 0
    assert pd.read_csv(matrix, index_col=0).columns.tolist() == [
        "belpaeme run 1, stimuli = wcs",
        "belpaeme run 1, stimuli = wcs-needs",
        "Culina",
    ]


def test_a_frontier(cli, tmp_path):
    options = ("--stimuli", "ring", "--chips", 8, "--points", 40, "--report", tmp_path / "f.html")
    points = cli("naming", "frontier", *options, "--json").json["frontier"]
    assert (len(points), points[0]["words"], points[-1]["words"]) == (40, 1, 8)
    assert points[-1]["complexity"] == pytest.approx(3)


def test_terms_stay_text_in_a_report(cli, tmp_path):
    (tmp_path / "t.csv").write_text("hex,term\nred,<b>hot\norange,<b>hot\nblue,$x$\nnavy,$x$\n")
    result = cli("naming", "teach", tmp_path / "t.csv", "--report", tmp_path / "t.html", "--json")
    assert result.json["accuracy"] == 1
    assert "&lt;b&gt;hot" in (tmp_path / "t.html").read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        "run komarova --stimuli mine.csv -o mine.csv",
        "run belpaeme --graph mine.csv --save mine.csv",
        "run komarova --save new.csv --history new.csv",
        "sweep komarova --vary agents=2,3 --stimuli mine.csv --summary mine.csv",
    ],
)
def test_no_output_replaces_an_input_or_another_output(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("hex\nred\ntomato\nblue\n")
    assert "Choose another name" in cli("naming", *arguments.split()).err


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("run komarova --chips 20 --k-sim 10", "too large"),
        ("run komarova --runs 0", "runs"),
        ("run komarova --agents 0", "--agents should be greater than or equal to 1, not 0"),
        ("run komarova --games 999999999999 --save x.doc", "must end in"),
        ("run komarova --stimuli rign", "built-in stimuli are ring"),
        ("run belpaeme --separation 200", "cannot fill"),
        ("score wcs", "--data"),
        ("score missing.csv", "missing.csv"),
        ("teach wcs:Culina", "Name a speaker"),
        ("frontier --stimuli ring --prior survey", "its own chips"),
    ],
)
def test_refusals_name_the_cause(cli, arguments, reason):
    outcome = cli("naming", *arguments.split())
    assert outcome.status == 2
    assert reason in outcome.err
