"""A whole simulated study with effects of known size, for learning and for planning."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.erp.plan import LIN2024
from chromind.erp.readers.trials import read_tidy, tidy_trials, with_classes
from chromind.erp.settings import template
from chromind.erp.simulation.synthesis import Effect, Signal, write_recording
from chromind.errors import ChromindError
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.options import as_list, checked
from chromind.parallel import Progress, run_each
from chromind.tables import TableSource, find_column, numbers_in, write_table

PLANTED = (
    Effect("context", -2.0, (200, 1000), ("Fpz", "Fp1", "Fp2")),
    Effect("class_composition", 2.0, (50, 120), ("Pz", "POz")),
    Effect("class_tone", -2.0, (200, 300), ("Oz",)),
    Effect("rating", 2.0, (500, 1000), ("Oz",)),
)
MAX_BYTES = 50 * 2**30

_PRACTICE_TRIALS, _BLOCK_TRIALS, _REST_S = 10, 80, 30
_BLINKS_PER_S, _RESTLESS_BLINKS_PER_S = 0.05, 0.35

Rate = Annotated[float, Interval(ge=100, le=5000)]
Noise = Annotated[float, Interval(ge=0.5, le=100)]


@checked
def simulate_study(
    folder: PathLike,
    *,
    participants: Annotated[int, Interval(ge=1, le=1000)] = 16,
    trials: Annotated[int, Interval(ge=8, le=10_000)] = 240,
    effect_scale: float = 1,
    rate_hz: Rate = 250,
    noise_uv: Noise = 7,
    jobs: int | None = None,
    rng: np.random.Generator | int | None = 0,
    progress: Progress = None,
) -> Path:
    """Simulate a study with the design of Lin et al. (2024), and effects of known size.

    Parameters
    ----------
    folder
        A new or empty folder for the recordings, the tables and an analysis file.
    participants
        How many people. Every fourth blinks too much to be kept without eye correction.
    trials
        Trials a person, besides ten for practice.
    effect_scale
        Multiplies the effects in `PLANTED`. 0 plants none.
    rate_hz, noise_uv, jobs, rng, progress
        As in `simulate_recordings`.

    Returns
    -------
    pathlib.Path
        The analysis file, for `run_analysis`.
    """
    generator = np.random.default_rng(rng)
    files = [f"simulated_{number:03}.png" for number in range(1, (trials + 1) // 2 + 1)]
    classes = _unrelated_classes(files)
    table = pd.concat(
        _session(f"sim{number:02}", files, trials, 0.2 * effect_scale, generator)
        for number in range(1, participants + 1)
    )
    effects = [replace(effect, size_uv=effect.size_uv * effect_scale) for effect in PLANTED]
    return simulate_recordings(
        folder,
        table,
        classes,
        effects,
        rate_hz=rate_hz,
        noise_uv=noise_uv,
        jobs=jobs,
        rng=generator,
        progress=progress,
    )


def _unrelated_classes(files: list[str]) -> pd.DataFrame:
    """Two classes a family, from Plackett and Burman's design.

    Within each dozen pictures no two families are correlated, so a planted effect of one does
    not show as an effect of another.
    """
    families = dict.fromkeys(factor for factor, _, _ in LIN2024.values() if factor != "context")
    row = np.arange(len(files)) % 12
    squares = np.arange(11) ** 2 % 11
    columns = (1 + (np.isin((row + k) % 11, squares) & (row < 11)) for k in range(len(families)))
    return pd.DataFrame({"file": files} | dict(zip(families, columns, strict=True)))


def _session(
    name: str, files: list[str], n_trials: int, context_bonus: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Practice, then every picture once in each context, timed as in the paper."""
    main = rng.permutation(n_trials)
    count = _PRACTICE_TRIALS + n_trials
    genuine = np.r_[np.arange(_PRACTICE_TRIALS), main] % 2 == 1
    block = np.r_[np.zeros(_PRACTICE_TRIALS, int), 1 + np.arange(n_trials) // _BLOCK_TRIALS]
    liking = rng.normal(2.9, 0.2) + context_bonus * genuine
    response_s = rng.lognormal(0, 0.4, count)
    gaps_s = 4.6 + np.r_[0, response_s[:-1]] + _REST_S * np.diff(block, prepend=0)
    practice = [f"simulated_practice_{number + 1}.png" for number in range(_PRACTICE_TRIALS)]
    return pd.DataFrame(
        {
            "participant": name,
            "trial": 1 + np.arange(count),
            "block": block,
            "practice": block == 0,
            "file": [*practice, *np.array(files)[main // 2]],
            "context": np.where(genuine, "genuine", "fake"),
            "rating": np.rint(rng.normal(liking, 1)).clip(1, 5).astype(int),
            "response_ms": np.rint(1000 * response_s).astype(int),
            "onset_s": gaps_s.cumsum().round(3),
            "marker": 1 + np.arange(count) % 200,
        }
    )


@checked
def simulate_recordings(
    folder: PathLike,
    trials: TableSource,
    classes: TableSource | None = None,
    effects: Effect | Sequence[Effect] = (),
    *,
    rate_hz: Rate = 250,
    noise_uv: Noise = 7,
    jobs: int | None = None,
    rng: np.random.Generator | int | None = 0,
    progress: Progress = None,
) -> Path:
    """Simulate EEG for a trial table of your own.

    Parameters
    ----------
    folder
        A new or empty folder for the recordings, the tables and an analysis file.
    trials
        A row for each trial, with `participant`, `onset_s` and a numeric `marker`.
    classes
        A row for each picture, joined to the trials on `file`.
    effects
        The effects to plant.
    rate_hz
        The sampling rate.
    noise_uv
        The standard deviation of the background at each electrode.
    jobs, rng, progress
        The number of cores, the seed, and a function that is told the work done.

    Returns
    -------
    pathlib.Path
        The analysis file, for `run_analysis`.
    """
    folder = Path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ChromindError(f"{folder} is not an empty folder. Give a new one.")
    effects = as_list(effects)
    table = tidy_trials(read_tidy(trials, "participant", "onset_s", "marker"))
    classes = None if classes is None else read_tidy(classes, "file")
    table = table.dropna(subset=["onset_s", "marker"]).reset_index(drop=True)
    full = table if classes is None else with_classes(table, classes)
    scores = np.reshape([_scores(full, effect) for effect in effects], (len(effects), len(table))).T
    sessions = table.groupby("participant", sort=False)
    if 126 * rate_hz * sessions["onset_s"].agg(np.ptp).sum() > MAX_BYTES:
        raise ChromindError(f"That would write over {MAX_BYTES // 2**30} GiB. Simulate less.")
    for name in (name for name in sessions.groups if not re.fullmatch(r"[\w-]+", str(name))):
        raise ChromindError(f"The participant {name!r} cannot name a file. Use letters and digits.")

    people, seeds = list(sessions), np.random.default_rng(rng).spawn(len(sessions))

    def record(index: int) -> None:
        name, rows = people[index]
        blinks = _BLINKS_PER_S if (index + 1) % 4 else _RESTLESS_BLINKS_PER_S
        signal, path = Signal(rate_hz, noise_uv, blinks, effects), scratch / "eeg" / f"{name}.vhdr"
        write_recording(path, rows, scores[rows.index], signal, seeds[index])

    settings = template().replace("Event-related potentials", "A simulated study")
    tables = {"trials": table}
    if classes is None:
        settings = settings.replace("\nclasses =", "\n# classes =")
    else:
        tables["classes"] = classes
    if effects:
        tables["planted"] = pd.DataFrame(map(_described, effects))
    with atomic_folder(folder) as scratch:
        list(run_each(record, range(len(people)), jobs=jobs, progress=progress, label="Recordings"))
        for name, rows in tables.items():
            write_table(rows.assign(simulated=True), scratch / f"{name}.csv")
        write_text(scratch / "analysis.toml", settings)
    return folder / "analysis.toml"


def _described(effect: Effect) -> dict[str, object]:
    spans = {"window_ms": "{:g} to {:g}".format(*effect.window_ms)}
    return asdict(effect) | spans | {"channels": " ".join(effect.channels)}


def _scores(table: pd.DataFrame, effect: Effect) -> np.ndarray:
    """Each trial's distance from the mean of the effect's column, or 0 where it has no value."""
    column = find_column(table.columns, effect.column)
    if pd.api.types.is_numeric_dtype(table[column]):
        values = numbers_in(table, column)
    else:
        codes = pd.factorize(table[column], sort=True)[0]
        values = np.where(codes < 0, np.nan, codes)
    return np.nan_to_num(values - np.nanmean(values))
