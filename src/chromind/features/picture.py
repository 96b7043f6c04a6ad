"""A picture being measured, which remembers the views that several families share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from chromind.io.pictures import on_white

View = TypeVar("View")


class Picture:
    """`loaded` is the picture as `load_picture` gave it; `image` is that on white, in mode RGB."""

    def __init__(self, loaded: Image.Image, path: Path | None = None) -> None:
        self.path = path
        self.loaded = loaded
        self.image = on_white(loaded)
        self._views: dict[tuple[Any, ...], Any] = {}

    def view(self, make: Callable[..., View], *arguments: Any) -> View:
        """`make(self, *arguments)`, computed once for this picture."""
        key = (make, *arguments)
        if key not in self._views:
            self._views[key] = make(self, *arguments)
        return self._views[key]


def gray_image(picture: Picture) -> Image.Image:
    """A view: the picture in 8-bit grey, by the luma weights of BT.601."""
    return picture.image.convert("L")


def gray_levels(picture: Picture) -> np.ndarray:
    """A view: `gray_image` as a read-only array."""
    return _levels(picture.view(gray_image))


def rgb_levels(picture: Picture) -> np.ndarray:
    """A view: the picture as a read-only 8-bit array of shape (height, width, 3)."""
    return _levels(picture.image)


def _levels(image: Image.Image) -> np.ndarray:
    """Copied in strips: in one go, Pillow would hold the GIL and a second copy of a large scan."""
    width, height = image.size
    levels = np.empty((height, width, 3) if image.mode == "RGB" else (height, width), np.uint8)
    step = max(1, 2**18 // width)
    for top in range(0, height, step):
        levels[top : top + step] = np.asarray(image.crop((0, top, width, min(top + step, height))))
    levels.flags.writeable = False
    return levels
