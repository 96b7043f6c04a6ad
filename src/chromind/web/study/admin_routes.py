"""The experimenter's pages. Every route here needs the token."""

import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from chromind.study.runner import Desk
from chromind.study.storage.store import Participant, Withdrawn
from chromind.study.trials.procedure import Json
from chromind.web.guards import Token
from chromind.web.study.pages import page
from chromind.web.study.participant_routes import picture_response

_ACTIVE_S = 120
_WATCHED = 12
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def admin_routes(desk: Desk, token: Token, public_url: str | None) -> APIRouter:
    routes = APIRouter(prefix="/admin", dependencies=[Depends(token)])

    def named(name: str) -> Participant:
        if not (person := desk.store.by_name(name)):
            raise HTTPException(404, "There is no such participant.")
        return person

    @routes.get("")
    @routes.get("/")
    async def monitor(request: Request) -> Response:
        response = page("monitor.html", settings=desk.settings, public_url=public_url or "")
        token.remember(request, response, "/admin")
        return response

    @routes.get("/api/overview")
    def overview() -> Response:
        people, now = desk.store.participants(), time.time()
        recent = sorted(people, key=lambda person: (person.finished, -person.saved_s))[:_WATCHED]
        watched = {}
        for person in recent:
            with suppress(Withdrawn):
                watched[person.name] = desk.procedure.glimpse(person)
        status = desk.station.status() | {
            "problem": desk.store_problem,
            "withdrawn": desk.store.withdrawn(),
            "participants": [_row(person, now) for person in reversed(people)],
            "watched": watched,
        }
        return JSONResponse(status)

    @routes.get("/api/picture")
    def picture(name: str) -> Response:
        return picture_response(desk, name)

    @routes.delete("/api/participants/{name}")
    def withdraw(name: str) -> Json:
        desk.withdraw(named(name))
        return {}

    @routes.post("/api/participants/{name}/key")
    def new_key(name: str) -> Json:
        desk.store.replace_key(named(name), key := secrets.token_hex(24))
        return {"key": key}

    @routes.get("/export.zip")
    def export() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "export"
            _command("export", desk.study.folder, "--out", folder)
            archive = Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
        headers = {"Content-Disposition": "attachment; filename=export.zip"}
        return Response(archive, headers=headers, media_type="application/zip")

    @routes.get("/report")
    def report() -> Response:
        if not any(person.trials for person in desk.store.participants()):
            raise HTTPException(409, "Nobody has answered a trial yet.")
        with tempfile.TemporaryDirectory() as scratch:
            _command("report", desk.study.folder, "--report", path := Path(scratch) / "report.html")
            headers = {"Content-Security-Policy": _REPORT_POLICY}
            return HTMLResponse(path.read_bytes(), headers=headers)

    @routes.api_route("/{rest:path}", methods=["GET", "POST", "PUT", "DELETE"])
    async def nothing() -> None:
        raise HTTPException(404)  # but only for those with the token

    return routes


def _row(person: Participant, now: float) -> Json:
    idle_s = now - person.saved_s
    return {
        "name": person.name,
        "prolific_id": person.prolific_id,
        "status": "finished" if person.finished else "active" if idle_s < _ACTIVE_S else "idle",
        "trials": person.trials,
        "progress": person.progress,
        "minutes": (person.saved_s - person.started_s) / 60,
        "idle_s": idle_s,
    }


def _command(verb: str, folder: Path, *options: object) -> None:
    """Run in a process of its own, so that participants do not wait for it."""
    command = [sys.executable, "-P", "-m", "chromind", "study", verb, folder.resolve(), *options]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise HTTPException(409, done.stderr.rpartition("error: ")[2].strip())
