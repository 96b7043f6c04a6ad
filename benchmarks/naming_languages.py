"""How near the naming models come to real languages, and how scores follow the sample's size.

    python benchmarks/naming_languages.py [search] [sizes]

It needs the World Color Survey in the reference data. A setting is chosen on the languages with odd
numbers, and judged with new seeds on those with even numbers.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from timing import REFERENCE_DATA, print_rows

from chromind import naming
from chromind.color import srgb_to_lab
from chromind.naming.information import capacity_prior

KOMAROVA = naming.Komarova(stimuli="wcs-needs", words=5, units=16)
BELPAEME = naming.Belpaeme(
    stimuli="wcs-needs", agents=40, sigma=15, decay=0.987, novelty=0, turnover=3
)
SEARCHES = (
    (KOMAROVA, {"k_sim": [30, 32, 34], "agents": [4, 12]}),
    (BELPAEME, {"context": [2, 3], "separation": [50, 60, 70]}),
)


def search(survey):
    choosing, judging = survey.languages[::2], survey.languages[1::2]
    limits = naming.language_baseline(choosing)["complexity"].agg(["min", "max"])
    models = {"Komarova": naming.Komarova(stimuli="wcs"), "Belpaeme": naming.Belpaeme()}
    for model, vary in SEARCHES:
        means = naming.sweep(model, vary, 6, rng=0, survey=choosing, jobs=1).means
        means = means[means["complexity"].between(*limits)].sort_values("nearest_gnid")
        best = means.to_dict("records")[0]
        chosen = {name: best[name] for name in vary}
        print(f"{type(model).__name__} {chosen}: {best['nearest_gnid']:.3f} on the choosing half")
        models[f"{type(model).__name__}, chosen"] = replace(model, **chosen)
    # The survey's needs come from all the languages, those that judge included.
    needs = np.mean([capacity_prior(each.probabilities) for each in choosing], axis=0)
    unaided = replace(models["Komarova, chosen"], stimuli=naming.with_prior("wcs", needs))
    models["Komarova, chosen, with the needs of the choosing half"] = unaided
    rows = []
    for name, model in models.items():
        count = 20 if "chosen" in name else 4
        ensemble = naming.run_ensemble(model, count, rng=1, survey=judging, history=False, jobs=1)
        summary = ensemble.summary.set_index("measure")
        held_out = "{mean:.3f} [{ci_low:.3f}, {ci_high:.3f}]".format(**summary.loc["nearest_gnid"])
        to_all = np.mean([naming.nearest_language(r.vocabulary, survey)[1] for r in ensemble.runs])
        rows.append((name, held_out, to_all, *summary["mean"][["complexity", "map_complexity"]]))
    half, everyone = naming.language_baseline(judging), naming.language_baseline(survey)
    ranges = [
        f"{everyone[column].min():.2f} to {everyone[column].max():.2f}"
        for column in ("complexity", "map_complexity")
    ]
    usual = (each["nearest_gnid"].mean() for each in (half, everyone))
    rows.append(("Languages", *usual, *ranges))
    print_rows(("Model", "To the other 55", "To all 110", "Complexity", "Of the map"), rows)


def web_study(rng, answers=81_000, terms=4000):
    """Simulated free naming of random screen colours, with a long tail of rare terms."""
    rgb, ranks = rng.integers(256, size=(answers, 3)), np.arange(terms)
    centers, widths = srgb_to_lab(rng.random((terms, 3))), 10 + 6 / (1 + ranks / 15)
    said = []
    for lab in np.array_split(srgb_to_lab(rgb / 255), 100):
        squares = (lab**2).sum(axis=1)[:, None] - 2 * lab @ centers.T + (centers**2).sum(axis=1)
        chances = ((np.exp(-0.5 * squares / widths**2) + 1e-4) / (ranks + 3) ** 1.6).cumsum(axis=1)
        said += [*(chances > chances[:, -1:] * rng.random((len(lab), 1))).argmax(axis=1)]
    return pd.DataFrame(rgb, columns=list("rgb")).assign(term=[f"t{term}" for term in said])


def sizes(survey):
    rng, answers = np.random.default_rng(0), survey.answers
    real = pd.DataFrame(
        {
            "chip": np.array(survey.chips.labels)[answers["chip"]],
            "term": answers["language"].astype(str) + " " + answers["term"].astype(str),
        }
    )
    numbers = answers["language"].to_numpy()
    studies = {
        "A simulated web study": [web_study(rng)],
        "Ten survey languages as one": [real[numbers % 11 == rest] for rest in (1, 5, 9)],
        "One survey language": [real[numbers == number] for number in range(3, 110, 11)],
    }

    def bits(table):
        [vocabulary] = naming.read_vocabularies(table, grid="wcs")
        quick = {"controls": False, "resamples": 0}
        return [naming.score(vocabulary, correct=c, **quick).table["complexity"][0] for c in (0, 1)]

    rows = []
    for name, tables in studies.items():
        draws = 90 // len(tables)
        whole = np.array([bits(table) for table in tables])
        part = np.array(
            [[bits(t.sample(2500, random_state=rng)) for _ in range(draws)] for t in tables]
        )
        close = (np.abs(part - whole[:, None])[..., 1] <= 0.15).mean()
        pairs = zip(whole.mean(axis=0), part.mean(axis=(0, 1)), strict=True)
        size = f"{np.mean([*map(len, tables)]):,.0f}"
        rows.append((name, size, *(f"{a:.2f}, {b:.2f}" for a, b in pairs), f"{close:.0%}"))
    print_rows(("Bits from all, and from 2,500", "All", "Plain", "Corrected", "Within 0.15"), rows)


if __name__ == "__main__":
    wcs = naming.load_survey(REFERENCE_DATA / "naming")
    for part in (sizes, search):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(wcs)
