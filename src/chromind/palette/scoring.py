"""Tables of scores and of words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from chromind.color import parse_color, srgb_to_lab
from chromind.errors import ChromindError, blaming
from chromind.palette.design.brief import Words
from chromind.palette.emotion.model_files import ModelSource, load_model
from chromind.palette.emotion.vocabulary import entries

if TYPE_CHECKING:
    import pandas as pd

    from chromind.palette.palette import Palette
    from chromind.tables import TableSource

COLOR_COLUMNS = ("hex", "color", "colour", "color_hex")

_MAX_SCORES = 200_000_000
_ROWS_AT_ONCE = 100_000


def score_colors(
    table: TableSource, words: Words = (), *, keep: bool = False, model: ModelSource = None
) -> pd.DataFrame:
    """A table's `hex` column, with a column of scores for each word.

    The default words are the rated feelings. `keep` keeps the table's other columns too. An empty
    cell gets empty scores. `attrs["basis"]` says whether each word is `rated` or `estimated`.
    """
    from chromind.tables import read_table
    from chromind.tables.columns import column_among

    scorer = load_model(model)
    known = scorer.resolve_all(words) or scorer.leading
    rows = read_table(table, text=COLOR_COLUMNS)
    if column := column_among(rows, COLOR_COLUMNS):
        rows = rows.rename(columns={column: "hex"})
    else:  # the name helps to find the header below a title, or else makes the error
        rows = read_table(table, require=["hex"], text=["hex"])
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

    import pandas as pd

    columns = pd.DataFrame(scores.T, index=rows.index, columns=known, copy=False)
    result = pd.concat([rows, columns], axis=1)
    result.attrs["basis"] = {word: scorer.words[word] for word in known}
    return result


def column_colors(cells: pd.Series, rows_before: int = 0) -> np.ndarray:
    """sRGB for each cell, NaN where it is empty. A cell that is no colour is named in an error."""
    text = cells.astype("str")
    is_hex = text.str.fullmatch("#?[0-9a-fA-F]{6}").to_numpy(bool)
    digits = "".join(text[is_hex].tolist()).replace("#", "")
    srgb = np.full((len(cells), 3), np.nan)
    srgb[is_hex] = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 3) / 255
    others = np.flatnonzero(~is_hex & cells.notna().to_numpy())
    parsed: dict[str, np.ndarray] = {}
    for row, cell in zip(others, text.iloc[others].tolist(), strict=True):
        try:
            if cell.isdigit():  # 800 may be #880000, or #000800 after a spreadsheet had it
                raise ChromindError(f"{cell!r} may have lost leading zeros. Write it with #.")
            if cell not in parsed:
                parsed[cell] = parse_color(cell)
        except ChromindError as error:
            raise ChromindError(f"In data row {rows_before + row + 1:,}, {error}") from error
        srgb[row] = parsed[cell]
    return srgb


def palette_table(palettes: Sequence[Palette]) -> pd.DataFrame:
    """A row for each colour of each palette. Several are told apart by the column `palette`."""
    import pandas as pd

    if len(palettes) == 1:
        return palettes[0].to_frame()
    frames = {number: each.to_frame() for number, each in enumerate(palettes, 1)}
    return pd.concat(frames, names=["palette"]).reset_index(0).reset_index(drop=True)


def list_words(model: ModelSource = None) -> pd.DataFrame:
    """A row for each word that a model knows: `word`, `kind`, `basis`, and `made_from`."""
    import pandas as pd

    scorer = load_model(model)
    listed = entries() if scorer is load_model() else {}
    rows = []
    for word, basis in scorer.words.items():
        entry = listed.get(word)
        if entry is None:
            rows.append((word, "concept" if listed else "feeling", basis, ""))
        elif entry.headword != word:
            rows.append((word, entry.kind, basis, f"as {entry.headword}"))
        else:
            mix = " ".join(f"{weight:+g} {concept}" for concept, weight in entry.mix.items())
            rows.append((word, entry.kind, basis, mix.removeprefix("+")))
    return pd.DataFrame(sorted(rows), columns=["word", "kind", "basis", "made_from"])
