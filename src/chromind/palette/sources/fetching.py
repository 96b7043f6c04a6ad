"""Fetching from the web politely, within limits of time and size."""

import io
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from importlib.metadata import version

import httpx

from chromind.errors import ChromindError

MAX_BYTES = 50 * 2**20
TIMEOUT_S = 15  # of silence
DEADLINE_S = 90  # for one answer, however steadily it trickles
MAX_WAIT_S = 65  # a limit by the minute is worth waiting out; one by the day is not

_ATTEMPTS, _MAX_REDIRECTS = 4, 5
_BUSY = (429, 502, 503, 504)

UrlTest = Callable[[httpx.URL], bool]


class Throttled(ChromindError):
    """A service that will not answer for now. Asking it for something else would not help."""


@cache
def _client() -> httpx.Client:
    # Wikimedia asks for gzip. Other encodings could swell one chunk far past the cap on size.
    return httpx.Client(headers={"Accept-Encoding": "gzip"})


def _user_agent(contact: str) -> str:
    if not (contact.isascii() and contact.isprintable()):
        raise ChromindError(f"The contact {contact!r} must be an address in plain ASCII.")
    return f"Chromind/{version('chromind')} ({contact or 'colour palette research tool'}) httpx"


def shown_url(url: str) -> str:
    """An address for a message, without a password or a query, which may hold a key."""
    scheme, _, rest = url.partition("?")[0].partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def get(url: str, *, allowed: UrlTest = lambda url: True, contact: str = "") -> bytes:
    """The content at an address, and at any it redirects to, provided that they are `allowed`.

    `contact` tells the server how to reach whoever is asking.
    """
    name, headers = shown_url(url), {"User-Agent": _user_agent(contact)}
    try:
        for attempt in range(1, _ATTEMPTS + 1):
            response, content = _follow(httpx.URL(url), headers, allowed, name)
            if response.status_code not in _BUSY:
                break
            wait_s = _retry_after_s(response.headers.get("Retry-After", ""), 2 ** (attempt - 1))
            if attempt == _ATTEMPTS or wait_s > MAX_WAIT_S:
                when = f"in {wait_s / 60:.0f} minutes" if wait_s > 90 else "in a few minutes"
                kind = Throttled if response.status_code == 429 else ChromindError
                raise kind(f"{name}: the server {_status(response)}. Try again {when}.")
            time.sleep(wait_s)
    except httpx.TimeoutException as error:
        raise ChromindError(f"{name}: the server took too long to answer.") from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ChromindError(
            f"{name}: could not be fetched ({error}). Check the address and your connection."
        ) from error
    if not response.is_success:
        raise ChromindError(f"{name}: the server {_status(response)}.")
    return content


def _status(response: httpx.Response) -> str:
    return f"answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"


def _follow(
    url: httpx.URL, headers: dict[str, str], allowed: UrlTest, name: str
) -> tuple[httpx.Response, bytes]:
    deadline = time.monotonic() + DEADLINE_S
    for _ in range(_MAX_REDIRECTS + 1):
        if url.scheme not in ("http", "https") or not allowed(url):
            raise ChromindError(f"{name}: it leads to {shown_url(str(url))}, which is not fetched.")
        with _client().stream("GET", url, headers=headers, timeout=TIMEOUT_S) as response:
            if response.next_request is None:
                return response, _body(response, deadline, name) if response.is_success else b""
            url = response.next_request.url
    raise ChromindError(f"{name}: it redirects more than {_MAX_REDIRECTS} times.")


def _body(response: httpx.Response, deadline: float, name: str) -> bytes:
    too_large = ChromindError(f"{name}: it is over {MAX_BYTES / 2**20:g} MB. Use a smaller one.")
    stated = response.headers.get("Content-Length", "")
    if stated.isdecimal() and int(stated) > MAX_BYTES:
        raise too_large
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_BYTES:
            raise too_large
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("past the deadline")
    return bytes(content)


def _retry_after_s(header: str, default_s: float) -> float:
    """The header holds seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        when = parsedate_to_datetime(header).replace(tzinfo=UTC)
    except ValueError:
        return default_s
    return max((when - datetime.now(UTC)).total_seconds(), 0)


def as_file(content: bytes, url: str) -> io.BytesIO:
    """Fetched content as an open file, which errors name by its address."""
    file = io.BytesIO(content)
    file.name = shown_url(url)
    return file


def download_picture(url: str) -> io.BytesIO:
    """The file at an http or https address."""
    if not url.lower().startswith(("http://", "https://")):
        raise ChromindError(f"{url!r} is not an http or https address.")
    return as_file(get(url), url)
