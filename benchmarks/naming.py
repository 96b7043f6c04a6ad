"""Colour naming on one core, beside Mesa, its own uncompiled code and a plain NumPy frontier.

    pip install mesa
    python benchmarks/naming.py

Times are CPU seconds.
"""

import os
import subprocess
import sys
import tempfile
import time
from unittest import mock

import numpy as np
from naming_peers import MesaKomarova, plain_frontier
from threadpoolctl import threadpool_limits
from timing import REFERENCE_DATA, print_rows

from chromind import naming
from chromind.naming import information
from chromind.naming.scoring import bottleneck, frontier

SLIDES = {"chips": 40, "k_sim": 5, "words": 8, "units": 8}


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def games_per_second(model, games):
    """The best of three tries at the start of a run."""
    world, rates = naming.prepare(model), []
    for seed in range(3):
        simulation = world.start(seed)
        simulation.advance(1)
        rates.append(games / timed(lambda run=simulation: run.advance(games))[0])
    return max(rates)


def mesa_games_per_second(agents, games=100_000):
    model = MesaKomarova(agents, **SLIDES)
    return max(games / timed(lambda: [model.step() for _ in range(games)])[0] for _ in range(3))


def komarova():
    rows = []
    for agents in (10, 10_000):
        model = naming.Komarova(agents=agents, anneal=False, games=10**8, **SLIDES)
        ours, peer = games_per_second(model, 10**7), mesa_games_per_second(agents)
        rows.append((f"{agents:,}", f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.0f}"))
    print_rows(("Komarova, slides' rule: agents", "Games/s", "Mesa", "Ratio"), rows)
    rows = []
    for chips, k_sim in ((40, 5), (200, 10), (200, 50)):
        world = naming.prepare(naming.Komarova(chips=chips, k_sim=k_sim))
        seconds = timed(lambda world=world: world.start(0).advance(world.games))[0]
        rows.append((f"{chips}, {k_sim}", f"{world.games:,}", seconds))
    print_rows(("Komarova, defaults: chips, k", "Games", "Seconds a run"), rows)


def belpaeme():
    # The first 4,000 games of the same run, since uncompiled code cannot play many more.
    ours = games_per_second(naming.Belpaeme(), 4000)
    uncompiled = subprocess.run(
        [sys.executable, __file__, "--uncompiled"],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        stdout=subprocess.PIPE,
        check=True,
    )
    peer = float(uncompiled.stdout)
    row = ("20", f"{ours:,.0f}", f"{peer:,.0f}", f"{ours / peer:.0f}")
    print_rows(("Belpaeme: agents", "Games/s", "Uncompiled", "Ratio"), [row])


def populations():
    """Agents of the same age, because what a game has to do changes as they learn."""

    def rate(model, age):
        world, seconds, repeats = naming.prepare(model), 0, 10_000 // model.agents
        world.start(0).advance(1)  # compiled before the clock starts
        for seed in range(repeats):
            simulation = world.start(seed)
            seconds += timed(lambda run=simulation: run.advance(age * model.agents))[0]
        return f"{10_000 * age / seconds:,.0f}"

    models = (
        ("Komarova", naming.Komarova, SLIDES | {"anneal": False}, 2000),
        ("Belpaeme", naming.Belpaeme, {}, 100),
    )
    rows = [
        (name, age, *(rate(model(agents=n, games=10**10, **settings), age) for n in (10, 10_000)))
        for name, model, settings, age in models
    ]
    print_rows(("Games/s", "Games for each agent", "10 agents", "10,000 agents"), rows)


def frontiers():
    folder = REFERENCE_DATA / "naming"
    stimuli = naming.load_survey(folder).needs if folder.is_dir() else naming.load_stimuli("wcs")
    beliefs, prior, betas = information.meanings(stimuli), stimuli.weights, frontier.trade_offs(300)
    bottleneck.anneal(beliefs, prior, betas[:10])
    solved = {"Chromind": timed(lambda: bottleneck.anneal(beliefs, prior, betas))}
    for tolerance in (1e-7, 3e-8, 1e-8):
        solved[f"NumPy loop, to {tolerance:g} bits a step"] = timed(
            lambda tolerance=tolerance: plain_frontier(beliefs, prior, betas, tolerance)
        )
    costs = {}
    for name, (_, namings) in solved.items():
        complexity, accuracy = np.array([frontier.measure(n, prior, beliefs) for n in namings]).T
        costs[name] = complexity / betas - accuracy
    best, ours = np.min(list(costs.values()), axis=0), solved["Chromind"][0]
    print_rows(
        ("300-point frontier", "Seconds", "Ratio", "Mean gap (bits)", "Worst gap"),
        [
            (name, seconds, seconds / ours, (costs[name] - best).mean(), (costs[name] - best).max())
            for name, (seconds, _) in solved.items()
        ],
    )


def large_frontier():
    """The most colours that a set can have, and what solving on landmarks costs in accuracy."""
    rng = np.random.default_rng(0)
    naming.compute_frontier("ring", 10)
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, CHROMIND_CACHE=empty):
        seconds = timed(lambda: naming.compute_frontier(rng.random((4000, 3))))[0]
    stimuli, betas = naming.load_stimuli(rng.random((1200, 3))), frontier.trade_offs(100)
    beliefs, prior, costs = information.meanings(stimuli), stimuli.weights, []
    for most in (bottleneck.MAX_SOLVED, len(stimuli)):
        with mock.patch.object(bottleneck, "MAX_SOLVED", most):
            namings = bottleneck.anneal(beliefs, prior, betas)
        complexity, accuracy = np.array([frontier.measure(n, prior, beliefs) for n in namings]).T
        costs.append((complexity / betas[:, None] - accuracy).min(axis=1))
    gaps = (costs[0] - costs[1])[betas < 1.5]
    print_rows(
        ("Seconds for 4,000 colours", "Mean gap on 1,200, beta under 1.5 (bits)", "Worst gap"),
        [(seconds, gaps.mean(), gaps.max())],
    )


if __name__ == "__main__":
    threadpool_limits(1)
    if "--uncompiled" in sys.argv:
        run = naming.prepare(naming.Belpaeme()).start(0)
        print(4000 / timed(lambda: run.advance(4000))[0])
    else:
        for part in (komarova, belpaeme, populations, frontiers, large_frontier):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
