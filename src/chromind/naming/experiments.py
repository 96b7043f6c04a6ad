"""Single runs, seeded ensembles and sweeps, for either model."""

import itertools
import math
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from annotated_types import Interval
from pandas.api.types import is_string_dtype

from chromind.errors import ChromindError, blaming, unknown
from chromind.io.display import Displayed
from chromind.io.keys import as_typed, column_key
from chromind.naming.belpaeme.model import BelpaemeWorld
from chromind.naming.komarova.model import KomarovaWorld
from chromind.naming.population.simulation import Run, Seed, Simulation, World
from chromind.naming.settings import Komarova, Model
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress, counter, on_cluster, run_each
from chromind.tables import find_column, read_table

MAX_RUNS = 100_000

Runs = Annotated[int, Interval(ge=1, le=MAX_RUNS)]
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Tick = Callable[[int], None]

_CIRCULAR = ["rotation"]  # angles, which have no arithmetic mean


def prepare(model: Model) -> World:
    """Check a model's settings, refusing impossible ones, and work out its defaults.

    Parameters
    ----------
    model
        The settings: a `Komarova` or a `Belpaeme`.

    Returns
    -------
    World
        The stimuli, the graph and the defaults. Its `start` begins a run.

    Examples
    --------
    >>> prepare(Komarova(chips=40, k_sim=5)).optimum
    <Optimum: 5 categories, success 0.8846>
    """
    if not isinstance(model, Model):
        raise ChromindError(f"The model must be Komarova(...) or Belpaeme(...), not {model!r}.")
    return KomarovaWorld(model) if isinstance(model, Komarova) else BelpaemeWorld(model)


def simulate(model: Model, *, rng: Seed = None, progress: Progress = None) -> Run:
    """One run, with its history. To pause, watch or cancel, use `prepare(model).start()`.

    Parameters
    ----------
    model
        The settings: a `Komarova` or a `Belpaeme`.
    rng
        The seed, or a generator.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Run
        The final measures, their history and the vocabulary.

    Examples
    --------
    >>> run = simulate(Komarova(games=1000), rng=0)
    >>> len(run.history), run.vocabulary.simulated
    (51, True)
    """
    return run_ensemble(model, runs=1, rng=rng, progress=progress).runs[0]


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Displayed):
    """Runs of one model that differ only by chance.

    Attributes
    ----------
    world
        The model's settings, with their defaults worked out.
    runs
        The finished runs.
    """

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

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.runs):,} simulated runs of {self.world.name}", self.summary


@checked
def run_ensemble(
    model: Model,
    runs: Runs = 10,
    *,
    rng: Seed = None,
    jobs: int | None = None,
    history: bool = True,
    progress: Progress = None,
) -> Ensemble:
    """Run a model many times. Each run has its own seed, whatever `runs` and `jobs` are.

    Parameters
    ----------
    model
        The settings: a `Komarova` or a `Belpaeme`.
    runs
        How many runs to make.
    rng
        The seed, or a generator.
    jobs
        How many cores to use. The default is all.
    history
        Measure each run over time. Without this it is measured only at its end, which is quicker.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Ensemble
        The runs, with tables of their measures.

    Examples
    --------
    >>> run_ensemble(Komarova(games=1000), runs=3, rng=0).table["run"].tolist()
    [1, 2, 3]
    """
    world = prepare(model)

    def play(task: tuple[int, int], tick: Tick) -> Run:
        number, seed = task
        return _recorded(world.start(seed), tick, f"{world.name} run {number}", history)

    played = _in_parallel(play, numbered_seeds(rng, runs), runs, runs * world.games, jobs, progress)
    return Ensemble(world, tuple(played))


def numbered_seeds(rng: Seed, runs: int) -> list[tuple[int, int]]:
    """Each run's number and seed."""
    return list(enumerate(np.random.default_rng(rng).integers(2**63, size=runs).tolist(), 1))


def _in_parallel(
    work: Callable[[Task, Tick], Outcome],
    tasks: Iterable[Task],
    runs: int,
    games: int,
    jobs: int | None,
    progress: Progress,
) -> list[Outcome]:
    """Do tasks on threads. Each calls a tick with its games, which stops it after Ctrl-C."""
    if on_cluster():  # other machines cannot tick, so whole runs are counted
        options: Any = {"total": runs, "progress": progress, "label": "Runs", "portable": True}
        return list(run_each(lambda task: work(task, lambda _: None), tasks, **options))
    abandoned, advance = threading.Event(), counter(progress, "Games", games)

    def tick(played: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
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


def summarize(table: pd.DataFrame, by: Names = ()) -> pd.DataFrame:
    """Each measure over runs: `measure`, `runs`, `mean`, its 95% t interval, `median` and `sd`.

    Parameters
    ----------
    table
        A row for each run, and a column for each measure.
    by
        One or more columns whose groups are summarised apart.

    Returns
    -------
    DataFrame
        A row for each group and measure.
    """
    from scipy.special import stdtrit

    table = read_table(table)
    by = [find_column(table.columns, name) for name in as_list(by)]
    measures = table.columns.drop(["run", *by, *_CIRCULAR], errors="ignore")
    if text := [name for name in measures if is_string_dtype(table[name])]:
        raise ChromindError(
            f"Column {text[0]!r} is no measure. Group by it with `by=`, or drop it."
        )
    long = table.melt(by, list(measures), var_name="measure").dropna(subset="value")
    groups = long.astype({"value": float}).groupby([*by, "measure"], sort=False, dropna=False)
    stats = groups["value"].agg(runs="count", mean="mean", median="median", sd="std")
    margin = stdtrit(stats["runs"] - 1, 0.975) * stats["sd"] / np.sqrt(stats["runs"])
    stats.insert(2, "ci_low", stats["mean"] - margin)
    stats.insert(3, "ci_high", stats["mean"] + margin)
    return stats.reset_index()


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed):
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

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} simulated runs of {self.model}", self.means


@checked
def sweep(
    model: Model,
    vary: Mapping[str, Sequence[Any]],
    runs: Runs = 10,
    *,
    rng: Seed = None,
    jobs: int | None = None,
    progress: Progress = None,
) -> Sweep:
    """Run every combination of the values in `vary`, such as `{"k_sim": [3, 4, 5]}`.

    Defaults follow each combination. All are checked before any is run, and each gets the seeds
    that `run_ensemble` would give it.

    Parameters
    ----------
    model
        The settings: a `Komarova` or a `Belpaeme`.
    vary
        The values to try for each setting.
    runs
        How many runs to make at each combination.
    rng
        The seed, or a generator.
    jobs
        How many cores to use. The default is all.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Sweep
        The final measures of every run.

    Examples
    --------
    >>> result = sweep(Komarova(games=1000), {"k_sim": [3, 5]}, runs=2, rng=0)
    >>> result.means["optimal_categories"].tolist()
    [8.0, 5.0]
    """
    cells = _combinations(model, vary, runs)

    @lru_cache(maxsize=4)  # worlds can be large, and runs come cell by cell
    def world_of(index: int) -> World:
        where = ", ".join(f"{key} = {as_typed(value)}" for key, value in cells[index].items())
        with blaming(f"With {where}"):
            return prepare(replace(model, **cells[index]))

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
    rows = _in_parallel(play, tasks, runs * len(cells), games, jobs, progress)
    return Sweep(type(model).__name__.lower(), tuple(cells[0]), pd.DataFrame(rows))


def _combinations(model: Model, vary: Mapping[str, Any], runs: int) -> list[dict[str, Any]]:
    """Each different combination of the values, checked and converted as the model does."""
    if not isinstance(vary, Mapping) or not vary or not all(map(as_list, vary.values())):
        raise ChromindError("Give `vary=` a setting with its values, such as agents=2,5,10.")
    grid, settings = {}, [field.name for field in fields(model)]
    for given, values in vary.items():
        if (name := column_key(given)) not in settings:
            raise unknown("setting", given, settings)
        if name in grid:
            raise ChromindError(f"{name} is varied twice. List all its values together.")
        grid[name] = as_list(values)
    if (total := runs * math.prod(map(len, grid.values()))) > MAX_RUNS:
        raise ChromindError(f"There can be {MAX_RUNS:,} runs in all, not {total:,}.")
    cells = {}
    for values in itertools.product(*grid.values()):
        changed = replace(model, **dict(zip(grid, values, strict=True)))
        cell = {name: getattr(changed, name) for name in grid}
        if not all(isinstance(value, Hashable) for value in cell.values()):
            raise ChromindError("To vary lists or tables, give `load_stimuli` of each, or files.")
        cells[tuple(cell.values())] = cell
    return list(cells.values())


def parse_variations(texts: Iterable[str]) -> dict[str, list[str]]:
    """The `vary` of a sweep, from entries like `k_sim=3,4,5` or `context=2..10`."""
    vary: dict[str, list[str]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        values = vary.setdefault(name.strip(), [])
        for value in filter(str.strip, listed.split(",")):
            span = re.fullmatch(r"\s*(\d{1,5})\.\.(\d{1,5})\s*", value)
            values += map(str, range(int(span[1]), int(span[2]) + 1)) if span else [value.strip()]
    return vary
