"""The settings that every template has."""

import re
from collections.abc import Sized
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from chromind.color import parse_color, to_hex
from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key
from chromind.io.settings import Section
from chromind.io.versioned import Format
from chromind.study.phrases import checked_phrases

STUDY_FORMAT = Format("study file", 1)

_SHORTEST_MS = 10


def _as_list(given: Any) -> Any:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return given


def _no_repeats(items: tuple[str, ...]) -> tuple[str, ...]:
    if len({level_key(item) for item in items}) < len(items):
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


def _language_tag(typed: str) -> str:
    tag = typed.strip().replace("_", "-")
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?", tag, re.I | re.A):
        raise ChromindError(f'give a language\'s code, such as "de" or "pt-BR", not {typed!r}.')
    return tag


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


class TrackerSettings(Section):
    kind: Annotated[Literal["none", "opengaze", "lsl"], Lower] = "none"
    host: str = "127.0.0.1"
    port: int = Field(default=4242, ge=1, le=65535)
    stream: str | None = None
    channels: tuple[int | str, ...] | None = None
    edges: tuple[float, float, float, float] | None = None
    latency_ms: float = Field(default=0, ge=0, le=400)
    accuracy_deg: float = Field(default=1.5, gt=0, le=10)


class CommonSettings(Section):
    format: int = STUDY_FORMAT.version
    title: Annotated[str, Some] = "A study of preferences"
    consent: Annotated[str, Some] = (
        "Taking part is voluntary. Your responses are stored under a number. "
        "You can withdraw at any time, which deletes them."
    )
    debriefing: str = ""
    language: Annotated[str, AfterValidator(_language_tag)] = "en"
    phrases: Annotated[dict[str, str], AfterValidator(checked_phrases)] = Field(default={})
    participants: ParticipantSettings = ParticipantSettings()
    screen: ScreenSettings = ScreenSettings()
    markers: MarkerSettings = MarkerSettings()

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, given: Any) -> Any:
        return current_settings(given) if isinstance(given, dict) else given


def current_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The content of a study file, or the settings stored with data, in today's format."""
    key = next((key for key in given if column_key(key) == "format"), "format")
    typed = level_key(given.get(key, 1))  # a person may write "1" or 1.0
    version = int(typed) if typed.isdecimal() else typed
    return STUDY_FORMAT.current(given, version) | {key: STUDY_FORMAT.version}
