import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from chromind import ChromindError, naming
from chromind.color import srgb_to_lab
from chromind.naming import information
from chromind.naming.scoring import bottleneck, frontier

RING = naming.load_stimuli("ring")
QUICK = {"controls": False, "resamples": 0}


def ring_table(language, labels, chips=slice(None)):
    table = pd.DataFrame(RING.lab, columns=list("Lab"))
    return table.assign(language=language, term=[f"w{label}" for label in labels]).iloc[chips]


def free_naming(lab, terms=300):
    """A simulated language with a long tail of rare terms: the chance of each for each colour."""
    rng, ranks = np.random.default_rng(0), np.arange(terms)
    centers = srgb_to_lab(rng.random((terms, 3)))
    squares = ((lab[:, None] - centers) ** 2).sum(axis=2)
    chances = (np.exp(-0.5 * squares / 16**2) + 1e-4) / (ranks + 3) ** 1.4
    return chances / chances.sum(axis=1, keepdims=True)


def drawn(chances, rng):
    return (chances.cumsum(axis=1) > rng.random((len(chances), 1))).argmax(axis=1)


@pytest.mark.parametrize(
    "answers",
    [
        {"red": "r", "lime": "g", "blue": "b"},
        {"red": "r", "#cc2211": "r", "#0a0": "g", "#22cc44": "g", "blue": "b", "#2244cc": "b"},
        {"red": "r", "#cc2211": "r", "#0a0": "g", "#22cc44": "g", "blue": "g", "#2244cc": "g"},
    ],
)
def test_an_optimal_naming_of_separate_colours_is_at_no_distance(answers):
    row = naming.score(answers).table.iloc[0]
    assert (row["efficiency_loss"], row["gnid"]) == pytest.approx((0, 0), abs=0.01)


def test_a_naming_that_splits_close_colours_is_far_from_optimal():
    answers = {"red": "a", "#fa0505": "b", "#0a0": "a", "#03a803": "b", "blue": "a", "#00f9": "b"}
    answers["#0505fa"] = answers.pop("#00f9")
    row = naming.score(answers).table.iloc[0]
    assert row["gnid"] > 0.8
    assert row["efficiency_loss"] > 0.8


def test_languages_are_scored_on_their_common_colours():
    quarters = np.arange(40) // 10
    table = pd.concat(
        [
            ring_table("whole", quarters),
            ring_table("most", quarters, slice(None, 9, -1)),
            ring_table("scrap", quarters, slice(8, 14)),
            ring_table("mute", quarters * 0),
        ]
    )
    scores = naming.score(table)
    rows = scores.table.set_index("language")
    assert rows["colors"].tolist() == [30, 30, 6, 40]
    assert rows["complexity"].tolist() == pytest.approx(
        [np.log2(3)] * 2 + [np.nan] * 2, nan_ok=True
    )
    assert rows["note"].str.startswith("Not scored").tolist() == [False, False, True, True]
    assert scores.means["efficiency_loss"] == pytest.approx(rows.loc["most", "efficiency_loss"])


def test_languages_without_common_colours_need_the_grid():
    labels = np.arange(40) // 10
    halves = [ring_table(name, labels, slice(n, None, 2)) for n, name in enumerate("AB")]
    with pytest.raises(ChromindError, match="`grid='wcs'`"):
        naming.score(pd.concat(halves))
    scores = naming.score(pd.concat(halves), grid="wcs", **QUICK)
    assert len(set(scores.frontiers)) == 1
    assert scores.table["note"].str.contains("chips have no answer").all()


def test_unlike_scores_are_not_averaged():
    models = (naming.Komarova(games=100), naming.Komarova(games=100, stimuli="lightness"))
    scores = naming.score([naming.simulate(model, rng=0).vocabulary for model in models])
    assert "different colours" in scores.unlike
    assert np.isnan(list(scores.means.values())).all()


def test_a_web_study_goes_on_the_grid_and_its_size_is_corrected_for():
    rng = np.random.default_rng(0)
    rgb = rng.integers(256, size=(30_000, 3))
    table = pd.DataFrame(rgb, columns=list("rgb"))
    table["term"] = [f"t{term}" for term in drawn(free_naming(srgb_to_lab(rgb / 255)), rng)]
    with pytest.raises(ChromindError, match="`grid='wcs'`"):
        naming.score(table)

    def bits(rows, **options):
        return naming.score(rows, grid="wcs", **QUICK, **options).table["complexity"][0]

    parts = [table.iloc[start::12] for start in range(6)]
    assert np.mean([bits(part, correct=False) for part in parts]) > bits(table, correct=False) + 0.4
    assert np.mean([bits(part) for part in parts]) == pytest.approx(bits(table), abs=0.15)


def test_speakers_who_all_agree_need_no_correction_and_random_ones_say_nothing():
    same = pd.concat([ring_table("same", np.arange(40) // 10)] * 3)
    assert naming.score(same, **QUICK).table["complexity"][0] == pytest.approx(2)
    rng = np.random.default_rng(0)
    noise = pd.concat([ring_table("noise", rng.integers(8, size=40)) for _ in range(6)])
    assert naming.score(noise, correct=False, **QUICK).table["complexity"][0] > 0.7
    assert naming.score(noise, **QUICK).table["complexity"][0] < 0.25


def test_intervals_are_as_wide_as_samples_of_speakers_vary():
    rng = np.random.default_rng(0)

    def study():
        turns = rng.normal(0, 2, size=16).round().astype(int)
        return pd.concat(
            ring_table("x", np.roll(np.arange(40) // 10, turn)).assign(speaker=speaker)
            for speaker, turn in enumerate(turns)
        )

    spread = np.std([naming.score(study(), **QUICK).table["complexity"][0] for _ in range(25)])
    rows = pd.concat(naming.score(study(), resamples=10).table for _ in range(4))
    margin = (rows["complexity_high"] - rows["complexity_low"]).mean() / 2
    assert 1.3 * spread < margin < 3.5 * spread


def test_distances_are_normalised_information_distances():
    rng = np.random.default_rng(0)
    labels = {name: rng.integers(3, size=40) for name in "ABC"} | {"twin": None}
    labels["twin"] = (labels["A"] + 1) % 3
    distances = naming.compare(pd.concat(ring_table(*pair) for pair in labels.items()))
    expected = [
        [1 - normalized_mutual_info_score(a, b, average_method="max") for b in labels.values()]
        for a in labels.values()
    ]
    assert distances.matrix.to_numpy() == pytest.approx(np.array(expected), abs=1e-9)
    places = distances.table[["x", "y"]].to_numpy()  # three different points fit in a plane
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    assert apart == pytest.approx(np.array(expected), abs=1e-6)
    assert distances.table["nearest"].tolist()[::3] == ["twin", "A"]


def test_a_frontier_on_landmarks_is_close_to_the_full_one(monkeypatch):
    stimuli = naming.stimuli_from_lab("cube", np.random.default_rng(0).random((300, 3)) * 45)
    beliefs, prior, betas = information.meanings(stimuli), stimuli.weights, frontier.trade_offs(30)

    def costs():
        namings = bottleneck.anneal(beliefs, prior, betas)
        complexity, accuracy = np.array([frontier.measure(n, prior, beliefs) for n in namings]).T
        return (complexity / betas - accuracy)[betas < 2.5]

    full = costs()
    monkeypatch.setattr(bottleneck, "MAX_SOLVED", 100)
    monkeypatch.setattr(bottleneck, "_LANDMARKS", 100)
    assert costs() == pytest.approx(full, abs=0.02)
    assert full.min() < -0.2


def test_simulated_speakers_are_corrected_as_people_are():
    rng = np.random.default_rng(0)
    people = pd.concat(ring_table("x", rng.integers(8, size=40)).assign(speaker=n) for n in "abcd")
    rows = [naming.score(people.assign(origin=o), **QUICK).table for o in ("people", "simulated")]
    assert rows[1]["corrected"][0]
    assert rows[1]["complexity"][0] == pytest.approx(rows[0]["complexity"][0])
