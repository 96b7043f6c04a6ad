"""Size and shape."""

from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import SOURCE


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    width, height = picture.image.size
    return {"image_size": width + height, "aspect_ratio": width / height}


FAMILY = Family(
    "size",
    (
        Feature("image_size", "Width plus height, in pixels", "2 or more", SOURCE),
        Feature("aspect_ratio", "Width divided by height", "above 0", SOURCE),
    ),
    _measure,
)
