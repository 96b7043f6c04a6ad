"""Taking the chance of a small sample out of a naming.

With few answers for each colour, every term seems to mark its colours more exactly than it does.
How often two answers for one colour agree does not depend on the sample's size, and shows how
exact a term really is. Each term is spread over nearby colours until it says only that much.
"""

import numpy as np
from scipy.special import digamma, xlogy

from chromind.naming.stimuli.sets import Stimuli

_WIDTHS = (6, 9, 13, 20, 30, 45, 70, np.inf)  # of the Gaussians that spread a term, in CIELAB
_NEIGHBORHOOD = 8.0  # the width, in CIELAB, of the Gaussian that picks a colour's neighbours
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
    squares = stimuli.lab_distances[np.ix_(named, named)] ** 2
    target = _expected_information(counts, copies, prior, squares)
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


def _expected_information(
    counts: np.ndarray, copies: np.ndarray, prior: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """Each term's information, if its chance varies between stimuli as a beta distribution.

    The log of a chance then has the posterior mean psi(n_cw + kappa q_w) - psi(n_c + kappa).
    That suits a term with long tails, and the log of the posterior mean suits one with sharp edges.
    A Gaussian on a surface of colours lies halfway between them.
    """
    answers, uses = counts @ copies, counts.sum(axis=0)
    share = uses / answers.sum()
    kappa = 1 / _intraclass_correlation(counts, copies, squares) - 1
    rows, terms = np.nonzero(counts)
    cells = counts[rows, terms]
    hits, tries = cells + (kappa * share)[terms], answers[rows] + kappa[terms]
    logs = (digamma(hits) - digamma(tries) + np.log(hits / tries)) / 2
    joint = prior[rows] * cells / answers[rows]
    usage = prior @ ((counts + kappa * share) / (answers[:, None] + kappa))
    return np.bincount(terms, joint * logs) / np.bincount(terms, joint) - np.log(usage)


def _intraclass_correlation(
    counts: np.ndarray, copies: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """For each term, from how often two answers for one colour both use it.

    A term of a single speaker is never given twice for one colour, so the answers for neighbouring
    colours set a floor.
    """
    answers, uses = counts @ copies, counts.sum(axis=0)
    twice = answers > 1
    same, agreeing = _lift(counts[twice], copies, counts[twice] - 1, answers[twice] - 1)
    apart = np.where(squares > 0, squares, 1e9)
    kernel = np.exp(-0.5 * (apart - apart.min(axis=1, keepdims=True)) / _NEIGHBORHOOD**2)
    nearby, _ = _lift(counts, copies, kernel @ counts, kernel @ answers)
    share = np.minimum(uses / answers.sum(), 1 - 1e-9)
    correlation = np.clip(share * (np.maximum(same, nearby) - 1) / (1 - share), 1e-9, 1)
    # A term that is always its colour's only answer is exact, however rare.
    return np.where(
        (agreeing > 0) & np.isclose(agreeing, counts[twice].sum(axis=0)), 1, correlation
    )


def _lift(
    counts: np.ndarray, copies: np.ndarray, alike: np.ndarray, companions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How much likelier than chance each term is among its answers' companions, and their sum.

    Each stimulus's answers have so many `companions`, of which so many are `alike` for each term.
    """
    uses = counts.sum(axis=0)
    pairs = counts * alike
    observed, chance = (1 / companions) @ pairs, uses * (uses - 1) / (uses @ copies - 1)
    rising = np.argsort(uses)
    enough = np.searchsorted((copies * pairs.sum(axis=0) / 2)[rising].cumsum(), _POOLED_PAIRS)
    most_uses = uses[rising[min(int(enough), len(uses) - 1)]]
    rare = copies * (uses <= most_uses) / np.maximum(uses - 1, 1)
    usual = max(rare @ observed / max(rare @ chance, 1e-12), 1)
    weight = 2 * _PRIOR_PAIRS / companions.mean()
    return (observed + weight) / (chance + weight / usual), observed
