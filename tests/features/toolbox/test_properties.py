"""Planted truths, independent libraries, and pictures that lack some values."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab
from skimage.transform import resize

from chromind.errors import ChromindError
from chromind.features.family import Undefined
from chromind.features.toolbox import cnn
from chromind.features.toolbox.lab import lab_levels, lightness_levels
from chromind.features.toolbox.resample import to_square

pytestmark = pytest.mark.filterwarnings("error")


def noise(height, width, seed=0):
    levels = np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)
    levels.flags.writeable = False
    return levels


def undefined(values):
    assert all(isinstance(v, Undefined) or math.isfinite(v) for v in values.values()), values
    return {name for name, value in values.items() if isinstance(value, Undefined)}


def test_lab_levels_equal_scikit_images():
    rgb = noise(400, 256).copy()
    rgb[0] = np.arange(256)[:, None]
    rgb.flags.writeable = False
    lightness, a, b = np.moveaxis(rgb2lab(rgb), -1, 0)
    lightness = lightness / 100 * 255
    assert (lab_levels(rgb) == np.floor([lightness.round(), a + 128, b + 128])).all()
    assert (lightness_levels(rgb, 6, 250) == np.floor(lightness[:, 6:])).all()


@given(st.integers(1, 200), st.integers(1, 200))
def test_scaling_equals_scikit_images(height, width):
    rgb = noise(height, width)
    expected = resize(rgb.astype(float), (32, 32), order=1)
    np.testing.assert_allclose(to_square(rgb, 32), expected, atol=1e-3)


@pytest.mark.parametrize("slope", [-1.0, -1.5])
def test_fourier_slopes_recover_a_planted_spectrum(values_of, slope):
    cycles = np.hypot(*np.meshgrid(*[np.fft.fftfreq(1024, 1 / 1024)] * 2)).clip(1)
    white = np.fft.fft2(np.random.default_rng(0).normal(size=cycles.shape))
    field = np.fft.ifft2(white * cycles**slope).real
    values = values_of((128 + 30 * field / field.std()).clip(0, 255).astype(np.uint8), "fourier")
    assert values["fourier_slope_mather"] == pytest.approx(slope, abs=0.05)
    assert values["fourier_slope_spehar"] == pytest.approx(slope, abs=0.05)
    assert values["fourier_slope_redies"] == pytest.approx(2 * slope, abs=0.15)


def test_mirror_symmetry_counts_only_dark_pixels(values_of):
    light_ground = np.full((200, 200), 255, np.uint8)
    light_ground[80:120, 80:120] = 0
    assert values_of(light_ground, "balance")["mirror_symmetry"] < 6
    assert values_of(255 - light_ground, "balance")["mirror_symmetry"] > 94


def test_the_center_of_mass_is_positive_to_the_left_and_above(values_of):
    levels = np.full((100, 200), 255, np.uint8)
    levels[9, 49] = 0
    values = values_of(levels, "balance")
    assert (values["mass_center_x"], values["mass_center_y"]) == pytest.approx((0.25, 0.4))


def test_sums_past_32_bits_do_not_overflow(values_of):
    levels = np.zeros((9000, 4000), np.uint8)
    levels[:, :1999] = 255
    values = values_of(levels, "balance")
    assert (values["mass_center_x"], values["mass_center_y"]) == pytest.approx((0.25, 0), abs=1e-3)
    assert values["homogeneity"] == pytest.approx(50 + 50 * math.log10(5), abs=1e-3)


@pytest.mark.parametrize("color", [(0, 0, 0), (255, 255, 255), (200, 30, 90)])
def test_a_flat_picture(values_of, color):
    values = values_of(np.full((130, 170, 3), color, np.uint8), "toolbox")
    lacking = {name for name in values if name.startswith(("fourier", "edge_entropy"))}
    lacking |= {"phog_self_similarity", "phog_anisotropy", "homogeneity", "fractal_2d"}
    if len(set(color)) == 1:  # black and white have no mass
        lacking |= {"balance", "mass_center_distance", "mass_center_x", "mass_center_y"}
    assert undefined(values) == lacking
    assert (values["red_mean"], values["green_mean"], values["blue_mean"]) == color
    zeros = [name for name in values if name.endswith(("_std", "_entropy", "density", "plexity"))]
    assert {values[name] for name in zeros} == {0}


def test_opposite_hues_have_no_mean(values_of):
    values = values_of(np.array([[(255, 0, 0), (0, 255, 255)]], np.uint8), "color")
    assert undefined(values) == {"hue_mean", "hue_std"}
    assert values["hue_entropy"] == 1


def test_a_grating_has_no_spectral_slope(values_of):
    grating = np.tile(np.repeat(np.uint8([20, 220]), 32), (256, 4))
    values = values_of(grating, "fourier")
    assert {"fourier_slope_spehar", "fourier_slope_mather"} <= undefined(values)


@pytest.mark.parametrize(
    ("name", "family", "least_px"),
    [
        ("phog_complexity", "phog", 2),
        ("mirror_symmetry", "balance", 4),
        ("balance", "balance", 4),
        ("phog_anisotropy", "phog", 8),
        ("fourier_slope_spehar", "fourier", 8),
        ("homogeneity", "balance", 10),
        ("fractal_2d", "fractal", 28),
        ("fractal_3d", "fractal", 32),
        ("fourier_slope_mather", "fourier", 128),
    ],
)
def test_the_smallest_picture_for_a_value(values_of, name, family, least_px):
    assert name not in undefined(values_of(noise(least_px, 150), family))
    reason = values_of(noise(least_px - 1, 150), family)[name].reason
    assert reason == f"a side is under {least_px} px"


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (1, 5000), (5000, 1), (1, 130_000)])
def test_extreme_shapes_give_numbers_or_reasons(values_of, shape):
    rgb = noise(*shape)
    values = values_of(rgb, "toolbox")
    assert "fractal_3d" in undefined(values)
    assert values["red_std"] == pytest.approx(rgb[..., 0].std())


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([1, 128, 255]), st.integers(0, 99))
def test_small_pictures_keep_their_values_when_transposed(values_of, height, width, step, seed):
    rgb = noise(height, width, seed) // step * step
    values, turned = (values_of(a, "color", "phog", "balance") for a in (rgb, rgb.swapaxes(0, 1)))
    turned["mass_center_x"], turned["mass_center_y"] = (turned[f"mass_center_{a}"] for a in "yx")
    lacking = undefined(values)
    assert lacking == undefined(turned)
    # The Toolbox weights a square's diagonals by row, and draws an oblong's from its top corners.
    for name in values.keys() - lacking - {"mirror_symmetry" if height == width else "balance"}:
        assert values[name] == pytest.approx(turned[name]), name


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1)])
def test_cnn_is_defined_at_any_size(values_of, filter_bank, shape):
    assert not undefined(values_of(noise(*shape), "cnn"))


def test_cnn_symmetry_is_perfect_only_about_the_planted_axis(values_of, filter_bank):
    half = noise(16, 8).repeat(20, axis=0).repeat(20, axis=1)
    values = values_of(np.hstack([half, half[:, ::-1]]), "cnn")
    assert values["cnn_symmetry_lr"] == pytest.approx(1, abs=1e-5)
    assert values["cnn_symmetry_ud"] < 0.7


def test_a_filter_bank_with_another_digest_is_never_unpickled(tmp_path, monkeypatch):
    def offline(*_):
        raise OSError

    np.save(tmp_path / cnn.FILTER_BANK.name, np.array([np.ones((11, 11, 3, 96)), 0], object))
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path))
    monkeypatch.setattr("pooch.retrieve", offline)
    cnn._filter_bank.cache_clear()
    with pytest.raises(ChromindError, match="Could not download"):
        cnn.FAMILY.prepare(None)
