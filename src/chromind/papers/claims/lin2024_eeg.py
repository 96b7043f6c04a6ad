"""What can be checked of the EEG results of Lin et al. (2024) without their recordings."""

import importlib.util
import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import resources

import numpy as np
import pandas as pd
from scipy.stats import f as f_distribution

from chromind import erp, report
from chromind.papers.charts import plot_bars
from chromind.papers.inputs import Inputs, not_here
from chromind.papers.verdicts import (
    ALPHA,
    ARITHMETIC,
    LACKING,
    SIMULATED_PEOPLE,
    Check,
    Claim,
    exactly,
    few_false_alarms,
)
from chromind.stats import adjust_p, repeated_anova

_PEOPLE, _CHANNELS = 12, 60
_STUDIES, _NEIGHBOR_R = 400, 0.9
_LAST_DIGIT = 0.001


def printed_tests(_: Inputs) -> Iterator[Claim]:
    # Section 3's tests. `p` is empty where the paper says only that it is under .01.
    with (resources.files(__package__) / "lin2024_tests.csv").open(encoding="utf-8") as file:
        tests = pd.read_csv(file)
    tests["ours"] = f_distribution.sf(tests["F"], tests["df1"], tests["df2"])
    error = (tests["ours"] - tests["p"]).abs()
    wrong = tests[error.gt(_LAST_DIGIT) | (tests["p"].isna() & tests["ours"].ge(0.01))]
    slips = "".join(
        f"; F = {row.F} in section {row.section} gives {row.ours:.4f}, not {row.p}"
        for row in wrong.itertuples()
    )
    tally = {"follow": len(tests) - len(wrong), "do not": len(wrong)}
    yield Claim(
        "The p values follow from their F ratios and degrees of freedom.",
        f"{len(tests)} tests",
        f"{len(tests) - len(wrong)} do{slips}",
        ARITHMETIC,
        [exactly(f"tests more than {_LAST_DIGIT} out", len(wrong), 0)],
        method=f"{tests.duplicated('F').sum()} F ratios are printed twice, for the Gabor mean and "
        "for the diagonal GLCM, although the windows differ.",
        draw=partial(plot_bars, tally, "Printed p values"),
    )
    tests = tests[tests["effect"] == "channel"]
    epsilon = (_PEOPLE - 1) / (_CHANNELS - 1)
    corrected = f_distribution.sf(tests["F"], epsilon * tests["df1"], epsilon * tests["df2"])
    left = int((corrected < ALPHA).sum())
    groups = dict(zip(tests["contrast"], corrected, strict=True))
    yield Claim(
        "All twelve interactions with channel are significant.",
        "12 of 12, uncorrected",
        f"At most {left} of the {len(tests)} interactions with channel survive the "
        "Greenhouse-Geisser correction",
        ARITHMETIC,
        [exactly("interactions with a corrected p under .05", left, len(tests))],
        method="With 12 people and 60 channels the estimate of epsilon cannot exceed 11/59, so "
        "this is the best case. That correction errs on the cautious side.",
        finding="Sphericity is not corrected",
        draw=partial(plot_bars, groups, "Corrected p at the best epsilon", {".05": ALPHA}, ".3f"),
    )


def sphericity(inputs: Inputs) -> Iterator[Claim]:
    cells = itertools.product(range(_PEOPLE), range(_CHANNELS), ["genuine", "fake"])
    design = pd.DataFrame(cells, columns=["person", "channel", "context"])
    steps = np.abs(np.subtract.outer(range(_CHANNELS), range(_CHANNELS)))
    mixing, rows = np.linalg.cholesky(_NEIGHBOR_R**steps), []
    for _ in range(_STUDIES):
        table = design.assign(uv=(mixing @ inputs.rng.normal(size=(_PEOPLE, _CHANNELS, 2))).ravel())
        anova = repeated_anova(table, subject="person", value="uv", within=["channel", "context"])
        rows.append(anova.effects.set_index("effect").loc["channel:context"])
    tests = pd.DataFrame(rows)
    fired, corrected = tests["p_uncorrected"] < ALPHA, tests["p"] < ALPHA
    rates = {"as in the paper": fired.mean(), "Greenhouse-Geisser": corrected.mean()}
    yield Claim(
        "The test of channel by context, on 59 and 649 degrees of freedom, has a 5% error rate.",
        "p under .05 is taken as significant",
        f"The uncorrected test fires in {fired.mean():.0%} of studies with no effect, and the "
        f"corrected one in {corrected.mean():.0%}",
        SIMULATED_PEOPLE,
        [few_false_alarms("share of null studies with p under .05", fired)],
        _STUDIES,
        f"Twelve people and 60 channels of pure noise, with r = {_NEIGHBOR_R} between neighbours.",
        finding="Uncorrected tests fire on noise",
        draw=partial(plot_bars, rates, "Null studies with p under .05", {"5%": ALPHA}, ".1%"),
    )


def planted_effects(inputs: Inputs) -> Iterator[Claim]:
    claim = "The paper’s processing can find effects in its windows and channels."
    published = "Effects of context, composition and tone, among others"
    if not importlib.util.find_spec("mne"):
        yield from not_here("Needs the extra eeg, which brings MNE.", (claim, published))
        return
    with tempfile.TemporaryDirectory() as folder:
        study = erp.simulate_study(folder, rate_hz=125, jobs=1, rng=inputs.rng)
        result = erp.run_analysis(study, jobs=1, rng=inputs.rng)
    summary = result.summary
    planted = summary["contrast"].isin(["context", "composition", "tone"])
    found = adjust_p(summary["by_person_p"]) < ALPHA  # the paper tests over people alone
    yield Claim(
        claim,
        published,
        f"{found[planted].sum()} of {planted.sum()} planted effects are found, and "
        f"{found[~planted].sum()} of {(~planted).sum()} that were not planted",
        SIMULATED_PEOPLE,
        [
            exactly("planted effects found", found[planted].sum(), 3),
            Check("other effects found", found[~planted].sum(), high=0),
        ],
        1,
        "Simulated recordings of the paper’s 16 people and 240 trials, with blinks, and effects of "
        "2 µV. This tests the procedure, and says nothing of real brains.",
        draw=partial(report.plot_waveforms, result, result.contrasts[0]),
    )


def beyond_reach(_: Inputs) -> Iterator[Claim]:
    for claim, published in [
        ("Pictures called genuine are rated higher.", "3.081 against 2.890; p = .036"),
        ("The genuine context gives a more negative prefrontal wave.", "200–1000 ms at Fpz"),
        ("Composition changes the early parietal wave.", "50–120 ms at Pz and POz"),
        ("Tone changes the occipital wave.", "200–300 ms at Oz"),
        ("Gabor mean, variance and energy change the posterior wave.", "70–130 and 200–300 ms"),
        (
            "Horizontal and diagonal GLCM change the occipital wave.",
            "500–1000 ms; 70–140 and 300–1000 ms",
        ),
        ("LBP changes the frontal wave.", "300–1000 ms at Fpz, Fp1, AF3 and F5"),
        (
            "Global features are processed before local ones.",
            "Composition from 50 ms; LBP from 300",
        ),
        ("Adding EEG and context improves the SVM.", "Accuracy 0.769 against 0.687; AUC 0.742"),
    ]:
        reason = "We lack the paper’s pictures, ratings and recordings."
        yield Claim(claim, published, reason, LACKING)
