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
        raise ChromindError(f"Could not download {download.url}: {_why(error, path)}") from error
    return path


def _why(error: OSError, path: Path) -> str:
    if error.errno:  # the disk's, since the errors of the network have no number
        return f"{error.strerror} in {path.parent}. Set CHROMIND_CACHE to another folder."
    if (answer := getattr(error, "response", None)) is None:
        return f"{type(error).__name__}. Try again online, or put that file at {path}."
    moved = answer.status_code in (404, 410)
    remedy = "It has moved. Update Chromind" if moved else "Try again later"
    status = f"{answer.status_code} {answer.reason}"
    return f"the server answered {status}. {remedy}, or put that file at {path}."
