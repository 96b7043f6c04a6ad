import io

import numpy as np
import pytest
from PIL import Image

from chromind.compositions import STYLES, Composition, draw_examples


def test_examples_differ_and_are_repeatable(tmp_path):
    first, second = (
        [path.read_bytes() for path in draw_examples(tmp_path / name, 6)] for name in "ab"
    )
    assert first == second
    assert len(set(first)) == 6


@pytest.mark.parametrize("style", STYLES)
def test_a_browser_draws_the_svg_as_we_draw_the_picture(page, style):
    composition = Composition(style, "sea", tilt_deg=20)
    page.set_content(f'<div style="width: 200px">{composition.to_svg()}</div>')
    shown = Image.open(io.BytesIO(page.locator("svg").screenshot())).convert("RGB")
    drawn = np.asarray(composition.to_image(200, 200), float)
    assert np.abs(np.asarray(shown) - drawn).mean() < 0.15 * drawn.std()
