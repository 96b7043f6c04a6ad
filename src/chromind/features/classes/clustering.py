"""Classes of similar rows in a table: of pictures by their features, or of anything else."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.features.batch import Measurement
from chromind.features.classes.columns import (
    as_table,
    categories_in,
    columns_named,
    family_groups,
    measures_in,
    values_in,
    varying,
)
from chromind.io.display import Displayed
from chromind.options import Count, Names, checked
from chromind.parallel import Progress, run_each
from chromind.stats.cluster_quality import (
    LEAST_SILHOUETTE,
    STABLE,
    chance_silhouette,
    silhouette,
    stability,
)
from chromind.stats.twostep import two_step
from chromind.tables import TableOptions, TableSource, read_table

FEWEST_TO_CLASS = 10  # pictures, before a report or the lab sorts them unasked
MAX_CELLS = 100_000_000
MAX_CATEGORIES = 200


@dataclass(frozen=True)
class Solution:
    """One column of classes.

    Attributes
    ----------
    sizes
        Of class 1, 2, ... Classes are in order of the first continuous column's mean.
    differ_most_in
        The column of whose variance the classes explain the largest share.
    unclassed
        How many rows lack a value that is needed.
    silhouette, chance_silhouette, silhouette_to_beat, stability
        See `stats.cluster_quality`. NaN for one class.
    bic, distance_ratios
        What the choice of the number of classes rests on; see `stats.twostep.TwoStep`.
    """

    column: str
    continuous: list[str]
    categorical: list[str]
    sizes: list[int]
    differ_most_in: str
    unclassed: int
    silhouette: float
    chance_silhouette: float
    stability: float
    bic: list[float]
    distance_ratios: list[float]
    silhouette_to_beat: float

    @property
    def verdict(self) -> str:
        """In a word, by chance, stability and Kaufman and Rousseeuw's bands of silhouette."""
        if len(self.sizes) == 1:
            return "one class"
        if not _has_gap(self.silhouette, self.silhouette_to_beat, bool(self.continuous)):
            return "no natural gap"
        if self.stability < STABLE:
            return "unstable"
        return "weak" if self.silhouette <= 0.5 else "fair" if self.silhouette <= 0.7 else "strong"


def _has_gap(observed: float, to_beat: float, any_continuous: bool) -> bool:
    """Categories alone always part cleanly, so they have no chance level to beat."""
    return observed > max(LEAST_SILHOUETTE, to_beat if any_continuous else 0)


@dataclass(frozen=True, repr=False)
class Classes(Displayed):
    """The table with its columns of classes, how each was found, and why any family has none."""

    table: pd.DataFrame
    solutions: list[Solution]
    skipped: dict[str, str]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} rows", self.summary()

    def summary(self) -> pd.DataFrame:
        """A row for each column of classes."""
        return pd.DataFrame(
            {
                "column": solution.column,
                "classes": len(solution.sizes),
                "sizes": abridged(solution.sizes, 8),
                "silhouette": round(solution.silhouette, 2),
                "by_chance": round(solution.chance_silhouette, 2),
                "to_beat": round(solution.silhouette_to_beat, 2),
                "stability": round(solution.stability, 2),
                "verdict": solution.verdict,
                "differ_most_in": solution.differ_most_in,
            }
            for solution in self.solutions
        )


@checked
def cluster(
    table: TableSource | Measurement | np.ndarray,
    columns: Names | None = None,
    categorical: Names | None = (),
    *,
    classes: Count | None = None,
    by_family: bool = False,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
    **reading: Unpack[TableOptions],
) -> Classes:
    """Sort a table's rows into classes by TwoStep clustering.

    Parameters
    ----------
    table
        A path, a frame, an array or the result of `measure`.
    columns
        The continuous columns, as names, patterns or families. The default is every column of
        numbers, but for identifiers and those that are mostly empty.
    categorical
        Columns whose values are categories.
    classes
        How many; by default TwoStep's rule chooses.
    by_family
        Give `class_<family>` for each family of picture features, in place of one `class`.
    rng
        A seed or a NumPy generator, for the first step with more than 2,000 distinct rows.
    jobs
        How many cores to use; all by default.
    progress
        Is told the label, the families done and their total.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    Classes
        The table with each row's class, and the checks on those classes.

    Examples
    --------
    >>> cluster({"size": [1.0, 1.2, 1.1, 8.0, 8.3]}, classes=2).table["class"].tolist()
    [1, 1, 1, 2, 2]
    """
    frame = read_table(as_table(table), **reading)
    categories = categories_in(frame, columns_named(frame, categorical))
    chosen = measures_in(frame) if columns is None else columns_named(frame, columns)
    continuous = [name for name in chosen if name not in categories]
    if len(frame) * len(continuous) > MAX_CELLS:
        raise ChromindError(f"The table has over {MAX_CELLS:,} values. Choose fewer columns.")
    groups = family_groups(continuous) if by_family else {"class": continuous}
    values = values_in(frame, [name for group in groups.values() for name in group])
    values.index = frame.index
    seeds = dict(zip(groups, np.random.default_rng(rng).spawn(len(groups)), strict=True))

    def solve(column: str) -> tuple[pd.arrays.IntegerArray, Solution] | ChromindError:
        try:
            return _solve(column, values[groups[column]], categories, classes, seeds[column])
        except ChromindError as error:
            return error

    labels, solutions, skipped = {}, [], {}
    outcomes = run_each(solve, list(groups), jobs=jobs, progress=progress, label="Clustering")
    for column, outcome in zip(groups, outcomes, strict=True):
        if isinstance(outcome, ChromindError):
            skipped[column] = str(outcome)
        else:
            labels[column] = outcome[0]
            solutions.append(outcome[1])
    if not solutions:
        raise ChromindError(next(iter(skipped.values())))
    kept = frame.rename(columns={name: _unused(name, frame) for name in labels if name in frame})
    return Classes(pd.concat([kept, pd.DataFrame(labels, frame.index)], axis=1), solutions, skipped)


def _unused(name: str, frame: pd.DataFrame) -> str:
    """A new name for a column of the user's that ours would otherwise replace."""
    return _unused(f"{name}_before", frame) if name in frame else name


def _most_telling(points: np.ndarray, labels: np.ndarray) -> int:
    """The column of whose variance the classes explain the largest share."""
    means = pd.DataFrame(points).groupby(labels).mean().to_numpy()
    return int(np.argmax(np.bincount(labels) @ (means - points.mean(axis=0)) ** 2 / points.var(0)))


def _solve(
    column: str,
    numbers: pd.DataFrame,
    categories: pd.DataFrame,
    classes: int | None,
    rng: np.random.Generator,
) -> tuple[pd.arrays.IntegerArray, Solution]:
    numbers = varying(numbers)
    complete = (numbers.notna().all(axis=1) & categories.notna().all(axis=1)).to_numpy()
    if complete.sum() < 3:
        raise ChromindError(
            f"Clustering needs 3 rows without gaps, and there are {complete.sum()}."
        )
    numbers, categories = varying(numbers[complete]), categories[complete]
    categories = categories.loc[:, categories.nunique() > 1]
    if numbers.empty and categories.empty:
        raise ChromindError("No column of numbers varies. Name the columns to cluster on.")
    if categories.nunique().sum() > MAX_CATEGORIES:
        raise ChromindError(
            f"The categorical columns have {categories.nunique().sum():,} categories, and the "
            f"limit is {MAX_CATEGORIES}. Is {categories.nunique().idxmax()!r} an identifier?"
        )
    indicators = np.empty((len(numbers), 0))
    if not categories.empty:
        indicators = pd.get_dummies(categories).to_numpy(float)
    # In the order of their values, the rows give the same sums and draws however they came.
    order = np.lexsort(np.hstack([numbers.to_numpy(float), indicators]).T[::-1])
    numbers, indicators = numbers.iloc[order], indicators[order]
    scores = ((numbers - numbers.mean()) / numbers.std()).to_numpy(float)

    found = two_step(scores, indicators, classes, rng)
    labels = pd.array(np.full(len(complete), None), dtype="Int64")
    labels[np.flatnonzero(complete)[order]] = found.labels + 1
    apart = silhouette(scores, indicators, found.labels)
    chance, to_beat = chance_silhouette(scores, indicators, found.labels.max() + 1, apart)
    owners = [*numbers.columns, *categories.columns.repeat(categories.nunique().astype(int))]
    telling = owners[_most_telling(np.hstack([scores, indicators]), found.labels)]
    return labels, Solution(
        column,
        continuous=list(numbers.columns),
        categorical=list(categories.columns),
        sizes=np.bincount(found.labels).tolist(),
        differ_most_in=str(telling) if found.labels.any() else "",
        unclassed=int((~complete).sum()),
        silhouette=apart,
        chance_silhouette=chance,
        silhouette_to_beat=to_beat,
        stability=stability(
            scores, indicators, found.labels, _has_gap(apart, to_beat, not numbers.empty)
        ),
        bic=found.bic.tolist(),
        distance_ratios=found.distance_ratios.tolist(),
    )
