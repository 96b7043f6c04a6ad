import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.naming import Belpaeme, load_stimuli, prepare, run_ensemble, teach
from chromind.naming.belpaeme import networks
from chromind.naming.belpaeme.coherence import coherence


def ensemble(runs=3, history=False, **settings):
    return run_ensemble(Belpaeme(**settings), runs, rng=0, jobs=1, history=history)


@pytest.fixture(scope="module")
def default():
    return ensemble(history=True)


def mind_with(*categories):
    mind = np.zeros(1, networks.MIND)[0]
    for first, *others in categories:
        category = networks.add_category(mind, first)
        for stimulus in others:
            networks.add_unit(mind, category, stimulus)
    return mind


def test_a_network_gives_the_mean_of_its_weighted_gaussians_and_forgets():
    rbf = networks.rbf_table(np.array([[0, 0, 0], [10, 0, 0], [30, 0, 0.0]]), 10)
    mind = mind_with([0], [2])
    networks.forget(mind, 0.02)
    networks.add_unit(mind, 0, 1)
    expected = [(0.02 * np.exp(-0.5) + 1) / 2, 0.02 * np.exp(-2)]
    assert networks.all_outputs(mind, rbf)[:, 1] == pytest.approx(expected)
    networks.forget(mind, 0.4)
    assert (mind["size"][:2].tolist(), mind["center"][0], mind["unit_count"]) == ([1, 0], 1, 1)


def test_a_success_inhibits_synonyms_and_other_meanings():
    mind = mind_with([0], [1])
    for category, word in [(0, 7), (0, 8), (1, 8), (1, 9)]:
        networks.associate(mind, category, word)
    networks.rescore(mind, 0, 8, True)
    assert mind["score"][:2, :2].tolist() == [[4, 6], [4, 5]]
    assert (networks.best_word(mind, 0), networks.meaning_of(mind, 8)) == (8, 0)


def test_coherence_of_known_agents():
    distances = np.abs(np.arange(0.0, 40, 4)[:, None] - np.arange(0.0, 40, 4))
    twins = np.array([mind_with([0, 1], [8]), mind_with([8], [1, 0])])
    assert coherence(twins, distances) == {"coherence": 1, "category_variance": 0}
    shifted = np.array([mind_with([0], [8]), mind_with([1], [9])])
    assert coherence(shifted, distances) == pytest.approx(
        {"coherence": 0.2, "category_variance": 8}
    )


def test_defaults_discriminate_and_communicate_with_a_steady_number_of_categories(default):
    final = default.table.median()
    assert final["discriminative_success"] >= 0.95
    assert final["communicative_success"] >= 0.90
    over_time = default.history.groupby("games").mean()
    late = over_time["categories"].iloc[-15:]
    assert late.between(8, 13).all()
    assert np.ptp(late) < 1
    assert over_time["synonymy"].max() > 1.5 > final["synonymy"]
    assert over_time["polysemy"].max() > 1.02


def test_language_makes_categories_coherent(default):
    silent = ensemble(language=False).table
    assert silent["discriminative_success"].median() > 0.93
    assert silent["communicative_success"].isna().all()
    assert default.table["coherence"].min() > 1.5 * silent["coherence"].max()
    assert default.table["agreement"].min() > silent["agreement"].max() + 0.1


def test_the_papers_own_rule_communicates_worse(default):
    literal = ensemble(1, rule="paper").table
    assert literal["communicative_success"][0] < default.table["communicative_success"].min() - 0.1


def test_larger_contexts_need_more_categories():
    counts = [
        ensemble(context=n, separation=40, agents=8).table["categories"].mean() for n in (2, 5, 10)
    ]
    assert counts[0] + 1 < counts[1] < counts[2] - 1


def test_a_red_rich_world_gives_a_red_category():
    def fits(favor):
        runs = ensemble(5, favor=favor, agents=10).runs
        return [run.vocabulary.has_term_for("G2") for run in runs]

    assert np.median(fits("G2=3")) > np.median(fits("G2=0.1")) + 0.2  # about 0.72 and 0.25


def test_deuteranopes_understand_less(default):
    mixed = ensemble(1, observers="deutan=50%").table
    assert mixed["communicative_success"][0] < default.table["communicative_success"].min()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"context": 10, "separation": 90}, "cannot fill a context of 10"),
        ({"stimuli": "ring", "chips": 4}, "too few different colours"),
        ({"context": 11}, "`context=` .* 10, not 11"),
        ({"agents": 1}, "needs two agents"),
        ({"rule": "mine"}, "`rule=` should be 'paper'"),
    ],
)
def test_impossible_settings_are_refused(settings, reason):
    with pytest.raises(ChromindError, match=reason):
        prepare(Belpaeme(**settings))


def test_the_separation_shrinks_to_fit_the_stimuli():
    assert 5 <= prepare(Belpaeme(stimuli="lightness")).settings["separation"] <= 20


def test_an_agent_learns_planted_categories_and_not_noise():
    lab = load_stimuli("wcs").lab
    terms = np.where(lab[:, 0] > 75, "pale", np.where(lab[:, 1] > 0, "warm", "cool"))
    examples = pd.DataFrame(lab, columns=list("Lab")).assign(term=terms)
    pupil = teach(examples, rng=0)
    assert pupil.held_out_accuracy > 0.85
    assert pupil.vocabulary.name(["white", "red", "teal"])["term"].tolist() == [
        "pale",
        "warm",
        "cool",
    ]
    shuffled = teach(examples.assign(term=np.random.default_rng(0).permutation(terms)), rng=0)
    assert shuffled.held_out_accuracy < shuffled.baseline + 0.05
