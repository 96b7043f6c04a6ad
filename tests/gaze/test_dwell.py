import numpy as np
import pytest

from chromind import ChromindError
from chromind.gaze import Fixations, areas_around, measure_dwell

AREAS = areas_around([[100, 100], [300, 100], [500, 100]], 80, margin_px=10)


def fixations(*rows):
    onset, offset, x = np.array(rows, float).reshape(-1, 3).T
    return Fixations(onset, offset, x, np.full_like(x, 100))


def test_a_worked_example():
    found = fixations(
        (500, 900, 500),  # before the screen
        (950, 1100, 300),  # begun before it
        (1150, 1350, 100),
        (1400, 1500, 149),  # the same look, in the margin
        (1550, 1700, 200),  # between areas
        (1750, 1850, 100),
        (2200, 2900, 300),  # outlasts it
    )
    dwell = measure_dwell(found, AREAS, 1000, 2500)
    np.testing.assert_equal(dwell.dwell_ms, [400, 400, 0])
    np.testing.assert_equal(dwell.share, [0.5, 0.5, 0])
    np.testing.assert_allclose(dwell.share_of_time, [4 / 15, 4 / 15, 0])
    np.testing.assert_equal(dwell.first_look_ms, [150, 0, np.nan])
    np.testing.assert_equal(dwell.last_look_ms, [850, 1500, np.nan])
    np.testing.assert_equal(dwell.revisits, [1, 1, 0])
    assert (dwell.first_area, dwell.last_area) == (1, 1)


def test_no_fixation_is_no_dwell():
    dwell = measure_dwell(fixations(), AREAS, 0, 1500)
    assert (dwell.share.tolist(), dwell.first_area, dwell.last_area) == ([0, 0, 0], None, None)


def test_where_areas_overlap_the_nearer_wins():
    areas = areas_around([[0, 0], [60, 0]], [100, 20])
    assert areas.locate([29, 31, 29, np.nan], [0, 0, 11, 0]).tolist() == [0, 1, -1, -1]


@pytest.mark.parametrize(("centers", "size"), [([], 1), ([1, 2], 1), ([[1, 2]], 0)])
def test_impossible_areas_are_refused(centers, size):
    with pytest.raises(ChromindError, match=r"[Aa]rea"):
        areas_around(centers, size)


def test_a_fixation_in_a_nested_area_counts_for_both():
    areas = areas_around([[100, 100], [120, 100], [500, 100]], [[200, 200], [50, 50], [50, 50]])
    dwell = measure_dwell(fixations((0, 100, 100), (100, 400, 500)), areas, 0, 400)
    assert (dwell.dwell_ms.tolist(), dwell.share.tolist()) == ([100, 100, 300], [0.25, 0.25, 0.75])
