"""Our values beside those of the Aesthetics Toolbox itself, at commit 005e036."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from chromind.features.family import Undefined
from chromind.io.pictures import load_picture

pytestmark = pytest.mark.filterwarnings("error")

# What the Toolbox gives for `DRAWINGS`, through `peer_classic` and `peer_cnn` of the benchmark.
# A cell is empty where the Toolbox fails.
EXPECTED = pd.read_csv(Path(__file__).with_name("drawings.csv"), index_col="feature")


def blocks(width, height):
    """Flat rectangles on white: many edge responses and hues are exactly tied."""
    levels = np.full((height, width, 3), 255, np.uint8)
    for k in range(1, 15):
        top, left = k * 37 % 83 * height // 100, k * 53 % 79 * width // 100
        color = k * 85 % 340 % 256, k * 51 % 255, k * k * 17 % 255
        levels[top : top + height // (3 + k % 5), left : left + width // (3 + k % 7)] = color
    return levels


def textured(width, height):
    y, x, channel = np.ogrid[:height, :width, :3]
    grain = (x * x + 3 * y * y + x * y * (channel + 1)) // 23 % 67
    return (blocks(width, height) // 4 * 3 + grain).astype(np.uint8)


DRAWINGS = {
    "tied": lambda: blocks(400, 300),
    "odd_spectrum": lambda: textured(150, 196),  # is scaled to 1023 px, not 1024
    "dark_gray_square": lambda: 255 - textured(333, 333)[..., 1],
    "large": lambda: textured(1801, 1203),  # takes several strips, and the table of all colours
    "ribbon": lambda: textured(900, 40),
    "thumbnail": lambda: textured(100, 100),
}


def assert_agreement(values, expected):
    found = {name: np.nan if isinstance(v, Undefined) else v for name, v in values.items()}
    assert found == pytest.approx(expected[list(found)].to_dict(), rel=1e-5, nan_ok=True)


@pytest.mark.parametrize("name", DRAWINGS)
def test_classic_values_of_drawings(values_of, name):
    values = values_of(DRAWINGS[name](), "toolbox")
    assert len(values) == 41
    assert_agreement(values, EXPECTED[name])


@pytest.mark.parametrize("name", DRAWINGS)
def test_cnn_values_of_drawings(values_of, filter_bank, name):
    assert_agreement(values_of(DRAWINGS[name](), "cnn"), EXPECTED[name])


def test_all_values_of_paintings(values_of, filter_bank, reference_data):
    folder = reference_data / "images"
    reference = pd.read_csv(folder / "aesthetics_toolbox_reference.csv", index_col="file")
    assert len(reference) == 12
    for name, expected in reference.iterrows():
        levels = np.asarray(load_picture(folder / "paintings" / name, ignore_profiles=True))
        values = values_of(levels, "toolbox", "cnn")
        assert list(values) == list(reference.columns)
        assert_agreement(values, expected)


def test_a_spectrum_too_large_to_hold_gives_the_same_values(values_of, monkeypatch):
    monkeypatch.setattr("chromind.features.toolbox.fourier._HELD", 9000)
    name = "dark_gray_square"
    assert_agreement(values_of(DRAWINGS[name](), "fourier"), EXPECTED[name])
