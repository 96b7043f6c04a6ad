"""Palettes that fit a brief and can be used."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from chromind.color import delta_e_2000, oklch_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.color.notation import Colors, hex_codes
from chromind.errors import ChromindError
from chromind.options import checked
from chromind.palette.design.brief import Brief
from chromind.palette.design.composition import (
    ACCENT,
    DARK,
    LIGHT,
    PRIMARY,
    ROLES,
    SHOWN_ORDER,
    discord,
    misfit,
    role_bounds,
    role_cost,
)
from chromind.palette.design.legibility import (
    DISTINCT,
    WCAG_LEVELS,
    best_contrast,
    deficient_differences,
    pair_differences,
    parse_contrast,
)
from chromind.palette.design.phrases import Words
from chromind.palette.design.target import Target
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.models import RATED
from chromind.palette.palette import Palette, Palettes, Requirements

PaletteCount = Annotated[int, Interval(ge=1, le=12)]

_CANDIDATES, _CLIMBERS, _FINALISTS = 1500, 30, 6
# For each round of polishing, the cost of a missed requirement and the size of the first step.
# The last rounds give up merit, and move colours far, to meet it.
_ROUNDS = ((20, 0.9),) * 6 + ((500, 4.0),) * 12
_TASTE = 1.8  # how much the rules of composition count against the brief
_STEP = np.array([6, 2.5, 12])  # of a first step in Oklch


def design_palette(words: Words, n: int = 5, **options: Any) -> Palette:
    """The best of `design_palettes`, with the same options.

    Parameters
    ----------
    words
        The brief: a phrase such as "a warm bakery, no pink", or a list. See `read_brief`.
    n
        How many colours, up to 12.
    **options
        Those of `design_palettes`, except `count`.

    Returns
    -------
    Palette
        The design, with a role for each colour.

    Examples
    --------
    >>> design_palette("calm", 3).roles
    ('dark', 'primary', 'light')
    """
    return design_palettes(words, n, count=1, **options)[0]


@checked
def design_palettes(
    words: Words,
    n: Annotated[int, Interval(ge=1, le=len(ROLES))] = 5,
    *,
    count: PaletteCount = 3,
    avoid: Words = (),
    lock: Colors = (),
    contrast: float | str | None = None,
    cvd_safe: bool = False,
    model: ModelSource = None,
    rng: np.random.Generator | int | None = 0,
) -> list[Palette]:
    """Up to `count` different palettes of `n` colours that bring `words` to mind, best first.

    Parameters
    ----------
    words
        The brief: a phrase such as "a warm bakery, no pink", or a list. See `read_brief`.
    n
        How many colours, up to 12.
    count
        How many palettes, up to 12.
    avoid
        Words that it should not bring to mind.
    lock
        Colours that each must contain, exactly.
    contrast
        The WCAG contrast that the lightest and darkest colours must reach: a ratio, AA or AAA.
    cvd_safe
        Keep every pair distinct for people with protanopia, deuteranopia or tritanopia.
    model
        A trained model or its file. The default is the built-in one.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    list of Palette
        The designs. A notebook shows the list as swatches.

    Examples
    --------
    >>> ["#0a2540" in each for each in design_palettes("calm", count=2, lock="#0a2540")]
    [True, True]
    """
    brief = Brief(load_model(model), words, avoid)
    locked = [*dict.fromkeys(hex_codes(() if lock is None else lock))]
    if len(locked) > n:
        raise ChromindError(f"{len(locked)} colours are locked, but the palette has only {n}.")
    target = Target.of(brief)
    ratio = 1.0 if contrast is None else parse_contrast(contrast)
    roles = _assign_roles(locked, brief, target, n)
    objective = _Objective(brief, target, n, roles, ratio, cvd_safe)
    objective.check_locks()

    srgb = _search(objective, np.random.default_rng(rng))
    merit, violation = objective.evaluate(srgb)
    if violation.all():
        raise objective.impossible()
    shown = [role for role in SHOWN_ORDER if role < n]
    names = [ROLES[role].name for role in shown]
    srgb, merit = srgb[violation == 0], merit[violation == 0]
    chosen = srgb[_diverse_best(srgb, merit, count)]
    required = Requirements(tuple(locked), ratio, cvd_safe)
    return Palettes(
        Palette(each[shown], model=brief.model, roles=names, requirements=required)
        for each in chosen
    )


def _assign_roles(locked: list[str], brief: Brief, target: Target, n: int) -> dict[int, np.ndarray]:
    """Each locked colour, in turn, under the free role that it suits best."""
    low, high = role_bounds(target.styles, n)
    placed: dict[int, np.ndarray] = {}
    for srgb in Palette(locked).srgb if locked else ():
        oklch = srgb_to_oklch(srgb)
        misfits = misfit(oklch, low, high) + 0.1 * np.arange(n)
        if n > ACCENT and oklch[1] > 8 and brief.support(srgb_to_lab(srgb)).mean() < 0:
            misfits[ACCENT] -= 3  # it is at odds with the brief, so the rest must not follow it
        misfits[[*placed]] = np.inf
        placed[int(misfits.argmin())] = srgb
    return placed


@dataclass(frozen=True)
class _Objective:
    brief: Brief
    target: Target
    n: int
    locked: dict[int, np.ndarray]
    contrast: float
    cvd_safe: bool
    penalty: float = _ROUNDS[0][0]

    def realized(self, oklch: np.ndarray) -> np.ndarray:
        """8-bit palettes with the locked colours in place: what is judged is what is returned."""
        srgb = oklch_to_srgb(oklch)
        for role, color in self.locked.items():
            srgb[..., role, :] = color
        return srgb

    def evaluate(self, srgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each palette's merit, and by how much it misses what is required."""
        lab, oklch, styles = srgb_to_lab(srgb), srgb_to_oklch(srgb), self.target.styles
        merit = self.target.merit(oklch) + self._support(lab)
        merit -= 0.5 * misfit(oklch, *self.bounds).sum(axis=1) + role_cost(oklch, styles)
        merit -= _TASTE * discord(oklch, styles)
        contrast = best_contrast(srgb, lab)
        violation = np.maximum(self.contrast - contrast.round(12), 0) / 5
        if self.n == 1:
            return merit - self.penalty * violation, violation

        first, second = np.triu_indices(self.n, 1)
        is_free = [not {*pair} <= self.locked.keys() for pair in zip(first, second, strict=True)]
        gaps = pair_differences(lab)[:, is_free]
        stern = 1 - styles.get("pastel", 0)  # pastels lie close together, and carry no text
        merit -= 0.08 * np.maximum(DISTINCT + (1 + 2 * stern) * 10 / self.n - gaps, 0).sum(axis=1)
        merit -= 0.8 * stern**2 * np.maximum(WCAG_LEVELS["AA"] + 0.2 - contrast, 0)
        if self.cvd_safe:
            gaps = np.minimum(gaps, deficient_differences(srgb).min(axis=0)[:, is_free])
        violation += np.maximum(1 - gaps / DISTINCT, 0).sum(axis=1)
        return merit - self.penalty * violation - 0.2 * (violation > 0), violation

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The roles' bounds, widened to make room for what is required."""
        styles = dict(self.target.styles)
        if self.cvd_safe:  # only lightness keeps colours apart for everyone
            styles |= {tag: styles.get(tag, 0) / 2 for tag in ("pastel", "light")}
        low, high = role_bounds(styles, self.n)
        if self.n > 1:
            darkest = DARK if self.n > DARK else PRIMARY
            enough = 100 * np.cbrt(max(0.95 / self.contrast - 0.05, 0))
            high[darkest, 0] = min(high[darkest, 0], enough)
            low[darkest, 0] = min(low[darkest, 0], enough - 6)
            high[LIGHT, 0] = max(high[LIGHT, 0], 97 * (self.contrast > 1), 79 + self.contrast)
        return low, high

    def _support(self, lab: np.ndarray) -> np.ndarray:
        """The words' scores. They saturate, so that the search does not favour extreme colours."""
        support = self.brief.support(lab)
        by_role = np.array([role.weight for role in ROLES[: self.n]])
        trust = [
            4 if term.basis == RATED and term.kind == "mood" else 1 for term in self.brief.terms
        ]
        helps = self.brief.mean(np.tanh(support / 2) * trust)
        offends = np.minimum(support[..., self.brief.signs < 0], 0).sum(axis=-1)
        return (helps + offends) @ by_role / by_role.sum()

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


def _search(objective: _Objective, rng: np.random.Generator) -> np.ndarray:
    """Draw many palettes, improve the best few that differ, and polish the best of those."""
    # Comparing pairs is most of the work, so large palettes start with fewer candidates.
    reduction = max(1, objective.n * (1 + objective.cvd_safe) / 7)
    drawn = objective.target.draw(*objective.bounds, int(_CANDIDATES / reduction), rng)
    if objective.contrast > 15 and objective.n > 1:  # only near black on near white gets there
        drawn[:, LIGHT], drawn[:, DARK if objective.n > DARK else PRIMARY] = (100, 0, 0), 0
    srgb = objective.realized(drawn)
    srgb = srgb[_diverse_best(srgb, objective.evaluate(srgb)[0], round(_CLIMBERS / reduction))]
    srgb = _hill_climb(objective, srgb, 6, np.linspace(1.1, 0.6, 12), rng)
    finalists = _diverse_best(
        srgb, objective.evaluate(srgb)[0], max(3, round(_FINALISTS / reduction))
    )
    for penalty, stride in _ROUNDS:  # more than one only if the requirements are hard to meet
        objective = replace(objective, penalty=penalty)
        srgb[finalists] = _hill_climb(
            objective, srgb[finalists], 20, np.linspace(stride, 0.2, 14), rng
        )
        if not objective.evaluate(srgb[finalists])[1].all():
            break
    return srgb


def _hill_climb(
    objective: _Objective, srgb: np.ndarray, tries: int, steps: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each step, move a colour or two of each palette at random, and keep the best try."""
    rows = np.arange(len(srgb))
    for step in steps:
        moves = rng.normal(size=(len(srgb), tries, objective.n, 3)) * step * _STEP
        moves *= rng.random((*moves.shape[:3], 1)) < 1.7 / objective.n
        tried = objective.realized(srgb_to_oklch(srgb)[:, None] + moves)
        tried[:, 0] = srgb
        merits = objective.evaluate(tried.reshape(-1, objective.n, 3))[0].reshape(-1, tries)
        srgb = tried[rows, merits.argmax(axis=1)]
    return srgb


def _diverse_best(srgb: np.ndarray, merit: np.ndarray, count: int) -> list[int]:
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
