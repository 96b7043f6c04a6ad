"""What an experiment is given: its own random numbers, and other people's data if there is any."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.papers.sources import Source
from chromind.papers.verdicts import NOT_HERE, Claim


@dataclass(frozen=True)
class Inputs:
    rng: np.random.Generator
    data: Path | None = None

    def lacks(self, *sources: Source) -> str:
        """Why a claim that needs these sources is untestable; empty if they are all here."""
        missing = [each.name for each in sources if not (self.data and self.path(each).exists())]
        if not missing:
            return ""
        start = "The folder of data lacks" if self.data else "Needs a folder of data with"
        return f"{start} {' and '.join(missing)}."

    def path(self, source: Source) -> Path:
        assert self.data is not None
        return self.data / source.name

    def read(self, source: Source) -> pd.DataFrame:
        assert self.data is not None
        return source.read(self.data)


Experiment = Callable[[Inputs], Iterator[Claim]]


def not_here(reason: str, *claims: tuple[str, str]) -> Iterator[Claim]:
    """Claims, each with its published result, that another machine could test."""
    return (Claim(*each, reason, NOT_HERE) for each in claims)
