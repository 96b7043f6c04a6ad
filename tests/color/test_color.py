import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000

from chromind import ChromindError, color
from chromind.color.deficiency import deficiency_matrix
from chromind.color.spectra import colour_science

colour = colour_science()
SRGB = np.random.default_rng(0).uniform(size=(500, 3))


def test_cielab_agrees_with_colour_science():
    expected = colour.XYZ_to_Lab(colour.sRGB_to_XYZ(SRGB))
    np.testing.assert_allclose(color.srgb_to_lab(SRGB), expected, atol=0.03)


def test_greys_have_no_chroma():
    lab = color.srgb_to_lab(np.linspace(0, 1, 9)[:, None].repeat(3, axis=1))
    np.testing.assert_allclose(lab[:, 1:], 0, atol=1e-10)
    np.testing.assert_allclose(lab[[0, -1], 0], [0, 100], atol=1e-10)


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_every_notation_and_space_round_trips(levels):
    srgb = color.parse_color(levels)
    lab = color.lch_to_lab(color.lab_to_lch(color.srgb_to_lab(srgb)))
    assert color.in_gamut(lab)
    np.testing.assert_allclose(color.parse_color(color.to_hex(color.lab_to_srgb(lab))), srgb)


def test_eight_bit_values_are_not_taken_for_fractions():
    with pytest.raises(ChromindError, match="Divide"):
        color.srgb_to_lab([255, 0, 0])


def test_ciede2000_agrees_with_scikit_image():
    first, second = color.srgb_to_lab(SRGB), color.srgb_to_lab(SRGB[::-1])
    np.testing.assert_allclose(color.delta_e_2000(first, second), deltaE_ciede2000(first, second))


def test_contrast_at_the_edge_of_wcag_aa():
    passes, fails, most = (
        color.contrast_ratio(color.parse_color(text), [1, 1, 1])
        for text in ("767676", "777", "000")
    )
    assert (passes, fails, most) == pytest.approx((4.54, 4.48, 21), abs=0.005)


@pytest.mark.parametrize("kind", color.DEFICIENCIES)
def test_deficiency_matrices_are_machados(kind):
    name = f"{kind.replace('deutan', 'deuteran').title()}omaly"
    published = colour.blindness.CVD_MATRICES_MACHADO2010[name]
    np.testing.assert_allclose(deficiency_matrix(kind), published[1.0], atol=1e-6)
    between = (published[0.3] + published[0.4]) / 2
    np.testing.assert_allclose(deficiency_matrix(kind, 0.35), between, atol=1e-6)


@pytest.mark.parametrize(
    "typed",
    ["#4682B4", "4682b4", " Steel Blue", "rgb(70, 130, 180)", "RGB(70 130 180)", (70, 130, 180)],
)
def test_colours_as_people_type_them(typed):
    assert color.to_hex(color.parse_color(typed)) == "#4682b4"


@pytest.mark.parametrize("typed", ["#12345", "rgb(300,0,0)", "bleu", (70.0, 130, 180), "#ff000080"])
def test_what_is_not_a_colour_is_refused(typed):
    with pytest.raises(ChromindError):
        color.parse_color(typed)
