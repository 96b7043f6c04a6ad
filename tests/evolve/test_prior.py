"""Searches that start from other people. All of these people are simulated."""

import numpy as np
import pandas as pd
import pytest

import chromind
from chromind import ChromindError, evolve
from chromind.evolve import BayesianSearch, Gene, Space, learn_prior

NAMES = [f"{number:03}.jpg" for number in range(120)]
RNG = np.random.default_rng(0)
SPACE = Space([Gene("picture", NAMES, features=RNG.normal(size=(120, 6)))], str)  # they say nothing
SHARED, DIVISIVE = RNG.normal(size=(2, 120))
EVERY = [{"picture": name} for name in NAMES]


def ratings_of(tastes):
    rows = [
        (f"p{n}", name, v)
        for n, own in enumerate(tastes)
        for name, v in zip(NAMES, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["participant", "file", "rating"])


def group(count, seed, camps=0.0):
    rng = np.random.default_rng(seed)
    sides = rng.choice([-camps, camps], (count, 1))
    tastes = (1 - camps) * 0.7 * SHARED + sides * DIVISIVE + 0.6 * rng.normal(size=(count, 120))
    return tastes / tastes.std(axis=1, keepdims=True)


def searched(taste, screens, seed, prior=None):
    rng = np.random.default_rng(seed)
    search = BayesianSearch(SPACE, screens=screens, prior=prior, rng=rng)
    while not search.done:
        shown = SPACE.encode(search.ask().designs)[:, 0]
        search.tell(choice=int(np.argmax(2.84 * taste[shown] + rng.gumbel(size=8))))
    return search


def regret(tastes, screens, prior=None):
    named = [searched(own, screens, seed, prior).favorite() for seed, own in enumerate(tastes)]
    return np.mean(tastes.max(axis=1) - tastes[range(len(tastes)), SPACE.encode(named)[:, 0]])


@pytest.fixture(scope="module")
def prior():
    return learn_prior(SPACE, ratings_of(group(30, 1)))


def test_three_screens_with_a_prior_match_eight_without(prior):
    assert regret(group(40, 2), 3, prior) < regret(group(40, 2), 8)


def test_the_opposite_of_the_groups_taste_is_found(prior):
    assert regret(-group(30, 3), 8, prior) < 0.7  # the group's favourite would cost them about 4


def test_it_learns_how_tastes_vary():
    """Two camps cancel out in the mean, so only their covariance can help."""
    camps = learn_prior(SPACE, ratings_of(group(40, 4, camps=1)))
    newcomers = group(40, 5, camps=1)
    assert regret(newcomers, 4, camps) < 0.6 * regret(newcomers, 4)


def test_searches_and_their_records_teach_the_same():
    searches = [searched(own, 8, seed) for seed, own in enumerate(group(30, 6))]
    liking = learn_prior(SPACE, searches).utility(EVERY)
    assert np.corrcoef(liking, SHARED)[0, 1] > 0.5
    assert learn_prior(SPACE, [s.record() for s in searches]).utility(EVERY) == pytest.approx(
        liking
    )


def test_a_prior_generalises_in_a_space_too_large_to_list():
    space = evolve.palette_space()
    light = space.names.index("lightness")
    searches = []
    for seed in range(8):
        person = evolve.simulated_observer(
            space, taste="none", planted=lambda g: g[:, light] / 30, rng=seed
        )
        searches.append(search := BayesianSearch(space, screens=8, rng=seed))
        while not search.done:
            search.tell(choice=person.choose(search.ask().designs))
    first = BayesianSearch(space, prior=searches, rng=0).ask().designs
    assert np.median([design["lightness"] for design in first]) > 62  # of 35 to 75


def test_layout_and_use_of_the_scale_do_not_matter(prior, tmp_path):
    long = ratings_of(group(30, 1) * np.arange(1, 31)[:, None] / 10 + 5)
    wide = long.pivot(index="participant", columns="file", values="rating")
    wide.loc["flat"] = 5
    wide.rename(columns=str.upper).to_csv(tmp_path / "wide.csv", sep=";")
    again = learn_prior(SPACE, tmp_path / "wide.csv")
    assert again.people == 30
    assert again.utility(EVERY) == pytest.approx(prior.utility(EVERY), abs=1e-6)


def test_what_cannot_be_a_prior_is_refused(prior):
    table = ratings_of(group(3, 1))
    both = pd.concat([table.assign(asked="beauty"), table.assign(asked="fear")])
    for given, cause in [
        (both, "asked"),
        (table.assign(file="x" + table["file"]), "not those of the search"),
        (table.assign(rating=4), "preferred one design"),
        (table.drop(columns="rating"), "rating"),
        (7, "table of ratings"),
    ]:
        with pytest.raises(ChromindError, match=cause):
            BayesianSearch(SPACE, prior=given)
    with pytest.raises(ChromindError, match="other designs"):
        BayesianSearch(evolve.rectangle_space(), prior=prior)


def test_every_screen_sets_the_leader_against_mostly_new_pictures():
    def different(tastes):  # of 57 at most
        return np.mean([len(searched(own, 8, seed).model.seen) for seed, own in enumerate(tastes)])

    assert different(1000 * group(10, 7)) > 50  # without noise
    assert different(group(10, 7)) > 45  # a noisy choice is worth a second try


def test_the_first_screen_does_not_favour_odd_pictures():
    oddness = np.linalg.norm(SPACE.genes[0].features, axis=1)
    first = [SPACE.encode(BayesianSearch(SPACE, rng=seed).ask().designs) for seed in range(100)]
    assert abs(oddness[np.ravel(first)].mean() - oddness.mean()) < 0.12 * oddness.std()
    assert np.bincount(np.ravel(first)).max() < 20  # 7 are expected


def test_pictures_share_evidence_by_a_table_of_features(tmp_path):
    chromind.draw_examples(tmp_path / "pictures", 6)
    files = sorted(path.name for path in (tmp_path / "pictures").iterdir())
    table = pd.DataFrame({"File": files, "kind": "a", "edges": [0, 9, 0.1, 9.1, 0.2, 9.2]})[::-1]
    alike = evolve.picture_space(tmp_path / "pictures", features=table).genes[0].similarity()
    assert np.sign(alike[0]).tolist() == [1, -1, 1, -1, 1, -1]
    with pytest.raises(ChromindError, match=files[-1]):
        evolve.picture_space(tmp_path / "pictures", features=table[1:])
    with pytest.raises(ChromindError, match="'many'"):
        evolve.picture_space(
            tmp_path / "pictures", features=table.assign(n=[1, 2, 3, 4, 5, "many"])
        )
