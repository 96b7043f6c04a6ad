"""Palettes that fit a brief and can be used."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from chromind.color import delta_e_2000, lab_to_srgb, oklch_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.errors import ChromindError
from chromind.palette.design.brief import Brief, Words
from chromind.palette.design.composition import (
    ACCENT,
    DARK,
    LIGHT,
    PRIMARY,
    ROLES,
    SECONDARY,
    SHOWN_ORDER,
    Mood,
    sketches,
    style_cost,
)
from chromind.palette.design.legibility import (
    DISTINCT,
    WCAG_LEVELS,
    best_contrast,
    deficient_differences,
    pair_differences,
    parse_contrast,
)
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.models import reference_colors
from chromind.palette.emotion.scales import pair_harmony
from chromind.palette.palette import Color, Palette, hex_codes

MAX_PALETTES = 12

_SKETCHES, _CLIMBERS, _FINALISTS, _MOST_ROUNDS = 1000, 24, 6, 10
_STRIDE = np.array([6, 2.5, 16])  # of a first step in Oklch


def design_palette(words: Words, n: int = 5, **options: Any) -> Palette:
    """The best of `design_palettes`, with the same options."""
    return design_palettes(words, n, count=1, **options)[0]


def design_palettes(
    words: Words,
    n: int = 5,
    *,
    count: int = 3,
    avoid: Words = (),
    lock: str | Iterable[Color] = (),
    contrast: float | str | None = None,
    cvd_safe: bool = False,
    model: ModelSource = None,
    rng: np.random.Generator | int | None = 0,
) -> list[Palette]:
    """Up to `count` different palettes of `n` colours that bring `words` to mind, best first.

    Parameters
    ----------
    avoid
        Words that they should not bring to mind.
    lock
        Colours that each must contain, exactly.
    contrast
        The WCAG contrast that the lightest and darkest colours must reach: a ratio, AA or AAA.
    cvd_safe
        Keep every pair distinct for people with protanopia, deuteranopia or tritanopia.
    """
    brief = Brief(load_model(model), words, avoid)
    locked = [*dict.fromkeys(hex_codes(lock))]
    if not 1 <= n <= len(ROLES):
        raise ChromindError(f"A design has 1 to {len(ROLES)} colours, not {n}.")
    check_palette_count(count)
    if len(locked) > n:
        raise ChromindError(f"{len(locked)} colours are locked, but the palette has only {n}.")
    reference = reference_colors()
    mood = Mood.of(srgb_to_oklch(lab_to_srgb(reference)), brief.support(reference).mean(axis=-1))
    ratio = 1.0 if contrast is None else parse_contrast(contrast)
    task = _Task(brief, mood, n, _placed(locked, brief, mood, n), ratio, cvd_safe)
    task.check_locks()

    srgb = _search(task, np.random.default_rng(rng))
    merit, shortfall = task.judge(srgb)
    if shortfall.all():
        raise task.impossible()
    shown = [role for role in SHOWN_ORDER if role < n]
    roles = [ROLES[role].name for role in shown]
    srgb, merit = srgb[shortfall == 0], merit[shortfall == 0]
    chosen = srgb[_unlike(srgb, merit, count)]
    return [Palette(colors[shown], model=brief.model, roles=roles) for colors in chosen]


def check_palette_count(count: int) -> None:
    """Refuse more palettes than one search can keep apart."""
    if not 1 <= count <= MAX_PALETTES:
        raise ChromindError(f"Ask for 1 to {MAX_PALETTES} palettes, not {count}.")


def _placed(locked: list[str], brief: Brief, mood: Mood, n: int) -> dict[int, np.ndarray]:
    """Each locked colour, in turn, under the free role that it suits best."""
    low, high = mood.bounds(n)
    placed: dict[int, np.ndarray] = {}
    for srgb in Palette(locked).srgb if locked else ():
        tone = srgb_to_oklch(srgb)[:2]
        misfit = np.abs(tone - np.clip(tone, low, high)).sum(axis=1) + 0.5 * np.arange(n)
        if n > ACCENT and tone[1] > 8 and brief.support(srgb_to_lab(srgb)).mean() < 0:
            misfit[ACCENT] -= 20  # it is at odds with the brief, so the rest must not follow it
        misfit[[*placed]] = np.inf
        placed[int(misfit.argmin())] = srgb
    return placed


@dataclass(frozen=True)
class _Task:
    brief: Brief
    mood: Mood
    n: int
    locked: dict[int, np.ndarray]
    contrast: float
    cvd_safe: bool

    def realized(self, oklch: np.ndarray) -> np.ndarray:
        """8-bit palettes with the locked colours in place: what is judged is what is returned."""
        srgb = oklch_to_srgb(oklch)
        for role, color in self.locked.items():
            srgb[..., role, :] = color
        return srgb

    def judge(self, srgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each palette's merit, and by how much it misses what is required."""
        lab = srgb_to_lab(srgb)
        support = self.brief.support(lab)
        weights = np.array([role.weight for role in ROLES[: self.n]])
        # Support levels off, or it would only buy extremes.
        by_word = np.einsum("pcw,c->pw", 4 * np.tanh(support / 4), weights / weights.sum())
        against = np.maximum(-support.mean(axis=-1), 0) @ weights / weights.sum()
        merit = 1.5 * by_word.mean(axis=1) + 0.7 * by_word.min(axis=1) - 0.6 * against
        merit += 0.55 * self._signature(lab)
        merit -= style_cost(srgb_to_oklch(srgb), self.mood)
        contrast = best_contrast(srgb, lab)
        shortfall = np.maximum(self.contrast - contrast.round(12), 0) / 5
        if self.n == 1:
            return merit - 20 * shortfall, shortfall

        first, second = np.triu_indices(self.n, 1)
        is_free = [not {*pair} <= self.locked.keys() for pair in zip(first, second, strict=True)]
        gaps = pair_differences(lab)[:, is_free]
        merit += 0.2 * pair_harmony(lab[:, first], lab[:, second]).mean(axis=1)
        merit -= 0.06 * np.maximum(min(18, 8 + 45 / self.n) - gaps, 0).sum(axis=1)
        merit -= 0.5 * np.maximum(WCAG_LEVELS["AA"] + 0.2 - contrast, 0)
        if self.cvd_safe:
            gaps = np.minimum(gaps, deficient_differences(srgb).min(axis=0)[:, is_free])
        shortfall += np.maximum(1 - gaps / DISTINCT, 0).sum(axis=1)
        return merit - 20 * shortfall - 0.2 * (shortfall > 0), shortfall

    @cached_property
    def _ingredients(self) -> tuple[Brief, np.ndarray]:
        weights = self.brief.ingredients()
        return Brief(self.brief.model, weights), np.array([*weights.values()])

    def _signature(self, lab: np.ndarray) -> np.ndarray:
        """Whether each side of the brief has a main colour that speaks for it.

        Luxurious wants its black, its purple and its gold, not one colour halfway between them.
        """
        ingredients, weights = self._ingredients
        main = [role for role in (PRIMARY, ACCENT, SECONDARY) if role < self.n]
        return ingredients.support(lab[:, main]).max(axis=1) @ weights

    def check_locks(self) -> None:
        if not self.cvd_safe or len(self.locked) < 2:
            return
        colors = np.array([*self.locked.values()])
        gaps = deficient_differences(colors).min(axis=0)
        if gaps.min() < DISTINCT:
            pair = np.transpose(np.triu_indices(len(colors), 1))[gaps.argmin()]
            raise ChromindError(
                f"The locked colours {' and '.join(hex_codes(colors[pair]))} look alike with a "
                "colour-vision deficiency, so no palette with both is safe. Unlock one."
            )

    def impossible(self) -> ChromindError:
        needs = "distinct with a colour-vision deficiency" if self.cvd_safe else "distinct"
        remedies = ["fewer colours"] * (self.n > 5) + ["fewer locked ones"] * bool(self.locked)
        if self.contrast > 1:
            needs += f" and reach a contrast of {self.contrast:g}"
            remedies += ["a lower contrast"] + ["more colours"] * (self.n - len(self.locked) < 2)
        return ChromindError(
            f"Found no {self.n} colours that are {needs}. "
            f"Try {', or '.join(remedies or ['another seed'])}."
        )


def _search(task: _Task, rng: np.random.Generator) -> np.ndarray:
    """Sketch many palettes, improve the best few that differ, and polish the best of those."""
    # Comparing pairs is most of the work, so large palettes start with fewer rivals.
    thrift = max(1, task.n * (1 + task.cvd_safe) / 7)
    drawn = sketches(task.mood, task.n, int(_SKETCHES / thrift), rng)
    if task.contrast > 15 and task.n > 1:  # only near black on near white gets there
        drawn[:, LIGHT], drawn[:, DARK if task.n > DARK else PRIMARY] = (100, 0, 0), 0
    srgb = task.realized(drawn)
    srgb = srgb[_unlike(srgb, task.judge(srgb)[0], round(_CLIMBERS / thrift))]
    srgb = _climbed(task, srgb, 6, np.linspace(1.1, 0.6, 12), rng)
    finalists = _unlike(srgb, task.judge(srgb)[0], max(3, round(_FINALISTS / thrift)))
    for _ in range(_MOST_ROUNDS):  # more than one only if the requirements are hard to meet
        srgb[finalists] = _climbed(task, srgb[finalists], 20, np.linspace(0.9, 0.2, 14), rng)
        if not task.judge(srgb[finalists])[1].all():
            break
    return srgb


def _climbed(
    task: _Task, srgb: np.ndarray, tries: int, strides: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each stride, move a colour or two of each palette at random, and keep the best try."""
    rows = np.arange(len(srgb))
    for stride in strides:
        moves = rng.normal(size=(len(srgb), tries, task.n, 3)) * stride * _STRIDE
        moves *= rng.random((*moves.shape[:3], 1)) < 1.7 / task.n
        tried = task.realized(srgb_to_oklch(srgb)[:, None] + moves)
        tried[:, 0] = srgb
        merits = task.judge(tried.reshape(-1, task.n, 3))[0].reshape(-1, tries)
        srgb = tried[rows, merits.argmax(axis=1)]
    return srgb


def _unlike(srgb: np.ndarray, merit: np.ndarray, count: int) -> list[int]:
    """The best palette, then each time the best that does not resemble one already taken."""
    order = np.argsort(-merit)[:200]
    lab, merit = srgb_to_lab(srgb[order]), merit[order]
    nearest = np.full(len(lab), 100.0)
    chosen: list[int] = []
    while len(chosen) < count and nearest.max() > 1:
        best = np.where(nearest > 1, merit - 0.12 * np.maximum(13 - nearest, 0), -np.inf).argmax()
        chosen.append(order[best])
        nearest = np.minimum(nearest, delta_e_2000(lab, lab[best]).mean(axis=1))
    return chosen
