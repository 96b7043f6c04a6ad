"""Routes to the workspace: where it is, each page's state, and the lists of what is kept."""

import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from chromind.errors import ChromindError
from chromind.web.lab.messages import RequestBody
from chromind.web.lab.sources import drop_unused_sources
from chromind.web.lab.state import Lab
from chromind.web.lab.workspace import Record

Page = Literal["palettes", "pictures", "naming", "favorite"]
Listed = Literal["palettes", "runs", "favorites"]

Name = Annotated[str, Field(min_length=1, max_length=1000)]


class Naming(RequestBody):
    name: str


class Kept(BaseModel, extra="allow"):
    name: Name


def workspace_routes(lab: Lab) -> APIRouter:
    router, remembering = APIRouter(), threading.Lock()

    @router.get("/workspace")
    def describe() -> dict[str, Any]:
        workspace = lab.workspace
        counts = {kind: len(workspace.records(kind)) for kind in ("palettes", "runs", "favorites")}
        return {
            "folder": str(workspace.folder),
            "choices": [*lab.choices().items()],
            "counts": counts | {"pictures": len(lab.store.pictures())},
            "size_bytes": workspace.size_bytes(),
            "unreadable": [*workspace.unreadable.values()],
        }

    @router.post("/workspace")
    def choose(body: Naming) -> None:
        lab.choose(body.name.strip())

    @router.get("/pages")
    def states() -> JSONResponse:
        return JSONResponse(lab.workspace.records("pages"))

    @router.put("/pages/{page}")
    def remember(page: Page, state: Record, after: str = "") -> bool:
        """Store a state, unless the one that it comes `after` has been replaced by another tab."""
        with remembering:
            if (lab.workspace.read("pages", page) or {}).get("saved", "") != after:
                return False
            lab.workspace.write("pages", page, state)
            return True

    @router.get("/kept/{kind}")
    def listed(kind: Listed) -> list[Record]:
        return [record | {"id": key} for key, record in lab.workspace.records(kind).items()]

    @router.put("/kept/{kind}/{key}")
    def keep(kind: Literal["palettes", "favorites"], key: str, body: Kept) -> None:
        lab.workspace.write(kind, key, body.model_dump())

    @router.patch("/kept/{kind}/{key}")
    def rename(kind: Listed, key: str, body: Kept) -> None:
        if not (record := lab.workspace.read(kind, key)):
            raise ChromindError("That has been deleted from the workspace.")
        lab.workspace.write(kind, key, record | {"name": body.name})

    @router.delete("/kept/{kind}/{key}")
    def delete(kind: Listed, key: str) -> None:
        lab.workspace.delete(kind, key)

    @router.delete("/kept/{kind}")
    def delete_all(kind: Listed) -> None:
        """With what their page was showing, and its way back."""
        for key in lab.workspace.keys(kind):
            lab.workspace.delete(kind, key)
        pages = {"palettes": "palettes", "runs": "naming", "favorites": "favorite"}
        lab.workspace.delete("pages", pages[kind])
        drop_unused_sources(lab.workspace)

    return router
