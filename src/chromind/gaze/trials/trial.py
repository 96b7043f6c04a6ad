"""One trial, and which rows of a user's table are about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.areas import Area
from chromind.gaze.placement import Placement
from chromind.gaze.readers.roles import LABELS, find, label_of, picture_among
from chromind.gaze.samples import Samples
from chromind.io.keys import (
    as_typed,
    column_key,
    level_key,
    match_keys,
    participant_key,
    picture_key,
)

Facts = Mapping[str, object]

_KEYS = {"participant": participant_key, "stimulus": picture_key, "recording": picture_key}


@dataclass(frozen=True, repr=False)
class Trial:
    """Samples on one unbroken clock. `labels` sets them apart from the file's other trials.

    `start_ms` and `end_ms` are when the stimulus came and went, where that is known.
    """

    labels: dict[str, object]
    samples: Samples
    start_ms: float | None = None
    end_ms: float | None = None
    variables: dict[str, object] = field(default_factory=dict)
    pupil: np.ndarray | None = None
    messages: list[tuple[float, str]] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    placement: Placement | None = None
    validation_error_deg: float = np.nan
    skipped_ms: float = 0  # the time after the onset that is not measured

    def __repr__(self) -> str:
        return f"<Trial: {self.name or 'the only one'}, {len(self.samples):,} samples>"

    @property
    def name(self) -> str:
        """The labels as text, such as `block 1, trial 3`."""
        return ", ".join(f"{key} {value}" for key, value in self.labels.items())

    @cached_property
    def window_ms(self) -> tuple[float, float]:
        """The time that is measured: while the stimulus was on show, or else all of it."""
        time = self.samples.time_ms
        start = float(time.min()) if self.start_ms is None else self.start_ms
        return start + self.skipped_ms, float(time.max()) if self.end_ms is None else self.end_ms

    def _between(self, start_ms: float, end_ms: float) -> Self:
        kept = (self.samples.time_ms >= start_ms) & (self.samples.time_ms < end_ms)
        pupil = None if self.pupil is None else self.pupil[kept]
        return replace(self, samples=self.samples[kept], pupil=pupil)


def with_variables(trial: Trial, variables: Facts) -> Trial:
    """The trial with more variables. One that names the person or the picture becomes a label."""
    labels, others = dict(trial.labels), dict(trial.variables)
    stimulus = picture_among(variables) or find(variables, LABELS["stimulus"])
    roles = {find(variables, LABELS["participant"]): "participant", stimulus: "stimulus"}
    for name, value in variables.items():
        if (label := roles.get(name)) and label not in labels and as_typed(value):
            labels[label] = value
        elif name not in labels:
            others[name] = value
        elif not same(name, [labels[name]], [value])[0, 0]:
            others[f"{name}_variable"] = value
    return replace(trial, labels=labels, variables=others)


def same(name: str, ours: Sequence[object], theirs: Sequence[object]) -> np.ndarray:
    """Whether each of our labels is each of theirs, as shape (ours, theirs)."""
    key = _KEYS.get(name, level_key)
    known = list(dict.fromkeys(map(key, theirs)))
    wanted = list(dict.fromkeys(map(key, ours)))
    found = dict(zip(wanted, match_keys(wanted, known, key), strict=True))
    places = {text: place for place, text in enumerate(known)}
    return np.equal.outer([found[key(v)] for v in ours], [places[key(v)] for v in theirs])


def fact_named(column: str, facts: Sequence[Facts], cells: Sequence[object] = ()) -> str | None:
    """The label or variable of the trials that a user's column means."""
    known = {column_key(name): name for own in facts for name in own}
    filled = [cell for cell in cells if as_typed(cell)]
    name = known.get(column_key(column)) or known.get(label_of(column) or "")
    # Under any heading, names give a column away. Numbers could be anything.
    words = [cell for cell in filled if isinstance(cell, str) and not cell.isdigit()]
    for label in () if name or not words else [label for label in _KEYS if label in known]:
        if same(label, [own.get(label) for own in facts], words).any():
            return label
    if column_key(column) != "trial" or "trial_id" not in known:
        return name
    ids, numbers = ([level_key(own.get(key)) for own in facts] for key in ("trial_id", "trial"))
    given = {level_key(cell) for cell in filled}
    if ids == numbers or not given & set(ids):
        return name
    if given <= set(ids) and not given <= set(numbers):
        return "trial_id"
    raise ChromindError(
        f"`trial` could be the trials' order ({abridged(numbers, 3)}) or their TRIALID "
        f"({abridged(ids, 3)}). Call it trial_index for the first, or trial_id for the second."
    )


def rows_about(table: pd.DataFrame, keys: Mapping[str, str], facts: Sequence[Facts]) -> np.ndarray:
    """Whether each row is about each trial, as shape (trials, rows). An empty cell means any."""
    about = np.ones((len(facts), len(table)), bool)
    for column, name in keys.items():
        ours = [own.get(name) for own in facts]
        if label_of(name) == "trial":
            _refuse_other_counting(column, ours, table[column])
        about &= same(name, ours, table[column].tolist()) | table[column].isna().to_numpy()
    return about


def _refuse_other_counting(column: str, ours: Sequence[object], theirs: pd.Series) -> None:
    """Trials counted from 0 on one side and from 1 on the other would each get a neighbour's."""
    (low, high), (first, last) = (
        pd.to_numeric(pd.Series(side), errors="coerce").astype(float).agg(["min", "max"])
        for side in (ours, theirs)
    )
    if {low, first} == {0, 1} and first - low == last - high:
        raise ChromindError(
            f"its trials are numbered {low:g} to {high:g}, but the column {column!r} runs from "
            f"{first:g} to {last:g}. Number that column from {low:g} too."
        )
