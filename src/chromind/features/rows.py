"""From a few pictures to their rows of the table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from chromind.errors import abridged
from chromind.features.catalog import families_named
from chromind.features.family import Family, Undefined, Values
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.files import file_digest
from chromind.io.pictures import PictureError, PictureSource, load_picture


class Row(NamedTuple):
    """A picture's values in the order of the columns, why any are None, and its file's digest."""

    values: list[float | str | None]
    notes: str
    content: str | None


def content_of(source: PictureSource) -> str | None:
    """The digest of a file. One that cannot be opened has none, and the loader says why."""
    try:
        return file_digest(source) if isinstance(source, Path) else None
    except OSError:
        return None


def prepared_families(settings: MeasureSettings) -> list[Family]:
    """The families that the settings name, with what they need fetched and loaded."""
    families = families_named(settings.features)
    for family in families:
        if family.prepare:
            family.prepare(settings)
    return families


def measure_pictures(
    settings: MeasureSettings, sources: Mapping[str, PictureSource]
) -> dict[str, Row | PictureError]:
    """A row for each picture, or what went wrong with it. One picture is in memory at a time."""
    families = prepared_families(settings)  # cached, unless this is a worker's first task
    contents = [content_of(source) for source in sources.values()]
    outcomes = [_measure_one(source, families, settings) for source in sources.values()]
    measured = [outcome for outcome in outcomes if isinstance(outcome, dict)]
    for family in families:
        if family.finish and measured:
            finished = family.finish([outcome[family.name] for outcome in measured], settings)
            for outcome, values in zip(measured, finished, strict=True):
                outcome[family.name] = values
    names = {family.name: [f.name for f in family.declared(settings)] for family in families}
    return {
        name: Row(*_cells(outcome, names), content) if isinstance(outcome, dict) else outcome
        for name, outcome, content in zip(sources, outcomes, contents, strict=True)
    }


def _measure_one(
    source: PictureSource, families: Sequence[Family], settings: MeasureSettings
) -> dict[str, Any] | PictureError:
    path = source if isinstance(source, Path) else None
    try:
        picture = Picture(load_picture(source, ignore_profiles=settings.ignore_profiles), path)
        return {family.name: family.measure(picture, settings) for family in families}
    except PictureError as error:
        return PictureError(path, error.cause)  # without the traceback, which holds the pixels
    except Exception as error:  # one odd picture must not cost the rest of the batch
        return PictureError(path, f"it could not be measured ({type(error).__name__}: {error})")


def _cells(
    by_family: dict[str, Values | Undefined], names: dict[str, list[str]]
) -> tuple[list[float | str | None], str]:
    cells: list[float | str | None] = []
    empty = defaultdict(list)
    for family, values in by_family.items():
        for name in names[family]:
            value = values if isinstance(values, Undefined) else values[name]
            if isinstance(value, Undefined):
                empty[value.reason].append(name)
                cells.append(None)
            else:
                cells.append(value if isinstance(value, str) else float(value))
    notes = (f"{abridged(columns, 50)}: {reason}" for reason, columns in empty.items())
    return cells, "; ".join(notes)
