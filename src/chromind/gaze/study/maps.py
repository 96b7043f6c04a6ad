"""Heat maps, and what they say of each picture: how widely gaze spread, and how alike."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

GRID = 64
BLUR_DEG = 1.0  # the standard deviation: about the fovea's radius, and a tracker's error

_MEANS = ["fixation_count", "mean_fixation_ms", "mean_saccade_deg", "scan_path_deg"]
_SCORES = ["viewers", "entropy_bits", "viewer_entropy_bits", "agreement", "agreement_by_chance"]


def viewer_maps(looks: pd.DataFrame) -> np.ndarray:
    """The map of each viewer of one picture, as shape (viewers, GRID, GRID). Each sums to 1."""
    return np.reshape([grid for _, grid in _maps(looks)], (-1, GRID, GRID))


def _maps(looks: pd.DataFrame) -> Iterator[tuple[object, np.ndarray]]:
    looks = looks[looks["across"].between(0, 1) & looks["down"].between(0, 1)]
    who, viewers = pd.factorize(looks["participant"], use_na_sentinel=False)
    values = looks[["across", "width_deg", "down", "height_deg", "duration_ms"]].to_numpy()
    for number, viewer in enumerate(viewers):
        across, width, down, height, duration = values[who == number].T[..., None]
        grid = (duration * _blurred(down, height)).T @ _blurred(across, width)
        yield viewer, (grid / grid.sum()).astype(np.float32)


def _blurred(place: np.ndarray, size_deg: np.ndarray) -> np.ndarray:
    """Each fixation's Gaussian along one side of the grid."""
    away_deg = ((np.arange(GRID) + 0.5) / GRID - place) * size_deg
    weights = np.exp(-0.5 * (away_deg / BLUR_DEG) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


def picture_table(looks: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each stimulus. Every viewer counts once, however often they saw it."""
    groups = looks.groupby("stimulus", sort=False).indices
    if not groups:
        return pd.DataFrame(columns=["stimulus", *_SCORES, *_MEANS])
    # Two passes, so that only one picture's maps are held at a time.
    habits: dict[object, np.ndarray] = {}
    for own in groups.values():
        for viewer, grid in _maps(looks.iloc[own]):
            habits[viewer] = habits.get(viewer, 0) + grid
    everyone = sum(habits.values(), np.zeros((GRID, GRID)))
    rows = [
        {"stimulus": stimulus, **_scores(dict(_maps(looks.iloc[own])), habits, everyone)}
        for stimulus, own in groups.items()
    ]
    means = trials.groupby(["stimulus", "participant"])[_MEANS].mean().groupby("stimulus").mean()
    table = pd.DataFrame(rows).reindex(columns=["stimulus", *_SCORES]).join(means, on="stimulus")
    return table.sort_values("stimulus", ignore_index=True)


def _scores(
    maps: dict[object, np.ndarray], habits: dict[object, np.ndarray], everyone: np.ndarray
) -> dict[str, float]:
    """One picture's, from its viewers' maps and the sums of their maps of all pictures."""
    here = sum(maps.values(), np.zeros((GRID, GRID)))
    scores: dict[str, float] = {"viewers": len(maps)}
    if maps:
        scores["entropy_bits"] = _entropy(here / len(maps))
        scores["viewer_entropy_bits"] = float(np.mean([*map(_entropy, maps.values())]))
    if len(maps) > 1:
        others = (here - grid for grid in maps.values())
        elsewhere = (everyone - habits[viewer] - (here - grid) for viewer, grid in maps.items())
        scores["agreement"] = _mean_correlation(maps.values(), others)
        scores["agreement_by_chance"] = _mean_correlation(maps.values(), elsewhere)
    return scores


def _entropy(grid: np.ndarray) -> float:
    return float(-(grid[grid > 0] * np.log2(grid[grid > 0])).sum())


def _mean_correlation(maps: Iterable[np.ndarray], others: Iterable[np.ndarray]) -> float:
    """Pearson's r of each map with its counterpart, averaged over those that have one."""
    pairs = zip(maps, others, strict=True)
    each = [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs if b.sum() > 0.5]
    return float(np.mean(each)) if each else np.nan
