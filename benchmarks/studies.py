"""Rating and naming studies at scale, and the error rates of their tests. All people are simulated.

python benchmarks/studies.py subsets --pictures 3000 --people 300
python benchmarks/studies.py null --studies 400
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from PIL import Image
from timing import print_rows

from chromind import study
from chromind.study.analysis.factors import factor_tests

VIEW = dict.fromkeys(["width_px", "height_px", "px_per_mm", "distance_cm", "scale"], 1)
VIEW |= {"pixel_ratio": 1, "frame_ms": 17, "calibrated": True, "full_screen": True}
PHASE = {"name": "picture", "onset_ms": 0, "duration_ms": 2000, "dropped_frames": 0}
FACTOR = '[[questions]]\nname = "art"\ntext = "?"\nkind = "choice"\noptions = "a,b"\nfactor = true'


def written(folder, pictures, more):
    (folder / "pictures").mkdir()
    for number in range(pictures):
        Image.new("RGB", (4, 4), number).save(folder / f"pictures/{number}.png")
    start = 'template = "rating"\nparticipants.most = 100000\n'
    (folder / "study.toml").write_text(
        start + 'stimuli = {folder = "pictures", cues = "A,B"}\n' + more
    )
    return folder


def subsets(folder, pictures, people, own=100, at_once=10):
    """People come ten at a time, every ten minutes, and three in ten give up somewhere."""
    rng, now, waits = np.random.default_rng(0), [time.time()], []
    liking = rng.normal(0, 0.6, pictures)
    written(folder, pictures, f"trials.per_person = {own}")
    with mock.patch("time.time", lambda: now[0]), study.run_study(folder) as runner:
        for _ in range(people // at_once):
            keys = []
            for _ in range(at_once):
                start = time.process_time()
                keys.append(runner.enroll({"consent": True}))
                waits.append(1000 * (time.process_time() - start))
            for key in keys:
                step, kind = runner.state(key)["step"], rng.normal(3, 0.5)
                for _ in range(rng.integers(own) if rng.random() < 0.3 else own):
                    rating = round(np.clip(rng.normal(kind + liking[step["stimulus"]]), 1, 5))
                    answer = {"number": step["number"], "phases": [PHASE], "view": VIEW}
                    answer |= {"clock_error_ms": 1, "response_ms": 700, "rating": rating}
                    step = runner.answer(key, answer)["step"]
            now[0] += 600
    start = time.process_time()
    counts = study.analyze_ratings(folder).stimuli["n"]
    seconds = time.process_time() - start
    drawn = np.bincount(rng.integers(pictures, size=counts.sum()), minlength=pictures)
    print_rows(
        ["Subsets", "Mean ratings", "Fewest", "Most", "SD"],
        [
            (name, n.mean(), n.min(), n.max(), n.std())
            for name, n in (("Chromind's", counts), ("At random", drawn))
        ],
    )
    print(f"CPU: the slowest sign-up {max(waits):.0f} ms, the analysis {seconds:.1f} s.")


def null(folder, studies):
    """How often a factor is found where it has no effect, and people and pictures differ."""
    written(folder, 24, f'simulation = {{effect = 0, test = "art"}}\n{FACTOR}')
    [share] = study.rating_power(folder, 20, studies=studies).table["power"]
    rows = [("Ratings: mixed model, of 1.25%", 100 * share)]
    rng, names = np.random.default_rng(0), [f"p{number}" for number in range(20)]
    answers = pd.DataFrame({"participant": names, "art": ["a"] * 4 + ["b"] * 16})
    factors, found = study.open_study(folder).settings.factors, []
    for _ in range(studies):  # related features, and some people far noisier than others
        profiles = (rng.normal(size=(20, 12)) + rng.normal(size=(20, 1))) * rng.lognormal(
            size=(20, 1)
        )
        found += [*factor_tests(pd.DataFrame(profiles, names), answers, factors, rng)["found"]]
    rows.append(("Searches and names: permutations, of 5%", 100 * np.mean(found)))
    print_rows(["Test", "Per cent found"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["subsets", "null"])
    for name, usual in (("pictures", 3000), ("people", 300), ("studies", 400)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.part == "subsets":
            subsets(Path(scratch), given.pictures, given.people)
        else:
            null(Path(scratch), given.studies)
