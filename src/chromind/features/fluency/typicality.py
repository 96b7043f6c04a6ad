"""How much a picture resembles the mean picture of its set, after Mayer and Landwehr (2018).

doi:10.1016/j.destud.2017.09.004
"""

import base64
from collections.abc import Sequence

import numpy as np
from PIL import Image

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings

_SIDE_PX = 64
_CHANNEL_WEIGHTS = np.array([0.299, 0.587, 0.114])


def _miniature(picture: Picture, _: MeasureSettings) -> Values:
    small = picture.image.resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BOX)
    return {"typicality": base64.b64encode(small.tobytes()).decode()}


def _centered(miniature: str) -> np.ndarray:
    levels = np.frombuffer(base64.b64decode(miniature), np.uint8).reshape(-1, 3)
    channels = levels.T.astype(float, order="C")
    return channels - channels.mean(axis=1, keepdims=True)


def _typicalities(miniatures: Sequence[str]) -> list[float | Undefined]:
    if len(miniatures) < 2:
        return [Undefined("the set has only one picture")] * len(miniatures)
    mean = np.asarray(sum(map(_centered, miniatures))) / len(miniatures)

    def typicality(channels: np.ndarray) -> float | Undefined:
        scales = np.sqrt(np.vecdot(channels, channels) * np.vecdot(mean, mean))
        used = scales > 1e-6  # a red logo on white is flat in red
        if not used.any():
            return Undefined("the picture or the set's mean is flat")
        correlations = np.vecdot(channels, mean)[used] / scales[used]
        return float(np.average(correlations, weights=_CHANNEL_WEIGHTS[used]))

    return [typicality(_centered(miniature)) for miniature in miniatures]


FAMILY = Family(
    "typicality",
    [
        Feature(
            "typicality",
            "Correlation with the mean of all the pictures that were measured together",
            "−1 to 1",
            "Mayer and Landwehr 2018",
        )
    ],
    _miniature,
    compare=_typicalities,
)
