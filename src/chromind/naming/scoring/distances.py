"""The distances between any vocabularies, as a matrix and a map."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming import information
from chromind.naming.languages.common import Grid, on_common_colors, unfit_to_compare
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.tables import Vocabularies, as_vocabularies
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.correction import distinct_terms
from chromind.naming.scoring.priors import Prior, under_prior
from chromind.options import Names, checked
from chromind.tables import TableOptions

MAX_COMPARED = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Distances(Displayed):
    """How far vocabularies are from each other.

    Attributes
    ----------
    matrix
        The gNID between each pair, from 0 (the same naming) to 1, labelled by language.
    table
        A row for each `language`: its `nearest` other and their `gnid`, its place `x`, `y` on a
        map that keeps the distances as well as it can (classical scaling), and `simulated`.
    fidelity
        The correlation between the distances on that map and those in the matrix.
    vocabularies
        Those that were compared, on their common colours.
    left_out
        Why any other was not, by its name.
    """

    matrix: pd.DataFrame
    table: pd.DataFrame
    fidelity: float
    vocabularies: tuple[Vocabulary, ...]
    left_out: dict[str, str]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} compared, {len(self.left_out):,} left out", self.table


@checked
def compare(
    vocabularies: Vocabularies,
    survey: Survey | None = None,
    *,
    prior: Prior | None = None,
    grid: Grid = None,
    maps: bool = True,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> Distances:
    """The distance between each pair of vocabularies, on the colours that they have in common.

    Parameters
    ----------
    vocabularies
        Two or more vocabularies, or anything that `read_vocabularies` takes.
    survey
        Needed if a table gives chips by the survey's numbers.
    prior, grid
        As for `score`.
    maps
        Compare maps of the likeliest terms. Without this the terms' chances are compared, which
        also counts how much speakers disagree.
    pool, **reading
        As for `read_vocabularies`.

    Returns
    -------
    Distances
        The matrix, and a place for each vocabulary on a map.

    Examples
    --------
    >>> table = {"language": list("AABB"), "hex": ["red", "blue"] * 2, "term": list("wxyz")}
    >>> compare(table).matrix.round(2).to_numpy().tolist()
    [[0.0, 0.0], [0.0, 0.0]]
    """
    given = _numbered(as_vocabularies(vocabularies, survey, grid, pool, **reading))
    if len(given) > MAX_COMPARED:
        raise ChromindError(f"{MAX_COMPARED:,} vocabularies can be compared, not {len(given):,}.")
    reasons = zip(given, unfit_to_compare(given), strict=True)
    left_out = {each.language: reason for each, reason in reasons if reason}
    listed = [each for each in given if each.language not in left_out]
    if len(listed) < 2:
        why = "".join(f" {name} is left out, since {why}." for name, why in left_out.items())
        raise ChromindError(f"It takes two vocabularies to compare.{why}")
    listed = on_common_colors(listed)
    weights = under_prior(listed[0].stimuli, prior, survey).weights
    namings = [
        information.mode_map(chances) if maps else np.multiply(*distinct_terms(chances))
        for chances in (each.probabilities for each in listed)
    ]
    matrix = np.array([*map(information.gnid_to_each(namings, weights), namings)])
    matrix = (matrix + matrix.T) / 2 * (1 - np.eye(len(matrix)))
    names = pd.Index([each.language for each in listed], name="language")
    others, (places, fidelity) = matrix + 2 * np.eye(len(matrix)), _classical_scaling(matrix)
    table = pd.DataFrame(
        {
            "language": names,
            "nearest": names[others.argmin(axis=1)],
            "gnid": others.min(axis=1),
            **dict(zip("xy", places.T, strict=True)),
            "simulated": [each.simulated for each in listed],
        }
    )
    frame = pd.DataFrame(matrix, names, list(names))
    return Distances(frame, table, fidelity, tuple(listed), left_out)


def _numbered(vocabularies: list[Vocabulary]) -> list[Vocabulary]:
    """With a number after each name that has been used before."""
    seen, named = Counter[str](), []
    for each in vocabularies:
        seen[each.language] += 1
        count = seen[each.language]
        named.append(replace(each, language=f"{each.language} ({count})") if count > 1 else each)
    return named


def _classical_scaling(distances: np.ndarray) -> tuple[np.ndarray, float]:
    """Torgerson's coordinates in two dimensions, and how well they keep the distances."""
    from scipy.spatial.distance import pdist, squareform

    centering = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-0.5 * centering @ distances**2 @ centering)
    places = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    places *= np.where(places[0] > 0, -1, 1)  # an axis's direction is arbitrary
    true, shown = squareform(distances), pdist(places)
    if min(np.ptp(true), np.ptp(shown)) < 1e-9:
        return places, 1.0 if np.allclose(true, shown, atol=1e-6) else np.nan
    return places, float(np.corrcoef(true, shown)[0, 1])
