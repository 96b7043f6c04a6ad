"""The claims of Belpaeme (2001), under the paper's rule and under Chromind's default."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from chromind import naming
from chromind.color import lab_to_lch, parse_color, srgb_to_lab
from chromind.naming import Belpaeme, Ensemble, category_colors
from chromind.papers.charts import plot_bars, plot_learning_curves, plot_maps, plot_runs
from chromind.papers.inputs import Inputs
from chromind.papers.verdicts import (
    AGENTS,
    LACKING,
    NEARLY_ALL,
    TOLERANCE,
    UNSTATED,
    Check,
    Claim,
    close_to,
    exceeds,
    most,
    nearly_all,
)

_RUNS, _SWEEP_RUNS, _YOUNG_RUNS = 10, 3, 40
_SHORT_GAMES = 10_000  # as in the paper's Figure 3
_CATEGORIES = 9.4
_RED, _HAS_TERM = "G2", 0.5  # the chip, and the overlap of a term with the chips round it
_SATURATED = 40  # CIELAB chroma
_WARM_BRIGHT = ("white", "red", "yellow")
_DARK_COOL = ("black", "green", "blue")
_SAME_SPLIT = 0.75  # of the chips: halfway from chance to perfect
_SETTING = (
    "Twenty agents on the survey’s 330 chips, where the paper has over 1,200. It gives no "
    "constants, and ours were tuned for our amended rule."
)
_RULES = {
    "paper": ("under the paper’s rule", "In the paper’s, only the speaker learns from a success."),
    "anchor": (
        "under our amended rule",
        "In that, both players learn from a success, and the hearer links a new word to a "
        "category that it has.",
    ),
}
_AMENDED = f"{_SETTING} That rule is used here."


def _play(inputs: Inputs, runs: int = _RUNS, history: bool = False, **settings: Any) -> Ensemble:
    return naming.run_ensemble(Belpaeme(**settings), runs, rng=inputs.rng, jobs=1, history=history)


def as_published(inputs: Inputs) -> Iterator[Claim]:
    return _main_results(inputs, "paper", _RUNS // 2)  # its many categories are slow to measure


def as_amended(inputs: Inputs) -> Iterator[Claim]:
    return _main_results(inputs, "anchor", _RUNS)


def _main_results(inputs: Inputs, rule: str, runs: int) -> Iterator[Claim]:
    under, how = _RULES[rule]
    shared: dict[str, Any] = {"seeds": runs, "method": f"{_SETTING} {how}"}
    ensemble = _play(inputs, runs, history=True, rule=rule)
    medians = ensemble.table.median()
    told = medians["discriminative_success"]
    yield Claim(
        f"Agents learn to tell the colours of a context apart, {under}.",
        "100%",
        f"{told:.1%}",
        AGENTS,
        [Check("median discriminative success", told, low=NEARLY_ALL, style=".1%")],
        draw=partial(plot_learning_curves, ensemble.history, "discriminative_success", 1),
        **shared,
    )
    understood = medians["communicative_success"]
    yield Claim(
        f"Agents come to share a lexicon, {under}.",
        "Communicative success rises as they agree; no number",
        f"{understood:.1%} of the last games are won",
        AGENTS,
        [Check("median communicative success", understood, low=NEARLY_ALL, style=".1%")],
        draw=partial(plot_learning_curves, ensemble.history, "communicative_success", None),
        **shared,
    )
    curve = ensemble.history.groupby("games")["categories"].mean()
    growth = abs(curve.iloc[-1] / curve.iloc[3 * len(curve) // 4] - 1)
    yield Claim(
        f"The number of categories settles at 9.4 an agent, {under}.",
        "9.4, in a typical run",
        f"{medians['categories']:.1f}, changing by {growth:.0%} over the last quarter of a run",
        AGENTS,
        [
            close_to("median categories", medians["categories"], _CATEGORIES),
            Check("change over the last quarter", growth, high=TOLERANCE, style=".0%"),
        ],
        draw=partial(plot_learning_curves, ensemble.history, "categories", _CATEGORIES),
        **shared,
    )
    talking, silent = (
        _play(inputs, rule=rule, games=_SHORT_GAMES, language=language).table
        for language in (True, False)
    )
    groups = {"guessing games": talking["coherence"], "no language": silent["coherence"]}
    yield Claim(
        f"Language makes the agents’ categories coherent, {under}.",
        "After 10,000 games, coherence is low without language and higher with it",
        "; ".join(
            f"{name} {talking[name].median():.2f} with language and {silent[name].median():.2f} "
            "without"
            for name in ("coherence", "agreement")
        ).capitalize(),
        AGENTS,
        [
            exceeds("language raises coherence", talking["coherence"], silent["coherence"]),
            exceeds("language raises agreement", talking["agreement"], silent["agreement"]),
        ],
        _RUNS,
        f"{shared['method']} Coherence is our reading of the paper’s equation, and agreement is "
        "the adjusted Rand index between agents.",
        draw=partial(plot_runs, groups, "Coherence"),
    )


def pressure(inputs: Inputs) -> Iterator[Claim]:
    def categories(**settings: Any) -> Any:
        return _play(inputs, games=2 * _SHORT_GAMES, **settings).table["categories"]

    usual = categories(context=5, separation=40)
    for claim, label, easier in [
        ("Larger contexts", "2 colours, 40 apart", categories(context=2, separation=40)),
        ("More similar colours", "5 colours, 55 apart", categories(context=5, separation=55)),
    ]:
        yield Claim(
            f"{claim} force agents to make more categories.",
            "More categories",
            f"{easier.median():.1f} with {label}; {usual.median():.1f} with 5 colours, 40 apart",
            AGENTS,
            [exceeds("the harder game gives more", usual, easier)],
            _RUNS,
            _AMENDED,
            draw=partial(plot_runs, {label: easier, "5 colours, 40 apart": usual}, "Categories"),
        )


def environment(inputs: Inputs) -> Iterator[Claim]:
    lab = naming.load_stimuli("wcs").lab
    vivid = naming.stimuli_from_lab("saturated chips", lab[lab_to_lch(lab)[:, 1] >= _SATURATED])
    ensemble = _play(inputs, stimuli=vivid, games=2 * _SHORT_GAMES)
    agents = [agent for run in ensemble.runs for agent in run.agents]
    colors = np.vstack([category_colors(vivid, a.modes)[np.unique(a.modes)] for a in agents])
    chroma = lab_to_lch(srgb_to_lab(colors))[:, 1]
    yield Claim(
        "A world of saturated colours gives only saturated categories.",
        "Only saturated categories",
        f"{np.mean(chroma >= _SATURATED):.0%} of the categories are saturated",
        AGENTS,
        [nearly_all(f"share with a mean chroma of {_SATURATED} or more", chroma >= _SATURATED)],
        _RUNS,
        f"{_AMENDED} Only chips of chroma {_SATURATED} or more are shown, so this is an easy test.",
        draw=partial(plot_runs, {"categories": chroma}, "Mean chroma", {"saturated": _SATURATED}),
    )
    rich = _red_terms(_play(inputs, favor=f"{_RED}=3", games=2 * _SHORT_GAMES))
    even = _red_terms(_play(inputs, favor="", games=2 * _SHORT_GAMES))
    groups = {"three times the red": rich, "an even world": even}
    yield Claim(
        "In a world rich in red, agents all have a word for red.",
        "Likely all",
        f"{np.mean(rich >= _HAS_TERM):.0%} of agents, and {np.mean(even >= _HAS_TERM):.0%} in an "
        "even world",
        AGENTS,
        [nearly_all("share of agents with a word for red", rich >= _HAS_TERM)],
        _RUNS,
        f"{_AMENDED} A word for red is one whose Dice overlap with the red chips is {_HAS_TERM} or "
        "more.",
        draw=partial(plot_runs, groups, "Overlap of the best word with the red chips"),
    )


def first_categories(inputs: Inputs) -> Iterator[Claim]:
    young = _play(inputs, _YOUNG_RUNS, language=False, games=80)
    agents = [agent for run in young.runs for agent in run.agents]
    method = (
        "The paper does not say how agents come to have so few terms. We stop them after about "
        "four discrimination games each, and count categories."
    )
    two = [agent for agent in agents if len(agent.terms) == 2]
    foci = srgb_to_lab(np.array([parse_color(name) for name in (*_WARM_BRIGHT, *_DARK_COOL)]))
    warm = cdist(two[0].stimuli.lab, foci).argmin(axis=1) < len(_WARM_BRIGHT)
    alike = np.array([np.mean(agent.modes == warm) for agent in two])
    matched = np.maximum(alike, 1 - alike) >= _SAME_SPLIT
    yield Claim(
        "Agents with two terms divide warm and bright colours from dark and cool ones.",
        "They do, as human languages do",
        f"{matched.mean():.0%} of {len(two)} agents with two categories do",
        AGENTS,
        [most(f"share that match the split on {_SAME_SPLIT:.0%} of the chips", matched)],
        _YOUNG_RUNS,
        f"{method} A chip is warm or bright if it is nearer to white, red or yellow than to black, "
        "green or blue.",
        draw=partial(plot_maps, {"Two agents": two[:2], "Two more": two[2:4]}),
    )
    few = [agent for agent in agents if 3 <= len(agent.terms) <= 4]
    share = sum(agent.has_term_for(_RED) >= _HAS_TERM for agent in few) / len(few)
    yield Claim(
        "Berlin and Kay’s order does not appear: a third category need not be red.",
        "No preference for red",
        f"{share:.0%} of {len(few)} agents with three or four categories have one for red",
        AGENTS,
        [Check("share with a category for red (people: all)", share, high=0.5, style=".0%")],
        _YOUNG_RUNS,
        f"{method} So few categories are broad, and a broad one seldom counts as red, which "
        "favours the claim.",
        draw=partial(plot_maps, {"Two agents": few[:2], "Two more": few[2:4]}),
    )


def _red_terms(ensemble: Ensemble) -> np.ndarray:
    return np.array([agent.has_term_for(_RED) for run in ensemble.runs for agent in run.agents])


def robustness(inputs: Inputs) -> Iterator[Claim]:
    vary = {"sigma": [8.0, 13.0, 20.0], "decay": [0.95, 0.98, 0.99]}
    sweep = naming.sweep(Belpaeme(), vary, _SWEEP_RUNS, rng=inputs.rng, jobs=1)
    success = sweep.means["communicative_success"]
    bars = {
        f"width {row.sigma:g}, decay {row.decay:g}": row.communicative_success
        for row in sweep.means.itertuples()
    }
    yield Claim(
        "A shared lexicon forms under a wide range of settings.",
        "Stable over a large range",
        f"Communicative success from {success.min():.0%} to {success.max():.0%}",
        AGENTS,
        [most(f"share of settings that reach {NEARLY_ALL:.0%}", success >= NEARLY_ALL)],
        _SWEEP_RUNS,
        f"{_AMENDED} Three widths of unit by three rates of forgetting, round those constants.",
        draw=partial(plot_bars, bars, "Communicative success", style=".0%"),
    )


def beyond_reach(_: Inputs) -> Iterator[Claim]:
    yield Claim(
        "Communicative success dips as the games reach their full complexity.",
        "A rise, a dip and a slow rise",
        "The paper does not say how its games grow harder.",
        UNSTATED,
    )
    yield Claim(
        "Categories also form on the colours of plants and flowers.",
        "300 measured spectra",
        "We lack the spectra. “chromind naming run belpaeme --stimuli FILE” takes any.",
        LACKING,
    )


EXPERIMENTS = (
    as_published,
    as_amended,
    pressure,
    environment,
    first_categories,
    robustness,
    beyond_reach,
)
