"""EmotaPal's pipeline on the user's own pictures, searches or ratings."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.color import srgb_to_lab
from chromind.errors import ChromindError, abridged, blaming, unknown
from chromind.io.files import PathLike
from chromind.io.pictures import find_pictures
from chromind.palette.emotion.vocabulary import plain_word
from chromind.palette.scoring import COLOR_COLUMNS, column_colors
from chromind.palette.sources.extraction import ColorShares, dominant_colors, picture_colors
from chromind.palette.sources.pooling import OnError
from chromind.palette.training.fitting import Training, fit_neighbors, fit_ratings
from chromind.parallel import Progress, run_each
from chromind.tables import TableSource, numbers_in, read_table
from chromind.tables.columns import column_among

Seed = np.random.Generator | int | None


def train_model(
    source: TableSource,
    *,
    scale: tuple[float, float] | None = None,
    jobs: int | None = None,
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
) -> Training:
    """`train_from_folder` for a folder, and otherwise `train_from_table`."""
    if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
        return train_from_folder(source, jobs=jobs, rng=rng, on_error=on_error, progress=progress)
    return train_from_table(source, scale=scale, rng=rng)


def train_from_folder(
    folder: PathLike,
    *,
    jobs: int | None = None,
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
) -> Training:
    """Fit the nearest-neighbour classifier to a folder that has a folder of pictures for each word.

    If `on_error` is given, it is told of each picture that cannot be used, and the rest are used.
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


def train_from_searches(
    words: Iterable[str],
    *,
    pictures: int = 40,
    service: str = "openverse",
    rng: Seed = 0,
    on_error: OnError = None,
    progress: Progress = None,
) -> Training:
    """Fit the classifier to the pictures that a search finds for each word.

    Answers are cached, so a run that a rate limit stops carries on when it is repeated.
    """
    from chromind.palette.sources.search import searched_colors

    tell = on_error or (lambda error: None)
    labels, colors, credits = [], [], []
    for word in dict.fromkeys(map(plain_word, [words] if isinstance(words, str) else words)):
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


def train_from_table(
    table: TableSource, *, scale: tuple[float, float] | None = None, rng: Seed = 0
) -> Training:
    """Fit a model to a table with the columns `color`, `word` and `rating`.

    Several ratings of a colour are averaged. `scale` gives the lowest and highest possible rating;
    the default is 0 to 1 if all lie there, and otherwise the lowest and highest given. With no
    other column than `word` and the colour (or `r`, `g`, `b`), the rows are examples for the
    classifier.
    """
    rows = read_table(table, require=["word"], text=[*COLOR_COLUMNS, "word"])
    with blaming(table):
        return _from_rows(rows, scale, rng)


def _from_rows(rows: pd.DataFrame, scale: tuple[float, float] | None, rng: Seed) -> Training:
    channels = [name for channel in "rgb" if (name := column_among(rows, [channel]))]
    if color := column_among(rows, COLOR_COLUMNS):
        channels, srgb = [color], column_colors(rows[color])
    elif len(channels) == 3:
        srgb = np.column_stack([numbers_in(rows, name) for name in channels]) / 255
        if not 1 / 255 < np.nanmax(srgb, initial=0) <= 1 or (srgb < 0).any():
            raise ChromindError("The columns r, g and b must run from 0 to 255.")
    else:
        raise unknown("column", "color", rows.columns)
    words = rows["word"].map(plain_word, na_action="ignore")
    if (blank := np.isnan(srgb).any(axis=1) | words.isna().to_numpy()).any():
        raise ChromindError(f"Data row {blank.argmax() + 1:,} lacks its colour or its word.")
    if rating := column_among(rows, ["rating", "ratings"]):
        ratings = _from_0_to_1(numbers_in(rows, rating), scale)
        rated = ~np.isnan(ratings)
        return fit_ratings(srgb_to_lab(srgb[rated]), words[rated].tolist(), ratings[rated], rng)
    # Ratings under another name must not be taken for examples.
    if others := [name for name in rows.columns if name not in ("word", *channels)]:
        raise ChromindError(
            f"The table has no column named rating, but it has {abridged(others)}. Name the "
            "ratings' column rating, or keep only the colour and the word if rows are examples."
        )
    return fit_neighbors(srgb_to_lab(srgb), words.tolist(), f"{len(rows):,} examples", rng)


def _from_0_to_1(ratings: np.ndarray, scale: tuple[float, float] | None) -> np.ndarray:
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
