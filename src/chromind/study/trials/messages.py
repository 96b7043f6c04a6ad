"""What a browser may send of a trial. Times are on the study's clock, in ms since 1970."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from chromind.errors import ChromindError

Json = dict[str, Any]
PhaseName = Literal["blank", "cross", "cue", "picture", "scale", "screen", "mask"]

Time = Annotated[float, Field(ge=0, le=1e13)]
_Span = Annotated[float, Field(ge=0, lt=1e9)]
_Size = Annotated[float, Field(ge=0.001, le=1e5)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

    @classmethod
    def parse(cls, given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            mistake = error.errors()[0]
            where = ascii(".".join(map(str, mistake["loc"])) or cls.__name__)
            raise ChromindError(f"{where}: {mistake['msg']}.") from None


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
    onset_ms: Time
    duration_ms: _Span
    dropped_frames: int = Field(ge=0, lt=10**9)


class Response(Message):
    rating: int
    response_ms: _Span


class Answer(Message):
    """A trial. `rating` answers its first prompt, which may ask for a word; `more` the others."""

    number: int = Field(ge=1)
    phases: list[Phase] = Field(max_length=8)
    view: View
    clock_error_ms: _Span
    device: Literal["mouse", "touch", "pen", "key"] | None = None
    response_ms: _Span | None = None
    rating: int | Annotated[str, Field(max_length=1000)] | None = None
    more: list[Response] = Field(default=[], max_length=20)
    choice: int | None = None
    dwell_ms: list[_Span] | None = Field(default=None, max_length=12)

    def phase(self, name: str) -> Phase:
        """The one phase of that name."""
        found = [phase for phase in self.phases if phase.name == name]
        if len(found) != 1:
            raise ChromindError(f"An answer must have one phase named {name}.")
        return found[0]


class Onset(Message):
    event: PhaseName | Literal["response"]
    number: int = Field(ge=1, lt=10**9)
    onset_ms: Time


class Dot(Message):
    x_px: _Span
    y_px: _Span
    start_ms: Time
    end_ms: Time


class AccuracyCheck(Message):
    dots: list[Dot] = Field(min_length=5, max_length=13)
    view: View
