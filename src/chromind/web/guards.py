"""Who may ask a server what: Host, Origin, body size, rate and token."""

import ipaddress
import secrets
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chromind.errors import ChromindError

# A route may set any of these for itself.
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guards:
    """Middleware that refuses other sites' requests and large bodies, and adds security headers.

    A request must name the server by an IP address, as `localhost`, or by one of `hosts`: a page
    that points its own name at this machine can do none of these. `public_url` is the address of
    a proxy in front.
    """

    def __init__(
        self,
        app: ASGIApp,
        hosts: Collection[str] = (),
        public_url: str | None = None,
        most_bytes: int = 64 * 1024,
    ) -> None:
        self.app, self.most_bytes = app, most_bytes
        self.public = origin_of(public_url) if public_url else ""
        names = {"localhost", urlsplit(self.public).hostname, *map(str.lower, hosts)}
        self.hosts = names - {None, ""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received = 0

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        try:
            self._check(Headers(scope=scope))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            return await response(scope, receive, send_guarded)
        return await self.app(scope, receive_counted, send_guarded)

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            raise HTTPException(
                400,
                "This server has another name. Behind a proxy, serve with its address as `url=`.",
            )
        ours = {f"http://{host}", f"https://{host}", self.public} - {""}
        if origin is not None and origin not in ours:
            raise HTTPException(403, "Requests from other sites are refused.")
        self._check_size(int(headers.get("content-length", 0)))

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.hosts or bool(ipaddress.ip_address(name))
        return False

    def _check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise HTTPException(413, f"A request may have up to {self.most_bytes:,} bytes.")


def origin_of(url: str) -> str:
    """A server's address as a browser writes it in the Origin header."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ChromindError(f"Give an address with no path, like https://lab.example, not {url!r}.")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}"


def bearer(request: Request) -> str:
    """The secret in the Authorization header, or nothing."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret if scheme.lower() == "bearer" else ""


class Token:
    """A dependency that wants a secret: as a bearer token, as `?token=`, or in its own cookie."""

    def __init__(self, value: str | None = None) -> None:
        if value is not None and not (len(value) >= 16 and value.isascii() and value.isalnum()):
            raise ChromindError("A token must have at least 16 characters, all letters or digits.")
        self.value = value or secrets.token_hex(20)

    async def __call__(self, request: Request) -> None:
        cookie = request.cookies.get(_cookie_name(request))
        given = bearer(request) or request.query_params.get("token") or cookie
        if not given:
            reason = "This needs the token. Open the link that the server printed."
            raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})
        if not secrets.compare_digest(given.encode(errors="replace"), self.value.encode()):
            raise HTTPException(403, "Wrong token. Open the link that the server printed last.")

    def remember(self, request: Request, response: Response, path: str) -> None:
        """Let this browser in below `path` until it is closed."""
        response.set_cookie(
            _cookie_name(request),
            self.value,
            path=path,
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )


def sign_out(request: Request, response: Response, path: str) -> None:
    """Undo `Token.remember`."""
    response.delete_cookie(_cookie_name(request), path=path)


def _cookie_name(request: Request) -> str:
    return f"chromind-{request.url.port or 0}"  # cookies do not tell ports apart
