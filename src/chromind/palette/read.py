"""One palette from whatever a person names: colours, pictures, folders, addresses, a search."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chromind.color.notation import Colors, hex_codes, is_color
from chromind.errors import ChromindError
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.formats.imports import Entry, listed_colors, sheet_key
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
    """The palette of any mix of colours, palettes' files, pictures, folders and addresses.

    Colours are kept as given. Each colour and each picture counts the same.

    Parameters
    ----------
    sources
        One or many. A picture is a path, an address, a Pillow image or an array of pixels, and may
        be an SVG. A palette's file is in any of the `EXPORT_FORMATS`.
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
    entries: list[Entry] = []
    pictures: list[PictureSource] = []
    for source in _listed(sources):
        if not _is_picture(source):
            entries += [("", code, 1.0) for code in hex_codes(source)]
        elif isinstance(source, str | os.PathLike) and (listed := listed_colors(Path(source))):
            mean = np.mean([share for *_, share in listed])
            entries += [(name, code, float(share / mean)) for name, code, share in listed]
        else:
            pictures += _pictures_at(source)
    if not entries and not pictures:
        raise ChromindError("Give at least one colour, picture or address.")
    names, colors, own_shares = zip(*entries, strict=True) if entries else ((), (), ())
    if not pictures:
        roles = names if all(names) else ()
        return Palette(colors, own_shares if shares is None else shares, model=scorer, roles=roles)
    if shares is not None:
        raise ChromindError("Shares go with a list of colours; a picture has its own.")
    from chromind.palette.sources.pooling import pool_pictures

    found, read = pool_pictures(pictures, n, on_error, progress)
    amounts = [*own_shares, *found.shares * read]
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
    are_levels = (isinstance(e, Real) or (isinstance(e, str) and e.isdecimal()) for e in listed)
    return [listed] if listed and all(are_levels) else listed


def _is_picture(source: Any) -> bool:
    """A colour comes first, so a folder named `red` is written `./red`."""
    if isinstance(source, str):
        looks_like_a_path = "(" not in source and re.search(r"[/\\]|\.[a-zA-Z]{2,6}$", source)
        return bool(looks_like_a_path or (os.path.exists(source) and not is_color(source)))  # noqa: PTH110
    if isinstance(source, np.ndarray):  # with three columns, its rows are colours
        return source.ndim > 2 or source.shape[1:] not in ((), (3,))
    return isinstance(source, os.PathLike) or hasattr(source, "seek")  # files and Pillow images


def _pictures_at(source: PictureSource) -> list[PictureSource]:
    if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):  # noqa: PTH112
        return [source]
    from chromind.io.pictures import find_pictures

    # An earlier export among the pictures would add its own colours to the next reading.
    found = [*find_pictures(source).values()]
    return [path for path in found if not sheet_key(path)] or [*found]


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
