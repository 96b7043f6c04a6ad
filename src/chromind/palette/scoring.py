"""Tables of scores and of words."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from chromind.color import hex_codes, srgb_to_lab
from chromind.color.notation import Colors
from chromind.errors import ChromindError, blaming
from chromind.options import checked
from chromind.palette.design.phrases import Words
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.models import RATED
from chromind.palette.emotion.vocabulary import entries
from chromind.palette.palette import as_palettes

if TYPE_CHECKING:
    import pandas as pd

    from chromind.tables import TableOptions, TableSource


_MAX_SCORES = 200_000_000
_ROWS_AT_ONCE = 100_000


@checked
def score_colors(
    table: TableSource | Colors,
    words: Words = (),
    *,
    keep: bool = False,
    model: ModelSource = None,
    **reading: Unpack[TableOptions],
) -> pd.DataFrame:
    """Score each of many colours on words.

    Parameters
    ----------
    table
        A list of colours, or a table with a column named `hex` or `color`.
    words
        The words. The default is the rated feelings.
    keep
        Keep the table's other columns.
    model
        A trained model or its file. The default is the built-in one.
    **reading
        `where`, `sheet` and `missing`, as in `read_table`.

    Returns
    -------
    pandas.DataFrame
        `hex`, and a score from 0 to 1 for each word. An empty cell gets empty scores.
        `attrs["basis"]` says whether each word is `rated` or `estimated`.

    Examples
    --------
    >>> score_colors(["gold", "black"], "happy").round(1).to_dict("list")
    {'hex': ['#ffd700', '#000000'], 'happy': [0.7, 0.1]}
    """
    import pandas as pd

    from chromind.tables import column_among, read_table
    from chromind.tables.colors import COLOR_COLUMNS, column_colors

    scorer = load_model(model)
    known = scorer.resolve_all(words) or scorer.leading
    table = _as_table(table)
    rows = read_table(table, text=COLOR_COLUMNS, **reading)
    if column := column_among(rows, COLOR_COLUMNS):
        rows = rows.rename(columns={column: "hex"})
    else:  # the name helps to find the header below a title, or else makes the error
        rows = read_table(table, require="hex", text="hex", **reading)
    if not keep:
        rows = rows[["hex"]]
    if taken := [word for word in known if word in rows]:
        raise ChromindError(f"The table already has a column {taken[0]!r}. Rename or drop it.")
    if len(rows) * len(known) > _MAX_SCORES:
        raise ChromindError(f"That is over {_MAX_SCORES:,} scores. Use fewer words or colours.")
    scores = np.full((len(known), len(rows)), np.nan)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        with blaming(table):
            srgb = column_colors(rows["hex"].iloc[start : start + _ROWS_AT_ONCE], start)
        filled = np.flatnonzero(~np.isnan(srgb[:, 0]))
        scores[:, start + filled] = scorer.score(srgb_to_lab(srgb[filled]), known).round(4).T
    columns = pd.DataFrame(scores.T, index=rows.index, columns=known, copy=False)
    result = pd.concat([rows, columns], axis=1)
    result.attrs["basis"] = {word: scorer.basis(word) for word in known}
    return result


def _as_table(given: Any) -> TableSource:
    """A table as it is, and colours as a table. Text is a path if it has an ending or exists."""
    import pandas as pd

    from chromind.tables import is_table

    if isinstance(given, pd.Series):
        return given.to_frame("hex")
    is_text = isinstance(given, str) and not (Path(given).suffix or os.path.exists(given))  # noqa: PTH110
    return pd.DataFrame({"hex": hex_codes(given)}) if is_text or not is_table(given) else given


def palette_table(palettes: Colors | Iterable[Colors]) -> pd.DataFrame:
    """A row for each colour of each palette.

    Parameters
    ----------
    palettes
        One palette or a list of them. Each is a `Palette` or a list of colours.

    Returns
    -------
    pandas.DataFrame
        The columns of `Palette.to_frame`. Several palettes are numbered in the column `palette`.
    """
    import pandas as pd

    palettes = as_palettes(palettes)
    if len(palettes) == 1:
        return palettes[0].to_frame()
    frames = {number: each.to_frame() for number, each in enumerate(palettes, 1)}
    return pd.concat(frames, names=["palette"]).reset_index(0).reset_index(drop=True)


def list_words(model: ModelSource = None) -> pd.DataFrame:
    """A row for each word that a model knows.

    Parameters
    ----------
    model
        A trained model or its file. The default is the built-in one.

    Returns
    -------
    pandas.DataFrame
        `word`, `kind`, `basis`, and the mix or colours that an estimated word is `made_from`.
    """
    import pandas as pd

    scorer = load_model(model)
    is_built_in = scorer is load_model()
    rows = []
    for word, basis in scorer.words.items():
        kind, made_from = "feeling", ""
        entry, concept = entries().get(word) if is_built_in else None, scorer.concept(word)
        if entry and entry.kind == "feeling":
            mix = " ".join(f"{weight:+g} {part}" for part, weight in entry.mix.items())
            made_from = mix.removeprefix("+") if entry.headword == word else f"as {entry.headword}"
        elif concept and basis == RATED:
            kind = "concept"
        elif concept:
            kind = entry.kind if entry else concept.kind
            made_from = " ".join(map("{:g} {}".format, concept.weights, concept.colors))
        rows.append((word, kind, basis, made_from))
    return pd.DataFrame(sorted(rows), columns=["word", "kind", "basis", "made_from"])
