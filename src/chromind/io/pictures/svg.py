"""SVG logos, drawn into pixels so that each colour counts by the area that it covers."""

import io
import re
from os import PathLike
from pathlib import Path
from typing import Any

from chromind.color.notation import with_hex_codes
from chromind.errors import ChromindError
from chromind.io.files import decode_text

MAX_SVG_BYTES = 20_000_000

_SIDE_PX = 800
_DEEPEST_VARIABLE = 2
_IS_SVG = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*<(\?xml|!--|!doctype svg|svg).*")
_LINKED_PICTURE = re.compile(
    r"""<(?:\w+:)?(?:fe)?image\b[^>]*?href\s*=\s*["'](?!data:|#)([^"']*)""", re.I
)


def drawn(picture: Any) -> Any:
    """An SVG, given as a path or an open file, as an open PNG. Any other picture stays as it is."""
    content = _svg_in(picture)
    if content is None:
        return picture
    import resvg_py

    name = Path(picture) if isinstance(picture, str | PathLike) else Path("The SVG")
    if len(content) > MAX_SVG_BYTES:
        raise ChromindError(f"{name} is larger than {MAX_SVG_BYTES // 10**6} MB.")
    text = _with_plain_colors(decode_text(content, name), name)
    if linked := _LINKED_PICTURE.search(text):
        raise ChromindError(
            f"{name} needs the picture {linked[1][:80]}. Embed it, or export a PNG."
        )
    try:
        png = resvg_py.svg_to_bytes(
            svg_string=text,
            width=_SIDE_PX,
            height=_SIDE_PX,
            dpi=96,
            **(_any_font() if "<text" in text else {"skip_system_fonts": True}),
            shape_rendering="crisp_edges",  # blended edges would be colours of their own
        )
    except ValueError as error:
        raise ChromindError(f"{name} cannot be drawn as an SVG: {error}") from error
    return io.BytesIO(png)


def _with_plain_colors(text: str, name: Path) -> str:
    """The renderer draws black for a variable, and for any colour that is newer than CSS 3."""
    declared = dict(reversed(re.findall(r"""(--[\w-]+)\s*:\s*([^;}"'<]{1,80})""", text)))

    def value_of(found: re.Match[str]) -> str:
        if value := declared.get(found[1], found[2]):
            return value.strip()
        raise ChromindError(f"{name} takes {found[1]} from its page. Put the colour itself there.")

    for _ in range(_DEEPEST_VARIABLE):
        text = re.sub(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)", value_of, text)
    return re.sub(r"(?i)\brebeccapurple\b", "#663399", with_hex_codes(text))


def _any_font() -> dict[str, Any]:
    """Text in a font that is not installed would vanish, and its colour with it."""
    from matplotlib import get_data_path

    families = ("font_family", "serif_family", "sans_serif_family")
    file = f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf"
    return {"font_files": [file], **dict.fromkeys(families, "DejaVu Sans")}


def _svg_in(picture: Any) -> bytes | None:
    if isinstance(picture, str | PathLike) and Path(picture).is_file():
        with Path(picture).open("rb") as file:
            return _svg_in(file)
    if not hasattr(picture, "read"):
        return None
    start, head = picture.tell(), picture.read(200)
    content = head + picture.read(MAX_SVG_BYTES) if _IS_SVG.match(head) else None
    picture.seek(start)
    return content
