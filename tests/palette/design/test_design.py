from itertools import combinations

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from chromind import ChromindError, Palette
from chromind.color import DEFICIENCIES, contrast_ratio, simulate_deficiency
from chromind.palette import check_palette, design_palette, design_palettes, vary_palette
from chromind.palette.design.brief import verdict

BRIEFS = ["calm trustworthy", "happy", "angry", "luxurious", "natural", "romantic", "cozy", "sad"]


def least_difference(srgb):
    return min(deltaE_ciede2000(*pair) for pair in combinations(rgb2lab(srgb), 2))


def best_contrast(palette):
    return contrast_ratio(palette.srgb[:, None], palette.srgb).max()


def distance(first, second):
    return deltaE_ciede2000(first.lab, second.lab).mean()


@pytest.fixture(scope="module")
def designs():
    return {brief: design_palette(brief) for brief in BRIEFS}


@pytest.mark.parametrize("brief", BRIEFS)
def test_a_design_is_usable_and_beats_random_palettes(designs, brief):
    palette = designs[brief]
    assert least_difference(palette.srgb) >= 9.9
    assert np.ptp(palette.lab[:, 0]) >= 45 and best_contrast(palette) >= 4.5
    rivals = [Palette(srgb) for srgb in np.random.default_rng(0).random((100, 5, 3))]
    for own in palette.scores(brief):
        assert own.score > np.quantile([each.scores(own.word)[0].score for each in rivals], 0.9)


def test_briefs_and_alternatives_differ_and_seeds_repeat(designs):
    assert min(distance(*pair) for pair in combinations(designs.values(), 2)) > 8
    options = design_palettes("happy", count=4)
    assert options[0] == designs["happy"] != design_palette("happy", rng=1)
    assert min(distance(*pair) for pair in combinations(options, 2)) > 6


@pytest.mark.parametrize("n", [1, 2, 3, 12])
def test_sizes(n):
    assert len(set(design_palette("calm", n).hex)) == n


@pytest.mark.parametrize("seed", range(3))
def test_all_requirements_at_once(seed):
    required = {"lock": ["#e60023"], "contrast": "aaa", "cvd_safe": True}
    for palette in design_palettes("soft", 6, rng=seed, **required):
        assert "#e60023" in palette.hex and best_contrast(palette) >= 7
        for kind in DEFICIENCIES:
            assert least_difference(simulate_deficiency(palette.srgb, kind)) >= 9.9


@pytest.mark.parametrize("seed", range(4))
def test_the_highest_contrast(seed):
    assert {"#000000", "#ffffff"} <= {*design_palette("soft", contrast=21, rng=seed).hex}


def test_avoiding_a_word_lowers_it():
    with_it, without = design_palette("bold"), design_palette("bold", avoid="angry")
    assert without.scores("angry")[0].score < with_it.scores("angry")[0].score - 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"avoid": "Calm"}, "both wanted"),
        ({"n": 13}, "`n=` should be less than or equal to 12"),
        ({"n": 1, "lock": ["red", "blue"]}, "2 colours are locked"),
        ({"n": 2, "lock": ["gray", "silver"], "contrast": 7}, "contrast of 7"),
        ({"lock": ["#c04040", "#708030"], "cvd_safe": True}, "look alike"),
        ({"cvd_safe": "maybe"}, "`cvd_safe=`"),
        ({"contrast": "high"}, "AA, AAA or a ratio"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(ChromindError, match=message):
        design_palette("calm", **options)


def test_check_finds_a_planted_misfit_and_a_near_replacement():
    result = check_palette(Palette(["skyblue", "white", "#b01010", "steelblue"]), "calm safe")
    weakest = result.weakest
    assert weakest.hex == "#b01010" and weakest.works_against
    assert result.improved.hex == ("#87ceeb", "#ffffff", weakest.replacement, "#4682b4")
    assert weakest.difference <= 25 and weakest.fit > result.fit
    assert best_contrast(result.improved) >= 4.5


def test_a_verdict_agrees_with_the_percentage_that_is_shown():
    assert [verdict(fit) for fit in (0.694, 0.697)] == ["partly fits", "fits"]


def test_check_verdicts_contrast_and_confusions():
    assert check_palette(Palette(["gold", "hotpink"]), "happy").verdict == "fits"
    assert check_palette(Palette("black"), "happy").verdict == "does not fit"
    result = check_palette(Palette(["#777", "white", "#c04040", "#708030"]), "calm")
    pair = next(each for each in result.contrast if each.colors == ("#777777", "#ffffff"))
    assert (pair.ratio, pair.level) == (4.47, "AA large")
    assert ("#c04040", "#708030") in result.deficiencies[1].confused


@pytest.mark.parametrize(
    "colors", [["264653", "2a9d8f", "e9c46a", "f4a261", "e76f51"], ["red"], ["black", "white"]]
)
def test_variations_look_different_and_feel_the_same(colors):
    palette = Palette(colors)
    words = palette.model.leading
    variations = vary_palette(palette)
    assert len(set(variations)) == 5
    for each in variations:
        assert 3 < distance(palette, each) < 15
        assert each.emotions[0].word == palette.emotions[0].word
        pairs = zip(palette.scores(words), each.scores(words), strict=True)
        assert np.mean([abs(old.score - new.score) for old, new in pairs]) < 0.06


def test_variations_keep_locks_and_shares():
    palette = Palette(["navy", "gold"], [3, 1])
    for each in vary_palette(palette, lock="navy"):
        assert each.hex[0] == "#000080" and each.shares == palette.shares
    with pytest.raises(ChromindError, match="not in the palette"):
        vary_palette(palette, lock="red")
