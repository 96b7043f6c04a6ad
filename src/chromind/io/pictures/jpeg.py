"""Telling a JPEG that lacks only its end marker from one that lacks pixels (ITU-T T.81, B)."""

import io
import re
from pathlib import Path

from PIL import Image

_START, _END = b"\xff\xd8\xff", b"\xff\xd9"
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])(..)", re.DOTALL)  # its marker and length


def is_jpeg(path: Path) -> bool:
    """Whether `draft_px` can change how this file is decoded, whatever its name says."""
    with path.open("rb") as file:
        return file.read(3) == _START


def with_end_marker(data: bytes) -> bytes | None:
    """The file with its end marker added, or None if more than that is missing.

    A decoder makes up the rest of a file that ends early. So the data are followed by different
    fillings: if the picture is the same for each, every pixel came from the file.
    """
    data = data.removesuffix(b"\xff")
    if not (data.startswith(_START) and _has_every_scan(data)):
        return None
    first = _pixels(data, b"\x00")
    is_whole = all(_pixels(data, filling) == first for filling in (b"\x5a", b"\xa5"))
    return data + _END if is_whole else None


def _pixels(data: bytes, filling: bytes) -> bytes:
    filling *= 4096  # enough to get past any blocks that lie outside the picture
    # The decoder may be waiting for any of the eight restart markers.
    rest = b"".join(bytes([0xFF, marker]) + filling for marker in range(0xD0, 0xD8))
    with Image.open(io.BytesIO(data + filling + rest + _END)) as image:
        return image.tobytes()


def _has_every_scan(data: bytes) -> bool:
    """Whether scans have begun for the last bit of all 64 coefficients of every component."""
    position, components, finished = 0, 0, set[tuple[int, int]]()
    while found := _SEGMENT.search(data, position):
        position = found.start(2) + int.from_bytes(found[2])
        body = data[found.end() : position]
        if position > len(data):
            return False
        if found[1] in b"\xc0\xc1\xc2":  # the frame's header
            components = body[5]
        elif found[1] == b"\xda" and body[-1] & 0x0F == 0:
            finished |= {(c, k) for c in body[1:-3:2] for k in range(body[-3], body[-2] + 1)}
    return len(finished) == 64 * components > 0
