"""What every benchmark shares: clocks, inputs and a Markdown table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from chromind.compositions import Composition

REFERENCE_DATA = Path(
    os.environ.get("CHROMIND_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")
)


def seconds(
    work: Callable[[], object],
    repeats: int = 5,
    warm_up: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> float:
    """The median time, by default on the wall clock."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def command_cost(*arguments: object) -> tuple[float, int]:
    """The seconds and peak megabytes of one whole `chromind` command."""
    # A small launcher in between, because a child's peak starts at its parent's size.
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", launcher, sys.executable, "-m", "chromind"]
    elapsed, kilobytes = subprocess.check_output([*command, *map(str, arguments)]).split()
    return float(elapsed), int(kilobytes) // 1024


def photograph(path, width, height):
    """A stand-in for a camera's file: a painting, or else a composition, enlarged, with grain."""
    painting = REFERENCE_DATA / "images/paintings/wassily-kandinsky_composition-vii-1913.png"
    source = Image.open(painting) if painting.exists() else Composition("tiles").to_image()
    levels = np.asarray(source.convert("RGB").resize((width, height)))
    grain = np.random.default_rng(0).integers(-6, 7, levels.shape, dtype=np.int16)
    Image.fromarray((levels + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def print_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
