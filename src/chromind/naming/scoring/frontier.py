"""The information-bottleneck frontier: the most accurate naming at each complexity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from annotated_types import Interval
from scipy.sparse import csr_array

from chromind.io.cache import cached
from chromind.io.display import Displayed
from chromind.naming import information
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.scoring.bottleneck import MAX_SOLVED, anneal, settle
from chromind.naming.stimuli.sets import Stimuli
from chromind.naming.stimuli.sources import StimulusSource, load_stimuli
from chromind.options import checked
from chromind.parallel import Progress

_AS_GOOD_BITS = 0.005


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
    namings: Sequence[np.ndarray]

    def fit(self, complexity: float, accuracy: float) -> tuple[int, float]:
        """The point at which a naming falls least short of the optimum, and its efficiency loss."""
        shortfall = (complexity - self.complexity) - self.beta * (accuracy - self.accuracy)
        point = int(shortfall.argmin())
        return point, max(float(shortfall[point] / self.beta[point]), 0.0)

    def nearest_optimum(
        self, naming: np.ndarray, beliefs: np.ndarray, complexity: float, accuracy: float
    ) -> np.ndarray:
        """The optimal naming that gNID is measured to, given the naming's own two measures.

        The frontier keeps one optimum for each beta. There are others where it runs straight, as
        it does for well-separated colours, and round a ring. The bottleneck's equations lead from
        the naming to the nearest of them, which counts if it is as good as the one that is kept.
        """
        (point, loss), prior = self.fit(complexity, accuracy), self.stimuli.weights
        kept, beta = self.namings[point], self.beta[point]
        in_gap = abs(self.accuracy[point] - accuracy) > min(0.25, accuracy / 2)
        if not (in_gap or loss < _AS_GOOD_BITS or self.stimuli.layout == "ring"):
            return kept
        settled = settle(naming, beliefs, prior, beta)
        bits = measure(settled, prior, beliefs)
        shortfall = (bits[0] - self.complexity[point]) / beta - (bits[1] - self.accuracy[point])
        options = [kept, settled] if shortfall < _AS_GOOD_BITS else [kept]
        return options[information.gnid_to_each(options, prior)(naming).argmin()]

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

    def compute() -> tuple[np.ndarray, list[csr_array]]:
        beliefs = information.meanings(stimuli)
        namings = anneal(beliefs, stimuli.weights, betas, progress)
        if len(stimuli) > MAX_SOLVED:
            beliefs = np.where(beliefs > 1e-12, beliefs, 0).astype(np.float32)
        measured = np.array([measure(naming, stimuli.weights, beliefs) for naming in namings]).T
        if len(stimuli) > MAX_SOLVED:  # the landmarks' optimum may be best at a nearby beta
            best = (measured[0] - betas[:, None] * measured[1]).argmin(axis=1)
            return measured[:, best], [namings[point] for point in best]
        return measured, namings

    inputs = (array.tobytes() for array in (stimuli.lab, stimuli.weights, betas))
    (complexity, accuracy), namings = cached("frontier-2", compute, *inputs)
    return Frontier(stimuli, betas, complexity, accuracy, _Unpacked(namings))


class _Unpacked(Sequence[np.ndarray]):
    """Sparse namings, each given as an array. All at once could take gigabytes."""

    def __init__(self, namings: list[csr_array]) -> None:
        self._namings = namings

    def __len__(self) -> int:
        return len(self._namings)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Unpacked(self._namings[index])
        return self._namings[index].toarray()


def measure(naming: Any, prior: np.ndarray, beliefs: np.ndarray) -> tuple[float, float]:
    """The complexity and accuracy of a naming, dense or sparse, solved for in single precision."""
    naming = csr_array(naming, dtype=float)
    joint = csr_array(naming * (prior / naming.sum(axis=1))[:, None])
    heard = (joint.astype(beliefs.dtype).T @ beliefs).astype(float)
    return information.mutual_information(joint.toarray()), information.mutual_information(heard)
