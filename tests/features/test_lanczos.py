import numpy as np
import PIL
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from chromind.features.lanczos import lanczos

SIZES = st.tuples(st.integers(1, 400), st.integers(1, 400))


@settings(deadline=None, derandomize=True)
@given(SIZES, SIZES, st.sampled_from([2, 256]))
def test_every_pixel_is_pillows(size, new_size, greys):
    levels = np.random.default_rng(0).integers(greys, size=size) * (255 // (greys - 1))
    gray = Image.fromarray(levels.astype(np.uint8))
    halfway = [new_size]
    if (
        int(PIL.__version__.partition(".")[0]) < 13
    ):  # which may take the two passes in another order
        halfway = [(new_size[0], gray.height), (gray.width, new_size[1])]
    method = Image.Resampling.LANCZOS
    expected = [gray.resize(first, method).resize(new_size, method) for first in halfway]
    assert any(np.array_equal(lanczos(gray, *new_size), image) for image in expected)
