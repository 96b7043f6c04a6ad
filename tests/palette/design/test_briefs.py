import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2hsv

from chromind import ChromindError, Palette
from chromind.color import lab_to_lch
from chromind.palette import RatingModel, check_palette, design_palette, read_brief, score_colors


@pytest.mark.parametrize(
    ("brief", "terms"),
    [
        ("Warm, but NOT childish!", "warm, not childish"),
        ("a not boring bank", "not boring, bank"),
        ("no pink or purple, elegant", "not pink, not purple, elegant"),
        ("no red and green", "not red, not green"),
        ("no pink, navy and gold", "not pink, navy, gold"),
        ("fun, not cold, dark or sad", "fun, not cold, not dark, not sad"),
        ("not corporate and very warm", "not corporate, very warm"),
        ("it shouldn’t feel too clinical; calm", "not too clinical, calm"),
        ("dark but not too dark", "a little dark"),
        ("anything but blue for a bank", "not blue, bank"),
        ("non-toxic toys", "not toxic, toy (toys)"),
        ("sugar-free lemonade", "not sugar, lemonade"),
        ("no-nonsense law firm", "no nonsense, law firm"),
        ("not only calm", "calm"),
        ("no gimmicks and warm", "warm"),
        ("dusty pink with gold accents", "dusty pink, a little gold"),
        ("a hint of #0a2540", "a little #0a2540"),
        ("Café & berries", "cafe, berry (berries)"),
        ("busy corner bakery", "bakery"),
        (["not sad", "calm"], "not sad, calm"),
        ("still", "still"),
        ("Spa. No more pink", "spa, not pink"),
        ("Bakery. Avoid: red, yellow, and orange", "bakery, not red, not yellow, not orange"),
        ("avoid red, blue is better", "not red, blue"),
        ("We like blue and red is off limits", "blue, not red"),
        ("gym. Red, pink and gold are banned", "gym, not red, not pink, not gold"),
        ("tired of blue; I love teal", "not blue, teal"),
        ("yoga w/o purple", "yoga, not purple"),
        ("a non-profit", "nonprofit"),
        ("no-fuss airline", "airline"),
        ("not like a hospital or a bank", "not hospital, not bank"),
        ("more playful than serious", "playful, not too serious"),
        ("more than just coffee", "coffee"),
        ("zero sugar energy drink", "not sugar, energy drink"),
        ("Net Zero report, un-corporate", "net zero, not corporate"),
        ("blue but not corporate blue", "blue, not corporate"),
        ("a fun bank that doesn't look like a bank", "fun, not bank"),
        ("Must not look like a hacker movie. Gym", "not hacker, not movie, gym"),
        ("Our competitors are all blue so we want teal", "not blue, teal"),
        ("Our old logo was red. Away from that towards calm", "not red, calm"),
        ("a black-owned, family-run cafe for 30 year old men", "cafe, men"),
        ("80% neutral, 20% muted blues", "very neutral, a little muted blues"),
        ("Bank. No red, since red means debt", "bank, not red, debt"),
        ("Spotify meets IKEA", "spotify, ikea"),
        ("0A2540 and rgb(0 166 153)", "#0a2540, #00a699"),
    ],
)
def test_how_phrases_are_read(brief, terms):
    assert ", ".join(map(str, read_brief(brief).terms)) == terms


PIECES = st.from_regex(r"not|no|but|,|or|and|very|calm|blue|teas|zzz|-|#abc", fullmatch=True)


@given(st.lists(PIECES | st.text()))
def test_any_text_is_read_or_refused_plainly(words):
    try:
        terms = read_brief(" ".join(words)).terms
    except ChromindError:
        return
    assert len(Palette("red").scores([term.word for term in terms])) == len(terms) > 0


def test_unknown_words_are_named_and_alone_are_refused(cli):
    outcome = cli("palette", "design", *["a", "calm", "app", "for", "zorbs"], "--count", 1)
    assert "Read as: calm. Passed over: app, zorbs." in outcome.out
    with pytest.raises(ChromindError, match="'zorbs'"):
        read_brief("for the zorbs")


def nearest(palette, color):
    return deltaE_ciede2000(palette.lab, Palette(color).lab.repeat(len(palette), 0)).min()


@pytest.mark.parametrize(
    ("brief", "colors"),
    [
        ("Christmas", ["firebrick", "darkgreen"]),
        ("navy and gold, premium", ["#14305a", "goldenrod"]),
        ("sunset over the ocean", ["darkorange", "royalblue"]),
        ("calm, with #ff00aa", ["#ff00aa"]),
        ("like Tiffany, but for men", ["#81d8d0"]),
        ("clean, minimal, elegant florist", ["pink", "darkseagreen"]),
    ],
)
def test_a_design_holds_each_colour_of_its_brief(brief, colors):
    palette = design_palette(brief)
    assert max(nearest(palette, color) for color in colors) < 15


@pytest.mark.parametrize("seed", range(3))
def test_ruling_out_an_excess_leaves_what_was_asked_for(seed):
    _, a, b = design_palette("warm, not hot", rng=seed).lab.T
    assert a.min() > -4 and b.mean() > 20


def test_styles_set_the_structure():
    grey, pastel, neon, dark = (
        lab_to_lch(design_palette(brief).lab)
        for brief in ("monochrome", "pastel Christmas", "neon", "dark forest")
    )
    assert grey[:, 1].max() < 10 and pastel[:, 0].min() > 60
    assert np.median(neon[:, 1]) > 50 and np.median(dark[:, 0]) < 45


@pytest.mark.parametrize("brief", ["ocean, no blue", "no blue"])
def test_a_colour_that_is_ruled_out_is_absent(brief):
    hue, saturation, _ = rgb2hsv(design_palette(brief).srgb).T
    assert not ((hue * 360 > 200) & (hue * 360 < 245) & (saturation > 0.3)).any()


def test_check_and_score_know_the_same_words():
    neon, corporate = ["#ff2a9d", "#05d9e8", "#120a2a"], ["#1f4e8c", "#6b98bd", "#f4f6f8"]
    assert check_palette(neon, "cyberpunk").fit > check_palette(corporate, "cyberpunk").fit + 0.2
    fits = check_palette(neon, "cyan, no pink").words
    assert [each.verdict for each in fits] == ["fits", "does not fit"]
    scores = score_colors(["saddlebrown", "skyblue"], "coffee, pale blue, bananas")
    assert scores[["coffee", "pale blue"]].idxmax().tolist() == [0, 1]
    assert scores.attrs["basis"] == {
        "coffee": "estimated",
        "pale blue": "estimated",
        "banana": "rated",
    }


def test_a_trained_model_designs_from_its_own_words():
    model = RatingModel(["zing"], Palette("green").lab, np.array([0.1]), np.array([[0.8]]), "")
    palette = design_palette("very zing, coffee", 1, model=model)
    assert nearest(palette, "green") < 20
    assert read_brief("zing coffee", model=model).ignored == ("coffee",)


def test_a_pop_of_color_leaves_black_and_white_grey():
    lightness, chroma, _ = lab_to_lch(design_palette("black and white with a pop of red").lab).T
    assert (chroma > 10).sum() == 1 and lightness.min() < 20 and lightness.max() > 90
