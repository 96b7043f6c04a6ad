"""The page Find my favourite. It sends all its choices each time, so the server keeps nothing."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import Field

from chromind import evolve
from chromind.palette import design_palettes
from chromind.web.lab.messages import RequestBody, Seed

_PER_SCREEN, _MOST_SCREENS = 6, 24
_DESIGN_ROUNDS = 2  # of twelve palettes each


class Choice(RequestBody):
    designs: Annotated[list[dict[str, float | str]], Field(max_length=_PER_SCREEN)]
    choice: int


class SearchRequest(RequestBody):
    kind: Literal["palette", "composition"]
    words: str = ""
    seed: Seed = 0
    screens: Annotated[int, Field(le=_MOST_SCREENS)] = 8
    choices: Annotated[list[Choice], Field(max_length=_MOST_SCREENS)] = Field(default_factory=list)


@lru_cache(maxsize=8)
def _space(kind: str, words: str) -> evolve.Space:
    if kind == "composition":
        return evolve.composition_space()
    if not words:
        return evolve.palette_space()
    rounds = (design_palettes(words, count=12, rng=seed) for seed in range(_DESIGN_ROUNDS))
    return evolve.palette_space([palette.hex for designed in rounds for palette in designed])


def favorite_routes() -> APIRouter:
    router = APIRouter(prefix="/favorite")

    @router.post("")
    def step(body: SearchRequest) -> dict[str, Any]:
        """The next screen or, after the last, the favourite."""
        space = _space(body.kind, body.words.strip())
        search = evolve.BayesianSearch(
            space, screens=body.screens, per_screen=_PER_SCREEN, rng=body.seed
        )
        for made in body.choices:
            search.add(evolve.Trial(tuple(made.designs)).answered(choice=made.choice))

        def shown(design: evolve.Design) -> dict[str, Any]:
            colors = evolve.palette_colors(design) if body.kind == "palette" else None
            return {"design": design, "svg": space.svg(design), "colors": colors}

        if not search.done:
            return {"options": [shown(design) for design in search.ask().designs]}
        found = search.estimate()
        return {
            "favorite": shown(found.design),
            "confidence": found.confidence,
            "designs": space.size,
            "most_screens": _MOST_SCREENS,
        }

    return router
