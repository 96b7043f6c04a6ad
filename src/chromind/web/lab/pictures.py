"""The Pictures page: measures, classes and palettes of the uploaded pictures."""

from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd
from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from chromind import draw_examples
from chromind.errors import ChromindError
from chromind.features import Classes, MeasureSettings, cluster, list_features, measure
from chromind.io.pictures import PictureError
from chromind.parallel import Progress, run_each
from chromind.report.picture_views import picture_views
from chromind.tables import plain_data
from chromind.web.lab.jobs import Jobs
from chromind.web.lab.messages import table_attachment
from chromind.web.lab.store import PictureStore, StoredPicture

SETTINGS = MeasureSettings(("lin2024", "toolbox", "colorfulness", "symmetry", "palette"))

_EXAMPLES = 24
_FEWEST_TO_CLASS = 10


class FeatureTable:
    """The pictures' features. Their classes are shown until a picture is added or removed."""

    def __init__(self, store: PictureStore) -> None:
        self.store = store
        self._clustered: tuple[list[str], Classes | None] = [], None

    def update(self, progress: Progress) -> None:
        """Measure the new pictures, and cluster them all."""
        list(
            run_each(_measure, self._pending(), progress=progress, label="Measuring", ordered=False)
        )
        ids, table, classes = self.current()
        if self._needs_clustering(ids):
            with suppress(ChromindError):  # no family varies, as among copies of one picture
                classes = cluster(table, by_family=True)
            self._clustered = ids, classes

    def _pending(self) -> list[StoredPicture]:
        return [each for each in self.store.pictures() if each.row is None and not each.failure]

    def _needs_clustering(self, ids: list[str]) -> bool:
        return len(ids) >= _FEWEST_TO_CLASS and ids != self._clustered[0]

    def current(self) -> tuple[list[str], pd.DataFrame, Classes | None]:
        """The measured pictures, their table, and their classes if they have any."""
        rows = {each.id: each.row for each in self.store.pictures() if each.row is not None}
        ids, classes = self._clustered
        if classes and ids == list(rows):
            return ids, classes.table, classes
        return list(rows), pd.concat(rows, ignore_index=True) if rows else pd.DataFrame(), None

    def view(self) -> dict[str, Any]:
        ids, table, classes = self.current()
        rows = dict(zip(ids, plain_data(table), strict=True))
        return {
            "pictures": [
                {
                    "id": each.id,
                    "name": each.name,
                    "failure": each.failure,
                    "row": rows.get(each.id),
                }
                for each in self.store.pictures()
            ],
            "features": plain_data(list_features(SETTINGS)) if ids else [],
            "classes": plain_data(classes.summary()) if classes else [],
            "fewest_to_class": _FEWEST_TO_CLASS,
            "finished": not (self._pending() or self._needs_clustering(ids)),
        }


def _measure(picture: StoredPicture) -> None:
    # One at a time, so that cancelling keeps what is finished and leaves no record of an
    # unfinished batch in the cache.
    try:
        found = measure(picture.path, settings=SETTINGS, jobs=1)
    except (ChromindError, OSError):
        if picture.path.exists():  # or it was removed while it waited
            raise
        return
    if found.failures:
        picture.failure = str(PictureError(picture.name, *found.failures.values()))
    else:
        picture.row = found.table.assign(file=picture.name)


def picture_routes(store: PictureStore, jobs: Jobs) -> APIRouter:
    router, features = APIRouter(prefix="/pictures"), FeatureTable(store)

    @router.get("")
    def view() -> JSONResponse:
        return JSONResponse({"job": jobs.running("pictures"), **features.view()})

    @router.post("/examples")
    def examples() -> None:
        with TemporaryDirectory(dir=store.folder) as folder:
            for path in draw_examples(folder, _EXAMPLES):
                store.add(path, path.name)

    @router.post("/measure")
    def start() -> dict[str, str]:
        return jobs.start("pictures", features.update)

    @router.get("/table.{format}")
    def download(format: Literal["csv", "xlsx"]) -> Response:
        ids, table, _ = features.current()
        if not ids:
            raise ChromindError("No picture has been measured yet.")
        return table_attachment(table, f"pictures.{format}")

    @router.get("/{picture_id}/thumbnail")
    def thumbnail(picture_id: str) -> Response:
        return Response(store.get(picture_id).thumbnail.read_bytes(), media_type="image/jpeg")

    @router.get("/{picture_id}/views")
    def views(picture_id: str) -> dict[str, Any]:
        return picture_views(store.get(picture_id).path, SETTINGS, thumbnail_px=1, detailed=True)

    @router.delete("/{picture_id}")
    def remove(picture_id: str) -> None:
        store.remove(store.get(picture_id))

    @router.delete("")
    def clear() -> None:
        jobs.cancel("pictures")
        for picture in store.pictures():
            store.remove(picture)

    return router
