"""Belpaeme's agent: adaptive networks for categories, and scored words for each, compiled.

A unit is always centred on a stimulus, so its Gaussian is a row of a table, `rbf`. An agent
is one record of `MIND`, and all zeros is a newborn.
"""

import numpy as np

from chromind.io.kernels import kernel
from chromind.naming.stimuli.sets import distances_between

MAX_UNITS, MAX_CATEGORIES, MAX_SYNONYMS = 2048, 128, 6
FORGOTTEN = 0.01  # a unit with less weight than this is dropped
FIRST_SCORE, SCORE_STEP = 5, 1  # in tenths, so that they reach 0 exactly

MIND = np.dtype(
    [
        ("unit_count", np.int32),
        ("category_slots", np.int32),  # those ever used; a slot of size 0 is free
        ("size", np.int16, MAX_CATEGORIES),
        ("word", np.int32, (MAX_CATEGORIES, MAX_SYNONYMS)),
        ("score", np.int8, (MAX_CATEGORIES, MAX_SYNONYMS)),  # 0 where there is no word
        ("center", np.uint16, MAX_UNITS),  # units are listed category by category
        ("weight", np.float32, MAX_UNITS),
    ],
    align=True,
)


def rbf_table(lab: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian unit's output, for each centre and stimulus. It never underflows to 0."""
    return np.exp(np.maximum(-0.5 * (distances_between(lab, lab) / sigma) ** 2, -650))


@kernel
def span(mind: np.void, category: int) -> tuple[int, int]:
    """Where a category's units start and end."""
    start = 0
    for earlier in range(category):
        start += mind["size"][earlier]
    return start, start + mind["size"][category]


@kernel(fastmath={"reassoc", "contract"})
def output(mind: np.void, start: int, end: int, rbf: np.ndarray, stimulus: int) -> float:
    """A network's response to a stimulus: its units' weighted outputs, over their number."""
    center, weight, row = mind["center"][start:end], mind["weight"][start:end], rbf[stimulus]
    total = 0.0
    for unit in range(len(center)):
        total += weight[unit] * row[center[unit]]
    return total / max(end - start, 1)


@kernel
def best_category(mind: np.void, rbf: np.ndarray, stimulus: int) -> int:
    """The category that responds most to a stimulus, or -1 if there is none."""
    best, most, start = -1, 0.0, 0
    for category in range(mind["category_slots"]):
        end = start + mind["size"][category]
        response = output(mind, start, end, rbf, stimulus)
        if response > most:
            best, most = category, response
        start = end
    return best


@kernel
def add_unit(mind: np.void, category: int, stimulus: int) -> None:
    """Give a category a unit of weight 1 at a stimulus, or refresh the one that it has there."""
    center, weight = mind["center"], mind["weight"]
    start, end = span(mind, category)
    for unit in range(start, end):
        if center[unit] == stimulus:
            weight[unit] = 1
            return
    if mind["unit_count"] < MAX_UNITS:
        for unit in range(mind["unit_count"], end, -1):
            center[unit], weight[unit] = center[unit - 1], weight[unit - 1]
        center[end], weight[end] = stimulus, 1
        mind["size"][category] += 1
        mind["unit_count"] += 1


@kernel
def add_category(mind: np.void, stimulus: int) -> int:
    """Start a wordless category at a stimulus. Gives -1 if the agent has room for no more."""
    slot = 0
    while slot < mind["category_slots"] and mind["size"][slot]:
        slot += 1
    if slot == MAX_CATEGORIES or mind["unit_count"] == MAX_UNITS:
        return -1
    mind["category_slots"] = max(mind["category_slots"], slot + 1)
    for synonym in range(MAX_SYNONYMS):
        mind["score"][slot, synonym] = 0
    add_unit(mind, slot, stimulus)
    return slot


@kernel
def closeness(mind: np.void, category: int, rbf: np.ndarray, stimulus: int) -> float:
    """The output of the category's unit that is nearest to a stimulus."""
    center, most = mind["center"], 0.0
    start, end = span(mind, category)
    for unit in range(start, end):
        most = max(most, rbf[stimulus, center[unit]])
    return most


@kernel
def strengthen(mind: np.void, category: int, rbf: np.ndarray, stimulus: int) -> None:
    """Raise the weight of each of a category's units by its response to a stimulus, up to 1."""
    center, weight = mind["center"], mind["weight"]
    start, end = span(mind, category)
    for unit in range(start, end):
        weight[unit] = min(weight[unit] + rbf[stimulus, center[unit]], 1)


@kernel
def forget(mind: np.void, decay: float) -> None:
    """Weaken every unit and drop the faintest. A category goes with its last unit."""
    center, weight, size = mind["center"], mind["weight"], mind["size"]
    read = kept = np.uint32(0)  # unsigned, which spares a test for negative indices
    for category in range(mind["category_slots"]):
        start = kept
        for _ in range(size[category]):
            faded = weight[read] * decay
            center[kept], weight[kept] = center[read], faded
            kept = np.uint32(kept + (faded >= FORGOTTEN))
            read = np.uint32(read + 1)
        size[category] = kept - start
    mind["unit_count"] = kept


@kernel
def best_word(mind: np.void, category: int) -> int:
    """A category's word with the highest score, or -1 if it has none."""
    best, most = -1, 0
    for synonym in range(MAX_SYNONYMS):
        if mind["score"][category, synonym] > most:
            best, most = mind["word"][category, synonym], mind["score"][category, synonym]
    return best


@kernel
def meaning_of(mind: np.void, word: int) -> int:
    """The category in which a word scores highest, or -1 if the word is unknown."""
    words, score, size = mind["word"], mind["score"], mind["size"]
    best, most = -1, 0
    for slot in range(mind["category_slots"]):
        for synonym in range(MAX_SYNONYMS):
            if words[slot, synonym] == word and score[slot, synonym] > most and size[slot]:
                best, most = slot, score[slot, synonym]
    return best


@kernel
def associate(mind: np.void, category: int, word: int) -> None:
    """Link a word to a category, in place of its weakest if it has no room."""
    weakest = 0
    for synonym in range(MAX_SYNONYMS):
        if mind["word"][category, synonym] == word and mind["score"][category, synonym]:
            return
        if mind["score"][category, synonym] < mind["score"][category, weakest]:
            weakest = synonym
    mind["word"][category, weakest], mind["score"][category, weakest] = word, FIRST_SCORE


@kernel
def rescore(mind: np.void, category: int, word: int, success: bool) -> None:
    """Move a link's score after a game. A success also inhibits its synonyms and other meanings."""
    words, score = mind["word"], mind["score"]
    for slot in range(mind["category_slots"]):
        for synonym in range(MAX_SYNONYMS):
            same_category, same_word = slot == category, words[slot, synonym] == word
            if not (same_category or same_word) or not score[slot, synonym]:
                continue
            if same_category and same_word:
                step = SCORE_STEP if success else -SCORE_STEP
                score[slot, synonym] = min(score[slot, synonym] + step, 10)
            elif success:
                score[slot, synonym] -= SCORE_STEP


@kernel
def all_outputs(mind: np.void, rbf: np.ndarray) -> np.ndarray:
    """Every category's response to every stimulus. A newborn has one row, of zeros."""
    outputs = np.zeros((max(mind["category_slots"], 1), len(rbf)))
    for category in range(len(outputs)):
        start, end = span(mind, category)
        responses = outputs[category]
        # A unit at a time, which reads the table along its rows.
        for unit in range(start, end):
            row, share = rbf[mind["center"][unit]], mind["weight"][unit] / (end - start)
            for stimulus in range(len(row)):
                responses[stimulus] += share * row[stimulus]
    return outputs


def preferred_words(mind: np.void) -> np.ndarray:
    """The best word of each category that `all_outputs` has a row for, or -1."""
    slots = range(max(mind["category_slots"], 1))
    return np.array([best_word(mind, slot) if mind["size"][slot] else -1 for slot in slots])
