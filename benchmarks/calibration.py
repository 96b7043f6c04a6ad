"""How often each default test finds an effect: where there is none, and where one is planted.

python benchmarks/calibration.py [--scale 0.2] [--jobs 2] [CHECK ...]

To add a test, write a function under `@check` that simulates one study and says which verdicts
fired. tests/test_calibration.py runs the first few seeds of each. A row in brackets is no default:
it is the model that made the data, or a method that the default replaced.
"""

import argparse
from typing import NamedTuple

import calibration_data as simulated
import numpy as np
import pandas as pd
from calibration_data import CLASSES
from scipy.special import ndtr
from timing import print_rows

from chromind import erp, features, palette, predict, stats, study
from chromind.parallel import run_each
from chromind.stats import ALPHA
from chromind.study.questions.settings import Question

CHECKS = {}
TRUE_MODEL = (
    "rating ~ class_tone * context + (1 + class_tone + context | participant)"
    " + (1 + context | file)"
)


class Check(NamedTuple):
    run: object
    effect: float
    studies: int  # of nulls; a third as many, up to 200, have the effect
    quick: int  # in CI


def check(effect, studies, quick):
    return lambda run: CHECKS.setdefault(run.__name__, Check(run, effect, studies, quick))


def p_values(table, column="p"):
    return table.set_index("effect")[column]


@check(effect=0.6, studies=300, quick=12)
def rating_study(rng, effect):
    trials = simulated.ratings(rng, effect)
    tests = study.rating_tests(trials, CLASSES, groups=2).effects
    p, by_person = p_values(tests), p_values(tests, "by_person_p")
    return {
        "`study report`: the cue": p["context"] < ALPHA,
        "(a class of pictures, by person)": by_person["class_tone"] < ALPHA,
        "`study report`: a class with three levels": not effect and p["class_lbp"] < ALPHA,
        "`study report`: any verdict on ratings": (tests["p_adjusted"] < ALPHA).any(),
    }


@check(effect=0.6, studies=2000, quick=20)
def picture_class(rng, effect):
    """The report's model of one column of classes alone, which is quick enough to run often."""
    trials = simulated.ratings(rng, effect)
    p = p_values(
        stats.crossed_model(trials, value="rating", factors=["context", "class_tone"]).effects
    )
    return {
        "`study report`: a class of pictures": p["class_tone"] < ALPHA,
        "`study report`: cue × class": not effect and p["context:class_tone"] < ALPHA,
    }


@check(effect=0.9, studies=200, quick=8)
def answers(rng, effect):
    trials = simulated.ratings(rng, pictures=20)
    person = trials["participant"]
    trials["expert"] = np.where(person < 10, "yes", "no")
    trials["age"] = rng.integers(18, 60, 30)[person]
    trials["rating"] += effect * (person < 10)
    asked = [
        Question(name="expert", text="Are you an expert?", kind="choice", options=["no", "yes"]),
        Question(name="age", text="How old are you?", kind="number"),
    ]
    tests = study.rating_tests(trials, factors=asked, by_person=False).effects
    return {
        "`study report`: an answer to a question": p_values(tests)["expert"] < ALPHA,
        "`study report`: any verdict, with questions": (tests["p_adjusted"] < ALPHA).any(),
    }


@check(effect=0.6, studies=300, quick=12)
def mixed_formula(rng, effect):
    trials = simulated.ratings(rng, effect).astype({"context": bool})
    trials = trials[["participant", "file", "context", "class_tone", "rating"]]
    tests = stats.mixed_model(trials, TRUE_MODEL).effects
    true = p_values(stats.mixed_model(trials, TRUE_MODEL, simplify=False).effects)
    return {
        "`mixed`: a class of pictures": p_values(tests)["class_tone"] < ALPHA,
        "(the right model for the class)": true["class_tone"] < ALPHA,
        "`mixed`: the cue": p_values(tests)["context"] < ALPHA,
        "(the right model for the cue)": true["context"] < ALPHA,
        "`mixed`: any effect, by Holm's p": (tests["p_holm"] < ALPHA).any(),
    }


@check(effect=1.2, studies=500, quick=20)
def small_anova(rng, effect):
    trials = simulated.ratings(rng, effect, people=10, pictures=16)
    roles = {"subject": "participant", "value": "rating", "within": ["context", "class_tone"]}
    tests = stats.repeated_anova(trials, **roles, drop_incomplete=True, pool="group").mixed.effects
    return {
        "`anova`, 10 people and 16 pictures: a class": p_values(tests)["class_tone"] < ALPHA,
        "`anova`, the same: the cue": p_values(tests)["context"] < ALPHA,
        "`anova`, the same: any effect, by Holm's p": (tests["p_holm"] < ALPHA).any(),
    }


@check(effect=1.5, studies=1000, quick=40)
def channel_anova(rng, effect):
    roles = {"subject": "who", "value": "uv", "within": ["channel", "cue"], "between": "group"}
    p = p_values(stats.repeated_anova(simulated.amplitudes(rng, effect), **roles).effects)
    return {
        "`anova` of 30 channels: channel × cue": p["channel:cue"] < ALPHA,
        "`anova` of 30 channels: any effect, by Holm's p": (stats.adjust_p(p) < ALPHA).any(),
    }


@check(effect=2.5, studies=150, quick=4)
def eeg_study(rng, effect):
    result = erp.run_analysis(simulated.eeg(rng, effect), jobs=1, rng=rng)
    tests = result.summary.set_index("contrast")
    by_class, by_cue = ((test.clusters["p"] < ALPHA).any() for test in result.cluster_tests)
    return {
        "`erp`: a class contrast": tests["p"]["class_tone"] < ALPHA,
        "(the same contrast, by person)": tests["by_person_p"]["class_tone"] < ALPHA,
        "`erp`: the context contrast": not effect and tests["p"]["context"] < ALPHA,
        "`erp`: any contrast, adjusted": (tests["p_adjusted"] < ALPHA).any(),
        "`erp`: any verdict": (result.verdicts["p_adjusted"] < ALPHA).any(),
        "`erp`: a cluster test of a class": by_class,
        "`erp`: a cluster test of the context": not effect and by_cue,
    }


@check(effect=6, studies=100, quick=3)
def eeg_groups(rng, effect):
    settings = simulated.eeg(rng, effect, pictures=8, owner="expert")
    settings["contrast"] = settings["contrast"][0] | {"factors": ["expert"]}
    settings["cluster_test"] = {"factor": "expert", "permutations": 200}
    result = erp.run_analysis(settings, jobs=1, rng=rng)
    return {
        "`erp`: a contrast between groups": result.summary["p"][0] < ALPHA,
        "`erp`: a cluster test between groups": (
            result.cluster_tests[0].clusters["p"] < ALPHA
        ).any(),
    }


@check(effect=1.5, studies=200, quick=3)
def eeg_measures(rng, effect):
    settings = simulated.with_predictors(rng, simulated.eeg(rng), effect)
    found = {}
    for generalize in ("both", "people"):
        settings["statistics"] = {"generalize": generalize}
        result = erp.run_analysis(settings, jobs=1, rng=rng)
        found[generalize] = [(test.clusters["p"] < ALPHA).any() for test in result.regressions]
        found[generalize].append((result.contrasts[0].latencies["p"] < ALPHA).any())
    return {
        "`erp`: a regression on a feature": found["both"][0],
        "(the same feature, by person)": found["people"][0],
        "`erp`: a regression on the rating": found["both"][1],
        "(the same rating, by person)": found["people"][1],
        "`erp`: a latency shift between classes": found["both"][2],
        "(the same shift, by person)": found["people"][2],
    }


@check(effect=1, studies=60, quick=2)
def search(rng, effect):
    plan = simulated.search_study(effect)
    screens = study.read_screens(plan, study.simulate_screens(plan, 8, rng=rng, jobs=1))
    tests = study.preference_tests(plan, study.excess_attention(plan, screens), rng)
    return {"`study report`: any verdict on a search": tests["found"].any()}


@check(effect=0.5, studies=200, quick=3)
def prediction(rng, effect):
    tables = simulated.features_and_eeg(rng, effect)
    fit = predict.fit(tables, compare=True, importance=True, folds=5, rng=rng, jobs=1)
    gains = fit.comparison.query("model.str.contains('subject')")
    blank = fit.importance.query("family == 'composition'")
    return {
        "`predict fit --compare`: a gain from EEG": (gains["gain_low"] > 0).any(),
        "`predict fit --report`: a family matters": (blank["low"] > 0).any(),
    }


@check(effect=1, studies=400, quick=20)
def palette_training(rng, effect):
    colors = rng.integers(256, size=(30, 3))
    person, word, color = np.indices((6, 3, 30)).reshape(3, -1)
    rating = rng.normal(size=6)[person] + rng.normal(size=(3, 30))[word, color]
    rating += rng.normal(size=len(word)) + effect * colors[color, word] / 60
    table = {
        "participant": person,
        "color": [f"#{bytes(rgb).hex()}" for rgb in colors[color].tolist()],
        "word": np.array(["warm", "fresh", "calm"])[word],
        "rating": rating,
    }
    return {
        "`palette train`: the model beats chance": palette.train_from_table(
            table, rng=rng
        ).beats_chance
    }


@check(effect=0.5, studies=600, quick=4)
def feature_effects(rng, effect):
    trials, table, new = simulated.many_features(rng, effect)
    fit = predict.fit([trials, table], folds=5, rng=rng, jobs=1)
    first = fit.correlations.set_index("feature").loc["x0"]
    scored = predict.apply(fit.model, new.drop(columns="mean")).table
    missed = ~new["mean"].between(scored["low"], scored["high"])
    return {
        "`predict fit`: one feature's correlation": first["p"] < ALPHA,
        "`predict fit`: any of 20 features, by FDR": (fit.correlations["p_fdr"] < ALPHA).any(),
        "`predict fit`: any term in the small model": len(fit.effects) > 0,
        "`predict apply`: an interval misses": not effect and missed[0],
        "`predict apply`: a familiar picture is marked": not effect
        and scored["unlike_training"][0],
    }


@check(effect=0.3, studies=1000, quick=8)
def raters(rng, effect):
    trials = simulated.design(rng, people=12, pictures=30)[["participant", "file"]]
    noise = rng.normal(size=len(trials)) * rng.uniform(0.6, 1.4, 12)[trials["participant"]]
    shared = effect * rng.normal(size=30)[trials["file"]]
    trials["rating"] = np.rint(4 + shared + rng.normal(size=12)[trials["participant"]] + noise)
    low, _ = stats.rater_agreement(trials, not_missing=-1).reliability_interval
    return {"`raters`: the raters agree": low > 0}


@check(effect=4, studies=300, quick=4)
def classes(rng, effect):
    values = rng.normal(size=(60, 1)) + rng.normal(size=(60, 5))
    values[:, 0] += effect * np.sqrt(2) * (np.arange(60) < 25)
    bell, flat, falling, tailed, rounded = values.T / np.sqrt(2)
    shapes = bell, ndtr(flat), np.sqrt(ndtr(falling)), np.exp(tailed), np.rint(1.2 * rounded)
    found = [features.cluster(column[:, None], jobs=1).solutions[0] for column in shapes]
    real = [solution.verdict in ("weak", "fair", "strong") for solution in found]
    return {"`cluster`: a natural gap": real[0], "`cluster`: a gap in any of 5 shapes": any(real)}


def verdicts(name, effect, studies, jobs=1):
    """A row for each simulated study, and a column for each verdict."""
    seeds = [(name, effect, seed) for seed in range(studies)]
    return pd.DataFrame(run_each(_one, seeds, jobs=jobs, processes=True))


def _one(task):
    name, effect, seed = task
    return CHECKS[name].run(np.random.default_rng(seed), effect)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--scale", type=float, default=1, help="of the number of studies")
    parser.add_argument("--jobs", type=int, default=1)
    given, rows = parser.parse_args(), []
    for name in given.checks:
        _, effect, studies, _ = CHECKS[name]
        studies = round(studies * given.scale)
        null = verdicts(name, 0, studies, given.jobs).mean()
        power = verdicts(name, effect, np.clip(studies // 3, 1, 200), given.jobs).mean()
        rows += [
            (k, studies, f"{null[k]:.1%}", f"{power[k]:.0%}" if power[k] else "")
            for k in null.index
        ]
    print_rows(["Test", "Null studies", "False alarms", "Planted effects found"], rows)


if __name__ == "__main__":
    main()
