"""Whether colours can be told apart and read on one another. Arrays are (..., colours, 3)."""

import numpy as np

from chromind.color import (
    DEFICIENCIES,
    contrast_ratio,
    delta_e_2000,
    simulate_deficiency,
    srgb_to_lab,
)
from chromind.errors import ChromindError

DISTINCT = 10.0  # CIEDE2000
WCAG_LEVELS = {"AAA": 7.0, "AA": 4.5, "AA large": 3.0}


def pair_differences(lab: np.ndarray) -> np.ndarray:
    """CIEDE2000 for each pair of CIELAB colours, in the order of `np.triu_indices`."""
    first, second = np.triu_indices(lab.shape[-2], 1)
    return delta_e_2000(lab[..., first, :], lab[..., second, :])


def deficient_differences(srgb: np.ndarray) -> np.ndarray:
    """`pair_differences` for each kind of dichromat, along a new first axis."""
    return pair_differences(as_everyone_sees(srgb)[1:])


def as_everyone_sees(srgb: np.ndarray) -> np.ndarray:
    """CIELAB for normal vision and for each kind of dichromat, along a new first axis."""
    return srgb_to_lab(
        np.stack([srgb, *(simulate_deficiency(srgb, kind) for kind in DEFICIENCIES)])
    )


def least_differences(srgb: np.ndarray) -> np.ndarray:
    """`pair_differences` for whichever kind of vision finds each pair most alike."""
    return pair_differences(as_everyone_sees(srgb)).min(axis=0)


def best_contrast(srgb: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """The WCAG contrast between the lightest and the darkest colour."""
    ends = (
        np.take_along_axis(srgb, pick(lab[..., :1], axis=-2, keepdims=True), axis=-2)
        for pick in (np.argmin, np.argmax)
    )
    return contrast_ratio(*ends)[..., 0]


def rounded_ratio(ratio: float | np.ndarray) -> float:
    """Rounded down, since WCAG does not let 4.499 pass as 4.5."""
    return int(ratio * 100 + 1e-9) / 100


def wcag_level(ratio: float) -> str | None:
    """The highest level that text at this contrast meets."""
    return next((level for level, least in WCAG_LEVELS.items() if ratio >= least), None)


def parse_contrast(contrast: float | str) -> float:
    """A ratio from `4.5`, `4.5:1`, `AA` or `AAA`."""
    text = str(contrast).strip().upper().removesuffix(":1").replace(",", ".")
    try:
        ratio = WCAG_LEVELS.get(text) or float(text)
    except ValueError:
        ratio = 0
    if not 1 <= ratio <= 21:
        raise ChromindError(f"A contrast is AA, AAA or a ratio from 1 to 21, not {contrast!r}.")
    return ratio
