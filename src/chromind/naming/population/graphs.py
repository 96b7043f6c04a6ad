"""Who talks to whom."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import participant_key
from chromind.naming.population.notation import amount
from chromind.naming.stimuli.columns import pairs_table, source_name
from chromind.tables import TableSource, read_table

GraphSource = TableSource | Sequence[Sequence[object]] | np.ndarray

_SHAPES = {"complete": 0, "ring": 1, "grid": 0, "star": 0, "small-world": 0.1, "groups": 2}
_MAX_LINKS = 20_000_000


def graph_edges(graph: GraphSource, agents: int) -> np.ndarray:
    """The pairs of agents that may meet, shape (links, 2). No links at all means everyone may.

    A graph with random shortcuts is the same in every run, like any other setting.
    """
    shape, _, size = (
        graph.strip().casefold().partition(":") if isinstance(graph, str) else ("",) * 3
    )
    if shape == "complete":
        return np.empty((0, 2), np.int64)
    if agents < 2:
        raise ChromindError("A graph needs at least two agents.")
    if shape in _SHAPES:
        given = amount(size, str(graph), "ring:2 or small-world:0.1") if size else _SHAPES[shape]
        links = _shaped(shape, given, agents)
    elif not isinstance(graph, str | os.PathLike) or Path(graph).is_file():
        links = _listed(graph, agents)
    else:
        raise ChromindError(
            f"{graph}: there is no such file, and the built-in graphs are {', '.join(_SHAPES)}."
        )
    links = np.unique(np.sort(links[links[:, 0] != links[:, 1]], axis=1), axis=0)
    if alone := sorted(set(range(agents)) - set(links.ravel().tolist())):
        numbers = abridged(agent + 1 for agent in alone)
        raise ChromindError(f"The graph leaves these agents with nobody to talk to: {numbers}.")
    return np.ascontiguousarray(links, np.int64)


def _shaped(shape: str, size: float, agents: int) -> np.ndarray:
    everyone = np.arange(agents)

    def circle(reach: int) -> np.ndarray:
        _check_size(agents * reach)
        ahead = (everyone[:, None] + np.arange(1, reach + 1)) % agents
        return np.column_stack([everyone.repeat(reach), ahead.ravel()])

    if shape == "ring":
        return circle(min(int(size), agents // 2))
    if shape == "star":
        return np.column_stack([0 * everyone, everyone])
    if shape == "small-world":  # Newman and Watts's: a ring, and shortcuts for a share of its links
        shortcuts = math.ceil(min(size, 1) * 2 * agents)
        return np.vstack(
            [circle(2), np.random.default_rng(0).integers(agents, size=(shortcuts, 2))]
        )
    if shape == "grid":
        width = math.ceil(math.sqrt(agents))
        across, down = everyone[:-1][everyone[1:] % width > 0], everyone[:-width]
        return np.column_stack([np.r_[across, down], np.r_[across + 1, down + width]])
    if not 1 <= size <= agents / 2:
        raise ChromindError(
            f"{agents} agents cannot form {size:g} groups. A group needs at least two agents."
        )
    _check_size(agents**2 / size / 2)
    groups = np.array_split(everyone, int(size))
    return np.vstack([group[np.column_stack(np.triu_indices(len(group), 1))] for group in groups])


def _check_size(links: float) -> None:
    if links > _MAX_LINKS:
        raise ChromindError(f"That graph has {links:,.0f} links; the limit is {_MAX_LINKS:,}.")


def _listed(source: GraphSource, agents: int) -> np.ndarray:
    ends = ["source", "target"]
    table = read_table(pairs_table(source, ends), require=ends, text=ends)[ends]
    # Otherwise Ann and ann would be two agents, with half of her links each.
    codes, names = pd.factorize(table.map(participant_key, na_action="ignore").to_numpy().ravel())
    if (codes < 0).any():
        raise ChromindError(f"{source_name(source)}: data row {codes.argmin() // 2 + 1} has a gap.")
    if len(names) != agents:
        raise ChromindError(
            f"{source_name(source)} links {len(names)} agents ({abridged(names, 12)}), but the "
            f"population has {agents}. Set `agents={len(names)}`, or correct the names."
        )
    return codes.reshape(-1, 2)
