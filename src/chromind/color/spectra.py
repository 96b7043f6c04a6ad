"""The colours of reflectance spectra under an illuminant."""

import warnings
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from chromind.color.spaces import D65, xyz_to_lab
from chromind.errors import ChromindError, unknown

_VISIBLE_NM = np.arange(380, 781)
_NEEDED_NM = (420, 680)  # outside this band the eye is too dull for missing values to matter much


def colour_science() -> ModuleType:
    """colour-science, imported late because it takes a second, and without its side effects."""
    with warnings.catch_warnings(), np.printoptions():
        warnings.simplefilter("ignore")  # about optional packages of its own
        import colour

    return colour


def reflectance_to_lab(
    wavelengths_nm: ArrayLike, reflectance: ArrayLike, illuminant: str = "D65"
) -> np.ndarray:
    """CIELAB (D65) of surfaces, for the CIE 1931 observer adapted to the light by Bradford's rule.

    Parameters
    ----------
    wavelengths_nm
        Shape (bands,), in any order and spacing, covering at least 420 to 680 nm. Spectra are
        interpolated linearly, and their end values repeated, as CIE 15 advises.
    reflectance
        Shape (..., bands), where 1 is a perfect white. Negative readings count as 0.
    illuminant
        A name such as D65, D50, A, C, FL2 or LED-B3, in any letter case.
    """
    wavelengths = np.asarray(wavelengths_nm, dtype=float)
    if wavelengths.min() > _NEEDED_NM[0] or wavelengths.max() < _NEEDED_NM[1]:
        raise ChromindError(
            f"Spectra must cover {_NEEDED_NM[0]} to {_NEEDED_NM[1]} nm, but these run from "
            f"{wavelengths.min():g} to {wavelengths.max():g}."
        )
    colour = colour_science()
    names = {name.casefold(): name for name in colour.SDS_ILLUMINANTS}
    if illuminant.casefold() not in names:
        raise unknown("illuminant", illuminant, names.values())
    light = colour.SDS_ILLUMINANTS[names[illuminant.casefold()]]
    power = np.interp(_VISIBLE_NM, light.wavelengths, light.values)
    stimulation = power[:, None] * colour.MSDS_CMFS["cie_2_1931"][_VISIBLE_NM]

    # Interpolation is linear, so it folds into one weight for each measured band.
    order = np.argsort(wavelengths)
    bands = np.eye(len(order))[:, order]
    weights = np.array([np.interp(_VISIBLE_NM, wavelengths[order], band) for band in bands])
    weights = weights @ stimulation / stimulation[:, 1].sum()
    adapt = colour.adaptation.matrix_chromatic_adaptation_VonKries(weights.sum(0), D65, "Bradford")
    return xyz_to_lab(np.maximum(reflectance, 0) @ weights @ adapt.T)
