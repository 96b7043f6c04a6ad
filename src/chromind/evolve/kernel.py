"""How alike two designs are expected to be liked, before any evidence."""

import numpy as np

from chromind.evolve.assumptions import assumptions
from chromind.evolve.space import Space
from chromind.io.kernels import kernel


def prior_covariance(space: Space, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of the utilities of two lists of phenotypes, shape (forms, first, second)."""
    table, starts = space.similarities
    varied = np.flatnonzero(space.lengths > 1)
    rows = np.ascontiguousarray((starts + first * space.lengths)[:, varied])
    columns = np.ascontiguousarray(second[:, varied].T)
    forms = assumptions(space).forms
    return _covariance(table, rows, np.ascontiguousarray(first[:, varied]), columns, forms)


@kernel
def _covariance(
    table: np.ndarray, rows: np.ndarray, first: np.ndarray, second: np.ndarray, forms: np.ndarray
) -> np.ndarray:
    genes, count = second.shape
    covariance = np.empty((len(forms), len(first), count))
    per_gene, per_pair = 1 / genes, 1 / max(genes * (genes - 1), 1)
    for i in range(len(first)):
        for j in range(count):
            total, squares, whole, same = 0.0, 0.0, 1.0, True
            for gene in range(genes):
                alike = table[np.uint64(rows[i, gene] + second[gene, j])]
                total += alike
                squares += alike * alike
                whole *= alike
                same &= first[i, gene] == second[gene, j]
            pairs = (total * total - squares) * per_pair if genes > 1 else total
            for form in range(len(forms)):
                covariance[form, i, j] = (
                    forms[form, 0] * total * per_gene
                    + forms[form, 1] * pairs
                    + forms[form, 2] * whole
                    + forms[form, 3] * same
                )
    return covariance
