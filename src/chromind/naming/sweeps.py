"""Ensembles at every combination of some settings."""

import itertools
import math
import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, cast

import pandas as pd

from chromind.errors import ChromindError, blaming, unknown
from chromind.io.display import Displayed
from chromind.io.keys import as_typed, column_key
from chromind.naming.experiments import (
    CIRCULAR,
    MAX_RUNS,
    AnyModel,
    Runs,
    Scoring,
    Tick,
    in_parallel,
    numbered_seeds,
    prepare,
    scoring_for,
    summarize,
)
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.population.simulation import Seed, World
from chromind.naming.scoring.nearest import Languages
from chromind.options import as_list, checked
from chromind.parallel import Progress


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed):
    """Ensembles at every combination of some settings.

    Attributes
    ----------
    table
        A row for each run: the varied settings, `run`, its final measures, and any optimum.
    vocabularies
        The vocabulary that each run ended with, in the table's order, if they were kept.
    """

    model: str
    varied: tuple[str, ...]
    table: pd.DataFrame
    vocabularies: tuple[Vocabulary, ...] = ()

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each combination and measure; see `summarize`."""
        return summarize(self.table, self.varied)

    @property
    def means(self) -> pd.DataFrame:
        """A row for each combination, with a column for each measure's mean."""
        measures = self.table.drop(columns=["run", *CIRCULAR], errors="ignore")
        return measures.groupby(list(self.varied), sort=False, dropna=False).mean().reset_index()

    def naming_table(self) -> pd.DataFrame:
        """Every run's vocabulary, as one naming table. Each is named for its settings and run."""
        if not self.vocabularies:
            raise ChromindError("This sweep kept no vocabularies. Run it with `vocabularies=True`.")
        return pd.concat([each.to_table() for each in self.vocabularies], ignore_index=True)

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} simulated runs of {self.model}", self.means


@checked
def sweep(
    model: AnyModel,
    vary: Mapping[str, Sequence[Any]],
    runs: Runs = 10,
    *,
    rng: Seed = None,
    jobs: int | None = None,
    vocabularies: bool = True,
    score: bool = False,
    survey: Languages | None = None,
    progress: Progress = None,
) -> Sweep:
    """Run every combination of the values in `vary`, such as `{"k_sim": [3, 4, 5]}`.

    Defaults follow each combination. All are checked before any is run, and each gets the seeds
    that `run_ensemble` would give it.

    Parameters
    ----------
    model
        A `Komarova`, a `Belpaeme`, or a `NamingModel` of your own.
    vary
        The values to try for each setting.
    runs
        How many runs to make at each combination.
    rng
        The seed, or a generator.
    jobs
        How many cores to use. The default is all.
    vocabularies
        Keep each run's vocabulary.
    score
        Add `complexity`, `accuracy`, `efficiency_loss` and `gnid` to the measures, as in `score`.
    survey
        From `load_survey`, or some of its languages. It adds those scores, `nearest_gnid`, and the
        languages' own `languages_gnid`.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Sweep
        The final measures of every run.

    Examples
    --------
    >>> from chromind.naming import Komarova
    >>> result = sweep(Komarova(games=1000), {"k_sim": [3, 5]}, runs=2, rng=0)
    >>> result.means["optimal_categories"].tolist()
    [8.0, 5.0]
    """
    if not is_dataclass(model) or isinstance(model, type):
        prepare(model)  # says what a model is
    cells = _combinations(model, vary, runs)
    titles = [", ".join(f"{key} = {as_typed(v)}" for key, v in cell.items()) for cell in cells]

    @lru_cache(maxsize=4)  # worlds can be large, and runs come cell by cell
    def world_of(index: int) -> World:
        with blaming(f"With {titles[index]}"):
            return prepare(replace(cast("Any", model), **cells[index]))

    def tasks() -> Iterator[tuple[int, World, Scoring, int, int]]:
        for index in range(len(cells)):
            scoring = scoring_for(world_of(index), score, survey)
            yield from ((index, world_of(index), scoring, *seed) for seed in seeds)

    def play(task: tuple[int, World, Scoring, int, int], tick: Tick) -> tuple[dict, list]:
        index, world, scoring, number, seed = task
        simulation = world.start(seed)
        for games in simulation.steps():
            tick(games)
        row = {**cells[index], "run": number, **simulation.snapshot()[0], **scoring(simulation)}
        if best := world.optimum:
            row |= {"optimal_categories": best.categories, "optimal_success": best.success}
        name = f"{world.name} run {number}, {titles[index]}"
        return row, [simulation.vocabulary(name)] if vocabularies else []

    games = runs * sum(world_of(index).games for index in range(len(cells)))
    name, seeds = world_of(len(cells) - 1).name, numbered_seeds(rng, runs)
    played = in_parallel(play, tasks(), runs * len(cells), games, jobs, progress)
    table = pd.DataFrame([row for row, _ in played])
    return Sweep(name, tuple(cells[0]), table, tuple(each for _, kept in played for each in kept))


def _combinations(model: Any, vary: Mapping[str, Any], runs: int) -> list[dict[str, Any]]:
    """Each different combination of the values, checked and converted as the model does."""
    if not isinstance(vary, Mapping) or not vary or not all(map(as_list, vary.values())):
        raise ChromindError("Give `vary=` a setting with its values, such as agents=2,5,10.")
    grid, settings = {}, {column_key(field.name): field.name for field in fields(model)}
    for given, values in vary.items():
        name = given if given in settings.values() else settings.get(column_key(given))
        if name is None:
            raise unknown("setting", given, settings.values())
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
