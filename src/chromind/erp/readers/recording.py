"""One recording, in the same shape whatever its format."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chromind.erp.channels import Positions
from chromind.erp.readers.history import History
from chromind.io.display import Displayed

SIMULATED = "Simulated by Chromind"  # a marker, so that the label travels with the file
_MICROVOLTS_IN = {"": 1e6, "m": 1e3, "milli": 1e3, "micro": 1.0, "n": 1e-3, "nano": 1e-3}
# The micro sign and the Greek mu, also as the bytes of UTF-8 and Shift JIS read as Latin-1.
_MICROVOLTS_IN |= dict.fromkeys(["u", "µ", "\u03bc", "âµ", "î¼", "\x83ê"], 1.0)


class Doubt(NamedTuple):
    """Why markers of a code cannot be trusted, `unless` another code starts trials as well."""

    code: str
    reason: str
    unless: str = ""


@dataclass(frozen=True, repr=False)
class Recording(Displayed):
    """A recording's description. Where the format allows, samples stay on disk until `read`.

    Attributes
    ----------
    path, rate_hz, n_samples
        The main file, its sampling rate and its length.
    channels, kinds
        Each channel's standard name, and whether it is `eeg`, `eog` or `other`.
    read
        `read(channel_numbers, start, stop)` gives those samples in microvolts.
    markers
        Each marker's `sample` (-1 if there is no signal then), `time_s`, `code` and `label`.
    breaks
        The samples that do not follow on from the one before.
    bad_spans, bad_channels
        What the file marks as bad.
    positions
        The file's own electrode positions.
    epoched_ms
        The span of the epochs, if the file holds epochs.
    flaw
        Why it cannot be analysed, if it can only be inspected.
    history
        The filters, reference and other steps that the file records.
    doubts
        The codes that cannot be told from buttons or from another channel's markers.
    dropped_epochs
        The places, among all epochs, of those that were dropped before the file was saved.
    description
        What the file says about itself.
    """

    path: Path
    channels: list[str]
    kinds: list[str]
    rate_hz: float
    n_samples: int
    read: Callable[[Sequence[int], int, int], np.ndarray]
    markers: pd.DataFrame
    breaks: Sequence[int] = ()
    bad_spans: Sequence[tuple[int, int]] = ()
    bad_channels: Sequence[str] = ()
    positions: Positions = field(default_factory=dict)
    epoched_ms: tuple[float, float] | None = None
    flaw: str | None = None
    history: History = field(default_factory=History)
    doubts: Sequence[Doubt] = ()
    dropped_epochs: Sequence[int] = ()
    description: str = ""

    def _summary(self) -> tuple[str, pd.DataFrame]:
        size = f"{len(self.channels)} channels, {self.n_samples:,} samples at {self.rate_hz:g} Hz"
        line = f"{self.path.name}{' (simulated)' * self.simulated}, {size}"
        return line, self.markers["code"].value_counts().reset_index()

    @property
    def simulated(self) -> bool:
        return SIMULATED in (self.description, *self.markers["label"])

    def channels_of(self, kind: str) -> list[str]:
        """The names of the `eeg`, `eog` or `other` channels."""
        return [name for name, its in zip(self.channels, self.kinds, strict=True) if its == kind]

    def summary(self) -> dict[str, Any]:
        """What a person needs to know to write an analysis file for it."""
        return {
            "file": self.path,
            "simulated": self.simulated,
            "rate_hz": self.rate_hz,
            "samples": self.n_samples,
            "channels": dict(zip(self.channels, self.kinds, strict=True)),
            "bad_channels": self.bad_channels,
            "first_values_uv": self.read([0], 0, min(3, self.n_samples))[0],
            "markers": self.markers["code"].value_counts(sort=False).to_dict(),
            "bad_spans": len(self.bad_spans),
            "breaks": len(self.breaks),
            "epoched_ms": self.epoched_ms,
            "flaw": self.flaw,
        }


@lru_cache(maxsize=4096, typed=True)
def marker_code(label: object) -> str:
    """The number that was sent, without a format's wrapping (`Stimulus/S  4`), or else the text."""
    text = re.sub(r"^(Stimulus|Response|Comment)/", "", str(label).strip())
    if number := re.fullmatch(r"(?:S +|S(?=\d{3}$))?(\d{1,18})(?:\.0*)?", text):
        return str(int(number[1]))
    return re.sub(r"^R +(?=\d+$)", "R", text)


def marker_table(
    samples: ArrayLike,
    times_s: ArrayLike,
    labels: Iterable[object],
    codes: Iterable[object] | None = None,
) -> pd.DataFrame:
    """Markers in order of time. Without `codes`, the labels give them."""
    labels = list(labels)
    if codes is None:  # ANT writes the code 1 as the stimulus s1
        codes = (re.sub(r"^Stimulus/[sS] *(?=\d+$)", "", str(label)) for label in labels)
    table = pd.DataFrame({"sample": np.asarray(samples, int), "time_s": np.asarray(times_s, float)})
    for name, texts in (("code", codes), ("label", labels)):
        table[name] = pd.Series([marker_code(text) for text in texts], dtype=str)
    return table.sort_values("time_s", kind="stable", ignore_index=True)


def microvolts_in(unit: str) -> float | None:
    """The size of a unit of voltage, however it is spelt. Any other unit has none."""
    prefix = re.fullmatch(r"(.*?) ?v(?:olts?)?", unit.strip().lower())
    return _MICROVOLTS_IN.get(prefix[1]) if prefix else None
