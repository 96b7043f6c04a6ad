"""Public data that Chromind may not ship: fetched once, and trusted only by digest."""

from dataclasses import dataclass
from pathlib import Path

from chromind.errors import ChromindError
from chromind.io.files import cache_dir, file_digest


@dataclass(frozen=True)
class Download:
    """A file with a known address and content."""

    name: str
    url: str
    sha256: str


def fetch(download: Download) -> Path:
    """The path of a download in the cache, fetching it if it is absent or damaged."""
    path = cache_dir() / download.name
    if path.is_file() and file_digest(path) == download.sha256:
        return path

    import pooch

    try:
        pooch.retrieve(download.url, f"sha256:{download.sha256}", path.name, path.parent)
    except ValueError as error:
        raise ChromindError(
            f"{download.url} is not the expected file (its digest differs), so it was discarded."
        ) from error
    except OSError as error:
        raise ChromindError(
            f"Could not download {download.url} ({type(error).__name__}). "
            f"Try again online, or put that file at {path}."
        ) from error
    return path
