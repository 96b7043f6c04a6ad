"""Which families there are, and the sets that they form."""

import importlib
import re
from collections.abc import Iterable, Sequence
from functools import cache

import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.features.family import Family
from chromind.features.settings import MeasureSettings, chosen_settings
from chromind.io.keys import column_key, columns_fitting
from chromind.options import Names

# A family is the attribute FAMILY of its module here, imported only when it is asked for.
_MODULES = {
    "composition": "lin2024.composition",
    "tone": "lin2024.tone",
    "gabor": "lin2024.gabor",
    "glcm": "lin2024.glcm",
    "lbp": "lin2024.lbp",
    "size": "toolbox.size",
    "color": "toolbox.color",
    "edges": "toolbox.edges",
    "phog": "toolbox.phog",
    "balance": "toolbox.balance",
    "fourier": "toolbox.fourier",
    "fractal": "toolbox.fractal",
    "cnn": "toolbox.cnn",
    "colorfulness": "colorfulness",
    "symmetry": "symmetry",
    "compression": "fluency.compression",
    "straightness": "fluency.straightness",
    "typicality": "fluency.typicality",
    "palette": "palette",
    "deep": "deep",
}
SETS = {
    "lin2024": ("composition", "tone", "gabor", "glcm", "lbp"),
    "toolbox": ("size", "color", "edges", "phog", "balance", "fourier", "fractal"),
    "fluency": ("compression", "straightness", "typicality"),
}
_CHOICES = ", ".join([*SETS, *_MODULES])
# These declare their features only once a model is loaded; their columns carry their name.
MODEL_FAMILIES = ("palette", "deep")
_WITHOUT_MODELS = MeasureSettings(tuple(name for name in _MODULES if name not in MODEL_FAMILIES))


def families_named(names: Iterable[str]) -> list[Family]:
    """The families behind names of sets and families, in the order of the table's columns."""
    wanted: set[str] = set()
    for name in names:
        key = name.strip().lower().replace("colour", "color")
        if key not in SETS and key not in _MODULES:
            family = family_of(key)
            raise ChromindError(
                f"There is no set or family of features {name!r}. "
                + (f"Its family is {family}." if family else f"Choose from: {_CHOICES}.")
            )
        wanted.update(SETS.get(key, [key]))
    return [
        importlib.import_module(f"chromind.features.{module}").FAMILY
        for name, module in _MODULES.items()
        if name in wanted
    ]


def pinned(settings: MeasureSettings) -> MeasureSettings:
    """The settings with a record of the content of each model that they use."""
    for family in families_named(settings.features):
        if family.pin:
            settings = family.pin(settings)
    return settings


def list_features(settings: MeasureSettings | Names | None = None) -> pd.DataFrame:
    """List the features and what they mean.

    Parameters
    ----------
    settings
        Settings, or names of sets and families. The default is every family that needs no model.

    Returns
    -------
    pandas.DataFrame
        A row a feature: `name`, `family`, `meaning`, `range`, `source`.

    Examples
    --------
    >>> list_features("tone")["name"][0]
    'tone_mean'
    """
    if not isinstance(settings, MeasureSettings):
        settings = chosen_settings(settings, _WITHOUT_MODELS)
    rows = [
        (feature.name, family.name, feature.meaning, feature.range, feature.source)
        for family in families_named(settings.features)
        for feature in family.declared(settings)
    ]
    return pd.DataFrame(rows, columns=["name", "family", "meaning", "range", "source"])


def family_of(column: str, *, parts: bool = False) -> str | None:
    """The family of a column of `measure`.

    Parameters
    ----------
    column
        The column's name.
    parts
        Tell Gabor features apart by statistic and GLCM features by angle, as the paper does.

    Returns
    -------
    str or None
        The family, or None for any other column.
    """
    name = column_key(column)
    prefix = name.partition("_")[0]
    if prefix in MODEL_FAMILIES:
        return prefix
    family, part = _places().get(_any_filter(name), (None, None))
    return part if parts and part else family


def columns_meant(wish: str, columns: Sequence[str]) -> list[str]:
    """The columns that a person means by a name, a pattern with `*`, a family or a set."""
    families = SETS.get(column_key(wish), [column_key(wish)])
    found = columns_fitting(wish, columns) or [c for c in columns if family_of(c) in families]
    if not found:
        raise unknown("column or family", wish, map(str, columns))
    return found


@cache
def _places() -> dict[str, tuple[str, str | None]]:
    return {
        _any_filter(feature.name): (family.name, feature.part)
        for family in families_named(_WITHOUT_MODELS.features)
        for feature in family.declared(_WITHOUT_MODELS)
    }


def _any_filter(name: str) -> str:
    """A name without its wavelength and angle, since the user chooses the Gabor bank."""
    return re.sub(r"_\d+(_\d+)?px_\d+(_\d+)?$", "_px", name)  # in a key, 22.5 is 22_5
