"""What every reader returns."""

import gzip
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd


@dataclass
class Export:
    """A file's samples, and what it says of its own set-up."""

    format: str
    time_ms: np.ndarray
    eyes: dict[str, np.ndarray]  # "left", "right" or "both": x and y, as shape (2, n)
    labels: pd.DataFrame  # for each sample, the columns that tell trials apart
    in_fractions: bool = False  # of the screen, from its top left; otherwise in pixels
    screen_px: tuple[float, float] | None = None
    screen_cm: tuple[float, float] | None = None
    distance_cm: float | None = None
    rate_hz: float | None = None
    notes: list[str] = field(default_factory=list)


def open_log(path: Path) -> IO[str]:
    """A tracker's log, plain or gzipped. Only ASCII counts, and messages may hold any byte."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="ascii", errors="replace")
    return path.open(encoding="ascii", errors="replace")
