"""Bare category maps for the front page, which gives them their titles."""

import numpy as np
from matplotlib.figure import Figure

from chromind.naming import Stimuli
from chromind.report.figures import figure_uri
from chromind.report.naming_maps import draw_map


def map_uri(stimuli: Stimuli, labels: np.ndarray | None = None) -> str:
    """A picture of the categories or, without labels, of the stimuli themselves."""
    figure = Figure(figsize=(2.6, 2.6) if stimuli.layout == "ring" else (6.4, 1.6), frameon=False)
    draw_map(figure.add_axes((0, 0, 1, 1)), stimuli, labels)
    return figure_uri(figure)
