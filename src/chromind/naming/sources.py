"""Stimuli by name, or from a user's colours, spectra or pictures."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.color import parse_color, srgb_to_lab
from chromind.color.spectra import reflectance_to_lab
from chromind.errors import ChromindError, abridged
from chromind.files import PathLike
from chromind.images import PICTURE_SUFFIXES, find_pictures, load_picture
from chromind.naming import stimuli as sets
from chromind.naming.stimuli import Stimuli, stimuli_from_lab
from chromind.parallel import run_each
from chromind.tables import TableSource, numbers_in, read_table
from chromind.tables.columns import loose_name

COLOR_COLUMNS = ("hex", "color", "colour")
CHIP_COLUMNS = ("chip", "cnum", "chip_number", "chip_id")
WEIGHT_COLUMNS = ("weight", "count", "frequency", "prior", "probability", "share")

_ORDERED = {
    "ring": sets.hue_ring,
    "lightness": sets.lightness_line,
    "saturation": sets.saturation_line,
}
_FIXED = {"wcs": sets.survey_chips, "munsell": sets.munsell_solid}
_PICTURE_SIDE_PX = 128
_PICTURE_CELL = 8  # pixels are pooled in CIELAB cubes this wide: about 2,300 cover sRGB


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


def source_name(source: TableSource) -> str:
    """What to call a table in results and messages."""
    return "table" if isinstance(source, pd.DataFrame) else Path(source).name


def column_among(table: pd.DataFrame, names: Iterable[str]) -> str | None:
    """The first of these columns that the table has, however it spells it."""
    spelling = {loose_name(column): column for column in table.columns}
    return next((spelling[name] for name in names if name in spelling), None)


def filled_numbers(table: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    """Columns of numbers without gaps, shape (rows, columns)."""
    columns = list(columns)
    values = np.column_stack([numbers_in(table, column) for column in columns])
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise ChromindError(f"Column {columns[column]!r} is empty in data row {row + 1}.")
    return values


def weights_in(table: pd.DataFrame) -> np.ndarray:
    """The weight of each row: 1, unless a column says otherwise."""
    column = column_among(table, WEIGHT_COLUMNS)
    weights = filled_numbers(table, [column])[:, 0] if column else np.ones(len(table))
    if (weights < 0).any():
        raise ChromindError(f"Column {column!r} is negative in data row {weights.argmin() + 1}.")
    return weights


def colors_in(table: pd.DataFrame) -> np.ndarray | None:
    """CIELAB for each row, from `L`, `a` and `b`, `hex`, or `r`, `g` and `b`. Otherwise None."""

    def triple(*names: tuple[str, ...]) -> np.ndarray | None:
        columns = [column for choices in names if (column := column_among(table, choices))]
        return filled_numbers(table, columns) if len(columns) == 3 else None

    lab = triple(*((axis, f"{axis}*", f"lab_{axis}", f"{axis}_star") for axis in "lab"))
    if lab is not None:
        if not ((lab >= (0, -250, -250)) & (lab <= (110, 250, 250))).all():
            raise ChromindError("These are not CIELAB colours: L runs from 0 to 100.")
        return lab
    if column := column_among(table, COLOR_COLUMNS):
        codes, written = pd.factorize(table[column])
        if (codes < 0).any():
            raise ChromindError(f"Column {column!r} is empty in data row {codes.argmin() + 1}.")
        return srgb_to_lab([parse_color(str(color)) for color in written])[codes]
    rgb = triple(("r", "red"), ("g", "green"), ("b", "blue"))
    if rgb is None:
        return None
    if rgb.min() < 0 or rgb.max() > 255:
        raise ChromindError("Columns r, g and b run from 0 to 255, or from 0 to 1.")
    return srgb_to_lab(rgb / (255 if rgb.max() > 1 else 1))


def chip_indices(chips: pd.Series, labels: Sequence[str], numbers: np.ndarray | None) -> np.ndarray:
    """Where each chip is among the labels, or among the survey's chip numbers: -1 if nowhere."""

    def tidy(chip: object) -> str:
        return re.sub(r"\s|\.0+$|(?<!\d)0+(?=\d)", "", str(chip).upper())

    names = [*enumerate(labels), *enumerate(() if numbers is None else numbers)]
    known = {tidy(name): index for index, name in names}
    codes, written = pd.factorize(chips, use_na_sentinel=False)
    return np.array([known.get(tidy(chip), -1) for chip in written])[codes]


def with_prior(
    stimuli: Stimuli, prior: TableSource, chip_numbers: np.ndarray | None = None
) -> Stimuli:
    """The stimuli, weighted by a table of `chip` and `prior`.

    A chip is a stimulus's label, or one of the survey's `chip_numbers`.
    """
    table = read_table(prior, text=CHIP_COLUMNS)
    chip, name = column_among(table, CHIP_COLUMNS), source_name(prior)
    if chip is None or column_among(table, WEIGHT_COLUMNS) is None:
        raise ChromindError(f"{name}: a prior needs the columns chip and prior.")
    places = chip_indices(table[chip], stimuli.labels, chip_numbers)
    if not np.array_equal(np.sort(places), np.arange(len(stimuli))):
        raise ChromindError(
            f"{name}: a prior needs one row for each of the {len(stimuli)} chips, "
            f"which are called {abridged(stimuli.labels)}."
        )
    return replace(stimuli, weights=weights_in(table)[places.argsort()])


def _from_table(source: TableSource, illuminant: str | None) -> Stimuli:
    table, name = read_table(source, text=COLOR_COLUMNS), source_name(source)
    try:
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
    except ChromindError as error:
        raise ChromindError(f"{name}: {error}") from error
    codes, distinct = distinct_colors(lab)  # a colour listed twice is met twice as often
    return stimuli_from_lab(name, distinct, np.bincount(codes, weights))


def distinct_colors(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An index for each colour, into the different colours in the order of their first rows."""
    codes = pd.DataFrame(lab).groupby([0, 1, 2], sort=False).ngroup().to_numpy()
    return codes, lab[np.unique(codes, return_index=True)[1]]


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


def picture_colors(paths: PathLike | Iterable[PathLike], *, jobs: int | None = None) -> Stimuli:
    """The colours in pictures, weighted by the area that they cover. Pictures count equally."""
    pictures = list(find_pictures(paths).values())
    histograms = run_each(_color_histogram, pictures, jobs=jobs, label="Reading pictures")
    cells = sum(histograms, np.zeros(4))
    cells = cells[cells[:, 3] > 0]
    name = Path(paths).resolve().name if isinstance(paths, str | os.PathLike) else "pictures"
    return stimuli_from_lab(name, cells[:, :3] / cells[:, 3:], cells[:, 3])


def _color_histogram(path: Path) -> np.ndarray:
    """For each cube of CIELAB, the sum of its pixels' colours and their share of the picture."""
    from PIL.Image import Resampling

    picture = load_picture(path, draft_px=_PICTURE_SIDE_PX)
    # Sampled, not averaged: averaging would invent colours along edges.
    sample = picture.resize((_PICTURE_SIDE_PX,) * 2, Resampling.NEAREST).convert("RGBA")
    pixels = np.asarray(sample).reshape(-1, 4) / 255
    lab, share = srgb_to_lab(pixels[:, :3]), pixels[:, 3] / max(pixels[:, 3].sum(), 1)
    side = 256 // _PICTURE_CELL
    cubes = np.rint(lab / _PICTURE_CELL).astype(int) + side // 2
    cells = np.ravel_multi_index(tuple(cubes.T), (side,) * 3)
    return np.column_stack([np.bincount(cells, share * part, side**3) for part in (*lab.T, 1)])
