"""The Palettes page: read, design, vary, check and export."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from chromind.color import ink_on
from chromind.errors import ChromindError
from chromind.palette import (
    EXPORT_FORMATS,
    Palette,
    check_palette,
    contrast_pairs,
    deficiency_views,
    design_palettes,
    load_model,
    split_colors,
    vary_palette,
)
from chromind.tables import plain_data
from chromind.web.lab.messages import MAX_COLORS, Colors, RequestBody, Seed, attachment

_OFFERED = 6


class PaletteBody(RequestBody):
    """A palette as a page holds it."""

    colors: Colors
    shares: list[float] | None = None
    roles: list[str] = Field(default_factory=list)

    def palette(self) -> Palette:
        return Palette(self.colors, self.shares, roles=self.roles)


class TextBody(RequestBody):
    text: str


class ReadRequest(PaletteBody):
    words: str = ""
    avoid: str = ""


class DesignRequest(RequestBody):
    words: str
    avoid: str = ""
    n: int = 5
    lock: Colors = Field(default_factory=list)
    contrast: Literal["AA", "AAA"] | None = None
    cvd_safe: bool = False
    seed: Seed = 0


class VaryRequest(PaletteBody):
    lock: Colors = Field(default_factory=list)
    amount: float = 9
    seed: Seed = 0


class ExportRequest(PaletteBody):
    format: Annotated[str, Field(max_length=20)]


def palette_body(palette: Palette) -> dict[str, Any]:
    return {"colors": palette.hex, "shares": palette.shares, "roles": palette.roles}


def palette_routes() -> APIRouter:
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
        if body.words.strip():
            reading = check_palette(palette, body.words, avoid=body.avoid).to_dict()
        else:
            usable = {
                "contrast": contrast_pairs(palette),
                "deficiencies": deficiency_views(palette),
            }
            reading = palette.to_dict() | usable
        return plain_data(reading | {"inks": [ink_on(code) for code in palette]})

    @router.post("/design")
    def design(brief: DesignRequest) -> list[dict[str, Any]]:
        options = brief.model_dump(exclude={"seed"})
        return [*map(palette_body, design_palettes(**options, count=_OFFERED, rng=brief.seed))]

    @router.post("/vary")
    def vary(body: VaryRequest) -> list[dict[str, Any]]:
        variations = vary_palette(
            body.palette(), _OFFERED - 1, amount=body.amount, lock=body.lock, rng=body.seed
        )
        return [*map(palette_body, variations)]

    @router.post("/export")
    def export(body: ExportRequest) -> Response:
        content = body.palette().export(body.format)  # which refuses an unknown format
        return attachment(content, f"palette.{EXPORT_FORMATS[body.format][0].lstrip('.')}")

    return router
