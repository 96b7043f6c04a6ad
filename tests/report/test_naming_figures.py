import pytest
from matplotlib.figure import Figure

from chromind import ChromindError, naming, report


def test_single_panels_are_drawn_in_the_callers_axes():
    scores = naming.score({"red": "warm", "orange": "warm", "blue": "cool", "teal": "cool"})
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert report.plot_frontier(scores.frontiers[0], scores.table, ax=left) is figure
    assert report.plot_category_maps(scores.vocabularies[0], ax=right) is figure
    assert left.get_xlabel() == "Complexity (bits)"
    assert len(right.collections[0].get_paths()) == 4
    with pytest.raises(ChromindError, match="survey's grid"):
        report.plot_rotation(scores)
