"""What a running lab holds: its workspace, the pictures in that, and the work under way."""

import threading

from fastapi import HTTPException, Request

from chromind.io.files import PathLike
from chromind.web.lab.features import FeatureTable
from chromind.web.lab.jobs import Jobs
from chromind.web.lab.sources import drop_unused_sources
from chromind.web.lab.store import PictureStore
from chromind.web.lab.workspace import (
    Workspace,
    named_folder,
    remember_choice,
    usual_workspace,
    workspace_names,
    workspaces_folder,
)


class Lab:
    """Routes look here at each request, since the user may choose another workspace."""

    def __init__(self, folder: PathLike | None) -> None:
        self._choosing = threading.Lock()
        self._take(usual_workspace() if folder is None else Workspace(folder))
        self._first = self.workspace.folder

    def _take(self, workspace: Workspace) -> None:
        drop_unused_sources(workspace)
        self.store, self.jobs = PictureStore(workspace), Jobs()
        self.features, self.workspace = FeatureTable(self.store), workspace

    def choices(self) -> dict[str, str]:
        """The names that `choose` takes, with their labels."""
        given = {"": str(self._first)} if self._first.parent != workspaces_folder() else {}
        return given | {name: name for name in workspace_names()}

    def choose(self, name: str) -> None:
        """Open or make a named workspace or, given no name, go back to the first one."""
        folder = named_folder(name) if name else self._first
        with self._choosing:
            if folder.resolve() != self.workspace.folder:
                opened = Workspace(folder)
                self.close()
                self._take(opened)
            if name:
                remember_choice(name)

    async def refuse_stale_tab(self, request: Request) -> None:
        """A tab that shows one workspace must not write into another."""
        if request.headers.get("x-workspace", self.workspace.id) != self.workspace.id:
            raise HTTPException(409, "Another tab has changed the workspace. Reload this one.")

    def close(self) -> None:
        self.jobs.close()
        self.workspace.close()
