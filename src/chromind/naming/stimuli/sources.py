"""Stimuli by name, or from a user's colours, spectra or pictures."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.color import parse_color, srgb_to_lab
from chromind.color.spectra import reflectance_to_lab
from chromind.errors import ChromindError, blaming
from chromind.io.pictures import PICTURE_SUFFIXES
from chromind.naming.stimuli import sets
from chromind.naming.stimuli.columns import (
    colors_in,
    distinct_colors,
    filled_numbers,
    source_name,
    weights_in,
)
from chromind.naming.stimuli.pictures import picture_colors
from chromind.naming.stimuli.sets import Stimuli, stimuli_from_lab
from chromind.options import as_list, checked
from chromind.tables import TableSource, is_table, read_table
from chromind.tables.colors import COLOR_COLUMNS
from chromind.tables.columns import column_among

_ORDERED = {
    "ring": sets.hue_ring,
    "lightness": sets.lightness_line,
    "saturation": sets.saturation_line,
}
_FIXED = {
    "wcs": sets.survey_chips,
    "wcs-needs": lambda: replace(sets.survey_needs(), name="survey chips, as often as needed"),
    "munsell": sets.munsell_solid,
}


StimulusSource = Stimuli | TableSource | Iterable[Any]


@checked
def load_stimuli(
    source: StimulusSource,
    *,
    chips: Annotated[int, Interval(ge=4, le=1000)] | None = None,
    illuminant: str | None = None,
) -> Stimuli:
    """A set of stimuli.

    Parameters
    ----------
    source
        ring, lightness, saturation, wcs, wcs-needs or munsell; a picture, or a folder or list of
        them; a table of colours or of reflectance spectra, with an optional `weight` column; or a
        list or array of sRGB colours (hex codes, CSS names, integers to 255 or floats to 1).
    chips
        The length of a ring or a line.
    illuminant
        The light on spectra. The default is D65.

    Returns
    -------
    Stimuli
        The different colours. One that is listed twice has twice the weight.

    Examples
    --------
    >>> load_stimuli(["red", "#0000ff", (255, 0, 0)]).weights.round(2).tolist()
    [0.67, 0.33]
    """
    key = source.strip().casefold() if isinstance(source, str) else ""
    if chips is not None and key not in _ORDERED:
        raise ChromindError(f"`chips=` can be set only for: {', '.join(_ORDERED)}.")
    if isinstance(source, Stimuli):
        stimuli = source
    elif key in _ORDERED:
        stimuli = _ORDERED[key](40 if chips is None else chips)
    elif key in _FIXED:
        stimuli = _FIXED[key]()
    elif is_table(source) and not isinstance(source, str | os.PathLike):
        return _from_table(cast("TableSource", source), illuminant)
    elif not isinstance(source, str | os.PathLike):
        stimuli = _from_list(as_list(source))
    elif not Path(source).exists():
        raise ChromindError(
            f"{source}: there is no such file or folder, and the built-in stimuli are "
            f"{', '.join([*_ORDERED, *_FIXED])}."
        )
    elif Path(source).is_dir() or _is_pictures(source):
        stimuli = picture_colors(source)
    else:
        return _from_table(source, illuminant)
    _refuse_illuminant(illuminant)
    return stimuli


def _refuse_illuminant(illuminant: str | None) -> None:
    if illuminant is not None:
        raise ChromindError("`illuminant=` applies only to a table of reflectance spectra.")


def _from_list(items: list[Any]) -> Stimuli:
    if items and all(isinstance(item, str | Path) and _is_pictures(item) for item in items):
        return picture_colors(items)
    return _counted("listed colours", srgb_to_lab(np.reshape([*map(parse_color, items)], (-1, 3))))


def _is_pictures(path: str | os.PathLike) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES


def _counted(name: str, lab: np.ndarray, weights: np.ndarray | None = None) -> Stimuli:
    """A colour that is listed twice is met twice as often."""
    codes, distinct = distinct_colors(lab)
    return stimuli_from_lab(name, distinct, np.bincount(codes, weights))


def _from_table(source: TableSource, illuminant: str | None) -> Stimuli:
    table = read_table(source, text=COLOR_COLUMNS)
    with blaming(source_name(source)):
        lab, weights = _spectra_in(table, illuminant or "D65"), None
        if lab is None:
            _refuse_illuminant(illuminant)
            lab = colors_in(table)
        if lab is None:
            raise ChromindError(
                "found no colours. Give a column hex; columns L, a, b or r, g, b; or spectra, "
                "with a column for each wavelength or a column named wavelength."
            )
        if len(lab) == len(table):
            weights = weights_in(table)
    return _counted(source_name(source), lab, weights)


def _spectra_in(table: pd.DataFrame, illuminant: str) -> np.ndarray | None:
    """The colours of a table with a spectrum in each row, or in each column."""
    pattern = re.compile(r"[a-z_ ]*(\d{3,4}(?:[.,]\d+)?)[ _]*(?:nm)?", re.IGNORECASE)
    bands = {name: match[1] for name in table.columns if (match := pattern.fullmatch(str(name)))}
    axis = column_among(table, ("wavelength", "wavelength_nm", "wavelength_(nm)", "nm", "wl"))
    if axis:
        if table.shape[1] < 3:
            raise ChromindError("there must be at least two spectra beside the wavelengths.")
        wavelengths = filled_numbers(table, [axis])[:, 0]
        spectra = filled_numbers(table, table.columns.drop(axis)).T
    elif len(bands) >= 6:
        wavelengths = np.array([float(band.replace(",", ".")) for band in bands.values()])
        spectra = filled_numbers(table, bands)
    else:
        return None
    if len(set(wavelengths)) < len(wavelengths):
        raise ChromindError("a wavelength is given twice. Give each spectrum a row or a column.")
    spectra /= 100 if np.median(spectra.max(axis=1)) > 2 else 1  # in percent
    if (means := spectra.mean(axis=1)).max() > 1.2:
        raise ChromindError(
            f"spectrum {means.argmax() + 1} reflects {means.max():.0%} of the light, so it is no "
            "reflectance. Remove totals, and keep to one scale."
        )
    return reflectance_to_lab(wavelengths, spectra, illuminant)
