import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

from chromind import ChromindError, Palette
from chromind.color import lch_to_lab, oklch_to_srgb, srgb_to_oklch
from chromind.palette import color_scales, list_words, load_model, pair_harmony
from chromind.palette.emotion.association import SHIPPED_CALIBRATION
from chromind.palette.emotion.kernel import DEFAULT_RIDGE, Ridge
from chromind.palette.emotion.model_files import SHIPPED_MODEL
from chromind.palette.emotion.models import reference_colors
from chromind.palette.emotion.vocabulary import data_rows

EMOTIONS = ["happy", "sad", "angry", "fearful", "disgust", "love", "peace", "comfort"]


def test_left_out_predictions_match_refitting_with_scikit_learn():
    rng = np.random.default_rng(1)
    lab, ratings = rng.choice(reference_colors(), 20), rng.random(20)
    features = np.column_stack([lab, np.hypot(lab[:, 1], lab[:, 2])]) / [60, 45, 45, 60]
    expected = []
    for keep in ~np.eye(20, dtype=bool):
        mean = ratings[keep].mean()
        fit = KernelRidge(0.05, kernel="rbf", gamma=0.5).fit(features[keep], ratings[keep] - mean)
        expected.append(fit.predict(features[~keep])[0] + mean)
    assert Ridge(lab).fit(ratings[:, None], [0.05]).left_out[:, 0] == pytest.approx(expected)


def test_accuracy_leaving_one_colour_out(reference_data):
    lab = pd.read_csv(reference_data / "emotion/uw71_colours.csv")[["L", "a", "b"]].to_numpy()
    people = pd.read_csv(reference_data / "emotion/uw71_ratings.csv", index_col=0).loc[EMOTIONS]
    left_out = Ridge(lab).fit(people.T.to_numpy(), [DEFAULT_RIDGE]).left_out
    assert np.corrcoef(left_out.T, people).diagonal(8).mean() >= 0.94


def test_accuracy_on_another_study(reference_data):
    study = pd.read_csv(reference_data / "emotion/bcp37_means.csv")
    scores = load_model().score(study[["L", "a", "b"]].to_numpy(), EMOTIONS[:3])
    assert np.corrcoef(scores.T, study[["Happy", "Sad", "Angry"]].T).diagonal(3).min() >= 0.89


def test_the_script_makes_the_shipped_model(reference_data, tmp_path):
    script = runpy.run_path(Path(__file__).parents[3] / "scripts/fit_palette_model.py")
    script["main"](reference_data / "emotion", tmp_path)
    made, shipped = load_model(tmp_path / SHIPPED_MODEL.name), load_model(SHIPPED_MODEL)
    assert made.words == shipped.words
    assert made.weights == pytest.approx(shipped.weights, abs=2e-6)
    made, shipped = (
        json.loads(path.read_bytes())
        for path in (tmp_path / SHIPPED_CALIBRATION.name, SHIPPED_CALIBRATION)
    )
    assert all(np.allclose(made[name], shipped[name], atol=2e-5) for name in shipped)


def test_the_vocabulary():
    words = list_words()
    assert (words["basis"] == "rated").sum() == 70
    assert (words["kind"] == "feeling").sum() >= 250
    rows = data_rows("feelings.csv") + data_rows("characters.csv")
    listed = pd.Series([word for row in rows for word in [row["word"], *row["also"].split()]])
    assert not listed[listed.duplicated()].tolist()
    rated = set(words["word"][words["basis"] == "rated"])
    assert not rated & {word for row in rows for word in row["also"].split()}
    assert all(len(row.get("mix", "").split()) <= 4 for row in rows)


def test_a_form_of_a_rated_word_scores_the_same_but_is_not_called_rated():
    angry, anger = Palette("red").scores(["angry", " Anger"])
    assert (angry.basis, anger.basis) == ("rated", "estimated")
    assert angry.score == pytest.approx(anger.score, abs=2e-4)


@pytest.mark.parametrize(
    ("word", "color"),
    [
        ("joy", "gold"),
        ("calm", "skyblue"),
        ("envy", "green"),
        ("rage", "red"),
        ("grief", "black"),
        ("trustworthy", "skyblue"),
        ("jealous", "green"),
    ],
)
def test_estimated_words_favour_their_conventional_colours(word, color):
    rivals = ["gold", "skyblue", "green", "red", "black", "purple", "saddlebrown"]
    assert max(rivals, key=lambda each: Palette(each).scores(word)[0].score) == color


@pytest.mark.parametrize("word", ["royal", "magical", "spiritual", "enchanted", "urgent"])
def test_words_made_from_fruit_do_not_take_on_its_green(word):
    green, average = (
        load_model().score(lab, [word]).mean()
        for lab in (Palette(["#30b030", "#0a5a20"]).lab, reference_colors())
    )
    assert green < average


def test_an_unknown_word_gets_suggestions(wordnet):
    with pytest.raises(ChromindError, match="Did you mean trustworthy"):
        Palette("red").scores("trustworty")
    with pytest.raises(ChromindError, match=r"Did you mean .*calm"):
        Palette("red").scores("unagitated")
    with pytest.raises(ChromindError, match="does not know the word 'not'"):
        Palette("red").scores("not happy")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not a whole palette model"),
        ({"means": [1]}, "damaged"),
        ({"anchors": 3}, "damaged"),
        ({"kind": "neighbors", "k": 1, "labels": [99] * 71}, "damaged"),
    ],
)
def test_bad_model_files(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(SHIPPED_MODEL.read_bytes()) | change))
    with pytest.raises(ChromindError, match=message):
        load_model(tmp_path / "m.json")


def test_the_scales_against_values_worked_from_their_formulae():
    scales = color_scales(lch_to_lab([60, 50, 50]))
    assert scales["heat"] == pytest.approx(0.815, abs=1e-3)
    assert scales["weight"] == pytest.approx(0.089, abs=1e-3)
    assert color_scales(np.array([50.0, 3, 17]))["activity"] == pytest.approx(-2.1)
    one_deviation_lighter = color_scales(lch_to_lab([59.4 + 22.5, 50.2, 0]))
    assert [one_deviation_lighter[name] for name in ("pleasure", "arousal", "dominance")] == (
        pytest.approx([0.69, -0.31, -0.76])
    )
    # HC 0.392, HL 0.280 + 0.290, and the hue effect 0.080 for each.
    dark, light = lch_to_lab([[[36.9, 30, 270]], [[96.9, 30, 270]]])
    assert pair_harmony(dark, light) == pytest.approx(1.122, abs=1e-3)


def test_oklch_against_the_css_values_for_red_and_back():
    assert srgb_to_oklch(np.array([1.0, 0, 0])) == pytest.approx([62.8, 25.77, 29.23], abs=0.01)
    srgb = np.random.default_rng(0).integers(256, size=(500, 3)) / 255
    assert oklch_to_srgb(srgb_to_oklch(srgb)) == pytest.approx(srgb)
