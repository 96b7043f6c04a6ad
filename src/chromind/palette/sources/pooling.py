"""The dominant colours of many pictures together: files, addresses or the results of a search."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from chromind.errors import ChromindError
from chromind.io.pictures import PictureSource
from chromind.io.pictures.svg import drawn
from chromind.palette.sources.extraction import (
    ColorPool,
    ColorShares,
    check_swatch_count,
    picture_colors,
)
from chromind.parallel import Progress, counter

if TYPE_CHECKING:
    from chromind.palette.sources.search import Credit

OnError = Callable[[ChromindError], None] | None


def pool_pictures(
    pictures: Sequence[PictureSource], n: int, on_error: OnError, progress: Progress
) -> tuple[ColorShares, int]:
    """The dominant colours of the pictures together, and how many could be read."""
    check_swatch_count(n)
    pool, errors = ColorPool(), []
    advance = counter(progress, "Reading pictures", len(pictures))
    for picture in pictures:
        try:
            if isinstance(picture, str) and picture.lower().startswith(("http://", "https://")):
                from chromind.palette.sources.fetching import download_picture

                picture = download_picture(picture)
            pool.add(picture_colors(drawn(picture)))
        except ChromindError as error:
            errors.append(error)
        advance(1)
    for failure in errors:
        if on_error is None or not pool.count:
            raise failure
        on_error(failure)
    return pool.dominant(n), pool.count


def pool_search(
    query: str, n: int, pictures: int, service: str, on_error: OnError, progress: Progress
) -> tuple[ColorShares, list[Credit]]:
    """The dominant colours of the pictures that a search finds, and their credits."""
    from chromind.palette.sources.search import searched_colors

    check_swatch_count(n)
    pool, credits = ColorPool(), []
    errors: list[ChromindError] = []
    for credit, colors in searched_colors(query, pictures, service, errors.append, progress):
        pool.add(colors)
        credits.append(credit)
    if errors and not credits:
        raise ChromindError(f"None of the pictures found for {query!r} could be read. {errors[0]}")
    if not credits:
        raise ChromindError(f"No pictures were found for {query!r}. Try other words.")
    for error in errors:
        if on_error:
            on_error(error)
    return pool.dominant(n), credits
