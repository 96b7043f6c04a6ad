"""Taking the chance of a small sample out of a naming.

With few answers for each colour, every term seems to mark its colours more exactly than it does.
How often two answers for one colour agree does not depend on the sample's size, and shows how
exact a term really is. Each term is spread over nearby colours until it says only that much.
"""

import numpy as np
from scipy.special import digamma, xlogy

from chromind.naming.stimuli.sets import Stimuli

_WIDTHS = (6, 9, 13, 20, 30, 45, 70, np.inf)  # of the Gaussians that spread a term, in CIELAB
_POOLED_PAIRS = 40  # the rarest terms are judged together until they have this many agreeing pairs
_PRIOR_PAIRS = 2  # what that judgement weighs against a term's own pairs


def can_correct(counts: np.ndarray, least_share: float = 0.5) -> bool:
    """Whether most answers share their colour with another, so that agreement can be seen."""
    answers = counts.sum(axis=1)
    return bool(answers[answers > 1].sum() > least_share * answers.sum())


def distinct_terms(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different columns of the counts, and how many terms have each.

    Joining such terms changes no measure, and free naming has thousands that were used once.
    """
    counts = counts[:, counts.any(axis=0)]
    fingerprints = np.einsum("c,cw->w", np.cos(np.arange(len(counts)) ** 2.0), counts).round(11)
    _, first, copies = np.unique(fingerprints, return_index=True, return_counts=True)
    order = first.argsort()
    return counts[:, first[order]], copies[order]


def corrected_naming(counts: np.ndarray, stimuli: Stimuli) -> np.ndarray:
    """The naming that far more answers would show, from counts of shape (stimuli, terms)."""
    named = counts.any(axis=1)
    nearest = stimuli.lab_distances[:, named].argmin(axis=1)
    prior = np.bincount(nearest, stimuli.weights, named.sum()) + 1e-12
    counts, copies = distinct_terms(counts[named])
    answers = counts @ copies
    naming = counts / answers[:, None]
    target = _expected_information(counts, copies, prior)
    squares = stimuli.lab_distances[np.ix_(named, named)] ** 2
    left = np.flatnonzero(_information(naming, prior) > target + 1e-9)
    for width in _WIDTHS:
        kernel = np.exp(-0.5 * squares / width**2)
        wider = kernel @ counts[:, left] / (kernel @ answers)[:, None]
        wider *= (prior @ naming[:, left]) / (prior @ wider)  # a term keeps its frequency
        enough = _information(wider, prior) <= target[left]
        done, left = left[enough], left[~enough]
        naming[:, done] = _between(naming[:, done], wider[:, enough], prior, target[done])
        naming[:, left] = wider[:, ~enough]
        if not len(left):
            break
    naming *= copies
    return (naming / naming.sum(axis=1, keepdims=True))[nearest]


def _information(naming: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """What each term says about the stimulus, in nats."""
    usage = prior @ naming
    return prior @ xlogy(naming, naming) / usage - np.log(usage)


def _between(
    narrow: np.ndarray, wide: np.ndarray, prior: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """The mix of two versions of each term that has the target's information, by false position."""
    shortfall = np.maximum(target - _information(wide, prior), 0)
    for _ in range(3):
        excess = np.maximum(_information(narrow, prior) - target, 0)
        narrow = narrow + (wide - narrow) * excess / (excess + shortfall + 1e-12)
    return narrow


def _expected_information(counts: np.ndarray, copies: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each term's information, if its chance varies between stimuli as a beta distribution.

    The log of a chance then has the posterior mean psi(n_cw + kappa q_w) - psi(n_c + kappa).
    That suits a term with long tails, and the log of the posterior mean suits one with sharp edges.
    A Gaussian on a surface of colours lies halfway between them.
    """
    answers, uses = counts @ copies, counts.sum(axis=0)
    share = uses / answers.sum()
    kappa = 1 / _intraclass_correlation(counts, copies) - 1
    rows, terms = np.nonzero(counts)
    cells = counts[rows, terms]
    hits, tries = cells + (kappa * share)[terms], answers[rows] + kappa[terms]
    logs = (digamma(hits) - digamma(tries) + np.log(hits / tries)) / 2
    joint = prior[rows] * cells / answers[rows]
    usage = prior @ ((counts + kappa * share) / (answers[:, None] + kappa))
    return np.bincount(terms, joint * logs) / np.bincount(terms, joint) - np.log(usage)


def _intraclass_correlation(counts: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """For each term, from how often it is given twice for one colour, against chance."""
    answers = counts @ copies
    counts, answers = counts[answers > 1], answers[answers > 1]
    total, uses = answers.sum(), counts.sum(axis=0)
    pairs = counts * (counts - 1)
    observed, chance = (1 / (answers - 1)) @ pairs, uses * (uses - 1) / (total - 1)
    rising = np.argsort(uses)
    enough = np.searchsorted((copies * pairs.sum(axis=0) / 2)[rising].cumsum(), _POOLED_PAIRS)
    rare = copies * (uses <= uses[rising[min(enough, len(uses) - 1)]]) / np.maximum(uses - 1, 1)
    usual = max(rare @ observed / max(rare @ chance, 1e-12), 1)
    weight = 2 * _PRIOR_PAIRS / (answers.mean() - 1)
    lift = (observed + weight) / (chance + weight / usual)
    # A term whose every use agrees with the colour's other answers is exact, however rare.
    exact = (uses > 0) & np.isclose(observed, uses)
    share = np.clip(uses / total, 1 / total, 1 - 1e-9)
    return np.where(exact, 1, np.clip(share * (lift - 1) / (1 - share), 1e-9, 1))
