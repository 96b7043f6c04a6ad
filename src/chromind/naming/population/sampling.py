"""The random draws that both games make millions of times, each in constant time."""

import numpy as np
from numba import njit

Alias = tuple[np.ndarray, np.ndarray]


def alias_table(probabilities: np.ndarray) -> Alias:
    """Walker's table: keep a uniformly drawn index with some chance, or else take its alias."""
    keep = probabilities * len(probabilities)
    alias = np.arange(len(keep))
    small, large = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while small and large:
        poor, rich = small.pop(), large.pop()
        alias[poor] = rich
        keep[rich] -= 1 - keep[poor]
        (small if keep[rich] < 1 else large).append(rich)
    return keep, alias


@njit(cache=True, nogil=True, inline="always")
def peel(fraction: float, count: int) -> tuple[int, float]:
    """An index below `count` from a uniform fraction, and a fresh fraction from the spare bits."""
    scaled = fraction * count
    index = int(scaled)
    return index, scaled - index


@njit(cache=True, nogil=True, inline="always")
def draw_stimulus(fraction: float, keep: np.ndarray, alias: np.ndarray) -> int:
    """A stimulus from an alias table."""
    index, rest = peel(fraction, len(keep))
    return index if rest < keep[index] else alias[index]


@njit(cache=True, nogil=True, inline="always")
def draw_partners(fraction: float, agents: int, links: np.ndarray) -> tuple[int, int]:
    """Two agents in random order: the ends of a link or, where there are no links, any two."""
    if len(links):
        link, rest = peel(fraction, len(links))
        side = int(rest < 0.5)
        return links[link, side], links[link, 1 - side]
    first, rest = peel(fraction, agents)
    second = int(rest * (agents - 1))
    return first, second + int(second >= first and agents > 1)
