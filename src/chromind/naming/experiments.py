"""Single runs and seeded ensembles, for any model."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from annotated_types import Interval
from pandas.api.types import is_string_dtype

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming.belpaeme.model import BelpaemeWorld
from chromind.naming.komarova.model import KomarovaWorld
from chromind.naming.population.own import NamingModel, OwnWorld
from chromind.naming.population.simulation import Run, Seed, Simulation, World
from chromind.naming.scoring.nearest import Languages
from chromind.naming.scoring.priors import under_prior
from chromind.naming.scoring.scorer import Scorer
from chromind.naming.settings import Belpaeme, Komarova, Model
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress, counter, on_cluster, run_each
from chromind.tables import find_column, read_table

MAX_RUNS = 100_000

Runs = Annotated[int, Interval(ge=1, le=MAX_RUNS)]
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Tick = Callable[[int], None]
AnyModel = Model | NamingModel
Scoring = Callable[[Simulation], dict[str, float]]

CIRCULAR = ["rotation"]  # angles, which have no arithmetic mean

_SHARES = [
    "success",
    "sampled_success",
    "discriminative_success",
    "communicative_success",
    "coherence",
    "axis_offset",
    "gnid",
    "nearest_gnid",
    "languages_gnid",
    "languages_farther",
]
_AMOUNTS = [
    "share_of_optimum",
    "categories",
    "arcs",
    "size_spread",
    "hot_edge_gap",
    "hot_categories",
    "words",
    "category_variance",
    "synonymy",
    "polysemy",
    "complexity",
    "map_complexity",
    "accuracy",
    "efficiency_loss",
]
_RANGES = dict.fromkeys(_SHARES, (0, 1)) | dict.fromkeys(_AMOUNTS, (0, np.inf))
_RANGES["agreement"] = (-1, 1)


def prepare(model: AnyModel) -> World:
    """Check a model's settings, refusing impossible ones, and work out its defaults.

    Parameters
    ----------
    model
        A `Komarova`, a `Belpaeme`, or a `NamingModel` of your own.

    Returns
    -------
    World
        The stimuli, the graph and the defaults. Its `start` begins a run.

    Examples
    --------
    >>> prepare(Komarova(chips=40, k_sim=5)).optimum
    <Optimum: 5 categories, success 0.8846>
    """
    if isinstance(model, Komarova):
        return KomarovaWorld(model)
    return BelpaemeWorld(model) if isinstance(model, Belpaeme) else OwnWorld(model)


def scoring_for(world: World, score: bool, survey: Languages | None) -> Scoring:
    """What measures a run of this world against the frontier and the languages, if anything."""
    if not score and survey is None:
        return lambda simulation: {}
    scorer = Scorer(under_prior(world.stimuli, None), survey, None)
    return lambda simulation: scorer.of_run(simulation.vocabulary())


@checked
def simulate(
    model: AnyModel,
    *,
    rng: Seed = None,
    score: bool = False,
    survey: Languages | None = None,
    progress: Progress = None,
) -> Run:
    """One run, with its history. To pause, watch or cancel, use `prepare(model).start()`.

    Parameters
    ----------
    model
        A `Komarova`, a `Belpaeme`, or a `NamingModel` of your own.
    rng
        The seed, or a generator.
    score
        Add `complexity`, `accuracy`, `efficiency_loss` and `gnid` to the measures, as in `score`.
    survey
        From `load_survey`, or some of its languages. It adds those scores, `nearest_gnid`, and the
        languages' own `languages_gnid`.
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
    return run_ensemble(model, 1, rng=rng, score=score, survey=survey, progress=progress).runs[0]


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
    model: AnyModel,
    runs: Runs = 10,
    *,
    rng: Seed = None,
    jobs: int | None = None,
    history: bool = True,
    score: bool = False,
    survey: Languages | None = None,
    progress: Progress = None,
) -> Ensemble:
    """Run a model many times. Each run has its own seed, whatever `runs` and `jobs` are.

    Parameters
    ----------
    model
        A `Komarova`, a `Belpaeme`, or a `NamingModel` of your own.
    runs
        How many runs to make.
    rng
        The seed, or a generator.
    jobs
        How many cores to use. The default is all.
    history
        Measure each run over time. Without this it is measured only at its end, which is quicker.
    score
        Add `complexity`, `accuracy`, `efficiency_loss` and `gnid` to the measures, as in `score`.
    survey
        From `load_survey`, or some of its languages. It adds those scores, `nearest_gnid`, and the
        languages' own `languages_gnid`.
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
    scoring = scoring_for(world, score, survey)

    def play(task: tuple[int, int], tick: Tick) -> Run:
        number, seed = task
        return _recorded(world.start(seed), tick, f"{world.name} run {number}", history, scoring)

    played = in_parallel(play, numbered_seeds(rng, runs), runs, runs * world.games, jobs, progress)
    return Ensemble(world, tuple(played))


def numbered_seeds(rng: Seed, runs: int) -> list[tuple[int, int]]:
    """Each run's number and seed."""
    return list(enumerate(np.random.default_rng(rng).integers(2**63, size=runs).tolist(), 1))


def in_parallel(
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


def _recorded(
    simulation: Simulation, tick: Tick, name: str, history: bool, scoring: Scoring
) -> Run:
    moments = []
    for _ in simulation.stages(tick):
        if history or simulation.finished:
            measures, frame = simulation.snapshot()
            moments.append((simulation.played, measures | scoring(simulation), frame))
    return Run(
        measures=moments[-1][1],
        history=pd.DataFrame([{"games": games, **measures} for games, measures, _ in moments]),
        frames=np.array([frame for *_, frame in moments], np.int32),
        vocabulary=simulation.vocabulary(name),
        agents=simulation.agent_vocabularies(),
        unit=simulation.world.unit,
    )


def summarize(table: pd.DataFrame, by: Names = ()) -> pd.DataFrame:
    """Each measure over runs: `measure`, `runs`, `mean`, its 95% t interval, `median` and `sd`.

    The interval of a built-in measure is cut to the values that the measure can have.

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
    measures = table.columns.drop(["run", *by, *CIRCULAR], errors="ignore")
    if text := [name for name in measures if is_string_dtype(table[name])]:
        raise ChromindError(
            f"Column {text[0]!r} is no measure. Group by it with `by=`, or drop it."
        )
    long = table.melt(by, list(measures), var_name="measure").dropna(subset="value")
    groups = long.astype({"value": float}).groupby([*by, "measure"], sort=False, dropna=False)
    stats = groups["value"].agg(runs="count", mean="mean", median="median", sd="std")
    margin = stdtrit(stats["runs"] - 1, 0.975) * stats["sd"] / np.sqrt(stats["runs"])
    anything = (-np.inf, np.inf)
    # A user's own measure may have one of our names, but another range.
    ranges = {
        name: _RANGES[name]
        for name in measures
        if name in _RANGES and table[name].dropna().between(*_RANGES[name]).all()
    }
    names = stats.index.get_level_values("measure")
    least, most = np.reshape([ranges.get(name, anything) for name in names], (-1, 2)).T
    stats.insert(2, "ci_low", np.maximum(stats["mean"] - margin, least))
    stats.insert(3, "ci_high", np.minimum(stats["mean"] + margin, most))
    return stats.reset_index()
