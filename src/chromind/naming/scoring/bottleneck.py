"""Solving the information bottleneck by reverse annealing, fast.

A stimulus has a real chance of only a few of the words, so the iteration keeps to those pairs of
a stimulus and a word. Every few values of beta, a full pass picks the pairs afresh and merges
words that have come to mean the same. Inside this module a naming is (words, stimuli).
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from chromind.io.kernels import kernel
from chromind.parallel import Progress, counter

MAX_WORDS = 400
MAX_SOLVED = 800  # more stimuli than this are solved on landmarks
TOLERANCE_BITS = 2e-8

_LANDMARKS = 640
_FULL_PASSES = 60
_MOST_ITERATIONS = 2000
_SETTLING_STEPS, _SETTLED_WORDS = 100, 100
_SAME_MEANING = 1e-4  # a squared Hellinger distance
_UNUSED = 1e-7
_NEGLIGIBLE_LOGIT = -14.0
_FLOOR = np.float32(1e-16)  # keeps single-precision products clear of slow subnormal numbers


def anneal(
    beliefs: np.ndarray, prior: np.ndarray, betas: np.ndarray, progress: Progress = None
) -> list[csr_array]:
    """The best naming, as (stimuli, words), for each of the rising `betas`, which start at 1.

    Meanings are smooth, so a large set is solved on landmarks that each stand for the stimuli round
    them. Every stimulus then takes the words that fit its own meaning best.
    """
    beliefs = np.where(beliefs > 1e-9, beliefs, 0).astype(np.float32)
    prior = np.maximum(prior, 1e-9).astype(np.float32)
    advance = counter(progress, "Frontier", len(betas) - 1)
    with threadpool_limits(1):
        if len(prior) <= MAX_SOLVED:
            namings = [_sparse(naming.T) for naming in _annealed(beliefs, prior, betas, advance)]
        else:
            landmarks, nearest = _landmarks(beliefs, prior, _LANDMARKS)
            coarse = beliefs[:, landmarks] * np.bincount(nearest).astype(np.float32) + _FLOOR
            coarse /= coarse.sum(axis=1, keepdims=True)
            solved = coarse[landmarks], np.bincount(nearest, prior).astype(np.float32)
            namings = []
            for beta, naming in zip(betas[:0:-1], _annealed(*solved, betas, advance), strict=True):
                naming = naming[naming @ solved[1] > 0]
                fit = coarse @ np.log(_decoder(naming, *solved)).T
                logits = np.log(naming @ solved[1]) + float(beta) * fit
                namings.append(_sparse(_chances(logits), least=1e-4))
    return [_sparse(np.ones((len(prior), 1))), *namings[::-1]]


def _annealed(
    beliefs: np.ndarray, prior: np.ndarray, betas: np.ndarray, advance: Callable[[int], None]
) -> Iterator[np.ndarray]:
    """The best naming at each beta but 1, from the largest down."""
    naming = np.eye(len(prior), dtype=np.float32)
    if len(prior) > MAX_WORDS:
        naming = naming[:MAX_WORDS, _landmarks(beliefs, prior, MAX_WORDS)[1]]
    beliefs = np.pad(beliefs, ((0, 0), (0, -len(prior) % 32)))  # whole vector registers
    for block in np.array_split(betas[:0:-1], min(_FULL_PASSES, len(betas) - 1)):
        naming = _merged(naming, beliefs, prior)
        stimuli, words = _likely_pairs(naming, beliefs, prior, block[-1])
        starts = np.searchsorted(stimuli, np.arange(len(prior) + 1))
        chances = naming[words, stimuli].astype(float)
        for beta in block:
            # Near beta = 1 convergence is slow, so a small step can hide a long way to go.
            tolerance = TOLERANCE_BITS * min(beta**4, 30)
            _iterate(chances, starts, words, len(naming), beliefs, prior, beta, tolerance)
            naming = np.zeros_like(naming)
            naming[words, stimuli] = chances
            yield naming
        advance(len(block))


def _sparse(naming: np.ndarray, least: float = _UNUSED) -> csr_array:
    return csr_array(np.where(naming > least, naming, 0).astype(np.float32))


def _chances(logits: np.ndarray) -> np.ndarray:
    """The softmax of each row, clear of slow subnormal numbers."""
    chances = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))
    return chances / chances.sum(axis=1, keepdims=True)


def settle(naming: np.ndarray, beliefs: np.ndarray, prior: np.ndarray, beta: float) -> np.ndarray:
    """Where the bottleneck's equations lead from a naming, both as (stimuli, words)."""
    beliefs = np.where(beliefs > 1e-9, beliefs, 0).astype(np.float32)
    prior = np.maximum(prior, 1e-9).astype(np.float32)
    naming = naming.T[np.argsort(-prior @ naming)[:_SETTLED_WORDS]].astype(np.float32) + _FLOOR
    for _ in range(_SETTLING_STEPS):
        before, naming = naming, _chances(_logits(naming, beliefs, prior, beta)).T
        if np.abs(naming - before).max() < 1e-4:
            break
    return naming.T


def _logits(naming: np.ndarray, beliefs: np.ndarray, prior: np.ndarray, beta: float) -> np.ndarray:
    """The log of each word's next chance for each stimulus, but for a constant."""
    fit = beliefs @ np.log(_decoder(naming, beliefs, prior)).T
    return np.log(naming @ prior) + np.float32(beta) * fit


def _landmarks(beliefs: np.ndarray, prior: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Well-spread stimuli, closer where the prior is high, and which is nearest each stimulus."""
    roots = csr_array(np.sqrt(np.where(beliefs > 1e-5, beliefs, 0)))
    chosen, overlaps, nearest = [], [], np.zeros(len(prior), np.float32)
    for _ in range(count):
        chosen.append((prior * (1 - nearest)).argmax())
        overlaps.append(roots @ np.sqrt(beliefs[chosen[-1]]))
        overlaps[-1][chosen[-1]] = 2  # so that it is chosen once, and stands for itself
        nearest = np.maximum(nearest, overlaps[-1])
    return np.array(chosen), np.argmax(overlaps, axis=0)


def _decoder(naming: np.ndarray, beliefs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The belief that each word gives a listener."""
    joint = (naming * prior) @ beliefs + _FLOOR * _FLOOR
    return np.maximum(joint / joint.sum(axis=1, keepdims=True), _FLOOR)


def _merged(naming: np.ndarray, beliefs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The naming without unused words, and with one word for those that mean the same."""
    naming = naming[naming @ prior > _UNUSED]
    roots = np.sqrt(_decoder(naming, beliefs, prior))
    first_alike = (roots @ roots.T > 1 - _SAME_MEANING).argmax(axis=1)
    return (np.unique(first_alike)[:, None] == first_alike).astype(np.float32) @ naming


def _likely_pairs(
    naming: np.ndarray, beliefs: np.ndarray, prior: np.ndarray, beta: float
) -> tuple[np.ndarray, np.ndarray]:
    """The stimulus and word of each pair that is in use, or would be at this beta."""
    logits = _logits(naming, beliefs, prior, beta)
    likely = logits > logits.max(axis=1, keepdims=True) + _NEGLIGIBLE_LOGIT
    stimuli, words = np.nonzero(likely | (naming.T > 1e-3))
    return stimuli, np.ascontiguousarray(words)


@kernel(fastmath=True)
def _iterate(
    chances: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    word_count: int,
    beliefs: np.ndarray,
    prior: np.ndarray,
    beta: float,
    tolerance_bits: float,
) -> None:
    """Iterate the bottleneck's equations in place, with Nesterov's momentum on the logits.

    The pairs of stimulus `m` are those from `starts[m]` to `starts[m + 1]`.
    """
    listener = np.empty((word_count, beliefs.shape[1]), np.float32)
    logits, previous, trial = np.zeros_like(chances), np.zeros_like(chances), chances.copy()
    best, streak = -1e3, 0
    for _ in range(_MOST_ITERATIONS):
        logits, previous = previous, logits
        _word_logits(logits, trial, starts, words, beliefs, prior, beta, listener)
        gain = _normalize(logits, trial, starts, prior) / beta / np.log(2) - best
        if gain > 0:
            best += gain
        for pair in range(len(chances)):
            chances[pair] = trial[pair] = trial[pair] if gain > 0 else chances[pair]
        # Momentum that has overshot starts again from rest, and needs a few steps to be judged.
        if gain < tolerance_bits and (streak <= 1 or (gain > 0 and streak > 3)):
            return
        streak = streak + 1 if gain > 0 else 0
        if streak > 1:
            for pair in range(len(chances)):
                push = (streak - 1) / (streak + 2) * (logits[pair] - previous[pair])
                previous[pair] = logits[pair] + push
            _normalize(previous, trial, starts, prior)


@kernel(fastmath=True)
def _word_logits(
    logits: np.ndarray,
    chances: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    beliefs: np.ndarray,
    prior: np.ndarray,
    beta: float,
    listener: np.ndarray,
) -> None:
    """Score each pair by its word's use and by how near the listener comes to the meaning."""
    usage = np.full(len(listener), 1e-30)
    listener[:] = 0
    for m in range(len(prior)):
        for pair in range(starts[m], starts[m + 1]):
            word, share = words[pair], np.float32(chances[pair] * prior[m])
            if share > 1e-12:
                usage[word] += share
                for u in range(beliefs.shape[1]):
                    listener[word, u] += share * beliefs[m, u]
    for word in range(len(listener)):
        scale = np.float32(1 / usage[word])
        for u in range(beliefs.shape[1]):
            belief = listener[word, u] * scale
            listener[word, u] = np.log(belief) if belief > _FLOOR else np.log(_FLOOR)
        usage[word] = np.log(usage[word])
    for m in range(len(prior)):
        for pair in range(starts[m], starts[m + 1]):
            word, fit = words[pair], np.float32(0)
            for u in range(beliefs.shape[1]):
                fit += beliefs[m, u] * listener[word, u]
            logits[pair] = usage[word] + beta * fit


@kernel(fastmath=True)
def _normalize(
    logits: np.ndarray, chances: np.ndarray, starts: np.ndarray, prior: np.ndarray
) -> float:
    """Turn each stimulus's logits into chances. The mean log of their sums is what improves."""
    objective = 0.0
    for m in range(len(prior)):
        top, total = logits[starts[m]], 0.0
        for pair in range(starts[m], starts[m + 1]):
            top = max(top, logits[pair])
        for pair in range(starts[m], starts[m + 1]):
            logits[pair] = max(logits[pair] - top, -25)
            chances[pair] = np.exp(np.float32(logits[pair]))
            total += chances[pair]
        for pair in range(starts[m], starts[m + 1]):
            chances[pair] /= total
        objective += prior[m] * (top + np.log(total))
    return objective
