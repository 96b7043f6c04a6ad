import io
import json
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from served_study import ADMIN, Visitor, edit_study, make_study

from chromind import read_table, write_table
from chromind.erp.readers.trials import read_design
from chromind.erp.settings import Trials
from chromind.report import plot_context_effect, plot_rating_spread
from chromind.study import analyze_ratings, export_study


@pytest.fixture(scope="module")
def rated(served, tmp_path_factory):
    """Eight simulated raters: Genuine adds a point, and so does a picture of class 2."""
    folder, rng = tmp_path_factory.mktemp("rated"), np.random.default_rng(0)
    make_study(folder, "rating", pictures=24, practice=2, classes='"classes.csv"')
    files = sorted(path.name for path in (folder / "pictures").iterdir())
    kinds = np.arange(24) // 2 % 2
    write_table(pd.DataFrame({"file": files, "class": kinds + 1}), folder / "classes.csv")

    def rate(noise, step):
        liking = 2.2 + (step["cue"] == "Genuine") + kinds[step["stimulus"] - 2]
        return {"rating": int(np.clip(round(liking + noise[step["stimulus"]]), 1, 5))}

    with served(folder) as client:
        # Noise goes by the picture, since the order of a person's trials has no fixed seed.
        for number, noise in enumerate(rng.normal(0, 0.6, (8, 26))):
            Visitor(client, prolific_id=f"=cmd|{number}").play(partial(rate, noise))
    export_study(folder)
    return folder


def test_the_trial_table_is_counterbalanced_and_feeds_the_erp_analysis(rated):
    trials = read_table(rated / "export/trials.csv")
    assert " ".join(trials) == (
        "participant trial block practice file context rating response_ms onset_s marker"
    )
    assert trials["trial"].tolist() == trials["marker"].tolist() == [*range(1, 27)] * 8
    read = read_design(Trials(table="export/trials.csv", classes="classes.csv"), rated).trials
    main = read[~read["practice"]]
    assert set(main.groupby(["file", "context"]).size()) == {4}
    assert set(main.groupby(["participant", "block", "context", "class"]).size()) == {2}
    assert main.groupby("participant")["file"].agg(tuple).nunique() == 8


def test_the_export_feeds_predict(rated, cli, tmp_path):
    features = read_table(rated / "classes.csv").rename(columns={"class": "tone_mean"})
    write_table(features, tmp_path / "features.csv")
    fit = ("predict", "fit", rated / "export/trials.csv", tmp_path / "features.csv")
    assert cli(*fit, "--target", "rating", "--jobs", 1, "--json").json["r"] > 0.5


def test_the_report_finds_the_planted_effects(rated, cli, page):
    result = cli("study", "report", rated, "--json").json
    trials = read_table(rated / "export/trials.csv").query("block > 0")
    means = trials.pivot_table("rating", "participant", "context")
    gains = (means["Genuine"] - means["Fake"]).to_numpy()
    # With two equal groups, the test is that of one group's gains against the other's losses.
    expected = stats.ttest_ind(gains[::2], -gains[1::2])
    context = next(row for row in result["context"]["effects"] if row["effect"] == "context")
    assert (context["F"], context["p"]) == pytest.approx((expected.statistic**2, expected.pvalue))
    assert abs(result["context"]["pairs"][0]["difference"]) == pytest.approx(gains.mean())
    assert gains.mean() == pytest.approx(1, abs=0.25)
    assert [row["effect"] for row in result["classes"] if row["p_adjusted"] < 0.01] == ["class"]
    page.goto((rated / "report.html").as_uri())
    assert "The cue changed the ratings" in page.inner_text(".findings")
    assert page.locator(".gallery img").count() == 24


def test_a_report_of_some_rows_says_so(rated, cli, tmp_path):
    where = ("--where", "participant!=P001,p002", "--where", "finished=true")
    page = tmp_path / "some.html"
    result = cli("study", "report", rated, *where, "--report", page, "--json").json
    trials = read_table(rated / "export/trials.csv").query("block > 0 and participant > 'p002'")
    means = trials.groupby("file")["rating"].mean()
    assert {row["file"]: row["mean"] for row in result["means"]} == pytest.approx(dict(means))
    assert result["participants"] == 6
    assert "Only the rows with participant!=P001,p002 and finished=true" in page.read_text()
    assert "p001" not in page.read_text()


def test_a_choice_of_rows_cannot_confound_cues_with_pictures(rated):
    one_group = analyze_ratings(rated, where={"group": 1})
    assert one_group.context is None
    assert "one in each counterbalancing group" in repr(one_group)
    one_cue = analyze_ratings(rated, where="context=fake")
    assert (one_cue.context, list(one_cue.context_means.index)) == (None, ["Fake"])
    assert one_cue.classes["effect"].tolist() == ["class"]


def test_the_figures_draw_on_given_axes(rated):
    figure, analysis = Figure(), analyze_ratings(rated)
    left, right = figure.subplots(1, 2)
    assert (
        plot_context_effect(analysis, ax=left) is plot_rating_spread(analysis, ax=right) is figure
    )
    assert left.lines[-1].get_ydata() == pytest.approx(analysis.context_means["mean"].to_numpy())
    assert sum(bar.get_height() for bar in right.patches) == pytest.approx(2)


def test_unequal_groups_do_not_turn_pictures_into_a_context_effect(served, rating, cli):
    rng = np.random.default_rng(0)
    with served(rating) as client:
        people = [Visitor(client) for _ in range(24)]
        for person in people[::2] + people[1:4:2]:  # one group mostly gives up
            person.play(
                lambda step: {"rating": 1 + step["stimulus"] % 2 * 3 + int(rng.integers(2))}
            )
    [pair] = cli("study", "report", rating, "--json").json["context"]["pairs"]
    assert abs(pair["difference"]) < 0.6  # the plain difference of means is about 2


def test_every_column_is_explained_and_text_stays_text(rated):
    export = rated / "export"
    explained = read_table(export / "dictionary.csv").groupby("table")["column"].agg(list)
    for path in export.glob("*.csv"):
        if path.stem != "dictionary":
            assert list(pd.read_csv(path)) == explained[path.stem]
        assert ("cmd|" in path.read_text()) == (path.stem == "prolific")
    assert "p001,'=cmd|0" in (export / "prolific.csv").read_text()


def test_bids_events(rated):
    bids = rated / "export/bids"
    path = bids / "sub-p002/beh/sub-p002_task-rating_events.tsv"
    events = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    assert list(events)[:4] == ["onset", "duration", "trial_type", "value"]
    assert (events != "").all(axis=None)
    assert set(events["duration"]) == {"2.0"}
    assert set(events) < set(json.loads((bids / "task-rating_events.json").read_text()))
    assert pd.read_csv(bids / "participants.tsv", sep="\t")["participant_id"][1] == "sub-p002"


def test_patches_feed_palette_train(served, tmp_path, cli):
    pictures_only = dict.fromkeys(("folder", "practice_folder", "cues", "grayscale"))
    grays = [f"#{level:02x}{level:02x}{level:02x}" for level in range(0, 256, 32)]
    make_study(tmp_path, "rating", 1, colors=grays, words=["light", "heavy"], **pictures_only)

    def rate(step):
        level = 1 + grays.index(step["color"]) * 4 // 7
        return {"rating": level if step["word"] == "light" else 6 - level}

    with served(tmp_path) as client:
        for _ in range(2):
            Visitor(client).play(rate)
    assert cli("study", "report", tmp_path, "--json").json["stimuli"] == 16
    assert cli("study", "export", tmp_path, "--json").json["rows"]["ratings"] == 32
    ratings, model = tmp_path / "export/ratings.csv", tmp_path / "model.json"
    assert list(read_table(ratings)) == ["participant", "color", "word", "rating"]
    assert cli("palette", "train", ratings, "--scale", 1, 5, "--save", model).status == 0
    assert (
        cli("palette", "read", "black", "--model", model, "--json").json["emotions"][0]["word"]
        == "heavy"
    )


@pytest.mark.parametrize("template", ["design", "rating"])
def test_a_study_with_no_trials_exports_and_spares_other_files(served, request, cli, template):
    folder = request.getfixturevalue(template)
    assert "no data yet" in cli("study", "export", folder).err
    with served(folder) as client:
        Visitor(client)
    assert cli("study", "export", folder, "--json").json["rows"]["trials"] == 0
    assert cli("study", "report", folder).status == 2
    (folder / "trials.csv").write_text("mine")
    assert "no export wrote" in cli("study", "export", folder, "--out", folder).err
    assert (folder / "trials.csv").read_text() == "mine"


def test_the_monitor_hands_out_the_export(served, design):
    with served(edit_study(design, evidence=["gaze"])) as client:
        Visitor(client).play(lambda _: {"dwell_ms": [100] * 8}, 2)
        archive = zipfile.ZipFile(
            io.BytesIO(client.get("/admin/export.zip", headers=ADMIN).content)
        )
    assert pd.read_csv(archive.open("screens.csv"))["evidence"].tolist() == ["pointer"] * 16


def test_the_data_of_a_search_outlive_its_pictures(served, tmp_path):
    make_study(tmp_path, "design", 3, space='"pictures"\nfolder = "pictures"')
    with served(tmp_path) as client:
        Visitor(client).play(lambda _: {"choice": 0}, 1)
    (tmp_path / "pictures").rename(tmp_path / "moved")
    shown = export_study(tmp_path).tables["screens"].iloc[:, -1]
    assert set(shown) == {path.name for path in (tmp_path / "moved").iterdir()}
