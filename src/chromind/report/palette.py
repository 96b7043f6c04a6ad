"""Pages for palettes: a reading, designs, a check, variations, and a trained model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chromind.color import ink_on, lab_to_srgb
from chromind.io.files import PathLike
from chromind.palette import Palette, PaletteCheck, contrast_pairs, deficiency_views
from chromind.palette.emotion.models import reference_colors
from chromind.palette.palette import hex_codes
from chromind.report.page import write_page

if TYPE_CHECKING:
    from chromind.palette import Training

_MOST_PAIRS = 12
_BEST_COLORS = 10


def palette_report(palette: Palette, path: PathLike) -> None:
    """What a palette says, and how it can be used."""
    pairs, views = contrast_pairs(palette), deficiency_views(palette)
    _write(path, "reading", palette=palette, pairs=pairs, views=views)


def palette_design_report(checks: Sequence[PaletteCheck], path: PathLike) -> None:
    """Designed palettes, each checked against its brief and shown in use."""
    _write(path, "design", checks=checks)


def palette_check_report(check: PaletteCheck, path: PathLike) -> None:
    """How well a palette fits its words, with contrast and colour-vision previews."""
    _write(path, "check", check=check)


def palette_variations_report(palette: Palette, others: Sequence[Palette], path: PathLike) -> None:
    """A palette above its variations, all scored on its strongest feelings."""
    words = [emotion.word for emotion in palette.emotions[:4]]
    _write(path, "variations", palette=palette, others=others, words=words)


def palette_training_report(training: Training, path: PathLike) -> None:
    """A trained model's score against chance, and the colours that it gives each word."""
    lab = reference_colors()
    # Near-greys repeat at every hue, and would fill a strip with one colour.
    lab = lab[np.unique(np.rint(lab / 9), axis=0, return_index=True)[1]]
    words = [*training.model.words]
    scores = training.model.score(lab, words)
    best = {}
    for word, column in zip(words, scores.T, strict=True):
        top = np.argsort(-column, kind="stable")[:_BEST_COLORS]
        best[word] = hex_codes(lab_to_srgb(lab[top[column[top] > 0]]))
    _write(path, "training", training=training, best=best)


def _write(path: PathLike, kind: str, **context: Any) -> None:
    write_page(path, f"palette_{kind}.html", ink_on=ink_on, most_pairs=_MOST_PAIRS, **context)
