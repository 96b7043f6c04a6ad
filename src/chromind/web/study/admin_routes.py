"""The experimenter's pages. Every route here needs the token."""

import shutil
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from chromind.study import StudyRunner, backup_study
from chromind.web.guards import Token, sign_out
from chromind.web.study.pages import page, sandboxed

_PROLIFIC = {
    "prolific_id": "PROLIFIC_PID",
    "prolific_study": "STUDY_ID",
    "prolific_session": "SESSION_ID",
}


def admin_routes(runner: StudyRunner, token: Token, public_url: str | None) -> APIRouter:
    routes, study = APIRouter(prefix="/admin", dependencies=[Depends(token)]), runner.study

    @routes.get("")
    @routes.get("/")
    async def monitor(request: Request) -> Response:
        shown = {"described": runner.describe(), "template": study.settings.template}
        response = page("monitor.html", **shown, public_url=public_url or "")
        token.remember(request, response, "/admin")
        return response

    @routes.delete("/api/session")
    async def leave(request: Request, response: Response) -> dict[str, str]:
        sign_out(request, response, "/admin")
        return {}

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
        query = urlencode({_PROLIFIC[field]: id_ for field, id_ in runner.link_of(name).items()})
        key = runner.replace_key(name)
        return {"key": key, "link": f"{'?' * bool(query)}{query}#key={key}"}

    @routes.get("/backup.sqlite")
    def backup() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            copy = backup_study(study, Path(scratch) / "study.sqlite").read_bytes()
        return _download(copy, f"backup-{date.today()}.sqlite", "application/vnd.sqlite3")

    @routes.get("/export.zip")
    def export() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "export"
            _command("export", study.folder, out=folder)
            archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
        return _download(archive, "export.zip", "application/zip")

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


def _download(content: bytes, name: str, media_type: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(content, headers=headers, media_type=media_type)


def _command(verb: str, folder: Path, **options: Path) -> None:
    """Run in a process of its own, so that participants do not wait for it."""
    flags = [f"--{name}={path}" for name, path in options.items()]
    command = [sys.executable, "-P", "-m", "chromind", "study", verb, folder.resolve(), *flags]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise HTTPException(409, done.stderr.rpartition("error: ")[2].strip())
