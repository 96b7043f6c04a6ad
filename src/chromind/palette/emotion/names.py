"""Everyday names for colours."""

from functools import cache

import numpy as np

from chromind.color import delta_e_2000, srgb_to_lab
from chromind.palette.emotion.vocabulary import data_rows


def color_names(lab: np.ndarray) -> list[str]:
    """For each CIELAB colour, the name whose typical colour looks nearest."""
    names, typical = _typical_colors()
    return [names[index] for index in delta_e_2000(lab[:, None], typical).argmin(axis=1)]


@cache
def _typical_colors() -> tuple[list[str], np.ndarray]:
    rows = data_rows("color_names.csv")
    names = [row["name"] for row in rows for _ in row["colors"].split()]
    levels = np.frombuffer(bytes.fromhex("".join(row["colors"] for row in rows)), np.uint8)
    return names, srgb_to_lab(levels.reshape(-1, 3) / 255)
