"""Making a guarded app, and running it."""

import errno
import mimetypes
import signal
import socket
import sys
import threading
from collections.abc import Collection
from contextlib import suppress

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from chromind.errors import ChromindError
from chromind.web.guards import Guards

_EVERYWHERE = ("", "0.0.0.0", "::")
_OPEN_FILES = 10_240  # the most that macOS allows


def guarded_app(
    hosts: Collection[str] = (), public_url: str | None = None, most_bytes: int = 64 * 1024
) -> FastAPI:
    """An app behind the `Guards`, with `/static`, that answers a ChromindError with status 422."""
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guards, hosts=hosts, public_url=public_url, most_bytes=most_bytes)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(packages=[("chromind.web", "static")]))

    @app.exception_handler(ChromindError)
    async def explain(_: Request, error: ChromindError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def name_the_field(_: Request, error: RequestValidationError) -> JSONResponse:
        mistake = error.errors()[0]
        where = ascii(".".join(map(str, mistake["loc"])))
        return JSONResponse({"detail": f"{where}: {mistake['msg']}."}, 422)

    return app


def listen(host: str = "127.0.0.1", port: int = 8000) -> socket.socket:
    """Take a port, so that a busy one is an error before any link is printed. 0 is any free one."""
    if not 0 <= port < 2**16:
        raise ChromindError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]  # each system has its own numbers
        option = "`port=`" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "`host=`"
        raise ChromindError(
            f"Cannot listen on {host}:{port}: {cause.lower()}. Choose another {option}."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def host_names(host: str) -> list[str]:
    """The names by which a server that listens on `host` may be asked."""
    name = socket.gethostname()
    return [name, f"{name}.local"] if host in _EVERYWHERE else [host]


def address_of(listener: socket.socket) -> str:
    """The address to type into a browser."""
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in _EVERYWHERE else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Answer requests until Ctrl+C, SIGTERM or SIGHUP, and let those under way finish."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # it would hold tokens and participants' addresses
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    _allow_connections()
    if threading.current_thread() is threading.main_thread():
        # uvicorn raises the signal again when it is done, and the caller has things to close.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _allow_connections() -> None:
    """Each is an open file, and the usual limit of 256 or 1,024 is below a large study's."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):  # the system's own limit is lower
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))
