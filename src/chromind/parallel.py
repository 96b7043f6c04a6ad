"""The one home of parallel work and its progress bars."""

import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from chromind.errors import ChromindError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

# The command line turns this on; a Python caller's standard error stays quiet.
show_progress: ContextVar[bool] = ContextVar("show_progress", default=False)
# Told the label, the work done and the total at each step. It may raise, to cancel the work.
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)
# The Dask client, inside `on_scheduler`.
dask_client: ContextVar[Any] = ContextVar("dask_client", default=None)

_CONNECT_TIMEOUT_S = 15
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
    items: Iterable[Item],
    *,
    total: int | None = None,
    jobs: int | None = None,
    label: str | None = None,
    processes: bool = False,
    portable: bool = False,
    ordered: bool = True,
) -> Iterator[Result]:
    """Yield `task(item)` for each item, in order, working a little ahead on `jobs` cores.

    Threads start at once and suit NumPy, SciPy and `nogil` kernels. Ask for `processes` where
    the task is mostly Python; it must then be picklable. Numerical libraries get one thread in
    each worker, so results do not depend on `jobs`. A `label` shows progress.

    A `portable` task goes to the Dask workers, inside `on_scheduler`. Without `ordered`, results
    may come as they finish. Given their `total`, items are drawn only as they are needed.
    """
    from threadpoolctl import threadpool_limits

    if total is None:
        items = list(items)
        total = len(items)
    workers = min(worker_count(jobs), max(total, 1))
    results: Generator[Result, None, None]
    if portable and (client := dask_client.get()):
        threads = max(1, sum(client.nthreads().values()))
        results = _in_pool(client.get_executor(pure=False), threads, task, items, ordered)
    elif workers == 1:
        results = (task(item) for item in items)
    elif processes:
        results = (result for result in _in_processes(task, items, workers))
    else:
        results = _in_pool(ThreadPoolExecutor(workers), workers, task, items, ordered)
    with threadpool_limits(1), progress(label, total) as advance, closing(results):
        for result in results:
            yield result
            advance(1)


def _in_pool(
    pool: Executor,
    workers: int,
    task: Callable[[Item], Result],
    items: Iterable[Item],
    ordered: bool,
) -> Generator[Result, None, None]:
    pending: list[Future[Result]] = []

    def next_result() -> Result:
        future = pending[0] if ordered else wait(pending, return_when=FIRST_COMPLETED).done.pop()
        pending.remove(future)
        return future.result()

    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) >= workers * _TASKS_AHEAD_PER_WORKER:
                yield next_result()
        while pending:
            yield next_result()
    finally:
        for future in pending:
            future.cancel()
        pool.shutdown(wait=False)


def _in_processes(
    task: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterable[Result]:
    import joblib

    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(workers, return_as="generator")
    return pool(joblib.delayed(task)(item) for item in items)


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Inside this block, measuring, naming runs and study simulations use a Dask cluster.

    `address` is the scheduler's, such as `tcp://10.0.0.5:8786`. With None, work stays here.
    """
    if address is None:
        yield
        return
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ChromindError(f"No Dask scheduler answers at {address}: {error}") from error
    token = dask_client.set(client)
    try:
        _check_workers(client, address)
        yield
    except distributed.KilledWorker as error:
        raise ChromindError(
            f"Workers of {address} keep dying on one task. See their logs."
        ) from error
    finally:
        dask_client.reset(token)
        client.close()


def _check_workers(client: Any, address: str) -> None:
    from importlib.metadata import version

    try:
        client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
    except TimeoutError as error:
        raise ChromindError(
            f"{address} has no workers. Start one: dask worker {address}"
        ) from error
    ours = version("chromind")
    for worker, theirs in client.run(version, "chromind", on_error="return").items():
        if theirs != ours:
            raise ChromindError(f"The worker {worker} needs Chromind {ours} installed.")


@contextmanager
def progress(label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each amount of work done. Progress goes to standard error."""
    tell = watcher.get()
    if label is None or not (tell or show_progress.get()):
        yield lambda amount: None
    elif tell:
        yield _counting(tell, label, total)
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            row = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(row, amount)
    else:
        yield _counting(_occasional_log(), label, total)


def _counting(
    tell: Callable[[str, int, int], None], label: str, total: int
) -> Callable[[int], None]:
    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        tell(label, done, total)

    return advance


def _occasional_log() -> Callable[[str, int, int], None]:
    last = time.monotonic()

    def log(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_INTERVAL_S:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            last = time.monotonic()

    return log
