"""How faithfully people's browsers showed the study."""

from dataclasses import dataclass

import pandas as pd

from chromind.study.export.tables import timing_table, viewing_table
from chromind.study.recorded import Recorded

_CLOCK_STEP_MS = 0.2  # browsers blur their times
_LONGEST_FRAME_MS = 20  # or a browser that draws seldom would always be on time


@dataclass(frozen=True)
class Quality:
    """`timing` has a row for each timed phase, and `people` one for each person with a trial."""

    timing: pd.DataFrame
    people: pd.DataFrame
    withdrawn: int
    pilot: bool = False


def within_a_frame(timing: pd.DataFrame) -> pd.Series:
    """Whether each phase of a timing table lasted as long as asked, to one frame."""
    error = (timing["duration_ms"] - timing["requested_ms"]).abs()
    return error <= timing["frame_ms"].clip(upper=_LONGEST_FRAME_MS) + _CLOCK_STEP_MS


def data_quality(data: Recorded) -> Quality:
    timing = timing_table(data).dropna(subset="requested_ms")
    timing["on_time"] = within_a_frame(timing)
    phases = timing.groupby("phase", sort=False, as_index=False).agg(
        shown=("on_time", "size"),
        requested_ms=("requested_ms", "first"),
        median_ms=("duration_ms", "median"),
        on_time=("on_time", "mean"),
    )
    people = (
        viewing_table(data)
        .groupby("participant", sort=False)
        .agg(
            trials=("trial", "size"),
            calibrated=("calibrated", "all"),
            scale=("scale", "min"),
            size_deg=("size_deg", "median"),
            interruptions=("interruptions", "sum"),
        )
    )
    people["finished"] = pd.Series({v.person.name: v.person.finished for v in data.visits})
    people["on_time"] = timing.groupby("participant")["on_time"].mean()
    return Quality(phases, people.reset_index(), data.withdrawn, data.pilot)
