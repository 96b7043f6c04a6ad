"""How closely recorded gaze follows targets that a person was asked to look at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chromind.errors import ChromindError
from chromind.gaze.samples import Samples
from chromind.gaze.screen import Screen
from chromind.io.display import Displayed
from chromind.options import NonNegative, Positive, as_list, checked

_LEAST_SEEN = 0.5


@dataclass(frozen=True)
class Target:
    """A point that was on show for a time, on the samples' clock."""

    x_px: float
    y_px: float
    start_ms: float
    end_ms: float


@dataclass(frozen=True)
class TargetAccuracy:
    """The median gaze on one target. All but `seen_share` are NaN if the eyes were hardly seen."""

    target: Target
    seen_share: float  # of the time, so a silent tracker counts as well as a lost eye
    x_px: float = math.nan
    y_px: float = math.nan
    error_deg: float = math.nan
    precision_deg: float = math.nan  # the root mean square of the steps between samples


@dataclass(frozen=True, repr=False)
class Accuracy(Displayed):
    """The outcome of a check. `problem` says why it failed."""

    targets: list[TargetAccuracy]
    mean_error_deg: float
    worst_error_deg: float
    problem: str | None

    @property
    def passed(self) -> bool:
        """Whether the tracker is accurate enough to go on."""
        return self.problem is None

    def _summary(self) -> tuple[str, None]:
        return self.problem or f"passed, {self.mean_error_deg:.2f}° off on average", None


@checked
def check_accuracy(
    samples: Samples,
    targets: Sequence[Target],
    screen: Screen,
    *,
    limit_deg: Positive = 1.5,
    settle_ms: NonNegative = 500,
) -> Accuracy:
    """Pass if every target was seen, the mean error is within the limit and none is twice it.

    Parameters
    ----------
    samples
        The gaze during the check.
    targets
        Where and when each point was shown.
    screen
        The screen's size and distance.
    limit_deg
        The largest mean error that passes.
    settle_ms
        The first part of each target, while the eyes travel to it, which does not count.

    Returns
    -------
    Accuracy
        The error at each target, and why the check failed if it did.
    """
    targets = as_list(targets)
    if not targets or not all(t.end_ms - t.start_ms > settle_ms for t in targets):
        raise ChromindError(f"An accuracy check needs targets that last over {settle_ms:g} ms.")
    steps = np.diff(np.unique(samples.time_ms))
    interval = min(np.median(steps), 100) if len(steps) else 0
    seen = samples[samples.seen(screen)]
    results = [_on_target(seen, target, screen, settle_ms, interval) for target in targets]

    errors = [result.error_deg for result in results if not math.isnan(result.error_deg)]
    mean, worst = (sum(errors) / len(errors), max(errors)) if errors else (math.nan, math.nan)
    problem = None
    if len(errors) < len(targets):
        problem = (
            f"The eyes were not seen on {len(targets) - len(errors)} of {len(targets)} targets."
        )
    elif mean > limit_deg:
        problem = f"Gaze is {mean:.1f}° off on average, and the limit is {limit_deg:g}°."
    elif worst > 2 * limit_deg:
        problem = f"Gaze is {worst:.1f}° off on one target, and the limit is {2 * limit_deg:g}°."
    return Accuracy(results, mean, worst, problem)


def _on_target(
    seen: Samples, target: Target, screen: Screen, settle_ms: float, interval_ms: float
) -> TargetAccuracy:
    start = target.start_ms + settle_ms
    gaze = seen[(seen.time_ms >= start) & (seen.time_ms < target.end_ms)]
    share = float(min(len(np.unique(gaze.time_ms)) * interval_ms / (target.end_ms - start), 1))
    if share < _LEAST_SEEN or len(gaze) < 2:
        return TargetAccuracy(target, share)
    x, y = float(np.median(gaze.x_px)), float(np.median(gaze.y_px))
    [error] = screen.steps_deg([x, target.x_px], [y, target.y_px])
    precision = np.sqrt(np.mean(screen.steps_deg(gaze.x_px, gaze.y_px) ** 2))
    return TargetAccuracy(target, share, x, y, float(error), float(precision))
