import numpy as np
import pytest

from chromind import ChromindError
from chromind.gaze import Screen

SCREEN = Screen(1000, 400, 500, 400, 573)  # pixels twice as tall as wide


def test_a_centimetre_at_57_centimetres_is_a_degree():
    assert SCREEN.size_px(1) == pytest.approx(20, abs=0.01)
    np.testing.assert_allclose(SCREEN.to_mm(520, 190), (10, -10))
    np.testing.assert_allclose(SCREEN.to_degrees(520, 190), (1, -1), atol=1e-3)


def test_angles_shrink_away_from_the_centre():
    assert SCREEN.eccentricity_px(45) == pytest.approx(1146)
    np.testing.assert_allclose(SCREEN.steps_deg([-646, 500, 500], [200, 200, 773]), [45, 45])
    assert SCREEN.steps_deg([1646, 500], [200, 773]) == pytest.approx(60)


@pytest.mark.parametrize("distance", [0, -1, np.nan, np.inf])
def test_an_impossible_screen_is_refused(distance):
    with pytest.raises(ChromindError, match="distance_mm"):
        Screen(1000, 400, 500, 400, distance)
