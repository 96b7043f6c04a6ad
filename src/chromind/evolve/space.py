"""A design space: genes, and a way to draw any combination of them."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, unknown
from chromind.evolve.genes import MAX_VALUES, Gene, Value
from chromind.io.display import Displayed
from chromind.options import as_list

Design = Mapping[str, Value]

MAX_GENES = 50


@dataclass(frozen=True, eq=False, repr=False)
class Space(Displayed):
    """Every design that a search may show.

    A design maps each gene's name to a value. A genotype is the same thing as a row of alleles.

    Attributes
    ----------
    draw
        From a design to a square SVG.
    merge
        Rewrites genotypes (n, genes) in place, so that those that look the same become equal.
    """

    genes: tuple[Gene, ...]
    draw: Callable[[Design], str]
    merge: Callable[[np.ndarray], None] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", tuple(as_list(self.genes)))
        if not all(isinstance(gene, Gene) for gene in self.genes):
            raise ChromindError("`genes=` takes a list such as [Gene('fill', ['red', 'blue'])].")
        if not 1 <= len(self.genes) <= MAX_GENES:
            raise ChromindError(f"A space needs 1 to {MAX_GENES} genes, not {len(self.genes)}.")
        if len(set(self.names)) < len(self.genes):
            raise ChromindError("Two genes have the same name.")
        if self.size < 2:
            raise ChromindError("There is only one design, so there is nothing to choose between.")

    @cached_property
    def names(self) -> list[str]:
        """The genes' names, in the order of a genotype."""
        return [gene.name for gene in self.genes]

    @cached_property
    def lengths(self) -> np.ndarray:
        """How many alleles each gene has."""
        return np.array([len(gene) for gene in self.genes])

    @cached_property
    def size(self) -> int:
        """How many genotypes there are. Some may look the same."""
        return math.prod(self.lengths.tolist())

    @cached_property
    def similarities(self) -> tuple[np.ndarray, np.ndarray]:
        """Every gene's `similarity`, flat and end to end, and where each begins."""
        table = np.concatenate([gene.similarity().ravel() for gene in self.genes], dtype=np.float32)
        return table, np.cumsum(self.lengths**2) - self.lengths**2

    def gene(self, name: str) -> Gene:
        """The gene with this name."""
        if name not in self.names:
            raise unknown("gene", name, self.names)
        return self.genes[self.names.index(name)]

    def encode(self, designs: Design | Iterable[Design] | pd.DataFrame) -> np.ndarray:
        """One design, several, or a table of them as genotypes, shape (n, genes)."""
        if isinstance(designs, pd.DataFrame):
            designs = designs.to_dict("records")
        listed = [designs] if isinstance(designs, Mapping) else designs
        try:
            rows = [[gene.allele(design[gene.name]) for gene in self.genes] for design in listed]
        except TypeError as error:
            raise ChromindError(f"A design is a dict of {abridged(self.names)}.") from error
        except KeyError as error:
            raise ChromindError(f"A design lacks the gene {error}.") from error
        return np.array(rows, dtype=int).reshape(-1, len(self.genes))

    def decode(self, genotypes: np.ndarray) -> tuple[Design, ...]:
        """Genotypes as designs."""
        return tuple(
            {gene.name: gene.values[allele] for gene, allele in zip(self.genes, row, strict=True)}
            for row in genotypes.tolist()
        )

    def svg(self, design: Design) -> str:
        """Draw a design, after checking that it belongs to this space."""
        return self.draw(self.decode(self.phenotypes(self.encode([design])))[0])

    def phenotypes(self, genotypes: np.ndarray) -> np.ndarray:
        """For each genotype, the one that stands for all that look like it."""
        merged = genotypes.copy()
        if self.merge:
            self.merge(merged)
        return merged

    def random(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Genotypes with every allele equally likely."""
        return rng.integers(self.lengths, size=(count, len(self.genes)))

    def survey(self, most: int, rng: np.random.Generator) -> np.ndarray:
        """All phenotypes, or where there are more than `most`, about that many at random."""
        if self.size > MAX_VALUES:
            return distinct(self.phenotypes(self.random(most, rng)))
        listed = self._listed
        return listed if len(listed) <= most else listed[rng.choice(len(listed), most, False)]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        rows = [(gene.name, gene.kind, abridged(gene.values)) for gene in self.genes]
        return f"{self.size:,} designs", pd.DataFrame(rows, columns=["gene", "kind", "values"])

    @cached_property
    def _listed(self) -> np.ndarray:
        return distinct(
            self.phenotypes(np.indices(self.lengths.tolist()).reshape(len(self.genes), -1).T)
        )


def distinct(genotypes: np.ndarray) -> np.ndarray:
    """The different rows, in their first order."""
    rows = np.ascontiguousarray(genotypes)
    whole_rows = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    different = b"".join(dict.fromkeys(whole_rows))
    return np.frombuffer(different, rows.dtype).reshape(-1, rows.shape[1]).copy()


def square_svg(content: str) -> str:
    """An SVG of 100 by 100 units that scales to any size."""
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{content}</svg>'
