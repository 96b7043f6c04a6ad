"""The experimenter's pages. Every route here needs the token."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from chromind.study import StudyRunner
from chromind.web.guards import Token
from chromind.web.study.pages import page, sandboxed


def admin_routes(runner: StudyRunner, token: Token, public_url: str | None) -> APIRouter:
    routes, study = APIRouter(prefix="/admin", dependencies=[Depends(token)]), runner.study

    @routes.get("")
    @routes.get("/")
    async def monitor(request: Request) -> Response:
        response = page("monitor.html", settings=study.settings, public_url=public_url or "")
        token.remember(request, response, "/admin")
        return response

    @routes.get("/api/overview")
    def overview() -> Response:
        return JSONResponse(runner.overview())

    @routes.get("/api/picture")
    def picture(name: str) -> Response:
        return sandboxed(*runner.stimulus(name))

    @routes.delete("/api/participants/{name}")
    def withdraw(name: str) -> dict[str, str]:
        runner.withdraw_participant(name)
        return {}

    @routes.post("/api/participants/{name}/key")
    def new_key(name: str) -> dict[str, str]:
        return {"key": runner.replace_key(name)}

    @routes.get("/export.zip")
    def export() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "export"
            _command("export", study.folder, out=folder)
            archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
        headers = {"Content-Disposition": "attachment; filename=export.zip"}
        return Response(archive, headers=headers, media_type="application/zip")

    @routes.get("/report")
    def report() -> Response:
        if not any(person["trials"] for person in runner.overview()["participants"]):
            raise HTTPException(409, "Nobody has answered a trial yet.")
        with tempfile.TemporaryDirectory() as scratch:
            _command("report", study.folder, report=(path := Path(scratch) / "report.html"))
            return sandboxed(path.read_bytes(), "text/html")

    @routes.api_route("/{rest:path}", methods=["GET", "POST", "PUT", "DELETE"])
    async def nothing() -> None:
        raise HTTPException(404)  # but only for those with the token

    return routes


def _command(verb: str, folder: Path, **options: Path) -> None:
    """Run in a process of its own, so that participants do not wait for it."""
    flags = [f"--{name}={path}" for name, path in options.items()]
    command = [sys.executable, "-P", "-m", "chromind", "study", verb, folder.resolve(), *flags]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise HTTPException(409, done.stderr.rpartition("error: ")[2].strip())
