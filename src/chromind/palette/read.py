"""One palette from whatever a person names: colours, pictures, folders, addresses, a search."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from chromind.color.notation import Colors, hex_codes, is_color
from chromind.errors import ChromindError
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.palette import Palette
from chromind.parallel import Progress

if TYPE_CHECKING:
    from chromind.io.pictures import PictureSource
    from chromind.palette.sources.pooling import OnError


def read_palette(
    sources: Colors | PictureSource | Iterable[Colors | PictureSource],
    n: int = 5,
    *,
    shares: Sequence[float] | None = None,
    model: ModelSource = None,
    on_error: OnError = None,
    progress: Progress = None,
) -> Palette:
    """The palette of any mix of colours, pictures, folders of pictures and pictures' addresses.

    Colours are kept as given. Each colour and each picture counts the same.

    Parameters
    ----------
    sources
        One or many. A picture is a path, an address, a Pillow image or an array of pixels.
    n
        How many colours the pictures give between them, up to 64.
    shares
        How much there is of each colour, if there are no pictures.
    model
        A trained model or its file. The default is the built-in one.
    on_error
        If given, it is told of each picture that cannot be read, and the rest are used.
    progress
        Told the label, the work done and the total.

    Returns
    -------
    Palette
        The given colours, and then those of the pictures.

    Examples
    --------
    >>> read_palette("gold, navy", shares=[3, 1])
    Palette(['#ffd700', '#000080'], [0.75, 0.25])
    """
    scorer = load_model(model)
    colors: list[str] = []
    pictures: list[PictureSource] = []
    for source in _listed(sources):
        if _is_picture(source):
            pictures += _pictures_at(source)
        else:
            colors += hex_codes(source)
    if not pictures:
        if not colors:
            raise ChromindError("Give at least one colour, picture or address.")
        return Palette(colors, shares, model=scorer)
    if shares is not None:
        raise ChromindError("Shares go with a list of colours; a picture has its own.")
    from chromind.palette.sources.pooling import pool_pictures

    found, read = pool_pictures(pictures, n, on_error, progress)
    amounts = [*[1] * len(colors), *found.shares * read]
    return Palette([*colors, *found.levels], amounts, model=scorer)


def split_colors(text: str) -> tuple[str, ...]:
    """Hex codes for one colour or for a pasted list.

    Parameters
    ----------
    text
        Such as `#264653, #2a9d8f` or `255,0,0`.

    Returns
    -------
    tuple of str
        The codes, in order.
    """
    return hex_codes(text)


def _listed(sources: Any) -> list[Any]:
    is_many = np.iterable(sources) and not isinstance(sources, str | dict)
    if not is_many or _is_picture(sources) or hasattr(sources, "columns"):
        return [sources]
    listed = list(sources)
    return [listed] if listed and all(isinstance(each, Real) for each in listed) else listed


def _is_picture(source: Any) -> bool:
    """A colour comes first, so a folder named `red` is written `./red`."""
    if isinstance(source, str):
        looks_like_a_path = "(" not in source and re.search(r"[/\\]|\.[a-zA-Z]{3,4}$", source)
        return not is_color(source) and bool(looks_like_a_path or os.path.exists(source))  # noqa: PTH110
    if isinstance(source, np.ndarray):  # with three columns, its rows are colours
        return source.ndim > 2 or source.shape[1:] not in ((), (3,))
    return isinstance(source, os.PathLike) or hasattr(source, "seek")  # files and Pillow images


def _pictures_at(source: PictureSource) -> list[PictureSource]:
    if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):  # noqa: PTH112
        return [source]
    from chromind.io.pictures import find_pictures

    return [*find_pictures(source).values()]


def search_palette(
    query: str,
    n: int = 5,
    *,
    pictures: int = 20,
    service: str = "openverse",
    model: ModelSource = None,
    on_error: OnError = None,
    progress: Progress = None,
) -> Palette:
    """The dominant colours of the pictures that a search finds, with their credits.

    Parameters
    ----------
    query
        What to search for.
    n
        How many colours, up to 64.
    pictures
        How many pictures to read, up to 240.
    service
        `openverse` or `commons`.
    model
        A trained model or its file. The default is the built-in one.
    on_error
        Told of each picture that cannot be fetched. Dead links are common, so they are passed over.
    progress
        Told the label, the work done and the total.

    Returns
    -------
    Palette
        Its `credits` name the pictures.
    """
    from chromind.palette.sources.pooling import pool_search

    scorer = load_model(model)
    found, credits = pool_search(query, n, pictures, service, on_error, progress)
    return Palette(*found, model=scorer, credits=credits)
