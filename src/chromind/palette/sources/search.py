"""Image search on Openverse and Wikimedia Commons, with a cache and each picture's credit."""

import html
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import httpx
from annotated_types import Interval

from chromind.errors import ChromindError, unknown
from chromind.io.cache import cached
from chromind.options import checked
from chromind.palette.sources import fetching
from chromind.palette.sources.extraction import ColorShares, picture_colors
from chromind.parallel import Progress, counter

Parsed = TypeVar("Parsed")

MAX_PICTURES = 240  # as deep as Openverse lets anyone page
PictureCount = Annotated[int, Interval(ge=1, le=MAX_PICTURES)]

_OPENVERSE_PAGE, _COMMONS_PAGE = 20, 50
_MAX_QUERY = 200
_FRESH_S = 30 * 24 * 3600


@dataclass(frozen=True)
class Credit:
    """Whose picture it is.

    Attributes
    ----------
    title, creator, license, license_url
        As the service gives them.
    page
        The page that describes the picture.
    url
        The thumbnail that was read.
    """

    title: str
    creator: str
    license: str
    license_url: str
    page: str
    url: str


@checked
def search_pictures(
    query: str, count: PictureCount = 20, *, service: str = "openverse"
) -> list[Credit]:
    """Search for openly licensed pictures.

    Parameters
    ----------
    query
        What to search for.
    count
        How many pictures, up to 240.
    service
        `openverse` or `commons`.

    Returns
    -------
    list of Credit
        The pictures, best match first.
    """
    name = _service_name(service)
    if not 1 <= len(query.strip()) <= _MAX_QUERY:
        raise ChromindError(f"A search needs a query of 1 to {_MAX_QUERY} characters.")
    found: dict[str, Credit] = {}
    try:
        for credit in _SERVICES[name][1](query.strip()):
            found.setdefault(credit.url, credit)
            if len(found) == count:
                break
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise ChromindError(f"{_endpoint(name)} did not answer as {name} does.") from error
    return [*found.values()]


@checked
def searched_colors(
    query: str,
    pictures: PictureCount,
    service: str,
    on_error: Callable[[ChromindError], None],
    progress: Progress,
) -> Iterator[tuple[Credit, ColorShares]]:
    """The colours of each picture found. One that cannot be had goes to `on_error`.

    Pictures are fetched one at a time, as both services ask.
    """
    credits = search_pictures(query, pictures, service=service)
    advance = counter(progress, query, len(credits))
    for credit in credits:
        try:
            yield credit, _cached(credit.url, _service_name(service), picture_colors)
        except fetching.Throttled:
            raise
        except ChromindError as error:
            on_error(error)
        advance(1)


def _service_name(service: str) -> str:
    name = service.strip().lower().replace("wikimedia", "commons")
    if name not in _SERVICES:
        raise unknown("service", service, _SERVICES)
    return name


def _endpoint(service: str) -> str:
    return os.environ.get(f"CHROMIND_{service.upper()}_URL") or _SERVICES[service][0]


def _cached(url: str, service: str, parse: Callable[[Any], Parsed]) -> Parsed:
    """`parse` of the file at an address of the service. It is kept for up to 30 days."""
    home = httpx.URL(_endpoint(service))

    def is_the_services(target: httpx.URL) -> bool:
        # Results are strangers' text: they may not send us to any other machine.
        if home.host.endswith(".wikimedia.org"):
            return target.host.endswith(".wikimedia.org")
        return target.netloc == home.netloc

    def fetch() -> Parsed:
        contact = os.environ.get("CHROMIND_CONTACT", "").strip()
        content = fetching.get(url, allowed=is_the_services, contact=contact)
        return parse(fetching.as_file(content, url))

    return cached("search-1", fetch, url, time.time() // _FRESH_S)


def _ask(service: str, parameters: dict[str, Any], expected: set[str]) -> dict[str, Any]:
    def parse(file: Any) -> dict[str, Any]:
        try:
            answer = json.load(file)
        except ValueError:
            answer = None
        if isinstance(answer, dict) and isinstance(error := answer.get("error"), dict):
            # MediaWiki reports its errors with status 200.
            kind = fetching.Throttled if error.get("code") == "ratelimited" else ChromindError
            raise kind(f"{file.name} refused the search: {str(error.get('info'))[:200]}")
        if not isinstance(answer, dict) or not expected & answer.keys():
            raise ChromindError(f"{file.name} did not answer as {service} does.")
        return answer

    return _cached(str(httpx.URL(_endpoint(service), params=parameters)), service, parse)


def _openverse(query: str) -> Iterator[Credit]:
    for page in range(1, MAX_PICTURES // _OPENVERSE_PAGE + 1):
        parameters = {"q": query, "page": page, "page_size": _OPENVERSE_PAGE, "format": "json"}
        answer = _ask("openverse", parameters, {"results"})
        for hit in answer["results"]:
            if hit.get("thumbnail"):
                code = (hit.get("license") or "").upper()
                prefix = "CC " if code.startswith("BY") else ""
                yield Credit(
                    hit.get("title") or "",
                    hit.get("creator") or "",
                    f"{prefix}{code} {hit.get('license_version') or ''}".strip(),
                    hit.get("license_url") or "",
                    hit.get("foreign_landing_url") or "",
                    hit["thumbnail"],
                )
        if page >= answer["page_count"]:
            return


def _commons(query: str) -> Iterator[Credit]:
    parameters = {
        "action": "query",
        "format": "json",
        "formatversion": 2,
        "generator": "search",
        "gsrsearch": f"{query} filetype:bitmap",
        "gsrnamespace": 6,
        "gsrlimit": _COMMONS_PAGE,
        "prop": "imageinfo",
        "iiprop": "url|extmetadata",
        "iiextmetadatafilter": "Artist|LicenseShortName|LicenseUrl",
        "iiurlwidth": 330,  # other than a few standard widths, thumbnails are throttled
    }
    onward: dict[str, Any] = {}
    for _ in range(4 * MAX_PICTURES // _COMMONS_PAGE):  # a batch can take several answers
        answer = _ask("commons", parameters | onward, {"query", "batchcomplete", "continue"})
        pages = answer.get("query", {}).get("pages", [])
        for page in sorted(pages, key=lambda page: page.get("index", 0)):
            for info in page.get("imageinfo", [])[:1]:
                if "thumburl" in info:
                    yield _commons_credit(page["title"], info)
        if not (onward := answer.get("continue", {})):
            return


def _commons_credit(title: str, info: dict[str, Any]) -> Credit:
    def field(name: str) -> str:
        markup = str((info.get("extmetadata") or {}).get(name, {}).get("value", ""))
        return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split())

    return Credit(
        title.removeprefix("File:"),
        field("Artist"),
        field("LicenseShortName"),
        field("LicenseUrl"),
        info.get("descriptionurl", ""),
        info["thumburl"],
    )


_SERVICES: dict[str, tuple[str, Callable[[str], Iterator[Credit]]]] = {
    "openverse": ("https://api.openverse.org/v1/images/", _openverse),
    "commons": ("https://commons.wikimedia.org/w/api.php", _commons),
}
