"""What every reader returns."""

import gzip
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from chromind.gaze.readers.layouts import Origin, Units


class Message(NamedTuple):
    """A message or an event. `row` is the sample that ties it to a person and a trial."""

    row: int
    time_ms: float
    text: str


class Validation(NamedTuple):
    """The tracker's own check of its calibration, which holds from the sample `row` on."""

    row: int
    eye: str
    error_deg: float


@dataclass
class Export:
    """A file's samples, and what it says of its own set-up. Frames have a row for each sample."""

    format: str
    time_ms: np.ndarray
    eyes: dict[str, np.ndarray]  # "left", "right" or "both": x and y, as shape (2, n)
    labels: pd.DataFrame  # the columns that tell trials apart
    others: pd.DataFrame = field(default_factory=pd.DataFrame)  # columns of unknown meaning
    boxes: pd.DataFrame = field(default_factory=pd.DataFrame)  # where the picture lay
    units: Units | None = "px"  # None where the format leaves them to the experiment
    origin: Origin | None = None  # None where the format does not fix it
    marks_loss: bool = False  # whether a column says which samples are valid
    marks_onsets: bool = False  # whether the stimulus column changes just when the screen does
    scene_camera: bool = False
    pupils: dict[str, np.ndarray] = field(default_factory=dict)
    pupil_unit: str = "au"
    messages: list[Message] = field(default_factory=list)
    validations: list[Validation] = field(default_factory=list)
    screen_px: tuple[float, float] | None = None
    screen_cm: tuple[float, float] | None = None
    distance_cm: float | None = None
    rate_hz: float | None = None
    notes: list[str] = field(default_factory=list)

    def add_messages(self, times_ms: np.ndarray, texts: Iterable[object]) -> None:
        """Add messages that were logged apart from the samples, on the same clock."""
        order = np.argsort(self.time_ms, kind="stable")
        rows = order[np.searchsorted(self.time_ms[order], times_ms).clip(max=len(order) - 1)]
        self.messages += map(Message, rows.tolist(), times_ms.tolist(), map(str, texts))
        self.messages.sort(key=lambda message: message[:2])


def open_log(path: Path) -> io.BufferedIOBase:
    """A tracker's log, plain or gzipped."""
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
