"""What the `study.toml` of a rating study may say."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

from pydantic import BeforeValidator, Field, model_validator

from chromind.errors import ChromindError
from chromind.io.settings import Section
from chromind.options import as_list
from chromind.study.phrases import check_placeholders
from chromind.study.questions.settings import ColumnName, ProtocolSettings, Words
from chromind.study.settings import Color, Listed, Lower, Once, OptionalMs, Some
from chromind.study.trials.messages import Json

CHECK_POINTS = 7  # so that a random press seldom passes an attention check

_People = Annotated[int, Field(ge=3, le=2000)]
_Size = Annotated[float | None, Field(ge=0, le=100)]


class StimulusSettings(Section):
    folder: str = ""
    practice_folder: str = ""
    grayscale: bool = False
    cues: Annotated[Words, Field(max_length=12)] = ()
    classes: str = ""
    colors: Annotated[tuple[Color, ...], Listed, Once] = ()
    words: Words = ()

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
    per_person: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=0, ge=0)
    checks: int = Field(default=0, ge=0, le=100)


class Prompt(Protocol):
    """Something that is asked about each stimulus. `name` is its column."""

    @property
    def name(self) -> str: ...

    def describe(self) -> Json:
        """What the browser needs to show it."""

    def stored(self, value: Any) -> Any:
        """A response as it is stored. One that cannot be given is refused."""


class ScaleSettings(Section):
    name: ColumnName = "rating"
    question: str = ""
    points: int = Field(default=5, ge=2, le=9)
    slider: bool = False
    low: str = ""
    high: str = ""
    keep_stimulus: bool = True

    @property
    def values(self) -> range:
        """The ratings that can be given."""
        return range(101) if self.slider else range(1, self.points + 1)

    def describe(self) -> Json:
        return self.model_dump() | {"kind": "slider" if self.slider else "points"}

    def stored(self, value: Any) -> int:
        if value not in self.values:
            raise ChromindError(
                f"An answer needs a rating from {self.values[0]} to {self.values[-1]}."
            )
        return value


class RatingTiming(Section):
    cross_ms: OptionalMs = 800.0
    cue_ms: OptionalMs = 1000.0
    picture_ms: float = Field(default=2000, ge=15, le=60_000)
    blank_ms: OptionalMs = 800.0


class RatingDisplay(Section):
    distance_cm: float = Field(default=57, ge=10, le=1000)
    size_mm: float = Field(default=110, gt=0, le=2000)
    background: Color = "#777777"


class PowerSettings(Section):
    """For `study simulate`. Sizes are in points of the first scale."""

    participants: Annotated[tuple[_People, ...], BeforeValidator(as_list), Listed, Some] = (20, 40)
    studies: int = Field(default=200, ge=10, le=10_000)
    test: str = ""
    effect: _Size = None
    noise_sd: _Size = None
    person_sd: _Size = None
    picture_sd: _Size = None
    person_effect_sd: _Size = None
    picture_effect_sd: _Size = None

    # The sizes that are not given, as shares of the scale's length.
    usual: ClassVar[dict[str, float]] = {
        "effect": 1 / 16,
        "noise_sd": 0.2,
        "person_sd": 0.125,
        "picture_sd": 0.125,
        "person_effect_sd": 1 / 16,
        "picture_effect_sd": 1 / 16,
    }


class ListSettings(ProtocolSettings):
    """What the templates that go through a list of stimuli share."""

    instruction: str
    trials: TrialSettings = TrialSettings()
    timing: RatingTiming = RatingTiming()
    display: RatingDisplay = RatingDisplay()

    @property
    def prompts(self) -> Sequence[Prompt]:
        """What is asked about each stimulus, in order."""
        raise NotImplementedError

    @property
    def cues(self) -> tuple[str, ...]:
        return ()

    @property
    def grayscale(self) -> bool:
        return False

    @property
    def response_key(self) -> str:
        return self.prompts[0].name

    @property
    def trial_checks(self) -> int:
        return self.trials.checks

    @property
    def repeated_trials(self) -> int:
        return self.trials.repeats

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        check_placeholders(self.instruction, "instruction")
        names = [one.name for one in self.prompts] + [one.name for one in self.questions]
        if "rating" in names[1:] and not self.categorical:  # the analysis calls each scale so
            raise ChromindError('only the first scale may have the name "rating". Name the others.')
        if twice := [name for name in names if names.count(name) > 1]:
            raise ChromindError(
                f"two scales or questions have the name {twice[0]!r}. Give each a name of its own."
            )
        return self


class RatingSettings(ListSettings):
    template: Annotated[Literal["rating"], Lower] = "rating"
    instruction: str = "Look at each one, then give your rating."
    stimuli: StimulusSettings
    scale: ScaleSettings = ScaleSettings()
    scales: tuple[ScaleSettings, ...] = Field(default=(), max_length=20)
    simulation: PowerSettings = PowerSettings()

    categorical: ClassVar[bool] = False

    @model_validator(mode="after")
    def _all_is_shown(self) -> Self:
        if self.stimuli.cues and not self.timing.cue_ms:
            raise ChromindError("timing.cue_ms is 0, so nobody would see stimuli.cues.")
        if self.scales and self.scale != ScaleSettings():
            raise ChromindError("give one [scale] or several [[scales]], not both.")
        if len({scale.keep_stimulus for scale in self.scales}) > 1:
            raise ChromindError("scales: give all the same keep_stimulus.")
        key = "scales.question" if self.scales else "scale.question"
        for scale in self.prompts:
            if not scale.question:
                raise ChromindError(f"{key}: {scale.name} needs one.")
            check_placeholders(scale.question, key, "{word}" * bool(self.stimuli.words))
            if self.stimuli.words and "{word}" not in scale.question:
                raise ChromindError(
                    f'{key} must name the word, as in "How {{word}} is this colour?".'
                )
        return self

    @property
    def cues(self) -> tuple[str, ...]:
        return self.stimuli.cues

    @property
    def grayscale(self) -> bool:
        return self.stimuli.grayscale

    @property
    def prompts(self) -> tuple[ScaleSettings, ...]:
        """The scales. A single one gets words that suit the stimuli where the study gives none."""
        if self.scales:
            return self.scales
        usual = (
            ("How {word} is this colour?", "Not at all", "Extremely")
            if self.stimuli.words
            else ("How appealing is this picture?", "Very unappealing", "Very appealing")
        )
        keys = zip(("question", "low", "high"), usual, strict=True)
        return (self.scale.model_copy(update={k: getattr(self.scale, k) or v for k, v in keys}),)

    @property
    def wording(self) -> ScaleSettings:
        """The first scale, as people see it."""
        return self.prompts[0]
