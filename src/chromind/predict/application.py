"""Scoring new pictures, or new rows of tables, with a fitted model."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from annotated_types import Interval
from PIL.Image import Image

from chromind.errors import ChromindError, abridged
from chromind.features import MeasureSettings, family_of
from chromind.features.settings import same_method
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.io.keys import column_key
from chromind.io.pictures import PICTURE_SUFFIXES
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress
from chromind.predict.data.identity import key_columns
from chromind.predict.data.inputs import Inputs, encode, missing_values
from chromind.predict.data.join import Source, join, omission
from chromind.predict.data.measured import recorded_settings
from chromind.predict.data.names import key_kind
from chromind.predict.data.overlap import stack_parts
from chromind.predict.data.predictors import Predictor
from chromind.predict.data.reading import chosen_rows, listed, named_tables
from chromind.predict.intervals import Errors, with_intervals
from chromind.predict.model import Model, load_model
from chromind.tables import TableOptions, TableSource

Scorable = TableSource | Image | np.ndarray


@dataclass(frozen=True, repr=False)
class Predictions(Displayed):
    """The result of `apply`.

    Attributes
    ----------
    table
        `file`, any other keys, and `prediction`: a rating, or 1 for high and 0 for low, with the
        `probability` of high. A rating has an interval from `low` to `high`, and is `clipped` if it
        lay off the scale. `unlike_training` marks a picture whose score should not be trusted.
    failures
        A message for each picture, or set of rows, that could not be scored.
    """

    table: pd.DataFrame
    failures: list[str]
    remarks: list[str]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} scored, {len(self.failures):,} failures", self.table


@checked
def apply(
    model: Model | PathLike,
    sources: Scorable | Iterable[Scorable],
    *,
    coverage: Annotated[float, Interval(ge=0.5, le=0.999)] = 0.95,
    pool: Names = (),
    jobs: int | None = None,
    progress: Progress = None,
    **reading: Unpack[TableOptions],
) -> Predictions:
    """Score pictures, folders of pictures, or tables.

    Pictures are measured as the model's own were. Tables that each hold features are scored one
    after another; a table of trials is joined to the features, as in `fit`.

    Parameters
    ----------
    model
        The `model` of a `Fit`, or the file that it was saved in.
    sources
        Paths of pictures or folders, Pillow images, colour arrays, or tables
        with the model's predictors.
    coverage
        The share of new pictures whose mean rating the intervals should hold.
    pool
        Columns whose rows count as repeats of one thing, though their labels differ.
    jobs, progress
        The number of cores for measuring, and a function that is told of its progress.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    Predictions
        A prediction for each picture or row, and a message for each that has none.
    """
    if not isinstance(model, Model | str | os.PathLike):
        raise ChromindError("`model=` must be the `model` of a Fit, or the path of a saved one.")
    model = model if isinstance(model, Model) else load_model(model)
    given: list[Any] = [sources] if _holds_pictures(sources) else listed(sources)
    pictures = [source for source in given if _holds_pictures(source)]
    others = [source for source in given if not _holds_pictures(source)]
    tables = named_tables(others, reading) if others or not pictures else {}
    failures: list[str] = []
    if pictures:
        tables |= _measure(model, pictures, failures, jobs, progress)
    tables = chosen_rows(tables, **reading)
    wanted = {column_key(p.column) for p in model.predictors if p.role == "object"}
    separate = all(wanted <= set(map(column_key, table)) for table in tables.values())
    if separate and wanted:
        batches = [{name: table} for name, table in tables.items()]
    else:
        batches = [stack_parts(tables, model.target)]
    parts = [_score(model, batch, as_list(pool), coverage) for batch in batches]
    return Predictions(
        pd.concat([part.table for part in parts], ignore_index=True),
        failures + [failure for part in parts for failure in part.failures],
        list(dict.fromkeys(remark for part in parts for remark in part.remarks)),
    )


def _holds_pictures(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):  # an array of two dimensions may be features
        return isinstance(source, Image) or getattr(source, "ndim", 0) == 3
    return Path(source).is_dir() or Path(source).suffix.lower() in PICTURE_SUFFIXES


def _measure(
    model: Model,
    paths: Sequence[PathLike],
    failures: list[str],
    jobs: int | None,
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    from chromind.features import measure

    if not model.measured_with:
        raise ChromindError(
            "This model's predictors carry no record of `chromind measure` (the column "
            "measured_with), so it cannot measure pictures. Give it a table of the same columns."
        )
    tables = {}
    for number, (name, text) in enumerate(model.measured_with.items(), 1):
        families = {family_of(p.column) for p in model.predictors if p.table == name}
        features = tuple(sorted(filter(None, families)))
        settings = replace(MeasureSettings.from_text(text), features=features)
        result = measure(paths, settings=settings, jobs=jobs, progress=progress)
        causes = [
            f"{result.paths.get(file, file)}: {cause}." for file, cause in result.failures.items()
        ]
        failures.extend(cause for cause in causes if cause not in failures)
        if result.table.empty:
            raise ChromindError(f"No picture could be measured. {failures[0]}")
        tables["the pictures" + f" ({number})" * (number > 1)] = result.table.drop_duplicates(
            "file"
        )
    return tables


def _score(
    model: Model, tables: dict[str, pd.DataFrame], pool: list[str], coverage: float
) -> Predictions:
    of_trials = {column_key(p.column) for p in model.predictors if p.role != "object"}
    name = max(
        tables, key=lambda n: (bool(of_trials & set(map(column_key, tables[n]))), len(tables[n]))
    )
    base = Source(name, tables[name], np.arange(len(tables[name])))
    others = {other: table for other, table in tables.items() if other != name}
    sources, omissions, remarks = join(base, others, model.target, (), pool)
    places = {column_key(c): (s.name, c) for s in reversed(sources) for c in s.table.columns}
    learnt, errors, predictors = model.learnt, model.errors, model.predictors
    if model.for_pictures and not of_trials & set(places):
        learnt, errors = model.for_pictures, model.errors_for_pictures
        predictors = [p for p in predictors if p.role == "object"]
        remarks.append("With no context or subject given, the picture alone is scored.")
    if lacking := [p.column for p in predictors if column_key(p.column) not in places]:
        raise ChromindError(
            f"The model needs {abridged(lacking)}, which {' and '.join(tables)} cannot give. "
            "Add a table with these columns."
        )
    found = []
    for predictor in predictors:
        table, column = places[column_key(predictor.column)]
        found.append(replace(predictor, table=table, column=column))
    remarks += _check_measuring(model, predictors, found, recorded_settings(sources, found))
    # Medians alone would give a row with no values a score that means nothing.
    filled = _filled_rows(sources, found)
    if not filled.any():
        raise ChromindError(f"{name}: the model's predictors are empty in every row.")
    if not filled.all():
        empty = key_columns(sources)[~filled]
        omissions.append(omission(name, empty, "with no values", list(empty)))
        sources = [source.take(filled) for source in sources]
    inputs = encode(sources, found)
    keys = key_columns(sources)
    picture = "file" if "file" in keys else next((c for c in keys if key_kind(c) == "picture"), "")
    columns, cautions = _predictions(model, learnt(inputs), errors, inputs, coverage)
    scored = keys.rename(columns={picture: "file"}).assign(**{c: columns[c].array for c in columns})
    failures = [str(each) for each in omissions if each.table == name]
    return Predictions(scored, failures, [*remarks, *missing_values(inputs), *cautions])


def _predictions(
    model: Model, values: np.ndarray, errors: Errors | None, inputs: Inputs, coverage: float
) -> tuple[pd.DataFrame, list[str]]:
    """The model's values with all that it knows of how far to trust them."""
    table, remarks = pd.DataFrame({"prediction": values}), list[str]()
    if model.cutoffs is not None:
        table = table.assign(prediction=(values > 0.5).astype(int), probability=values)
    elif errors and model.scale:
        table, remarks = with_intervals(values, errors, model.scale, coverage)
    if model.training_set:
        table["unlike_training"] = unlike = model.training_set.is_unlike(inputs["object"])
        if unlike.any():
            remarks.append(
                f"{unlike.sum():,} of {len(unlike):,} rows are marked unlike_training: the model "
                "has seen few pictures like them, so their scores and intervals may be far off."
            )
    elif not errors and "object" in inputs:
        remarks.append(
            "This model has no record of its training set, so it gives no intervals, and does not "
            "mark unfamiliar pictures or scores off the scale. Fit it again for those."
        )
    return table, remarks


def _filled_rows(sources: Sequence[Source], predictors: Sequence[Predictor]) -> np.ndarray:
    filled = np.zeros(len(sources[0].rows), bool)
    for source in sources:
        columns = [p.column for p in predictors if p.table == source.name]
        filled |= source.table[columns].notna().to_numpy(bool).any(axis=1)[source.rows]
    return filled


def _check_measuring(
    model: Model, trained: Sequence[Predictor], found: Sequence[Predictor], now: dict[str, str]
) -> list[str]:
    """Refuse features that were measured otherwise, and remark where that cannot be known."""
    remarks, pairs = [], zip(trained, found, strict=True)
    for old, new in {(a.table, b.table) for a, b in pairs if family_of(a.column)}:
        if old in model.measured_with and new in now:
            texts = model.measured_with[old], now[new]
            if not same_method(*texts):
                raise ChromindError(
                    f"{new} was measured with {texts[1]}, but the model's pictures with "
                    f"{texts[0]}. Give the pictures themselves."
                )
            then = MeasureSettings.from_text(texts[0])
            if then.palette_model and not then.palette_sha256:
                remarks.append(
                    f"The model has no record of the content of {then.palette_model}. If that file "
                    "has changed, these predictions are wrong: measure and fit again."
                )
    return remarks
