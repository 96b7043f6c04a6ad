"""Gazepoint's Open Gaze API: lines of XML over TCP."""

import math
import re
import socket
from collections.abc import Generator, Sequence

from chromind.errors import ChromindError
from chromind.gaze.live.clock import RemoteClock, now_ms
from chromind.gaze.live.tracker import POLL_S, Sample, Tracker

_WANTED = ("ENABLE_SEND_TIME", "ENABLE_SEND_POG_BEST", "ENABLE_SEND_DATA")
_ATTRIBUTE = re.compile(rb'(\w+)\s*=\s*"([^"]*)"')
_LONGEST_LINE = 2**16


class OpenGazeTracker(Tracker):
    """A Gazepoint tracker. Gazepoint Control must be running, and calibrated."""

    def __init__(self, host: str = "127.0.0.1", port: int = 4242, *, latency_ms: float = 0) -> None:
        super().__init__(f"The Open Gaze tracker at {host}:{port}", latency_ms)
        if not 0 < port < 2**16:
            raise ChromindError(f"A port is a number from 1 to 65535, not {port}.")
        self._address = host, port

    def _receive(self) -> Generator[Sequence[Sample], None, None]:
        clock, unfinished = RemoteClock(), b""
        with socket.create_connection(self._address, timeout=2) as connection:
            for name in _WANTED:
                connection.sendall(f'<SET ID="{name}" STATE="1" />\r\n'.encode())
            connection.settimeout(POLL_S)
            while True:
                try:
                    data = connection.recv(_LONGEST_LINE)
                except TimeoutError:
                    yield []
                    continue
                arrival_ms = now_ms()
                if not data:
                    raise ConnectionError("it closed the connection")
                *lines, unfinished = (unfinished + data).split(b"\n")
                if len(unfinished) > _LONGEST_LINE:
                    raise ChromindError("what answers there does not speak Open Gaze")
                records = filter(None, map(_record, lines))
                yield [(clock.to_local(time, arrival_ms), x, y) for time, x, y in records]


def _record(line: bytes) -> Sample | None:
    """The sample in a line, on the tracker's clock."""
    fields = dict(_ATTRIBUTE.findall(line))
    if line.lstrip().startswith(b"<NACK"):
        raise ChromindError(f"it refused {fields.get(b'ID', b'a request').decode('latin-1')}")
    try:
        time_s, x, y, valid = (
            float(fields[key]) for key in (b"TIME", b"BPOGX", b"BPOGY", b"BPOGV")
        )
    except (KeyError, ValueError):
        return None  # an acknowledgement, a calibration's progress or a damaged record
    if not math.isfinite(time_s):
        return None
    return (time_s * 1000, x, y) if valid else (time_s * 1000, math.nan, math.nan)
