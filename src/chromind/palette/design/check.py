"""How well a palette fits its intended words, and whether people can use it."""

from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np

from chromind.color import (
    DEFICIENCIES,
    contrast_ratio,
    delta_e_2000,
    oklch_to_srgb,
    simulate_deficiency,
    srgb_to_lab,
    srgb_to_oklch,
)
from chromind.color.notation import Colors, hex_codes
from chromind.io.display import Displayed
from chromind.palette.design.brief import Brief, WordFit, verdict
from chromind.palette.design.composition import harshness
from chromind.palette.design.keeping import offenses, requiring
from chromind.palette.design.legibility import (
    DISTINCT,
    deficient_differences,
    rounded_ratio,
    wcag_level,
)
from chromind.palette.design.phrases import BriefReading, Words
from chromind.palette.formats.drawing import html_strip
from chromind.palette.palette import Palette, as_palette

_NEAR = 25  # CIEDE2000


@dataclass(frozen=True)
class Weakest:
    """The unlocked colour that holds a palette back most, and any near one that would do better.

    `works_against` says whether it suits the brief less than the average colour does.
    `fit` is the palette's with the replacement in place.
    """

    hex: str
    name: str
    works_against: bool
    replacement: str | None = None
    replacement_name: str | None = None
    difference: float | None = None
    fit: float | None = None


@dataclass(frozen=True)
class ContrastPair:
    """Two colours, their WCAG contrast, and the level that it meets for text."""

    colors: tuple[str, str]
    ratio: float
    level: str | None


@dataclass(frozen=True)
class DeficiencyView:
    """How a palette looks to one kind of dichromat, and the pairs that then look alike."""

    kind: str
    colors: tuple[str, ...]
    confused: tuple[tuple[str, str], ...]


@dataclass(frozen=True, repr=False)
class PaletteCheck(Displayed):
    """The result of `check_palette`.

    Attributes
    ----------
    palette
        The palette that was checked.
    words
        Its fit to each word.
    fit, verdict
        The mean fit, weighted by how much each word counts, and the same in words.
    support
        For each colour, by how many standard deviations it suits the brief better than the average
        colour.
    weakest, improved
        The colour that helps least, and the palette with its replacement, if there is one.
    contrast, deficiencies
        As `contrast_pairs` and `deficiency_views` give them.
    brief
        How the words were read.
    """

    palette: Palette
    words: tuple[WordFit, ...]
    fit: float
    verdict: str
    support: tuple[float, ...]
    weakest: Weakest
    improved: Palette | None
    contrast: tuple[ContrastPair, ...]
    deficiencies: tuple[DeficiencyView, ...]
    brief: BriefReading

    def to_dict(self) -> dict[str, Any]:
        """The palette's reading and the check, ready for JSON."""
        return self.palette.to_dict() | {
            "brief": asdict(self.brief) | {"summary": str(self.brief)},
            "words": [asdict(word) for word in self.words],
            "fit": self.fit,
            "verdict": self.verdict,
            "support": self.support,
            "weakest": asdict(self.weakest),
            "contrast": [asdict(pair) for pair in self.contrast],
            "deficiencies": [asdict(view) for view in self.deficiencies],
        }

    def _summary(self) -> tuple[str, Any]:
        import pandas as pd

        line = f"{' '.join(self.palette)} {self.verdict} the brief ({self.fit:.0%}). {self.brief}"
        return line, pd.DataFrame(self.words)

    def _repr_html_(self) -> str:
        strips = {"Given": self.palette.hex, "Improved": self.improved and self.improved.hex}
        strips |= {view.kind.title(): view.colors for view in self.deficiencies}
        shown = (html_strip(label, codes) for label, codes in strips.items() if codes)
        return super()._repr_html_() + "".join(shown)


def check_palette(
    palette: Colors,
    words: Words,
    *,
    avoid: Words = (),
    lock: Colors = (),
    contrast: float | str | None = None,
) -> PaletteCheck:
    """Judge a palette against the words that it should, and should not, bring to mind.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.
    words
        The brief: a phrase such as "a warm bakery, no pink", or a list. See `read_brief`.
    avoid
        Words that it should not bring to mind.
    lock, contrast
        What the offered replacement must keep, as for `vary_palette`.

    Returns
    -------
    PaletteCheck
        The fit, the weakest colour, contrasts and colour-vision previews.

    Examples
    --------
    >>> check_palette(["gold", "hotpink"], "happy").verdict
    'fits'
    """
    palette = requiring(as_palette(palette), lock, contrast)
    brief = Brief(palette.model, words, avoid)
    shares = np.array(palette.shares)
    fits = brief.fits(palette.lab, shares)
    support = brief.mean(brief.support(palette.lab))
    free = ~np.isin(palette.hex, palette.requirements.lock)
    judged = np.where(free | ~free.any(), support, np.inf)
    works_against = bool(judged.min() < 0)
    index = int((judged * shares if works_against else judged).argmin())
    improved = _with_replacement(palette, index, brief) if free.any() else None
    better: tuple[Any, ...] = ()
    if improved:
        difference = round(float(delta_e_2000(palette.lab[index], improved.lab[index])), 1)
        fit = _mean_fit(brief, brief.fits(improved.lab, shares))
        better = (improved.hex[index], improved.names[index], difference, fit)
    return PaletteCheck(
        palette,
        fits,
        _mean_fit(brief, fits),
        verdict(_mean_fit(brief, fits)),
        tuple(support.round(3).tolist()),
        Weakest(palette.hex[index], palette.names[index], works_against, *better),
        improved,
        contrast_pairs(palette),
        deficiency_views(palette),
        brief.reading,
    )


def _mean_fit(brief: Brief, fits: tuple[WordFit, ...]) -> float:
    return round(float(brief.mean([word.fit for word in fits])), 4)


def _with_replacement(palette: Palette, index: int, brief: Brief) -> Palette | None:
    """The best trade of support against change that keeps the palette distinct and readable."""
    old, others = palette.lab[index], np.delete(palette.lab, index, axis=0)
    lightness = srgb_to_oklch(palette.srgb[index])[0] + np.arange(-12, 13, 4)
    grid = np.meshgrid(lightness, np.arange(0, 25, 1.5), np.arange(0, 360, 10))
    srgb = oklch_to_srgb(np.stack(grid, axis=-1).reshape(-1, 3))
    lab = srgb_to_lab(srgb)
    change = delta_e_2000(lab, old)
    gain = brief.mean(brief.support(lab) - brief.support(old))
    helps = (change <= _NEAR) & (gain > 0.15)
    srgb, lab, change, gain = srgb[helps], lab[helps], change[helps], gain[helps]
    is_distinct = delta_e_2000(lab[:, None], others) >= np.minimum(
        delta_e_2000(old, others), DISTINCT
    )
    swapped = np.repeat(palette.srgb[None], len(srgb), axis=0)
    swapped[:, index] = srgb
    usable = is_distinct.all(axis=1) & ~offenses(palette, swapped).any(axis=1)
    if not usable.any():
        return None
    worth = gain - (change / _NEAR) ** 2 * 0.5 - harshness(srgb_to_oklch(srgb))
    return palette.recolored(swapped[np.where(usable, worth, -np.inf).argmax()])


def contrast_pairs(palette: Colors) -> tuple[ContrastPair, ...]:
    """Every pair of colours, highest contrast first.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.

    Returns
    -------
    tuple of ContrastPair
        Each has `colors`, their WCAG `ratio`, and the `level` that it meets for text.
    """
    palette = as_palette(palette)
    first, second = np.triu_indices(len(palette), 1)
    ratios = contrast_ratio(palette.srgb[first], palette.srgb[second])
    pairs = (
        ContrastPair(colors, rounded_ratio(ratio), wcag_level(ratio))
        for colors, ratio in zip(combinations(palette.hex, 2), ratios, strict=True)
    )
    return tuple(sorted(pairs, key=lambda pair: -pair.ratio))


def deficiency_views(palette: Colors) -> tuple[DeficiencyView, ...]:
    """The palette as seen with protanopia, deuteranopia and tritanopia.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.

    Returns
    -------
    tuple of DeficiencyView
        Each has its `kind`, the `colors` as seen, and the pairs that are `confused`.
    """
    palette = as_palette(palette)
    pairs = [*combinations(palette.hex, 2)]
    return tuple(
        DeficiencyView(
            kind,
            hex_codes(simulate_deficiency(palette.srgb, kind)),
            tuple(pairs[index] for index in np.flatnonzero(gaps < DISTINCT)),
        )
        for kind, gaps in zip(DEFICIENCIES, deficient_differences(palette.srgb), strict=True)
    )
