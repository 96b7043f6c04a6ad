"""A user's table of trials: their times, pictures and variables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.placement import SIDES, Placement
from chromind.gaze.readers.layouts import MS_PER_UNIT, name_and_unit
from chromind.gaze.readers.roles import find, label_of
from chromind.gaze.trials.trial import Trial, fact_named, rows_about, with_variables
from chromind.io.keys import column_key
from chromind.tables import numbers_in

_TIMES = {"start": "(onset|start)(time)?", "end": "(offset|end|stop)(time)?", "span": "duration"}
_OVERLAP_MS = 50  # a nominal duration may outlast the real one by a few frames
_LATE_MS = 500  # how long after an onset without an end the recording may begin


def has_times(table: pd.DataFrame) -> bool:
    """Whether the table says when its trials began."""
    return find(table.columns, _TIMES["start"]) is not None


def with_trial_table(
    trials: list[Trial], table: pd.DataFrame, participant: str, file: str
) -> tuple[list[Trial], list[str]]:
    """The trials with what the table says of them, and notes. Rows with times make trials."""
    times = {role: find(table.columns, pattern) for role, pattern in _TIMES.items()}
    times = times if times["start"] else {}
    box = {name: column_key(name).removesuffix("_px") for name in table}
    box = {name: side for name, side in box.items() if side in SIDES}
    box = box if {"left", "top"} <= set(box.values()) else {}
    rest = [name for name in table if name not in (*times.values(), *box)]
    facts = [{"participant": participant, **trial.labels, **trial.variables} for trial in trials]
    if "session" not in facts[0]:  # which a column called "recording" would otherwise mean
        facts = [own | {"recording": file} for own in facts]
    keys = {name: fact for name in rest if (fact := fact_named(name, facts, table[name].tolist()))}
    # Trials are found by their labels. A variable that the file has too is not a key.
    keys = {name: fact for name, fact in keys.items() if label_of(fact)}
    if not keys and not times:
        raise ChromindError(
            "the trial table needs times (onset_ms, offset_ms), or a column that the recording "
            f"has too: {abridged(facts[0], 8)}."
        )
    about = rows_about(table, keys, facts)
    starts, ends = _windows(table, times) if times else (None, None)
    added = table[[name for name in rest if name not in keys]].rename(columns=column_key)
    variables = added.to_dict("records") if added.size else [{}] * len(table)
    boxes = pd.DataFrame({side: numbers_in(table, n, check_codes=False) for n, side in box.items()})

    described, missing = [], []
    for trial, is_about in zip(trials, about, strict=True):
        if starts is not None and ends is not None:
            first, last = trial.samples.time_ms.min(), trial.samples.time_ms.max()
            is_named = is_about.any() and "trial" in map(label_of, keys.values())
            is_about &= (starts < last) & (
                np.where(np.isnan(ends), starts + _LATE_MS, ends) > first
            )
            if is_named and not is_about.any() and "part" not in trial.labels:
                raise ChromindError(
                    f"{trial.name} runs from {first:.0f} to {last:.0f} ms, and the trial table's "
                    "times for it lie elsewhere. Give them on the recording's clock."
                )
        rows = np.flatnonzero(is_about)
        missing += [trial.name or "the recording"] * (not len(rows))
        if starts is None or ends is None:
            if len(rows) > 1:
                raise ChromindError(
                    f"rows {abridged(rows + 1, 3)} of the trial table all fit "
                    f"{trial.name or 'the recording'}. Give it a column that tells them apart, "
                    "such as participant or trial, or the times onset_ms and offset_ms."
                )
            showings = [(int(row), trial) for row in rows]
            described += [trial] * (not len(rows))
        else:
            showings = _cut(trial, rows[np.argsort(starts[rows])], starts, ends, variables)
        for row, showing in showings:
            place = Placement.stated(boxes.iloc[row]) if box else None
            showing = replace(showing, placement=place or showing.placement)
            described.append(with_variables(showing, variables[row]))
    if len(missing) == len(trials):
        clock = f" Its clock runs from {first:.0f} to {last:.0f} ms." if times else ""
        name = facts[0]["participant"]
        raise ChromindError(f"no row of the trial table fits it (participant {name}).{clock}")
    fate = "were left out" if times else "lack its variables"
    return described, [f"Not in the trial table, so {fate}: {abridged(missing, 3)}."] * any(missing)


def _windows(table: pd.DataFrame, columns: dict[str, str | None]) -> tuple[np.ndarray, np.ndarray]:
    times = {}
    for role, column in columns.items():
        if column and (unit := name_and_unit(column)[1]) not in MS_PER_UNIT:
            raise ChromindError(
                f"the trial table's column {column!r} has no unit. "
                f"Call it {column}_ms or {column}_s."
            )
        if column:
            times[role] = numbers_in(table, column, check_codes=False) * MS_PER_UNIT[unit]
    starts = times["start"]
    ends = times.get("end", starts + times.get("span", np.nan))
    if (wrong := np.flatnonzero(np.isnan(starts) | (ends <= starts))).size:
        raise ChromindError(f"row {wrong[0] + 1} of the trial table needs a start before its end.")
    return starts, ends


def _cut(
    trial: Trial, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray, variables: list[dict]
) -> list[tuple[int, Trial]]:
    """A trial for each row. One without an end lasts until the next begins."""
    showings = []
    for number, row in enumerate(rows.tolist(), 1):
        following = starts[rows[number]] if number < len(rows) else trial.samples.time_ms.max()
        start, end = starts[row], following if np.isnan(ends[row]) else ends[row]
        if number < len(rows) and (following == start or following < end - _OVERLAP_MS):
            raise ChromindError(
                f"rows {row + 1} and {rows[number] + 1} of the trial table overlap in time. "
                "If they are of different people or files, add a column participant or recording."
            )
        labels, showing = dict(trial.labels), trial
        if len(rows) > 1 or "trial" not in labels:
            own = [value for name, value in variables[row].items() if label_of(name) == "trial"]
            labels["part" if "trial" in labels else "trial"] = own[0] if own else number
            showing = trial._between(start, end)
        if len(showing.samples):
            showings.append((row, replace(showing, labels=labels, start_ms=start, end_ms=end)))
    return showings
