"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from typing import Any

_LOG_INTERVAL_S = 5


class ProgressDisplay:
    """What commands pass as `progress=`."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._logged = time.monotonic()

    def __call__(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.close()
        elif sys.stderr.isatty():
            self._draw(label, done, total)
        elif done == 0:
            self._logged = time.monotonic()
        elif time.monotonic() - self._logged >= _LOG_INTERVAL_S:
            print(f"{label}: {done:,} of {total:,}", file=sys.stderr, flush=True)
            self._logged = time.monotonic()

    def _draw(self, label: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bar.add_task(escape(label))
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def close(self) -> None:
        """Take the bar off the screen."""
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


show_progress = ProgressDisplay()
