"""Everything that decides a picture's values, in a form that can travel with the table."""

import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Annotated

from annotated_types import Interval

from chromind.errors import ChromindError
from chromind.options import Names, as_list, checked

# Each model's option, and the record of its content.
_RECORDS = {"deep_model": "deep_revision", "palette_model": "palette_sha256"}


@checked
@dataclass(frozen=True)
class MeasureSettings:
    """How pictures are measured.

    Attributes
    ----------
    features
        Names of sets (`lin2024`, `toolbox`, `fluency`) or of single families.
    ignore_profiles
        Take the stored numbers as sRGB, as the Aesthetics Toolbox does.
    min_cell_px
        The quadtree stops dividing a cell once its sides are no longer than this.
    gabor_wavelengths_px, gabor_angles_deg
        The Gabor bank. Angles run counter-clockwise; 0 responds to vertical stripes.
    deep_model
        The name on Hugging Face, or the folder, of the model for `deep`.
    palette_model
        A file from `palette train` for `palette`; the default is the built-in model.
    deep_revision, palette_sha256
        The content of those models, which `measure` records: a commit on Hugging Face, or the
        SHA-256 of the files. Where they are given, no other content is accepted.
    typicality_set
        A digest of the pictures that `typicality` compared, which `measure` records. Where it is
        given, no other set is accepted.
    """

    features: tuple[str, ...] = ("lin2024", "toolbox")
    ignore_profiles: bool = False
    min_cell_px: Annotated[int, Interval(ge=1, le=250)] = 4
    gabor_wavelengths_px: tuple[float, ...] = (4, 6, 8, 12, 16, 32)
    gabor_angles_deg: tuple[float, ...] = (0, 45, 90, 135)
    deep_model: str | os.PathLike[str] = "facebook/dinov2-small"
    palette_model: str | os.PathLike[str] | None = None
    deep_revision: str | None = None
    palette_sha256: str | None = None
    typicality_set: str | None = None

    def __post_init__(self) -> None:
        for name in ("features", "gabor_wavelengths_px", "gabor_angles_deg"):
            given = getattr(self, name)
            listed = given.split(",") if isinstance(given, str) else as_list(given)
            values = tuple(dict.fromkeys(v.item() if hasattr(v, "item") else v for v in listed))
            if not 1 <= len(values) <= 36:
                raise ChromindError(f"`{name}=` takes 1 to 36 values, not {len(values)}.")
            object.__setattr__(self, name, values)
        for name in _RECORDS:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        if not all(isinstance(name, str) for name in self.features):
            raise ChromindError(f"`features=` takes names such as lin2024, not {self.features}.")
        if not all(isinstance(px, Real) and 2 <= px <= 64 for px in self.gabor_wavelengths_px):
            raise ChromindError("`gabor_wavelengths_px=` takes numbers from 2 to 64.")
        if not all(isinstance(deg, Real) and 0 <= deg < 180 for deg in self.gabor_angles_deg):
            raise ChromindError("`gabor_angles_deg=` takes numbers from 0 to under 180.")

    def same_method(self, other: "MeasureSettings") -> bool:
        """Whether a feature that both settings give has the same values by each.

        Parameters
        ----------
        other
            Models are compared by content where both record it, and otherwise by name.

        Returns
        -------
        bool
            The choice of families makes no difference.
        """
        ours, theirs = asdict(self), asdict(other)
        ignored = {"features"}
        if not (self.typicality_set and other.typicality_set):
            ignored.add("typicality_set")
        ignored |= {name if ours[key] and theirs[key] else key for name, key in _RECORDS.items()}
        return all(ours[key] == theirs[key] for key in ours.keys() - ignored)

    def to_text(self) -> str:
        """JSON with the features and whatever differs from the defaults: `measured_with`."""
        defaults = asdict(MeasureSettings())
        changed = {key: value for key, value in asdict(self).items() if value != defaults[key]}
        return json.dumps({"features": self.features, **changed})

    @classmethod
    def from_text(cls, text: str) -> "MeasureSettings":
        """The settings that `to_text` wrote."""
        try:
            return cls(**json.loads(text))
        except (TypeError, json.JSONDecodeError) as error:
            raise ChromindError(f"{text!r} is not a record of Chromind's settings.") from error


def chosen_settings(features: Names | None, settings: MeasureSettings | None) -> MeasureSettings:
    """The settings, or the defaults, with these families if any are named."""
    if not isinstance(settings, MeasureSettings | None):
        raise ChromindError(f"`settings=` takes a MeasureSettings, not {settings!r}.")
    settings = settings or MeasureSettings()
    return settings if features is None else replace(settings, features=features)  # type: ignore[arg-type]


def same_method(one: str, other: str) -> bool:
    """Whether two records of settings give a feature the same values."""
    return MeasureSettings.from_text(one).same_method(MeasureSettings.from_text(other))


def refuse_mixed_methods(records: Iterable[str], table: str) -> None:
    """Refuse a table whose rows' `measured_with` shows that their values do not compare."""
    for one, other in combinations(records, 2):
        if not same_method(one, other):
            raise ChromindError(
                f"{table} mixes pictures measured in different ways: {one} and {other}. "
                "Measure them all together, with the same options."
            )


def changed_model(name: object) -> ChromindError:
    """The error for a model whose content differs from its record."""
    return ChromindError(
        f"{name} has changed since pictures were measured with it, and would give other values. "
        "Put the earlier one back, or measure all the pictures again and fit again."
    )
