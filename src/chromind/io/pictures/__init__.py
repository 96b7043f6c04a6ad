"""The one picture loader, and the search for pictures in folders."""

from chromind.io.pictures.folders import find_pictures, list_pictures
from chromind.io.pictures.formats import PICTURE_SUFFIXES
from chromind.io.pictures.jpeg import is_jpeg
from chromind.io.pictures.loading import PictureError, PictureSource, load_picture, on_white

__all__ = [
    "PICTURE_SUFFIXES",
    "PictureError",
    "PictureSource",
    "find_pictures",
    "is_jpeg",
    "list_pictures",
    "load_picture",
    "on_white",
]
