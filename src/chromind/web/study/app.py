"""Putting a study on the web."""

import gc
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
from chromind.options import as_list, checked
from chromind.parallel import Progress
from chromind.study import RatingStudy, Refused, StoreError, Study, StudyRunner, run_study
from chromind.web.guards import Token, origin_of
from chromind.web.serving import address_of, guarded_app, host_names, listen, serve
from chromind.web.study.admin_routes import admin_routes
from chromind.web.study.pages import page
from chromind.web.study.participant_routes import participant_routes

_STATUS = {"key": 401, "link": 403, "unknown": 404, "conflict": 409, "busy": 423, "full": 429}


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
    """A study as an ASGI app, with its store and devices open for the length of the block.

    Parameters
    ----------
    study
        The study, or its folder.
    token
        The secret that opens the monitor: at least 16 letters or digits.
    hosts
        Names by which the server may be asked, beside `localhost` and IP addresses.
    public_url
        The address of an HTTPS proxy in front.

    Yields
    ------
    FastAPI
        The app. Serve it with one worker.
    """
    with run_study(study) as runner:
        yield _app(runner, Token(token), as_list(hosts), public_url)


@checked
def serve_study(
    study: PathLike | Study | RatingStudy,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    public_url: str | None = None,
    token: str | None = None,
    pilot: bool = False,
    announce: Callable[[Links], None] = print,
    progress: Progress = None,
) -> None:
    """Serve a study until interrupted.

    Parameters
    ----------
    study
        The study, or its folder.
    host, port
        Where to listen. The default host is this computer alone, and port 0 is any free one.
    public_url
        The address of an HTTPS proxy in front.
    token
        The secret that opens the monitor. The default is a new random one.
    pilot
        Try the study out. The data are set aside when the design changes or the study starts.
    announce
        Called with the links once the study can be reached.
    progress
        Told how many of the pictures have been prepared.
    """
    secret, public_url = Token(token), origin_of(public_url) if public_url else None
    with (
        listen(host, port) as listener,
        run_study(study, pilot=pilot, progress=progress) as runner,
        threadpool_limits(1),
    ):
        app = _app(runner, secret, host_names(host), public_url)
        url, notes = public_url or address_of(listener), list(runner.notes)
        if pilot:
            notes.append("This is a pilot. Its data are set aside when the real study starts.")
        if not listener.getsockname()[0].startswith(("127.", "::1")) and "https:" not in url:
            notes.append("This is plain HTTP, which others on the network can read.")
        sys.setswitchinterval(0.001)  # a search must not hold up the thread that has the disk
        gc.freeze()  # or each full collection would walk the libraries while everybody waits
        announce(Links(f"{url}/", f"{url}/admin?token={secret.value}", secret.value, notes))
        serve(app, listener)


def _app(runner: StudyRunner, token: Token, hosts: list[str], public_url: str | None) -> FastAPI:
    app = guarded_app(hosts, public_url)
    app.include_router(participant_routes(runner))
    app.include_router(admin_routes(runner, token, public_url))

    @app.exception_handler(StoreError)
    async def not_stored(_: Request, error: StoreError) -> Response:
        runner.report_problem(error)
        return JSONResponse({"detail": "The server cannot store data at the moment."}, 507)

    @app.exception_handler(Refused)
    async def refused(_: Request, error: Refused) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if error.reason == "key" else None
        body = {"detail": str(error), "phrase": error.phrase}
        return JSONResponse(body, _STATUS[error.reason], headers)

    @app.exception_handler(HTTPException)
    async def explain(request: Request, error: HTTPException) -> Response:
        if "text/html" not in request.headers.get("accept", ""):
            return await http_exception_handler(request, error)
        response = page("refusal.html", reason=error.detail)
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
        return response

    return app
