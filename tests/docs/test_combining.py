"""The examples of docs/combining.md, taken from the page itself."""

import re
import shlex
from pathlib import Path

import httpx
import pytest
from served_study import Server, Visitor

from chromind import Palette, read_table
from chromind.color import parse_color

PAGE = (Path(__file__).parents[2] / "docs" / "combining.md").read_text("utf-8")


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Carry out a section. Give its Python variables, and the last command's outcome as `last`."""
    monkeypatch.chdir(tmp_path)

    def run(heading, rate=None, extra=(), kinds=("python", "toml", "sh")):
        section = next(part for part in PAGE.split("\n## ") if part.startswith(heading))
        state = {}
        for kind, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
            if kind not in kinds:
                continue
            if kind == "python":
                exec(code, state)
            elif kind == "toml":
                path = Path(re.search(r"Save this as `(.*?)`", section)[1])
                path.parent.mkdir(exist_ok=True)
                path.write_text(code)
            else:
                for _, *words in (shlex.split(line, comments=True) for line in code.splitlines()):
                    if words[:2] == ["study", "serve"]:
                        take_part(words[2], rate)
                    else:
                        state["last"] = cli(*words, *extra)
                        assert state["last"].status == 0, state["last"].err
        return state

    return run


def take_part(folder, rate):
    with Server(folder) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        for _ in range(2):
            Visitor(client).play(lambda step: {"rating": rate(step)})


def test_the_search_ends_on_a_palette_that_fits_the_brief(follow):
    state = follow("Search for a favourite")
    calmness = Palette(state["favorite"]).scores("calm")[0].score
    assert calmness > Palette(["red", "black", "orange"]).scores("calm")[0].score + 0.2


def test_a_model_learns_what_the_raters_felt(follow):
    def rate(step):
        red, _, blue = parse_color(step["color"])
        return 5 if (red > blue) == ("cosy" in str(step)) else 1

    reading = follow("Collect colour ratings", rate)["last"].json
    scores = {emotion["word"]: emotion["score"] for emotion in reading["emotions"]}
    assert scores["cosy"] > scores["fresh"] + 0.4


def test_an_evolved_vocabulary_tells_a_paintings_colours_apart(follow):
    state = follow("Evolve colour words", kinds=["python"])
    assert state["words"]["term"].nunique() >= 4


def test_a_survey_language_names_a_palette(follow, reference_data):
    data = ["--data", reference_data / "naming" / "wcs"]
    names = follow("Evolve colour words", extra=data, kinds=["sh"])["last"].json["colors"]
    assert len({row["term"] for row in names[:3]}) == 3  # white, black and red


def test_matched_sets_run_as_a_counterbalanced_study(follow):
    follow("Choose matched sets", lambda step: 3)
    sets = read_table("space/classes.csv")
    trials = read_table("trials.csv")[["participant", "file", "context"]].merge(sets)
    assert (
        trials.groupby(["participant", "context", "class_blank_space"]).size().tolist() == [2] * 8
    )
