"""Getting the kernels ready while the user is still looking at the first page."""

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
from chromind.web.lab.pictures import SETTINGS


@contextmanager
def warming() -> Iterator[None]:
    """Compile the kernels in another process, and then load them into this one.

    The compiler is Python, so here it would hold up every request for as long as it ran.
    """
    leaving = threading.Event()

    def load() -> None:
        if compiler.wait() == 0:
            with suppress(ChromindError, OSError):  # the page that needs it will name the cause
                for _ in _rehearsal(Path(folder)):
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


def _rehearsal(folder: Path) -> Iterator[object]:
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
    list(_rehearsal(Path(sys.argv[1])))
