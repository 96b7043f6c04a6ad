"""A light and a dark theme from a palette, in which every text can be read."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from chromind.color import contrast_ratio, hex_codes, srgb_to_oklch, to_hex
from chromind.color.notation import Colors
from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.palette.design.legibility import parse_contrast, rounded_ratio
from chromind.palette.design.ramps import readable, shaded
from chromind.palette.formats import drawing, exports
from chromind.palette.palette import Palette, as_palette

if TYPE_CHECKING:
    import pandas as pd

MAX_THEME_COLORS = 12

# Each step of a scale, with its lightness in Oklch.
_STEPS = (50, *range(100, 1000, 100), 950)
_STEP_LIGHTNESS = np.array([97.0, 94, 89, 82, 73, 64, 55, 47, 39, 31, 23])
_SURFACES = ("background", "surface", "surface-alt")
# The lightness that each token would like, in the light theme and in the dark one.
_LIGHTNESS = {
    "background": (97.5, 17),
    "surface": (100, 22),
    "surface-alt": (94.5, 27),
    "text": (24, 95),
    "text-muted": (50, 74),
    "border": (70, 48),
    "subtle": (93, 33),
    "on-subtle": (36, 90),
}
_DIMMEST_IN_THE_DARK = 66
_GRAPHICS = 3.0  # WCAG's contrast for controls and borders
_MOST_TINT = 2.0
_IN_ORDER = ("primary", "secondary", "tertiary")
_BLACK, _WHITE = np.zeros(3), np.ones(3)


@dataclass(frozen=True)
class ThemePair:
    """Two tokens of the `light` or `dark` mode that go together, and their WCAG contrast."""

    mode: str
    text: str
    surface: str
    ratio: float


@dataclass(frozen=True, repr=False)
class Theme(Displayed, exports.Exportable):
    """The result of `make_theme`.

    Attributes
    ----------
    scales
        For each colour, and for `gray`, its shades from 50 to 950. One is the colour itself.
    light, dark
        Each token's hex code. Besides the surfaces, `text`, `text-muted` and `border`, a colour
        such as `primary` has a fill of that name, `primary-subtle` for a quiet one, `on-primary`
        and `on-primary-subtle` to write on those, and `primary-text` to write on the surfaces.
    contrast
        The ratio that all the `pairs` reach.
    """

    scales: dict[str, dict[int, str]]
    light: dict[str, str]
    dark: dict[str, str]
    contrast: float

    @property
    def modes(self) -> dict[str, dict[str, str]]:
        """The light theme and the dark one, by name."""
        return {"light": self.light, "dark": self.dark}

    @property
    def colors(self) -> list[str]:
        """The names of the colours that have fills."""
        return [name for name in self.scales if name in self.light]

    @property
    def pairs(self) -> list[ThemePair]:
        """Every text with every surface that it is meant for."""
        texts = ["text", "text-muted", *(f"{name}-text" for name in self.colors)]
        fills = [fill for name in self.colors for fill in (name, f"{name}-subtle")]
        named = [(text, surface) for text in texts for surface in _SURFACES]
        named += [(f"on-{fill}", fill) for fill in fills]
        return [
            ThemePair(mode, text, under, rounded_ratio(contrast_ratio(tokens[text], tokens[under])))
            for mode, tokens in self.modes.items()
            for text, under in named
        ]

    def to_dict(self) -> dict[str, Any]:
        """The theme and its pairs, ready for JSON."""
        return asdict(self) | {"pairs": [asdict(pair) for pair in self.pairs]}

    def to_frame(self) -> pd.DataFrame:
        """A row for each colour: its `group`, which is a scale or a mode, its `name` and `hex`."""
        import pandas as pd

        rows = [(group, *row) for group, colors in self._rows().items() for row in colors.items()]
        return pd.DataFrame(rows, columns=["group", "name", "hex"])

    def export(self, format: str) -> bytes:
        """The theme as a file's content, in one of `EXPORT_FORMATS`."""
        shades = {
            f"{name}-{step}": code
            for name, scale in self.scales.items()
            for step, code in scale.items()
        }
        return exports.exported(format, shades, drawing.grid_sheet(self._rows()), self.modes)

    def _rows(self) -> dict[str, dict[str, str]]:
        scales = {
            name: {str(step): code for step, code in scale.items()}
            for name, scale in self.scales.items()
        }
        return scales | {f"{mode}-mode": tokens for mode, tokens in self.modes.items()}

    def _summary(self) -> tuple[str, None]:
        least = min(pair.ratio for pair in self.pairs)
        return f"{len(self.scales)} scales, and {len(self.pairs)} pairs of {least}:1 or more", None

    def _repr_html_(self) -> str:
        return f'<div style="overflow-x:auto">{drawing.svg(drawing.grid_sheet(self._rows()))}</div>'


def make_theme(palette: Colors, contrast: float | str | None = None) -> Theme:
    """Shade scales, surfaces and text colours for a light and a dark theme.

    Parameters
    ----------
    palette
        A `Palette`, or a list of up to 12 colours. Colours without roles are called primary,
        secondary and tertiary, in their order.
    contrast
        What every text must reach on its surface: a WCAG ratio, AA or AAA. The default is AA, or
        what the palette was designed for if that is more.

    Returns
    -------
    Theme
        Save it in any of the `EXPORT_FORMATS`.

    Examples
    --------
    >>> theme = make_theme(["#635bff", "gold"], "AAA")
    >>> theme.scales["primary"][600], min(pair.ratio for pair in theme.pairs) >= 7
    ('#635bff', True)
    """
    palette = as_palette(palette)
    if len(palette) > MAX_THEME_COLORS:
        raise ChromindError(f"A theme has up to {MAX_THEME_COLORS} colours, not {len(palette)}.")
    ratio = (
        max(4.5, palette.requirements.contrast) if contrast is None else parse_contrast(contrast)
    )
    colors = dict(zip(_names(palette), palette.srgb, strict=True))
    # A design's dark and light are its ink and paper, which the surfaces take the place of.
    fills = {name: srgb for name, srgb in colors.items() if name not in ("dark", "light")} or colors
    main = colors.get("primary", palette.srgb[0])
    paper, ink = _tint(colors.get("light", main), 93), _tint(colors.get("dark", main), 35)
    scales = {name: _scale(srgb) for name, srgb in colors.items()}
    scales["gray"] = dict(zip(_STEPS, hex_codes(shaded(ink, _STEP_LIGHTNESS)), strict=True))
    light, dark = _mode(fills, paper, ink, ratio, False), _mode(fills, ink, paper, ratio, True)
    return Theme(scales, light, dark, ratio)


def _names(palette: Palette) -> list[str]:
    in_order = [*_IN_ORDER, *(f"accent-{number}" for number in range(1, len(palette)))]
    return exports.unique_names(palette.roles or in_order[: len(palette)], [*_LIGHTNESS, "gray"])


def _tint(srgb: np.ndarray, lightness: float) -> np.ndarray:
    """A grey with a trace of this colour."""
    _, chroma, hue = srgb_to_oklch(srgb)
    return np.array([lightness, min(chroma, _MOST_TINT), hue])


def _scale(srgb: np.ndarray) -> dict[int, str]:
    """The colour takes the nearest step, and the steps either side give way evenly."""
    color, usual = srgb_to_oklch(srgb), _STEP_LIGHTNESS
    own, places = np.abs(usual - color[0]).argmin(), np.arange(len(usual))
    shades = shaded(color, usual + (color[0] - usual[own]) * (1 - np.abs(places - own) / 2).clip(0))
    shades[own] = srgb
    return dict(zip(_STEPS, hex_codes(shades), strict=True))


def _mode(
    fills: dict[str, np.ndarray], paper: np.ndarray, ink: np.ndarray, ratio: float, dark: bool
) -> dict[str, str]:
    def shade(color: np.ndarray, token: str, against: np.ndarray, least: float) -> np.ndarray:
        return readable(color, _LIGHTNESS[token][dark], against, least)

    strongest = _WHITE if dark else _BLACK  # surfaces leave room for at least this text
    tokens = {name: shade(paper, name, strongest, ratio) for name in _SURFACES}
    surfaces = np.array([*tokens.values()])
    tokens |= {name: shade(ink, name, surfaces, ratio) for name in ("text", "text-muted")}
    tokens["border"] = shade(ink, "border", surfaces, min(ratio, _GRAPHICS))
    for name, srgb in fills.items():
        color = srgb_to_oklch(srgb)
        lightness = max(color[0], _DIMMEST_IN_THE_DARK * dark)
        fill = _fill(srgb, lightness, ratio)
        subtle = shade(color, "subtle", strongest, ratio)
        takes_white = contrast_ratio(fill, _WHITE) >= ratio
        tokens |= {
            name: fill,
            f"on-{name}": readable(color, 100 if takes_white else 22, fill, ratio),
            f"{name}-subtle": subtle,
            f"on-{name}-subtle": shade(color, "on-subtle", subtle, ratio),
            f"{name}-text": readable(color, lightness, surfaces, ratio),
        }
    return {name: to_hex(srgb) for name, srgb in tokens.items()}


def _fill(srgb: np.ndarray, lightness: float, ratio: float) -> np.ndarray:
    """The colour itself if it has that lightness and can carry text, or the nearest that can."""
    color, texts = srgb_to_oklch(srgb), np.array([_WHITE, _BLACK])
    if lightness == color[0] and contrast_ratio(srgb, texts).max() >= ratio:
        return srgb
    shades = np.array([readable(color, lightness, text, ratio) for text in texts])
    return shades[np.abs(srgb_to_oklch(shades)[:, 0] - lightness).argmin()]
