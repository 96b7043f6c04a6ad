"""What every benchmark shares: a clock, the reference data and a Markdown table."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

REFERENCE_DATA = Path(
    os.environ.get("CHROMIND_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")
)


def seconds(work: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    """The median time on the wall clock."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
