"""What the paper's families share: the scaled grey picture, and statistics of a histogram."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from chromind.features.family import Feature, Undefined, Values
from chromind.features.lanczos import lanczos
from chromind.features.picture import Picture, gray_image

SOURCE = "Lin et al. 2024"
FRAME_PX = (500, 600)


def framed_gray(picture: Picture) -> np.ndarray:
    """A view: the grey picture at the largest size that fits 500 px wide by 600 px high."""
    gray = picture.view(gray_image)
    return scaled(gray, min(FRAME_PX[0] / gray.width, FRAME_PX[1] / gray.height))


def scaled(gray: Image.Image, scale: float) -> np.ndarray:
    """A grey picture's levels at this multiple of its size."""
    size = (max(1, round(scale * gray.width)), max(1, round(scale * gray.height)))
    if gray.width < 6 * size[0] and gray.height < 6 * size[1]:  # Pillow would not reduce it first
        return lanczos(gray, *size)
    return np.asarray(gray.resize(size, Image.Resampling.LANCZOS, reducing_gap=3))


def concentration(counts: np.ndarray) -> float:
    """The paper's "energy": the sum of squared relative frequencies."""
    return float(np.square(counts / counts.sum()).sum())


def histogram_features(prefix: str, subject: str) -> Iterator[Feature]:
    """The declarations of `histogram_values`."""
    for name, meaning, span in (
        ("mean", f"Mean of the {subject}", "0 to 255"),
        ("variance", f"Variance of the {subject}", "0 to 16,257"),
        ("skewness", f"Skewness of the {subject}; positive if most are low", "any"),
        ("kurtosis", f"Excess kurtosis of the {subject}; high if the tails are long", "−2 or more"),
        ("energy", f"Concentration of the {subject} on a few values", "1/256 to 1"),
    ):
        yield Feature(f"{prefix}_{name}", meaning, span, SOURCE)


def histogram_values(prefix: str, counts: np.ndarray) -> Values:
    """Equations 1 to 5, on the counts of the values 0 to 255."""
    shares, levels = counts / counts.sum(), np.arange(256)
    mean = float(shares @ levels)
    variance, third, fourth = (float(shares @ (levels - mean) ** power) for power in (2, 3, 4))
    flat = Undefined("the picture is flat")
    return {
        f"{prefix}_mean": mean,
        f"{prefix}_variance": variance,
        f"{prefix}_skewness": third / variance**1.5 if variance else flat,
        f"{prefix}_kurtosis": fourth / variance**2 - 3 if variance else flat,
        f"{prefix}_energy": concentration(counts),
    }
