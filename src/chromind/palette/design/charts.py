"""Palettes for charts, in a brand's colours, that people with colour blindness can read."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from chromind.color import contrast_ratio, delta_e_2000, hex_codes, parse_color, srgb_to_oklch
from chromind.color.notation import Color, Colors
from chromind.color.oklch import most_chroma, oklch_to_srgb
from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.options import checked
from chromind.palette.design.legibility import DISTINCT, as_everyone_sees, least_differences
from chromind.palette.design.ramps import shaded
from chromind.palette.formats import drawing, exports
from chromind.palette.palette import Palette, as_palette

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pandas as pd
    from matplotlib.colors import Colormap

ChartKind = Literal["categorical", "sequential", "diverging"]
CHART_KINDS: tuple[ChartKind, ...] = ("categorical", "sequential", "diverging")
MAX_CATEGORIES = 12

_USUAL_COUNTS = {"categorical": 6, "sequential": 7, "diverging": 9}
_SEPARATIONS = (18, 16, 14, 12, 11, DISTINCT)  # CIEDE2000: the first that can be reached is used
_VISIBLE = 1.5  # the least contrast of a mark with the background
_GRAY = 3  # Oklch chroma
_PALEST, _DEEPEST = 97, 28
_ARMS_APART = 20  # CIEDE2000, halfway along the two arms of a diverging palette
_STOPS = 65


@dataclass(frozen=True, repr=False)
class ChartPalette(Displayed, exports.Exportable):
    """The result of `chart_palette`. Iterating gives its hex codes.

    Attributes
    ----------
    kind
        `categorical`, `sequential` or `diverging`.
    hex
        The colours, in order.
    """

    kind: ChartKind
    hex: tuple[str, ...]
    _stops: tuple[str, ...] = field(compare=False)

    @property
    def least_difference(self) -> float:
        """CIEDE2000 between the closest two colours, for whichever kind of vision it is least."""
        return round(float(least_differences(Palette(self.hex).srgb).min()), 1)

    def colormap(self) -> Colormap:
        """For matplotlib's `cmap=`. It is smooth, unless the palette is categorical."""
        from matplotlib.colors import LinearSegmentedColormap, ListedColormap

        if self.kind == "categorical":
            return ListedColormap(self.hex, self.kind)
        return LinearSegmentedColormap.from_list(self.kind, self._stops)

    def to_dict(self) -> dict[str, Any]:
        """The palette, ready for JSON."""
        return {"kind": self.kind, "hex": self.hex, "least_difference": self.least_difference}

    def to_frame(self) -> pd.DataFrame:
        """A row for each colour: its `step`, from 1, and its `hex`."""
        import pandas as pd

        return pd.DataFrame({"step": range(1, len(self) + 1), "hex": self.hex})

    def export(self, format: str) -> bytes:
        """The palette as a file's content, in one of `EXPORT_FORMATS`."""
        numbered = {str(number): code for number, code in enumerate(self.hex, 1)}
        named = {f"{self.kind}-{number}": code for number, code in numbered.items()}
        return exports.exported(format, named, drawing.grid_sheet({self.kind: numbered}))

    def __iter__(self) -> Iterator[str]:
        return iter(self.hex)

    def __len__(self) -> int:
        return len(self.hex)

    def _summary(self) -> tuple[str, None]:
        return f"{self.kind} {' '.join(self.hex)}", None

    def _repr_html_(self) -> str:
        return drawing.html_strip(self.kind, self.hex)


@checked
def chart_palette(
    palette: Colors,
    kind: ChartKind = "categorical",
    steps: Annotated[int, Interval(ge=2, le=21)] | None = None,
    *,
    background: Color = "white",
) -> ChartPalette:
    """Colours for a chart that follow a palette, and are safe for colour blindness.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours with the most important first.
    kind
        `categorical` for groups, `sequential` for amounts, or `diverging` for either side of a
        middle value.
    steps
        How many colours: up to 12 categories, or 21 steps. The default is 6, 7 or 9, by kind.
    background
        What the chart is drawn on. Categories stand out from it, and low values fade into it.

    Returns
    -------
    ChartPalette
        The colours, which also make a matplotlib colormap.

    Examples
    --------
    >>> chart = chart_palette(["#d62728", "#2ca02c"], steps=4)  # many confuse these two
    >>> chart.hex[0], chart.least_difference >= 10
    ('#d62728', True)
    """
    srgb, paper = _by_importance(as_palette(palette)), parse_color(background)
    count = steps or _USUAL_COUNTS[kind]
    if kind == "categorical":
        codes = hex_codes(_categories(srgb, count, paper))
        return ChartPalette(kind, codes, codes)
    colors = srgb_to_oklch(srgb)
    ends = (_PALEST, _DEEPEST) if srgb_to_oklch(paper)[0] > 50 else (22, 90)
    places = [np.linspace(-1 if kind == "diverging" else 0, 1, size) for size in (count, _STOPS)]
    colors[0, 1] = max(colors[0, 1], 10 * (colors[0, 1] > _GRAY))  # a dull ramp is hard to read
    below, above = _arms(colors) if kind == "diverging" else (colors[0], colors[0])
    listed, stops = (
        np.where(at[:, None] < 0, _ramp(below, -at, ends, kind), _ramp(above, at, ends, kind))
        for at in places
    )
    return ChartPalette(kind, hex_codes(listed), hex_codes(stops))


def _by_importance(palette: Palette) -> np.ndarray:
    """The colours with a hue, the primary first; or the greys, if there are only those."""
    roles = palette.roles or ("",) * len(palette)
    rank = {"primary": -3, "accent": -2, "secondary": -1, "dark": 1, "light": 2}
    srgb = palette.srgb[np.argsort([rank.get(role, 0) for role in roles], stable=True)]
    has_hue = srgb_to_oklch(srgb)[:, 1] > _GRAY
    return srgb[has_hue] if has_hue.any() else srgb


def _categories(brand: np.ndarray, count: int, paper: np.ndarray) -> np.ndarray:
    """The brand's colours or their nearest safe shades, and then others in their spirit."""
    if count > MAX_CATEGORIES:
        raise ChromindError(f"Nobody can tell {count} categories apart. The limit is 12.")
    lightness, chroma, hue = np.meshgrid(
        np.arange(25, 92, 3), np.arange(3, 22, 3), np.arange(0, 360, 10)
    )
    oklch = np.stack([lightness, chroma, hue], axis=-1)[chroma <= most_chroma(lightness, hue)]
    srgb = np.concatenate([brand, oklch_to_srgb(oklch)])
    srgb = srgb[contrast_ratio(srgb, paper) >= _VISIBLE]
    seen, (lightness, chroma, hue) = as_everyone_sees(srgb), srgb_to_oklch(srgb).T
    from_brand = delta_e_2000(seen[0], as_everyone_sees(brand)[0][:, None])
    usual_chroma = np.clip(srgb_to_oklch(brand)[:, 1].mean(), 8, 16)
    in_spirit = -np.abs(chroma - usual_chroma) - 0.15 * np.abs(lightness - 66)
    in_spirit -= 0.3 * (75 - lightness).clip(0) * (np.abs(hue - 100) < 30)  # dark yellows are mud

    for separation in _SEPARATIONS:
        # The brand's colours stay as they are where that is safe. Mere shades of one are left out.
        chosen: list[np.intp] = []
        gaps, plain = np.full(len(srgb), np.inf), np.full(len(srgb), 40.0)
        turns = [*from_brand, *[None] * count]
        for distance in turns:
            merit = in_spirit + 0.5 * plain if distance is None else -distance
            free = (
                gaps >= separation
                if distance is None
                else (gaps >= DISTINCT) & (distance < 15) & (plain > 20)
            )
            if len(chosen) < count and free.any():
                chosen.append(best := np.where(free, merit, -np.inf).argmax())
                differences = delta_e_2000(seen, seen[:, best, None])
                gaps, plain = (
                    np.minimum(gaps, differences.min(axis=0)),
                    np.minimum(plain, differences[0]),
                )
        if len(chosen) == count:
            return srgb[chosen]
    raise ChromindError(
        f"Found only {len(chosen)} colours that everyone can tell apart on this background. Ask "
        "for fewer with `steps=`, and tell the other categories apart by shape or by label."
    )


def _ramp(color: np.ndarray, at: np.ndarray, ends: tuple[int, int], kind: str) -> np.ndarray:
    """Even steps of lightness, which everyone sees, from `at` 0 to 1."""
    lightness = ends[0] + at.clip(0) * (ends[1] - ends[0]) * (0.87 if kind == "diverging" else 1)
    srgb = shaded(color, lightness)
    if kind == "diverging":  # the two arms meet in a grey
        oklch = srgb_to_oklch(srgb)
        oklch[:, 1] *= (4 * at).clip(0, 1)
        return oklch_to_srgb(oklch)
    return srgb


def _arms(colors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two hues that nobody confuses, as near as can be to the first colour and to another.

    The cooler one is for low values.
    """
    chroma, hues = np.clip(colors[0, 1], 12, 18), np.arange(0, 360, 5)
    hues = (colors[0, 2] + hues) % 360
    halfway = np.array(
        [shaded(np.array([60, chroma, hue]), np.array([80.0, 62, 45])) for hue in hues]
    )
    seen = as_everyone_sees(halfway)
    apart = delta_e_2000(seen[:, :, None], seen[:, None]).mean(axis=-1).min(axis=0)
    wanted = colors[1:, 2] if len(colors) > 1 else colors[:1, 2] + 180
    cost = 2 * _turn(hues, hues[:1])[:, None] + _turn(hues, wanted)
    pair = hues[
        [*np.unravel_index(np.where(apart >= _ARMS_APART, cost, np.inf).argmin(), cost.shape)]
    ]
    cool, warm = pair[np.argsort(-_turn(pair, np.array([50])))]
    return np.array([60, chroma, cool]), np.array([60, chroma, warm])


def _turn(hues: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Degrees from each hue to the nearest of the others."""
    return np.abs((hues[:, None] - others + 180) % 360 - 180).min(axis=1)
