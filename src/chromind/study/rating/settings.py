"""What the `study.toml` of a rating study may say."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from chromind.errors import ChromindError
from chromind.io.settings import Section
from chromind.study.phrases import check_placeholders
from chromind.study.settings import (
    Color,
    CommonSettings,
    Listed,
    Lower,
    Once,
    OptionalMs,
)

_Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
_Words = Annotated[tuple[_Word, ...], Listed, Once]


class StimulusSettings(Section):
    folder: str = ""
    practice_folder: str = ""
    grayscale: bool = False
    cues: Annotated[_Words, Field(max_length=12)] = ()
    classes: str = ""
    colors: Annotated[tuple[Color, ...], Listed, Once] = ()
    words: _Words = ()

    @model_validator(mode="after")
    def _pictures_or_patches(self) -> Self:
        given = {key for key in type(self).model_fields if getattr(self, key)}
        patches = given & {"colors", "words"}
        if not (self.folder or len(patches) == 2):
            raise ChromindError("give a folder of pictures, or both colors and words.")
        if patches and given - patches:
            raise ChromindError(
                f"{', '.join(sorted(given - patches))}: only for pictures. "
                "Remove that, or remove colors and words."
            )
        return self


class TrialSettings(Section):
    practice: int = Field(default=0, ge=0, le=200)
    blocks: int = Field(default=1, ge=1, le=100)
    rest_s: float = Field(default=0, ge=0, le=3600)


class ScaleSettings(Section):
    question: str = ""
    points: int = Field(default=5, ge=2, le=9)
    low: str = ""
    high: str = ""
    keep_stimulus: bool = True


class RatingTiming(Section):
    cross_ms: OptionalMs = 800.0
    cue_ms: OptionalMs = 1000.0
    picture_ms: float = Field(default=2000, ge=15, le=60_000)
    blank_ms: OptionalMs = 800.0


class RatingDisplay(Section):
    distance_cm: float = Field(default=57, ge=10, le=1000)
    size_mm: float = Field(default=110, gt=0, le=2000)
    background: Color = "#777777"


class RatingSettings(CommonSettings):
    template: Annotated[Literal["rating"], Lower] = "rating"
    instruction: str = "Look at each one, then give your rating."
    stimuli: StimulusSettings
    trials: TrialSettings = TrialSettings()
    scale: ScaleSettings = ScaleSettings()
    timing: RatingTiming = RatingTiming()
    display: RatingDisplay = RatingDisplay()

    @model_validator(mode="after")
    def _all_is_shown(self) -> Self:
        if self.stimuli.cues and not self.timing.cue_ms:
            raise ChromindError("timing.cue_ms is 0, so nobody would see stimuli.cues.")
        check_placeholders(self.instruction, "instruction")
        check_placeholders(
            self.scale.question, "scale.question", "{word}" * bool(self.stimuli.words)
        )
        if self.stimuli.words and "{word}" not in self.wording.question:
            raise ChromindError(
                'scale.question must name the word, as in "How {word} is this colour?".'
            )
        return self

    @property
    def wording(self) -> ScaleSettings:
        """The scale, with words that suit the stimuli where the study gives none."""
        usual = (
            ("How {word} is this colour?", "Not at all", "Extremely")
            if self.stimuli.words
            else ("How appealing is this picture?", "Very unappealing", "Very appealing")
        )
        keys = zip(("question", "low", "high"), usual, strict=True)
        return self.scale.model_copy(update={k: getattr(self.scale, k) or v for k, v in keys})
