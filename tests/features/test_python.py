"""`measure` and `PictureFeatures` on what a Python user has in hand."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from chromind import ChromindError, MeasureSettings, cluster, match_sets, measure
from chromind.features import PictureFeatures, list_features
from chromind.palette import save_model, train_from_table

LEVELS = np.arange(20, 200, 10)
STACK = (LEVELS[:, None, None, None] + np.indices((12, 10, 3)).sum(0)).astype(np.uint8)


def test_every_item_has_its_row_whatever_its_kind(tmp_path):
    path, image = tmp_path / "a.png", Image.fromarray(STACK[0])
    image.save(path)
    result = measure([path, STACK[1], image, str(path), STACK[0] / 255, image], "tone")
    names = ["a.png", "picture_1", "picture_2", "a.png", "picture_4", "picture_2"]
    assert result.table["file"].tolist() == names
    means = result.table["tone_mean"]
    np.testing.assert_allclose(means - means[0], [0, 10, 0, 0, 0, 0], atol=0.01)
    assert "6 pictures" in repr(result)


def test_one_array_a_stack_and_a_dict():
    assert len(measure(STACK[0], "tone").table) == 1
    assert len(measure(STACK[:4], ["tone"]).table) == 4
    assert len(measure(STACK[..., 0], "tone").table) == len(STACK)
    assert measure({"dark": STACK[0]}, "tone").table["file"].tolist() == ["dark"]


@pytest.mark.parametrize(
    "given", [None, 3, [], [STACK[0], 300.0 * STACK[0]], pd.DataFrame(np.eye(2))]
)
def test_what_is_no_picture_is_refused(given):
    with pytest.raises(ChromindError):
        measure(given, "tone")


@pytest.mark.parametrize(
    "option",
    [{"min_cell_px": 0}, {"gabor_angles_deg": "x"}, {"features": 3}, {"ignore_profiles": 7}],
)
def test_a_wrong_setting_is_named(option):
    with pytest.raises(ChromindError, match=next(iter(option))):
        MeasureSettings(**option)


def test_a_measurement_or_an_array_can_be_clustered_and_matched():
    result = measure(STACK, "tone")
    assert match_sets(result, "tone_mean", 2).table["class_tone_mean"].tolist() == [1, 1, 2, 2]
    found = cluster(result.table, classes=2)
    assert found.solutions[0].continuous == ["tone_mean"]  # the rest differ by rounding alone
    expected = found.table["class"]
    for given in (result, result.table["tone_mean"].to_numpy()):
        assert cluster(given, classes=2).table["class"].equals(expected)


def test_a_pipeline_finds_a_planted_effect_in_grouped_folds():
    pipeline = make_pipeline(PictureFeatures("tone", jobs=1), StandardScaler(), Ridge(0.01))
    groups = np.tile(np.arange(len(STACK)), 2)
    pictures, folds = [STACK[i] for i in groups], GroupKFold(3)
    scores = cross_val_score(clone(pipeline), pictures, LEVELS[groups], groups=groups, cv=folds)
    assert scores.min() > 0.95


def test_the_transformer_names_its_columns_and_keeps_its_rows(tmp_path):
    Image.fromarray(STACK[0]).save(tmp_path / "a.png")
    table = pd.DataFrame({"file": [tmp_path / "a.png"] * 2}, index=[7, 3])
    step = pickle.loads(pickle.dumps(PictureFeatures("tone,palette").fit(None)))
    joined = make_column_transformer((step, ["file"]), verbose_feature_names_out=False)
    values = joined.set_output(transform="pandas").fit_transform(table)
    names = [name for name in list_features("tone,palette")["name"] if "_color_" not in name]
    assert (list(values), list(values.index)) == (names, [7, 3])
    (tmp_path / "b.png").touch()
    with pytest.raises(ChromindError, match=r"b\.png: it is empty"):
        step.transform(sorted(tmp_path.iterdir()))
    with pytest.raises(ChromindError, match="is a folder"):
        step.transform([tmp_path])


def test_a_retrained_palette_model_is_neither_mixed_in_nor_taken_for_the_old(tmp_path):
    def train(sign):
        colors = np.random.default_rng(0).integers(256, size=(40, 3))
        ratings = {"hex": ["#" + bytes(c.tolist()).hex() for c in colors]}
        ratings["word"] = "happy"
        ratings["rating"] = 0.5 + sign * (colors[:, 1] / 255 - 0.5)
        save_model(train_from_table(pd.DataFrame(ratings)).model, tmp_path / "model.json")

    def interrupt(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    paths = [tmp_path / f"{index}.png" for index in range(3)]
    for path, pixels in zip(paths, STACK, strict=False):
        Image.fromarray(pixels).save(path)
    settings = MeasureSettings("palette", palette_model=tmp_path / "model.json")
    train(1)
    old = measure(paths, settings=settings)
    recorded = MeasureSettings.from_text(old.table["measured_with"][0])
    with pytest.raises(KeyboardInterrupt):
        measure(paths, settings=settings, jobs=1, progress=interrupt)
    train(-1)
    new = measure(paths, settings=settings)
    assert new.resumed == 0
    assert (new.table["palette_happy"] > old.table["palette_happy"]).all()
    with pytest.raises(ChromindError, match=r"model\.json has changed"):
        measure(paths, settings=recorded)
    assert not recorded.same_method(new.settings)
    assert recorded.same_method(settings)  # a record from before contents were recorded
    assert recorded.same_method(replace(recorded, palette_model="moved.json"))
