"""Variations of a palette that keep its feeling."""

from typing import Annotated

import numpy as np
from annotated_types import Interval

from chromind.color import delta_e_2000, oklch_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.color.notation import Colors
from chromind.errors import ChromindError
from chromind.options import checked
from chromind.palette.design.composition import harshness
from chromind.palette.design.generate import PaletteCount
from chromind.palette.design.keeping import offenses, requiring
from chromind.palette.design.legibility import DISTINCT, pair_differences
from chromind.palette.palette import Palette, Palettes, as_palette

MAX_VARIED_COLORS = 24

_TRIES = 3000


@checked
def vary_palette(
    palette: Colors,
    count: PaletteCount = 5,
    *,
    amount: Annotated[float, Interval(ge=2, le=30)] = 9,
    lock: Colors = (),
    contrast: float | str | None = None,
    rng: np.random.Generator | int | None = 0,
) -> list[Palette]:
    """Up to `count` palettes that look different from this one and from each other, but feel alike.

    They keep the palette's locks and its level of contrast, and are safe for colour blindness if
    it is.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.
    count
        How many variations, up to 12.
    amount
        About how far a colour moves, in CIEDE2000, from 2 to 30.
    lock
        Colours of the palette to leave as they are, besides those that it was designed with.
    contrast
        A WCAG ratio to keep, if it is more than the level (3, AA or AAA) that the palette meets.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    list of Palette
        The variations, with the same shares and roles.

    Examples
    --------
    >>> vary_palette(["navy", "gold"], lock="navy")[0].hex[0]
    '#000080'
    """
    palette = as_palette(palette)
    if len(palette) > MAX_VARIED_COLORS:
        raise ChromindError(f"Up to {MAX_VARIED_COLORS} colours can vary, not {len(palette)}.")
    palette = requiring(palette, lock, contrast)
    free = ~np.isin(palette.hex, palette.requirements.lock)
    if not free.any():
        raise ChromindError("Every colour is locked, so nothing can vary.")

    oklch = _shifted(srgb_to_oklch(palette.srgb), amount, np.random.default_rng(rng))
    srgb = np.where(free[:, None], oklch_to_srgb(oklch), palette.srgb)
    moved = delta_e_2000(srgb_to_lab(srgb), palette.lab)[:, free]
    misses = np.abs(moved.mean(axis=1) - amount) + np.maximum(moved.max(axis=1) - 1.7 * amount, 0)
    in_range = np.argsort(misses)[: _TRIES // 5]
    srgb = _mended(palette, srgb[in_range])
    lab = srgb_to_lab(srgb)
    cost = _feeling_cost(palette, lab) + 0.05 * _usability_cost(palette, srgb, lab)
    cost += 0.3 * (srgb == palette.srgb).all(axis=-1)[:, free].mean(axis=1)

    nearest = np.where(delta_e_2000(lab, palette.lab)[:, free].mean(axis=1) > 1, np.inf, 0)
    if not nearest.any():
        raise ChromindError("No colour can move that far and stay readable. Try a lower `amount=`.")
    variations = Palettes()
    while len(variations) < count and nearest.max() > 1:
        crowding = 0.08 * np.maximum(1 - nearest / amount, 0)
        best = np.where(nearest > 1, cost + crowding, np.inf).argmin()
        variations.append(palette.recolored(srgb[best]))
        nearest = np.minimum(nearest, delta_e_2000(lab, lab[best])[:, free].mean(axis=1))
    return variations


def _mended(palette: Palette, srgb: np.ndarray) -> np.ndarray:
    """Put back each version's worst colour, until it meets the palette's requirements."""
    rows = np.arange(len(srgb))
    while len(rows):
        blame = offenses(palette, srgb[rows])
        rows, worst = rows[blame.any(axis=1)], blame.argmax(axis=1)[blame.any(axis=1)]
        srgb[rows, worst] = palette.srgb[worst]
    return srgb


def _shifted(oklch: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Mostly moves of the whole palette, which keep its colours related, and some of their own."""
    together, alone = rng.normal(size=(_TRIES, 1, 3)), rng.normal(size=(_TRIES, len(oklch), 3))
    lightness, chroma, hue = np.moveaxis((0.8 * together + 0.7 * alone) * amount / 9, -1, 0)
    # Turning a grey changes nothing, so each variation also has a faint tint.
    tint = (rng.normal(size=(_TRIES, 2)) @ [1, 1j])[:, None] * amount / 9
    turned = oklch[:, 1] * np.exp(0.22 * chroma + 1j * np.radians(oklch[:, 2] + 20 * hue)) + tint
    shade = np.clip(oklch[:, 0], 16, 97)  # black and white can only move inwards
    return np.dstack([shade + 4 * lightness, np.abs(turned), np.angle(turned, deg=True)])


def _feeling_cost(palette: Palette, lab: np.ndarray) -> np.ndarray:
    """How far the feelings move, of the whole and of each colour, and if another takes the lead."""
    words = palette.model.leading
    before, after = palette.model.score(palette.lab, words), palette.model.score(lab, words)
    whole_before, whole_after = palette.shares @ before, palette.shares @ after
    whole = np.sqrt(((whole_after - whole_before) ** 2).mean(axis=1))
    each = np.sqrt(((after - before) ** 2).mean(axis=2)) @ palette.shares
    return whole + 0.3 * each + 0.1 * (whole_after.argmax(axis=1) != whole_before.argmax())


def _usability_cost(palette: Palette, srgb: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Colours that have run together, or grown harsher than they were."""
    kept_apart = np.minimum(pair_differences(palette.lab), DISTINCT)
    merging = np.maximum(kept_apart - pair_differences(lab), 0).sum(axis=1)
    harsher = harshness(srgb_to_oklch(srgb)) - harshness(srgb_to_oklch(palette.srgb))
    return merging + np.maximum(harsher, 0).sum(axis=1)
