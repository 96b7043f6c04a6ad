"""From a file's coordinates to pixels from the screen's top left."""

import re
from typing import Literal

import numpy as np

from chromind.errors import ChromindError
from chromind.gaze.readers.export import Export
from chromind.gaze.readers.layouts import Origin, Units
from chromind.gaze.samples import Samples, is_coded_as_lost
from chromind.gaze.screen import Screen
from chromind.options import as_list

Pair = tuple[float, float]

_CORNER_PX = 30  # degrees and fractions stay below this, and nobody watches a screen's corner
_MOST_STRETCH = 1.5  # 4:3 pixels on a 16:9 panel are stretched by 1.33
_MOST_INSPECTED = 100_000
_CENTERED: tuple[Units, ...] = ("norm", "height")
_PSYCHOPY = "`units='px'`, `units='height'`, `units='norm'`, `units='deg'` or `units='cm'`"


def size_of(option: str, size: Pair | str | None) -> Pair | None:
    """A width and a height, from a pair or from text such as 1920x1080."""
    if size is None:
        return None
    parts = re.split("[xX×*]", size.replace(",", ".")) if isinstance(size, str) else as_list(size)
    try:
        width, height = map(float, parts)
    except (TypeError, ValueError):
        raise ChromindError(
            f"{option} takes a width and a height as WIDTHxHEIGHT, not {size!r}."
        ) from None
    return width, height


def screen_of(
    export: Export, px: Pair | None, cm: Pair | None, distance_cm: float | None
) -> Screen:
    """The screen, from what the file states and what the user gave."""
    if px and export.screen_px and tuple(px) != export.screen_px:
        export.notes.append(
            "The file's positions are on a screen of {:g}x{:g} pixels, so that size was used "
            "in place of {:g}x{:g}.".format(*export.screen_px, *px)
        )
    px, cm = export.screen_px or px, cm or export.screen_cm
    distance_cm = export.distance_cm if distance_cm is None else distance_cm
    if px is None or cm is None or distance_cm is None:
        given = {"`screen_px='1920x1080'`": px, "`screen_cm='50.9x28.6'`": cm}
        missing = [option for option, value in given.items() if value is None]
        missing += ["`distance_cm=65`"] * (distance_cm is None)
        raise ChromindError(
            "fixations are defined in degrees, and the file does not describe its screen in full. "
            f"Give your own values for: {' '.join(missing)}"
        )
    screen = Screen(px[0], px[1], cm[0] * 10, cm[1] * 10, distance_cm * 10)
    width_deg = 2 * np.degrees(np.arctan(cm[0] / 2 / distance_cm))
    if width_deg > 135 or (width_deg < 10 and distance_cm >= 300):
        raise ChromindError(
            f"a screen {cm[0]:g} cm wide at {distance_cm:g} cm would fill {width_deg:.0f} degrees. "
            "Give both `screen_cm=` and `distance_cm=` in centimetres."
        )
    if not 1 / _MOST_STRETCH < (px[0] / px[1]) / (cm[0] / cm[1]) < _MOST_STRETCH:
        raise ChromindError(
            f"a screen of {px[0]:g}x{px[1]:g} pixels cannot measure {cm[0]:g}x{cm[1]:g} cm. "
            "Give `screen_cm=` for the same area, with the width first."
        )
    return screen


def eyes_to_use(available: list[str], eye: str) -> list[str]:
    """The one or two eyes that `eye=` asks for."""
    if eye == "both" and {"left", "right"} <= set(available):
        return ["left", "right"]
    if eye in available:
        return [eye]
    if eye == "both":
        return available
    raise ChromindError(f"it has no samples marked as of the {eye} eye. Leave out `eye=`.")


def in_pixels(
    export: Export,
    eyes: list[np.ndarray],
    screen: Screen,
    units: Units | None,
    origin: Origin | None,
    y_axis: Literal["up", "down"] | None,
) -> None:
    """Convert the eyes' positions in place, NaN where lost, or refuse what cannot be right."""
    is_assumed = not (origin or export.origin or units in _CENTERED)
    is_checked = origin is None
    units = units or export.units or _evident_units(eyes[0], export.origin)
    origin = origin or export.origin or ("center" if units in _CENTERED else None)
    if origin is None and units not in ("px", "fraction"):
        raise ChromindError(
            f"its positions are not in pixels but in {units}. Say where they count from: "
            "`origin='center'`, with `y_axis='down'` if y points down, or `origin='top-left'`."
        )
    origin = origin or "top-left"
    size = np.array([[screen.width_px], [screen.height_px]])
    per_mm = size / [[screen.width_mm], [screen.height_mm]]
    scale = {"px": 1, "fraction": size, "norm": size / 2, "height": size[1], "cm": 10 * per_mm}
    # PsychoPy's degree is the same length all over the screen.
    scale |= {"mm": per_mm, "deg": np.radians(screen.distance_mm) * per_mm}
    is_up = (y_axis or ("down" if origin == "top-left" else "up")) == "up"
    zero = (
        size * {"top-left": [[0], [0]], "center": [[0.5], [0.5]], "bottom-left": [[0], [1]]}[origin]
    )
    for positions in eyes:
        if not (origin == "center" and export.marks_loss):  # where (0, 0) is a real position
            positions[:, is_coded_as_lost(*positions)] = np.nan
        if (units, origin, is_up) != ("px", "top-left", False):
            positions *= scale[units] * np.array([[1], [-1 if is_up else 1]])
            positions += zero
    raw = np.hstack([eye[:, :: eye.shape[1] // _MOST_INSPECTED + 1] for eye in eyes])
    for positions in eyes:
        positions[:, ~Samples(export.time_ms, *positions).seen(screen)] = np.nan
    if not any(np.isfinite(positions[0]).any() for positions in eyes):
        raise ChromindError(
            f"none of its {len(export.time_ms):,} samples has a time and a position on or near "
            "the screen: the eyes were lost throughout, or the positions need `units=`."
        )
    raw = raw[:, np.isfinite(raw).all(axis=0) & (np.abs(raw) < 30_000).all(axis=0)]
    if raw.size:
        _refuse_other_grids(raw, zero, screen, is_assumed)
    # Where the file states its screen or counts in fractions of it, gaze really was elsewhere.
    may_be_wrong = is_checked and (is_assumed or (units == "px" and not export.screen_px))
    if may_be_wrong and raw.size and (off := np.mean(~screen.holds(*raw))) > 0.5:
        raise ChromindError(
            f"{off:.0%} of its positions lie off a screen of {screen.width_px:g}x"
            f"{screen.height_px:g} pixels. Check `screen_px=`. If they do not count from the top "
            f"left, give `origin='center'`. If the eyes really were elsewhere, `origin={origin!r}`."
        )


def _evident_units(positions: np.ndarray, origin: Origin | None) -> Units:
    """Only pixels reach the hundreds. The other units cannot be told apart."""
    reach = np.abs(positions[np.isfinite(positions)])
    if origin == "center" and len(reach) and np.mean(reach > 100) > 0.2:
        return "px"
    raise ChromindError(
        f"it does not say what unit its positions are in. Give that of the window: {_PSYCHOPY}, "
        "or `units='fraction'` for 0 to 1 across the screen."
    )


def _refuse_other_grids(raw: np.ndarray, zero: np.ndarray, screen: Screen, assumed: bool) -> None:
    near_zero = np.mean((np.abs(raw - zero) < _CORNER_PX).all(axis=0)) > 0.9
    if near_zero and (not zero.all() or np.ptp(raw, axis=1).max() < 3):
        raise ChromindError(
            "its positions are all near 0, so they cannot be pixels. If they run from 0 to 1 "
            "across and down the screen, add `fractions=True`. For PsychoPy's, give "
            f"`origin='center'` and the window's unit: {_PSYCHOPY}."
        )
    half = np.array([[screen.width_px], [screen.height_px]]) / 2
    fits_center = np.mean((np.abs(raw) < 1.05 * half).all(axis=0)) > 0.95
    is_negative = (raw < -0.02 * half).any(axis=0)
    if assumed and fits_center and np.mean(is_negative) > 0.1:
        raise ChromindError(
            f"{np.mean(is_negative):.0%} of its positions lie left of or above the screen, so they "
            "seem to count from its centre. Give `origin='center'`, with `y_axis='down'` if y "
            "does not point up as in PsychoPy. If they do count from the corner, "
            "`origin='top-left'`."
        )
