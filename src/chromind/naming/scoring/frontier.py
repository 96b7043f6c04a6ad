"""The information-bottleneck frontier: the most accurate naming at each complexity."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.io.cache import cached
from chromind.io.display import Displayed
from chromind.naming import information
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.scoring.bottleneck import anneal
from chromind.naming.stimuli.sets import Stimuli
from chromind.naming.stimuli.sources import StimulusSource, load_stimuli
from chromind.options import checked
from chromind.parallel import Progress


@dataclass(frozen=True, eq=False, repr=False)
class Frontier(Displayed):
    """The best naming for each trade-off `beta`, from one word up. Measures are in bits.

    Attributes
    ----------
    stimuli
        The colours, with the prior as their weights.
    beta, complexity, accuracy
        A value for each point.
    namings
        For each point, the chance of each word for each stimulus, shape (stimuli, words).
    """

    stimuli: Stimuli
    beta: np.ndarray
    complexity: np.ndarray
    accuracy: np.ndarray
    namings: tuple[np.ndarray, ...]

    def fit(self, complexity: float, accuracy: float) -> tuple[int, float]:
        """The point at which a naming falls least short of the optimum, and its efficiency loss."""
        shortfall = (complexity - self.complexity) - self.beta * (accuracy - self.accuracy)
        point = int(shortfall.argmin())
        return point, max(float(shortfall[point] / self.beta[point]), 0.0)

    def vocabulary(self, point: int) -> Vocabulary:
        """The optimal naming at one point."""
        naming = self.namings[point]
        terms = [word_form(number) for number in range(naming.shape[1])]
        name = f"optimum at beta = {self.beta[point]:.4g}"
        return Vocabulary.from_counts(name, self.stimuli, terms, naming, simulated=True)

    def to_table(self) -> pd.DataFrame:
        """`beta`, `complexity`, `accuracy`, and the `words` that are likeliest somewhere."""
        words = [len(np.unique(naming.argmax(axis=1))) for naming in self.namings]
        columns = {"beta": self.beta, "complexity": self.complexity, "accuracy": self.accuracy}
        return pd.DataFrame(columns | {"words": words})

    def _summary(self) -> tuple[str, pd.DataFrame]:
        steps = self.to_table().drop_duplicates("words")
        return f"{self.stimuli.name}, {len(self.beta)} points", steps


def trade_offs(points: int) -> np.ndarray:
    """Values of beta from 1 to 2^13, crowded near 1, where languages are."""
    return 1 + np.r_[0, np.geomspace(1e-3, 2**13 - 1, points - 1)]


@checked
def compute_frontier(
    stimuli: StimulusSource,
    points: Annotated[int, Interval(ge=10, le=3000)] = 300,
    *,
    progress: Progress = None,
) -> Frontier:
    """The frontier for these stimuli, with their weights as the prior. It is cached on disk.

    Parameters
    ----------
    stimuli
        Anything that `load_stimuli` takes.
    points
        How many values of beta to solve for.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Frontier
        The best naming at each beta.

    Examples
    --------
    >>> frontier = compute_frontier(["red", "lime", "blue", "white"], points=20)
    >>> round(float(frontier.complexity[-1]), 2)
    2.0
    """
    stimuli, betas = load_stimuli(stimuli), trade_offs(points)

    def compute() -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        beliefs = information.meanings(stimuli)
        namings = anneal(beliefs, stimuli.weights, betas, progress)
        measured = [measure(naming, stimuli.weights, beliefs) for naming in namings]
        return np.array(measured).T, tuple(namings)

    inputs = (array.tobytes() for array in (stimuli.lab, stimuli.weights, betas))
    (complexity, accuracy), namings = cached("frontier-1", compute, *inputs)
    return Frontier(stimuli, betas, complexity, accuracy, namings)


def measure(naming: np.ndarray, prior: np.ndarray, beliefs: np.ndarray) -> tuple[float, float]:
    """The complexity and accuracy of a naming that was solved for in single precision."""
    exact = naming / naming.sum(axis=1, keepdims=True, dtype=float)
    return information.complexity(exact, prior), information.accuracy(exact, prior, beliefs)
