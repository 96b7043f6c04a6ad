"""The pages. Their scripts draw everything that changes."""

from functools import cache
from typing import Any

import jinja2
from fastapi.responses import HTMLResponse, Response


def page(template: str, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(context))


def sandboxed(content: bytes, media_type: str) -> Response:
    """A stimulus or a report. Opened by itself, it can run and fetch nothing."""
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"
    return Response(content, headers={"Content-Security-Policy": policy}, media_type=media_type)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("chromind.web.study")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
