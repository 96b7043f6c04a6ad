"""Who may join a study."""

import time
from collections import deque
from collections.abc import Hashable


class RateLimit:
    """So many turns for each asker in any period."""

    def __init__(self, most: int, period_s: float) -> None:
        self.most, self.period_s = most, period_s
        self._turns: deque[tuple[float, Hashable]] = deque()

    def allows(self, asker: Hashable) -> bool:
        while self._turns and self._turns[0][0] < time.monotonic() - self.period_s:
            self._turns.popleft()
        return sum(who == asker for _, who in self._turns) < self.most

    def count(self, asker: Hashable) -> None:
        self._turns.append((time.monotonic(), asker))
