"""Local texture: how often each pair of grey levels lies side by side."""

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.lin2024.basics import SOURCE, concentration, framed_gray
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel

# The neighbour at each counter-clockwise angle, as steps down and right.
_STEPS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}
_STATISTICS = {
    "contrast": ("Mean squared difference of grey between neighbours", "0 to 65,025"),
    "energy": ("Concentration on a few pairs of greys, for neighbours", "0 to 1"),
    "entropy": ("Variety (in nats) of pairs of greys, for neighbours", "0 to 11.09"),
}


@kernel
def _count_pairs(gray: np.ndarray, down: int, right: int) -> np.ndarray:
    counts = np.zeros(256 * 256, np.int32)
    start, stop = max(0, -right), gray.shape[1] - max(0, right)
    for y in range(-down, gray.shape[0]):
        pixels, neighbors = gray[y, start:stop], gray[y + down, start + right : stop + right]
        for x in range(len(pixels)):
            counts[np.uint32(256 * pixels[x] + neighbors[x])] += 1
    return counts


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    gray = picture.view(framed_gray)
    if min(gray.shape) < 2:
        return Undefined("the picture is too narrow")
    values = {}
    for angle, step in _STEPS.items():
        counts = _count_pairs(gray, *step)
        pairs = np.flatnonzero(counts > 0)
        shares = counts[pairs] / counts.sum()
        values[f"glcm_contrast_{angle}"] = float(shares @ ((pairs >> 8) - (pairs & 255)) ** 2)
        values[f"glcm_energy_{angle}"] = concentration(shares)
        values[f"glcm_entropy_{angle}"] = float(shares @ np.log(1 / shares))
    return values


FAMILY = Family(
    "glcm",
    [
        Feature(f"glcm_{name}_{angle}", f"{meaning} at {angle}°", span, SOURCE, f"glcm_{angle}")
        for angle in _STEPS
        for name, (meaning, span) in _STATISTICS.items()
    ],
    _measure,
)
