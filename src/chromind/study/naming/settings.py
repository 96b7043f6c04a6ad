"""What the `study.toml` of a naming study may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from chromind.errors import ChromindError
from chromind.io.settings import Section
from chromind.study.phrases import check_placeholders
from chromind.study.questions.settings import Words
from chromind.study.rating.settings import ListSettings, RatingDisplay, RatingTiming
from chromind.study.settings import Color, Listed, Lower, Once, OptionalMs, Some
from chromind.study.trials.messages import Json

_MOST_LETTERS = 60


class PatchSettings(Section):
    source: str = ""
    colors: Annotated[tuple[Color, ...], Listed, Once] = ()

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if bool(self.source) == bool(self.colors):
            raise ChromindError('give either a source, such as "wcs", or a list of colors.')
        return self


class NameSettings(Section):
    """The prompt for a colour's name: one of `words` or, without any, whatever is typed."""

    question: Annotated[str, Some] = "What would you call this colour?"
    words: Annotated[Words, Field(max_length=30)] = ()
    keep_stimulus: bool = True

    @model_validator(mode="after")
    def _is_a_choice(self) -> Self:
        check_placeholders(self.question, "question")
        if len(self.words) == 1:
            raise ChromindError("give two or more words, or none for people to type their own.")
        return self

    @property
    def name(self) -> str:
        return "term"

    def describe(self) -> Json:
        kind = "words" if self.words else "text"
        return self.model_dump() | {"kind": kind, "most_letters": _MOST_LETTERS}

    def stored(self, value: Any) -> str:
        if self.words and value in self.words:
            return value
        typed = " ".join(value.split()) if isinstance(value, str) and not self.words else ""
        if not 0 < len(typed) <= _MOST_LETTERS:
            raise ChromindError("An answer needs a name for the colour.")
        return typed


class NamingTiming(RatingTiming):
    cross_ms: OptionalMs = 300.0
    picture_ms: float = Field(default=200, ge=15, le=60_000)
    blank_ms: OptionalMs = 200.0


class NamingSettings(ListSettings):
    template: Annotated[Literal["naming"], Lower] = "naming"
    instruction: str = "You will see colours, one at a time. Give each the name that fits it best."
    stimuli: PatchSettings
    naming: NameSettings = NameSettings()
    timing: NamingTiming = NamingTiming()
    display: RatingDisplay = RatingDisplay(size_mm=40)

    @property
    def prompts(self) -> tuple[NameSettings]:
        return (self.naming,)
