"""How a family of features declares itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings


@dataclass(frozen=True)
class Feature:
    """One column of the table. The listing, the docs and the report's labels come from here."""

    name: str
    meaning: str
    range: str
    source: str
    part: str | None = None  # where a family's features are classed in separate groups


@dataclass(frozen=True)
class Undefined:
    """Stands for a value that a picture does not have."""

    reason: str


Values = Mapping[str, float | str | Undefined]


@dataclass(frozen=True)
class Family:
    """Features that are computed together.

    Attributes
    ----------
    features
        The declarations, or a function that gives them where they depend on the settings.
    measure
        Gives a picture's values by name, or one `Undefined` for all of them. It runs in many
        threads at once, so its kernels release the GIL.
    prepare
        Runs once before any picture, to fetch or load what `measure` needs, or to refuse.
    pin
        For a family with a model: gives the settings with a record of that model's content, and
        refuses a model that differs from the record that they have.
    finish
        For work done in batches: turns what `measure` gave for several pictures into their values.
    compare
        For one feature that depends on the whole set: `measure` gives a text in its place, and this
        turns the texts of all the pictures into their values.
    """

    name: str
    features: Sequence[Feature] | Callable[[MeasureSettings], Sequence[Feature]]
    measure: Callable[[Picture, MeasureSettings], Any]
    prepare: Callable[[MeasureSettings], object] | None = None
    pin: Callable[[MeasureSettings], MeasureSettings] | None = None
    finish: Callable[[list[Any], MeasureSettings], Sequence[Values]] | None = None
    compare: Callable[[Sequence[str]], Sequence[float | Undefined]] | None = None

    def declared(self, settings: MeasureSettings) -> Sequence[Feature]:
        """The features that these settings give."""
        return self.features(settings) if callable(self.features) else self.features
