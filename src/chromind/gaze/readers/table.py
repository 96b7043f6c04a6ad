"""Gaze samples in tables: plain ones, and those of Tobii, Gazepoint, Pupil and SMI."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.gaze.readers import layouts
from chromind.gaze.readers.export import Export
from chromind.gaze.readers.layouts import MS_PER_UNIT, Eye, Layout, name_and_unit
from chromind.tables import TableSource, numbers_in, read_table

_PLAUSIBLE_INTERVALS_MS = (0.1, 400.0)


def read_sample_table(
    source: TableSource, head: str, columns: Sequence[str] | None, time_unit: str | None
) -> Export:
    """The samples in a table. `head` is the start of the file, where SMI describes its set-up."""
    is_smi = bool(re.search(r"^Time\WType\W", head, re.MULTILINE))
    header: list[str] = []

    def is_wanted(column: str) -> bool:
        header.append(column)
        return layouts.is_useful(column) or len(header) == 1  # never none, so we can say why

    required = columns or (("Time", "Type") if is_smi else ())
    table = read_table(source, require=required, only=None if columns else is_wanted)
    if is_smi:
        table = table[table["Type"] == "SMP"]  # the other rows are messages
    labels = {
        label: table[column].to_numpy()
        for label, pattern in layouts.LABELS.items()
        if (column := _find(table.columns, pattern))
    }
    if columns:
        table = table[list(columns)].set_axis(_plain_names(columns), axis=1)
    layout, time_column = _recognize(table, list(dict.fromkeys(header or table.columns)))
    time = numbers_in(table, time_column, check_codes=False)

    notes = []
    unit = time_unit or name_and_unit(time_column)[1]
    if unit not in MS_PER_UNIT:
        unit = layout.time_unit or _only_plausible_unit(time)
        if not layout.time_unit and unit != "ms":
            notes.append(f"Times were read as {unit}: as ms they would fit no tracker's rate.")
    eyes = {
        name: _positions(table, eye, layout)
        for name, eye in layout.eyes.items()
        if _has(table, eye)
    }
    export = Export(
        layout.format,
        time * MS_PER_UNIT[unit],
        eyes,
        pd.DataFrame(labels, index=range(len(table))),
        layout.in_fractions,
        notes=notes,
    )
    return _with_smi_header(export, head) if is_smi else export


def _plain_names(columns: Sequence[str]) -> list[str]:
    if len(set(columns)) != 3 or len(columns) != 3:
        raise ChromindError("name three columns: those of time, x and y.")
    return [f"time [{name_and_unit(columns[0])[1]}]", "x", "y"]


def _find(columns: Iterable[str], pattern: str) -> str | None:
    """The column that matches. A pattern's main spelling comes first, and wins over the rest."""
    names = {column: name_and_unit(column)[0] for column in columns}
    matches = [column for column, name in names.items() if re.fullmatch(pattern, name)]
    main = pattern.split("|")[0]
    return min(matches, key=lambda column: names[column] != main, default=None)


def _has(table: pd.DataFrame, eye: Eye) -> bool:
    return bool(_find(table.columns, eye.x) and _find(table.columns, eye.y))


def _recognize(table: pd.DataFrame, header: list[str]) -> tuple[Layout, str]:
    for layout in layouts.LAYOUTS:
        time = _find(table.columns, layout.time)
        if time and any(_has(table, eye) for eye in layout.eyes.values()):
            return layout, time
    if _find(header, "starttimestamp|onset") and _find(header, "duration"):
        raise ChromindError(
            "it lists events, such as fixations or blinks, not gaze samples. "
            "Give the export that has a row for each sample."
        )
    raise ChromindError(
        f"found no gaze samples among its columns ({abridged(header, 8)}). "
        "Call three of them time, x and y, or name them with `columns=TIME,X,Y`."
    )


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


def _positions(table: pd.DataFrame, eye: Eye, layout: Layout) -> np.ndarray:
    x, y = (str(_find(table.columns, pattern)) for pattern in (eye.x, eye.y))
    if layout is layouts.PLAIN and name_and_unit(x)[1] not in ("", "px"):
        raise ChromindError(f"column {x!r} is not in pixels. Convert it, or name another.")
    if x == y:
        pairs = table[x].astype(str).str.strip("()[] ").str.partition(",")[[0, 2]]
        positions = pairs.apply(pd.to_numeric, errors="coerce").to_numpy(float, copy=True).T
    else:
        positions = np.stack(
            [numbers_in(table, x, check_codes=False), numbers_in(table, y, check_codes=False)]
        )
    if eye.quality and (column := _find(table.columns, eye.quality)):
        quality = numbers_in(table, column, check_codes=False)
        positions[:, ~((eye.good[0] <= quality) & (quality <= eye.good[1]))] = np.nan
    if layout.y_up:
        positions[1] = 1 - positions[1]
    return positions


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
