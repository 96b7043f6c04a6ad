"""How alike the categories of different agents are, judged by the centres of their units."""

import math

import numpy as np


def coherence(minds: np.ndarray, distances: np.ndarray) -> dict[str, float]:
    """Belpaeme's `coherence`, and the `category_variance` of Steels and Belpaeme (2005).

    Two categories are as far apart as their units are, on average, from the nearest unit of the
    other. Their similarity is 1 / (1 + that CIELAB distance). Coherence is the mean similarity of
    a category to its best match in another agent: 1 for identical agents.

    The variance applies the set distance (sum of nearest distances both ways) / (|A||B|) to
    units and then to categories, and averages over pairs of agents: 0 for identical agents.
    """
    centers = [_centers_by_category(mind) for mind in minds if mind["unit_count"]]
    if len(centers) < 2:
        return {"coherence": math.nan, "category_variance": math.nan}
    categories = [units for agent in centers for units in agent]
    counts = np.array([len(agent) for agent in centers])
    sizes = np.array([len(units) for units in categories])
    members = np.array([np.bincount(units, minlength=len(distances)) for units in categories])
    one_way = members @ np.array([distances[units].min(axis=0) for units in categories]).T
    both_ways = one_way + one_way.T

    starts, others = counts.cumsum() - counts, ~np.eye(len(counts), dtype=bool)
    similarity = 1 / (1 + both_ways / (sizes[:, None] + sizes))
    matched = np.add.reduceat(np.maximum.reduceat(similarity, starts, axis=1), starts)
    apart = both_ways / np.outer(sizes, sizes)
    nearest = np.add.reduceat(np.minimum.reduceat(apart, starts, axis=1), starts)
    return {
        "coherence": float((matched / counts[:, None])[others].mean()),
        "category_variance": float(
            ((nearest + nearest.T) / np.outer(counts, counts))[others].mean()
        ),
    }


def _centers_by_category(mind: np.void) -> list[np.ndarray]:
    sizes = mind["size"][mind["size"] > 0]
    return np.split(mind["center"][: mind["unit_count"]], sizes.cumsum()[:-1])
