"""Putting the lab's pages together, and serving them on loopback."""

import gc
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import jinja2
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, JSONResponse
from threadpoolctl import threadpool_limits

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.pictures import PICTURE_SUFFIXES
from chromind.web.guards import Token
from chromind.web.lab import store as limits
from chromind.web.lab.favorite import favorite_routes
from chromind.web.lab.jobs import job_routes
from chromind.web.lab.kept import workspace_routes
from chromind.web.lab.messages import page_message
from chromind.web.lab.naming import naming_routes, survey_finder
from chromind.web.lab.palettes import palette_routes
from chromind.web.lab.pictures import picture_routes
from chromind.web.lab.ratings import FitOptions, rating_routes
from chromind.web.lab.state import Lab
from chromind.web.lab.uploads import upload_routes
from chromind.web.lab.warmup import warm_up
from chromind.web.serving import address_of, guarded_app, listen, serve

_MAX_STATE_BYTES = 2 * 10**6  # a page sends its whole state, with the steps of Undo


@contextmanager
def lab_app(
    token: str,
    *,
    data: PathLike | None = None,
    ticket: str | None = None,
    workspace: PathLike | None = None,
) -> Iterator[FastAPI]:
    """The lab as an ASGI app. It has its workspace open until the end of the block.

    Parameters
    ----------
    token
        The secret that every request must carry.
    data
        A folder with the World Color Survey. The default is the cached copy.
    ticket
        A second secret, which lets one browser in once.
    workspace
        The folder that keeps the work. The default is the one that was last chosen in the lab.

    Returns
    -------
    contextlib.AbstractContextManager
        Gives the FastAPI app.
    """
    key, find_survey = Token(token), survey_finder(data)
    with closing(Lab(workspace)) as lab:
        checks = [Depends(key), Depends(lab.refuse_stale_tab)]
        api = guarded_app(most_bytes=_MAX_STATE_BYTES)  # apart, so that only uploads may be large
        for routes in (
            job_routes(lambda job_id: lab.jobs.find(job_id)),
            workspace_routes(lab),
            picture_routes(lab),
            rating_routes(lab),
            palette_routes(lab),
            naming_routes(lab, find_survey),
            favorite_routes(),
        ):
            api.include_router(routes, dependencies=checks)
        app = guarded_app(most_bytes=limits.MAX_FILE_BYTES)
        app.include_router(upload_routes(lab), dependencies=checks)
        app.include_router(_page_routes(lab, key, ticket))
        app.mount("/api", api)
        for each in (app, api):
            each.exception_handler(ChromindError)(_explain)
        app.state.lab = lab
        yield app


async def _explain(_: Request, error: ChromindError) -> JSONResponse:
    return JSONResponse({"detail": page_message(error)}, 422)


def _page_routes(lab: Lab, key: Token, unused_ticket: str | None) -> APIRouter:
    router = APIRouter()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("chromind.web.lab"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )

    @router.get("/")
    async def page(request: Request, ticket: str = "") -> HTMLResponse:
        nonlocal unused_ticket
        if unused_ticket and secrets.compare_digest(ticket.encode(), unused_ticket.encode()):
            unused_ticket = None
        else:
            try:
                await key(request)
            except HTTPException as refusal:
                locked = templates.get_template("locked.html").render()
                return HTMLResponse(locked, refusal.status_code, refusal.headers)
        facts = {"limits": limits, "workspace": lab.workspace, "suffixes": sorted(PICTURE_SUFFIXES)}
        html = templates.get_template("lab.html").render(facts, fit_options=FitOptions.model_fields)
        response = HTMLResponse(html)
        key.remember(request, response, "/")
        return response

    return router


def serve_lab(
    *,
    port: int = 0,
    data: PathLike | None = None,
    workspace: PathLike | None = None,
    browser: bool = False,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve the lab on this computer until interrupted.

    Parameters
    ----------
    port
        The default takes any free one.
    data
        A folder with the World Color Survey. The default is the cached copy.
    workspace
        The folder that keeps the work. The default is the one that was last chosen in the lab.
    browser
        Whether to open the lab in a browser.
    announce
        Is given the lab's link.

    Returns
    -------
    None
        It returns when the server stops.
    """
    # Other users can read a browser's command line, so that gets a ticket and not the token.
    token, ticket = Token().value, Token().value if browser else None
    with (
        listen("127.0.0.1", port) as listener,
        lab_app(token, data=data, ticket=ticket, workspace=workspace) as app,
        threadpool_limits(1),
        warm_up(),
    ):
        sys.setswitchinterval(0.0005)  # long work must not hold up a palette
        gc.freeze()
        announce(f"{address_of(listener)}/?token={token}")
        print(f"Your work is kept in {app.state.lab.workspace.folder}", file=sys.stderr)
        if browser:
            link = f"{address_of(listener)}/?ticket={ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        serve(app, listener)
