"""Pictures, measure, cluster, a rating study of simulated people, their EEG, erp, predict fit."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from served_study import answer_to, make_study

from chromind.compositions import draw_examples
from chromind.erp import Effect, simulate_recordings
from chromind.study import open_study, run_study

PEOPLE, PICTURES, PRACTICE = 8, 62, 2
EFFECTS = [
    Effect("context", -5, (200, 1000), ["Fpz", "Fp1", "Fp2"]),
    Effect("class_tone", 3, (200, 300), ["Oz"]),
    Effect("mood", 4, (500, 1000), ["Oz"]),
]


def take_part(folder, tone, planted, rng):
    """Simulated people answer the study as its server shows it. Gives each trial's hidden mood.

    Ratings always follow the picture's tone. They follow context and mood only where planted.
    """
    study, moods = open_study(folder), []
    with run_study(study) as runner:
        runner._procedure.begin = lambda _, group: study.sequence(group, rng)  # to seed it
        for _ in range(PEOPLE):
            key, onset_ms = runner.enroll({"consent": True}, browser="simulated"), 0
            state = runner.state(key)
            while step := state["step"]:
                moods.append(rng.normal())
                liking = tone.get(study.stimuli["file"][step["stimulus"]], 0)
                liking += planted * (1.2 * ((step["cue"] == "Genuine") - 0.5) + 0.8 * moods[-1])
                rating = round(np.clip(rng.normal(3 + 0.8 * liking, 0.5), 1, 5))
                answer = answer_to(step, rating=rating, response_ms=rng.uniform(400, 2500))
                answer["phases"][0]["onset_ms"] = 1000 * runner._find(key).started_s + onset_ms
                onset_ms += 3000 + answer["response_ms"]
                state = runner.answer(key, answer)
    return moods


@pytest.mark.usefixtures("mne")
def test_planted_effects_and_gains_are_found_and_absent_ones_are_not(cli, tmp_path):
    features, classes = tmp_path / "features.csv", tmp_path / "classes.csv"
    draw_examples(tmp_path / "pictures", PICTURES)
    assert not cli("measure", tmp_path / "pictures", "--features", "lin2024", "-o", features).status
    assert not cli("cluster", features, "--by-family", "--classes", 2, "-o", classes).status

    tone = pd.read_csv(features, index_col="file")["tone_mean"].rename(lambda f: Path(f).name)
    tone = (tone - tone.mean()) / tone.std()

    for planted in (True, False):
        study = tmp_path / f"study-{planted}"
        shutil.copytree(tmp_path / "pictures", study / "pictures")
        make_study(
            study, "rating", practice=PRACTICE, practice_folder=None, classes='"../classes.csv"'
        )
        folder, rng = tmp_path / f"planted-{planted}", np.random.default_rng(0)
        moods = take_part(study, tone, planted, rng)
        assert not cli("study", "export", study).status
        exported = study / "export" / "trials.csv"
        trials = pd.read_csv(exported).assign(mood=moods)
        analysis = simulate_recordings(
            folder, trials, classes, EFFECTS * planted, rate_hz=100, noise_uv=3, rng=rng
        )
        shutil.copy(exported, folder)  # which has no mood
        found = cli("erp", analysis, "-o", folder / "amplitudes.csv", "--json").json
        summary = pd.DataFrame(found["summary"]).set_index("contrast")
        tables = (exported, features, folder / "amplitudes.csv")
        fit = cli("predict", "fit", *tables, "--target", "rating", "--compare", "--json").json
        scores = pd.DataFrame(fit["comparison"]).query("metric == 'r'").set_index("model")

        assert summary["p"].count() == 11
        assert scores.loc["object", "value"] > 0.4
        gains = scores.drop(["object", "object + rater"])
        if planted:
            effects = summary.loc[["context", "tone"]]
            assert (effects["p"] < 0.05).all()
            np.testing.assert_allclose(effects["estimate_uv"], [-5, 3], rtol=0.4)
            assert (gains["gain_low"] > 0).all()
            assert gains["gain"].iloc[-1] > gains["gain"].iloc[0] + 0.05
        else:
            assert (summary["p_adjusted"] > 0.001).all()
            assert (gains["gain"] < 0.03).all()

    together = cli("erp", analysis, "--features", features, "--json").json
    assert together["model"]["auc"] > 0.8
    assert together["model"]["roles"].keys() == {"object", "context", "subject"}
