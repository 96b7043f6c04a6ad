"""Belpaeme's discrimination and guessing games, compiled."""

import numpy as np

from chromind.io.kernels import kernel
from chromind.naming.belpaeme import networks
from chromind.naming.population.sampling import draw_partners, draw_stimulus

PAPER, HEARER, ANCHOR = range(3)  # the order of `settings.Rule`
GAMES, DISCRIMINATED, UNDERSTOOD = range(3)  # the places in a tally

_DRAWS_PER_COLOR = 100


@kernel
def fill_context(
    context: np.ndarray,
    apart: np.ndarray,
    keep: np.ndarray,
    alias: np.ndarray,
    rng: np.random.Generator,
) -> bool:
    """Try to draw stimuli that are all `apart`. The first, drawn freely, is the topic."""
    filled = 0
    for _ in range(_DRAWS_PER_COLOR * len(context)):
        stimulus = draw_stimulus(rng.random(), keep, alias)
        fits = True
        for earlier in range(filled):
            fits &= apart[context[earlier], stimulus]
        context[filled] = stimulus
        filled += fits
        if filled == len(context):
            return True
    return False


@kernel
def discriminate(
    mind: np.void, rbf: np.ndarray, context: np.ndarray, familiar: float
) -> tuple[int, bool]:
    """The discrimination game: the category that the topic has afterwards, and whether it won.

    On failure, a topic at least as like the category's nearest unit as `familiar` adds a unit to
    it, and any other topic starts a category.
    """
    topic = context[0]
    category = networks.best_category(mind, rbf, topic)
    alone = category >= 0
    for other in range(1, len(context)):
        alone = alone and networks.best_category(mind, rbf, context[other]) != category
    if alone:
        return category, True
    if category < 0 or networks.closeness(mind, category, rbf, topic) < familiar:
        created = networks.add_category(mind, topic)
        if created >= 0:
            return created, False
    networks.add_unit(mind, category, topic)
    return category, False


@kernel
def points_at_topic(mind: np.void, category: int, rbf: np.ndarray, context: np.ndarray) -> bool:
    """Whether a category responds to the topic more than to anything else in the context."""
    start, end = networks.span(mind, category)
    right, response = True, networks.output(mind, start, end, rbf, context[0])
    for other in range(1, len(context)):
        right &= response > networks.output(mind, start, end, rbf, context[other])
    return right


@kernel
def play(
    minds: np.ndarray,
    rbf: np.ndarray,
    observer_of: np.ndarray,
    apart: np.ndarray,
    keep: np.ndarray,
    alias: np.ndarray,
    links: np.ndarray,
    context_size: int,
    language: bool,
    rule: int,
    familiar: float,
    decay: float,
    next_word: int,
    tally: np.ndarray,
    games: int,
    rng: np.random.Generator,
) -> int:
    """Play games in place, count them in `tally`, and give the next word to be coined."""
    context = np.zeros(context_size, np.int64)

    def reward(mind: np.void, category: int, sees: np.ndarray) -> None:
        networks.strengthen(mind, category, sees, context[0])
        if rule == ANCHOR:
            networks.add_unit(mind, category, context[0])

    for _ in range(games):
        # The world has checked that a fair share of tries succeed.
        while not fill_context(context, apart, keep, alias, rng):
            pass
        topic = context[0]
        first, second = draw_partners(rng.random(), len(minds), links)
        speaker, speaker_sees = minds[first], rbf[observer_of[first]]
        hearer, hearer_sees = minds[second], rbf[observer_of[second]]

        networks.forget(speaker, decay)
        meant, discriminated = discriminate(speaker, speaker_sees, context, familiar)
        tally[GAMES] += 1
        tally[DISCRIMINATED] += discriminated
        if not discriminated:
            continue
        if not language:
            reward(speaker, meant, speaker_sees)
            continue

        word = networks.best_word(speaker, meant)
        if word < 0:
            word, next_word = next_word, next_word + 1
            networks.associate(speaker, meant, word)
        heard = networks.meaning_of(hearer, word)
        understood = heard >= 0 and points_at_topic(hearer, heard, hearer_sees, context)
        tally[UNDERSTOOD] += understood
        if heard < 0:
            if rule == PAPER:
                heard = networks.add_category(hearer, topic)
            else:
                heard = discriminate(hearer, hearer_sees, context, familiar)[0]
            if heard >= 0:
                networks.associate(hearer, heard, word)
            continue

        networks.rescore(speaker, meant, word, understood)
        networks.rescore(hearer, heard, word, understood)
        if not understood:
            if rule != PAPER:  # the word may also mean what the hearer would call the topic
                networks.associate(hearer, networks.best_category(hearer, hearer_sees, topic), word)
            networks.add_unit(hearer, heard, topic)
            continue
        reward(speaker, meant, speaker_sees)
        if rule != PAPER:
            reward(hearer, heard, hearer_sees)
    return next_word
