"""Tone: the shape of the grey histogram."""

import numpy as np
from PIL import Image

from chromind.features.family import Family, Values
from chromind.features.lin2024.basics import framed_gray, histogram_features, histogram_values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings


def tone_histogram(gray: np.ndarray) -> np.ndarray:
    """How many pixels have each of the 256 grey levels."""
    return np.array(Image.fromarray(gray).histogram())


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    return histogram_values("tone", tone_histogram(picture.view(framed_gray)))


FAMILY = Family("tone", tuple(histogram_features("tone", "grey levels")), _measure)
