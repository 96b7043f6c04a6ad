"""The settings that every template has."""

import re
from collections.abc import Sized
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from chromind.color import parse_color, to_hex
from chromind.errors import ChromindError
from chromind.io.settings import Section

STUDY_FORMAT = 1

_SHORTEST_MS = 10


def _as_list(given: Any) -> Any:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return given


def _no_repeats(items: tuple[str, ...]) -> tuple[str, ...]:
    if len({item.casefold() for item in items}) < len(items):
        raise ChromindError("list each only once.")
    return items


def _not_empty(given: Sized) -> Sized:
    if not (given.strip() if isinstance(given, str) else given):
        raise ChromindError("this may not be empty.")
    return given


def _showable(ms: float) -> float:
    if 0 < ms < _SHORTEST_MS:
        raise ChromindError(
            f"{ms:g} ms is too short to show. Give milliseconds, not seconds: at least "
            f"{_SHORTEST_MS}, or 0 to leave it out."
        )
    return ms


def check_placeholders(text: str, key: str, known: str = "") -> None:
    """Refuse a `{name}` that would reach participants as it is."""
    for found in re.findall(r"\{\s*\w+\s*\}", text):
        if found != known:
            remedy = f"Write {known}, or remove it." if known else "Remove it."
            raise ChromindError(f"{key}: nothing takes the place of {found}. {remedy}")


Lower = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Listed, Once = BeforeValidator(_as_list), AfterValidator(_no_repeats)
Some = AfterValidator(_not_empty)
OptionalMs = Annotated[float, Field(ge=0, le=60_000), AfterValidator(_showable)]
Color = Annotated[str, AfterValidator(lambda typed: to_hex(parse_color(typed)))]


class ParticipantSettings(Section):
    most: int = Field(default=1000, ge=1, le=100_000)
    per_address: int = Field(default=250, ge=1)
    require_prolific_id: bool = False
    completion_url: str = ""

    @field_validator("completion_url")
    @classmethod
    def _on_the_web(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if url and not (parts.scheme in ("http", "https") and parts.netloc):
            raise ChromindError(f"give an address that starts with https://, not {url!r}.")
        return parts.geturl()


class ScreenSettings(Section):
    calibrate: bool = True
    full_screen: bool = True
    shrink_to_fit: bool = True


class MarkerSettings(Section):
    send: bool = False
    stream: Annotated[str, Some] = "Chromind"
    display_delay_ms: float = Field(default=0, ge=0, le=1000)


class CommonSettings(Section):
    format: int = STUDY_FORMAT
    title: Annotated[str, Some] = "A study of preferences"
    consent: Annotated[str, Some] = (
        "Taking part is voluntary. Your responses are stored under a number. "
        "You can withdraw at any time, which deletes them."
    )
    debriefing: str = ""
    participants: ParticipantSettings = ParticipantSettings()
    screen: ScreenSettings = ScreenSettings()
    markers: MarkerSettings = MarkerSettings()

    @field_validator("format")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version != STUDY_FORMAT:
            raise ChromindError(f"this Chromind reads format {STUDY_FORMAT}, not {version}.")
        return version
