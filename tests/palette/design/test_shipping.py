"""Themes, chart palettes, and what variations and swaps keep. ColorAide is the judge."""

import re
from itertools import combinations

import numpy as np
import pytest
from coloraide import Color
from hypothesis import given, settings
from hypothesis import strategies as st

from chromind import ChromindError, Palette
from chromind.color import contrast_ratio
from chromind.palette import (
    chart_palette,
    check_palette,
    contrast_pairs,
    deficiency_views,
    design_palette,
    make_theme,
    vary_palette,
)

CODES = st.integers(0, 2**24 - 1).map("#{:06x}".format)
BRANDS = st.lists(CODES, min_size=1, max_size=4)
VISIONS = (None, "protan", "deutan", "tritan")


def seen(code, vision):
    return Color(code).filter(vision, method="machado").clip() if vision else Color(code)


def least_apart(first, second):
    return min(seen(first, v).delta_e(seen(second, v), method="2000") for v in VISIONS)


def is_safe(palette):
    return not any(view.confused for view in deficiency_views(palette))


@settings(max_examples=12)
@given(BRANDS, st.sampled_from([3, 4.5, 7, 12, 21]))
def test_every_pair_of_a_theme_meets_the_contrast(colors, ratio):
    theme = make_theme(colors, ratio)
    for pair in theme.pairs:
        tokens = theme.modes[pair.mode]
        assert Color(tokens[pair.text]).contrast(tokens[pair.surface]) >= ratio - 0.002
    paired = {name for pair in theme.pairs for name in (pair.text, pair.surface)}
    assert paired == theme.light.keys() - {"border"}


@given(CODES)
def test_a_scale_holds_its_colour_and_its_hue_and_darkens_throughout(code):
    scale = list(make_theme([code]).scales["primary"].values())
    own, shades = Color(code).convert("oklch"), [Color(each).convert("oklch") for each in scale]
    assert code in scale
    assert (np.diff([shade["l"] for shade in shades]) < 0).all()
    turns = [(shade["h"] - own["h"] + 180) % 360 - 180 for shade in shades if shade["c"] > 0.04]
    assert np.abs(turns).max(initial=0) < 5


def test_a_theme_keeps_the_brands_colour_where_it_can_carry_text():
    theme = make_theme(["#635bff", "gold"])
    assert (theme.light["primary"], theme.light["on-primary"]) == ("#635bff", "#ffffff")
    assert theme.light["secondary"] == theme.dark["secondary"] == "#ffd700"
    assert contrast_ratio(theme.light["background"], theme.dark["background"]) > 15


def test_a_browser_switches_the_exported_theme(page):
    theme = make_theme(["#635bff"])
    page.set_content(f"<style>{theme.export('css').decode()}</style>")

    def background():
        read = "getComputedStyle(document.documentElement).getPropertyValue('--color-background')"
        return page.evaluate(read)

    assert background() == theme.light["background"]
    page.emulate_media(color_scheme="dark")
    assert background() == theme.dark["background"]
    page.evaluate("document.documentElement.dataset.theme = 'light'")
    assert background() == theme.light["background"]


@settings(max_examples=10)
@given(BRANDS, st.sampled_from(["white", "#111111"]))
def test_categories_are_distinct_for_everyone(colors, background):
    chart = chart_palette(colors, steps=8, background=background)
    assert min(least_apart(*pair) for pair in combinations(chart, 2)) > 9.5
    assert min(Color(code).contrast(background) for code in chart) > 1.49


@settings(max_examples=10)
@given(BRANDS)
def test_ramps_are_ordered_and_their_arms_distinct_for_everyone(colors):
    ramp, both = (chart_palette(colors, kind).hex for kind in ("sequential", "diverging"))
    for vision in VISIONS:
        for arm in (ramp, both[4:], both[4::-1]):
            assert (np.diff([seen(code, vision).luminance() for code in arm]) < 0).all()
    assert min(least_apart(both[step], both[8 - step]) for step in (1, 2, 3)) > 10


def test_a_chart_palette_is_a_colormap():
    from matplotlib.colors import to_hex

    groups, ramp = chart_palette(["navy", "gold"]), chart_palette("teal", "sequential")
    assert [to_hex(groups.colormap()(index)) for index in range(6)] == list(groups)
    assert [to_hex(ramp.colormap()(end)) for end in (0.0, 1.0)] == [ramp.hex[0], ramp.hex[-1]]
    with pytest.raises(ChromindError, match="limit is 12"):
        chart_palette("teal", steps=13)


@pytest.mark.parametrize("brief", ["calm", "bold", "autumn"])
def test_variations_and_swaps_keep_what_a_design_was_asked_for(brief):
    design = design_palette(brief, lock="#e60023", contrast=10, cvd_safe=True)
    swapped = check_palette(design, "ocean").improved
    varied = vary_palette(design, 6)
    assert len(varied) == 6 and swapped
    for each in [*varied, swapped, *vary_palette(varied[0], 2)]:
        assert "#e60023" in each.hex and is_safe(each) and contrast_pairs(each)[0].ratio >= 10
    # Pasted codes have lost their history, but not their qualities.
    for each in vary_palette(design.hex, 6):
        assert is_safe(each) and contrast_pairs(each)[0].level == "AAA"


def test_a_locked_colour_is_never_offered_for_replacement():
    colors = Palette(["black", "gold", "hotpink"])
    assert check_palette(colors, "happy").weakest.hex == "#000000"
    assert check_palette(colors, "happy", lock="black").weakest.hex != "#000000"
    assert check_palette(colors, "happy", lock=colors).improved is None
    with pytest.raises(ChromindError, match="best contrast is"):
        vary_palette(["gold", "white"], contrast="AA")


def test_the_commands_ship_files_and_pages(cli, tmp_path):
    css, table, report = (tmp_path / name for name in ("theme.css", "t.csv", "t.html"))
    made = cli(
        "palette",
        "theme",
        "635bff",
        "--contrast",
        "AAA",
        "--export",
        css,
        "-o",
        table,
        "--report",
        report,
        "--json",
    ).json
    assert min(pair["ratio"] for pair in made["pairs"]) >= 7
    for path in (css, table, report):
        assert set(made["dark"].values()) <= set(re.findall("#[0-9a-f]{6}", path.read_text()))
    chart = cli(
        "palette", "chart", "635bff", "--kind", "diverging", "--steps", 5, "--report", report
    )
    assert " ".join(chart_palette("635bff", "diverging", 5)) in chart.out
