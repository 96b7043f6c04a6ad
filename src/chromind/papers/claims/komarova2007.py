"""The claims in the slides of Komarova, Jameson and Narens."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from chromind import naming
from chromind.naming import Ensemble, Komarova, arc_sizes, concentration
from chromind.papers.charts import plot_bars, plot_maps, plot_runs
from chromind.papers.inputs import Inputs
from chromind.papers.verdicts import (
    AGENTS,
    ARITHMETIC,
    NEARLY_ALL,
    UNSTATED,
    Check,
    Claim,
    exactly,
    exceeds,
    most,
)

_RUNS, _SHORT_RUNS, _HOT_RUNS = 20, 200, 20
_NEAR_OPTIMAL = 0.98  # a word for each chip already gets 0.84 of the optimum
_EVEN = 0.15  # sizes' SD over their mean: about one chip in eight
_FREE, _FIXED = 0.5, 0.8  # concentration; 20 free rotations pass 0.5 once in 150 tries
_ALIGNED = 0.5  # chips; boundaries that ignore a hot spot are about 2 from its edges
_ANNEALED = "Ten agents on 40 chips, annealed into the slides’ rule, which is our departure."
_LITERAL = "The slides’ rule, with our choice of ten agents, 8 words and 8 units, on 40 chips."
_SLIDES_RULE: dict[str, Any] = {"words": 8, "units": 8, "anneal": False, "games": 1_500_000}


def _play(inputs: Inputs, runs: int = _RUNS, **settings: Any) -> Ensemble:
    return naming.run_ensemble(Komarova(**settings), runs, rng=inputs.rng, jobs=1, history=False)


def _rings(**ensembles: Ensemble) -> Figure:
    """The first few runs of each ensemble, a row for each."""
    return plot_maps(
        {
            f"The first runs, {label.replace('_', ' ')}": [run.vocabulary for run in each.runs]
            for label, each in ensembles.items()
        }
    )


def _common_and_near_optimal(ensemble: Ensemble) -> tuple[str, str, list[Check]]:
    """What was obtained, what it rests on, and the checks."""
    world: Any = ensemble.world
    namings = (np.eye(world.words)[run.frames[-1]][None] for run in ensemble.runs)
    share = np.median([world.success(each) for each in namings]) / world.optimum.success
    agreement = ensemble.table["agreement"].median()
    checks = [
        Check("median agreement between agents", agreement, low=NEARLY_ALL),
        Check("median share of the optimal success", share, low=_NEAR_OPTIMAL, style=".1%"),
    ]
    return f"Agreement {agreement:.2f}, and {share:.1%} of the optimal success", AGENTS, checks


def optimum(_: Inputs) -> Iterator[Claim]:
    rings = [(chips, k) for chips in (20, 40, 80) for k in range(1, chips // 4 + 1)]
    best: list[Any] = [naming.prepare(Komarova(chips=n, k_sim=k)).optimum for n, k in rings]
    errors = np.array([each.categories - each.analytic_categories for each in best])
    unevenness = np.array([np.ptp(arc_sizes(each.labels)) for each in best])
    method = f"The exact optimum, by dynamic programming, of {len(rings)} rings of 20 to 80 chips."
    close = abs(errors) < 1
    missed = sorted({str(k) for (_, k), near in zip(rings, close, strict=True) if not near})
    yield Claim(
        "The best naming of a ring has n / √(2k(k + 1)) categories.",
        "Proved",
        f"Within one category for {close.sum()} of {len(rings)} rings"
        + (f"; up to {abs(errors).max():.1f} out where k = {', '.join(missed)}" if missed else ""),
        ARITHMETIC,
        [Check("largest gap from the formula", abs(errors).max(), high=1, strict=True)],
        method=f"{method} The formula allows fractions of a chip: at k = 2 it asks for categories "
        "3.46 chips wide, and the best whole width is 4. Only that rounding differs.",
        draw=partial(plot_runs, {"rings": errors}, "Exact optimum less formula", {"published": 0}),
    )
    gaps = {f"by {gap}": count for gap, count in enumerate(np.bincount(unevenness.astype(int)))}
    yield Claim(
        "The best categories are of equal size.",
        "Equal",
        f"They differ by at most {unevenness.max():g} chip",
        ARITHMETIC,
        [Check("chips between the largest and smallest", unevenness.max(), high=1)],
        method=method,
        draw=partial(plot_bars, gaps, "Rings whose categories differ by so many chips"),
    )
    successes = [each.success for each in best]
    yield Claim(
        "No naming wins every game.",
        "Success is always under 1",
        f"At most {max(successes):.3f}",
        ARITHMETIC,
        [Check("highest optimal success", max(successes), high=1, strict=True)],
        method=method,
        draw=partial(plot_runs, {"rings": successes}, "Optimal success", {"every game": 1}),
    )


def small_games(inputs: Inputs) -> Iterator[Claim]:
    rule = {"k_sim": 6, "words": 4, "units": 12, "anneal": False}
    method = "The slides’ rule on 40 chips. They omit k, the words and the units: 6, 4 and 12 here."
    alone = _play(inputs, _SHORT_RUNS, agents=1, games=44_000, **rule)
    four = alone.table["arcs"] == 4
    yield Claim(
        "One agent learns four categories in 44,000 games.",
        "4 categories, in one run",
        f"4 unbroken categories in {four.sum()} of {len(four)} runs",
        AGENTS,
        [most("share of runs with four unbroken categories", four)],
        _SHORT_RUNS,
        method,
        draw=partial(_rings, of_one_agent=alone),
    )
    three = _play(inputs, _SHORT_RUNS, agents=3, games=70_000, **rule)
    yield Claim(
        "Three agents share one naming after 70,000 games.",
        "Three matching solutions, in one run",
        *_common_and_near_optimal(three),
        _SHORT_RUNS,
        method,
        draw=partial(plot_maps, {"The agents of the first run": three.runs[0].agents}),
    )


def even_population(inputs: Inputs) -> Iterator[Claim]:
    literal = _play(inputs, k_sim=5, **_SLIDES_RULE)
    yield Claim(
        "A population converges to a common, nearly optimal naming.",
        "Common and nearly optimal",
        *_common_and_near_optimal(literal),
        _RUNS,
        f"{_LITERAL} k is 5. The rule converges only in a narrow range of units.",
        draw=partial(_rings, with_normal_vision=literal),
    )
    table, best = literal.table, round(naming.analytic_optimum(40, 5)[0])
    tally = {f"{n:g} categories": runs for n, runs in sorted(table["arcs"].value_counts().items())}
    right, spread = table["arcs"] == best, table["size_spread"].median()
    yield Claim(
        "It splits the ring into a predictable number of equal categories.",
        f"{best} equal categories",
        f"{best} in {right.sum()} of {_RUNS} runs; sizes vary by {spread:.0%}",
        AGENTS,
        [
            most("share of runs with the optimal number", right),
            Check("median SD of the sizes over their mean", spread, high=_EVEN, style=".0%"),
        ],
        _RUNS,
        "The same runs, with more words on offer than are needed.",
        draw=partial(plot_bars, tally, "Runs"),
    )
    alike = concentration(table["rotation"])
    yield Claim(
        "The boundaries can lie anywhere round the ring.",
        "Any rotation",
        f"Rotations have concentration {alike:.2f}, where 0 is free and 1 is fixed",
        AGENTS,
        [Check("concentration of the rotations", alike, high=_FREE)],
        _RUNS,
        "The same runs.",
        draw=partial(plot_runs, {"runs": table["rotation"]}, "Rotation, in categories"),
    )


def hot_spot(inputs: Inputs) -> Iterator[Claim]:
    ensemble = _play(inputs, _HOT_RUNS, k_sim=6, hot_spot="yellow:10:2")
    world: Any = ensemble.world
    gap = ensemble.table["hot_edge_gap"].median()
    method = f"{_ANNEALED} k is 2 on ten chips round yellow, and 6 elsewhere."
    yield Claim(
        "A hot spot stops the rotation, by drawing boundaries to its edges.",
        "Boundaries aligned with the hot spot",
        f"Its edges are {gap:.2g} chips from a boundary",
        AGENTS,
        [Check("median chips from an edge to a boundary", gap, high=_ALIGNED)],
        _HOT_RUNS,
        method,
        draw=partial(_rings, with_a_hot_spot_on_yellow=ensemble),
    )
    sizes = np.array([np.bincount(run.frames[-1])[run.frames[-1]] for run in ensemble.runs])
    inside, outside = sizes[:, world.hot].mean(axis=1), sizes[:, ~world.hot].mean(axis=1)
    yield Claim(
        "Categories are smaller inside a hot spot.",
        "Smaller inside",
        f"{inside.mean():.1f} chips inside, and {outside.mean():.1f} outside",
        AGENTS,
        [most("share of runs with smaller categories inside", inside < outside)],
        _HOT_RUNS,
        method,
        draw=partial(plot_runs, {"inside": inside, "outside": outside}, "Chips in a category"),
    )


def dichromats(inputs: Inputs) -> Iterator[Claim]:
    return _with_dichromats(inputs, "under the slides’ rule", _LITERAL, _SLIDES_RULE)


def annealed_dichromats(inputs: Inputs) -> Iterator[Claim]:
    return _with_dichromats(inputs, "with our annealing", _ANNEALED, {})


def _with_dichromats(
    inputs: Inputs, under: str, setting: str, rule: dict[str, Any]
) -> Iterator[Claim]:
    few = _play(inputs, k_sim=6, dichromats=0.2, **rule)
    method = f"{setting} A dichromat takes a chip for its mirror image half the time."
    yield Claim(
        f"With a few dichromats, naming is still coherent and close to optimal, {under}.",
        "Coherent and close to optimal",
        *_common_and_near_optimal(few),
        _RUNS,
        f"{method} Two agents are dichromats, and k = 6. Agreement counts them too, although "
        "they cannot tell red from green.",
        draw=partial(
            plot_runs, {"runs": few.table["agreement"]}, "Agreement", {"limit": NEARLY_ALL}
        ),
    )
    alike, offset = concentration(few.table["rotation"]), few.table["axis_offset"].median()
    yield Claim(
        f"Dichromats fix the boundaries and centre categories on blue and yellow, {under}.",
        "Only one solution",
        f"Concentration {alike:.2f}; blue and yellow are {offset:.0%} of the way to a boundary",
        AGENTS,
        [
            Check("concentration of the rotations", alike, low=_FIXED),
            Check("median offset (50% by chance)", offset, high=0.25, style=".0%"),
        ],
        _RUNS,
        "The same runs.",
        draw=partial(_rings, with_dichromats=few),
    )
    odd = _play(inputs, k_sim=5, dichromats=0.2, **rule)
    lost = odd.table["categories"] < 5
    squashed = ~lost & (odd.table["size_spread"] > _EVEN)
    yield Claim(
        f"Where five categories are best, dichromats remove one or squash them, {under}.",
        "A category is lost, or categories are squashed",
        f"Lost in {lost.sum()} of {_RUNS} runs, and squashed in {squashed.sum()}",
        AGENTS,
        [
            most(
                f"share of runs with under five, or sizes varying over {_EVEN:.0%}", lost | squashed
            )
        ],
        _RUNS,
        f"{method} Two agents are dichromats, and k = 5.",
        draw=partial(_rings, with_dichromats=odd),
    )
    many = _play(inputs, k_sim=5, dichromats=0.6, **rule)
    medians, broken = many.table.median(), many.table.eval("arcs > categories")
    yield Claim(
        f"With too many dichromats, categories break up and agents disagree, {under}.",
        "Incoherent, with much disagreement",
        f"{medians['categories']:g} words in {medians['arcs']:g} pieces; "
        f"agreement {medians['agreement']:.2f}",
        AGENTS,
        [
            most("share of runs with broken categories", broken),
            Check("median agreement", medians["agreement"], high=NEARLY_ALL, strict=True),
        ],
        _RUNS,
        f"{method} Six agents are dichromats, and k = 5.",
        draw=partial(_rings, with_dichromats=many),
    )


def hot_spots_with_dichromats(inputs: Inputs) -> Iterator[Claim]:
    def compare(center: str) -> tuple[Any, Any, dict[str, Any]]:
        normal, mixed = (
            _play(inputs, _HOT_RUNS, k_sim=6, hot_spot=f"{center}:10:2", dichromats=share)
            for share in (0, 0.2)
        )
        method = (
            f"{_ANNEALED} The slides give no sizes, so each hot spot has k = 2 on ten chips. "
            "The outcome depends on that width. Two agents are dichromats."
        )
        draw = partial(_rings, with_normal_vision=normal, with_dichromats=mixed)
        return normal.table, mixed.table, {"seeds": _HOT_RUNS, "method": method, "draw": draw}

    def change(measure: str) -> str:
        return f"{before[measure].mean():.2f} without them and {after[measure].mean():.2f} with"

    before, after, shared = compare("5")
    yield Claim(
        "Dichromats turn and squash the categories of a red-yellow hot spot.",
        "Rotation and squashing",
        f"Offset from the axis {change('axis_offset')}; edge gap {change('hot_edge_gap')}",
        AGENTS,
        [
            exceeds("they turn towards the axis", before["axis_offset"], after["axis_offset"]),
            exceeds("they leave the edges", after["hot_edge_gap"], before["hot_edge_gap"]),
        ],
        **shared,
    )
    before, after, shared = compare("blue")
    yield Claim(
        "Dichromats add categories to a hot spot on blue.",
        "More categories inside",
        f"Categories inside {change('hot_categories')}",
        AGENTS,
        [exceeds("there are more inside", after["hot_categories"], before["hot_categories"])],
        **shared,
    )
    before, after, shared = compare("red")
    shift = (after.median() - before.median()).abs()
    yield Claim(
        "Dichromats leave a hot spot on red as it was.",
        "No change",
        f"Categories inside {change('hot_categories')}; edge gap {change('hot_edge_gap')}",
        AGENTS,
        [
            exactly("change in the median categories inside", np.ceil(shift["hot_categories"]), 0),
            Check("change in the median edge gap", shift["hot_edge_gap"], high=_ALIGNED),
        ],
        **shared,
    )


def beyond_reach(_: Inputs) -> Iterator[Claim]:
    yield Claim(
        "A run with a hot spot ends with five categories after ten million games.",
        "5 categories",
        "The slides give neither k nor the hot spot’s width, and these set the number.",
        UNSTATED,
    )
    yield Claim(
        "The agents’ categories resemble the hue categories of some human societies.",
        "A resemblance",
        "The slides name no society and no measure. “chromind naming score” offers one.",
        UNSTATED,
    )


EXPERIMENTS = (
    optimum,
    small_games,
    even_population,
    hot_spot,
    dichromats,
    annealed_dichromats,
    hot_spots_with_dichromats,
    beyond_reach,
)
