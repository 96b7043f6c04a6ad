"""A whole simulated study, through the command and on into the statistics."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from planted_gaze import GEOMETRY

from chromind import ChromindError
from chromind.gaze import analyze_gaze_study, simulate_gaze_study
from chromind.report import gaze_study_report, plot_heat_map

SCREEN = {"screen_cm": "52.8x29.7", "distance_cm": 60}
OPTIONS = ("--screen-cm", "52.8x29.7", "--distance-cm", "60")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return simulate_gaze_study(tmp_path_factory.mktemp("gaze") / "study", participants=6)


@pytest.fixture(scope="module")
def study(folder):
    pictures = {"pictures": folder / "pictures", "areas": folder / "areas.csv"}
    return analyze_gaze_study(folder / "recordings", **SCREEN, **pictures)


def test_every_table_names_the_person_the_picture_and_the_task(study):
    for name in ("fixations", "saccades", "blinks", "trials", "dwell", "transitions", "quality"):
        assert getattr(study, name)[["participant", "stimulus", "task"]].notna().all(axis=None)
    assert (len(study.trials), len(study.participants), len(study.pictures)) == (144, 6, 24)
    assert study.saccades.groupby(["participant", "trial"])["from_onset_ms"].min().median() == (
        pytest.approx(220, abs=15)
    )


def test_the_heat_map_peaks_on_the_disc_that_draws_most(study, folder):
    on_disc = study.dwell[study.dwell["area"] == "disc"]
    name = on_disc.groupby("stimulus")["share"].mean().idxmax()
    disc = pd.read_csv(folder / "areas.csv").set_index(["stimulus", "area"]).loc[name, "disc"]
    grid = study.heat_map(name)
    down, across = (np.array(np.unravel_index(grid.argmax(), grid.shape)) + 0.5) / len(grid)
    assert (600 * across, 450 * down) == pytest.approx((disc.left + 60, disc.top + 60), abs=20)
    assert plot_heat_map(study, name).axes[0].yaxis_inverted()
    assert (study.pictures["agreement"] > study.pictures["agreement_by_chance"]).all()


def test_the_tables_go_as_they_are_into_mixed_and_predict(cli, study, folder, tmp_path):
    study.save(tmp_path)
    formula = "share ~ task + (1|participant) + (1|stimulus)"
    options = ("--where", "area=disc", "--formula", formula, "-o", tmp_path / "terms.csv")
    assert not cli("mixed", tmp_path / "dwell.csv", *options).status
    memorize = pd.read_csv(tmp_path / "terms.csv").iloc[1]
    assert (memorize["estimate"], memorize["p"]) == pytest.approx((-0.17, 0), abs=0.08)
    options = (folder / "ratings.csv", "--where", "area=disc", "--folds", "3", "--json")
    assert cli("predict", "fit", tmp_path / "dwell.csv", *options).json["r"] > 0.3


def test_a_bad_file_is_named_and_the_others_finish(cli, folder, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(folder / "recordings/p01.asc", tmp_path / "in")
    (tmp_path / "in/p01.edf").write_text("SR_RESEARCH")
    (tmp_path / "in/p02.asc").write_text("** CONVERTED FROM\nMSG 1 crash")
    outputs = ("--tables", tmp_path / "in/out", "--report", tmp_path / "page.html")
    for _ in range(2):  # and its own output is no recording
        outcome = cli("gaze", "fixations", tmp_path / "in", *OPTIONS, *outputs, "--json")
        assert outcome.status == 1
        assert [each["file"] for each in json.loads(outcome.out)["failures"]] == ["p02.asc"]
    assert len(pd.read_csv(tmp_path / "in/out/trials.csv")) == 24
    assert "p02.asc: this EyeLink file has no samples" in (tmp_path / "page.html").read_text(
        "utf-8"
    )
    assert cli("gaze", "fixations", tmp_path / "in").status == 2


def test_choosing_people_and_trials(study, folder):
    where = ["participant=p02", "task=enjoy"]
    chosen = analyze_gaze_study(folder / "recordings", **SCREEN, where=where, max_lost=0.02)
    own = study.quality.query("participant == 'p02' and task == 'enjoy'")
    assert (len(chosen.quality), chosen.failures) == (12, {})
    assert chosen.trials["trial"].tolist() == own.query("lost_share <= 0.02")["trial"].tolist()


def test_entropy_and_agreement_have_their_known_values(tmp_path):
    """One fixation is a Gaussian of 1 degree, and two far apart have one bit more."""
    places = {"<b>same": [(960, 540)] * 2, "apart": [(500, 540), (1400, 540)]}
    for person in range(2):
        rows = [
            pd.DataFrame({"time": np.arange(0, 500, 4), "stimulus": name, "x": x, "y": y})
            for name, own in places.items()
            for x, y in [own[person]]
        ]
        pd.concat(rows).to_csv(tmp_path / f"{person}.csv", index=False)
    study = analyze_gaze_study(tmp_path, **GEOMETRY)
    same, apart = study.pictures.to_dict("records")
    degree_px = 1920 / 509 * 650 * np.radians(1)
    bits = np.log2(2 * np.pi * np.e * (64 * degree_px / 1920) * (64 * degree_px / 1080))
    assert (same["entropy_bits"], apart["entropy_bits"]) == pytest.approx(
        (bits, bits + 1), abs=0.01
    )
    assert (same["agreement"], apart["agreement"]) == pytest.approx((1, 0), abs=0.02)
    gaze_study_report(study, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;same" in page
    assert "<b>same" not in page


def test_the_simulation_replaces_nothing(folder):
    with pytest.raises(ChromindError, match="not empty"):
        simulate_gaze_study(folder)
