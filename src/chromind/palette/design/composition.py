"""What makes a set of colours a usable palette, as costs that a search can lower.

The numbers are rules of thumb, set by looking at results. Arrays hold many palettes at once, in
shape (palettes, colours, 3); colours are Oklch.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Role:
    """A job in a palette: where its colour should lie, and how much it carries the brief."""

    name: str
    lightness: tuple[float, float]
    chroma: tuple[float, float]
    weight: float


# A palette of n colours has the first n, and shows them in SHOWN_ORDER.
ROLES = (
    Role("primary", (45, 76), (7, 22), 2.0),
    Role("light", (91, 97), (1.2, 5), 0.6),
    Role("dark", (23, 38), (3, 10), 0.55),
    Role("accent", (62, 84), (10, 20), 0.8),
    Role("secondary", (52, 86), (4, 17), 1.2),
    Role("accent-soft", (76, 90), (4, 12), 0.7),
    Role("primary-deep", (36, 54), (6, 17), 0.7),
    Role("accent-deep", (40, 60), (6, 17), 0.6),
    Role("neutral", (56, 80), (0.5, 3), 0.5),
    Role("primary-soft", (72, 90), (4, 12), 0.6),
    Role("secondary-deep", (32, 58), (4, 14), 0.5),
    Role("neutral-deep", (32, 54), (0.5, 3), 0.4),
)
SHOWN_ORDER = (2, 6, 0, 9, 10, 4, 11, 8, 1, 5, 3, 7)

PRIMARY, LIGHT, DARK, ACCENT, SECONDARY = range(5)
_PARENTS = (0, 0, 0, 0, 0, ACCENT, PRIMARY, ACCENT, PRIMARY, PRIMARY, SECONDARY, PRIMARY)
_CREAM_DEG, _NAVY_DEG = 85, 258


@dataclass(frozen=True)
class Mood:
    """The lightness and chroma of the colours that suit a brief best, and their spread of hue."""

    lightness: float
    chroma: float
    variety: float

    @classmethod
    def of(cls, oklch: np.ndarray, support: np.ndarray) -> "Mood":
        """From a list of colours, and how well each suits the brief."""
        # Greys are many and alike, and would crowd out a vivid colour that suits as well.
        order = np.argsort(-support - 0.03 * np.minimum(oklch[:, 1], 12))
        lightness, chroma, hue_deg = oklch[order[: len(order) // 25]].T
        agreement = abs(chroma @ np.exp(1j * np.radians(hue_deg))) / chroma.sum()
        typical_chroma = max(np.sort(chroma)[len(chroma) * 2 // 3], 0.9 * np.sort(chroma[:5])[2])
        return cls(lightness.mean(), typical_chroma, 1 - agreement)

    @property
    def vividness(self) -> float:
        """From 0, greyed, to 1."""
        return float(np.clip((self.chroma - 6) / 11, 0, 1))

    @property
    def brightness(self) -> float:
        """From 0 to 1, where the best colours are both light and vivid."""
        return self.vividness * float(np.clip((self.lightness - 58) / 12, 0, 1))

    def bounds(self, n: int) -> tuple[np.ndarray, np.ndarray]:
        """The lowest and highest lightness and chroma of each role, (n, 2) each."""
        ranges = np.array([[role.lightness, role.chroma] for role in ROLES[:n]], dtype=float)
        darkness = np.clip((58 - self.lightness) / 25, 0, 1)
        ranges[:, 0] -= darkness * np.array([12, 4])
        ranges[LIGHT : LIGHT + 1, 0, 0] += darkness * 7  # or it turns to a dirty grey
        ranges[ACCENT : ACCENT + 1, 0, 0] += darkness * 8
        ranges[DARK : DARK + 1, 0] += 6 * np.clip((self.lightness - 65) / 15, 0, 1)
        ranges[:, 1, 0] *= 0.45 + 0.85 * self.vividness
        ranges[:, 1, 1] *= 0.42 + 0.58 * self.vividness**1.5
        ranges[ACCENT : ACCENT + 1, 1, 0] += 2 * (1 - self.vividness)
        ranges[DARK : DARK + 1, :, 1] += self.brightness * np.array([5, 9])
        ranges[LIGHT : LIGHT + 1, 1, 1] += self.brightness * 4
        return ranges.min(axis=-1), ranges.max(axis=-1)


def random_palettes(mood: Mood, n: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random palettes that follow the rules roughly."""
    low, high = mood.bounds(n)
    hues = rng.uniform(0, 360, (count, 1)) + rng.normal(0, 15, (count, n))
    for role in range(1, n):
        if role == ACCENT:
            hues[:, role] += rng.uniform(45, 315, count)
        elif role == LIGHT:
            hues[::2, role] = _CREAM_DEG
        else:
            stray = 30 if role == SECONDARY else 10
            hues[:, role] = hues[:, _PARENTS[role]] + rng.normal(0, stray, count)
    hues[::3, DARK : DARK + 1] = _NAVY_DEG
    tones = rng.uniform(low, high, (count, n, 2))
    tones[..., 0] += _yellow_lift(hues, high) + (high[:, 0] - tones[..., 0]) * _near(hues, 95, 25)
    return np.dstack([tones, hues])


def _yellow_lift(hue_deg: np.ndarray, high: np.ndarray) -> np.ndarray:
    """How far above its role's lightness a hue may go: a yellow is at its best very light."""
    return _near(hue_deg, 95, 32) * _over(91, high[:, 0]) * (high[:, 0] > 65)


def style_cost(oklch: np.ndarray, mood: Mood) -> np.ndarray:
    """How far each palette is from one that looks meant."""
    low, high = mood.bounds(oklch.shape[1])
    high = high + _yellow_lift(oklch[..., 2], high)[..., None] * [1, 0]
    outside = (_over(oklch[..., :2], high) + _over(low, oklch[..., :2])) / [8, 3.5]
    out_of_role = (outside + outside**2).sum(axis=(1, 2))
    return 0.5 * out_of_role + harshness(oklch).sum(axis=1) + _hue_cost(oklch, mood)


def _over(value: np.ndarray | float, limit: np.ndarray | float) -> np.ndarray:
    return np.maximum(value - limit, 0)


def _turn(first_deg: np.ndarray, second_deg: np.ndarray | float) -> np.ndarray:
    return np.abs((first_deg - second_deg + 180) % 360 - 180)


def _near(hue_deg: np.ndarray, center_deg: np.ndarray | float, width_deg: float) -> np.ndarray:
    return np.exp(-((_turn(hue_deg, center_deg) / width_deg) ** 2))


def harshness(oklch: np.ndarray) -> np.ndarray:
    """Colours that few designers would pick: murky yellows, acid greens and candy violets."""
    lightness, chroma, hue = np.moveaxis(oklch, -1, 0)
    yellowish = _near(hue, np.interp(lightness, [50, 80], [92, 108]), 20)
    murky = yellowish * np.clip((90 - lightness) / 14, 0, 1) * np.minimum(chroma / 7, 1)
    acid = _near(hue, 170, 60) * _over(chroma, np.interp(lightness, [45, 65, 88], [11, 14, 8])) / 8
    electric = _near(hue, 318, 35) * _over(chroma, np.interp(lightness, [55, 82], [17, 6])) / 10
    return 0.5 * murky + 0.6 * acid + 0.75 * electric


def _hue_cost(oklch: np.ndarray, mood: Mood) -> np.ndarray:
    """One family of hues, and an accent that stands apart from it."""
    lightness, chroma, hue = oklch.T
    shows = np.minimum(chroma / 5, 1)  # a grey goes with any hue

    def apart(first: int, second: int) -> np.ndarray:
        return _turn(hue[first], hue[second]) * np.minimum(shows[first], shows[second]) ** 0.5

    many_hues = mood.vividness * np.clip(mood.variety * 2.5, 0, 1)
    cost = np.zeros(len(oklch))
    for role in range(1, len(hue)):
        stray = apart(role, _PARENTS[role])
        if role == ACCENT:
            turn = _turn(hue[ACCENT], hue[PRIMARY])
            cost += 0.9 * shows[PRIMARY] * _over(38 + 24 * many_hues, turn) / 45
            cost += 0.2 * (1 - _goes_with(hue[ACCENT], hue[PRIMARY], shows[PRIMARY]))
            # Two strong colours of one lightness shimmer where they meet.
            cost += 0.3 * _over(10, abs(lightness[ACCENT] - lightness[PRIMARY])) / 10
        elif role == LIGHT:
            to_cream = _turn(hue[LIGHT], _CREAM_DEG) * shows[LIGHT] ** 0.5
            cost += _over(np.minimum(stray, to_cream), 12) / 80
        elif role == SECONDARY:
            cost += _over(stray, 28 + 110 * many_hues) / 60
            cost += 0.3 * many_hues * _over(45, np.minimum(stray, apart(role, ACCENT))) / 45
        elif role == DARK:
            # Navy grounds any bright colours.
            to_navy = _turn(hue[DARK], _NAVY_DEG) + 70 * (1 - mood.brightness)
            cost += _over(np.minimum(stray, to_navy), 28) / 80
            cost += 0.55 * mood.brightness * _near(hue[DARK], 80, 70)  # brown or olive dulls them
        else:
            cost += _over(stray, 14) / 80
    return cost


def _goes_with(accent_deg: np.ndarray, primary_deg: np.ndarray, shows: np.ndarray) -> np.ndarray:
    """Up to 1: gold or coral lifts most colours, blue a warm one, and sea green a blue."""
    warm = np.maximum(_near(accent_deg, 78, 24), 0.7 * _near(accent_deg, 38, 18))
    cool = 0.8 * _near(accent_deg, 215, 40) * _near(primary_deg, 60, 80) * shows
    sea = 0.9 * _near(accent_deg, 175, 30) * _near(primary_deg, 255, 45)
    return np.maximum(warm, np.maximum(cool, sea)) - 0.7 * _near(accent_deg, 135, 25)
