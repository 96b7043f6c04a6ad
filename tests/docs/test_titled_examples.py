"""Titled examples, run from their pages with simulated files, people and trackers."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from manual import commands, titled
from own_network import in_own_network
from played_study import take_part
from served_study import Visitor
from simulated_trackers import OpenGazeServer

from chromind import draw_examples, erp, naming, study


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Run a block's commands in an empty folder, and give what they printed."""
    monkeypatch.chdir(tmp_path)

    def run(*lines):
        outcomes = [cli(*words) for words in lines]
        assert not any(each.status for each in outcomes), outcomes
        return "".join(each.out for each in outcomes)

    return run


@contextmanager
def serving(words):
    """A client of the first link that a server prints. Ctrl+C must then stop the server."""
    command = [sys.executable, "-u", "-m", "chromind", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(found for line in server.stdout if (found := re.search(r"http\S+", line)))
            origin = link[0].partition("?")[0]
            with httpx.Client(base_url=origin, trust_env=False, timeout=120) as client:
                assert "<html" in client.get(link[0], follow_redirects=True).raise_for_status().text
                yield client
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


def rate(client):
    Visitor(client).play(lambda step: {"rating": 1 + step["number"] % 5})


@in_own_network  # so that the usual port is free
@pytest.mark.parametrize("page", ["serving.md", "tutorials/study.md"])
def test_a_pilot_and_then_a_study_are_served(page, follow):
    study.init_study("art", "rating")
    pilot, real, *rest = commands(titled(page)[0])
    with serving(pilot) as client:
        rate(client)
    with serving(real) as client:
        rate(client)
        follow(*rest)
    assert Path("art/earlier/pilot-1/study.sqlite").is_file()
    study.export_study("art")
    assert len(pd.read_csv("art/export/participants.csv")) == 1


def test_the_lab_is_served(follow, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")  # a program that opens nothing
    with serving(*commands(titled("lab.md")[0])) as client:
        assert "Palettes" in client.get("/").text


def test_the_commands_behind_the_labs_table(follow):
    draw_examples("FOLDER", 10)
    follow(*commands(titled("lab.md")[1]))
    assert len(pd.read_csv("pictures.csv")) == 10


@pytest.fixture
def downloaded(reference_data, tmp_path, monkeypatch):
    """A cache that has the survey, as after its download."""
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path / "cache"))
    shutil.copytree(reference_data / "naming/wcs", tmp_path / "cache")


@pytest.mark.usefixtures("downloaded")
def test_naming_is_scored_beside_the_survey(follow):
    runs = naming.run_ensemble(naming.Belpaeme(games=5000), 2, rng=0).naming_table()
    runs.to_csv("words.csv", index=False)
    naming.load_survey().speaker("Culina", 1).to_csv("answers.csv", index=False)
    for page in ("naming-scores.md", "naming-models.md", "tutorials/naming.md"):
        follow(*commands(*titled(page)))
    assert len(pd.read_csv("languages.csv")) == 110
    assert pd.read_csv("scores.csv")["nearest_gnid"].between(0, 0.5).all()


@pytest.mark.usefixtures("downloaded")
def test_a_naming_study_is_reported_and_scored(follow):
    study.init_study("words", "naming")
    with study.run_study("words") as runner:
        for _ in range(5):
            take_part(runner, lambda step: {"rating": ("dark", "light")[step["color"] > "#8"]})
    assert "efficiency_loss" in follow(*commands(*titled("naming-studies.md")))


def test_eeg_goes_from_recordings_to_a_model_of_ratings(follow):
    pytest.importorskip("mne")
    rng = np.random.default_rng(0)
    pictures = pd.DataFrame({"file": [f"{n}.png" for n in range(40)], "tone_mean": rng.random(40)})
    pictures.to_csv("features.csv", index=False)
    trials = pd.concat(
        pd.DataFrame(
            {
                "participant": f"s{person:02}",
                "file": rng.permutation(pictures["file"]),
                "marker": range(1, 41),
                "onset_s": rng.uniform(2, 3, 40).cumsum(),
                "context": rng.permutation(["genuine", "fake"] * 20),
                "rating": rng.integers(1, 6, 40),
            }
        )
        for person in range(1, 5)
    )
    classes = pictures[["file"]].assign(class_tone=1 + (pictures["tone_mean"] > 0.5))
    erp.simulate_recordings("made", trials, classes, rate_hz=100, noise_uv=3)
    for name in ("eeg", "trials.csv", "classes.csv"):
        Path("made", name).rename(name)
    printed = [follow(*commands(block)) for block in titled("erp.md")]
    assert "participants included" in printed[0]
    assert "object" in printed[2]


@in_own_network  # the examples use the tracker's usual port, and liblsl broadcasts
def test_a_tracker_is_read_and_checked_and_markers_are_sent(capsys):
    pytest.importorskip("pylsl")
    reading, checking, marking = titled("trackers.md")
    looking = [(0.5, 0.5)]

    def show_target(x_px, y_px):
        looking.append((x_px / 1920, y_px / 1080))

    variables = {"show_target": show_target}
    with OpenGazeServer(lambda _: looking[-1], port=4242):
        exec(reading, variables)
        assert "960" in capsys.readouterr().out
        exec(checking, variables)
    assert variables["accuracy"].mean_error_deg < 0.1
    exec(marking, variables)
