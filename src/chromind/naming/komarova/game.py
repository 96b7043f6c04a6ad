"""The games of Komarova, Jameson and Narens, compiled.

`units[agent, chip]` lists the word that each of a chip's units stands for. Naming a chip draws
one unit, so words are used in proportion to their units and no game has to look at every word.
"""

import numpy as np

from chromind.io.kernels import kernel
from chromind.naming.population.sampling import draw_partners, draw_stimulus, split_uniform

DRAWN_AHEAD = 128
UPCOMING = (DRAWN_AHEAD, 5)  # coming games: two agents, two chips and a scratch cell


@kernel
def play(
    units: np.ndarray,
    words: int,
    near: np.ndarray,
    keep: np.ndarray,
    alias: np.ndarray,
    links: np.ndarray,
    observer_of: np.ndarray,
    lookalike_starts: np.ndarray,
    lookalikes: np.ndarray,
    reward: float,
    penalty: float,
    upcoming: np.ndarray,
    played: int,
    games: int,
    rng: np.random.Generator,
) -> None:
    """Play games in place: the individual game for one agent, the population game for more.

    Annealing lowers two chances that are 1 in the slides' rule: `reward`, that a success is
    reinforced, and `penalty`, that a shared failure is punished. An agent that fails where its
    partner succeeds always learns from it. While annealing, a lone agent is its own partner.
    """
    agents, _, depth = units.shape
    alone = agents == 1 and reward == 1
    confusing = observer_of.any()
    last_seen = np.zeros(words, np.int64)
    donors = np.empty(depth + 1, np.int64)
    searches = np.zeros(1, np.int64)

    def perceive(agent: int, chip: int) -> int:
        start = lookalike_starts[observer_of[agent], chip]
        choices = lookalike_starts[observer_of[agent], chip + 1] - start
        return chip if choices == 1 else lookalikes[start + int(rng.random() * choices)]

    def reinforce(agent: int, chip: int, word: int) -> None:
        """Move a unit to `word` from another word that has any, each as likely as the next."""
        searches[0] += 1
        last_seen[word] = search = searches[0]
        found = 0
        for unit in range(depth):
            held = units[agent, chip, unit]
            donors[found] = unit
            found += last_seen[held] != search
            last_seen[held] = search
        if found:
            units[agent, chip, donors[int(rng.random() * found)]] = word

    def weaken(agent: int, chip: int, unit: int) -> None:
        other = int(rng.random() * (words - 1))
        units[agent, chip, unit] = other + (other >= units[agent, chip, unit])

    def draw_upcoming() -> None:
        for row in range(DRAWN_AHEAD):
            first = second = 0
            while first == second:
                first = draw_stimulus(rng.random(), keep, alias)
                second = draw_stimulus(rng.random(), keep, alias)
            upcoming[row, 0], upcoming[row, 1] = draw_partners(rng.random(), agents, links)
            upcoming[row, 2], upcoming[row, 3] = first, second
        # Reading their units all at once brings them into the processor's cache side by side.
        # In a large population, each game would otherwise wait for memory in its turn.
        for row in range(DRAWN_AHEAD):
            for side in range(4):
                upcoming[row, 4] ^= units[upcoming[row, side // 2], upcoming[row, 2 + side % 2], 0]

    for game in range(played, played + games):
        row = game % DRAWN_AHEAD
        if row == 0:
            draw_upcoming()
        a, b, first, second = upcoming[row, 0], upcoming[row, 1], upcoming[row, 2], upcoming[row, 3]
        alike = near[first, second]
        a1, a2, b1, b2 = first, second, first, second
        if confusing:
            a1, a2 = perceive(a, first), perceive(a, second)
            b1, b2 = perceive(b, first), perceive(b, second)
        ua1, rest = split_uniform(rng.random(), depth)
        ua2, rest = split_uniform(rest, depth)
        ub1, rest = split_uniform(rest, depth)
        ub2, rest = split_uniform(rest, depth)
        rewarded = rest < reward
        a_won = (units[a, a1, ua1] == units[a, a2, ua2]) == alike
        b_won = a_won if alone else (units[b, b1, ub1] == units[b, b2, ub2]) == alike

        if not (a_won or b_won):
            if rest >= penalty:
                continue
            weaken(a, a1, ua1)
            weaken(a, a2, ua2)
            if not alone:
                weaken(b, b1, ub1)
                weaken(b, b2, ub2)
        elif rewarded or a_won != b_won:
            if not a_won:  # `a` teaches; the order was random, which settles a double success
                a, a1, a2, ua1, ua2, b, b1, b2, ub1, ub2 = b, b1, b2, ub1, ub2, a, a1, a2, ua1, ua2
            word1, word2 = units[a, a1, ua1], units[a, a2, ua2]
            if not alone:
                units[b, b1, ub1], units[b, b2, ub2] = word1, word2
            if rewarded:
                reinforce(a, a1, word1)
                reinforce(a, a2, word2)
