"""What the Bayesian search takes tastes to be like, before it has seen any response."""

from dataclasses import dataclass

import numpy as np

from chromind.evolve.space import Space


@dataclass(frozen=True)
class Assumptions:
    """The constants of the model and of the search, for one kind of space.

    Attributes
    ----------
    forms
        A regular taste and an irregular one, as shares of variance: single genes, pairs of genes,
        all genes together, and what a design shares with no other.
    odds
        The probability of each form.
    gains
        Pairs of gains, in logits for one SD of utility: of dwell, and of choice.
    optimism_sd
        How many standard deviations the upper confidence bound adds.
    keeps_leader
        Whether every screen sets the best design so far against its likeliest challengers.
    """

    forms: np.ndarray
    odds: np.ndarray
    gains: np.ndarray
    optimism_sd: float
    keeps_leader: bool


_OF_GENES = Assumptions(
    forms=np.array([[0.7, 0.25, 0.025, 0.025], [0.15, 0.25, 0.3, 0.3]]),
    odds=np.array([0.75, 0.25]),
    gains=np.array([[0.2, 1.0], [0.3, 3.2], [0.65, 2.0], [1.4, 4.5]]),
    optimism_sd=2.5,
    keeps_leader=False,
)
# One picture says little of another, so it pays to show many, each against the leader. The shares
# are the likeliest for people's liking of paintings (Sidhu et al., 2018), given deep features and
# given colour and texture.
_OF_LISTS = Assumptions(
    forms=np.array([[0.7, 0, 0, 0.3], [0.15, 0, 0, 0.85]]),
    odds=np.array([0.4, 0.6]),
    gains=np.array([[0.2, 1.5], [0.3, 3.2], [0.65, 6.0], [1.4, 12.0]]),
    optimism_sd=3.0,
    keeps_leader=True,
)


def assumptions(space: Space) -> Assumptions:
    """Those for designs that are given one by one with their features, or made of genes."""
    listed = len(space.genes) == 1 and space.genes[0].features is not None
    return _OF_LISTS if listed else _OF_GENES
