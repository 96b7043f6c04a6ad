"""Compiling the numba kernels while the user is still looking at the first page."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from chromind import cluster, draw_examples, evolve, measure, naming
from chromind.errors import ChromindError
from chromind.web.lab.features import SETTINGS


@contextmanager
def warm_up() -> Iterator[None]:
    """Compile the kernels in another process, and then load them into this one.

    The compiler holds the GIL, so in this process it would delay every request.
    """
    leaving = threading.Event()

    def load() -> None:
        if compiler.wait() == 0:
            with suppress(ChromindError, OSError):  # the page that needs it will name the cause
                for _ in _warm_up_steps(Path(folder)):
                    if leaving.is_set():
                        return

    with TemporaryDirectory(prefix="chromind-lab-") as folder:
        command = [sys.executable, "-P", "-m", __name__, folder]
        compiler = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        loader = threading.Thread(target=load)
        loader.start()
        try:
            yield
        finally:
            leaving.set()
            compiler.terminate()
            loader.join()


def _warm_up_steps(folder: Path) -> Iterator[object]:
    """A little of each page's work, a step at a time."""
    search = evolve.BayesianSearch(evolve.composition_space(), rng=0)
    search.tell(choice=0)
    yield search.estimate()
    yield measure(draw_examples(folder, 1), settings=SETTINGS, jobs=1)
    yield cluster(pd.DataFrame({"x": np.linspace(0, 1, 12) ** 2}), classes=2, jobs=1)
    yield naming.simulate(naming.Komarova(games=1), rng=0)
    yield naming.simulate(naming.Belpaeme(agents=2, games=1), rng=0)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    list(_warm_up_steps(Path(sys.argv[1])))
