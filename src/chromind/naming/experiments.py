"""Single runs, seeded ensembles and sweeps, for either model."""

import itertools
import math
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.keys import column_key
from chromind.naming.belpaeme.model import BelpaemeWorld
from chromind.naming.komarova.model import KomarovaWorld
from chromind.naming.population.simulation import Run, Seed, Simulation, World
from chromind.naming.settings import Komarova, Model
from chromind.parallel import on_cluster, progress, run_each

MAX_RUNS = 100_000

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Tick = Callable[[int], None]

_CIRCULAR = ["rotation"]  # a mean of these says nothing


def prepare(model: Model) -> World:
    """Check a model's settings, refusing impossible ones, and work out its defaults."""
    return KomarovaWorld(model) if isinstance(model, Komarova) else BelpaemeWorld(model)


def simulate(model: Model, *, rng: Seed = None) -> Run:
    """One run, with its history. To pause, watch or cancel, use `prepare(model).start()`."""
    return run_ensemble(model, runs=1, rng=rng).runs[0]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Runs of one model that differ only by chance."""

    world: World
    runs: tuple[Run, ...]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each run: `run`, and its final measures."""
        return pd.DataFrame([{"run": n, **run.measures} for n, run in enumerate(self.runs, 1)])

    @property
    def history(self) -> pd.DataFrame:
        """A row for each run and moment: `run`, `games`, and the measures."""
        histories = {number: run.history for number, run in enumerate(self.runs, 1)}
        return pd.concat(histories, names=["run"]).reset_index(0).reset_index(drop=True)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure; see `summarize`."""
        return summarize(self.table)

    def naming_table(self) -> pd.DataFrame:
        """Every run's vocabulary, as one naming table."""
        return pd.concat([run.vocabulary.to_table() for run in self.runs], ignore_index=True)

    def to_dict(self) -> dict[str, Any]:
        """The settings, the runs, their summary and the optimum, if there is one."""
        optimum = self.world.optimum
        return {
            "model": self.world.name,
            "simulated": True,
            "settings": self.world.settings,
            "runs": self.table,
            "summary": self.summary,
            "optimum": optimum and {k: v for k, v in vars(optimum).items() if k != "labels"},
        }


def run_ensemble(
    model: Model, runs: int = 10, *, rng: Seed = None, jobs: int | None = None, history: bool = True
) -> Ensemble:
    """Run a model many times. Each run has its own seed, whatever `runs` and `jobs` are.

    Without `history`, each run is measured only at its end, which is quicker.
    """
    _check_runs(runs)
    world = prepare(model)

    def play(task: tuple[int, int], tick: Tick) -> Run:
        number, seed = task
        return _recorded(world.start(seed), tick, f"{world.name} run {number}", history)

    played = _in_parallel(play, numbered_seeds(rng, runs), runs, runs * world.games, jobs)
    return Ensemble(world, tuple(played))


def _check_runs(runs: int) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise ChromindError(f"There can be from 1 to {MAX_RUNS:,} runs in all, not {runs:,}.")


def numbered_seeds(rng: Seed, runs: int) -> list[tuple[int, int]]:
    """Each run's number and seed."""
    return list(enumerate(np.random.default_rng(rng).integers(2**63, size=runs).tolist(), 1))


def _in_parallel(
    work: Callable[[Task, Tick], Outcome],
    tasks: Iterable[Task],
    runs: int,
    games: int,
    jobs: int | None,
) -> list[Outcome]:
    """Do tasks on threads. Each calls a tick with its games, which stops it after Ctrl-C."""
    if on_cluster():  # other machines cannot tick, so whole runs are counted
        alone = run_each(
            lambda task: work(task, lambda _: None), tasks, total=runs, label="Runs", portable=True
        )
        return list(alone)
    abandoned, counting = threading.Event(), threading.Lock()
    with progress("Games", games) as advance:

        def tick(played: int) -> None:
            if abandoned.is_set():
                raise InterruptedError
            with counting:
                advance(played)

        try:
            return list(run_each(lambda task: work(task, tick), tasks, total=runs, jobs=jobs))
        finally:
            abandoned.set()


def _recorded(simulation: Simulation, tick: Tick, name: str, history: bool) -> Run:
    moments = [
        (simulation.played, *simulation.snapshot())
        for _ in simulation.stages(tick)
        if history or simulation.finished
    ]
    return Run(
        measures=moments[-1][1],
        history=pd.DataFrame([{"games": games, **measures} for games, measures, _ in moments]),
        frames=np.array([frame for *_, frame in moments], np.int32),
        vocabulary=simulation.vocabulary(name),
        agents=simulation.agent_vocabularies(),
    )


def summarize(table: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Each measure over runs: `measure`, `runs`, `mean`, its 95% t interval, `median` and `sd`."""
    from scipy.special import stdtrit

    measures = table.columns.drop(["run", *by, *_CIRCULAR], errors="ignore")
    long = table.melt(list(by), list(measures), var_name="measure").dropna(subset="value")
    groups = long.astype({"value": float}).groupby([*by, "measure"], sort=False, dropna=False)
    stats = groups["value"].agg(runs="count", mean="mean", median="median", sd="std")
    margin = stdtrit(stats["runs"] - 1, 0.975) * stats["sd"] / np.sqrt(stats["runs"])
    stats.insert(2, "ci_low", stats["mean"] - margin)
    stats.insert(3, "ci_high", stats["mean"] + margin)
    return stats.reset_index()


@dataclass(frozen=True, eq=False)
class Sweep:
    """Ensembles at every combination of some settings.

    Attributes
    ----------
    table
        A row for each run: the varied settings, `run`, its final measures, and any optimum.
    """

    model: str
    varied: tuple[str, ...]
    table: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each combination and measure; see `summarize`."""
        return summarize(self.table, self.varied)

    @property
    def means(self) -> pd.DataFrame:
        """A row for each combination, with a column for each measure's mean."""
        measures = self.table.drop(columns=["run", *_CIRCULAR], errors="ignore")
        return measures.groupby(list(self.varied), sort=False, dropna=False).mean().reset_index()


def sweep(
    model: Model,
    vary: Mapping[str, Sequence[Any]],
    runs: int = 10,
    *,
    rng: Seed = None,
    jobs: int | None = None,
) -> Sweep:
    """Run every combination of the values in `vary`, such as `{"k_sim": [3, 4, 5]}`.

    Defaults follow each combination. All are checked before any is run, and each gets the seeds
    that `run_ensemble` would give it.
    """
    if not vary or not all(len(values) for values in vary.values()):
        raise ChromindError("Give a setting to vary, with its values, such as agents=2,5,10.")
    grid = {}
    for given, values in vary.items():
        name = _setting_name(model, given)
        if name in grid:
            raise ChromindError(f"{name} is varied twice. List all its values together.")
        grid[name] = list(dict.fromkeys(_typed(model, name, value) for value in values))
    _check_runs(runs)
    _check_runs(runs * math.prod(map(len, grid.values())))
    cells = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]

    @lru_cache(maxsize=4)  # worlds can be large, and runs come cell by cell
    def world_of(index: int) -> World:
        try:
            return prepare(replace(model, **cells[index]))
        except ChromindError as error:
            where = ", ".join(f"{name} = {value}" for name, value in cells[index].items())
            raise ChromindError(f"With {where}: {error}") from error

    def play(task: tuple[dict[str, Any], World, tuple[int, int]], tick: Tick) -> dict[str, Any]:
        cell, world, (number, seed) = task
        simulation = world.start(seed)
        for games in simulation.steps():
            tick(games)
        row = {**cell, "run": number, **simulation.snapshot()[0]}
        if best := simulation.world.optimum:
            row |= {"optimal_categories": best.categories, "optimal_success": best.success}
        return row

    games = runs * sum(world_of(index).games for index in range(len(cells)))
    seeds = numbered_seeds(rng, runs)
    tasks = ((cell, world_of(index), seed) for index, cell in enumerate(cells) for seed in seeds)
    rows = _in_parallel(play, tasks, runs * len(cells), games, jobs)
    return Sweep(type(model).__name__.lower(), tuple(grid), pd.DataFrame(rows))


def _setting_name(model: Model, given: str) -> str:
    names = [field.name for field in fields(model)]
    if column_key(given) not in names:
        raise unknown("setting", given, names)
    return column_key(given)


def _typed(model: Model, name: str, value: Any) -> Any:
    """A setting's value, from the text that was typed for it."""
    from pydantic import TypeAdapter, ValidationError

    if not isinstance(value, str):
        return value
    kind: Any = next(field.type for field in fields(model) if field.name == name)
    try:
        return TypeAdapter(kind).validate_python(value.strip())
    except ValidationError as error:
        raise ChromindError(f"{name}: {error.errors()[0]['msg']}, not {value!r}.") from error


def parse_variations(texts: Iterable[str]) -> dict[str, list[str]]:
    """The `vary` of a sweep, from entries like `k_sim=3,4,5` or `context=2..10`."""
    vary: dict[str, list[str]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        values = vary.setdefault(name.strip(), [])
        for value in filter(str.strip, listed.split(",")):
            span = re.fullmatch(r"\s*(\d{1,5})\.\.(\d{1,5})\s*", value)
            values += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [value]
    return vary
