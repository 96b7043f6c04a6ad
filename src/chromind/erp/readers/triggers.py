"""Marker codes from trigger channels, whose lines may also carry buttons or stand idle."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from chromind.erp.readers.recording import Doubt

_CODE_LINES = 0xFFFF  # BioSemi keeps the amplifier's state above these
_LOW_BYTE = 0xFF
_NEW_EPOCH = 1 << 16  # in BioSemi's Status channel, rises when saving resumes


def is_digital(values: np.ndarray, mask: int | None) -> bool:
    """Whether a channel holds whole numbers for a while, where an analogue one always moves."""
    whole = np.rint(values)
    steps = np.diff(whole.astype(np.int64) & mask if mask else values)
    return bool(np.count_nonzero(steps) < len(values) / 4 and np.abs(values - whole).max() < 0.25)


def restarts(status: np.ndarray) -> np.ndarray:
    """The samples at which a BioSemi recording goes on after a pause."""
    return 1 + np.flatnonzero(np.diff(status.astype(np.int64) & _NEW_EPOCH) > 0)


def decode(values: np.ndarray, mask: int | None) -> tuple[pd.DataFrame, list[Doubt]]:
    """Each marker's `sample`, its `code`, and as its `label` the value of all the lines then.

    Without a mask, idle lines are dropped and buttons on lines 9 to 16 are markers of their own.
    """
    whole = np.rint(values).astype(np.int64) & (mask or _CODE_LINES)
    lines, buttons = whole, 0
    if mask is None:
        lines = whole ^ _idle_lines(whole)
        buttons = _independent_lines(lines)
    samples, codes = _steps(lines & ~buttons)
    doubts = [] if mask else _doubts(codes)
    samples, codes = samples[codes != 0], codes[codes != 0]
    pressed, keys = _steps(lines & buttons)
    alone = (keys != 0) & ~np.isin(pressed, samples)
    samples, codes = np.append(samples, pressed[alone]), np.append(codes, keys[alone])
    table = pd.DataFrame({"sample": samples, "code": codes, "label": whole[samples]})
    return table.astype({"code": str, "label": str}), doubts


def _steps(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sample and the new value of each change."""
    samples = np.flatnonzero(np.diff(lines, prepend=0))
    codes = lines[samples]
    # A port's bits do not all switch at once, so 3 can be 1 for a sample as it starts or ends.
    brief = np.diff(samples, append=len(lines)) == 1
    held = np.pad(np.where(brief, 0, codes), 1)
    passing = brief & (codes != 0) & ((codes & held[:-2] == codes) | (codes & held[2:] == codes))
    return samples[~passing], codes[~passing]


def _idle_lines(lines: np.ndarray) -> int:
    """The lines that are high while no code is sent."""
    time_at = np.bincount(lines)
    seen, usual = np.flatnonzero(time_at), int(time_at.argmax())
    if np.bitwise_and.reduce(seen) == usual and time_at[usual] > len(lines) / 2:
        return usual
    # Codes of 16 bits that are held, such as 1001 and 1002, may share their upper lines too.
    upper = usual & ~_LOW_BYTE
    return upper if upper == usual or upper > 0x7FFF else 0


def _independent_lines(lines: np.ndarray) -> int:
    """Those of lines 9 to 16 that switch at other times than lines 1 to 8."""
    samples = 1 + np.flatnonzero(np.diff(lines))
    changed = lines[samples] ^ lines[samples - 1]
    low = samples[changed & _LOW_BYTE != 0]
    together = np.isin(samples, [low - 1, low, low + 1])
    bits = (1 << line for line in range(8, 16) if (changed >> line & 1).any())
    return sum(bit for bit in bits if together[changed & bit != 0].mean() < 0.25)


def _doubts(codes: np.ndarray) -> list[Doubt]:
    """The codes that a button could have made or hidden, by adding its line to theirs."""
    pairs = np.unique([np.append(0, codes)[:-1], codes], axis=1).T.tolist()
    # Lines that rise as others fall are written together, as one code over another.
    written = np.bitwise_or.reduce([0, *(a ^ b for a, b in pairs if a & ~b and b & ~a)])
    port = _LOW_BYTE if codes.max(initial=0) <= _LOW_BYTE else _CODE_LINES

    def doubt(code: int, both: int, mask: int) -> Doubt:
        return Doubt(
            str(code),
            f"its trigger channel shows {both}, which could be a code of its own or the code "
            f"{code} with a button or another line on top. Set recordings.trigger_mask = {mask} "
            f"if it is the code {code}, or {_CODE_LINES} to take every value as it stands.",
            unless=str(both),
        )

    doubts = []
    for before, now in pairs:
        if now > _LOW_BYTE and now & _LOW_BYTE:
            doubts.append(doubt(now & _LOW_BYTE, now, _LOW_BYTE))
        if before and now and before & now in (before, now):
            both = before | now
            code = now if now < before else now ^ before
            if not (both ^ code) & written:
                doubts.append(doubt(code, both, port & ~(both ^ code)))
    return doubts


def merge_sources(
    sources: Mapping[str, pd.DataFrame], remedy: str
) -> tuple[pd.DataFrame, list[Doubt]]:
    """The markers of several channels or streams, each once, and the codes they disagree on."""
    doubts, tables = [], dict(sources)
    for first, second in combinations(sources, 2):
        for code in sorted(set(sources[first]["code"]) & set(tables[second]["code"])):
            a, b = (t["sample"][t["code"] == code] for t in (sources[first], sources[second]))
            if len(a) == len(b) and np.abs(np.sort(a) - np.sort(b)).max() <= 1:
                tables[second] = tables[second][tables[second]["code"] != code]
            else:
                differ = f"{first} has the marker {code} at other times than {second}."
                doubts.append(Doubt(code, f"{differ} {remedy}"))
    markers = pd.concat(tables.values())
    return markers.sort_values("time_s", kind="stable", ignore_index=True), doubts
