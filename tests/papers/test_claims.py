"""The experiments, with fewer runs than the command uses, and on data with a planted truth."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from chromind.color import srgb_to_lab
from chromind.palette import load_model
from chromind.palette.emotion.wordnet import installed_wordnet
from chromind.papers import sources
from chromind.papers.claims import (
    belpaeme2001,
    emotapal,
    holmes2013,
    komarova2007,
    lin2024_eeg,
    lin2024_pictures,
    lin2024_svm,
)
from chromind.papers.inputs import Inputs
from chromind.tables import write_table


def run(*experiments, data=None):
    """The claims, each of which must have a rule and a figure, or else a reason."""
    claims = [c for each in experiments for c in each(Inputs(np.random.default_rng(0), data))]
    for claim in claims:
        assert claim.published and claim.obtained and "nan" not in claim.obtained.split()
        if claim.checks:
            assert claim.draw().axes
            assert claim.seeds or "simulated" not in claim.basis
    return claims


def verdicts(claims):
    return " ".join(claim.verdict for claim in claims)


@pytest.fixture
def shrink(monkeypatch):
    def set_all(module, **sizes):
        for name, size in sizes.items():
            monkeypatch.setattr(module, f"_{name}", size)

    return set_all


def test_lins_measures_on_ramps_and_gratings():
    energy, skewness, gabor = run(lin2024_pictures.histograms, lin2024_pictures.gratings)
    assert energy.obtained.startswith(f"{1 / 250:.4f}")  # 500 columns, about two to a grey
    assert verdicts([energy, skewness, gabor]) == "differs differs holds"


def test_lins_printed_numbers():
    cells, grid, rows, slips, sphericity = run(
        lin2024_svm.printed_figures, lin2024_eeg.printed_tests
    )
    assert (cells.obtained, grid.verdict) == ("2,500", "holds")
    # Continued fractions find the same fewest rows as the claim's search does.
    accuracies = [Fraction(printed).limit_denominator(200) for printed in ("0.76866", "0.68657")]
    assert rows.checks[0].value == math.lcm(*(each.denominator for each in accuracies))
    assert "134, 268, 402 rows" in rows.obtained
    assert slips.obtained.startswith("44 do; F = 1.658")
    assert (sphericity.checks[0].value, sphericity.verdict) == (5, "differs")


@pytest.mark.parametrize(("r", "verdict"), [(0.9, "differs"), (0, "holds")])
def test_the_uncorrected_test_fails_only_if_channels_are_correlated(shrink, r, verdict):
    shrink(lin2024_eeg, STUDIES=100, NEIGHBOR_R=r)
    assert verdicts(run(lin2024_eeg.sphericity)) == verdict


def test_random_features_leak_unless_split_by_picture(shrink):
    shrink(lin2024_svm, PICTURES=50, SEEDS=5, PICTURE_SHARE=0.7)
    [claim] = run(lin2024_svm.leakage)
    leaky, grouped = claim.draw.args[0].values()
    # One study gives about 0.91 (SD 0.04) and 0.55 (SD 0.07).
    assert claim.verdict == "differs" and np.mean(leaky) > 0.8 and np.mean(grouped) < 0.7


def test_planted_erp_effects_are_found():
    pytest.importorskip("mne")
    assert run(lin2024_eeg.planted_effects)[0].obtained.startswith("3 of 3")


def test_lins_claims_on_real_paintings(reference_data, tmp_path):
    ratings = sources.PAINTING_RATINGS.read(reference_data).query("file <= '020.jpg'")
    write_table(ratings, tmp_path / sources.PAINTING_RATINGS.name)
    folder = tmp_path / sources.PAINTINGS.name
    folder.mkdir()
    for name in ratings["file"].unique():
        (folder / name).write_bytes((reference_data / sources.PAINTINGS.name / name).read_bytes())
    classes, accuracy = run(lin2024_pictures.classes, lin2024_svm.paintings, data=tmp_path)
    assert "of 8 families" in classes.obtained and "of 20 other" in accuracy.method
    assert classes.basis == accuracy.basis == "real data from another study"


def test_holmes_counts():
    claims = run(holmes2013.counts)
    assert [claim.obtained for claim in claims[:3]] == ["168", "77", "3, 9, 7, 21, 24, 33"]
    assert verdicts(claims) == "holds differs differs holds"


def test_holmes_simulations(shrink):
    shrink(holmes2013, RUNS=24, OBSERVERS=6, STUDIES=1)
    claims = run(holmes2013.drift, holmes2013.group, holmes2013.economy, holmes2013.individuals)
    [power] = run(holmes2013.sample_size)
    assert power.checks[0].value == (power.draw.args[0]["studies"][0] <= 0.05)
    drift, growth, weak, strong, stable = claims
    assert {claim.basis for claim in claims} == {"simulated people"}
    assert drift.verdict == "differs" and drift.checks[0].value > 0.6
    assert growth.checks[0].passed and 0.65 < growth.checks[1].value < 0.85
    assert weak.checks[0].value < strong.checks[0].value
    assert stable.verdict == "holds"


@pytest.mark.parametrize(("pull", "verdict"), [(2, "holds"), (0, "differs")])
def test_gaze_and_choice_follow_the_data(tmp_path, pull, verdict):
    rng = np.random.default_rng(0)
    choice = rng.integers(9, size=100)
    cells = np.hstack([rng.random((100, 9)) + pull * np.eye(9)[choice], rng.random((100, 9))])
    trials = pd.DataFrame(cells, columns=[*sources.DWELLS, *sources.LIKINGS])
    trials = trials.assign(subject=np.arange(100) % 4, choice=choice)
    write_table(trials, tmp_path / sources.SNACKS.name)
    assert verdicts(run(holmes2013.gaze_and_choice, data=tmp_path)) == verdict


def test_komarovas_claims(monkeypatch):
    play = komarova2007._play
    monkeypatch.setattr(komarova2007, "_play", lambda inputs, runs=0, **kw: play(inputs, 3, **kw))
    claims = {claim.claim: claim for claim in run(*komarova2007.EXPERIMENTS)}

    def found(*words):
        return [claim for text, claim in claims.items() if all(word in text for word in words)]

    assert found("√")[0].obtained.endswith("where k = 2")
    assert verdicts(found("equal size") + found("No naming")) == "holds holds"
    assert verdicts(found("converges") + found("smaller inside")) == "holds holds"
    assert verdicts(found("fix the boundaries")) == "holds holds"
    assert verdicts(found("too many", "slides’ rule")) == "holds"


def test_belpaemes_claims(shrink, monkeypatch):
    play = belpaeme2001._play
    shrink(belpaeme2001, SWEEP_RUNS=1)

    def play_less(inputs, runs=0, history=False, **settings):
        short = {"games": 8000} if settings.get("rule") == "paper" else {}
        agents = {"agents": 6} if short and history else {}
        return play(inputs, 1 if history else 4, history, **settings | short | agents)

    monkeypatch.setattr(belpaeme2001, "_play", play_less)
    claims = run(*belpaeme2001.EXPERIMENTS)
    literal, amended, pressure = claims[:4], claims[4:8], claims[8:10]
    assert verdicts(literal[:3]) == "holds differs differs"
    assert verdicts(amended[:2]) == verdicts(pressure) == "holds holds"
    assert amended[3].checks[1].passed  # language raises agreement


def test_emotapal_on_its_own_rows(reference_data):
    words, several, vote, people = run(
        emotapal.training_set, emotapal.against_people, data=reference_data
    )
    assert words.obtained == "186"
    assert verdicts([several, vote, people]) == "holds differs differs"
    assert vote.checks[0].value == pytest.approx(0.12, abs=0.03)


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "differs")])
def test_emotapal_would_pass_with_colors_that_suit_their_words(tmp_path, sign, verdict):
    rng, words = np.random.default_rng(0), ["happy", "sad", "angry"]
    rgb = rng.integers(256, size=(600, 3))
    lab = srgb_to_lab(rgb / 255)
    scores = load_model().score(lab, words)
    rows = pd.DataFrame(rgb, columns=[*"rgb"]).assign(
        word=np.take(words, (sign * scores).argmax(1))
    )
    people = pd.DataFrame(np.hstack([lab, scores]), columns=[*"Lab", "Happy", "Sad", "Angry"])
    write_table(rows, tmp_path / sources.EMOTAPAL_ROWS.name)
    write_table(people, tmp_path / sources.COLOR_RATINGS.name)
    claims = run(emotapal.against_people, emotapal.image_colors, data=tmp_path)
    assert verdicts(claims) == f"{verdict} {verdict}"


def test_emotapal_with_wordnet(tmp_path):
    if not installed_wordnet():
        pytest.skip("WordNet is not installed")
    rgb = np.random.default_rng(0).integers(256, size=(90, 3))
    words = np.take(["angry", "calm", "sad"], rgb.argmax(axis=1))
    rows = pd.DataFrame(rgb, columns=[*"rgb"]).assign(word=words)
    write_table(rows, tmp_path / sources.EMOTAPAL_ROWS.name)
    near, similar = run(emotapal.ballpark, emotapal.consistency, data=tmp_path)
    assert near.verdict == "holds" and "7 of 10" in similar.obtained


def test_claims_say_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(emotapal, "installed_wordnet", lambda: None)
    monkeypatch.setattr(lin2024_eeg.importlib.util, "find_spec", lambda name: None)
    claims = run(emotapal.consistency, lin2024_eeg.planted_effects, holmes2013.gaze_and_choice)
    claims += run(lin2024_svm.paintings, lin2024_pictures.classes, data=tmp_path)
    reasons = ["WordNet", "extra eeg", "data with gaze/", "ratings_long.csv", "lacks images/"]
    for claim, reason in zip(claims, reasons, strict=True):
        assert claim.verdict == "untestable" and reason in claim.obtained
