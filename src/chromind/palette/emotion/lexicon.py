"""The model-labelled lexicon: for each word, weighted colours and the style that it sets."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from chromind.color import hex_codes, oklch_to_srgb, srgb_to_oklch, to_hex
from chromind.color.notation import is_color
from chromind.palette.emotion.vocabulary import DATA, data_rows, entries

COLOR = "color"
QUALITIES = (COLOR, "character", "mood", "style")

_COLOR_WEIGHT = 3.0
# What a word before a colour's name does: the lightness that it pulls towards, how far, and the
# factor on chroma.
_SHADES = {
    "dark": (22, 0.6, 0.7), "deep": (28, 0.5, 0.9), "rich": (40, 0.3, 1.1),
    "light": (92, 0.65, 0.55), "pale": (95, 0.8, 0.3), "pastel": (90, 0.8, 0.4),
    "soft": (85, 0.45, 0.55), "muted": (62, 0.3, 0.45), "dusty": (66, 0.4, 0.4),
    "faded": (75, 0.4, 0.4), "burnt": (48, 0.45, 0.8), "bright": (72, 0.25, 1.25),
    "vivid": (65, 0.1, 1.3), "neon": (78, 0.4, 1.6), "electric": (68, 0.3, 1.5),
    "desaturated": (62, 0.2, 0.4), "unsaturated": (62, 0.2, 0.4), "smoky": (50, 0.3, 0.4),
}  # fmt: skip
# Endings, the kinds of word that take them, and the shortest root: "corner" is not more corn, and
# "busy" is not like a bus.
_ENDINGS = (
    ("s es", (), 3),
    ("er est ly ness ish", QUALITIES, 3),
    ("n an ian ese", ("place",), 4),
    ("ing ed y ish like ful esque side", (), 4),
)


@dataclass(frozen=True)
class Concept:
    """An entry: its `colors` as hex codes with `weights`, and how much it counts in a brief."""

    headword: str
    kind: str
    importance: float
    colors: tuple[str, ...]
    weights: tuple[float, ...] = (1.0,)
    styles: tuple[str, ...] = ()

    @cached_property
    def srgb(self) -> np.ndarray:
        return srgb_of(self.colors)

    @cached_property
    def shares(self) -> np.ndarray:
        return np.array(self.weights) / sum(self.weights)


def named_color(name: str, code: str) -> Concept:
    """The concept of one exact colour."""
    return Concept(name, COLOR, _COLOR_WEIGHT, (code,))


def pigment_colors() -> np.ndarray:
    """The everyday colours in which the lexicon is written, as sRGB."""
    return srgb_of([row["color"] for row in data_rows("pigments.csv")])


def srgb_of(codes: Iterable[str]) -> np.ndarray:
    """Six-digit hex codes as sRGB, with no checks."""
    digits = "".join(codes).replace("#", "")
    return np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 3) / 255


@cache
def lexicon() -> dict[str, Concept]:
    """Every spelling that has colours, with its concept."""
    pigments = {row["name"]: f"#{row['color']}" for row in data_rows("pigments.csv")}
    found = {name: named_color(name, code) for name, code in pigments.items()}
    for path in sorted((DATA / "lexicon").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                kind, importance = line.strip("[]").split()
                continue
            names, _, label = line.partition(": ")
            spellings = names.split(",")
            parts = re.findall(r"(?<![+\w])(#\w{6}|[a-z]+)(\d?)", label)
            colors = tuple(pigments.get(name, name) for name, _ in parts)
            weights = tuple(float(weight or 1) for _, weight in parts)
            styles = tuple(re.findall(r"\+(\w+)", label))
            concept = Concept(spellings[0], kind, float(importance), colors, weights, styles)
            found |= dict.fromkeys(spellings, concept)
    for word, entry in entries().items():
        if entry.headword in found:
            found.setdefault(word.replace("-", " "), found[entry.headword])
    for row in data_rows("color_names.csv"):
        name = row["name"].replace("-", " ")
        found.setdefault(name, named_color(name, f"#{row['colors'][:6]}"))
    return found


@lru_cache(maxsize=4096)
def find_concept(phrase: str) -> Concept | None:
    """A listed concept, a CSS colour, or a colour's name after a word such as dark or dusty."""
    if listed := lexicon().get(phrase.replace("-", " ")):
        return listed
    # Without its #, a word such as "facade" would be a hex code.
    if re.fullmatch(r"#\w+|[a-z]*[g-z][a-z]*", phrase) and is_color(phrase):
        return named_color(phrase, hex_codes(phrase)[0])
    shade, _, name = phrase.partition(" ")
    base = lexicon().get(name) or lexicon().get(name.removesuffix("s"))
    if shade not in _SHADES or base is None or base.kind != COLOR:
        return None
    goal, pull, factor = _SHADES[shade]
    lightness, chroma, hue = srgb_to_oklch(base.srgb[0])
    srgb = oklch_to_srgb(np.array([lightness + pull * (goal - lightness), chroma * factor, hue]))
    return named_color(phrase, to_hex(srgb))


def stems(word: str) -> Iterator[str]:
    """The listed words of which this may be a regular form: berries, warmer, woodsy."""
    for endings, kinds, shortest in _ENDINGS:
        for ending in endings.split():
            root = word.removesuffix(ending)
            if root == word or len(root) < shortest:
                continue
            forms = [root, root + "e" * (ending[0] in "eiy"), re.sub("i$", "y", root)]
            for form in [*forms, re.sub(r"(.)\1$", r"\1", root)]:
                if form in lexicon() and (not kinds or lexicon()[form].kind in kinds):
                    yield form
