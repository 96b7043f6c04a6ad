"""The random draws that both games make millions of times, each in constant time."""

import numpy as np

from chromind.io.kernels import kernel

Alias = tuple[np.ndarray, np.ndarray]


def alias_table(probabilities: np.ndarray) -> Alias:
    """Walker's table: keep a uniformly drawn index with some chance, or else take its alias."""
    keep = probabilities * len(probabilities)
    alias = np.arange(len(keep))
    small, large = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while small and large:
        under, over = small.pop(), large.pop()
        alias[under] = over
        keep[over] -= 1 - keep[under]
        (small if keep[over] < 1 else large).append(over)
    return keep, alias


@kernel(inline="always")
def split_uniform(fraction: float, count: int) -> tuple[int, float]:
    """An index below `count` from a uniform fraction, and a fresh fraction from the spare bits."""
    scaled = fraction * count
    index = int(scaled)
    return index, scaled - index


@kernel(inline="always")
def draw_stimulus(fraction: float, keep: np.ndarray, alias: np.ndarray) -> int:
    """A stimulus from an alias table."""
    index, rest = split_uniform(fraction, len(keep))
    return index if rest < keep[index] else alias[index]


@kernel(inline="always")
def draw_partners(fraction: float, agents: int, links: np.ndarray) -> tuple[int, int]:
    """Two agents in random order: the ends of a link or, where there are no links, any two."""
    if len(links):
        link, rest = split_uniform(fraction, len(links))
        side = int(rest < 0.5)
        return links[link, side], links[link, 1 - side]
    first, rest = split_uniform(fraction, agents)
    second = int(rest * (agents - 1))
    return first, second + int(second >= first and agents > 1)
