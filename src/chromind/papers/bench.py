"""What an experiment is given: its own random numbers, and other people's data if there is any."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from chromind.papers.verdicts import NOT_HERE, Claim


@dataclass(frozen=True)
class Bench:
    rng: np.random.Generator
    data: Path | None = None

    def has(self, *names: str) -> bool:
        """Whether the folder of data holds all these files."""
        return self.data is not None and all(self.path(name).exists() for name in names)

    def path(self, name: str) -> Path:
        assert self.data is not None
        return self.data / name


Experiment = Callable[[Bench], Iterator[Claim]]


def needs_data(claim: str, published: str, *names: str) -> Claim:
    """A claim that could be tested if `--data` held these files."""
    return Claim(claim, published, f"Needs --data with {' and '.join(names)}.", NOT_HERE)
