"""Pictures, measure, cluster, a simulated rating study, its recordings, erp and predict fit."""

import numpy as np
import pandas as pd
import pytest

from chromind.compositions import draw_examples
from chromind.erp import Effect, simulate_recordings

PEOPLE, PICTURES, PRACTICE = 8, 30, 2
EFFECTS = [
    Effect("context", -5, (200, 1000), ["Fpz", "Fp1", "Fp2"]),
    Effect("class_tone", 3, (200, 300), ["Oz"]),
    Effect("mood", 4, (500, 1000), ["Oz"]),
]


def rating_trials(features, planted, rng):
    """A table in the form that the rating study exports, with each trial's hidden `mood`.

    Ratings always follow the picture's tone. They follow context and mood only where planted.
    """
    tone = (features["tone_mean"] - features["tone_mean"].mean()) / features["tone_mean"].std()
    sessions = []
    for person in range(PEOPLE):
        order = np.r_[np.arange(PRACTICE), rng.permutation(2 * PICTURES)]
        count = np.arange(len(order))
        mood, response_ms = rng.normal(size=len(order)), rng.integers(400, 2500, len(order))
        liking = tone.to_numpy()[order // 2] + planted * (1.2 * (order % 2 - 0.5) + 0.8 * mood)
        columns = {
            "participant": f"sim{person + 1}",
            "trial": count + 1,
            "block": (count >= PRACTICE).astype(int),
            "practice": count < PRACTICE,
            "file": features["file"].to_numpy()[order // 2],
            "context": np.where(order % 2, "genuine", "fake"),
            "rating": np.rint(rng.normal(3 + 0.8 * liking, 0.5)).clip(1, 5).astype(int),
            "response_ms": response_ms,
            "onset_s": (3 + response_ms / 1000).cumsum(),
            "marker": 1 + (person * len(order) + count) % 200,
            "mood": mood,
        }
        sessions.append(pd.DataFrame(columns))
    return pd.concat(sessions, ignore_index=True)


@pytest.mark.usefixtures("mne")
def test_planted_effects_and_gains_are_found_and_absent_ones_are_not(cli, tmp_path):
    features, classes = tmp_path / "features.csv", tmp_path / "classes.csv"
    draw_examples(tmp_path / "pictures", PICTURES)
    assert not cli("measure", tmp_path / "pictures", "--features", "lin2024", "-o", features).status
    assert not cli("cluster", features, "--by-family", "--classes", 2, "-o", classes).status

    for planted in (True, False):
        folder, rng = tmp_path / f"planted-{planted}", np.random.default_rng(0)
        trials = rating_trials(pd.read_csv(features), planted, rng)
        analysis = simulate_recordings(
            folder, trials, classes, EFFECTS * planted, rate_hz=100, noise_uv=3, rng=rng
        )
        trials.drop(columns="mood").to_csv(folder / "trials.csv", index=False)
        found = cli("erp", analysis, "-o", folder / "amplitudes.csv", "--json").json
        summary = pd.DataFrame(found["summary"]).set_index("contrast")
        tables = (folder / "trials.csv", features, folder / "amplitudes.csv")
        fit = cli("predict", "fit", *tables, "--target", "rating", "--compare", "--json").json
        scores = pd.DataFrame(fit["comparison"]).query("metric == 'r'").set_index("model")

        assert summary["p"].count() == 11
        assert scores.loc["object", "value"] > 0.4
        gains = scores.drop("object")
        if planted:
            effects = summary.loc[["context", "tone"]]
            assert (effects["p_adjusted"] < 0.05).all()
            assert ((effects["ci_low"] < [-5, 3]) & (effects["ci_high"] > [-5, 3])).all()
            assert (gains["gain_low"] > 0).all()
            assert gains["gain"].iloc[-1] > gains["gain"].iloc[0] + 0.05
        else:
            assert (summary["p_adjusted"] > 0.05).all()
            assert (gains["gain_low"] <= 0).all()

    together = cli("erp", analysis, "--features", features, "--json").json
    assert together["model"]["auc"] > 0.8
    assert together["model"]["roles"].keys() == {"object", "context", "subject"}
