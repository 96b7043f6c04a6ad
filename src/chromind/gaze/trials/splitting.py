"""Keeping people, trials and stimuli apart."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.placement import Placement
from chromind.gaze.readers.export import Export
from chromind.gaze.samples import RESTART_MS, Samples, join_eyes
from chromind.gaze.trials.trial import Trial, with_variables
from chromind.io.keys import as_typed, column_key, crossed_codes, key_codes

_PERSON = ("participant", "session", "sheet", "eye")
_SHORTEST_TRIAL_MS = 300  # a column that changes sooner describes the eyes, not the experiment
_MOST_PEOPLE = 1000
_CALIBRATION = "Eyetracker Calibration"  # what Tobii Pro Lab lists among the stimuli
_TRIAL_ID = re.compile(r"TRIALID\b\s*(.*)", re.IGNORECASE)

Rows = slice | np.ndarray


def split_trials(export: Export, eyes: list[str], pool: Sequence[str]) -> list[Trial]:
    """The file's trials, each with all its labels, the variables that hold in it, and messages."""
    positions = [export.eyes[eye] for eye in eyes]
    is_seen = np.any([np.isfinite(eye[0]) for eye in positions], axis=0)
    _number_by_messages(export)
    labels = _filled(export.labels, is_seen)
    if "stimulus" in labels and (is_calibration := labels["stimulus"].isin([_CALIBRATION])).any():
        labels["stimulus"] = labels["stimulus"].mask(is_calibration)
        is_seen &= ~is_calibration.to_numpy()
        export.notes.append("The calibration screen is no stimulus, and was left out.")
    pieces = list(_pieces(labels, export.time_ms, is_seen))
    if not pieces:
        raise ChromindError("none of its samples belongs to a trial.")
    owner = np.full(len(is_seen), -1, np.int32)
    for number, (_, rows) in enumerate(pieces):
        owner[rows] = number
    if (outside := np.mean(is_seen & (owner < 0))) > 0.01:
        export.notes.append(f"{outside:.0%} of the samples lie between trials, and were left out.")
    messages: list[list[tuple[float, str]]] = [[] for _ in range(len(pieces) + 1)]
    for row, time, text in export.messages:
        messages[owner[min(row, len(owner) - 1)]].append((time, text))

    firsts = [rows.start if isinstance(rows, slice) else rows[0] for _, rows in pieces]
    steady = _variables(export, owner, pool) if export.others.size else []
    variables = (
        export.others[steady].iloc[firsts].rename(columns=column_key).to_dict("records")
        if steady
        else []
    )
    boxes = export.boxes.groupby(owner).first() if len(export.boxes) else None
    pupils = [export.pupils[eye] for eye in eyes if eye in export.pupils]
    pupils = pupils or list(export.pupils.values())[-2:]
    trials = []
    for number, (names, rows) in enumerate(pieces):
        sizes = [np.where(size[rows] > 0, size[rows], np.nan)[None] for size in pupils]
        x, y = _joined([eye[:, rows] for eye in positions])
        trial = Trial(
            names,
            Samples(export.time_ms[rows], x, y),
            pupil=_joined(sizes)[0] if sizes else None,
            messages=messages[number],
            placement=None if boxes is None else Placement.stated(boxes.loc[number]),
            validation_error_deg=_validation_error(export, firsts[number], eyes),
        )
        trials.append(with_variables(trial, variables[number] if variables else {}))
    return trials


def _joined(eyes: list[np.ndarray]) -> np.ndarray:
    return join_eyes(*eyes) if len(eyes) == 2 else eyes[0]


def _number_by_messages(export: Export) -> None:
    """A trial runs from TRIALID to TRIAL_RESULT, and owns the messages up to the next TRIALID."""
    messages, count = export.messages, len(export.time_ms)
    starts = [index for index, message in enumerate(messages) if _TRIAL_ID.match(message.text)]
    if not messages or ("trial" in export.labels and export.format != "EyeLink"):
        return
    edges = np.flatnonzero(np.diff(_codes(export.labels), prepend=-1))
    if not starts:
        # Variables that follow a recording block are about that block.
        for index, message in enumerate(messages):
            if message.text.startswith("!V TRIAL_VAR") and message.row in edges[1:]:
                messages[index] = message._replace(row=message.row - 1)
        return
    numbers, owned, ended = np.full(count, np.nan), [], 0
    for number, (first, after) in enumerate(pairwise([*starts, len(messages)]), 1):
        own = messages[first:after]
        start, end = own[0].row, messages[after].row if after < len(messages) else count
        # A recording block that has begun before its TRIALID is still that trial's.
        this, later = edges[np.searchsorted(edges, [start, end], "right") - 1]
        end = later if start < later < end < count else end
        start = this if ended <= this and (end == count or later > this) else start
        ended = end
        end = min([end, *(m.row for m in own if m.text.startswith("TRIAL_RESULT"))])
        if start < end:
            numbers[start:end] = number
            owned += [message._replace(row=min(message.row, end - 1)) for message in own]
    if owned:
        export.labels["trial"], export.messages = pd.array(numbers, "Int64"), owned


def _filled(labels: pd.DataFrame, is_seen: np.ndarray) -> pd.DataFrame:
    """Fill in labels that stand only in a trial's first row, or that lost samples lack."""
    labels = labels.copy(deep=False)
    for name, cells in labels.items():
        is_given = cells.notna().to_numpy()
        if is_given.all():
            continue
        above = cells.ffill()
        if (is_given[1:] & is_given[:-1]).any():
            is_inside = above.eq(cells.bfill()).fillna(False).to_numpy(bool)
            gap = np.cumsum(is_given)
            above = above.where(
                is_given | (is_inside & (np.bincount(gap, is_seen & ~is_given)[gap] == 0))
            )
        labels[name] = above
    return labels


def _codes(labels: pd.DataFrame, only: Sequence[str] | None = None) -> np.ndarray:
    names = labels.columns if only is None else set(only) & set(labels)
    return crossed_codes(len(labels), (key_codes(labels[name]) for name in names))


def _pieces(
    labels: pd.DataFrame, time: np.ndarray, is_seen: np.ndarray
) -> Iterator[tuple[dict[str, object], Rows]]:
    """The rows of each trial, in order. A picture that comes back is another trial."""
    is_used = np.isfinite(time)
    for name in {"trial", "stimulus"} & set(labels):
        is_used &= labels[name].notna().to_numpy()
    used = np.flatnonzero(is_used)
    if not len(used):
        return
    codes, person = _codes(labels)[used], _codes(labels, _PERSON)
    turn = pd.Series(person).groupby(person).cumcount().to_numpy() if person.any() else None
    order = np.argsort(codes, kind="stable")
    found = []
    for rows in np.split(used[order], np.flatnonzero(np.diff(codes[order])) + 1):
        # Rows without a time do not part a trial, and nor do rows that are merely unsorted.
        breaks = np.flatnonzero(np.diff(rows if turn is None else turn[rows]) > 1) + 1
        breaks = breaks[np.abs(time[rows[breaks]] - time[rows[breaks - 1]]) > RESTART_MS]
        showings = np.split(rows, breaks) if len(breaks) <= len(rows) / 10 else [rows]
        parts = [part for rows in showings for part in _between_restarts(rows, time, is_seen)]
        found += [(part, number, len(parts)) for number, part in enumerate(parts, 1)]
    found.sort(key=lambda piece: piece[0].min())

    is_unnumbered = "trial" not in labels and "stimulus" in labels and len(found) > 1
    counts = np.zeros(person.max() + 1, int)
    records = labels.iloc[[rows[0] for rows, _, _ in found]].to_dict("records")
    for index, (rows, number, count) in enumerate(found):
        names: dict[str, object] = records[index] if records else {}
        counts[person[rows[0]]] += 1
        if is_unnumbered:
            names = {key: names[key] for key in _PERSON if key in names} | {
                "trial": int(counts[person[rows[0]]]),
                **names,
            }
        elif count > 1:
            names["part"] = number
        is_run = (np.diff(rows) == 1).all()
        yield names, slice(rows[0], rows[-1] + 1) if is_run else rows


def _between_restarts(rows: np.ndarray, time: np.ndarray, is_seen: np.ndarray) -> list[np.ndarray]:
    """Split where the clock starts again. If it does so all the time, the rows are unsorted."""
    time = time[rows]
    back = np.flatnonzero(np.diff(time) < 0) + 1
    if not len(back):
        return [rows]
    seen = np.flatnonzero(is_seen[rows])
    restarts = seen[1:][np.diff(time[seen]) < -RESTART_MS]
    if len(restarts) > len(seen) / 10:
        return [rows[np.argsort(time, kind="stable")]]
    # Lost samples just before a restart belong to the new clock if they are already on it.
    edges = [0, *back[np.searchsorted(back, restarts, "right") - 1], len(rows)]
    return [rows[start:end] for start, end in pairwise(edges) if end > start]


def _variables(export: Export, owner: np.ndarray, pool: Sequence[str]) -> list[str]:
    """The unknown columns that hold still in every trial. One that may hide trials is refused."""
    used = np.flatnonzero(owner >= 0)
    used = used[np.argsort(owner[used], kind="stable")]
    trial, time = owner[used], export.time_ms[used]
    is_first = np.diff(trial, prepend=-1) != 0
    is_tied = ~is_first & (np.diff(time, prepend=np.nan) == 0)
    steady = []
    for name, cells in export.others.items():
        codes, levels = pd.factorize(cells.iloc[used])
        is_new = np.diff(codes, prepend=-2) != 0
        if not (is_new & ~is_first).any():
            steady += [name] * (len(levels) > 0)
            continue
        if column_key(name) in map(column_key, pool) or len(levels) < 2:
            continue
        starts = np.flatnonzero(is_new | is_first)
        lasting = (time[np.append(starts[1:], len(time)) - 1] - time[starts])[codes[starts] >= 0]
        is_blocked = np.quantile(lasting, 0.25) >= _SHORTEST_TRIAL_MS
        few = len(levels) <= min(_MOST_PEOPLE, len(time) / 20)
        is_interleaved = few and is_tied.mean() > 0.3 and is_new[is_tied].mean() > 0.99
        if is_blocked or is_interleaved:
            raise _unexplained(str(name), levels)
    return steady


def refuse_hidden_people(trials: list[Trial], pool: Sequence[str]) -> None:
    """A variable may name people if each of its values has a run of the same trials or pictures."""
    if "participant" in trials[0].labels:
        return
    labels = pd.DataFrame([trial.labels for trial in trials]).drop(columns="part", errors="ignore")
    shown = _codes(labels, ["stimulus"] if "stimulus" in labels else None)
    pooled = set(map(column_key, pool))
    for name in (name for name in trials[0].variables if name not in pooled):
        codes, levels = pd.factorize(pd.Series([trial.variables.get(name) for trial in trials]))
        in_runs = np.count_nonzero(np.diff(codes)) == len(levels) - 1
        if in_runs and set(shown[codes == 0]) & set(shown[codes > 0]) and len(set(shown)) > 1:
            raise _unexplained(name, levels)


def _unexplained(column: str, values: Iterable[object]) -> ChromindError:
    return ChromindError(
        f"column {column!r} ({abridged(map(as_typed, values))}) may tell people, trials or "
        f"pictures apart. Keep them apart with `by={column!r}` or, to say what they are, "
        f"`by={f'participant={column}'!r}`. If it does not, give `pool={column!r}`."
    )


def _validation_error(export: Export, row: int, eyes: list[str]) -> float:
    """The mean of the latest validation of each eye in use."""
    latest = {
        eye: error
        for since, eye, error in export.validations
        if since <= row and (eye in eyes or eye == "both")
    }
    return float(np.mean(list(latest.values()))) if latest else np.nan
