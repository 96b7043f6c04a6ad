import numpy as np
import pytest
from scipy import ndimage

from chromind.features.toolbox.edge_filters import _filters, strongest_edges

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "gray",
    [
        RNG.integers(256, size=(101, 131)),
        255 * RNG.integers(2, size=(3, 4000)),
        np.kron(255 * RNG.integers(2, size=(12, 12)), np.ones((13, 13))),  # with many ties
        np.pad(np.full((5, 5), 9), 60),  # with few edges
    ],
)
def test_the_edges_are_the_strongest_of_plain_filtering(gray):
    responses = [ndimage.correlate(gray * 1.0, w.reshape(15, 15)) for w in _filters()]
    responses = np.reshape([responses, np.negative(responses)], (24, -1))
    strongest = responses.max(axis=0)
    density, places, strengths, orientations = strongest_edges(gray.astype(np.uint8))
    assert density == pytest.approx(strongest.mean())
    np.testing.assert_allclose(strengths, strongest[places], atol=1e-9)
    np.testing.assert_allclose(strengths, responses[orientations, places], atol=1e-9)
    assert np.delete(strongest, places).max() <= strengths.min() + 1e-9
    assert len(places) >= min(10_000, (strongest > 5e-5).sum())


def test_single_precision_holds_every_sum():
    assert 255 * 10_000 * np.maximum(_filters(), 0).sum(axis=1).max() < 2**24
