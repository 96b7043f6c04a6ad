"""What a brief asks of a design: the colours to draw on, those to include or shun, and a style."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromind.color import oklch_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.palette.design.brief import Brief, presence
from chromind.palette.design.composition import Styles, chromatic, harshness, misfit
from chromind.palette.emotion.association import kinship, squared_distances
from chromind.palette.emotion.lexicon import COLOR, pigment_colors, srgb_of
from chromind.palette.emotion.models import RATED

_MOST_COLORS = 32
_REACH = 9  # the Oklab distance up to which a colour can stand for another
_CREAM = (96, 2, 88)


def _distances(oklch: np.ndarray, others: np.ndarray) -> np.ndarray:
    points = (
        np.stack([each[..., 0], chromatic(each).real, chromatic(each).imag], axis=-1)
        for each in (oklch, others)
    )
    return np.sqrt(squared_distances(*points))


@dataclass(frozen=True)
class Target:
    """The `colors` to draw on, in Oklch, with each word's `parts` in them, (words, colours)."""

    colors: np.ndarray
    parts: np.ndarray
    named: np.ndarray
    shunned: list[tuple[str, ...]]
    styles: Styles

    @classmethod
    def of(cls, brief: Brief) -> "Target":
        names = [term for term in brief.terms if term.kind == COLOR]
        named = srgb_to_oklch(srgb_of(term.colors[0] for term in names if term.wanted))
        shunned = [term.colors for term in names if not term.wanted]
        styles = _styles(brief)
        if len(named):  # black and white with a pop of red is not all red
            styles = {**styles, "mono": styles.get("mono", 0) * (1 - styles.get("grey", 0))}
        colors, parts = _ingredients(brief, styles)
        # A colour counts for more if the other words agree, and little if one rules it out.
        support = brief.support(srgb_to_lab(oklch_to_srgb(colors)))
        parts *= np.exp(0.2 * brief.mean(support))
        parts *= np.exp(np.minimum(support[:, brief.signs < 0] + 0.5, 0).sum(axis=1))
        parts *= np.interp(colors[:, 1], [0, 8], [0.5, 1])  # greys come with nearly every word
        for codes in shunned:
            parts *= 1.001 - presence(colors, codes)
        kept = np.argsort(-parts.sum(axis=0))[:_MOST_COLORS]
        colors, parts = colors[kept], parts[:, kept] / parts[:, kept].sum()
        # Light or vivid colours, as for lemon, should not be weighed down by a dark or dull one.
        lightness, chroma = parts.sum(axis=0) @ colors[:, :2]
        implied = {"light": (lightness - 72) / 10, "vivid": (chroma - 12) / 6}
        styles = {**styles} | {
            tag: np.clip(strength, styles.get(tag, 0), 1) for tag, strength in implied.items()
        }
        return cls(colors, parts[parts.any(axis=1)], named, shunned, styles)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.parts.sum(axis=0)

    def merit(self, oklch: np.ndarray) -> np.ndarray:
        """How well each palette covers the colours, keeps to them, and leads with the chief one."""
        distances = _distances(oklch, self.colors)
        likeness = np.exp(-((distances / _REACH) ** 2))
        kin = kinship(oklch, self.colors) ** 0.5
        # Christmas needs a red and a green, not one colour halfway between them. The logarithm
        # makes each word count: a sunset over the ocean cannot be all blue.
        say = self.parts.sum(axis=1)
        covered = (0.6 * likeness + 0.4 * kin**2).max(axis=1)
        merit = 3.3 * np.log(covered @ self.parts.T / say + 0.15) @ say
        # Nor may a word lose a hue that it is known by, however well the rest would go together.
        is_signature = self.parts > 0.7 * self.parts.max(axis=1, keepdims=True)
        signatures = say @ (is_signature / is_signature.sum(axis=1, keepdims=True))
        merit += 1.5 * np.minimum(kin.max(axis=1), 0.7) / 0.7 @ signatures
        prominence = (self.weights / self.weights.max()) ** 0.2
        is_cream = kinship(oklch, np.array([_CREAM]))[..., 0] ** 0.5
        merit += 2.5 * np.maximum((kin * prominence).max(axis=-1), 0.8 * is_cream).mean(axis=1)
        merit -= 1.2 * (harshness(oklch) * (1 - likeness.max(axis=-1) ** 3)).sum(axis=1)
        leads = self.weights * (0.3 + np.minimum(self.colors[:, 1] / 10, 1))
        merit += likeness[:, 0] @ leads / leads.sum()
        missing = np.maximum(_distances(oklch, self.named).min(axis=1) - 1.5, 0)
        merit -= 0.6 * missing.sum(axis=1)
        return merit - 4 * sum(presence(oklch, codes).sum(axis=1) for codes in self.shunned)

    def draw(
        self, low: np.ndarray, high: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Random palettes of the colours, each moved into the bounds of its role."""
        odds = self.weights[:, None] ** 0.7 / (1 + misfit(self.colors[:, None], low, high))
        picks = [rng.choice(len(odds), count, p=column / column.sum()) for column in odds.T]
        oklch = self.colors[np.transpose(picks)] + rng.normal(size=(count, len(low), 3)) * [4, 1, 5]
        oklch[..., :2] = oklch[..., :2].clip(low, high)
        for color in self.named[::-1]:
            misfits = misfit(color, low, high) + rng.exponential(size=(count, len(low)))
            oklch[np.arange(count), misfits.argmin(axis=1)] = color
        return oklch


def _styles(brief: Brief) -> Styles:
    """A word such as pastel sets its style outright, and a thing by its part in the brief."""
    wanted = brief.weights * (brief.signs > 0)
    styles: dict[str, float] = {}
    for term, weight in zip(brief.terms, wanted, strict=True):
        if term.wanted:
            strength = term.degree if "tone" in term.styles else 1.4 * weight / wanted.sum()
            styles |= {tag: min(1, styles.get(tag, 0) + strength) for tag in term.styles}
    return styles


def _ingredients(brief: Brief, styles: Styles) -> tuple[np.ndarray, np.ndarray]:
    """The colours of the wanted words, restyled unless they were named, and each word's parts."""
    # A brief that only rules things out leans on how far colours are from those.
    used = brief.signs > 0 if brief.signs.max() > 0 else brief.signs < 0
    parts: defaultdict[tuple[float, ...], np.ndarray] = defaultdict(lambda: np.zeros(len(used)))
    for index in np.flatnonzero(used):
        term, concept, weight = brief.terms[index], brief.concepts[index], brief.weights[index]
        srgb, shares = np.empty((0, 3)), np.empty(0)
        if concept and term.wanted:
            srgb, shares = concept.srgb, concept.shares
        if not len(shares) or (term.basis, term.kind) == (RATED, "mood"):
            # A trained word or a rated feeling takes the everyday colours that score highest.
            odds = np.exp(2.5 * brief.support(srgb_to_lab(pigment_colors()))[:, index])
            srgb, shares = np.vstack([srgb, pigment_colors()]), np.append(shares, odds / odds.sum())
        oklch = srgb_to_oklch(srgb)
        if term.kind == COLOR:
            weight *= 0.3  # it is sure to be included, and need not take over
        else:
            oklch = _restyled(oklch, styles)
            is_hueless = "mono" in term.styles and "grey" not in term.styles
            weight *= 0.02 if is_hueless else 0.3 if "tone" in term.styles else 1
        for color, share in zip(oklch.tolist(), shares / shares.sum(), strict=True):
            parts[tuple(color)][index] += share * weight
    return np.array([*parts]), np.transpose([*parts.values()])


def _restyled(oklch: np.ndarray, styles: Styles) -> np.ndarray:
    lightness, chroma, hue = oklch.T
    pastel, muted, grey = (styles.get(tag, 0) for tag in ("pastel", "muted", "grey"))
    lightness = lightness + pastel * 0.85 * np.maximum(84 - lightness, 0)
    chroma = chroma - 0.8 * max(pastel, muted) * np.maximum(chroma - 7, 0)
    return np.column_stack([lightness, chroma * (1 - grey), hue])
