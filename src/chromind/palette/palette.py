"""The immutable `Palette`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from html import escape
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from chromind.color import srgb_to_lab
from chromind.color.notation import Colors, hex_codes, is_numeric
from chromind.errors import ChromindError
from chromind.palette.emotion import reading
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.models import EmotionModel
from chromind.palette.emotion.names import color_names
from chromind.palette.emotion.reading import Emotion, Impression, Swatch
from chromind.palette.emotion.scales import color_scales, pair_harmony
from chromind.palette.formats import drawing, exports

if TYPE_CHECKING:
    import pandas as pd

    from chromind.io.pictures import PictureSource
    from chromind.palette.sources.search import Credit

MAX_COLORS = 256

_MOST_LEADING, _MOST_ESTIMATED = 12, 5


@dataclass(frozen=True)
class Requirements:
    """What a design was asked to keep, and so what its variations and swaps keep too.

    Attributes
    ----------
    lock
        Hex codes that stay as they are.
    contrast
        The WCAG ratio that the lightest and darkest colours reach.
    cvd_safe
        Whether every pair is distinct with a colour-vision deficiency.
    """

    lock: tuple[str, ...] = ()
    contrast: float = 1.0
    cvd_safe: bool = False


@dataclass(frozen=True, init=False, repr=False)
class Palette(exports.Exportable):
    """Colours with their shares, and what they make people feel.

    Parameters
    ----------
    colors
        Hex codes, any other colours of CSS, or triples: integers from 0 to 255, or floats from 0
        to 1.
    shares
        How much there is of each, on any scale. The default is equal amounts.
    model
        A trained model or its file. The default is the built-in one.
    roles
        What each colour is for, such as `primary`. Exports use these as names.
    credits
        The pictures that a search took the colours from.
    requirements
        The locks, contrast and colour-blind safety that it was designed with.

    Examples
    --------
    >>> Palette(["gold", "#ff7f50"]).emotions[0].word
    'happy'
    """

    hex: tuple[str, ...]
    shares: tuple[float, ...]
    model: EmotionModel = field(compare=False)
    roles: tuple[str, ...] = field(compare=False)
    credits: tuple[Credit, ...] = field(compare=False)
    requirements: Requirements = field(compare=False)

    def __init__(
        self,
        colors: Colors,
        shares: Iterable[float] | None = None,
        *,
        model: ModelSource = None,
        roles: Iterable[str] = (),
        credits: Iterable[Credit] = (),
        requirements: Requirements | None = None,
    ) -> None:
        codes = hex_codes(colors)
        if not 1 <= len(codes) <= MAX_COLORS:
            raise ChromindError(f"A palette has 1 to {MAX_COLORS} colours, not {len(codes):,}.")
        vars(self).update(
            hex=codes,
            shares=_normalized(shares, len(codes)),
            model=load_model(model),
            roles=(roles,) if isinstance(roles, str) else tuple(roles),
            credits=tuple(credits),
            requirements=requirements or Requirements(),
        )
        if len(self.roles) not in (0, len(codes)):
            raise ChromindError(f"There are {len(codes)} colours but {len(self.roles)} roles.")

    @classmethod
    def from_colors(
        cls,
        colors: Colors,
        shares: Iterable[float] | None = None,
        *,
        model: ModelSource = None,
    ) -> Palette:
        """The same as `Palette(colors)`, under EmotaPal's name for it."""
        return cls(colors, shares, model=model)

    @classmethod
    def from_picture(
        cls, picture: PictureSource, n: int = 5, *, model: ModelSource = None
    ) -> Palette:
        """The `n` dominant colours of a picture or SVG: a path, open file, image or array."""
        from chromind.io.pictures.svg import drawn
        from chromind.palette.sources.extraction import dominant_colors, picture_colors

        return cls(*dominant_colors(picture_colors(drawn(picture)), n), model=model)

    @classmethod
    def from_url(cls, url: str, n: int = 5, *, model: ModelSource = None) -> Palette:
        """The `n` dominant colours of the picture at an http or https address."""
        from chromind.palette.sources.fetching import download_picture

        return cls.from_picture(download_picture(url), n, model=model)

    @classmethod
    def from_search(
        cls,
        query: str,
        n: int = 5,
        *,
        pictures: int = 20,
        service: str = "openverse",
        model: ModelSource = None,
    ) -> Palette:
        """The `n` dominant colours of the first `pictures` found on `openverse` or `commons`."""
        from chromind.palette.sources.pooling import pool_search

        scorer = load_model(model)
        found, credits = pool_search(query, n, pictures, service, None, None)
        return cls(*found, model=scorer, credits=credits)

    @property
    def srgb(self) -> np.ndarray:
        """The colours from 0 to 1, (colours, 3)."""
        return np.array([[*bytes.fromhex(code[1:])] for code in self.hex]) / 255

    @property
    def lab(self) -> np.ndarray:
        """The colours in CIELAB, (colours, 3)."""
        return srgb_to_lab(self.srgb)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """An everyday name for each colour."""
        return tuple(color_names(self.lab))

    @cached_property
    def colors(self) -> tuple[Swatch, ...]:
        """Each colour with its share, name, role, strongest feelings and impressions."""
        swatches = []
        for index, lab in enumerate(self.lab):
            own = reading.scored(self.model, lab[None], np.ones(1), self.model.leading)
            strongest = tuple(each for each in reading.ranked(own)[:3] if each.score)
            role = self.roles[index] if self.roles else None
            apart = reading.impressions(self.model, lab[None], np.ones(1), 3)
            about = self.hex[index], self.shares[index], self.names[index], role
            swatches.append(Swatch(*about, strongest, apart))
        return tuple(swatches)

    def scores(self, words: str | Iterable[str]) -> tuple[Emotion, ...]:
        """The palette's score on each of these words: the share-weighted mean of its colours'."""
        known = self.model.resolve_all(words)
        return reading.scored(self.model, self.lab, np.array(self.shares), known)

    @cached_property
    def impressions(self) -> tuple[Impression, ...]:
        """The words that set this palette apart from others, most telling first."""
        return reading.impressions(self.model, self.lab, np.array(self.shares), _MOST_ESTIMATED)

    @cached_property
    def emotions(self) -> tuple[Emotion, ...]:
        """The rated feelings, strongest first, and then the strongest estimated ones."""
        leading = reading.ranked(self.scores(self.model.leading))[:_MOST_LEADING]
        others = self.scores(w for w in self.model.feelings if w not in self.model.leading)
        return leading + reading.varied(self.model, others, _MOST_ESTIMATED)

    @cached_property
    def character(self) -> tuple[Emotion, ...]:
        """The strongest words for a brand's character, such as trustworthy. All are estimated."""
        return reading.varied(self.model, self.scores(self.model.characters), _MOST_ESTIMATED)

    @cached_property
    def sentiment(self) -> float | None:
        """From -1, unpleasant, to 1, pleasant. None if the model lacks words of either kind."""
        return reading.sentiment(self.scores(self.model.leading))

    @cached_property
    def consistency(self) -> float:
        """From 0, where the colours' feelings cancel, to 1, where they all say the same."""
        return reading.consistency(self.model, self.lab, np.array(self.shares))

    @property
    def scales(self) -> dict[str, float]:
        """Pleasure, arousal, dominance, activity, weight and heat, weighted by share."""
        scales = color_scales(self.lab)
        return {name: round(float(each @ self.shares), 4) for name, each in scales.items()}

    @cached_property
    def harmony(self) -> float | None:
        """Ou and Luo's harmony, averaged over pairs by their shares. None for one colour."""
        first, second = np.triu_indices(len(self), 1)
        if not len(first):
            return None
        lab, shares = self.lab, np.array(self.shares)
        pairs = pair_harmony(lab[first], lab[second])
        return round(float(np.average(pairs, weights=shares[first] * shares[second])), 4)

    def recolored(self, colors: Colors) -> Palette:
        """Other colours with the same shares, roles, model and requirements."""
        return Palette(
            colors, self.shares, model=self.model, roles=self.roles, requirements=self.requirements
        )

    def to_dict(self) -> dict[str, Any]:
        """The whole reading, ready for JSON."""
        return {
            "colors": [asdict(swatch) for swatch in self.colors],
            "impressions": [asdict(impression) for impression in self.impressions],
            "emotions": [asdict(emotion) for emotion in self.emotions],
            "character": [asdict(emotion) for emotion in self.character],
            "sentiment": self.sentiment,
            "consistency": self.consistency,
            "harmony": self.harmony,
            "scales": self.scales,
            "credits": [asdict(credit) for credit in self.credits],
        }

    def to_frame(self) -> pd.DataFrame:
        """A row a colour: `hex`, `share`, `name`, its leading feelings and the published scales."""
        import pandas as pd

        columns = {"hex": self.hex, "share": self.shares, "name": self.names}
        roles = {"role": self.roles} if self.roles else {}
        scores = self.model.score(self.lab, self.model.leading)
        parts = [
            pd.DataFrame(columns | roles),
            pd.DataFrame(color_scales(self.lab)).round(4),
            pd.DataFrame(scores, columns=self.model.leading).round(4),
        ]
        taken = {*parts[0], *parts[1]}
        parts[2] = parts[2].rename(columns=lambda word: f"{word}_score" if word in taken else word)
        return pd.concat([parts[0], parts[2], parts[1]], axis=1)

    def export(self, format: str) -> bytes:
        """The palette as a file's content, in one of `EXPORT_FORMATS`."""
        named = dict(zip(exports.unique_names(self.roles or self.names), self.hex, strict=True))
        return exports.exported(format, named, drawing.palette_sheet(self.colors))

    def show(self) -> None:
        """Print swatches in the terminal."""
        print(drawing.terminal_swatches(self.colors))

    def _repr_svg_(self) -> str:
        return drawing.svg(drawing.palette_sheet(self.colors))

    def _repr_html_(self) -> str:
        feelings = ", ".join(each.word for each in self.impressions)
        return f'<div style="overflow-x:auto">{self._repr_svg_()}</div><p>{escape(feelings)}</p>'

    def __len__(self) -> int:
        return len(self.hex)

    def __iter__(self) -> Iterator[str]:
        return iter(self.hex)

    def __repr__(self) -> str:
        return f"Palette({list(self.hex)}, {[float(f'{share:.3g}') for share in self.shares]})"


class Palettes(list[Palette]):
    """A list of palettes, which a notebook shows as swatches."""

    def _repr_html_(self) -> str:
        return "".join(drawing.html_strip(index, each) for index, each in enumerate(self))


def as_palette(colors: Colors) -> Palette:
    """A palette as it is, and anything else as a palette with equal shares.

    Parameters
    ----------
    colors
        A `Palette`, or what makes one.

    Returns
    -------
    Palette
        The palette.
    """
    return colors if isinstance(colors, Palette) else Palette(colors)


def as_palettes(given: Colors | Iterable[Colors]) -> list[Palette]:
    """Several palettes, from a list of them or from one.

    Parameters
    ----------
    given
        One palette or a list of them. Each is a `Palette` or a list of colours.

    Returns
    -------
    list of Palette
        The palettes.
    """
    listed = list(given) if np.iterable(given) and not isinstance(given, str | Palette) else [given]
    is_one = not listed or any(isinstance(each, str | Real) for each in listed)
    if is_one or (is_numeric(listed) and np.ndim(listed) == 2):  # type: ignore[arg-type]
        return [as_palette(listed)]  # type: ignore[arg-type]
    return [as_palette(each) for each in listed]  # type: ignore[arg-type]


def _normalized(shares: Iterable[float] | None, count: int) -> tuple[float, ...]:
    try:
        amounts = np.ones(count) if shares is None else np.array([*shares], dtype=float)
    except (TypeError, ValueError):
        raise ChromindError(f"`shares=` takes numbers, such as 60,30,10, not {shares!r}.") from None
    if amounts.shape != (count,):
        raise ChromindError(f"There are {count} colours but {amounts.size} shares.")
    if not (np.isfinite(amounts.sum()) and amounts.min() > 0):
        raise ChromindError(f"Shares must be numbers above 0, not {amounts.tolist()}.")
    return tuple((amounts / amounts.sum()).tolist())
