"""The colours in a user's pictures, as stimuli."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from chromind.color import srgb_to_lab
from chromind.io.files import PathLike
from chromind.io.pictures import find_pictures, load_picture
from chromind.naming.stimuli.sets import Stimuli, stimuli_from_lab
from chromind.parallel import Progress, run_each

_PICTURE_SIDE_PX = 128
_PICTURE_CELL = 8  # pixels are pooled in CIELAB cubes this wide: about 2,300 cover sRGB


def picture_colors(
    paths: PathLike | Iterable[PathLike], *, jobs: int | None = None, progress: Progress = None
) -> Stimuli:
    """The colours in pictures, weighted by the area that they cover. Pictures count equally.

    Parameters
    ----------
    paths
        A picture, a folder, or a list of them.
    jobs
        How many cores to use. The default is all.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Stimuli
        The mean colour of the pixels in each occupied cube of CIELAB, 8 units wide.
    """
    pictures = list(find_pictures(paths).values())
    histograms = run_each(
        _color_histogram, pictures, jobs=jobs, progress=progress, label="Reading pictures"
    )
    cells = sum(histograms, np.zeros(4))
    cells = cells[cells[:, 3] > 0]
    name = Path(paths).resolve().name if isinstance(paths, str | os.PathLike) else "pictures"
    return stimuli_from_lab(name, cells[:, :3] / cells[:, 3:], cells[:, 3])


def _color_histogram(path: Path) -> np.ndarray:
    """For each cube of CIELAB, the sum of its pixels' colours and their share of the picture."""
    from PIL.Image import Resampling

    picture = load_picture(path, draft_px=_PICTURE_SIDE_PX)
    # Sampled, not averaged: averaging would invent colours along edges.
    sample = picture.resize((_PICTURE_SIDE_PX,) * 2, Resampling.NEAREST).convert("RGBA")
    pixels = np.asarray(sample).reshape(-1, 4) / 255
    lab, share = srgb_to_lab(pixels[:, :3]), pixels[:, 3] / max(pixels[:, 3].sum(), 1)
    side = 256 // _PICTURE_CELL
    cubes = np.rint(lab / _PICTURE_CELL).astype(int) + side // 2
    cells = np.ravel_multi_index(tuple(cubes.T), (side,) * 3)
    return np.column_stack([np.bincount(cells, share * part, side**3) for part in (*lab.T, 1)])
