"""Palettes that fit a brief and can be used."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chromind.color import delta_e_2000, lab_to_srgb, srgb_to_lab
from chromind.errors import ChromindError
from chromind.palette.brief import Brief, Words
from chromind.palette.composition import (
    ACCENT,
    PRIMARY,
    ROLES,
    SECONDARY,
    SHOWN_ORDER,
    Mood,
    sketches,
    style_cost,
)
from chromind.palette.legibility import (
    DISTINCT,
    WCAG_LEVELS,
    best_contrast,
    deficient_differences,
    pair_differences,
    parse_contrast,
)
from chromind.palette.model_files import ModelSource, load_model
from chromind.palette.models import reference_colors
from chromind.palette.oklch import oklch_to_srgb, srgb_to_oklch
from chromind.palette.palette import Color, Palette, hex_codes
from chromind.palette.scales import pair_harmony

MAX_PALETTES = 12

_SKETCHES, _CLIMBERS, _TRIES, _STEPS = 1200, 24, 8, 32
_STRIDE = np.array([6, 2.5, 16])  # of a first step in Oklch


def design_palette(
    words: Words,
    n: int = 5,
    *,
    avoid: Words = (),
    lock: str | Iterable[Color] = (),
    contrast: float | str | None = None,
    cvd_safe: bool = False,
    model: ModelSource = None,
    rng: np.random.Generator | int | None = 0,
) -> Palette:
    """The best of `design_palettes`."""
    return design_palettes(
        words,
        n,
        count=1,
        avoid=avoid,
        lock=lock,
        contrast=contrast,
        cvd_safe=cvd_safe,
        model=model,
        rng=rng,
    )[0]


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
    task = _Task(brief, mood, n, _placed(locked, mood, n), ratio, cvd_safe)
    task.check_locks()

    srgb = _search(task, np.random.default_rng(rng))
    merit, shortfall = task.judge(srgb)
    if shortfall.all():
        raise task.impossible()
    shown = [role for role in SHOWN_ORDER if role < n]
    roles = [ROLES[role].name for role in shown]
    chosen = _unlike(srgb[shortfall == 0], merit[shortfall == 0], count)
    return [Palette(colors[shown], model=brief.model, roles=roles) for colors in chosen]


def check_palette_count(count: int) -> None:
    """Refuse more palettes than one search can keep apart."""
    if not 1 <= count <= MAX_PALETTES:
        raise ChromindError(f"Ask for 1 to {MAX_PALETTES} palettes, not {count}.")


def _placed(locked: list[str], mood: Mood, n: int) -> dict[int, np.ndarray]:
    """Each locked colour, in turn, under the free role that it suits best."""
    low, high = mood.bounds(n)
    placed: dict[int, np.ndarray] = {}
    for srgb in Palette(locked).srgb if locked else ():
        tone = srgb_to_oklch(srgb)[:2]
        misfit = np.abs(tone - np.clip(tone, low, high)).sum(axis=1) + 0.5 * np.arange(n)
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
            srgb[:, role] = color
        return srgb

    def judge(self, srgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each palette's merit, and by how much it misses what is required."""
        lab = srgb_to_lab(srgb)
        support = self.brief.support(lab)
        weights = np.array([role.weight for role in ROLES[: self.n]])
        # Support levels off, or it would only buy extremes.
        by_word = np.einsum("pcw,c->pw", 4 * np.tanh(support / 4), weights / weights.sum())
        against = np.maximum(-support.mean(axis=-1), 0) @ weights / weights.sum()
        merit = 1.2 * by_word.mean(axis=1) + 0.7 * by_word.min(axis=1) - 0.6 * against
        merit += 0.55 * self._signature(lab)
        merit -= style_cost(srgb_to_oklch(srgb), self.mood)
        contrast = best_contrast(srgb, lab)
        shortfall = np.maximum(1 - contrast / (self.contrast - 1e-9), 0)
        if self.n == 1:
            return merit - 10 * shortfall, shortfall

        first, second = np.triu_indices(self.n, 1)
        is_free = ~np.isin(first, [*self.locked]) | ~np.isin(second, [*self.locked])
        gaps = pair_differences(lab)[:, is_free]
        merit += 0.2 * pair_harmony(lab[:, first], lab[:, second]).mean(axis=1)
        merit -= 0.06 * np.maximum(min(18, 8 + 45 / self.n) - gaps, 0).sum(axis=1)
        merit -= 0.5 * np.maximum(WCAG_LEVELS["AA"] + 0.2 - contrast, 0)
        if self.cvd_safe:
            gaps = np.minimum(gaps, deficient_differences(srgb).min(axis=0)[:, is_free])
        shortfall += np.maximum(1 - gaps / DISTINCT, 0).sum(axis=1)
        return merit - 10 * shortfall - 0.2 * (shortfall > 0), shortfall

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
    """Sketch many palettes, and improve the best few that differ by small random steps."""
    drawn = task.realized(sketches(task.mood, task.n, _SKETCHES, rng))
    merit = task.judge(drawn)[0]
    starts = _unlike(drawn, merit, _CLIMBERS)
    srgb, merit = np.array(starts), task.judge(np.array(starts))[0]
    rows = np.arange(len(srgb))
    for step in range(4 * _STEPS):
        # The later rounds are only for requirements that are hard to meet.
        if step and step % _STEPS == 0 and not task.judge(srgb)[1][merit.argmax()]:
            break
        moves = rng.normal(size=(len(srgb), _TRIES, task.n, 3)) * _STRIDE
        moves *= rng.random((*moves.shape[:3], 1)) < min(1, 1.6 / task.n)
        moves *= 1 - 0.8 * (step % _STEPS) / _STEPS
        tried = task.realized((srgb_to_oklch(srgb)[:, None] + moves).reshape(-1, task.n, 3))
        merits = task.judge(tried)[0].reshape(-1, _TRIES)
        best = merits.argmax(axis=1)
        better = merits[rows, best] > merit
        srgb[better] = tried[rows * _TRIES + best][better]
        merit[better] = merits[rows, best][better]
    return srgb


def _unlike(srgb: np.ndarray, merit: np.ndarray, count: int) -> list[np.ndarray]:
    """The best palette, then each time the best that does not resemble one already taken."""
    order = np.argsort(-merit)[:300]
    srgb, merit = srgb[order], merit[order]
    lab = srgb_to_lab(srgb)
    nearest = np.full(len(srgb), 100.0)
    chosen: list[np.ndarray] = []
    while len(chosen) < count and nearest.max() > 1:
        best = np.where(nearest > 1, merit - 0.12 * np.maximum(13 - nearest, 0), -np.inf).argmax()
        chosen.append(srgb[best])
        nearest = np.minimum(nearest, delta_e_2000(lab, lab[best]).mean(axis=1))
    return chosen
