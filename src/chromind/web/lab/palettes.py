"""The Palettes page: read, design, vary, check and export."""

import mimetypes
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from chromind.color import hex_codes, ink_on
from chromind.errors import ChromindError
from chromind.palette import (
    EXPORT_FORMATS,
    ChartPalette,
    Palette,
    Requirements,
    Theme,
    chart_palette,
    check_palette,
    contrast_pairs,
    deficiency_views,
    design_palettes,
    load_model,
    make_theme,
    read_brief,
    read_palette,
    split_colors,
    vary_palette,
)
from chromind.palette.design.legibility import parse_contrast
from chromind.tables import plain_data
from chromind.web.lab.messages import (
    MAX_COLORS,
    Colors,
    RequestBody,
    Seed,
    attachment,
    page_message,
)
from chromind.web.lab.sources import find_source
from chromind.web.lab.state import Lab

ColorCount = Annotated[int, Query(ge=1, le=MAX_COLORS)]

_OFFERED = 6
_SHOWN_OF_CHECK = ("brief", "words", "fit", "verdict", "weakest")


class Options(RequestBody):
    """What a design must meet, and what its variations and swaps then keep."""

    lock: Colors = Field(default_factory=list)
    contrast: Literal["AA", "AAA"] | None = None
    cvd_safe: bool = False


class PaletteBody(Options):
    """A palette as a page holds it."""

    colors: Colors
    shares: list[float] | None = None
    roles: list[str] = Field(default_factory=list)

    def palette(self) -> Palette:
        ratio = parse_contrast(self.contrast or 1)
        required = Requirements(hex_codes(self.lock), ratio, self.cvd_safe)
        return Palette(self.colors, self.shares, roles=self.roles, requirements=required)


class TextBody(RequestBody):
    text: str


class ReadRequest(PaletteBody):
    words: str = ""
    avoid: str = ""


class BriefBody(RequestBody):
    words: str
    avoid: str = ""


class DesignRequest(Options, BriefBody):
    n: int = 5
    seed: Seed = 0


class VaryRequest(PaletteBody):
    amount: float = 9
    seed: Seed = 0


class ProductRequest(PaletteBody):
    """What to make of a palette. `steps` and `background` are a chart's."""

    product: Literal["palette", "theme", "categorical", "sequential", "diverging"] = "palette"
    steps: int | None = None
    background: str = "white"

    def make(self) -> Palette | Theme | ChartPalette:
        if self.product == "palette":
            return self.palette()
        if self.product == "theme":
            return make_theme(self.palette())
        return chart_palette(self.palette(), self.product, self.steps, background=self.background)


class ExportRequest(ProductRequest):
    format: Annotated[str, Field(max_length=20)]


def file_palette(file: Path, n: int) -> dict[str, Any]:
    """The `n` main colours of a picture or a logo, or all those in a palette's file."""
    palette = read_palette(file, n)
    if len(palette) > MAX_COLORS:
        raise ChromindError(f"{file} has {len(palette)} colours. The lab shows up to {MAX_COLORS}.")
    return palette_body(palette)


def palette_body(palette: Palette) -> dict[str, Any]:
    return {"colors": palette.hex, "shares": palette.shares, "roles": palette.roles}


def _reading(palette: Palette) -> dict[str, Any]:
    """The part of `to_dict` that the page shows. The whole would double the wait at each click."""
    swatches = zip_longest(palette.hex, palette.shares, palette.names, palette.roles)
    keys = ("hex", "share", "name", "role")
    return {
        "colors": [dict(zip(keys, swatch, strict=True)) for swatch in swatches],
        "inks": [ink_on(code) for code in palette],
        "emotions": palette.emotions,
        "impressions": palette.impressions,
        "contrast": contrast_pairs(palette),
        "deficiencies": deficiency_views(palette),
    }


def palette_routes(lab: Lab) -> APIRouter:
    router = APIRouter(prefix="/palettes")

    @router.get("/words")
    def words() -> list[str]:
        return sorted(load_model().words)

    @router.post("/parse")
    def parse(body: TextBody) -> dict[str, Any]:
        # Not `read_palette`, which would open a path or fetch an address.
        colors = split_colors(body.text)
        if not 1 <= len(colors) <= MAX_COLORS:
            raise ChromindError(f"Give 1 to {MAX_COLORS} colours, not {len(colors)}.")
        return palette_body(Palette(colors))

    @router.post("/read")
    def read(body: ReadRequest) -> dict[str, Any]:
        palette = body.palette()
        reading = _reading(palette)
        try:
            if body.words.strip():
                check = check_palette(palette, body.words, avoid=body.avoid)
                reading |= {name: getattr(check, name) for name in _SHOWN_OF_CHECK}
        except ChromindError as error:  # the rest of the reading stands without the words
            reading["refusal"] = page_message(error)
        return plain_data(reading)

    @router.post("/brief")
    def brief(body: BriefBody) -> dict[str, Any]:
        return asdict(read_brief(body.words, avoid=body.avoid))

    @router.get("/sources/{key}")
    def source(key: str) -> Response:
        path = find_source(lab.workspace, key)
        kind = mimetypes.guess_type(path)[0] or ""
        # An SVG may hold scripts. As an attachment it can be drawn, but not opened as a page.
        return attachment(path.read_bytes(), path.name, kind if kind.startswith("image/") else None)

    @router.get("/sources/{key}/palette")
    def extract(key: str, n: ColorCount = 5) -> dict[str, Any]:
        return file_palette(find_source(lab.workspace, key), n)

    @router.post("/make")
    def make(body: ProductRequest) -> dict[str, Any]:
        return plain_data(body.make().to_dict())

    @router.post("/design")
    def design(brief: DesignRequest) -> list[dict[str, Any]]:
        options = brief.model_dump(exclude={"seed"})
        return [*map(palette_body, design_palettes(**options, count=_OFFERED, rng=brief.seed))]

    @router.post("/vary")
    def vary(body: VaryRequest) -> list[dict[str, Any]]:
        variations = vary_palette(body.palette(), _OFFERED - 1, amount=body.amount, rng=body.seed)
        return [*map(palette_body, variations)]

    @router.post("/export")
    def export(body: ExportRequest) -> Response:
        content = body.make().export(body.format)  # which refuses an unknown format
        return attachment(content, f"{body.product}.{EXPORT_FORMATS[body.format][0].lstrip('.')}")

    return router
