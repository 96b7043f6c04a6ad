"""Measuring many pictures: on all cores, in flat memory, and resumably."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.features.journal import Journal, fingerprint
from chromind.features.rows import Row, measure_files, prepared_families
from chromind.features.settings import MeasureSettings
from chromind.io.files import PathLike
from chromind.io.pictures import find_pictures
from chromind.parallel import progress, run_each

BOOKKEEPING = ("file", "notes", "measured_with")

_BATCH_SIZE = 8  # for families that work on several pictures at once


@dataclass(frozen=True)
class Measurement:
    """The result of `measure`.

    Attributes
    ----------
    table
        A row a picture: `file`, the features, `notes` (why any value is empty) and
        `measured_with` (the settings).
    failures
        The cause for each file that gave no row.
    paths
        Where each `file` is.
    resumed
        How many rows came from an interrupted run.
    """

    table: pd.DataFrame
    failures: dict[str, str]
    paths: dict[str, Path]
    settings: MeasureSettings
    resumed: int = 0


def measure(
    paths: PathLike | Iterable[PathLike],
    features: str | Iterable[str] | None = None,
    *,
    settings: MeasureSettings | None = None,
    jobs: int | None = None,
) -> Measurement:
    """Measure picture files, and all pictures below folders.

    If a call is interrupted, the same call goes on from where it stopped.

    Parameters
    ----------
    features
        Sets or families, such as `"lin2024,colorfulness"`, in place of `settings.features`.
    jobs
        How many cores to use; all by default.
    """
    settings = settings or MeasureSettings()
    if features is not None:
        names = features.split(",") if isinstance(features, str) else features
        settings = replace(settings, features=tuple(names))
    with measuring(paths, settings, jobs) as measurement:
        return measurement


@contextmanager
def measuring(
    paths: PathLike | Iterable[PathLike], settings: MeasureSettings, jobs: int | None = None
) -> Iterator[Measurement]:
    """Like `measure`, but the work can be resumed until the block that saves it has ended."""
    families = prepared_families(settings)
    roots = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    found = find_pictures(roots)
    columns = [feature.name for family in families for feature in family.declared(settings)]
    sheet = _Sheet(list(found), columns)
    keys = {name: fingerprint(path) for name, path in found.items()}
    journal = Journal((settings, columns, sorted(Path(root).resolve() for root in roots)))

    name_of = {key: name for name, key in keys.items()}
    for key, row in journal.entries():
        if key in name_of:
            sheet.put(name_of[key], Row(*row))
    resumed = len(sheet.notes)

    todo = [name for name in found if name not in sheet.notes]
    size = _BATCH_SIZE if any(family.finish for family in families) else 1
    chunks = [
        {name: found[name].absolute() for name in todo[start : start + size]}
        for start in range(0, len(todo), size)
    ]
    task = partial(measure_files, settings)
    failures = {}
    with progress("Measuring", len(todo)) as advance:
        for outcomes in run_each(task, chunks, jobs=jobs, portable=True, ordered=False):
            for name, outcome in outcomes.items():
                if isinstance(outcome, Row):
                    sheet.put(name, outcome)
                    journal.add(keys[name], outcome)
                else:
                    failures[name] = outcome.cause
            advance(len(outcomes))

    table = sheet.frame().assign(measured_with=settings.to_text())
    yield Measurement(table, dict(sorted(failures.items())), found, settings, resumed)
    journal.discard()


class _Sheet:
    """Rows as they arrive, packed at eight bytes a number."""

    def __init__(self, names: list[str], columns: list[str]) -> None:
        self.index = {name: position for position, name in enumerate(names)}
        self.columns = columns
        self.numbers = np.full((len(names), len(columns)), np.nan)
        self.texts: dict[str, dict[str, str]] = defaultdict(dict)
        self.notes: dict[str, str] = {}

    def put(self, name: str, row: Row) -> None:
        self.notes[name] = row.notes
        self.numbers[self.index[name]] = [None if isinstance(v, str) else v for v in row.values]
        for column, value in zip(self.columns, row.values, strict=True):
            if isinstance(value, str):
                self.texts[column][name] = value

    def frame(self) -> pd.DataFrame:
        table = pd.DataFrame(self.numbers, pd.Index(list(self.index), name="file"), self.columns)
        for column, cells in {**self.texts, "notes": self.notes}.items():
            table[column] = pd.Series(cells, dtype="str")
        return table[table["notes"].notna()].reset_index()
