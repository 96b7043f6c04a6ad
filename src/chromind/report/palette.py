"""Pages for palettes: a reading, designs, a check, variations, themes, charts, a trained model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from chromind.color import ink_on
from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.palette import (
    ChartPalette,
    Palette,
    PaletteCheck,
    Theme,
    as_palette,
    as_palettes,
    contrast_pairs,
    deficiency_views,
)
from chromind.report.page import write_page

if TYPE_CHECKING:
    from chromind.palette import Training

_MOST_PAIRS = 12


def palette_report(palette: Palette, path: PathLike) -> None:
    """What a palette says, and how it can be used.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.
    path
        The HTML file to write.

    Returns
    -------
    None
        The page is self-contained.
    """
    pairs, views = contrast_pairs(palette), deficiency_views(palette)
    _write(path, "reading", palette=as_palette(palette), pairs=pairs, views=views)


def palette_design_report(checks: Sequence[PaletteCheck], path: PathLike) -> None:
    """Designed palettes, each checked against its brief and shown in use.

    Parameters
    ----------
    checks
        The result of `check_palette` for each design.
    path
        The HTML file to write.

    Returns
    -------
    None
        The page is self-contained.
    """
    listed = checks if isinstance(checks, Sequence) else [checks]
    if not listed or not all(isinstance(check, PaletteCheck) for check in listed):
        raise ChromindError("`checks=` takes the result of `check_palette` for each design.")
    _write(path, "design", checks=listed)


@checked
def palette_check_report(check: PaletteCheck, path: PathLike) -> None:
    """How well a palette fits its words, with contrast and colour-vision previews.

    Parameters
    ----------
    check
        The result of `check_palette`.
    path
        The HTML file to write.

    Returns
    -------
    None
        The page is self-contained.
    """
    _write(path, "check", check=check, weakest=check.weakest)


def palette_variations_report(palette: Palette, others: Sequence[Palette], path: PathLike) -> None:
    """A palette above its variations, all scored on the words that set it apart.

    Parameters
    ----------
    palette
        A `Palette`, or a list of colours.
    others
        Its variations.
    path
        The HTML file to write.

    Returns
    -------
    None
        The page is self-contained.
    """
    palette, others = as_palette(palette), as_palettes(others)
    words = [emotion.word for emotion in palette.impressions[:4]]
    _write(path, "variations", palette=palette, others=others, words=words)


@checked
def palette_theme_report(theme: Theme, path: PathLike) -> None:
    """A theme in use, in the light and in the dark, with its scales and contrasts.

    Parameters
    ----------
    theme
        The result of `make_theme`.
    path
        The HTML file to write.
    """
    _write(path, "theme", theme=theme, pairs=theme.pairs)


@checked
def palette_chart_report(chart: ChartPalette, path: PathLike) -> None:
    """A chart palette as everyone sees it.

    Parameters
    ----------
    chart
        The result of `chart_palette`.
    path
        The HTML file to write.
    """
    _write(
        path, "chart", chart=chart, gap=chart.least_difference, views=deficiency_views(chart.hex)
    )


@checked
def palette_training_report(training: Training, path: PathLike) -> None:
    """A trained model's score against chance, and the colours that it gives each word.

    Parameters
    ----------
    training
        The result of `train_model` or its like.
    path
        The HTML file to write.

    Returns
    -------
    None
        The page is self-contained.
    """
    _write(path, "training", training=training, best=training.best_colors())


def _write(path: PathLike, kind: str, **context: Any) -> None:
    write_page(path, f"palette_{kind}.html", ink_on=ink_on, most_pairs=_MOST_PAIRS, **context)
