"""How well and how fast the searches find a favourite, and how often the report is fooled.

    python benchmarks/search.py [PART ...] [--scale X]

The parts are regret, weak, speed, paper, null, prior and confidence.
Every observer is simulated. The default takes a few minutes on two cores and has wide intervals;
docs/search.md and docs/studies.md give the scale behind each of their figures. The peer for speed
is Optuna, which is left out unless it is installed: pip install optuna
"""

import argparse
import importlib.util
import itertools
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from timing import print_rows

from chromind import draw_examples, evolve, gaze, study
from chromind.evolve import BayesianSearch, Gene, GeneticSearch, Space, TasteModel
from chromind.parallel import run_each
from chromind.study.search.settings import DisplaySettings
from chromind.study.search.significance import excess_attention, preference_tests

SCREEN = gaze.Screen(1920, 1080, 509, 286, 570)
RING = study.Ring(DisplaySettings(), 8)
CENTERS = RING.areas(SCREEN).centers_px
PAPER = evolve.shape_space("D2")
SPACES = {"168 distinct": Space(PAPER.genes, PAPER.draw), "the paper's 168 (77 distinct)": PAPER}


def each(task, count):
    return np.array(list(run_each(task, range(count), processes=True)))


def interval(values, form=".2f"):
    """The mean, and half the width of its 95% interval."""
    return f"{np.mean(values):{form}} ± {1.96 * stats.sem(values):{form.lstrip('+')}}"


def watch(search, observer):
    """One screen, through raw gaze, fixations and dwell."""
    looks = observer.look(search.ask().designs)
    samples = evolve.raw_gaze(looks, CENTERS, 1500, SCREEN.size_px(1), rng=observer.rng)
    return search.tell(RING.dwell_ms(samples, SCREEN, 0, 1500))


def one_regret(space, taste, beta, seed, checks=(4, 6, 8, 20)):
    """Both searches on one observer. The seeds differ from those that the search was tuned on."""
    observer = evolve.simulated_observer(space, taste=taste, gaze_beta=beta, rng=[2013, seed])
    genetic, model = GeneticSearch(space, rng=seed), TasteModel(space)
    while not genetic.done:
        trial = watch(genetic, observer)
        model.update(space.encode(trial.designs), trial.dwell_ms)
    fittest = genetic.population[genetic.fitness().argmax()]
    answers = [genetic.favorite(), fittest, model.best()]
    bayesian = BayesianSearch(space, rng=seed)
    for screens in checks:
        while bayesian.answered < screens:
            watch(bayesian, observer)
        answers.append(bayesian.favorite())
    return observer.taste(space.survey(168, observer.rng)).max() - observer.utility(answers)


def regret(scale):
    first, second = SPACES
    cases = [(first, "genes", 40), (second, "genes", 20)]
    cases += [(first, taste, 10) for taste in ("ideal", "weakest", "arbitrary")]
    rows = []
    for (name, taste, runs), beta in itertools.product(cases, (0.2, 1)):
        regrets = each(partial(one_regret, SPACES[name], taste, beta), round(runs * scale)).T
        genetic = min(regrets[:2], key=np.mean)  # whichever reading of its population does better
        gaps = [interval(regrets[column] - genetic, "+.2f") for column in (5, 6)]
        means = [f"{values.mean():.2f}" for values in (*regrets[3:], regrets[2])]
        rows.append(
            [name, taste, beta, len(genetic), interval(genetic), *means[:4], *gaps, means[4]]
        )
    print("Regret in SD of utility, with 95% intervals\n")
    header = ["Designs", "Taste", "beta", "Runs", "Genetic, 20", "Bayesian, 4", "6", "8", "20"]
    print_rows([*header, "8 − genetic", "20 − genetic", "Genetic screens, Bayesian reading"], rows)


def weak(scale):
    """The closest race, with the many more runs that it takes to call it."""
    race = partial(one_regret, SPACES["168 distinct"], "genes", 0.2, checks=(8,))
    commonest, fittest, _, bayesian = each(race, round(100 * scale)).T
    genetic = min(commonest, fittest, key=np.mean)
    row = [len(genetic), *map(interval, (genetic, bayesian)), interval(bayesian - genetic, "+.2f")]
    print("Regret on 168 distinct designs at beta 0.2\n")
    print_rows(["Runs", "Genetic, 20", "Bayesian, 8", "8 − genetic"], [row])


def turn_ms(search, observer):
    """The time from each response to the next screen."""
    times = []
    while not search.done:
        dwell = observer.look(search.ask().designs).dwell_ms()
        start = time.process_time()
        search.tell(dwell)
        if not search.done:
            search.ask()
            times.append(1000 * (time.process_time() - start))
    return times


def optuna_turn_ms(space, observer):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    peer, times = optuna.create_study(direction="maximize"), []
    for _ in range(20):
        start = time.process_time()
        trials = [peer.ask() for _ in range(8)]
        designs = [
            {g.name: t.suggest_categorical(g.name, g.values) for g in space.genes} for t in trials
        ]
        times.append(1000 * (time.process_time() - start))
        for trial, dwell in zip(trials, observer.look(designs).dwell_ms(), strict=True):
            peer.tell(trial, dwell)
    return times[2:]  # its first ten trials are random


def speed(scale):
    from threadpoolctl import threadpool_limits

    million = Space(tuple(Gene(name, tuple(range(10))) for name in "abcdef"), str)
    searches = {
        "Genetic": GeneticSearch,
        "Bayesian": BayesianSearch,
        "Bayesian, stopping when sure": partial(BayesianSearch, stop_at=0.999),
        "Bayesian, 60 screens": partial(BayesianSearch, screens=60),
    }
    rows = []
    for space in (SPACES["168 distinct"], million):
        observer = evolve.simulated_observer(space, rng=0)
        with threadpool_limits(1):
            turn_ms(BayesianSearch(space, screens=2), observer)  # compiles
            timed = {
                name: [ms for seed in range(3) for ms in turn_ms(make(space, rng=seed), observer)]
                for name, make in searches.items()
            }
            if importlib.util.find_spec("optuna"):
                timed["Optuna's TPE, 8 trials"] = optuna_turn_ms(space, observer)
        rows += [
            [f"{space.size:,}", name, *np.percentile(ms, [50, 95])] for name, ms in timed.items()
        ]
    print("CPU time from a response to the next screen, on one core\n")
    print_rows(["Designs", "Search", "Median ms", "95th percentile"], rows)


def template(name, **sections):
    with tempfile.TemporaryDirectory() as folder:
        return study.load_study(study.init_study(folder, name)).with_settings(**sections)


def paper(scale):
    rows = []
    for bonus in (0, 1, 1.5, 2):
        a2 = template("kandinsky", design={"conditions": "A2"}, simulation={"target_bonus": bonus})
        screens = study.simulate_screens(a2, round(10 * scale), rng=1)
        last = screens[(screens["role"] == "population") & (screens["generation"] == 10)]
        hits = last["count"] * (last["gene_shape"] == last["target"]) * 100 / 36
        shares = hits.groupby([last["participant"], last["run"]]).sum()
        rows.append([bonus, len(shares), interval(shares, ".1f")])
    print("The target shape in generation 10 of condition A2\n")
    print_rows(["target_bonus", "Runs", "Per cent"], rows)


def one_pool(design, seed):
    """The tests that find something in each of 60 studies, all drawn from one pool of people.

    Simulating people is the slow part. Those without a taste carry nothing from run to run, so
    each run of a study can be anybody's, which keeps the studies less alike.
    """
    rng, simulation = np.random.default_rng([1926, seed]), design.settings.simulation
    count = simulation.participants
    screens = study.read_screens(design, study.simulate_screens(design, 3 * count, rng=rng, jobs=1))
    runs = screens.drop_duplicates(["participant", "run"])
    runs = runs.sort_values(["participant", "condition", "target"])[["participant", "run"]]
    excess = excess_attention(design, screens).merge(runs.assign(row=range(len(runs))))
    person, run = np.divmod(excess.pop("row").to_numpy(), len(runs) // (3 * count))
    lot = run if simulation.taste == "none" else 0 * run
    found = []
    for _ in range(60):
        seat = rng.random((lot.max() + 1, 3 * count)).argsort()[lot, person]
        drawn = excess.assign(participant=seat, run=run)[seat < count]
        found.append(set(preference_tests(design, drawn, rng).query("found")["family"]))
    return found


def null(scale):
    nobody = {"taste": "none", "shared_sd": 0}
    cases = {
        "`kandinsky`, indifferent": template("kandinsky", simulation=nobody),
        "`design`, indifferent": template("design", simulation=nobody),
        "A1 alone, strong but unrelated tastes": template(
            "kandinsky", design={"conditions": "A1"}, simulation={"shared_sd": 0, "gaze_beta": 1}
        ),
    }
    rows = []
    for name, design in cases.items():
        pools = each(partial(one_pool, design), max(round(2 * scale), 2))
        shares = 100 * pools.astype(bool).mean(axis=1)
        # Studies of one pool share people, so the interval is over pools, and binomial at least.
        error = max(stats.sem(shares), 100 * stats.sem(pools.astype(bool), axis=None))
        margin = stats.t.ppf(0.975, len(shares) - 1) * error
        rows.append([name, pools.size, f"{shares.mean():.1f} ± {margin:.1f}"])
    print("Studies in which the report finds a preference that is not there\n")
    print_rows(["Study of 16 people", "Studies", "Per cent"], rows)


def one_with_prior(design, seed):
    screens = study.read_screens(design, study.simulate_screens(design, rng=[1956, seed], jobs=1))
    return preference_tests(design, excess_attention(design, screens), seed)["found"].any()


def prior(scale):
    """A prior shows everybody the same pictures, which must not pass for a preference."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        draw_examples(Path(folder, "pictures"), 40)
        design = study.load_study(study.init_study(folder, "design")).with_settings(
            design={"space": "pictures", "folder": "pictures"}, search={"screens": 4}
        )
        keen = study.simulate_screens(design.with_settings(simulation={"shared_sd": 3}))
        keen.to_csv(Path(folder, "earlier.csv"), index=False)
        for name, search in {
            "Given": {"prior": "earlier.csv"},
            "Learnt": {"learn_prior": True},
        }.items():
            for taste, shared_sd in (("none", 0), ("arbitrary", 0), ("arbitrary", 2)):
                people = {"taste": taste, "shared_sd": shared_sd}
                # With one run each, personal tastes cannot show, so anything found is shared.
                runs = {"repeats": 2 if taste == "none" else 1}
                tried = design.with_settings(search=search | runs, simulation=people)
                found = [one_with_prior(tried, seed) for seed in range(round(20 * scale))]
                rows.append(
                    [name, taste, shared_sd, len(found), interval(100 * np.array(found), ".1f")]
                )
    print("Studies of 16 people with a prior in which a preference is found\n")
    print_rows(["Prior", "Own tastes", "Shared SD", "Studies", "Per cent"], rows)


def one_stop(evidence, taste, seed):
    space = SPACES["168 distinct"]
    observer = evolve.simulated_observer(space, taste=taste, gaze_beta=1, rng=[7, seed])
    search = BayesianSearch(space, screens=30, stop_at=0.95, rng=seed)
    while not search.done:
        if evidence == "gaze":
            watch(search, observer)
        else:
            search.tell(choice=observer.choose(search.ask().designs))
    best = search.estimate()
    covered = abs(observer.utility([best.design])[0] - best.utility) < 1.96 * best.sd
    return search.answered, best.confidence, observer.judge(best.design)[1], covered


def confidence(scale):
    rows = []
    for evidence, taste in itertools.product(("gaze", "choice"), ("genes", "arbitrary", "none")):
        screens, sure, right, covered = each(
            partial(one_stop, evidence, taste), round(10 * scale)
        ).T
        stopped = sure >= 0.95
        row = [evidence, taste, len(sure), f"{stopped.mean():.0%}", f"{screens.mean():.0f}"]
        judged = (sure, right, right[stopped], covered)
        rows.append(row + [f"{v.mean():.0%}" if taste != "none" and len(v) else "" for v in judged])
    print("Stopping at 0.95, within 30 screens of 168 designs (gaze at beta 1)\n")
    header = ["Evidence", "Taste", "Runs", "Stopped", "Screens", "Mean confidence", "In the top 5%"]
    print_rows([*header, "Of those stopped", "Utility within 1.96 SD"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, regret, weak, paper, null, prior, confidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments.scale)
