"""Single-trial regression at every channel and time, with a cluster test over people and pictures.

Each person's slope is a weighted sum of their trials, so the mean slope is a sum of one score for
each person and picture. Its variance comes from the scores' sums by person and by picture (Cameron,
Gelbach and Miller, 2011). Flipping the signs of either set of sums gives a null distribution of
clusters (Hemerik, Goeman and Finos, 2020), and the larger of the two p is reported.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.sparse import coo_array, eye_array, kron, triu
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri

from chromind.erp.plan import PlannedRegression
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.statistics.permutation import (
    FEWEST_PEOPLE,
    ClusterResult,
    cluster_table,
    search_space,
)
from chromind.erp.statistics.picture_clusters import (
    crossed_variance,
    normal_deviate,
    sampled_pictures,
)
from chromind.errors import ChromindError, abridged

_THRESHOLD = ndtri(0.975)
_SPARE_TRIALS = 3  # beyond the number of coefficients
_FLIPS_AT_ONCE = 64
_FEW_PICTURES = 0.2  # of those shown; a normally distributed feature is worth a third or more


@dataclass(frozen=True, repr=False, kw_only=True)
class RegressionResult(ClusterResult):
    """A `ClusterResult` whose `factor` is the predictor, and whose `t` is a normal deviate.

    Attributes
    ----------
    covariates
        The columns that were held constant.
    slopes, se
        The mean of people's slopes and its standard error, as channels × times, in µV for each unit
        of the predictor.
    effective_pictures
        How many pictures of equal weight would carry the slope as well. A skewed predictor has few.
    """

    covariates: list[str]
    slopes: pd.DataFrame
    se: pd.DataFrame
    effective_pictures: float

    def table(self) -> pd.DataFrame:
        """A row for each channel and time: `slope_uv`, `se_uv`, `z` and the p of its cluster."""
        maps = {"slope_uv": self.slopes, "se_uv": self.se, "z": self.t, "cluster_p": self.p}
        maps["cluster_p_adjusted"] = self.p_adjusted
        points = pd.MultiIndex.from_product(self.t.axes, names=["channel", "time_ms"])
        return pd.DataFrame({k: np.ravel(map_) for k, map_ in maps.items()}, points).reset_index()


def run_regressions(
    planned: Sequence[PlannedRegression],
    people: Sequence[Participant],
    channels: list[str],
    over_pictures: bool,
    rng: np.random.Generator,
) -> tuple[list[RegressionResult], list[str]]:
    """The regressions that could be run, and what a reader must know about them."""
    results, notes = [], []
    for test in planned:
        about = f"The regression on {test.predictor}"
        weights = {person.name: _slope_weights(person.kept, test) for person in people}
        fitted = [person for person in people if weights[person.name].any()]
        try:
            if len(fitted) < FEWEST_PEOPLE[1]:
                raise ChromindError(
                    f"It needs {FEWEST_PEOPLE[1]} participants in whose trials it varies apart "
                    f"from the covariates, but there are {len(fitted)}."
                )
            results.append(_regression(test, fitted, weights, channels, over_pictures, rng))
        except ChromindError as error:
            notes.append(f"{about} was not run. {error}")
            continue
        if unfitted := [name for name, own in weights.items() if not own.any()]:
            notes.append(f"{about} leaves out {abridged(unfitted)}, for whom it does not vary.")
        used = [test.predictor, *test.covariates]
        if blank := sum(person.kept[used].isna().any(axis=1).sum() for person in fitted):
            notes.append(f"{about} leaves out trials that lack a value: {blank:,}.")
        result = results[-1]
        if result.effective_pictures < _FEW_PICTURES * result.pictures:
            notes.append(
                f"{about} rests on a few extreme pictures, worth about "
                f"{result.effective_pictures:.0f} of the {result.pictures}, so it may miss a real "
                "slope. The predictor's logarithm or ranks would spread the weight."
            )
        if over_pictures and not result.pictures:
            notes.append(
                f"{about} holds for these stimuli alone: the trial table's `file` does not name "
                "a sample of pictures that people shared."
            )
    return results, notes


def _slope_weights(trials: pd.DataFrame, test: PlannedRegression) -> np.ndarray:
    """Columns of the weights that give the least-squares slope, and of the covariates' basis.

    All are zero for a trial that lacks a value, and throughout if there is no slope to find.
    """
    whole = trials[[test.predictor, *test.covariates]].notna().all(axis=1).to_numpy()
    rows, weights = trials[whole], np.zeros((len(trials), 1))
    if len(rows) <= _SPARE_TRIALS:
        return weights
    x = rows[test.predictor].to_numpy(float)
    others = pd.get_dummies(rows[test.covariates].assign(_one=0)).to_numpy(float)
    varying = others[:, np.ptp(others, axis=0) > 0]
    design = np.column_stack([np.ones(len(x)), (varying - varying.mean(0)) / varying.std(0)])
    basis = orth(design, 1e-9)
    apart = x - x.mean() - basis @ (basis.T @ (x - x.mean()))
    if len(x) <= basis.shape[1] + _SPARE_TRIALS or not apart.std() > 1e-6 * np.ptp(x) > 0:
        return weights
    weights = np.zeros((len(trials), 1 + basis.shape[1]))
    weights[whole] = np.column_stack([apart / (apart @ apart), basis])
    return weights


def _regression(
    test: PlannedRegression,
    people: Sequence[Participant],
    weights: dict[str, np.ndarray],
    channels: list[str],
    over_pictures: bool,
    rng: np.random.Generator,
) -> RegressionResult:
    placed, times, adjacency = search_space(people[0], channels, test.window_ms)
    picture = sampled_pictures(people) if over_pictures else None
    ends = np.cumsum([len(person.kept) for person in people])
    codes = np.zeros(ends[-1], int) if picture is None else picture
    by_person = np.zeros((len(people), len(times) * len(placed)))
    by_picture = np.zeros((codes.max() + 1, by_person.shape[1]))
    by_showing, used = np.zeros(by_person.shape[1]), np.zeros(len(by_picture), bool)
    leverage = np.zeros(len(used))
    for index, (person, own) in enumerate(zip(people, np.split(codes, ends[:-1]), strict=True)):
        slope, basis = weights[person.name][:, 0] / len(people), weights[person.name][:, 1:]
        signal = person.coarse_at(placed, times)
        signal -= basis @ (basis.T @ signal)
        scores = coo_array((slope, (own, np.arange(len(own)))), (len(used), len(own))) @ signal
        by_person[index] = scores.sum(axis=0)
        by_picture += scores
        by_showing += (scores**2).sum(axis=0)
        leverage += np.bincount(own, slope**2, len(used)) / (slope @ slope) / len(people)
        used[own[basis.any(axis=1)]] = True

    slopes, samples, effective = by_person.sum(axis=0), [by_person], 1 / float(leverage @ leverage)
    variance, df = len(people) * by_person.var(axis=0, ddof=1), np.array(len(people) - 1)
    if picture is not None:
        samples.append(by_picture[used])
        # A few extreme pictures may carry the slope. As in Bell and McCaffrey (2002), their
        # residuals are enlarged, and they leave fewer degrees of freedom.
        residuals = by_picture - np.outer(leverage, slopes)
        of_pictures = (1 / np.maximum(1 - leverage, 1e-9)) @ residuals**2
        df_pictures = max(effective - 1, 1)
        variance, df = crossed_variance(variance, df, of_pictures, df_pictures, by_showing)
    z = normal_deviate(slopes, variance, df)
    edges = neighbors(adjacency, len(times))
    labels, masses = clusters_of(z, edges)
    nulls = [_null_masses(sums, edges, test.permutations, rng) for sums in samples]
    beyond = np.max([(null >= np.abs(masses)[:, None] - 1e-9).sum(1) for null in nulls], axis=0)
    shape = (len(times), len(placed))
    members = [np.nonzero(labels.reshape(shape) == label) for label in range(len(masses))]
    p_values = (1 + beyond) / test.permutations
    clusters, p = cluster_table(z.reshape(shape), members, p_values, placed, times)
    t, slope_map, se = (
        pd.DataFrame(x.reshape(shape).T, placed, times) for x in (z, slopes, np.sqrt(variance))
    )
    return RegressionResult(
        test.predictor,
        f"slope on {test.predictor}"
        + f", given {', '.join(test.covariates)}" * bool(test.covariates),
        len(people),
        test.permutations,
        clusters,
        t,
        p,
        pictures=0 if picture is None else int(used.sum()),
        covariates=test.covariates,
        slopes=slope_map,
        se=se,
        effective_pictures=effective,
    )


def neighbors(adjacency: Any, n_times: int) -> np.ndarray:
    """Two rows that pair each point of times × channels with a neighbour in either."""
    in_time = kron(eye_array(n_times, k=1 if n_times > 1 else 0), eye_array(adjacency.shape[0]))
    return np.array((in_time + kron(eye_array(n_times), triu(adjacency, 1))).nonzero())


def clusters_of(z: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, or -1, and each cluster's sum.

    These are MNE's clusters. Its tests cannot take one map's clusters to another's null.
    """
    side = (z > _THRESHOLD).astype(np.int8) - (z < -_THRESHOLD)
    inside, labels = np.flatnonzero(side), np.full(len(z), -1)
    labels[inside] = np.arange(len(inside))
    linked = labels[edges[:, side[edges[0]] * side[edges[1]] > 0]]
    graph = coo_array((np.ones(linked.shape[1]), tuple(linked)), (len(inside), len(inside)))
    labels[inside] = connected_components(graph, directed=False)[1]
    return labels, np.bincount(labels[inside], z[inside])


def _null_masses(
    sums: np.ndarray, edges: np.ndarray, permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """The largest cluster under each random flipping of the rows' signs."""
    n, squares, largest = len(sums), (sums**2).sum(axis=0), []
    flips = rng.choice([-1.0, 1.0], (permutations - 1, n))
    for some in np.array_split(flips, 1 + permutations // _FLIPS_AT_ONCE):
        totals = some @ sums
        maps = normal_deviate(totals, (n * squares - totals**2).clip(0) / (n - 1), n - 1)
        largest += [np.abs(clusters_of(z, edges)[1]).max(initial=0) for z in maps]
    return np.array(largest)
