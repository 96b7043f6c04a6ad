"""`predict fit` and `predict apply`, their model files and their report."""

import json
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from chromind import ChromindError, palette, report
from chromind.features import MeasureSettings, measure
from chromind.palette.emotion.model_files import SHIPPED_MODEL
from chromind.predict import apply, fit, load_model


@pytest.fixture
def files(study, tmp_path):
    data = study(context=0.6, subject=0.5)
    data.erp = data.erp.rename(columns={"p300_uv": "<img src=x onerror=alert(1)> $_uv"})
    for name in ("features", "erp", "trials"):
        getattr(data, name).to_csv(tmp_path / f"{name}.csv", index=False)
    return [tmp_path / f"{name}.csv" for name in ("features", "erp", "trials")]


def test_a_saved_model_measures_new_pictures_as_it_measured_its_own(cli, tmp_path):
    rng = np.random.default_rng(0)
    for folder, levels in {"old": np.linspace(20, 220, 24), "new": [40, 200]}.items():
        (tmp_path / folder).mkdir()
        for level in levels:
            pixels = (level + rng.integers(30, size=(24, 24))).astype(np.uint8)
            Image.fromarray(pixels).save(tmp_path / folder / f"{level:03.0f}.png")
    settings = MeasureSettings(("tone", "composition"), min_cell_px=9)
    features = measure(tmp_path / "old", settings=settings).table
    ratings = pd.DataFrame({"file": features["file"], "liking": np.linspace(1, 5, 24)})
    model = fit([features, ratings], "liking", folds=3).model
    model.save(tmp_path / "model.json")
    (tmp_path / "new" / "broken.png").write_text("no picture")

    outcome = cli("predict", "apply", tmp_path / "model.json", tmp_path / "new", "--json")
    assert outcome.status == 1 and "broken.png" in outcome.err
    scored = pd.DataFrame(json.loads(outcome.out)["predictions"])
    assert list(scored["prediction"]) == pytest.approx([1.4, 4.6], abs=0.5)
    expected = apply(model, measure(tmp_path / "new", settings=settings).table).table
    pd.testing.assert_frame_equal(scored, expected)
    image = Image.open(tmp_path / "new" / "040.png")
    given = apply(model, [image, np.asarray(image.convert("RGB"))]).table["prediction"]
    assert list(given) == pytest.approx([expected["prediction"][0]] * 2)
    with pytest.raises(ChromindError, match="was measured with"):
        apply(model, measure(tmp_path / "new", "tone,composition").table)


@pytest.mark.parametrize("classify", [False, True])
def test_a_model_of_trials_scores_trials_or_the_pictures_alone(files, tmp_path, classify):
    model = fit(files, "rating", classify=classify, folds=2).model
    model.save(tmp_path / "model")
    column = "probability" if classify else "prediction"
    trials = apply(tmp_path / "model", files[:2]).table
    pd.testing.assert_frame_equal(trials, apply(model, files[:2]).table)
    assert trials[column].corr(pd.read_csv(files[2])["rating"]) > 0.8
    alone = apply(tmp_path / "model", files[0])
    assert alone.table[column].corr(pd.read_csv(files[0])["a"]) > 0.8
    assert "picture alone" in alone.remarks[0]
    with pytest.raises(ChromindError, match="The model needs b"):
        apply(model, pd.read_csv(files[0]).drop(columns="b"))
    with pytest.raises(ChromindError, match="never seen context 'street'"):
        apply(model, [files[0], pd.read_csv(files[1]).assign(context="street")])
    with pytest.raises(ChromindError, match="cannot measure pictures"):
        apply(model, tmp_path)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-20], "not a whole Chromind model"),
        (lambda text: text.replace('"version":2', '"version":3'), "format version 3"),
        (lambda text: text.replace('"intercept":', '"intercept":1'), "damaged"),
    ],
)
def test_a_spoilt_model_file_is_refused(study, tmp_path, spoil, message):
    data, path = study(), tmp_path / "model.json"
    fit([data.features, data.means], "beauty_mean", folds=2).model.save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(ChromindError, match=message):
        load_model(path)


def test_fit_prints_its_scores_and_predictors_and_spares_its_inputs(cli, files, tmp_path):
    command = ["predict", "fit", *files, "--target", "rating", "--folds", 3]
    found = cli(*command, "--json", "-o", tmp_path / "out.csv").json
    table = pd.read_csv(tmp_path / "out.csv")
    assert found["r"] == pytest.approx(table["observed"].corr(table["prediction"]))
    assert len(found["predictors"]) == 6 and {"a", "context"} < set(found["predictors"])
    text = cli(*command).out
    assert f"{found['r']:.3f}" in text and "features: a, b, c, d" in text and "ceiling" in text
    outcome = cli(*command, "-o", files[0])
    assert outcome.status == 2 and "a" in pd.read_csv(files[0])


@pytest.mark.parametrize(("options", "figures"), [(["--compare"], 7), (["--classify"], 6)])
def test_the_report_shows_the_scores_and_figures(cli, files, page, tmp_path, options, figures):
    report = tmp_path / "report.html"
    command = ["predict", "fit", *files, "--target", "rating", "--folds", 2, *options]
    found = cli(*command, "--report", report, "--json").json
    page.goto(report.as_uri())
    assert page.inner_text(".stat strong") == f"{found.get('r') or found['accuracy']:.3f}"
    widths = page.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth)")
    assert len(widths) == figures and min(widths) > 100
    assert "<img src=x" in page.inner_text("main")


def test_a_row_with_no_values_gets_no_score(study):
    data = study()
    model = fit([data.features, data.means], "beauty_mean", folds=2).model
    new = data.features.head(3).copy()
    new.loc[0, list("abcd")] = new.loc[1, "a"] = np.nan
    result = apply(model, new)
    assert result.table["file"].tolist() == ["001.png", "002.png"]
    assert result.failures == ["table 1: left out 1 row with no values (000.png)."]
    with pytest.raises(ChromindError, match="empty in every row"):
        apply(model, new.head(1))


def test_a_model_refuses_a_palette_model_that_has_changed(tmp_path):
    path, shipped = tmp_path / "colors.json", copy(palette.load_model(SHIPPED_MODEL))
    palette.save_model(shipped, path)
    for level in range(12):
        Image.new("RGB", (16, 16), (20 * level, 90, 200)).save(tmp_path / f"{level:02}.png")
    settings = MeasureSettings("palette", palette_model=path)
    features = measure(tmp_path, settings=settings, jobs=1).table
    model = fit([features, features[["file"]].assign(rating=range(12))], folds=2).model
    assert not any("no record" in remark for remark in apply(model, tmp_path, jobs=1).remarks)

    shipped.weights = -shipped.weights
    palette.save_model(shipped, path)
    with pytest.raises(ChromindError, match="has changed"):
        apply(model, tmp_path, jobs=1)
    changed = measure(tmp_path, settings=settings, jobs=1).table
    with pytest.raises(ChromindError, match="was measured with"):
        apply(model, changed)
    released = replace(model, measured_with={"table 1": settings.to_text()})
    assert "no record of the content" in apply(released, changed).remarks[0]


def test_plots_draw_in_the_axes_that_they_are_given(study):
    data = study(context=0.5)
    result = fit([data.features, data.trials], compare=True, importance=True, folds=2)
    for name in ("predicted", "predicted_means", "grid", "importance", "comparison"):
        ax = Figure().subplots()
        assert getattr(report, f"plot_{name}")(result, ax=ax) is ax.figure and ax.has_data()
