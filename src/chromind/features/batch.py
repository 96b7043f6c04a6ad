"""Measuring many pictures: on all cores, in flat memory, and resumably."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.features.catalog import pinned
from chromind.features.family import Family, Undefined
from chromind.features.journal import Journal
from chromind.features.rows import Row, content_of, measure_pictures, prepared_families
from chromind.features.settings import MeasureSettings, chosen_settings
from chromind.features.sources import Pictures, as_items, is_path, named_pictures
from chromind.io.display import Displayed
from chromind.io.pictures import PictureError, PictureSource
from chromind.options import Names, checked
from chromind.parallel import Progress, counter, run_each

BOOKKEEPING = ("file", "notes", "measured_with")

_BATCH_SIZE = 8  # for families that work on several pictures at once


@dataclass(frozen=True, repr=False)
class Measurement(Displayed):
    """The result of `measure`.

    Attributes
    ----------
    table
        A row a picture: `file`, the features, `notes` (why any value is empty) and
        `measured_with` (the settings).
    failures
        The cause for each file that gave no row.
    paths
        Where each `file` is, or the array or image that was given.
    settings
        How the pictures were measured, with the content of any model.
    resumed
        How many rows came from an interrupted run.
    """

    table: pd.DataFrame
    failures: dict[str, str]
    paths: dict[str, PictureSource]
    settings: MeasureSettings
    resumed: int = 0

    def _summary(self) -> tuple[str, pd.DataFrame]:
        values = self.table.drop(columns=["notes", "measured_with"])
        failed = f"; {len(self.failures):,} failed (see .failures)" if self.failures else ""
        return f"{len(values):,} pictures, {values.shape[1] - 1:,} features{failed}", values


@checked
def measure(
    paths: Pictures,
    features: Names | None = None,
    *,
    settings: MeasureSettings | None = None,
    jobs: int | None = None,
    progress: Progress = None,
) -> Measurement:
    """Measure pictures: files, all pictures below folders, Pillow images or arrays.

    If a call on files is interrupted, the same call goes on from where it stopped.

    Parameters
    ----------
    paths
        One picture or folder, a list of them, or a dict from names to pictures. Arrays are as
        for `load_picture`. In a list, an array or image is named by its place: `picture_0`.
    features
        Sets or families, such as `"lin2024,colorfulness"`, in place of `settings.features`.
    settings
        How to measure.
    jobs
        How many cores to use; all by default.
    progress
        Is told the label, the pictures done and their total.

    Returns
    -------
    Measurement
        Its table has a row for each picture in the order given, repeats included. A file that
        cannot be read has no row, and is in `failures`.

    Examples
    --------
    >>> gray = np.full((20, 30), 0.2)
    >>> measure([gray, 2 * gray, gray], "tone").table["tone_mean"].round().tolist()
    [51.0, 102.0, 51.0]
    """
    settings = chosen_settings(features, settings)
    with measuring(paths, settings, jobs, progress=progress) as measurement:
        return measurement


@contextmanager
def measuring(
    paths: Pictures,
    settings: MeasureSettings,
    jobs: int | None = None,
    *,
    progress: Progress = None,
    repeats: bool = True,
) -> Iterator[Measurement]:
    """Like `measure`, but the work can be resumed until the block that saves it has ended.

    Parameters
    ----------
    paths, settings, jobs, progress
        As for `measure`.
    repeats
        Whether a picture that is given twice has two rows.

    Yields
    ------
    Measurement
        The finished table.
    """
    settings = pinned(chosen_settings(None, settings))
    families = prepared_families(settings)
    given = paths if isinstance(paths, Mapping) else as_items(paths)
    named = named_pictures(given)
    pictures = dict(named)
    files = {name: path for name, path in pictures.items() if isinstance(path, Path)}
    columns = [feature.name for family in families for feature in family.declared(settings)]
    sheet = _Sheet(list(pictures), columns)
    roots = sorted(Path(root).resolve() for root in given if is_path(root))
    journal = Journal((settings, columns, roots))

    for name, *entry in journal.entries():
        if name in files and (row := Row(*entry)).content == content_of(files[name]):
            sheet.put(name, row)
    resumed = len(sheet.notes)

    todo = [name for name in pictures if name not in sheet.notes]
    size = _BATCH_SIZE if any(family.finish for family in families) else 1
    chunks = [
        {name: pictures[name] for name in todo[start : start + size]}
        for start in range(0, len(todo), size)
    ]
    task, failures = partial(measure_pictures, settings), {}
    advance = counter(progress, "Measuring", len(todo))
    portable = len(files) == len(pictures)  # a Pillow image would travel without its file's tags
    for outcomes in run_each(task, chunks, jobs=jobs, portable=portable, ordered=False):
        for name, outcome in outcomes.items():
            if isinstance(outcome, Row):
                sheet.put(name, outcome)
                if name in files:
                    journal.add([name, *outcome])
            elif name in files:
                failures[name] = outcome.cause
            else:  # a mistake in the call, and not one bad file of many
                raise PictureError(name, outcome.cause)
        advance(len(outcomes))

    settings = _compared(sheet, families, settings)
    table = sheet.frame([name for name, _ in named] if repeats else list(pictures))
    table = table.assign(measured_with=settings.to_text())
    yield Measurement(table, dict(sorted(failures.items())), pictures, settings, resumed)
    journal.discard()


def _compared(
    sheet: "_Sheet", families: list[Family], settings: MeasureSettings
) -> MeasureSettings:
    """Fill in what depends on the whole set, and give the settings with a record of that set.

    The journal holds each picture's own part alone, so a resumed run compares afresh.
    """
    record = None
    for family in families:
        if family.compare and sheet.notes:
            (feature,) = family.declared(settings)
            texts = sheet.texts.pop(feature.name)
            names = sorted(texts, key=texts.__getitem__)  # the same for any order or naming
            digests = b"".join(hashlib.sha256(texts[name].encode()).digest() for name in names)
            record = hashlib.sha256(digests).hexdigest()[:16]
            for name, value in zip(names, family.compare([texts[n] for n in names]), strict=True):
                sheet.fill(name, feature.name, value)
    if record and settings.typicality_set not in (None, record):
        raise ChromindError(
            "Typicality was measured within another set of pictures, and values from two sets do "
            "not compare. Measure all the pictures together and fit again. For a model that "
            "scores new pictures, measure without the family typicality."
        )
    return replace(settings, typicality_set=record)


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

    def fill(self, name: str, column: str, value: float | Undefined) -> None:
        if isinstance(value, Undefined):
            notes = self.notes[name], f"{column}: {value.reason}"
            self.notes[name] = "; ".join(filter(None, notes))
        else:
            self.numbers[self.index[name], self.columns.index(column)] = value

    def frame(self, rows: list[str]) -> pd.DataFrame:
        table = pd.DataFrame(self.numbers, pd.Index(list(self.index), name="file"), self.columns)
        for column, cells in {**self.texts, "notes": self.notes}.items():
            table[column] = pd.Series(cells, dtype="str")
        return table.loc[[name for name in rows if name in self.notes]].reset_index()
