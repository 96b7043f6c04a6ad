"""Putting a study on the web."""

import gc
import logging
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from chromind.io.files import PathLike
from chromind.study import RatingStudy, Study, open_study
from chromind.study.collection import collecting
from chromind.study.runner import Desk
from chromind.study.storage.database import StoreError
from chromind.study.storage.store import Withdrawn
from chromind.study.trials.equipment import open_station
from chromind.web.guards import Token, origin_of
from chromind.web.serving import address_of, guarded_app, host_names, listen, serve
from chromind.web.study.admin_routes import admin_routes
from chromind.web.study.pages import page
from chromind.web.study.participant_routes import participant_routes


@dataclass(frozen=True)
class Links:
    """Where a running study is, and anything that its experimenter should know."""

    url: str
    admin_url: str
    token: str
    notes: list[str]


@contextmanager
def study_app(
    study: PathLike | Study | RatingStudy,
    token: str,
    *,
    hosts: Collection[str] = (),
    public_url: str | None = None,
) -> Iterator[FastAPI]:
    """A study as an ASGI app, with its store and devices open for the length of the block."""
    study = open_study(study)
    if _pointer_stands_in(study) and isinstance(study, Study):
        evidence = [kind.replace("gaze", "pointer") for kind in study.settings.response.evidence]
        study = study.with_settings(response={"evidence": evidence})
    with collecting(study) as store, open_station(study) as station:
        desk, app = Desk(study, store, station), guarded_app(hosts, public_url)
        app.include_router(participant_routes(desk))
        app.include_router(admin_routes(desk, Token(token), public_url))
        _explain_refusals(app, desk)
        yield app


def serve_study(
    study: PathLike | Study | RatingStudy,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    token: str | None = None,
    announce: Callable[[Links], None] = print,
) -> None:
    """Serve a study until interrupted. `announce` is called once it can be reached."""
    study, token = open_study(study), Token(token).value
    public_url = origin_of(public_url) if public_url else None
    with (
        listen(host, port) as listener,
        study_app(study, token, hosts=host_names(host), public_url=public_url) as app,
        threadpool_limits(1),
    ):
        url, notes = public_url or address_of(listener), []
        if _pointer_stands_in(study):
            notes.append("No [tracker] is set, so the pointer stands in and the data say pointer.")
        if not listener.getsockname()[0].startswith(("127.", "::1")) and "https:" not in url:
            notes.append("This is plain HTTP, which others on the network can read.")
        sys.setswitchinterval(0.001)  # a search must not hold up the thread that has the disk
        gc.freeze()  # or each full collection would walk the libraries while everybody waits
        announce(Links(f"{url}/", f"{url}/admin?token={token}", token, notes))
        serve(app, listener)


def _explain_refusals(app: FastAPI, desk: Desk) -> None:
    @app.exception_handler(StoreError)
    async def not_stored(_: Request, error: StoreError) -> Response:
        if desk.store_problem is None:
            logging.getLogger(__name__).error("%s Participants wait until it works.", error)
        desk.store_problem = str(error)
        return JSONResponse({"detail": "The server cannot store data at the moment."}, 507)

    @app.exception_handler(Withdrawn)
    async def no_such_run(*_: object) -> Response:
        reason = "This is not a run of this study, or it has been withdrawn."
        return JSONResponse({"detail": reason}, 401, {"WWW-Authenticate": "Bearer"})

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if "text/html" not in request.headers.get("accept", ""):
            return await http_exception_handler(request, error)
        response = page("refusal.html", reason=error.detail)
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
        return response


def _pointer_stands_in(study: Study | RatingStudy) -> bool:
    if not isinstance(study, Study):
        return False
    return study.settings.response.dwell == "gaze" and study.settings.tracker.kind == "none"
