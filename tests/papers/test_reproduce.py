import re

import pandas as pd
import pytest

from chromind import papers
from chromind.papers import sources
from chromind.papers.claims import emotapal, holmes2013, lin2024, lin2024_eeg


@pytest.fixture(autouse=True)
def quick_experiments(monkeypatch):
    monkeypatch.setattr(emotapal, "_DESIGNS", 1)
    monkeypatch.setattr(lin2024, "EXPERIMENTS", (lin2024_eeg.printed_tests,))
    monkeypatch.setattr(holmes2013, "_RUNS", 12)
    quick = (holmes2013.counts, holmes2013.drift, holmes2013.beyond_reach)
    monkeypatch.setattr(holmes2013, "EXPERIMENTS", quick)


def test_json_and_table_have_every_claim(cli, tmp_path):
    result = cli("reproduce", "EmotaPal", "--json", "--jobs", 1, "-o", tmp_path / "claims.csv").json
    claims = pd.DataFrame(result["claims"])
    keys = ["paper", "claim", "published", "obtained", "verdict"]
    assert claims[keys].equals(pd.read_csv(tmp_path / "claims.csv")[keys])
    assert set(claims["paper"]) == {"emotapal"}
    assert (
        claims["verdict"].value_counts()["untestable"] == result["counts"]["emotapal"]["untestable"]
    )
    assert claims["obtained"].str.startswith("Needs a folder of data with emotion/").sum() == 6
    for claim in result["claims"]:
        passed = {check["passed"] for check in claim["checks"]}
        assert claim["verdict"] == (
            "differs" if False in passed else "holds" if passed else "untestable"
        )


def test_the_summary_shows_failed_rules_and_findings(cli):
    out = " ".join(cli("reproduce", "holmes2013", "--jobs", 1).out.split())
    assert (
        "differs Symmetry leaves 47 of them that look different. Published: 47 Obtained: 77" in out
    )
    assert "Fails: phenotypes must be exactly 47, and is 77" in out
    assert "[simulated people; seeds: 24]" in out and "Drift looks like preference" in out
    assert out.endswith("Holmes and Zanker (2013) 2 3 7")


def test_a_result_depends_on_the_seed_and_not_on_what_else_is_run():
    def holmes(names, seed):
        return papers.reproduce(names, figures=False, rng=seed, jobs=1).of("holmes2013")

    assert (
        holmes("holmes2013", 0) == holmes(["lin2024", "holmes2013"], 0) != holmes("holmes2013", 1)
    )


def test_the_report_links_every_claim_and_fits_a_phone(cli, tmp_path, page):
    path = tmp_path / "claims.html"
    result = cli("reproduce", "lin2024", "holmes2013", "--jobs", 1, "--report", path, "--json").json
    html = path.read_text("utf-8")
    assert set(re.findall('href="#([^"]+)', html)) <= set(re.findall(' id="([^"]+)', html))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(path.as_uri())
    tested = sum(claim["verdict"] != "untestable" for claim in result["claims"])
    assert page.locator(".tiles a").count() == len(result["claims"])
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == tested
    assert page.locator(".findings a").all_inner_texts() == [
        "Sphericity is not corrected",
        "Drift looks like preference",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_bad_input_is_refused_before_any_work(cli, tmp_path):
    rows = tmp_path / sources.EMOTAPAL_ROWS.name
    rows.parent.mkdir()
    rows.write_text("feeling,r,g,b\nhappy,1,2,3\n")
    for arguments, cause in [
        (["holmes"], "holmes2013"),
        (["--data", tmp_path / "absent"], "no such folder"),
        (["--data", tmp_path], "emotapal_training_rows.csv"),
    ]:
        outcome = cli("reproduce", *arguments)
        assert (outcome.status, outcome.out) == (2, "") and cause in outcome.err


def test_a_gap_in_the_data_is_refused_and_gives_no_verdict(cli, tmp_path):
    (tmp_path / "emotion").mkdir()
    for cell in ("", "inf"):
        rows = f"word,r,g,b\ncalm,{cell},0,255\nangry,250,0,0\n"
        (tmp_path / "emotion/emotapal_training_rows.csv").write_text(rows)
        outcome = cli("reproduce", "emotapal", "--data", tmp_path)
        assert outcome.status == 2 and "column r has an empty or infinite cell" in outcome.err
