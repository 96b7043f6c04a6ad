"""EyeLink ASC files, as edf2asc writes them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.gaze.readers.export import Export, Message, Validation, open_log
from chromind.io.kernels import kernel

SIGNATURE = re.compile(
    r"^(\*\* CONVERTED FROM|MSG\s+\d|START\s+\d|EFIX [LR]|\d+\t.*\t[.A-Z]{3,5}\s*$)", re.MULTILINE
)

_BYTES_AT_ONCE = 2**23
_FIELDS = 7  # the time, then x, y and the pupil of up to two eyes
_KEYWORDS = (b"MSG", b"START", b"END", b"SAMPLES", b"PUPIL")
# A number before a message's text says how long before its timestamp the event happened.
# SR Research's templates put the same number after SYNCTIME.
_MESSAGE = re.compile(
    r"MSG\s+(\d+(?:\.\d+)?)\s+(?:(-?\d+)\s+(?=\S)|(?=SYNCTIME\s+(\d{1,3})\s*$))?(.*)"
)
_COORDS = re.compile(r"\b(?:GAZE|DISPLAY)_COORDS[\s=]+" + r"\s+".join([r"(-?[\d.]+)"] * 4))
_RATE = re.compile(r"\bRATE\s+([\d.]+)")
_VALIDATION = re.compile(r"!CAL VALIDATION .*\b(LEFT|RIGHT) .*ERROR\s+(\d+\.\d+) avg")
_SET_UP = re.compile(
    r"!(CAL|MODE|CMD)|VALIDATE|DRIFTCORRECT|RECCFG|ELCL|THRESHOLDS|PUPIL_DATA|CAMERA_|RETRACE_"
)


def read_eyelink(path: Path) -> Export:
    """The gaze samples and messages of an ASC file. Each block from START to END is a trial."""
    values, counts, lines = _scan(path)
    # Each block may track other eyes. Until a line names them, the first one is all we know.
    eyes: tuple[str, ...] = ("both",)
    block, running = 0, not any(line.startswith("START") for _, line in lines)
    export = Export("EyeLink", np.empty(0), {}, pd.DataFrame(), origin="top-left")
    blocks = np.zeros(len(counts), np.int32)
    tracked: dict[str, np.ndarray] = {}
    rates, kept = set(), 0
    for (start, line), (end, _) in pairwise([(0, ""), *lines, (len(counts), "")]):
        if line.startswith(("START", "SAMPLES")):
            block += line.startswith("START")
            eyes, running = _eyes(line) or eyes, True
            rates.update(_RATE.findall(line))
        elif line.startswith("END"):
            running = False
        elif line.startswith("PUPIL"):
            export.pupil_unit = "area_au" if "AREA" in line else "diameter_au"
        elif message := _MESSAGE.match(line):
            time = float(message[1]) - float(message[2] or message[3] or 0)
            _take_message(export, Message(kept, time, message[4].strip()))
        if running and end > start:
            # Calibration messages run on into lines that start with a digit, and a crash cuts one.
            whole = counts[start:end] > 3 * len(eyes)
            blocks[start:end] = whole * max(block, 1)
            kept += int(whole.sum())
            for place, eye in enumerate(eyes):
                if eye not in tracked:
                    tracked[eye] = np.full((3, len(counts)), np.nan)
                tracked[eye][:, start:end] = values[1 + 3 * place : 4 + 3 * place, start:end]
    if not kept:
        raise ChromindError("this EyeLink file has no samples. Run edf2asc again without -e.")

    rows = slice(None) if kept == len(blocks) else blocks > 0
    export.time_ms, export.labels = values[0, rows].copy(), pd.DataFrame({"trial": blocks[rows]})
    export.eyes = {eye: columns[:2, rows] for eye, columns in tracked.items()}
    export.pupils = {eye: columns[2, rows] for eye, columns in tracked.items()}
    export.rate_hz = float(rates.pop()) if len(rates) == 1 else None
    return export


def _take_message(export: Export, message: Message) -> None:
    if coords := _COORDS.search(message.text):
        left, top, right, bottom = map(float, coords.groups())
        # The last pixel is inclusive, though many scripts give the size instead.
        export.screen_px = (right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2
        if "GAZE_COORDS" in message.text and left < 0 and abs(left + right) <= 1:
            export.origin = "center" if top > bottom else None
            export.screen_px = export.screen_px[0], (abs(bottom - top) + 1) // 2 * 2
    elif found := _VALIDATION.match(message.text):
        export.validations.append(Validation(message.row, found[1].lower(), float(found[2])))
    elif not _SET_UP.match(message.text):
        export.messages.append(message)


def _eyes(line: str) -> tuple[str, ...]:
    words = line.split()
    if words[0] == "SAMPLES" and "GAZE" not in words:
        raise ChromindError(
            "its samples are relative to the head or the camera, not to the screen. "
            "Run edf2asc again with -sg."
        )
    return tuple(eye for eye in ("left", "right") if eye.upper() in words)


def _scan(path: Path) -> tuple[np.ndarray, np.ndarray, list[tuple[int, str]]]:
    """The sample lines' numbers, how many fields each has, and the other lines with their place."""
    values, counts = [np.empty((_FIELDS, 0))], [np.empty(0, np.int8)]
    rows, texts, total = [], [], 0
    for chunk in _chunks(path):
        numbers, fields, others = _parse(np.frombuffer(chunk, np.uint8), chunk.count(b"\n"))
        for row, start, end in others.tolist():
            if chunk.startswith(_KEYWORDS, start):
                rows.append(total + row)
                texts.append(chunk[start:end])
        values.append(numbers)
        counts.append(fields)
        total += len(fields)
    lines = [text.decode(errors="replace") for text in texts]
    return np.hstack(values), np.concatenate(counts), list(zip(rows, lines, strict=True))


def _chunks(path: Path) -> Iterator[bytes]:
    """Whole lines, each with its end."""
    with open_log(path) as file:
        while chunk := file.read(_BYTES_AT_ONCE):
            yield chunk + file.readline() + b"\n"


@kernel
def _parse(text: np.ndarray, lines: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first fields of the lines that start with a digit, NaN where a field is no number.

    The other lines come as rows of: the samples before it, its start and its end.
    """
    values, counts = np.full((_FIELDS, lines), np.nan), np.zeros(lines, np.int8)
    others = np.empty((lines, 3), np.int64)
    at = row = other = 0
    while at < len(text):
        start, is_sample = at, 48 <= text[at] <= 57
        while is_sample and counts[row] < _FIELDS and text[at] != 10:
            if text[at] <= 32:
                at += 1
                continue
            sign = -1.0 if text[at] == 45 else 1.0
            at += text[at] == 45
            whole, scale, digits, is_fraction, is_number = 0.0, 1.0, 0, False, True
            while text[at] > 32:
                if 48 <= text[at] <= 57:
                    whole, digits = whole * 10 + (text[at] - 48), digits + 1
                    scale *= 10 if is_fraction else 1
                else:  # a point or, in some countries, a comma
                    is_number &= not is_fraction and (text[at] == 46 or text[at] == 44)
                    is_fraction = True
                at += 1
            if is_number and digits:
                values[counts[row], row] = sign * whole / scale
            counts[row] += 1
        while text[at] != 10:
            at += 1
        if is_sample:
            row += 1
        else:
            others[other, 0], others[other, 1], others[other, 2] = row, start, at
            other += 1
        at += 1
    return values[:, :row], counts[:row], others[:other]
