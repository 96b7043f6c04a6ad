"""Tests that do not mistake drift for preference.

A search ends on some favourite even if nobody cares, so final populations are not tested. But
designs are placed at random, so for an indifferent person the attention that a design gets beyond
its screen's mean is zero on average, whatever the search did before. That excess is summed over a
run or a person, and the null is simulated by swapping the labels within each such unit.

A prior breaks the symmetry between designs: those that it shows early meet no champion yet, and so
win more. With one, a shared preference is tested on each run's first screen alone, which no
participant's response has shaped.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from chromind.evolve.shapes import KANDINSKY_PAIRS
from chromind.options import checked
from chromind.stats import ALPHA
from chromind.study.search.screens import SCREEN_KEY
from chromind.study.search.study import Study

CELL = ["target", "gene", "value"]
ALL_PAIRS = "all pairs"

_DRAWS = 4000
_TEST_COLUMNS = ["family", "participant", *CELL, "units", "effect", "p", "p_adjusted"]


@checked
def excess_attention(study: Study, screens: pd.DataFrame) -> pd.DataFrame:
    """For each run and gene value that it showed, the summed `excess`, and the run's `screens`.

    Parameters
    ----------
    study
        Where it has a target, only that shape takes part.
    screens
        From `read_screens`. A design has no say on a gene that does not show in it.

    Returns
    -------
    DataFrame
        The attention that each value got beyond its screens' means. With a prior, `comparable`
        is the part that may be compared between people: the first screen's, scaled to the run.
    """
    shown = screens[screens["role"] == "shown"]
    share = shown["dwell_ms"] / shown.groupby(SCREEN_KEY)["dwell_ms"].transform("sum")
    shown = shown.assign(attention=pd.concat([share, shown["chosen"]], axis=1).mean(axis=1))
    shown = shown.dropna(subset="attention")
    shown["screens"] = shown.groupby(["participant", "run"])["screen"].transform("nunique")
    first = shown["screen"] == shown.groupby(["participant", "run"])["screen"].transform("min")
    shown["weight"] = shown["screens"].where(first)
    shown = shown[on_target(study, shown)]
    space, parts = study.space, []
    genotypes = shown[[f"gene_{name}" for name in space.names]].to_numpy()
    for gene, step, alleles in zip(
        space.genes, np.eye(len(space.genes), dtype=int), genotypes.T, strict=True
    ):
        band, names = gene.bands
        shows = (space.phenotypes((genotypes + step) % space.lengths) != genotypes).any(axis=1)
        rows = shown.assign(gene=gene.name, value=np.array(names)[band[alleles]])[shows]
        rows["excess"] = rows["attention"] - rows.groupby(SCREEN_KEY)["attention"].transform("mean")
        rows["comparable"] = rows["excess"] * rows["weight"]
        runs = rows.groupby(["participant", "run", *CELL])
        sums = runs[["excess", "comparable"]].sum(min_count=1)
        parts.append(sums.assign(screens=runs["screens"].first()).reset_index())
    excess = pd.concat(parts, ignore_index=True)
    excess = excess if study.settings.search.has_prior else excess.drop(columns="comparable")
    return excess[excess.groupby(["participant", "run", "gene"])["value"].transform("size") > 1]


def on_target(study: Study, screens: pd.DataFrame) -> np.ndarray:
    """Which rows hold the shape that the instruction named: all, if there is none."""
    if not study.of_shapes:
        return np.ones(len(screens), dtype=bool)
    shapes = np.array(study.space.gene("shape").values)
    return shapes[screens["gene_shape"]] == screens["target"].to_numpy()


def by_person(excess: pd.DataFrame) -> pd.DataFrame:
    """Each person's `excess` for each gene value, as a share of attention on an average screen."""
    runs = excess.drop_duplicates(["participant", "run"])
    screens = runs.groupby(["participant", "target"])["screens"].sum()
    excess = excess.assign(excess=excess.get("comparable", excess["excess"])).dropna(
        subset="excess"
    )
    return (
        (excess.groupby(["participant", *CELL])["excess"].sum() / screens)
        .to_frame("excess")
        .reset_index()
    )


@checked
def preference_tests(
    study: Study, excess: pd.DataFrame, rng: np.random.Generator | int = 0
) -> pd.DataFrame:
    """Every test, one a row. All are one-sided, for more attention than chance.

    `p_adjusted` allows for all the others: by the largest statistic within a `family`, and by
    Bonferroni between families. So if nobody cares, any row is `found` in at most 5% of studies.

    Parameters
    ----------
    study
        The study that the data are from.
    excess
        From `excess_attention`.
    rng
        The seed of the permutations.

    Returns
    -------
    DataFrame
        Each test's `family`, what it is about, its `effect`, `p`, `p_adjusted` and `found`.
    """
    rng = np.random.default_rng(rng)
    people = by_person(excess)
    families = {
        "shared": _shared(people, _in_fewer_runs(study, people), rng),
        "personal": _personal(excess, rng),
    }
    if study.of_shapes:
        families = {"kandinsky": _kandinsky(people, rng)} | families
    tested = [table.assign(family=name) for name, table in families.items() if len(table)]
    tests = pd.concat(tested or [pd.DataFrame()], ignore_index=True).reindex(columns=_TEST_COLUMNS)
    tests["p_adjusted"] = (tests["p_adjusted"] * len(tested)).clip(upper=1)
    return tests.assign(found=tests["p_adjusted"] <= ALPHA)


def _in_fewer_runs(study: Study, people: pd.DataFrame) -> pd.Series:
    """Which rows are of a value that only some conditions have: the colours beyond the three."""
    mixed = len({name[0] in "BD" for name in study.settings.design.conditions}) > 1
    return (people["gene"] == "color") & ~people["value"].isin(KANDINSKY_PAIRS.values()) & mixed


def _shared(people: pd.DataFrame, rarer: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """Do people agree in favouring a value? The person is the unit.

    The `rarer` values vary less, so they swap only with each other. A null that mixed the two
    kinds would have too short a tail.
    """
    cells = people.groupby(CELL, as_index=False).agg(
        units=("excess", "size"), effect=("excess", "mean")
    )
    if people["participant"].nunique() < 2:
        return pd.DataFrame()
    total, squares = _relabeled_sums(people.assign(rarer=rarer), ["participant", "rarer"], 2, rng)
    return _with_p(cells, total / np.sqrt(squares + 1e-12))


def _personal(excess: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Does a person favour the same values from one run to the next? The run is the unit."""
    rows, agreements = [], []
    for participant, own in excess.groupby("participant"):
        if not own.duplicated(CELL).any():
            continue
        total, squares, fourths = _relabeled_sums(own, ["run"], 3, rng)
        products = (total**2 - squares).sum(axis=1)  # of each run with each other one
        agreements.append(products / np.sqrt(2 * (squares**2 - fourths).sum(axis=1).clip(1e-12)))
        rows.append((participant, own["run"].nunique(), agreements[-1][0]))
    if len(rows) > 1:
        agreements.append(np.sum(agreements, axis=0) / len(rows) ** 0.5)
        rows.append((None, sum(row[1] for row in rows), agreements[-1][0]))
    table = pd.DataFrame(rows, columns=["participant", "units", "effect"])
    return _with_p(table, np.transpose(agreements)) if rows else table


def kandinsky_excess(people: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The shapes asked about, and (people, shapes, colours) with their own colours first."""
    shapes = [shape for shape in KANDINSKY_PAIRS if shape in set(people["target"])]
    colors = [KANDINSKY_PAIRS[shape] for shape in dict.fromkeys([*shapes, *KANDINSKY_PAIRS])]
    wide = people[people["gene"] == "color"].pivot(
        index="participant", columns=["target", "value"], values="excess"
    )
    wide = wide.reindex(columns=list(itertools.product(shapes, colors))).fillna(0)
    matrices = wide.to_numpy().reshape(len(wide), len(shapes), len(colors))
    return shapes, matrices - matrices.mean(axis=2, keepdims=True)


def _kandinsky(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Does each shape draw more attention in his colour than in the other two primaries?

    A person's colours are swapped alike for all shapes, and a liking for one colour on every shape
    cancels out of the test of all pairs.
    """
    if people["participant"].nunique() < 2:
        return pd.DataFrame()
    shapes, matrices = kandinsky_excess(people)
    orders = np.array(list(itertools.permutations(range(3))))[:, : len(shapes)]
    pairs = matrices[:, np.arange(len(shapes)), orders]  # (people, orders, shapes)
    pairs = np.concatenate([pairs.mean(axis=2, keepdims=True), pairs], axis=2)
    drawn = rng.integers(len(orders), size=(_DRAWS, len(pairs)))
    drawn[0] = 0
    null = pairs[np.arange(len(pairs)), drawn]
    table = pd.DataFrame(
        {
            "target": [None, *shapes],
            "gene": "color",
            "value": [ALL_PAIRS, *(KANDINSKY_PAIRS[shape] for shape in shapes)],
            "units": len(pairs),
            "effect": null[0].mean(axis=0),
        }
    )
    return _with_p(table, null.sum(axis=1) / np.sqrt((null**2).sum(axis=1) + 1e-12))


def _relabeled_sums(
    excess: pd.DataFrame, unit: list[str], powers: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Sums over units of the excess, of its square, of that one's square, and so on.

    Each is (draws, cells), and draw 0 has the true labels.
    """
    cell = excess.groupby(CELL).ngroup().to_numpy()
    gene, values = excess.groupby(CELL[:2]).ngroup().to_numpy(), excess["excess"].to_numpy()
    sums = np.zeros((powers, cell.max() + 1, _DRAWS))
    units = excess.groupby(unit).ngroup().to_numpy()
    for rows in pd.Series(values).groupby([units, gene]).indices.values():
        swapped = np.tile(values[rows], (_DRAWS, 1))
        rng.permuted(swapped[1:], axis=1, out=swapped[1:])
        power = swapped.T
        for total in sums:
            total[cell[rows]] += power
            power = power * power
    return (total.T for total in sums)


def _with_p(table: pd.DataFrame, statistics: np.ndarray) -> pd.DataFrame:
    """`statistics` is (draws, rows of the table), with the observed ones first."""
    observed = statistics[0] - 1e-9
    return table.assign(
        p=(statistics >= observed).mean(axis=0),
        p_adjusted=(statistics.max(axis=1, keepdims=True) >= observed).mean(axis=0),
    )
