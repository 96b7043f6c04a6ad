"""The claims of Holmes and Zanker (2013). Simulated observers test the method, never the people."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from chromind import evolve, report
from chromind.evolve.genetic import POPULATION
from chromind.evolve.observers import GAZE_BETA
from chromind.evolve.space import distinct
from chromind.papers.charts import plot_bars, plot_beside, plot_runs
from chromind.papers.inputs import Inputs, not_here
from chromind.papers.shapes import shapes_study
from chromind.papers.sources import DWELLS, LIKINGS, SNACKS
from chromind.papers.verdicts import (
    ALPHA,
    ARITHMETIC,
    LACKING,
    OTHER_DATA,
    SIMULATED_PEOPLE,
    STRONG_R,
    Check,
    Claim,
    close_to,
    exactly,
    few_false_alarms,
    most,
)
from chromind.study import (
    ALL_PAIRS,
    Analysis,
    Study,
    analyze_study,
    excess_attention,
    preference_tests,
    read_screens,
    simulate_screens,
)

_PEOPLE, _REPEATS = 6, 4  # the paper's: 12 runs of a condition are four for each shape
_OBSERVERS, _STUDIES, _RUNS = 18, 40, 120
_POWER, _STRONG_GAZE = 0.8, 1.0
_PERFECT_TRACKER = "pointer"  # simulated like gaze, but without a tracker's noise


def _looks(condition: str) -> int:
    space = evolve.shape_space(condition)
    return len(distinct(space.phenotypes(space.survey(space.size, np.random.default_rng(0)))))


def counts(_: Inputs) -> Iterator[Claim]:
    size = evolve.shape_space().size
    yield Claim(
        "Three shapes, seven colours and eight rotations make 168 genotypes.",
        "168",
        str(size),
        ARITHMETIC,
        [exactly("genotypes", size, 168)],
        draw=partial(plot_beside, 168, size, "Genotypes"),
    )
    yield Claim(
        "Symmetry leaves 47 of them that look different.",
        "47",
        str(_looks("D2")),
        ARITHMETIC,
        [exactly("phenotypes", _looks("D2"), 47)],
        method="In each colour: one circle, two squares and eight triangles.",
        draw=partial(plot_beside, 47, _looks("D2"), "Phenotypes"),
    )
    published = {"A1": 3, "A2": 9, "B1": 7, "B2": 21, "C1": 24, "C2": 72}
    looks = {name: _looks(name) for name in published}
    yield Claim(
        "Conditions A1 to C2 have 3, 9, 7, 21, 24 and 72 phenotypes.",
        ", ".join(map(str, published.values())),
        ", ".join(map(str, looks.values())),
        ARITHMETIC,
        [exactly(f"phenotypes in {name}", looks[name], n) for name, n in published.items()],
        method="Conditions with one shape are counted for the triangle. C2 has 72 genotypes, but "
        "turned circles and squares repeat.",
        draw=partial(plot_bars, looks | {"C2 as published": published["C2"]}, "Phenotypes"),
    )
    small, large = (10 * n * (n - 1) for n in (evolve.shape_space("A2").size, size))
    yield Claim(
        "Ten rounds of paired choices would need 720 to 280,560 screens, where a search takes 20.",
        "720 and 280,560",
        f"{small:,} and {large:,}",
        ARITHMETIC,
        [exactly("screens for A2", small, 720), exactly("screens for D2", large, 280_560)],
        method="Each pair is counted in both orders.",
        draw=partial(plot_bars, {"pairs in A2": small, "pairs in D2": large}, "Screens"),
    )


def _simulate(inputs: Inputs, study: Study, people: int) -> Analysis:
    screens = simulate_screens(study, people, rng=inputs.rng, jobs=1)
    return analyze_study(study, screens, rng=inputs.rng)


def group(inputs: Inputs) -> Iterator[Claim]:
    analysis = _simulate(inputs, shapes_study(["A2"], _REPEATS), _OBSERVERS)
    shares = analysis.proportions(["shape"], ["participant", "run", "generation"])
    runs = analysis.counts["runs"]
    by_generation = shares.groupby("generation")["share"].sum() / runs
    first, last = by_generation.iloc[[0, -1]]
    bars = {f"generation {n}": by_generation.loc[n] for n in (1, 2, 4, 6, 8, 10)}
    yield Claim(
        "In mixed populations the named shape grows from a third to 70–80%, short of all.",
        "About 33%, then 70 to 80%",
        f"{first:.0%}, then {last:.0%}",
        SIMULATED_PEOPLE,
        [
            close_to("share in generation 1", first, 1 / 3, ".1%"),
            Check("share in generation 10", last, 0.7, 0.8, ".1%"),
        ],
        runs,
        "Condition A2, with simulated gaze and fixation detection. The pull of the instruction was "
        "chosen to match this figure, so this is a calibration and not a prediction.",
        draw=partial(plot_bars, bars, "Share of the named shape", style=".0%"),
    )


def sample_size(inputs: Inputs) -> Iterator[Claim]:
    study, p = shapes_study(["A2"], _REPEATS, _PERFECT_TRACKER), []
    for _ in range(_STUDIES):
        screens = read_screens(study, simulate_screens(study, _PEOPLE, rng=inputs.rng, jobs=1))
        tests = preference_tests(study, excess_attention(study, screens), inputs.rng)
        p.append(tests.loc[tests["value"] == ALL_PAIRS, "p_adjusted"].item())
    power = float(np.mean(np.array(p) <= ALPHA))
    yield Claim(
        "Six people are too few to settle Kandinsky’s claim.",
        "A much larger sample is needed",
        f"Six people reveal a planted liking for his pairs in {power:.0%} of studies",
        SIMULATED_PEOPLE,
        [Check("power with six people", power, high=_POWER, style=".0%", strict=True)],
        _STUDIES,
        "Studies of condition A2, with a perfect tracker. All observers like his pairs by one SD "
        "of taste, and liking draws their eyes as much as it was measured to for snacks. The paper "
        "names no size of effect, and the verdict turns on ours.",
        draw=partial(plot_runs, {"studies": p}, "Adjusted p for his pairs", {"0.05": ALPHA}),
    )


def _search(space: evolve.Space, observer: evolve.Observer, inputs: Inputs) -> evolve.GeneticSearch:
    search = evolve.GeneticSearch(space, rng=inputs.rng)
    while not search.done:
        search.tell(dwell_ms=observer.look(search.ask().designs).dwell_ms())
    return search


def drift(inputs: Inputs) -> Iterator[Claim]:
    space, tallies = evolve.shape_space("A1"), []
    for _ in range(2 * _RUNS):
        observer = evolve.simulated_observer(space, taste="none", rng=inputs.rng)
        colors = space.encode(_search(space, observer, inputs).population)[:, 1]
        tallies.append(np.bincount(colors, minlength=3))
    top, fired = np.max(tallies, axis=1) / POPULATION, chisquare(tallies, axis=1).pvalue < ALPHA
    unselected = inputs.rng.multinomial(POPULATION, [1 / 3] * 3, len(top)).max(axis=1) / POPULATION
    person, everyone = (
        np.reshape(tallies, (-1, runs, 3)).mean(axis=1).max(axis=1) / POPULATION
        for runs in (_REPEATS, _REPEATS * _PEOPLE)
    )
    groups = {
        "before selection": unselected,
        "generation 10": top,
        f"mean of {_REPEATS} runs": person,
        f"mean of {_REPEATS * _PEOPLE} runs": everyone,
    }
    yield Claim(
        "A final population that departs from equal shares shows a preference.",
        "A third for each colour unless one is preferred",
        f"With no preference, one of three colours ends at {top.mean():.0%}, and a test of equal "
        f"shares fires in {fired.mean():.0%} of runs",
        SIMULATED_PEOPLE,
        [few_false_alarms("share of indifferent runs that fail a chi-square test", fired)],
        len(top),
        "Condition A1, with observers who do not care. The paper reads its shares by eye; the test "
        "stands in for that. Averaging lessens drift: the top colour has "
        f"{person.mean():.0%} in one person’s {_REPEATS} runs, as in Figure 7, and "
        f"{everyone.mean():.0%} in the group’s, as in Figure 3.",
        finding="Drift looks like preference",
        draw=partial(plot_runs, groups, "Share of the commonest colour", {"equal": 1 / 3}, True),
    )


def economy(inputs: Inputs) -> Iterator[Claim]:
    space = evolve.shape_space()
    for beta, gaze in [(GAZE_BETA, "as measured for snacks"), (_STRONG_GAZE, "five times as much")]:
        found, guessed = [], []
        for _ in range(_RUNS):
            observer = evolve.simulated_observer(space, gaze_beta=beta, rng=inputs.rng)
            found.append(observer.judge(_search(space, observer, inputs).favorite()))
            guessed.append(observer.judge(space.decode(space.random(1, inputs.rng))[0]))
        (regret, on_top), (chance, lucky) = np.transpose(found), np.transpose(guessed)
        groups = {"the search": regret, "a guess": chance}
        yield Claim(
            f"Twenty screens find a favourite among 168 designs, if liking draws the eye {gaze}.",
            "Sufficient to explore them, and to identify a person’s preference",
            f"One of the top 5% in {on_top.mean():.0%} of runs; a guess gets {lucky.mean():.0%}",
            SIMULATED_PEOPLE,
            [most("share of runs that end on one of the observer’s top 5%", on_top)],
            _RUNS,
            f"Condition D2, with a perfect tracker. One SD of liking adds {beta:g} to the logit "
            "of dwell. The favourite is the commonest look in generation 10.",
            draw=partial(plot_runs, groups, "Shortfall from the best design, in SD of taste"),
        )


def individuals(inputs: Inputs) -> Iterator[Claim]:
    conditions = ["A1", "A2", "C1", "C2"]
    study = shapes_study(
        conditions, _REPEATS, _PERFECT_TRACKER, shared_sd=0, gaze_beta=_STRONG_GAZE
    )
    analysis = _simulate(inputs, study, 3)
    tests = analysis.tests
    p = tests.loc[tests["family"] == "personal", "p_adjusted"].iloc[-1]
    yield Claim(
        "The method can show that a person’s own pairings are stable across conditions.",
        "Three people’s colours recur in A1, A2, C1 and C2 (Figure 7)",
        f"Planted tastes recur beyond drift (adjusted p = {p:.2g})",
        SIMULATED_PEOPLE,
        [Check("adjusted p that a person’s runs agree", p, high=ALPHA, style=".2g")],
        analysis.counts["runs"],
        "Three observers with stable tastes, a perfect tracker, and eyes that follow liking five "
        "times as much as was measured for snacks.",
        draw=partial(report.plot_consistency, analysis),
    )


def gaze_and_choice(inputs: Inputs) -> Iterator[Claim]:
    claim = "Where people look correlates strongly with what they choose.", "Strong; no number"
    if reason := inputs.lacks(SNACKS):
        yield from not_here(reason, claim)
        return
    trials = inputs.read(SNACKS)

    def with_dwell(own: Any) -> dict[str, float]:
        dwell = own[DWELLS].to_numpy(float)
        others = {
            "choice": np.eye(len(DWELLS))[own["choice"].to_numpy(int)],
            "liking": own[LIKINGS].to_numpy(float),
        }
        return {name: np.corrcoef(dwell.ravel(), x.ravel())[0, 1] for name, x in others.items()}

    r = pd.DataFrame([with_dwell(own) for _, own in trials.groupby("subject")])
    longest = np.mean(trials[DWELLS].to_numpy().argmax(axis=1) == trials["choice"])
    yield Claim(
        *claim,
        f"r = {r['choice'].median():.2f} with the choice, and {r['liking'].median():.2f} with "
        f"rated liking; the item seen longest is chosen in {longest:.0%} of trials",
        OTHER_DATA,
        [Check("median r of dwell with choice", r["choice"].median(), low=STRONG_R, style=".2f")],
        method=f"{len(r)} people who chose among nine snacks (Thomas, Molter and Krajbich, 2021). "
        "They looked until they chose, where the paper allows 1.5 s for plain shapes.",
        draw=partial(plot_runs, dict(r.items()), "Each person’s r with dwell"),
    )


def beyond_reach(_: Inputs) -> Iterator[Claim]:
    for claim, published in [
        ("People link yellow with triangles.", "The one shared link, called weak in the abstract"),
        ("People do not share Kandinsky’s other pairs.", "Red circles and blue squares instead"),
        ("People differ, and each keeps their pairings for weeks.", "Figures 6 and 7"),
        ("Mixed shapes give clearer preferences than one shape.", "A2 against A1, in Figure 3"),
        ("With seven colours, liking spreads over neighbouring hues.", "Figure 4"),
        ("Turning a triangle does not change its colour.", "Figure 5, in three people"),
        ("Salience alone does not explain the results.", "Yellow is far stronger for triangles"),
    ]:
        reason = "We lack the paper’s gaze data. “chromind study” reruns it with new people."
        yield Claim(claim, published, reason, LACKING)


EXPERIMENTS = (
    counts,
    drift,
    group,
    sample_size,
    economy,
    individuals,
    gaze_and_choice,
    beyond_reach,
)
