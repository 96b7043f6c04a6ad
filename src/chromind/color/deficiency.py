"""Colour-vision deficiency, by the model of Machado, Oliveira and Fernandes (2009)."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike

from chromind.color.spaces import linear_to_srgb, srgb_to_linear, triples
from chromind.errors import ChromindError, unknown

DEFICIENCIES = ("protan", "deutan", "tritan")


def deficiency_matrix(kind: str, severity: float = 1.0) -> np.ndarray:
    """The 3 x 3 matrix on linear sRGB. `severity` runs from 0 (normal) to 1 (dichromat)."""
    if kind not in DEFICIENCIES:
        raise unknown("deficiency", kind, DEFICIENCIES)
    if not 0 <= severity <= 1:
        raise ChromindError(f"A deficiency's severity runs from 0 to 1, not {severity}.")
    steps = _published_matrices()[DEFICIENCIES.index(kind)]
    weights = np.maximum(0, 1 - np.abs(np.arange(11) - 10 * severity))
    return np.tensordot(weights, steps, axes=1)


def simulate_deficiency(srgb: ArrayLike, kind: str, severity: float = 1.0) -> np.ndarray:
    """The sRGB colours that look to a normal observer as `srgb` looks with this deficiency.

    Parameters
    ----------
    srgb
        sRGB from 0 to 1, of shape (..., 3), or hex codes, names or a `Palette`.
    kind
        `protan`, `deutan` or `tritan`.
    severity
        From 0 (normal) to 1 (dichromat).

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    return linear_to_srgb(triples(srgb_to_linear(srgb)) @ deficiency_matrix(kind, severity).T)


@cache
def _published_matrices() -> np.ndarray:
    # A table of our own, because importing colour-science for it would take a second.
    with (files(__package__) / "machado2009.csv").open(encoding="utf-8") as table:
        return np.loadtxt(table, delimiter=",", usecols=range(2, 11)).reshape(3, 11, 3, 3)
