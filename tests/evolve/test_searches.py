import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from chromind import ChromindError, evolve
from chromind.evolve import BayesianSearch, Gene, GeneticSearch, Space, TasteModel
from chromind.evolve.assumptions import assumptions
from chromind.evolve.genetic import breed, estimate_fitness
from chromind.evolve.kernel import prior_covariance

D2 = evolve.shape_space("D2")
LETTERS = Space((Gene("letter", tuple("abcdefgh")),), str)
both = pytest.mark.parametrize("kind", [GeneticSearch, BayesianSearch])


def play(search, observer, screens=None):
    while not search.done and search.answered != screens:
        search.tell(observer.look(search.ask().designs).dwell_ms())
    return search


@both
@pytest.mark.parametrize("screens", [1, 4])
def test_a_restored_search_goes_on_the_same(kind, screens):
    search = play(kind(D2, rng=3), evolve.simulated_observer(D2, rng=0), screens)
    search.tell()
    record = json.loads(json.dumps(search.record()))
    same, reseeded = kind(D2, rng=3), kind(D2, rng=4)
    same.restore(record)
    reseeded.restore(record)
    assert same.ask() == search.ask() != reseeded.ask()
    assert reseeded.record() == record
    assert reseeded.favorite() == search.favorite()


@both
def test_a_lost_screen_is_not_evidence_and_is_made_up_for(kind):
    search = kind(D2, screens=2, rng=0)
    assert search.tell().lost
    assert not search.tell([0] * 8).lost
    assert (search.answered, search.done) == (1, False)


@both
@pytest.mark.parametrize(
    "response",
    [{"dwell_ms": [1] * 7}, {"dwell_ms": [-1] * 8}, {"dwell_ms": [np.nan] * 8}, {"choice": 8}],
)
def test_a_bad_response_changes_nothing(kind, response):
    search = kind(D2, rng=0)
    screen = search.ask()
    with pytest.raises(ChromindError):
        search.tell(**response)
    assert (search.ask(), search.trials) == (screen, [])


@both
def test_a_search_can_start_from_given_designs(kind):
    space = evolve.palette_space()
    start = space.decode(space.random(8, np.random.default_rng(0)))
    assert all(design in start for design in kind(space, start=start, rng=0).ask().designs)


def test_the_genetic_search_has_the_papers_shape():
    trials = play(GeneticSearch(D2, rng=0), evolve.simulated_observer(D2, rng=0)).trials
    assert [trial.generation for trial in trials] == sorted([*range(1, 11)] * 2)
    assert [len(trial.population) for trial in trials] == [36, 0] * 10
    for first, second in zip(trials[::2], trials[1::2], strict=True):
        assert all(design in first.population for design in first.designs + second.designs)
        assert len({tuple(design.values()) for design in second.designs}) == 8


def test_unseen_fitness_is_the_intercept_of_a_regression():
    rng = np.random.default_rng(0)
    members, shown, fitness = D2.random(5, rng), D2.random(12, rng), rng.random(12)
    lines = [stats.linregress(np.linalg.norm(shown - m, axis=1), fitness) for m in members]
    assert estimate_fitness(members, shown, fitness) == pytest.approx([x.intercept for x in lines])
    assert estimate_fitness(np.array([[1]]), np.array([[0], [2]]), np.array([0.2, 0.8])) == [0.5]


def test_breeding_has_the_papers_rates():
    # Member i has allele 10 i in every gene, so each offspring's gene names its parent.
    space = Space(tuple(Gene(name, tuple(range(360)), "circular") for name in "abc"), str)
    population, rng = np.repeat(np.arange(0, 360, 10)[:, None], 3, axis=1), np.random.default_rng(0)
    bred = np.array([breed(population, np.arange(36.0), space, rng) for _ in range(400)])
    assert (np.sort(bred[:, :9], axis=1) == population[27:]).all()
    parents, steps = np.divmod((bred[:, 9:] + 1) % 360, 10)
    assert np.bincount(steps.ravel()) / steps.size == pytest.approx(
        [0.094, 0.8125, 0.094], abs=0.01
    )
    assert (np.ptp(parents, axis=2) > 0).mean() == pytest.approx(0.75 * 0.75, abs=0.02)
    assert parents.min() >= 1
    assert parents.mean() == pytest.approx(37 * (3 + 2) / 8 - 1, abs=0.3)  # the best two of three


def test_lookalikes_share_their_evidence():
    circles = [{"shape": "circle", "color": "red", "rotation": turn} for turn in (0, 90)]
    square = {"shape": "square", "color": "blue", "rotation": 0}
    model = TasteModel(D2)
    model.update(D2.encode([circles[1], square]), choice=0)
    first, second, other = model.utilities([*circles, square])["utility"]
    assert first == pytest.approx(second)
    assert first > 0 > other
    for pooled in (True, False):
        search = GeneticSearch(D2, per_screen=3, pool_lookalikes=pooled)
        search.add(evolve.Trial((*circles, square), 1, (*circles, square), (900, 0, 100)))
        assert (search.fitness()[0] == search.fitness()[1]) == pooled


@given(
    st.lists(st.sampled_from(["nominal", "ordered", "circular"]), min_size=1, max_size=4),
    st.integers(2, 40),
)
def test_the_prior_is_a_covariance(kinds, count):
    space = Space(tuple(Gene(f"g{i}", tuple(range(count)), k) for i, k in enumerate(kinds)), str)
    genotypes = space.random(30, np.random.default_rng(0))
    for form in prior_covariance(space, genotypes, genotypes):
        assert form.diagonal() == pytest.approx(1, abs=1e-5)
        assert np.linalg.eigvalsh(form).min() > -1e-5


def posterior_errors(clicks, seed):
    """How far the means, the SDs and the chance of indifference are from importance sampling."""
    from chromind.evolve.taste import _INDIFFERENT, _MS_PER_DRAW

    rng, model, count = np.random.default_rng(seed), TasteModel(LETTERS), 100_000
    utility, position = (
        rng.normal(size=(count, 8)),
        rng.normal(0, 0.25 if clicks else 0.6, (count, 8)),
    )
    gains = [*assumptions(LETTERS).gains[:, int(clicks)], 0]
    odds = [(1 - _INDIFFERENT) / 4] * 4 + [_INDIFFERENT]
    gain, log_weight = rng.choice(gains, (count, 1), p=odds), 0
    for _ in range(4):
        order = rng.permutation(8)
        draws = rng.multinomial(1 if clicks else 3, special.softmax(order / 2))
        response = {"choice": draws.argmax()} if clicks else {"dwell_ms": draws * _MS_PER_DRAW}
        model.update(order[:, None], **response)
        log_weight += special.log_softmax(gain * utility[:, order] + position, axis=1) @ draws
    weight, centered = special.softmax(log_weight), utility - utility.mean(axis=1, keepdims=True)
    table = model.utilities().sort_values("letter")
    mean = weight @ centered
    return (
        np.abs(table["utility"] - mean).max(),
        np.abs(table["sd"] - np.sqrt(weight @ centered**2 - mean**2)).max(),
        abs(model.indifference - weight @ (gain[:, 0] == 0)),
    )


@pytest.mark.parametrize("clicks", [False, True])
def test_the_posterior_agrees_with_importance_sampling(clicks):
    errors = np.median([posterior_errors(clicks, seed) for seed in range(9)], axis=0)
    # The typical largest errors are 0.11, 0.07 and 0.013, the sampling error included.
    np.testing.assert_array_less(errors, [0.22, 0.13, 0.035])


def test_a_favoured_position_is_not_taken_for_a_favoured_design():
    model, rng = TasteModel(LETTERS), np.random.default_rng(0)
    for screen in range(30):  # "a" mostly stands at the top, where the eyes always go
        order = np.r_[0, 1 + rng.permutation(7)] if screen % 3 else rng.permutation(8)
        model.update(order[:, None], [600] + [30] * 7)
    assert model.favorite().confidence < 0.4
    assert model.indifference > 0.3


def test_it_stops_when_sure_and_not_for_someone_who_does_not_care():
    found = {}
    for taste in ("genes", "none"):
        observer = evolve.simulated_observer(D2, taste=taste, rng=1)
        search = BayesianSearch(D2, screens=30, stop_at=0.9, rng=1)
        while not search.done:
            search.tell(choice=observer.choose(search.ask().designs))
        found[taste] = search.answered < 30, observer.judge(search.favorite())[1]
    assert found["genes"] == (True, True)
    assert not found["none"][0]


def test_clicks_find_a_good_design_among_a_million():
    space = Space(tuple(Gene(name, tuple(range(10))) for name in "abcdef"), str)
    utilities = []
    for seed in range(3):
        observer, search = (
            evolve.simulated_observer(space, rng=seed),
            BayesianSearch(space, rng=seed),
        )
        while not search.done:
            search.tell(choice=observer.choose(search.ask().designs))
        utilities += [*observer.utility([search.favorite()])]
    assert np.mean(utilities) > 1.65  # the top 5%


def test_eight_bayesian_screens_match_twenty_genetic_ones():
    gaps = []
    for seed in range(60):
        observer = evolve.simulated_observer(D2, gaze_beta=1, rng=seed)
        searches = BayesianSearch(D2, screens=8, rng=seed), GeneticSearch(D2, rng=seed)
        gaps.append(
            np.subtract(*observer.utility([play(s, observer).favorite() for s in searches]))
        )
    assert np.mean(gaps) > -0.1
