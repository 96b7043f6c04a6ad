"""Everything that decides a picture's values, in a form that can travel with the table."""

import json
from dataclasses import asdict, dataclass

from chromind.errors import ChromindError


@dataclass(frozen=True)
class MeasureSettings:
    """How pictures are measured.

    Attributes
    ----------
    features
        Names of sets (`lin2024`, `toolbox`) or of single families.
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
    """

    features: tuple[str, ...] = ("lin2024", "toolbox")
    ignore_profiles: bool = False
    min_cell_px: int = 4
    gabor_wavelengths_px: tuple[float, ...] = (4, 6, 8, 12, 16, 32)
    gabor_angles_deg: tuple[float, ...] = (0, 45, 90, 135)
    deep_model: str = "facebook/dinov2-small"
    palette_model: str | None = None

    def __post_init__(self) -> None:
        for name in ("features", "gabor_wavelengths_px", "gabor_angles_deg"):
            values = tuple(dict.fromkeys(getattr(self, name)))
            if not 1 <= len(values) <= 36:
                raise ChromindError(f"{name} takes 1 to 36 values, not {len(values)}.")
            object.__setattr__(self, name, values)
        if not 1 <= self.min_cell_px <= 250:
            raise ChromindError(f"min_cell_px runs from 1 to 250, not {self.min_cell_px}.")
        if not all(2 <= length <= 64 for length in self.gabor_wavelengths_px):
            raise ChromindError("Gabor wavelengths run from 2 to 64 px.")
        if not all(0 <= angle < 180 for angle in self.gabor_angles_deg):
            raise ChromindError("Gabor angles run from 0 to under 180 degrees.")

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
