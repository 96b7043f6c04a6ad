"""What a brief asks of a design: the colours to draw on, those to include or shun, and a style."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from chromind.color import oklch_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.palette.design.brief import Brief, presence
from chromind.palette.design.composition import Styles, chromatic, misfit
from chromind.palette.emotion.association import kinship, squared_distances
from chromind.palette.emotion.lexicon import COLOR, pigment_colors, srgb_of

_MOST_COLORS = 24
_REACH = 8  # the Oklab distance at which a colour stands half for another
_CREAM = (96, 2, 88)


def _distances(oklch: np.ndarray, others: np.ndarray) -> np.ndarray:
    points = (
        np.stack([each[..., 0], chromatic(each).real, chromatic(each).imag], axis=-1)
        for each in (oklch, others)
    )
    return np.sqrt(squared_distances(*points))


@dataclass(frozen=True)
class Target:
    """`colors` in Oklch with `weights` that sum to 1, and the `named` and `shunned` colours."""

    colors: np.ndarray
    weights: np.ndarray
    named: np.ndarray
    shunned: list[tuple[str, ...]]
    styles: Styles

    @classmethod
    def of(cls, brief: Brief) -> "Target":
        names = [term for term in brief.terms if term.kind == COLOR]
        named = srgb_to_oklch(srgb_of(term.colors[0] for term in names if term.wanted))
        shunned = [term.colors for term in names if not term.wanted]
        styles = _styles(brief)
        colors, weights = _ingredients(brief, styles)
        # A colour counts for more if the other words agree, and little if one rules it out.
        support = brief.support(srgb_to_lab(oklch_to_srgb(colors)))
        weights *= np.exp(0.35 * support @ brief.weights / brief.weights.sum())
        weights *= np.exp(np.minimum(support[:, brief.signs < 0] + 0.5, 0).sum(axis=1))
        for codes in shunned:
            weights *= 1.001 - presence(colors, codes)
        kept = np.argsort(-weights)[:_MOST_COLORS]
        return cls(colors[kept], weights[kept] / weights[kept].sum(), named, shunned, styles)

    def merit(self, oklch: np.ndarray) -> np.ndarray:
        """How well each palette covers the colours, keeps to them, and leads with the chief one."""
        likeness = 1 / (1 + (_distances(oklch, self.colors) / _REACH) ** 2)
        # Christmas needs a red and a green, not one colour halfway between them.
        coverage = likeness.max(axis=1) @ self.weights
        prominence = (self.weights / self.weights.max()) ** 0.25
        belonging = (kinship(oklch, self.colors) ** 0.5 * prominence).max(axis=-1)
        is_cream = kinship(oklch, np.array([_CREAM]))[..., 0] ** 0.5
        belonging = np.maximum(belonging, 0.7 * is_cream)
        leads = self.weights * (0.3 + np.minimum(self.colors[:, 1] / 10, 1))
        merit = 3.5 * coverage + 1.5 * belonging.mean(axis=1) + likeness[:, 0] @ leads / leads.sum()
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
    """The colours of the wanted words, restyled unless they were named, and their weights."""
    amounts: Counter[tuple[str, bool]] = Counter()
    for term, concept, weight in zip(brief.terms, brief.concepts, brief.weights, strict=True):
        if term.wanted and concept:
            weight *= 0.02 if "mono" in term.styles else 0.3 if "tone" in term.styles else 1
            shares = concept.shares**1.3
            for code, share in zip(concept.colors, shares / shares.sum(), strict=True):
                is_named = term.kind == COLOR and code == concept.colors[0]
                amounts[code, is_named] += share * weight * (0.4 if term.kind == COLOR else 1)
    oklch = srgb_to_oklch(srgb_of(code for code, _ in amounts))
    oklch = np.where([[named] for _, named in amounts] or 0, oklch, _restyled(oklch, styles))
    weights = np.array([*amounts.values()], dtype=float)
    unlabeled = (brief.signs > 0) & [concept is None for concept in brief.concepts]
    if amounts and not unlabeled.any():
        return oklch, weights
    # A word without labels, as in a trained model, takes the everyday colours that score highest.
    support = brief.support(srgb_to_lab(pigment_colors()))
    odds = np.exp(2.5 * support[:, unlabeled if unlabeled.any() else brief.signs < 0])
    everyday = srgb_to_oklch(pigment_colors())
    return np.vstack([oklch, everyday]), np.append(weights, (odds / odds.sum(axis=0)).sum(axis=1))


def _restyled(oklch: np.ndarray, styles: Styles) -> np.ndarray:
    lightness, chroma, hue = oklch.T
    pastel, muted, grey = (styles.get(tag, 0) for tag in ("pastel", "muted", "grey"))
    lightness = lightness + pastel * 0.85 * np.maximum(84 - lightness, 0)
    chroma = chroma - 0.8 * max(pastel, muted) * np.maximum(chroma - 7, 0)
    return np.column_stack([lightness, chroma * (1 - grey), hue])
