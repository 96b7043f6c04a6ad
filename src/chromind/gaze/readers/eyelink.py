"""EyeLink ASC files, as edf2asc writes them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chromind.errors import ChromindError
from chromind.gaze.readers.export import Export, open_log

SIGNATURE = re.compile(
    r"^(\*\* CONVERTED FROM|MSG\s+\d|START\s+\d|EFIX [LR]|\d+\t.*\t[.A-Z]{3,5}\s*$)", re.MULTILINE
)

_LINES_AT_ONCE = 100_000
_COORDS = re.compile(r"MSG.*\b(?:GAZE|DISPLAY)_COORDS[\s=]+" + r"\s+".join([r"(-?[\d.]+)"] * 4))
_RATE = re.compile(r"\bRATE\s+([\d.]+)")


@dataclass
class _Log:
    """The state of a pass through the file. Each recording block may track other eyes."""

    block: int = 1
    eyes: tuple[str, ...] = ("both",)  # until a line names them, the first one is all we know
    lines: list[str] = field(default_factory=list)
    chunks: list[tuple[int, tuple[str, ...], np.ndarray]] = field(default_factory=list)

    def flush(self) -> None:
        if self.lines:
            self.chunks.append((self.block, self.eyes, _numbers(self.lines, len(self.eyes))))
            self.lines.clear()


def read_eyelink(path: Path) -> Export:
    """The gaze samples of an ASC file. Each block from START to END is a trial."""
    log, starts, screen_px, rates = _Log(), 0, None, set()
    with open_log(path) as file:
        for line in file:
            if "0" <= line[0] <= "9":
                log.lines.append(line)
                if len(log.lines) == _LINES_AT_ONCE:
                    log.flush()
            elif line.startswith(("START", "SAMPLES")):
                log.flush()
                starts += line.startswith("START")
                log.block, log.eyes = max(starts, 1), _eyes(line) or log.eyes
                rates.update(_RATE.findall(line))
            elif coords := _COORDS.match(line):
                left, top, right, bottom = map(float, coords.groups())
                # The last pixel is inclusive, though many scripts give the size instead.
                screen_px = (right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2
    log.flush()
    if not any(values.size for _, _, values in log.chunks):
        raise ChromindError("this EyeLink file has no samples. Run edf2asc again without -e.")

    blocks = np.concatenate([np.full(values.shape[1], block) for block, _, values in log.chunks])
    return Export(
        "EyeLink",
        np.concatenate([values[0] for _, _, values in log.chunks]),
        {eye: _positions(log, eye) for eye in {eye for _, eyes, _ in log.chunks for eye in eyes}},
        pd.DataFrame({"trial": blocks}),
        screen_px=screen_px,
        rate_hz=float(rates.pop()) if len(rates) == 1 else None,
    )


def _eyes(line: str) -> tuple[str, ...]:
    words = line.split()
    if words[0] == "SAMPLES" and "GAZE" not in words:
        raise ChromindError(
            "its samples are relative to the head or the camera, not to the screen. "
            "Run edf2asc again with -sg."
        )
    return tuple(eye for eye in ("left", "right") if eye.upper() in words)


def _numbers(lines: list[str], eyes: int) -> np.ndarray:
    """Time, then x and y for each eye. Pupil sizes and remote mode's columns are passed over."""
    columns = [0, 1, 2, 4, 5][: 1 + 2 * eyes]
    cells = pc.ascii_split_whitespace(pa.array(lines), max_splits=columns[-1] + 1)
    # Calibration messages run on into lines that start with a digit, and a crash cuts a line.
    cells = cells.filter(pc.greater(pc.list_value_length(cells), columns[-1] + 1))
    values = np.empty((len(columns), len(cells)))
    for row, column in enumerate(columns):
        text = pc.list_element(cells, column)
        number = pc.if_else(pc.match_substring_regex(text, r"^-?\d+(\.\d*)?$"), text, None)
        values[row] = number.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def _positions(log: _Log, eye: str) -> np.ndarray:
    parts = [
        values[1 + 2 * eyes.index(eye) :][:2]
        if eye in eyes
        else np.full((2, values.shape[1]), np.nan)
        for _, eyes, values in log.chunks
    ]
    return np.concatenate(parts, axis=1)
