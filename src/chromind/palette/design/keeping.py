"""What a variation or a swap may not lose: locks, contrast and colour-blind safety."""

import numpy as np

from chromind.color import srgb_to_lab
from chromind.color.notation import Colors, hex_codes
from chromind.errors import ChromindError
from chromind.palette.design.legibility import (
    DISTINCT,
    WCAG_LEVELS,
    best_contrast,
    least_differences,
    parse_contrast,
    rounded_ratio,
)
from chromind.palette.palette import Palette, Requirements


def requiring(palette: Palette, lock: Colors = (), contrast: float | str | None = None) -> Palette:
    """The palette with all that must hold: what it was designed with, is asked for, or meets."""
    given = palette.requirements
    locked = hex_codes(() if lock is None else lock)
    if absent := [code for code in locked if code not in palette.hex]:
        raise ChromindError(f"{absent[0]} is not in the palette ({' '.join(palette.hex)}).")
    reached = float(best_contrast(palette.srgb, palette.lab).round(12))
    asked = 1.0 if contrast is None else parse_contrast(contrast)
    if asked > reached:
        raise ChromindError(
            f"The palette's best contrast is {rounded_ratio(reached)}, not {asked:g}. "
            "Design one with that contrast."
        )
    met = [ratio for ratio in (asked, given.contrast, *WCAG_LEVELS.values()) if ratio <= reached]
    safe = given.cvd_safe or bool((least_differences(palette.srgb) >= DISTINCT).all())
    kept = tuple(code for code in palette.hex if code in {*locked, *given.lock})
    return Palette(
        palette.hex,
        palette.shares,
        model=palette.model,
        roles=palette.roles,
        credits=palette.credits,
        requirements=Requirements(kept, max(met), safe),
    )


def offenses(palette: Palette, srgb: np.ndarray) -> np.ndarray:
    """For changed versions of a palette, (versions, colours): how far each breaks a requirement."""
    required, count = palette.requirements, len(palette)
    lacking = np.maximum(required.contrast - best_contrast(srgb, srgb_to_lab(srgb)).round(12), 0)
    ends = np.isin(np.arange(count), [palette.lab[:, 0].argmin(), palette.lab[:, 0].argmax()])
    blame = lacking[:, None] * ends
    if required.cvd_safe:
        # Two locked colours may be alike already.
        needed = np.minimum(least_differences(palette.srgb), DISTINCT)
        first, second = np.triu_indices(count, 1)
        blame += np.maximum(needed - least_differences(srgb), 0) @ (
            np.eye(count)[first] + np.eye(count)[second]
        )
    return blame * (srgb != palette.srgb).any(axis=-1)
