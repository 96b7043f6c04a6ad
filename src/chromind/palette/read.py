"""One palette from whatever a person names: colours, pictures, folders, addresses, a search."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chromind.color import parse_color
from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.palette import Color, Palette, hex_codes
from chromind.parallel import progress

if TYPE_CHECKING:
    from chromind.palette.sources.extraction import Swatches

OnError = Callable[[ChromindError], None]


def read_palette(
    sources: str | PathLike | Iterable[Color | PathLike],
    n: int = 5,
    *,
    shares: Sequence[float] | None = None,
    model: ModelSource = None,
    on_error: OnError | None = None,
) -> Palette:
    """The palette of any mix of colours, pictures, folders of pictures and pictures' addresses.

    Colours are kept as given. Pictures are pooled and give `n` colours between them. Each colour
    and each picture counts the same, unless `shares` weighs a list of colours. If `on_error` is
    given, it is told of each picture that cannot be read, and the rest are used.
    """
    scorer = load_model(model)
    colors: list[str] = []
    pictures: list[PathLike] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_picture(source)):
            pictures += _pictures_at(source)
        else:
            colors += split_colors(source) if isinstance(source, str) else hex_codes([source])
    if not pictures:
        if not colors:
            raise ChromindError("Give at least one colour, picture or address.")
        return Palette(colors, shares, model=scorer)
    if shares is not None:
        raise ChromindError("Shares go with a list of colours; a picture has its own.")
    found, read = _pooled_pictures(pictures, n, on_error)
    amounts = [*[1] * len(colors), *found.shares * read]
    return Palette([*colors, *found.levels], amounts, model=scorer)


def split_colors(text: str) -> tuple[str, ...]:
    """Hex codes for one colour or for a pasted list, such as `#264653, #2a9d8f` or `255,0,0`."""
    if triple := re.fullmatch(r"\(?\s*(\d{1,3})\s*,\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\)?", text):
        return hex_codes([tuple(map(int, triple.groups()))])
    if re.fullmatch(r"[0-9a-fA-F]{6}(-[0-9a-fA-F]{6})+", text):  # as in palette sites' links
        return hex_codes(text.split("-"))
    colors: list[str] = []
    for part in re.findall(r"(?:\([^()]*\)|[^,;\n])+", text):
        colors += [part] if _is_color(part) or "(" in part else part.split()
    return hex_codes(colors)


def _is_color(text: str) -> bool:
    try:
        parse_color(text)
    except ChromindError:
        return False
    return True


def _is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def _is_picture(text: str) -> bool:
    """A colour comes first, so a folder named `red` is written `./red`."""
    looks_like_a_path = "(" not in text and re.search(r"[/\\]|\.[a-zA-Z]{3,4}$", text)
    return not _is_color(text) and bool(looks_like_a_path or os.path.exists(text))  # noqa: PTH110


def _pictures_at(source: PathLike) -> list[PathLike]:
    if _is_url(source) or not Path(source).is_dir():
        return [source]
    from chromind.io.pictures import find_pictures

    return [*find_pictures(source).values()]


def _pooled_pictures(
    pictures: Sequence[PathLike], n: int, on_error: OnError | None
) -> tuple[Swatches, int]:
    """The dominant colours of the pictures together, and how many could be read."""
    from chromind.palette.sources.extraction import ColorPool, check_swatch_count, picture_colors

    check_swatch_count(n)
    pool, errors = ColorPool(), []
    with progress("Reading pictures", len(pictures)) as advance:
        for picture in pictures:
            try:
                if _is_url(picture):
                    from chromind.palette.sources.fetching import download_picture

                    pool.add(picture_colors(download_picture(str(picture))))
                else:
                    pool.add(picture_colors(picture))
            except ChromindError as error:
                errors.append(error)
            advance(1)
    for failure in errors:
        if on_error is None or not pool.count:
            raise failure
        on_error(failure)
    return pool.dominant(n), pool.count


def search_palette(
    query: str,
    n: int = 5,
    *,
    pictures: int = 20,
    service: str = "openverse",
    model: ModelSource = None,
    on_error: OnError | None = None,
) -> Palette:
    """The dominant colours of the pictures that a search finds, with their credits.

    Dead links are common, so a picture that cannot be had is passed over; `on_error` is told.
    """
    from chromind.palette.sources.extraction import ColorPool, check_swatch_count
    from chromind.palette.sources.search import searched_colors

    check_swatch_count(n)
    scorer = load_model(model)
    pool, credits = ColorPool(), []
    errors: list[ChromindError] = []
    for credit, colors in searched_colors(query, pictures, service, errors.append):
        pool.add(colors)
        credits.append(credit)
    if errors and not credits:
        raise ChromindError(f"None of the pictures found for {query!r} could be read. {errors[0]}")
    if not credits:
        raise ChromindError(f"No pictures were found for {query!r}. Try other words.")
    for error in errors:
        if on_error:
            on_error(error)
    return Palette(*pool.dominant(n), model=scorer, credits=credits)
