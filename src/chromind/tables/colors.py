"""A column of colours, as people write them in a table."""

import numpy as np
import pandas as pd

from chromind.color import parse_color
from chromind.errors import ChromindError

COLOR_COLUMNS = ("hex", "color", "colour", "color_hex")


def column_colors(cells: pd.Series, rows_before: int = 0) -> np.ndarray:
    """sRGB for each cell, NaN where it is empty. A cell that is no colour is named in an error."""
    codes, written = pd.factorize(cells.astype("str"))
    is_hex = np.asarray(written.str.fullmatch("#?[0-9a-fA-F]{6}"), bool)
    digits = "".join(written[is_hex].tolist()).replace("#", "")
    srgb = np.full((len(written) + 1, 3), np.nan)  # an empty cell's code of -1 takes the last
    srgb[:-1][is_hex] = np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 3) / 255
    for code, cell in zip(np.flatnonzero(~is_hex), written[~is_hex].tolist(), strict=True):
        try:
            if cell.isdigit():  # 800 may be #880000, or #000800 after a spreadsheet had it
                raise ChromindError(f"{cell!r} may have lost leading zeros. Write it with #.")
            srgb[code] = parse_color(cell)
        except ChromindError as error:
            row = rows_before + np.argmax(codes == code) + 1
            raise ChromindError(f"In data row {row:,}, {error}") from error
    return srgb[codes]
