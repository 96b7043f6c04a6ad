"""The pages. Their scripts draw everything that changes."""

import re
from functools import cache
from typing import Any

import jinja2
from fastapi.responses import HTMLResponse, Response


def page(template: str, **context: Any) -> HTMLResponse:
    return HTMLResponse(_environment().get_template(template).render(context))


def sandboxed(content: bytes, media_type: str) -> Response:
    """A stimulus or a report. Opened by itself, it can run and fetch nothing."""
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"
    return Response(content, headers={"Content-Security-Policy": policy}, media_type=media_type)


def blocks(text: str) -> list[tuple[str, str]]:
    """A researcher's plain text as headings (`# ...`) and paragraphs, each with its tag."""
    parts = (part.strip() for part in re.split(r"\n\s*\n|(^[ \t]*# .*$)", text, flags=re.M) if part)
    return [("h2", part[2:]) if part.startswith("# ") else ("p", part) for part in parts if part]


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("chromind.web.study")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
