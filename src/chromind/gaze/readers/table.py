"""Gaze samples in tables: plain ones, and those that trackers' software exports."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.readers import layouts, roles
from chromind.gaze.readers.export import Export, Message, Validation
from chromind.gaze.readers.layouts import MS_PER_UNIT, Eye, Layout, Units, name_and_unit
from chromind.gaze.readers.roles import find, find_all
from chromind.io.keys import as_typed, column_key
from chromind.tables import TableSource, find_column, numbers_in, read_table
from chromind.tables.selection import Condition, rows_where

_PLAUSIBLE_INTERVALS_MS = (0.1, 400.0)
_EYE_SENSOR = r"(?i)eye.?track\w*|tracker|eye|gaze|smp|((eye|gaze).?)?samples?"
_OTHER_SENSOR = r"(?i)(mouse|key|gyro|acceler|magnet|imu|gsr|eeg|shimmer|touch).*"
_WORDS = {"valid": True, "true": True, "yes": True, "invalid": False, "false": False, "no": False}


@dataclass
class Request:
    """How the user wants a table read. Conditions that it settles are taken out of `where`."""

    columns: Sequence[str] | None = None
    time_unit: str | None = None
    by: Sequence[str] = ()
    pool: Sequence[str] = ()
    where: list[Condition] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # for `read_table`


def read_sample_table(source: TableSource, head: str, request: Request) -> Export:
    """The samples in a table. `head` is the start of the file, where SMI describes its set-up."""
    is_smi = bool(re.search(r"^Time\WType\W", head, re.MULTILINE))
    named = [*(name.split("=")[-1] for name in request.by), *(c.column for c in request.where)]
    asked = set(map(column_key, [*named, *(request.columns or ())]))
    header: list[str] = []

    def is_wanted(column: str) -> bool:
        header.append(column)
        # Never no column, so that we can say why there are no samples.
        is_needed = len(header) == 1 or (is_smi and len(header) <= 4)
        return is_needed or roles.is_wanted(column) or column_key(column) in asked

    required = request.columns or (("Time", "Type") if is_smi else ())
    table = read_table(source, require=required, only=is_wanted, **request.options)
    header = list(dict.fromkeys(header or table.columns))
    if request.columns:
        layout, time_column = _named_layout(request.columns), request.columns[0]
    else:
        layout, time_column = _recognize(table.rename(columns=str), header)
    wanted = {*table, *(column for column in header if roles.is_wanted(column, layout.foreign))}
    if len(wanted) > len(table.columns):  # only the layout tells which columns are the user's
        table = read_table(source, require=required, only=wanted.__contains__, **request.options)
    table = _chosen_rows(table.rename(columns=str), request)
    if request.columns:
        names = (f"{axis} [{name_and_unit(request.columns[1])[1]}]" for axis in ("x1", "y1"))
        table = table.rename(columns=dict(zip(request.columns[1:], names, strict=True)))
    export = _samples(table, layout, time_column, request)
    return _with_smi_header(export, head) if is_smi else export


def _chosen_rows(table: pd.DataFrame, request: Request) -> pd.DataFrame:
    """Conditions on labels wait until there are trials, lest two showings of a picture join."""
    present = set(map(column_key, table.columns)) - set(map(column_key, request.by))
    now = [
        condition
        for condition in request.where
        if column_key(condition.column) in present and not roles.label_of(condition.column)
    ]
    request.where = [condition for condition in request.where if condition not in now]
    return rows_where([table], now)[0] if now else table


def _named_layout(columns: Sequence[str]) -> Layout:
    if len(set(columns)) != 3 or len(columns) != 3:
        raise ChromindError("name three columns: those of time, x and y.")
    eye = replace(layouts.PLAIN.eyes["both"], x="x1", y="y1")
    return replace(layouts.PLAIN, eyes={"both": eye})


def _has(table: pd.DataFrame, eye: Eye) -> bool:
    return bool(find(table.columns, eye.x) and find(table.columns, eye.y))


def _recognize(table: pd.DataFrame, header: list[str]) -> tuple[Layout, str]:
    for layout in layouts.LAYOUTS:
        time = find(table.columns, layout.time)
        has_eye = any(_has(table, eye) for eye in layout.eyes.values())
        if time and has_eye and find(header, layout.signature):
            return layout, time
    if find(header, "starttimestamp|onset|currentfixstart") and find(header, ".*duration"):
        raise ChromindError(
            "it lists events, such as fixations or blinks, not gaze samples. "
            "Give the export that has a row for each sample."
        )
    raise ChromindError(
        f"found no gaze samples among its columns ({abridged(header, 8)}). "
        "Call three of them time, x and y, or name them with `columns=TIME,X,Y`."
    )


def _samples(table: pd.DataFrame, layout: Layout, time_column: str, request: Request) -> Export:
    eyes = {name: eye for name, eye in layout.eyes.items() if _has(table, eye)}
    # Tobii may give one eye's position in pixels and another's only in millimetres.
    units = {name: name_and_unit(find(table, eye.x))[1] for name, eye in eyes.items()}
    eyes = {name: eye for name, eye in eyes.items() if units[name] in ("", "px")} or eyes
    time = numbers_in(table, time_column, check_codes=False)
    texts = _events(table)
    is_sample = _sample_rows(table, list(eyes.values()), texts.index)
    unit, notes = _time_unit(time[is_sample], time_column, layout, request.time_unit)
    time = time * MS_PER_UNIT[unit]
    rows = (np.cumsum(is_sample) - is_sample)[texts.index]
    messages = list(map(Message, rows.tolist(), time[texts.index].tolist(), texts))
    is_head_mounted = any(table[name].eq("Gyroscope").any() for name in find_all(table, "sensor"))
    table = (table if is_sample.all() else table[is_sample]).reset_index(drop=True)

    labels = _labels(table, request)
    unknown = [name for name in table if roles.is_unknown(name, layout.foreign)]
    unknown = unknown if layout.has_variables else []
    boxes = {side: find(table.columns, pattern) for side, pattern in roles.BOX.items()}
    pupils = {name: find(table.columns, eye.pupil) for name, eye in layout.eyes.items()}
    in_mm = any(name_and_unit(column)[1] == "mm" for column in pupils.values() if column)
    stated = find(table.columns, roles.UNITS)
    return Export(
        layout.format,
        time[is_sample],
        {name: _positions(table, eye) for name, eye in eyes.items()},
        pd.DataFrame({label: table[column] for label, column in labels.items()}, table.index),
        table[[name for name in unknown if name not in (*labels.values(), time_column)]],
        pd.DataFrame({side: _numbers(table, column) for side, column in boxes.items() if column}),
        _units(table, layout, next(iter(eyes.values()))),
        layout.origin or ("center" if stated and _is_psychopy(table[stated]) else None),
        marks_loss=any(find(table.columns, eye.quality) for eye in eyes.values()),
        marks_onsets=layout.marks_onsets and "stimulus" in labels,
        scene_camera=layout.scene_camera or is_head_mounted,
        pupils={name: _numbers(table, column) for name, column in pupils.items() if column},
        pupil_unit="mm" if in_mm else layout.pupil_unit,
        messages=messages,
        validations=_validations(table),
        screen_px=_resolution(table),
        notes=notes,
    )


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    return numbers_in(table, column, check_codes=False)


def _events(table: pd.DataFrame) -> pd.Series:
    """The text of each event, by its row's place. A text held over many rows is one event."""
    found = [pd.Series([], dtype=object, index=np.empty(0, int))]
    for pattern, value in roles.EVENTS.items():
        for column in find_all(table.columns, pattern):
            cells = table[column].reset_index(drop=True)
            values = table[name].to_numpy() if (name := find(table.columns, value)) else None
            is_new = (cells != cells.shift()) | (values is not None)
            texts = cells[cells.notna() & is_new].map(as_typed).astype(object)
            if values is not None:
                texts += [f" {as_typed(cell)}" for cell in values[texts.index]]
            found.append(texts[~texts.isin([".", "0"])].map(lambda text: text.split(";")).explode())
    # SMI writes its messages where the first position would be.
    if find(table.columns, "type") and (first := table.columns[3:4]).size:
        cells = table[first[0]].reset_index(drop=True)
        if cells.dtype == "str":
            texts = cells[cells.str.startswith("# Message:", na=False)]
            found.append(texts.str.removeprefix("# Message:").astype(object))
    return pd.concat(found).map(str.strip).sort_index(kind="stable")


def _sample_rows(table: pd.DataFrame, eyes: list[Eye], event_rows: pd.Index) -> np.ndarray:
    """Which rows come from the eye tracker, and not from a mouse, a keyboard or another sensor."""
    for column in find_all(table.columns, roles.SENSOR):
        kinds = [as_typed(kind) for kind in table[column].unique()]
        if ours := [kind for kind in kinds if re.fullmatch(_EYE_SENSOR, kind)]:
            return table[column].isin(ours).to_numpy()
        if theirs := [kind for kind in kinds if re.fullmatch(_OTHER_SENSOR, kind)]:
            return ~table[column].isin(theirs).to_numpy()
    is_foreign = np.zeros(len(table), bool)
    is_foreign[event_rows] = True
    if mouse := find(table.columns, roles.MOUSE):
        is_foreign |= table[mouse].notna().to_numpy()
    if verdicts := [name for eye in eyes if (name := find(table.columns, eye.quality))]:
        is_foreign = table[list(set(verdicts))].isna().all(axis=1).to_numpy()
    positions = [find(table.columns, eye.x) for eye in eyes]
    return ~(is_foreign & table[positions].isna().all(axis=1).to_numpy())


def _time_unit(
    time: np.ndarray, column: str, layout: Layout, given: str | None
) -> tuple[str, list[str]]:
    unit = given or name_and_unit(column)[1]
    if unit in MS_PER_UNIT or layout.time_unit:
        return unit if unit in MS_PER_UNIT else str(layout.time_unit), []
    unit = _only_plausible_unit(time)
    note = f"Times were read as {unit}: as ms they would fit no tracker's rate."
    return unit, [note] * (unit != "ms" and layout.format == layouts.PLAIN.format)


def _only_plausible_unit(time: np.ndarray) -> str:
    """Units are a thousand times apart, which is more than trackers' rates are."""
    steps = np.diff(time)
    steps = np.diff(np.sort(time)) if np.sum(steps < 0) > len(steps) / 10 else np.abs(steps)
    steps = steps[np.isfinite(steps)]
    if not steps.any():
        return "ms"
    interval = np.median(steps[steps > 0]) * np.mean(steps > 0)
    shortest, longest = _PLAUSIBLE_INTERVALS_MS
    fitting = (unit for unit, ms in MS_PER_UNIT.items() if shortest < interval * ms < longest)
    return "ms" if shortest < interval < longest else next(fitting, "ms")


def _labels(table: pd.DataFrame, request: Request) -> dict[str, str]:
    """The columns that tell trials apart, by our name. A second one of a kind keeps its own."""
    labels = {}
    for given in request.by:
        label, _, name = given.rpartition("=")
        labels[column_key(label or name)] = find_column(table.columns, name)
    pooled = set(map(column_key, request.pool))
    firsts = {
        str(name): cells[cells.first_valid_index()]
        for name, cells in table.items()
        if roles.label_of(name) == "stimulus" or roles.is_unknown(str(name))
        if column_key(name) not in pooled and name not in labels.values() and cells.notna().any()
    }
    picture = roles.picture_among(firsts)
    for label, pattern in roles.LABELS.items():
        ahead = [picture] if picture and label == "stimulus" else []
        for column in [*ahead, *find_all(table.columns, pattern)]:
            is_free = column not in labels.values() and not {label, column_key(column)} & pooled
            if is_free and table[column].notna().any():
                labels[column_key(column) if label in labels else label] = column
    # Where nothing else names the people, each of several recordings is taken for another's.
    session = labels.get("session", "")
    if (
        "participant" not in labels
        and find([session], "recording.*")
        and table[session].nunique() > 1
    ):
        labels = {"participant": labels.pop("session")} | labels
    return labels


def _is_psychopy(units: pd.Series) -> bool:
    return bool(units.dropna().isin(["pix", "norm", "height", "deg", "cm"]).all())


def _units(table: pd.DataFrame, layout: Layout, eye: Eye) -> Units | None:
    x = str(find(table.columns, eye.x))
    unit = name_and_unit(x)[1]
    if not unit and (column := find(table.columns, roles.UNITS)):
        unit = name_and_unit(f"[{_only_value(table, column)}]")[1]
    if not unit or layout.units == "fraction":
        return layout.units
    if unit.startswith("mcs") and not layout.scene_camera:
        raise ChromindError(
            f"column {x!r} is not in pixels of the screen, but relative to the medium. "
            "Export the gaze points in DACS or ADCS pixels."
        )
    unit = {"mcs px": "px", "mcspx": "px", "dacsmm": "mm", "adcsmm": ""}.get(unit, unit)
    return cast("Units", unit) if unit in get_args(Units) else None


def _only_value(table: pd.DataFrame, column: str) -> str:
    values = [as_typed(value) for value in table[column].dropna().unique()]
    if len(values) > 1:
        raise ChromindError(
            f"column {column!r} holds {abridged(values)}, so the positions are on different "
            f"grids. Take one at a time, as in `where={f'{column}={values[0]}'!r}`."
        )
    return "".join(values)


def _resolution(table: pd.DataFrame) -> tuple[float, float] | None:
    columns = find_all(table.columns, roles.RESOLUTION)
    columns.sort(key=lambda column: "height" in column.lower())
    sides = re.findall(r"\d+", " ".join(_only_value(table, column) for column in columns))
    return (float(sides[0]), float(sides[1])) if len(sides) == 2 else None


def _validations(table: pd.DataFrame) -> list[Validation]:
    column = find(table.columns, roles.VALIDATION)
    if not column or name_and_unit(column)[1] != "deg":
        return []
    errors = _numbers(table, column)
    changes = np.flatnonzero(np.diff(np.nan_to_num(errors, nan=-1), prepend=-2))
    return [Validation(row, "both", errors[row]) for row in changes.tolist()]


def _positions(table: pd.DataFrame, eye: Eye) -> np.ndarray:
    x, y = (str(find(table.columns, pattern)) for pattern in (eye.x, eye.y))
    if x == y:
        pairs = table[x].astype(str).str.strip("()[] ").str.partition(",")[[0, 2]]
        positions = pairs.apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True).T
    else:
        positions = np.stack([_numbers(table, x), _numbers(table, y)])
    if column := find(table.columns, eye.quality):
        positions[:, ~_is_true(table, column, eye.good)] = np.nan
    if column := find(table.columns, eye.blink):
        positions[:, _is_true(table, column, ((1, np.inf),))] = np.nan
    return positions


def _is_true(
    table: pd.DataFrame, column: str, ranges: tuple[tuple[float, float], ...]
) -> np.ndarray:
    """Where a column says yes, in words or with a number in one of the ranges."""
    codes, kinds = pd.factorize(table[column])
    words = [str(kind).lower() for kind in kinds]
    if set(words) <= _WORDS.keys():
        return np.array([*map(_WORDS.get, words), False])[codes]
    values = _numbers(table, column)
    return np.any([(low <= values) & (values <= high) for low, high in ranges], axis=0)


def _with_smi_header(export: Export, head: str) -> Export:
    def stated(key: str, per_unit: int = 1) -> list[float]:
        line = re.search(rf"^## {re.escape(key)}:(.*)", head, re.MULTILINE)
        return [float(n) / per_unit for n in re.findall(r"\d+(?:\.\d+)?", line[1])] if line else []

    pixels, size = stated("Calibration Area"), stated("Stimulus Dimension [mm]", 10)
    return replace(
        export,
        screen_px=(pixels[0], pixels[1]) if len(pixels) == 2 else None,
        screen_cm=(size[0], size[1]) if len(size) == 2 else None,
        distance_cm=next(iter(stated("Head Distance [mm]", 10)), None),
        rate_hz=next(iter(stated("Sample Rate")), None),
    )
