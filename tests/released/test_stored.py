"""What release e295ee3 stored opens whole. `test_numbers.py` also puts each file to work."""

import json
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from served_study import TOKEN, Visitor

from chromind import evolve, palette, predict, study
from chromind.web.study import study_app

pytestmark = pytest.mark.usefixtures("released")


def stored(name):
    return json.loads(Path(name).read_bytes())


def assert_within(then, now):
    """Everything that was there is there still. There may be more keys."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_within(value, now[key])
    elif isinstance(then, list):
        for pair in zip(then, now, strict=True):
            assert_within(*pair)
    else:
        assert now == pytest.approx(then)


@pytest.mark.parametrize(
    ("name", "source"),
    [("rating", "features.csv"), ("class", "features.csv"), ("picture", "pictures")],
)
def test_a_rating_model_opens_and_can_be_saved_again(name, source):
    then = stored(f"{name}_model.json")["model"]
    model = predict.load_model(f"{name}_model.json")
    assert (model.target, list(model.cutoffs or [])) == (then["target"], then["cutoffs"] or [])
    assert len(model.predictors) == len(then["predictors"])
    assert model.measured_with.keys() == then["measured_with"].keys()
    assert (model.for_pictures is None) == (then["for_pictures"] is None)
    assert "Fit it again" in " ".join(predict.apply(model, source, jobs=1).remarks)
    model.save("again.json")
    pd.testing.assert_frame_equal(
        predict.apply("again.json", source, jobs=1).table,
        predict.apply(model, source, jobs=1).table,
    )


@pytest.mark.parametrize("name", ["palette_ratings.json", "palette_neighbors.json"])
def test_a_palette_model_loses_nothing(name):
    palette.save_model(palette.load_model(name), "again.json")
    then = stored(name)
    del then["version"]
    assert_within(then, stored("again.json"))


@pytest.mark.parametrize("name", ["BayesianSearch", "GeneticSearch"])
def test_a_search_goes_on_from_its_record(name):
    then = stored("searches.json")[name]
    search = getattr(evolve, name)(evolve.rectangle_space(), screens=6, rng=0)
    search.restore(then["record"])
    assert search.answered == 3
    assert_within(then["favorite"], search.favorite())
    trials = [*then["record"], then["next"]]
    for trial in trials:
        del trial["format"]
    assert_within(trials, [*search.record(), search.ask().to_record()])


@pytest.mark.parametrize("name", ["kandinsky", "search", "rating"])
def test_a_study_file_means_what_it_meant(name):
    then = stored("studies.json")["settings"][name]
    del then["format"]
    assert_within(then, study.open_study(name).settings.model_dump(mode="json"))


@pytest.mark.parametrize("name", ["search", "rating"])
def test_a_database_gives_every_cell_of_its_export(name):
    assert study.export_study(name, "again").withdrawn == 1
    tables = [path for path in Path(name, "export").rglob("*.?sv") if path.stem != "dictionary"]
    assert len(tables) > 6
    for path in tables:
        separator = "," if path.suffix == ".csv" else "\t"
        then = pd.read_csv(path, sep=separator)
        now = pd.read_csv("again" / path.relative_to(Path(name, "export")), sep=separator)
        pd.testing.assert_frame_equal(now[then.columns], then, obj=str(path), rtol=1e-12)


def test_a_study_still_opens_with_drawings_beside_its_pictures():
    for name in ("a.svg", "a.psd"):
        Path("rating/pictures", name).write_text("<svg/>")
    with study.run_study("rating") as runner:  # which refuses stimuli that have changed
        assert len(runner.overview()["participants"]) > 1


@pytest.mark.parametrize(("name", "answer"), [("search", "choice"), ("rating", "rating")])
def test_a_participant_goes_on_where_they_stopped(name, answer):
    then = stored("studies.json")["unfinished"][name]
    with study_app(name, TOKEN) as app, TestClient(app, base_url="http://127.0.0.1") as client:
        visitor = Visitor(client, prolific_id="newcomer")
        visitor.key = then["key"]
        assert_within(then["step"], visitor.state()["step"])
        assert visitor.play(lambda _: {answer: 2})["step"] is None


@pytest.mark.parametrize("name", ["search", "rating"])
def test_an_export_is_replaced_whole_after_a_withdrawal(name):
    folder = Path(name, "export")
    assert list(folder.rglob("*p002*"))
    study.withdraw_participant(name, "p002")
    study.export_study(name)
    assert not list(folder.rglob("*p002*"))
    assert not any(b"p002" in path.read_bytes() for path in folder.rglob("*.?sv"))


def test_a_simulation_keeps_its_screens_and_its_plan():
    analysis = study.analyze_study("search", simulated=True)
    screens = pd.read_parquet("search/simulated/screens.parquet")
    assert analysis.counts["participants"] == screens["participant"].nunique() == 2
    assert analysis.counts["screens"] == len(screens.groupby(["participant", "run", "screen"]))
    plan = json.loads(json.dumps(vars(analysis.plan), default=vars))
    assert_within(stored("search/simulated/simulation.json")["plan"], plan)
