import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from chromind import ChromindError
from chromind.naming import Komarova, analytic_optimum, concentration, prepare, run_ensemble
from chromind.naming.komarova.optimum import exact_optimum
from chromind.naming.population import partitions as measures
from chromind.naming.population.sampling import alias_table

SLIDES_RULE = {"anneal": False, "words": 8, "games": 700_000}


def runs(count=12, **settings):
    return run_ensemble(Komarova(**settings), count, rng=0, jobs=1, history=False).table


def success_of(labels, near, weights):
    pairs = list(itertools.combinations(range(len(labels)), 2))
    won = [(labels[i] == labels[j]) == near[i, j] for i, j in pairs]
    return np.average(won, weights=[weights[i] * weights[j] for i, j in pairs])


def test_the_optimum_is_the_published_one():
    best = prepare(Komarova(chips=40, k_sim=5)).optimum
    assert (best.categories, round(best.success, 4)) == (5, 0.8846)
    assert best.analytic_categories == pytest.approx(5.164, abs=1e-3)
    # With 12 chips to a category and k = 8, the formula needs no fraction of a category.
    assert analytic_optimum(60, 8) == pytest.approx(
        (5, prepare(Komarova(chips=60, k_sim=8)).optimum.success)
    )


@given(st.integers(0, 10**6), st.booleans())
def test_the_exact_optimum_is_the_best_of_all_partitions(seed, ring):
    rng, n = np.random.default_rng(seed), 7
    gaps = np.abs(np.arange(n)[:, None] - np.arange(n))
    k_of, weights = rng.integers(1, 3, n), rng.dirichlet(np.ones(n))
    near = (np.minimum(gaps, n - gaps) if ring else gaps) <= np.minimum.outer(k_of, k_of)
    cuts = np.array(list(itertools.product((0, 1), repeat=n))).cumsum(axis=1)
    every = [labels % max(labels[-1], 1) if ring else labels for labels in cuts]
    best = exact_optimum(near, weights, ring)
    assert best.success == pytest.approx(max(success_of(each, near, weights) for each in every))
    assert best.success == pytest.approx(success_of(best.labels, near, weights))


def test_success_is_the_share_of_games_that_agents_would_win():
    simulation = prepare(Komarova(agents=3, favor="red=3", hot_spot="blue:8:2")).start(0)
    simulation.advance(100_000)
    world, agents = simulation.world, simulation.agent_vocabularies()
    favorites = [agent.probabilities.argmax(axis=1) for agent in agents]  # ties go to the first
    counted = [success_of(words, world.near, world.stimuli.weights) for words in favorites]
    assert simulation.snapshot()[0]["success"] == pytest.approx(np.mean(counted))


@pytest.mark.parametrize(("chips", "k_sim"), [(20, 1), (33, 8), (40, 14), (200, 60)])
def test_defaults_reach_the_optimum(chips, k_sim):
    table = runs(3, chips=chips, k_sim=k_sim)
    # With few, broad categories a run can stop at one too many, at about 0.977.
    assert 0.97 <= table["share_of_optimum"].median() <= 1.001


@pytest.mark.parametrize("stimuli", ["lightness", "saturation"])
def test_a_line_is_cut_near_its_optimum(stimuli):
    assert runs(3, stimuli=stimuli, chips=30, k_sim=4)["share_of_optimum"].median() > 0.98


def test_the_individual_game_gives_the_four_categories_of_the_slides():
    table = runs(30, agents=1, k_sim=6, words=4, units=12, games=44_000, anneal=False)
    assert (table["arcs"] == 4).mean() >= 0.5
    assert runs(3, agents=1)["share_of_optimum"].median() > 0.98


@pytest.mark.parametrize("rule", [{}, SLIDES_RULE])
def test_categories_are_equal_optimal_in_number_and_free_to_rotate(rule):
    table = runs(20, k_sim=5, **rule)
    assert (table["arcs"] == 5).mean() >= 0.6
    assert table["size_spread"].median() < 0.16
    assert table["agreement"].median() > 0.9
    assert concentration(table["rotation"]) < 0.5
    assert 0.3 < table["axis_offset"].mean() < 0.7


def test_a_hot_spot_fixes_boundaries_and_shrinks_categories():
    table = runs(k_sim=6, hot_spot="yellow:10:2", games=10**6)
    assert table["hot_edge_gap"].median() == 0  # free boundaries would be 2.5 chips away
    assert table["hot_categories"].min() >= 2  # where there would be one


def test_dichromats_centre_categories_on_blue_and_yellow():
    table = runs(24, k_sim=6, dichromats=0.2, games=10**6)
    assert table["axis_offset"].mean() < 0.25  # chance gives 0.5, with a standard error of 0.06
    assert concentration(table["rotation"]) > 0.5  # chance gives 0.18


def test_dichromats_remove_the_odd_category():
    normal, mixed = (runs(30, k_sim=5, dichromats=d, **SLIDES_RULE)["categories"] for d in (0, 0.2))
    assert (mixed == 4).mean() > (normal == 4).mean() + 0.15


def test_too_many_dichromats_break_the_categories_up():
    table = runs(8, k_sim=5, dichromats=0.6, **SLIDES_RULE)
    assert table["arcs"].median() >= 8
    assert table["share_of_optimum"].max() < 0.92


def with_and_without_dichromats(hot_spot):
    return (runs(20, k_sim=6, hot_spot=hot_spot, dichromats=d).mean() for d in (0, 0.2))


def test_dichromats_turn_and_squash_a_red_yellow_hot_spot():
    normal, mixed = with_and_without_dichromats("5:10:2")
    assert mixed["axis_offset"] < normal["axis_offset"] - 0.2
    assert mixed["hot_edge_gap"] > normal["hot_edge_gap"]


def test_dichromats_split_a_blue_hot_spot_that_had_two_categories():
    normal, mixed = with_and_without_dichromats("blue:7:2")
    assert mixed["hot_categories"] > normal["hot_categories"]
    assert mixed["axis_offset"] < 0.15 < normal["axis_offset"]


def test_dichromats_leave_a_red_hot_spot_alone():
    normal, mixed = with_and_without_dichromats("red:10:2")
    change = (mixed - normal).abs()
    assert change["axis_offset"] < 0.15
    assert change[["hot_edge_gap", "hot_categories"]].max() < 0.5


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"k_sim": 20}, "too large"),
        ({"k_sim": 0}, "too small"),
        ({"k_sim": float("nan")}, "`k_sim=` should be a finite number"),
        ({"chips": 10**7}, "`chips=` .* 1000,"),
        ({"agents": 2.5}, "`agents=` .* integer"),
        ({"hot_spot": "red"}, "Write it like"),
        ({"hot_spot": "red:99:1"}, "covers all"),
        ({"hot_spot": "41:4:1"}, "run from 0 to 39"),
        ({"dichromats": 0.01}, "leaves no dichromat"),
        ({"stimuli": "lightness", "dichromats": 0.2}, "hue ring"),
        ({"agents": 100_000, "units": 4000}, "GiB"),
        ({"turnover": 100, "games": 10}, "turnover"),
    ],
)
def test_impossible_settings_are_refused(settings, reason):
    with pytest.raises(ChromindError, match=reason):
        prepare(Komarova(**settings))


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=2, max_size=40))
def test_agreement_is_the_adjusted_rand_index(pairs):
    labels = np.array(pairs).T
    assert measures.agreement(labels) == pytest.approx(adjusted_rand_score(*labels))


def test_the_shape_of_a_known_ring():
    labels = np.array([0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 0, 0])
    assert measures.arc_sizes(labels).tolist() == [4, 3, 5]
    assert measures.arc_sizes(labels, ring=False).tolist() == [3, 4, 3, 2]
    assert (measures.off_center(labels, 0), measures.off_center(labels, 2.5)) == (0, 1)
    inside = np.isin(range(12), [3, 4, 5, 6, 7])
    assert measures.boundary_gap(labels, inside) == 0.5
    assert measures.categories_within(labels, inside) == 1


@given(st.lists(st.integers(0, 50), min_size=1, max_size=30).filter(any))
def test_an_alias_table_keeps_every_chance(counts):
    chances = np.array(counts) / sum(counts)
    keep, alias = alias_table(chances)
    kept = np.minimum(keep, 1)
    assert (kept + np.bincount(alias, 1 - kept, len(keep))) / len(keep) == pytest.approx(chances)
