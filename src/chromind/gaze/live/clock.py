"""The one clock that samples, screens and markers are stamped with."""

import math
import time
from dataclasses import dataclass

_MOST_DRIFT = 2e-4  # quartz clocks part by less than this


def now_ms() -> float:
    """This process's clock, which never jumps.

    Returns
    -------
    float
        Milliseconds since an arbitrary moment.
    """
    return time.perf_counter() * 1000


@dataclass
class RemoteClock:
    """Maps another clock onto ours from the times at which its messages arrive.

    No message arrives before it was sent, so the quickest gives the best offset. The estimate
    creeps upwards between such messages, so that it also follows a clock that runs slow.
    """

    offset_ms: float = math.inf
    latest_ms: float = math.inf

    def to_local(self, remote_ms: float, arrival_ms: float) -> float:
        """A message's time on our clock. Its arrival also refines the offset."""
        elapsed = remote_ms - self.latest_ms
        was_reset = elapsed < 0
        earlier = math.inf if was_reset else self.offset_ms + _MOST_DRIFT * elapsed
        self.offset_ms, self.latest_ms = min(earlier, arrival_ms - remote_ms), remote_ms
        return remote_ms + self.offset_ms
