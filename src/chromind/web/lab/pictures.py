"""The Pictures page: measures, classes and palettes of the uploaded pictures."""

from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from chromind import draw_examples
from chromind.errors import ChromindError
from chromind.report.picture_views import picture_views
from chromind.web.lab.features import SETTINGS
from chromind.web.lab.messages import RequestBody, table_attachment
from chromind.web.lab.sources import keep_source
from chromind.web.lab.state import Lab
from chromind.web.lab.store import MAX_PICTURES

_EXAMPLES = 24


class Absent(RequestBody):
    """Files that are on their way (None), or that the browser could not send (the cause)."""

    files: Annotated[dict[str, str | None], Field(max_length=MAX_PICTURES)]


def picture_routes(lab: Lab) -> APIRouter:
    router = APIRouter(prefix="/pictures")

    @router.get("")
    def view() -> JSONResponse:
        return JSONResponse({"job": lab.jobs.running("pictures"), **lab.features.view()})

    @router.post("/examples")
    def examples() -> None:
        store = lab.store
        with TemporaryDirectory(prefix=".", dir=store.workspace.folder) as folder:
            for path in draw_examples(folder, _EXAMPLES):
                store.add(path, path.name)

    @router.post("/absent")
    def announce(body: Absent) -> None:
        lab.store.note_absent(body.files)

    @router.delete("/absent")
    def dismiss() -> None:
        lab.store.forget(lab.store.absent)

    @router.post("/measure")
    def start() -> dict[str, str]:
        running = lab.jobs.running("pictures")
        return {"job": running} if running else lab.jobs.start("pictures", lab.features.update)

    @router.get("/table.{format}")
    def download(format: Literal["csv", "xlsx"]) -> Response:
        if (table := lab.features.table()).empty:
            raise ChromindError("No picture has been measured yet.")
        return table_attachment(table, f"pictures.{format}")

    @router.get("/{picture_id}/thumbnail")
    def thumbnail(picture_id: str) -> Response:
        path = lab.store.thumbnail(lab.store.get(picture_id))
        return Response(path.read_bytes(), media_type="image/jpeg")

    @router.get("/{picture_id}/views")
    def views(picture_id: str) -> dict[str, Any]:
        path = lab.store.path(lab.store.get(picture_id))
        return picture_views(path, SETTINGS, thumbnail_px=1, detailed=True)

    @router.post("/{picture_id}/source")
    def as_source(picture_id: str) -> str:
        return keep_source(lab.workspace, lab.store.path(lab.store.get(picture_id)))

    @router.delete("/{picture_id}")
    def remove(picture_id: str) -> None:
        lab.store.remove(lab.store.get(picture_id))

    @router.delete("")
    def clear() -> None:
        lab.jobs.cancel("pictures")
        for picture in lab.store.pictures():
            lab.store.remove(picture)
        dismiss()

    return router
