import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import signal, stats
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from skimage.filters import gabor_kernel

from chromind import MeasureSettings, measure
from chromind.compositions import Composition
from chromind.features.lin2024.basics import framed_gray
from chromind.features.lin2024.composition import blank_cells
from chromind.features.lin2024.gabor import ASPECT, SIGMA_PX, gabor_envelopes, gabor_responses
from chromind.features.lin2024.lbp import pattern_codes
from chromind.features.picture import Picture

CLEAN = np.asarray(Composition(tilt_deg=25).to_image(500, 300).convert("L"))
GRAY = np.clip(CLEAN + np.random.default_rng(0).normal(0, 6, CLEAN.shape), 0, 255).astype(np.uint8)


@pytest.fixture
def values(tmp_path):
    def of(pixels, features, **settings):
        Image.fromarray(pixels).save(tmp_path / "picture.png")
        return measure(tmp_path, features, settings=MeasureSettings(**settings)).table.iloc[0]

    return of


@pytest.mark.parametrize(
    ("size", "shape"), [((1000, 400), (200, 500)), ((100, 300), (600, 200)), ((9000, 1), (1, 500))]
)
def test_pictures_are_scaled_to_the_papers_frame(size, shape):
    assert framed_gray(Picture(Image.new("RGB", size))).shape == shape


def test_tone_agrees_with_scipy(values):
    row, levels = values(GRAY, "tone"), GRAY.ravel().astype(float)
    energy = np.square(np.unique_counts(levels).counts / levels.size).sum()
    expected = [levels.mean(), levels.var(), stats.skew(levels), stats.kurtosis(levels), energy]
    assert row.filter(like="tone_").tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("ours", "clockwise"), [(0, 0), (45, 135), (90, 90), (135, 45)])
def test_glcm_agrees_with_scikit_image(values, ours, clockwise):
    row = values(GRAY, "glcm")
    matrix = graycomatrix(GRAY, [1], [np.radians(clockwise)], normed=True)
    for name, theirs in (("contrast", "contrast"), ("energy", "ASM"), ("entropy", "entropy")):
        assert row[f"glcm_{name}_{ours}"] == pytest.approx(graycoprops(matrix, theirs).item())


def test_angles_run_counter_clockwise(values):
    down, right = np.indices((500, 500))
    rising = (127 + 100 * np.cos(2 * np.pi * (down + right) / (12 * 2**0.5))).astype(np.uint8)
    row = values(rising, "glcm,gabor")  # stripes like /
    assert row["glcm_contrast_45"] == 0 < row["glcm_contrast_135"]
    assert row.filter(like="gabor_mean").astype(float).idxmax() == "gabor_mean_12px_135"


def test_lbp_agrees_with_scikit_image_except_on_ties():
    theirs = local_binary_pattern(GRAY, 8, 1)[1:-1, 1:-1].astype(np.uint8)
    ours = pattern_codes(GRAY)
    assert np.mean(ours == theirs) > 0.99
    assert not (theirs & ~ours).any()  # their rounding can only lose a tie


@given(arrays(np.uint8, (5, 6), elements=st.integers(0, 3)), st.integers(0, 252))
def test_lbp_ties_do_not_depend_on_brightness(gray, lift):
    np.testing.assert_equal(pattern_codes(gray + np.uint8(lift)), pattern_codes(gray))


@pytest.mark.parametrize(
    ("wavelength", "angle"), [(2, 0), (4, 0), (6, 45), (12, 90), (32, 135), (64, 20)]
)
def test_gabor_equals_a_convolution_with_scikit_images_kernel(values, wavelength, angle):
    kernel = gabor_kernel(
        1 / wavelength, -np.radians(angle), sigma_x=SIGMA_PX, sigma_y=SIGMA_PX / ASPECT, n_stds=6
    )
    envelope = np.abs(kernel)
    even = kernel.real - envelope * kernel.real.sum() / envelope.sum()
    even /= (even * kernel.real / envelope).sum()
    padded = np.pad(GRAY.astype(float), [(side // 2, side // 2) for side in even.shape], "reflect")
    expected = signal.fftconvolve(padded, even, "valid")

    bank = {"gabor_wavelengths_px": (wavelength,), "gabor_angles_deg": (angle,)}
    np.testing.assert_allclose(
        next(gabor_responses(GRAY, MeasureSettings(**bank))), expected, atol=0.05
    )
    strength = np.abs(expected)
    energy = np.square(np.unique_counts(strength.round()).counts / strength.size).sum()
    measured = values(GRAY, "gabor", **bank).filter(like="gabor_").tolist()
    assert measured == pytest.approx([strength.mean(), strength.var(), energy], rel=1e-3)


@pytest.mark.parametrize(("wavelength", "angle"), [(4, 0), (6, 45), (12, 90), (32, 135), (64, 20)])
def test_gabor_envelopes_give_the_amplitude_of_stripes_where_they_are(wavelength, angle):
    y, x = np.mgrid[:600, :500]
    phase = x * np.cos(np.radians(angle)) - y * np.sin(np.radians(angle))
    amplitude = 20 + 0.1 * y
    stripes = np.rint(128 + amplitude * np.cos(2 * np.pi * phase / wavelength)).astype(np.uint8)
    bank = MeasureSettings(
        gabor_wavelengths_px=(wavelength,), gabor_angles_deg=(angle, (angle + 90) % 180)
    )
    along, across = (found[20:-20, 20:-20] for found in gabor_envelopes(stripes, bank, 6))
    np.testing.assert_allclose(along / amplitude[3::6, :1][20:-20], 1, rtol=0.05)
    assert np.all(across < along)


@pytest.mark.parametrize(("ground", "figure"), [(240, 10), (10, 240)])
def test_blank_space_is_the_ground_whether_light_or_dark(values, ground, figure):
    gray = np.full((500, 500), ground, np.uint8)
    gray[:250, :125] = figure
    assert values(gray, "composition")["blank_space"] == 7 / 8


def test_a_fine_pattern_leaves_no_blank_cell(values):
    lines = np.where(np.indices((500, 500))[0] % 4, 255, 0).astype(np.uint8)
    assert values(lines, "composition", min_cell_px=8)["blank_space"] == 0
    assert values(lines, "composition", min_cell_px=1)["blank_space"] == 0.75


@given(arrays(np.bool_, st.tuples(st.integers(1, 20), st.integers(1, 20))))
def test_the_finest_quadtree_covers_the_ground_exactly_once(light):
    covered = np.zeros(light.shape, int)
    for top, left, bottom, right in blank_cells(light * np.uint8(255), 1):
        covered[top:bottom, left:right] += 1
    np.testing.assert_equal(covered, ~light if (~light).mean() > 0.45 else light)


def test_colourfulness_follows_the_published_formula(values):
    rgb = np.asarray(Composition().to_image(80, 60))
    red, green, blue = rgb.reshape(-1, 3).T.astype(float)
    rg, yb = red - green, (red + green) / 2 - blue
    expected = np.hypot(rg.std(), yb.std()) + 0.3 * np.hypot(rg.mean(), yb.mean())
    assert values(rgb, "colourfulness")["colorfulness"] == pytest.approx(expected)


def test_symmetry_is_a_correlation_whatever_the_polarity(values):
    mirrored = np.hstack([GRAY, GRAY[:, ::-1]])
    up_down = np.corrcoef(mirrored.ravel(), mirrored[::-1].ravel())[0, 1]
    for gray in (mirrored, 255 - mirrored):
        assert values(gray, "symmetry").filter(like="symmetry").tolist() == pytest.approx(
            [1, up_down]
        )
