"""What a participant's browser may send. Times are on the study's clock, in ms since 1970."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

PhaseName = Literal["blank", "cross", "cue", "picture", "scale", "screen", "mask"]

_Time = Annotated[float, Field(ge=0, le=1e13)]
_Span = Annotated[float, Field(ge=0, lt=1e9)]
_Size = Annotated[float, Field(ge=0.001, le=1e5)]
_Identifier = Annotated[str | None, Field(min_length=1, max_length=100, pattern=r"^[ -~]+$")]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)


class SignUp(Message):
    consent: Literal[True]
    edition: _Identifier = None
    prolific_id: _Identifier = None
    prolific_study: _Identifier = None
    prolific_session: _Identifier = None


class View(Message):
    """The window. `scale` is the size of the stimuli over the size that the study asks for."""

    width_px: _Size
    height_px: _Size
    px_per_mm: _Size
    distance_cm: _Size
    scale: _Size
    pixel_ratio: _Size
    frame_ms: _Size
    calibrated: bool
    full_screen: bool


class Phase(Message):
    name: PhaseName
    onset_ms: _Time
    duration_ms: _Span
    dropped_frames: int = Field(ge=0, lt=10**9)


class Answer(Message):
    number: int = Field(ge=1)
    phases: list[Phase] = Field(max_length=8)
    view: View
    clock_error_ms: _Span
    device: Literal["mouse", "touch", "pen", "key"] | None = None
    response_ms: _Span | None = None
    rating: int | None = None
    choice: int | None = None
    dwell_ms: list[_Span] | None = Field(default=None, max_length=12)


class Event(Message):
    id: str = Field(pattern=r"^\w{1,40}$")
    event: Literal[
        "loaded", "hidden", "visible", "resized", "zoomed", "left_full_screen", "paused", "offline"
    ]
    time_ms: _Time
    trial: int = Field(ge=1, lt=10**9)
    phase: PhaseName | None = None


class Events(Message):
    events: list[Event] = Field(max_length=100)


class Onset(Message):
    event: PhaseName | Literal["response"]
    number: int = Field(ge=1, lt=10**9)
    onset_ms: _Time


class Dot(Message):
    x_px: _Span
    y_px: _Span
    start_ms: _Time
    end_ms: _Time


class AccuracyCheck(Message):
    dots: list[Dot] = Field(min_length=5, max_length=13)
    view: View
