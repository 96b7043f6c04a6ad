"""The one home of parallel work and its progress bars."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from chromind.errors import ChromindError

Item = TypeVar("Item")
Result = TypeVar("Result")

# The command line turns this on; a Python caller's standard error stays quiet.
show_progress: ContextVar[bool] = ContextVar("show_progress", default=False)

_LOG_INTERVAL_S = 5
_TASKS_AHEAD_PER_WORKER = 8


def worker_count(jobs: int | None) -> int:
    """How many workers `jobs` asks for. `None` and -1 mean every core that this process may use."""
    if jobs is None or jobs == -1:
        import joblib

        return int(joblib.cpu_count())
    if not 1 <= jobs <= 1024:
        raise ChromindError(f"jobs must be from 1 to 1024, or -1 for all cores, not {jobs}.")
    return jobs


def run_each(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    label: str | None = None,
    processes: bool = False,
) -> Iterator[Result]:
    """Yield `task(item)` for each item, in order, working a little ahead on `jobs` cores.

    Threads start at once and suit NumPy, SciPy and `nogil` kernels. Ask for `processes` where
    the task is mostly Python; it must then be picklable. Numerical libraries get one thread in
    each worker, so results do not depend on `jobs`. A `label` shows progress.
    """
    from threadpoolctl import threadpool_limits

    workers = min(worker_count(jobs), max(len(items), 1))
    if workers == 1:
        results = (task(item) for item in items)
    elif processes:
        results = (result for result in _in_processes(task, items, workers))
    else:
        results = (result for result in _in_threads(task, items, workers))
    with threadpool_limits(1), progress(label, len(items)) as advance, closing(results):
        for result in results:
            yield result
            advance(1)


def _in_threads(
    task: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(workers)
    pending: list[Future[Result]] = []
    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) >= workers * _TASKS_AHEAD_PER_WORKER:
                yield pending.pop(0).result()
        while pending:
            yield pending.pop(0).result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _in_processes(
    task: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterable[Result]:
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(workers, return_as="generator")
    return pool(joblib.delayed(task)(item) for item in items)


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each amount of work done. Progress goes to standard error."""
    if label is None or not show_progress.get():
        yield lambda amount: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            row = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(row, amount)
    else:
        yield _log_progress(label, total)


def _log_progress(label: str, total: int) -> Callable[[int], None]:
    done, last = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, last
        done += amount
        if time.monotonic() - last >= _LOG_INTERVAL_S:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last = time.monotonic()

    return advance
