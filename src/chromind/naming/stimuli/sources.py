"""Stimuli by name, or from a user's colours, spectra or pictures."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.color.spectra import reflectance_to_lab
from chromind.errors import ChromindError, blaming
from chromind.io.pictures import PICTURE_SUFFIXES
from chromind.naming.stimuli import sets
from chromind.naming.stimuli.columns import (
    COLOR_COLUMNS,
    colors_in,
    distinct_colors,
    filled_numbers,
    source_name,
    weights_in,
)
from chromind.naming.stimuli.pictures import picture_colors
from chromind.naming.stimuli.sets import Stimuli, stimuli_from_lab
from chromind.tables import TableSource, read_table
from chromind.tables.columns import column_among

_ORDERED = {
    "ring": sets.hue_ring,
    "lightness": sets.lightness_line,
    "saturation": sets.saturation_line,
}
_FIXED = {"wcs": sets.survey_chips, "munsell": sets.munsell_solid}


def load_stimuli(
    source: Stimuli | TableSource, *, chips: int | None = None, illuminant: str | None = None
) -> Stimuli:
    """A set of stimuli.

    Parameters
    ----------
    source
        ring, lightness, saturation, wcs or munsell; a picture or a folder of them; or a table of
        colours or of reflectance spectra, with an optional `weight` column.
    chips
        The length of a ring or a line.
    illuminant
        The light on spectra. The default is D65.
    """
    key = source.strip().casefold() if isinstance(source, str) else ""
    if chips is not None and key not in _ORDERED:
        raise ChromindError(f"The number of chips can be set only for: {', '.join(_ORDERED)}.")
    if isinstance(source, Stimuli):
        stimuli = source
    elif key in _ORDERED:
        stimuli = _ORDERED[key](40 if chips is None else chips)
    elif key in _FIXED:
        stimuli = _FIXED[key]()
    elif isinstance(source, pd.DataFrame):
        return _from_table(source, illuminant)
    elif not Path(source).exists():
        raise ChromindError(
            f"{source}: there is no such file or folder, and the built-in stimuli are "
            f"{', '.join([*_ORDERED, *_FIXED])}."
        )
    elif Path(source).is_dir() or Path(source).suffix.lower() in PICTURE_SUFFIXES:
        stimuli = picture_colors(source)
    else:
        return _from_table(source, illuminant)
    _refuse_illuminant(illuminant)
    return stimuli


def _refuse_illuminant(illuminant: str | None) -> None:
    if illuminant is not None:
        raise ChromindError("An illuminant applies only to a table of reflectance spectra.")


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
    codes, distinct = distinct_colors(lab)  # a colour listed twice is met twice as often
    return stimuli_from_lab(source_name(source), distinct, np.bincount(codes, weights))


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
