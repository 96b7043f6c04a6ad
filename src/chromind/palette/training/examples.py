"""EmotaPal's pipeline on the user's own pictures, searches or ratings."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np
import pandas as pd

from chromind.color import srgb_to_lab
from chromind.errors import ChromindError, abridged, blaming, unknown
from chromind.io.files import PathLike
from chromind.io.pictures import find_pictures
from chromind.options import Names, as_list, checked
from chromind.palette.emotion.vocabulary import plain_word
from chromind.palette.sources.extraction import ColorShares, dominant_colors, picture_colors
from chromind.palette.sources.pooling import OnError
from chromind.palette.training.fitting import Training, fit_neighbors, fit_ratings
from chromind.parallel import Progress, run_each
from chromind.tables import (
    TableOptions,
    TableSource,
    column_among,
    find_column,
    numbers_in,
    read_table,
    refuse_unlike_rows,
)
from chromind.tables.colors import COLOR_COLUMNS, column_colors

Seed = np.random.Generator | int | None
Scale = Annotated[tuple[float, float], "the lowest and highest"] | None


@checked
def train_model(
    source: TableSource,
    *,
    scale: Scale = None,
    pool: Names | None = None,
    jobs: int | None = None,
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
    **reading: Unpack[TableOptions],
) -> Training:
    """Fit a model to a folder of pictures or to a table.

    Parameters
    ----------
    source
        A folder with a folder of pictures for each word, or a table.
    scale, pool, **reading
        For a table, as in `train_from_table`.
    jobs, on_error, progress
        For a folder, as in `train_from_folder`.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    Training
        The model, and its score against chance.
    """
    if not (isinstance(source, str | os.PathLike) and Path(source).is_dir()):
        return train_from_table(source, scale=scale, pool=pool, rng=rng, **reading)
    for name, value in {"scale": scale, "pool": pool, **reading}.items():
        if value is not None:
            raise ChromindError(f"`{name}=` does not apply to a folder of pictures.")
    return train_from_folder(source, jobs=jobs, rng=rng, on_error=on_error, progress=progress)


@checked
def train_from_folder(
    folder: PathLike,
    *,
    jobs: int | None = None,
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
) -> Training:
    """Fit the nearest-neighbour classifier to a folder that has a folder of pictures for each word.

    Parameters
    ----------
    folder
        It holds folders such as `calm` and `angry`.
    jobs
        How many cores to use. The default is all.
    rng
        A seed or a NumPy generator.
    on_error
        If given, it is told of each picture that cannot be used, and the rest are used.
    progress
        Told the label, the work done and the total.

    Returns
    -------
    Training
        The model, and its score against chance.
    """
    pictures = find_pictures(folder)
    if not any("/" in name for name in pictures):
        raise ChromindError(f"{folder}: put the pictures in a folder for each word, such as calm/.")

    def color_of(name: str) -> np.ndarray | ChromindError:
        if "/" not in name:
            return ChromindError(f"{pictures[name]}: it is in no word's folder.")
        try:
            return _dominant(picture_colors(pictures[name]))
        except ChromindError as error:
            return error

    words, colors = [], []
    results = run_each(
        color_of, [*pictures], jobs=jobs, progress=progress, label="Reading pictures"
    )
    for name, result in zip(pictures, results, strict=True):
        if isinstance(result, np.ndarray):
            words.append(plain_word(name.partition("/")[0]))
            colors.append(result)
        elif on_error:
            on_error(result)
        else:
            raise result
    return fit_neighbors(np.array(colors), words, f"{len(words):,} pictures", rng)


@checked
def train_from_searches(
    words: Names,
    *,
    pictures: int = 40,
    service: str = "openverse",
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
) -> Training:
    """Fit the classifier to the pictures that a search finds for each word.

    Answers are cached, so a run that a rate limit stops carries on when it is repeated.

    Parameters
    ----------
    words
        The words to search for.
    pictures
        How many pictures for each word, up to 240.
    service
        `openverse` or `commons`.
    rng
        A seed or a NumPy generator.
    on_error
        Told of each picture that cannot be fetched, which is passed over.
    progress
        Told the label, the work done and the total.

    Returns
    -------
    Training
        The model, and its score against chance.
    """
    from chromind.palette.sources.search import searched_colors

    tell = on_error or (lambda error: None)
    labels, colors, credits = [], [], []
    for word in dict.fromkeys(map(plain_word, as_list(words))):
        for credit, found in searched_colors(word, pictures, service, tell, progress):
            labels.append(word)
            colors.append(_dominant(found))
            credits.append((word, credit))
        if word not in labels[-1:]:
            tell(ChromindError(f"No pictures were found for {word!r}, so it is left out."))
    about = f"{len(labels):,} pictures from {service}"
    return replace(fit_neighbors(np.array(colors), labels, about, rng), credits=tuple(credits))


def _dominant(colors: ColorShares) -> np.ndarray:
    """The largest of five swatches, in CIELAB. One swatch alone would be a muddy average."""
    return srgb_to_lab(dominant_colors(colors, 5).levels[0] / 255)


@checked
def train_from_table(
    table: TableSource,
    *,
    scale: Scale = None,
    pool: Names | None = None,
    rng: Seed = 0,
    **reading: Unpack[TableOptions],
) -> Training:
    """Fit a model to ratings of colours on words, or to examples of each word.

    Parameters
    ----------
    table
        The columns `color` (or `r`, `g`, `b`), `word` and `rating`. Several ratings of a colour
        are averaged. Without `rating`, the rows are examples for the classifier.
    scale
        The lowest and highest possible rating. The default is 0 to 1 if all lie there, and
        otherwise the lowest and highest given.
    pool
        Columns, such as `task`, whose rows are to be averaged although they may differ in kind.
    rng
        A seed or a NumPy generator.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    Training
        The model, and its score against chance.

    Examples
    --------
    >>> colors = ["black", "#333", "#666", "#999", "#ccc", "white"]
    >>> train_from_table({"color": colors, "word": "light", "rating": range(6)}).score > 0.9
    True
    """
    rows = read_table(table, require="word", text=[*COLOR_COLUMNS, "word"], **reading)
    with blaming(table):
        return _from_rows(rows, scale, [find_column(rows, name) for name in as_list(pool)], rng)


def _from_rows(rows: pd.DataFrame, scale: Scale, pool: list[str], rng: Seed) -> Training:
    columns, srgb = _colors_in(rows)
    words = rows["word"].map(plain_word, na_action="ignore")
    if (blank := np.isnan(srgb).any(axis=1) | words.isna().to_numpy()).any():
        raise ChromindError(f"Data row {blank.argmax() + 1:,} lacks its colour or its word.")
    lab, rest = srgb_to_lab(srgb), rows.drop(columns=[*columns, "word"])
    if rating := column_among(rows, ["rating", "ratings"]):
        ratings = _from_0_to_1(numbers_in(rows, rating), scale)
        rated = ~np.isnan(ratings)
        # As numbers, so that two spellings of a colour are one.
        keyed = rest.assign(color=np.rint(255 * srgb) @ [256**2, 256, 1], word=words)
        refuse_unlike_rows(keyed[rated], ["color", "word"], known=rating, pool=pool)
        return fit_ratings(lab[rated], words[rated].tolist(), ratings[rated], rng)
    # Ratings under another name must not be taken for examples.
    if others := [name for name in rest if name not in pool and rest[name].nunique() > 1]:
        raise ChromindError(
            f"The table has no column named rating, but it has {abridged(others)}. Name the "
            "ratings' column rating. If each row is an example of its word, give "
            f"`pool={others!r}`."
        )
    return fit_neighbors(lab, words.tolist(), f"{len(rows):,} examples", rng)


def _colors_in(rows: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The columns that give the colours, and each row's sRGB."""
    channels = [name for channel in "rgb" if (name := column_among(rows, [channel]))]
    color = column_among(rows, COLOR_COLUMNS)
    if len(channels) < 3:
        if not color:
            raise unknown("column", "color", map(str, rows.columns))
        return [color], column_colors(rows[color])
    srgb = np.column_stack([numbers_in(rows, name, check_codes=False) for name in channels]) / 255
    if color:
        levels, srgb = srgb, column_colors(rows[color])
        if not any(np.allclose(srgb, levels * top, atol=0.01, equal_nan=True) for top in (1, 255)):
            raise ChromindError(f"{color!r} and r, g, b give different colours. Remove one.")
        return [color, *channels], srgb
    if not 1 / 255 < np.nanmax(srgb, initial=0) <= 1 or (srgb < 0).any():
        raise ChromindError("The columns r, g and b must run from 0 to 255.")
    return channels, srgb


def _from_0_to_1(ratings: np.ndarray, scale: Scale) -> np.ndarray:
    given = ratings[~np.isnan(ratings)]
    if not len(given) or given.min() == given.max():
        raise ChromindError("The ratings are all empty or all the same, so nothing can be learnt.")
    least, most = given.min(), given.max()
    low, high = scale or ((0, 1) if least >= 0 and most <= 1 else (least, most))
    if not (low <= least and most <= high and np.isfinite(high - low)):
        raise ChromindError(
            f"The ratings run from {least:g} to {most:g}, outside the scale {low:g} to {high:g}."
        )
    return (ratings - low) / (high - low)
