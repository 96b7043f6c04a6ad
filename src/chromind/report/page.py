"""What every report shares: the page, its tables and its embedded pictures."""

import base64
import io
import math
import re
from functools import cache
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup
from PIL import Image

from chromind.io.display import short_number
from chromind.io.files import PathLike, write_text

_SVG = "data:image/svg+xml;base64,"
_SMALLEST_TEXT_PX = 9


def write_page(path: PathLike, template: str, **context: Any) -> None:
    """Fill a template from `templates/`, which extends `base.html`, and write it as one file."""
    page = _environment().get_template(template).render(version=version("chromind"), **context)
    write_text(path, page)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chromind.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = format_number
    environment.filters["least_width"] = _least_width
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["inline"] = _inline
    return environment


def _inline(name: str) -> Markup:
    """One of our own style sheets or scripts, untouched by the template engine."""
    environment = _environment()
    assert environment.loader
    return Markup(environment.loader.get_source(environment, name)[0])


def _least_width(uri: str) -> int:
    """The narrowest, in pixels, that a chart can be shown with all its text still legible."""
    svg = base64.b64decode(uri.removeprefix(_SVG)) if uri.startswith(_SVG) else b""
    width = re.search(rb'<svg [^>]*width="([\d.]+)pt"', svg)
    sizes = re.findall(rb"font(?:-size)?: [^;\"]*?([\d.]+)px", svg)
    if not (width and sizes):
        return 0
    return math.ceil(float(width[1]) * _SMALLEST_TEXT_PX / min(map(float, sizes)))


def format_number(value: Any, digits: int = 3) -> str:
    """A value for a person to read: a few significant digits, and a dash where it is missing."""
    if not isinstance(value, float):
        return "–" if value is None or str(value) == "<NA>" else str(value)
    if math.isnan(value):
        return "–"
    return short_number(value, digits).replace("-", "−")


def data_uri(data: bytes, media_type: str) -> str:
    """An address that carries its own content."""
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def picture_uri(image: Image.Image, quality: int = 70) -> str:
    """An image as a WebP data address."""
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=quality, method=2)
    return data_uri(buffer.getvalue(), "image/webp")
