"""Measuring pictures beside an earlier release: CPU time on one core, and how far values move.

git worktree add ../release e295ee3
python benchmarks/release.py ../release [deep]

Each side has a process of its own. They take turns, and the least of their times counts, as other
programs can only add to it. `deep` times that family instead.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

ROUNDS = 4


def use(source):
    """Start a side. This file imports Chromind only afterwards, and only what the release has."""
    sys.path.insert(0, str(source))
    os.environ["PYTHONPATH"] = str(source)


@cache
def measured(paths, features=None):
    from chromind import measure

    return measure(paths, features, jobs=1)


def table_of(paths, features):
    return measured(paths, features).table.set_index("file")


def measuring_ms(folder, features=None):
    start = time.process_time()
    count = len(measured.__wrapped__(folder, features).table)
    return 1000 * (time.process_time() - start) / count


def report_ms(folder):
    from chromind.report import picture_report

    result, start = measured(folder), time.process_time()
    picture_report(result, folder.with_suffix(".html"), jobs=1)
    return 1000 * (time.process_time() - start) / len(result.table)


def command_ms(*arguments):
    command = [sys.executable, "-m", "chromind", "measure", *map(str, arguments)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def write_pictures(folder):
    from timing import REFERENCE_DATA, photograph

    from chromind import draw_examples

    for name in ("paintings", "hundred", "awkward", "mixed", "large"):
        (folder / name).mkdir()
    paintings = sorted((REFERENCE_DATA / "images/sidhu2018_abstract/images").glob("*.jpg"))
    paintings = paintings or draw_examples(folder / "examples", 239)
    for name, paths in {"paintings": paintings[65::11], "hundred": paintings[-100:]}.items():
        for path in paths:
            (folder / name / path.name).write_bytes(path.read_bytes())
    for width, height in [(320, 240), (640, 900), (1024, 768), (1920, 1080)]:
        photograph(folder / "mixed" / f"{width}.jpg", width, height)
    photograph(folder / "large" / "large.jpg", 6000, 4000)
    draw_examples(folder / "awkward", 6)  # drawings, in which many edges tie
    with Image.open(folder / "mixed" / "640.jpg") as source:
        for size in [(1, 1), (7, 5), (33, 101), (257, 129), (333, 333), (2001, 13), (9, 1500)]:
            source.resize(size).save(folder / "awkward" / f"{size}.png")
        source.convert("L").save(folder / "awkward" / "grey.jpg")
    ramp = np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    for name, levels in {"ramp": ramp, "stripes": ramp // 16 % 2 * 255, "flat": 0 * ramp}.items():
        Image.fromarray(levels).save(folder / "awkward" / f"{name}.png")


def print_agreement(old, new):
    assert old.isna().equals(new.isna()) and old["notes"].equals(new["notes"]), "other gaps"
    old, new = old.select_dtypes("number"), new.select_dtypes("number")
    gaps = ((new - old).abs() / old.abs().clip(lower=1)).stack().nlargest(1)
    print(
        f"Over {len(old)} pictures, the largest change (relative, for values above 1) is "
        f"{gaps.iloc[0]:.1e}, in {gaps.index[0]}. Absolute: {(new - old).abs().max().max():.1e}."
    )


def main(folder, release, features):
    from timing import print_rows

    os.environ["CHROMIND_CACHE"] = str(folder / "cache")  # or a stopped run would be resumed
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    write_pictures(folder)
    sides = [
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use, (root / "src",))
        for root in (release, Path(__file__).parents[1])
    ]

    def both(*call):
        return [side.submit(*call).result() for side in sides]

    def row(label, rounds, *call):
        old, new = np.min([both(*call) for _ in range(rounds)], axis=0)
        return label, round(old), round(new), old / new

    paintings, awkward, mixed = (folder / name for name in ("paintings", "awkward", "mixed"))
    print_agreement(*both(table_of, (paintings, awkward, mixed), features))
    command = [min(paintings.iterdir()), "-o", folder / "table.csv"]
    command += ["--features", features] if features else []
    jobs = [
        ("A 500 px painting", 2 if features else ROUNDS, measuring_ms, paintings, features),
        ("The command, one painting", 2 if features else ROUNDS, command_ms, *command),
    ]
    if not features:
        jobs += [
            ("A picture of 0.1 to 2 MP", ROUNDS, measuring_ms, mixed),
            ("A 24 MP JPEG, lin2024", ROUNDS, measuring_ms, folder / "large", "lin2024"),
            ("What the report adds, each of 100 paintings", 2, report_ms, folder / "hundred"),
        ]
    print_rows(("CPU ms", "Release", "Now", "Ratio"), (row(*job) for job in jobs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), Path(sys.argv[1]).resolve(), "deep" if "deep" in sys.argv else None)
