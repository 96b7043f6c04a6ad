"""The measures and classes of the workspace's pictures."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.features import MeasureSettings, cluster, list_features, measure
from chromind.features.classes.clustering import FEWEST_TO_CLASS
from chromind.parallel import Progress, run_each
from chromind.tables import plain_data
from chromind.web.lab.store import PictureStore, StoredPicture

SETTINGS = MeasureSettings(("lin2024", "toolbox", "colorfulness", "symmetry", "palette"))

# One table must not mix the measures of two releases.
_METHOD = f"{version('chromind')} {SETTINGS.to_text()}"

Rows = dict[str, dict[str, Any]]


def rows_key(rows: Rows) -> str:
    """What a result that was made from these rows records, to tell when it is out of date."""
    files = [(picture_id, row["file"]) for picture_id, row in rows.items()]
    return hashlib.sha256(repr((_METHOD, files)).encode()).hexdigest()


def as_table(rows: Rows) -> pd.DataFrame:
    return pd.DataFrame(
        [{name: np.nan if v is None else v for name, v in row.items()} for row in rows.values()]
    )


class FeatureTable:
    """The pictures' features. Their classes are shown until a picture is added or removed."""

    def __init__(self, store: PictureStore) -> None:
        self.store = store
        self._classes = store.workspace.read("results", "classes") or {}

    def rows(self) -> Rows:
        """The measured pictures' rows, by their ids."""
        return {
            each.id: {**each.row, "file": name}
            for name, each in self.store.named().items()
            if each.row and each.method == _METHOD
        }

    def table(self) -> pd.DataFrame:
        """With the columns of classes, if there are any."""
        rows = self.rows()
        columns = self._classes_of(rows).get("columns", {})
        return as_table(rows).assign(**{k: pd.array(v, "Int64") for k, v in columns.items()})

    def update(self, progress: Progress) -> None:
        """Measure the new pictures, those that come meanwhile too, and cluster them all."""
        while pending := self._pending():
            work = run_each(self._measure, pending, progress=progress, label="Measuring")
            for picture, outcome in zip(pending, work, strict=True):
                if isinstance(outcome, dict):
                    self.store.set_row(picture, outcome, _METHOD)
                elif picture in self.store.pictures():
                    self.store.note_absent({picture.label: outcome})
                    self.store.remove(picture)
        if self._needs_clustering(rows := self.rows()):
            found: dict[str, Any] = {"of": rows_key(rows), "summary": [], "columns": {}}
            with suppress(ChromindError):  # no family varies, as among copies of one picture
                classes = cluster(as_table(rows), by_family=True, progress=progress)
                columns = {each.column: classes.table[each.column] for each in classes.solutions}
                found |= plain_data({"summary": classes.summary(), "columns": columns})
            self.store.workspace.write("results", "classes", found)
            self._classes = found

    def view(self) -> dict[str, Any]:
        rows = self.rows()
        classed = self._classed(rows)
        return {
            "pictures": [
                {"id": each.id, "name": name, "row": classed.get(each.id)}
                for name, each in self.store.named().items()
            ],
            "absent": [*self.store.absent.items()],
            "features": plain_data(list_features(SETTINGS)) if rows else [],
            "classes": self._classes_of(rows).get("summary", []),
            "fewest_to_class": FEWEST_TO_CLASS,
            "finished": not (self._pending() or self._needs_clustering(rows)),
        }

    def _measure(self, picture: StoredPicture) -> dict[str, Any] | str:
        """A row, or why there is none. One at a time, so that cancelling keeps what is finished."""
        path = self.store.path(picture)
        try:
            found = measure(path, settings=SETTINGS, jobs=1)
        except (ChromindError, OSError):
            if path.exists():
                raise
            return "its copy has gone from the workspace"
        return next(iter(found.failures.values())) if found.failures else plain_data(found.table)[0]

    def _pending(self) -> list[StoredPicture]:
        return [each for each in self.store.pictures() if each.method != _METHOD]

    def _classes_of(self, rows: Rows) -> dict[str, Any]:
        classes = self._classes
        return classes if classes.get("of") == rows_key(rows) else {}

    def _needs_clustering(self, rows: Rows) -> bool:
        return len(rows) >= FEWEST_TO_CLASS and not self._classes_of(rows)

    def _classed(self, rows: Rows) -> Rows:
        columns = self._classes_of(rows).get("columns", {})
        return {
            key: row | {column: classes[place] for column, classes in columns.items()}
            for place, (key, row) in enumerate(rows.items())
        }
