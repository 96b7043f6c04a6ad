"""What a browser may send outside trials: a sign-up, and events such as a pause."""

from typing import Annotated, Literal

from pydantic import Field

from chromind.study.trials.messages import Message, PhaseName, Time

_Identifier = Annotated[str | None, Field(min_length=1, max_length=100, pattern=r"^[ -~]+$")]


class Link(Message):
    """The identifiers in the address that a person came by."""

    prolific_id: _Identifier = None
    prolific_study: _Identifier = None
    prolific_session: _Identifier = None


class SignUp(Link):
    consent: Literal[True]
    edition: _Identifier = None


class Event(Message):
    id: str = Field(pattern=r"^\w{1,40}$")
    event: Literal[
        "loaded", "hidden", "visible", "resized", "zoomed", "left_full_screen", "paused", "offline"
    ]
    time_ms: Time
    trial: int = Field(ge=1, lt=10**9)
    phase: PhaseName | None = None


class Events(Message):
    events: list[Event] = Field(max_length=100)
