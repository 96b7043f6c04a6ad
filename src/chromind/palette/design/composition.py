"""What makes a set of colours a good palette, as costs that a search can lower.

The numbers are rules of thumb. Arrays hold many palettes at once, in shape (palettes, colours, 3);
colours are Oklch.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Role:
    """A job in a palette: where its colour usually lies, and how much it carries the brief."""

    name: str
    lightness: tuple[float, float]
    chroma: tuple[float, float]
    weight: float


# A palette of n colours has the first n, and shows them in SHOWN_ORDER.
ROLES = (
    Role("primary", (42, 80), (0, 22), 2.0),
    Role("light", (91, 98), (0, 6), 0.6),
    Role("dark", (24, 42), (0, 14), 0.7),
    Role("accent", (55, 88), (0, 20), 1.0),
    Role("secondary", (45, 88), (0, 18), 1.2),
    Role("accent-soft", (76, 92), (0, 12), 0.7),
    Role("primary-deep", (32, 54), (0, 17), 0.7),
    Role("accent-deep", (38, 62), (0, 17), 0.6),
    Role("neutral", (56, 82), (0, 3), 0.5),
    Role("primary-soft", (70, 90), (0, 12), 0.6),
    Role("secondary-deep", (30, 58), (0, 14), 0.5),
    Role("neutral-deep", (30, 54), (0, 3), 0.4),
)
SHOWN_ORDER = (2, 6, 0, 9, 10, 4, 11, 8, 1, 5, 3, 7)

PRIMARY, LIGHT, DARK, ACCENT, SECONDARY = range(5)
PARENTS = (*range(5), ACCENT, PRIMARY, ACCENT, PRIMARY, PRIMARY, SECONDARY, PRIMARY)

# The lexicon's tags. Each moves the first five roles' ranges of lightness, of chroma, or both.
# `mono` keeps to one hue, `varied` allows many, and `tone` marks a word that only sets the tone.
_Ranges = dict[str, tuple[tuple[float, float], ...]]
_LIGHTNESS: _Ranges = {
    "light": ((60, 88), (95, 99), (42, 54), (68, 93), (72, 92)),
    "vivid": ((52, 85), (88, 98), (30, 55), (58, 90), (52, 88)),
    "dark": ((32, 60), (78, 96), (14, 26), (42, 70), (28, 44)),
    "neon": ((60, 90), (86, 96), (14, 26), (62, 92), (45, 75)),
    "pastel": ((78, 89), (94, 98), (66, 78), (80, 93), (76, 91)),
}
_CHROMA: _Ranges = {
    "dark": ((0, 22), (0, 6), (0, 7), (0, 20), (0, 16)),
    "vivid": ((14, 26), (0, 14), (5, 20), (13, 24), (11, 22)),
    "muted": ((0, 9), (0, 3.5), (0, 6), (0, 9), (0, 7)),
    "neon": ((19, 32), (4, 26), (0, 9), (14, 32), (17, 32)),
    "pastel": ((4, 10), (0, 5), (3, 10), (4, 10), (4, 9)),
    "grey": ((0, 0),) * len(ROLES),
}

Styles = Mapping[str, float]  # each tag's strength, from 0 to 1


def role_bounds(styles: Styles, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest lightness and chroma of each role, (n, 2) each."""
    ranges = np.array([[role.lightness, role.chroma] for role in ROLES], dtype=float)
    for axis, table in enumerate((_LIGHTNESS, _CHROMA)):
        for style, goals in table.items():
            moved = ranges[: len(goals), axis]
            moved += styles.get(style, 0) * (goals - moved)
    ranges[5:, 0] += styles.get("pastel", 0) * 0.5 * (90 - ranges[5:, 0])
    ranges[5:, 1, 1] = np.minimum(ranges[5:, 1, 1], ranges[PRIMARY, 1, 1])
    return ranges[:n, :, 0], ranges[:n, :, 1]


def misfit(oklch: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far each colour lies outside its role's bounds."""
    # Yellow, gold and orange are at their best when light.
    lift = _near(oklch[..., 2], 88, 36) * _over(92, high[:, 0]) * (high[:, 0] > 56)
    tone = oklch[..., :2]
    outside = (_over(tone, high + lift[..., None] * [1, 0]) + _over(low, tone)) / [8, 3.5]
    return (outside + np.minimum(outside**2, 4)).sum(axis=-1)


def chromatic(oklch: np.ndarray) -> np.ndarray:
    """Oklab's a and b, as a complex number."""
    return oklch[..., 1] * np.exp(1j * np.radians(oklch[..., 2]))


def discord(oklch: np.ndarray, styles: Styles) -> np.ndarray:
    """How far each palette is from the kind that people like.

    They like even steps of lightness up to a light colour, a hue that changes gradually along
    those steps, colours of like strength, and blues and teals (O'Donovan et al. 2011).
    """
    ladder = np.take_along_axis(oklch, oklch[..., :1].argsort(axis=1), axis=1)
    lightness, chroma, hue = np.moveaxis(ladder, -1, 0)
    points = chromatic(ladder)
    spread = np.abs(points[:, :, None] - points[:, None]).mean(axis=(1, 2))
    path = np.abs(np.diff(points)).sum(axis=1) * 5 / max(5, oklch.shape[1])
    is_blue = _near(hue, 220, 45)
    restraint = 1 - 0.7 * max(styles.get("varied", 0), styles.get("neon", 0))
    return (
        restraint * (0.03 * spread + 0.01 * path + 0.04 * chroma.std(axis=1))
        + 0.08 * (_over(chroma, 10) * (1 - is_blue)).mean(axis=1) * restraint
        + 0.02 * (_over(33, lightness[:, 0]) + _over(96, lightness[:, -1]))
        + 0.02 * np.diff(lightness).max(axis=1, initial=0)
        - 0.012 * lightness.mean(axis=1)
        - 0.3 * (is_blue * np.minimum(chroma / 8, 1)).mean(axis=1)
    )


def role_cost(oklch: np.ndarray, styles: Styles) -> np.ndarray:
    """Tints that stray in hue, many hues in a monochrome, a muddy dark and a weak accent."""
    n, chroma, hue = oklch.shape[1], oklch[..., 1], oklch[..., 2]
    shows = np.minimum(chroma / 4, 1)  # a grey goes with any hue
    strays = _turn(hue, hue[:, PARENTS[:n]]) * np.minimum(shows, shows[:, PARENTS[:n]])
    cost = _over(strays, 14).sum(axis=1) / 80
    from_primary = _turn(hue, hue[:, :1]) * shows
    cost += styles.get("mono", 0) * _over(from_primary, 6).sum(axis=1) / 15
    if n > DARK:  # a brown or olive dulls bright colours
        is_bright = max(styles.get("light", 0), styles.get("vivid", 0))
        cost += 0.6 * is_bright * _near(hue[:, DARK], 75, 45) * shows[:, DARK]
    if n > SECONDARY:
        apart = np.abs(chromatic(oklch) - chromatic(oklch[:, :1])) + chroma
        cost += 0.02 * _over(apart[:, SECONDARY], apart[:, ACCENT])
    return cost


def _over(value: np.ndarray | float, limit: np.ndarray | float) -> np.ndarray:
    return np.maximum(value - limit, 0)


def _turn(first_deg: np.ndarray, second_deg: np.ndarray | float) -> np.ndarray:
    return np.abs((first_deg - second_deg + 180) % 360 - 180)


def _near(hue_deg: np.ndarray, center_deg: np.ndarray | float, width_deg: float) -> np.ndarray:
    return np.exp(-((_turn(hue_deg, center_deg) / width_deg) ** 2))


def harshness(oklch: np.ndarray) -> np.ndarray:
    """Colours that few designers would pick: murky yellows, acid greens, candy violets and
    near-whites that glare green or cyan.
    """
    lightness, chroma, hue = np.moveaxis(oklch, -1, 0)
    yellowish = _near(hue, np.interp(lightness, [50, 80], [92, 108]), 20)
    murky = yellowish * np.clip((90 - lightness) / 14, 0, 1) * np.minimum(chroma / 7, 1)
    acid = _near(hue, 170, 60) * _over(chroma, np.interp(lightness, [45, 65, 88], [11, 14, 8])) / 8
    electric = _near(hue, 318, 35) * _over(chroma, np.interp(lightness, [55, 82], [17, 6])) / 10
    glare = _near(hue, 160, 60) * np.clip((lightness - 89) / 4, 0, 1) * _over(chroma, 2) / 3
    return 0.5 * murky + 0.6 * acid + 0.75 * electric + 0.4 * glare
