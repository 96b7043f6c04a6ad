"""Information measures of a naming, after Zaslavsky, Kemp, Regier and Tishby (2018). In bits.

A `naming` is the chance of each term for each stimulus, and a `prior` that of each stimulus.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from chromind.naming.stimuli.sets import Stimuli

MEANING_SIGMA = 8.0  # the paper's perceptual uncertainty, in CIELAB


def meanings(stimuli: Stimuli) -> np.ndarray:
    """What a speaker has in mind for each stimulus: a Gaussian belief over all of them."""
    beliefs = np.exp(-0.5 * (stimuli.lab_distances / MEANING_SIGMA) ** 2)
    return beliefs / beliefs.sum(axis=1, keepdims=True)


def _entropy(chances: np.ndarray) -> np.ndarray:
    """In nats, along the last axis."""
    return -(chances * np.log(np.maximum(chances, 1e-300))).sum(axis=-1)


def mutual_information(joint: np.ndarray) -> float:
    """Between the rows and the columns of a joint distribution."""
    nats = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint).sum()
    return max(float(nats / np.log(2)), 0.0)


def complexity(naming: np.ndarray, prior: np.ndarray) -> float:
    """What the terms say about the speaker's meaning."""
    return mutual_information(prior[:, None] * naming)


def accuracy(naming: np.ndarray, prior: np.ndarray, beliefs: np.ndarray) -> float:
    """What the terms say about the colour itself, given the `meanings`."""
    return mutual_information((prior[:, None] * naming).T @ beliefs)


def shared_information(first: np.ndarray, second: np.ndarray, prior: np.ndarray) -> float:
    """What a speaker of one naming says about the term that a speaker of another will use."""
    return mutual_information((prior[:, None] * first).T @ second)


def gnid(first: np.ndarray, second: np.ndarray, prior: np.ndarray) -> float:
    """The generalised normalised information distance: 0 for the same naming, 1 for unrelated."""
    most = max(shared_information(naming, naming, prior) for naming in (first, second))
    return float(_distance(shared_information(first, second, prior), most))


def _distance(shared: ArrayLike, most: ArrayLike) -> np.ndarray:
    return np.maximum(np.subtract(most, shared), 0) / np.maximum(most, 1e-6)


def gnid_to_each(
    namings: Sequence[np.ndarray], prior: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives a naming's `gnid` to all of these at once."""
    joined = prior[:, None] * np.hstack(namings)
    starts = np.cumsum([0, *(naming.shape[1] for naming in namings[:-1])])
    entropies = np.array([_entropy(prior @ naming) for naming in namings])
    owns = np.array([shared_information(naming, naming, prior) for naming in namings])

    def distances(naming: np.ndarray) -> np.ndarray:
        together = np.add.reduceat(_entropy(joined.T @ naming), starts)
        shared = (entropies + _entropy(prior @ naming) - together) / np.log(2)
        return _distance(shared, np.maximum(owns, shared_information(naming, naming, prior)))

    return distances


def likeliest(naming: np.ndarray) -> np.ndarray:
    """Each stimulus's likeliest term. A tie goes to the commoner one, whatever their order."""
    return (naming + 1e-9 * naming.mean(axis=0)).argmax(axis=1)


def mode_map(naming: np.ndarray) -> np.ndarray:
    """The naming in which each stimulus always gets its likeliest term."""
    modes = likeliest(naming)
    return (modes[:, None] == np.unique(modes)).astype(float)


def capacity_prior(naming: np.ndarray, tolerance_bits: float = 1e-3) -> np.ndarray:
    """The prior under which a naming says most, by the Blahut-Arimoto algorithm."""
    prior = np.full(len(naming), 1 / len(naming))
    entropies = _entropy(naming)
    for _ in range(10_000):
        divergence = -naming @ np.log(np.maximum(prior @ naming, 1e-300)) - entropies
        # The capacity lies between the mean divergence and the largest.
        if divergence.max() - prior @ divergence < tolerance_bits * np.log(2):
            break
        prior *= np.exp(divergence)
        prior /= prior.sum()
    return prior


def similarities(stimuli: Stimuli) -> np.ndarray:
    """How alike each pair of stimuli is, for `well_formedness`: exp(-0.001 d^2)."""
    return np.exp(-0.001 * stimuli.lab_distances**2)


def well_formedness(modes: np.ndarray, similarity: np.ndarray) -> float:
    """The criterion of Regier, Kay and Khetarpal (2007), for one term for each stimulus.

    It adds up the similarity of each pair with the same term, and 1 minus that of each other pair.
    """
    used, sizes = np.unique(modes, return_counts=True)
    members = (modes[:, None] == used).astype(float)
    within = np.vdot(members, similarity @ members)
    different = len(modes) ** 2 - sizes @ sizes
    return float((within - len(modes) + different - (similarity.sum() - within)) / 2)
