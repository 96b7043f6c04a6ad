"""Complexity as what is left after lossless compression, after Mayer and Landwehr (2018).

doi:10.1037/aca0000187
"""

import imagecodecs

from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture, rgb_levels
from chromind.features.settings import MeasureSettings


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    rgb = picture.view(rgb_levels)
    return {
        "compression_ratio": len(imagecodecs.deflate_encode(rgb.tobytes(), 6, raw=True)) / rgb.size
    }


FAMILY = Family(
    "compression",
    [
        Feature(
            "compression_ratio",
            "Complexity: the share of the pixels' bytes that is left after ZIP compression",
            "0 to about 1",
            "Mayer and Landwehr 2018",
        )
    ],
    _measure,
)
