"""The one runner of parallel work, on joblib's threads, processes or Dask cluster."""

import atexit
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias, TypeVar

from chromind.errors import ChromindError, import_extra

Item = TypeVar("Item")
Result = TypeVar("Result")

# Told the label, the work done and the total, from 0 on. It may raise, to cancel the work.
Progress: TypeAlias = Callable[[str, int, int], None] | None

_CONNECT_TIMEOUT_S = 15
_running: set[threading.Event] = set()


def worker_count(jobs: int | None) -> int:
    """How many workers `jobs` asks for. `None` and -1 mean every core that this process may use."""
    if jobs is None or jobs == -1:
        import joblib

        return int(joblib.cpu_count())
    if not 1 <= jobs <= 1024:
        raise ChromindError(f"`jobs=` must be from 1 to 1024, or -1 for all cores, not {jobs}.")
    return jobs


def run_each(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    total: int | None = None,
    jobs: int | None = None,
    progress: Progress = None,
    label: str = "",
    processes: bool = False,
    portable: bool = False,
    ordered: bool = True,
) -> Iterator[Result]:
    """Yield `task(item)` for each item, in order, working on `jobs` cores.

    Threads start at once and suit NumPy, SciPy and `nogil` kernels. Ask for `processes` where
    the task is mostly Python; it must then be picklable. Numerical libraries get one thread in
    each worker, so results do not depend on `jobs`.

    A `portable` task goes to the Dask workers, inside `on_scheduler`. Without `ordered`, results
    may come as they finish. Given their `total`, items are drawn only as they are needed.
    """
    import joblib
    from threadpoolctl import threadpool_limits

    if total is None:
        items = list(items)
        total = len(items)
    workers = min(worker_count(jobs), max(total, 1))
    returning = "generator" if ordered else "generator_unordered"
    if portable and on_cluster():
        pool = joblib.Parallel(-1, return_as=returning, batch_size=1)
    elif processes:
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            pool = joblib.Parallel(workers, return_as=returning)
    else:
        pool = joblib.Parallel(workers, "threading", return_as=returning, pre_dispatch="8*n_jobs")
        task = partial(_awaited_at_exit, task)
    advance = counter(progress, label, total)
    with threadpool_limits(1):
        results = pool(map(joblib.delayed(task), items))
        try:
            for result in results:
                yield result
                advance(1)
        finally:
            with warnings.catch_warnings(action="ignore"):  # that stopping early wastes work
                results.close()


def _awaited_at_exit(task: Callable[[Item], Result], item: Item) -> Result:
    _running.add(finished := threading.Event())
    try:
        return task(item)
    finally:
        _running.discard(finished)
        finished.set()


@atexit.register
def _await_threads() -> None:
    """joblib abandons its threads, and one that is in compiled code aborts Python as it exits."""
    for finished in list(_running):
        finished.wait(timeout=10)


def counter(progress: Progress, label: str, total: int) -> Callable[[int], None]:
    """A function to call, from any thread, with each amount of work done."""
    done, counting = 0, threading.Lock()

    def advance(amount: int) -> None:
        nonlocal done
        if progress:
            with counting:
                done += amount
                progress(label, done, total)

    advance(0)
    return advance


def on_cluster() -> bool:
    """Whether portable work goes to other machines, as it does inside `on_scheduler`."""
    from joblib.parallel import get_active_backend

    return hasattr(get_active_backend()[0], "client")


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Inside this block, measuring, naming runs and study simulations use a Dask cluster.

    Parameters
    ----------
    address
        The scheduler's, such as `tcp://10.0.0.5:8786`. With None, work stays here.

    Yields
    ------
    None
        The block is a `joblib.parallel_config` with Dask as its backend.
    """
    if address is None:
        yield
        return
    import joblib

    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ChromindError(f"No Dask scheduler answers at {address}: {error}") from error
    try:
        _check_workers(client, address)
        with joblib.parallel_config("dask", client=client):
            yield
    except distributed.KilledWorker as error:
        raise ChromindError(
            f"Workers of {address} keep dying on one task. See their logs."
        ) from error
    finally:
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
