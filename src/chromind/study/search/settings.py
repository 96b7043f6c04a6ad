"""What the `study.toml` of a search for favourites may say."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from chromind.errors import ChromindError
from chromind.evolve.genes import Gene, Kind, Value, continuous_gene
from chromind.evolve.observers import CHOICE_BETA, GAZE_BETA
from chromind.evolve.search import MAX_PER_SCREEN, MAX_SCREENS
from chromind.io.settings import Section
from chromind.options import as_list
from chromind.study.phrases import check_placeholders
from chromind.study.questions.settings import ProtocolSettings
from chromind.study.settings import (
    Color,
    Listed,
    Lower,
    Once,
    OptionalMs,
    Some,
    TrackerSettings,
)

_Upper = BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)
_Condition = Annotated[Literal["A1", "A2", "B1", "B2", "C1", "C2", "D1", "D2"], _Upper]
_Shape = Annotated[Literal["circle", "triangle", "square"], Lower]
_Evidence = Annotated[Literal["gaze", "pointer", "choice"], Lower]


class GeneSettings(Section):
    name: str = Field(pattern=r"^\w+$")
    kind: Annotated[Kind, Lower] = "nominal"
    values: tuple[Value, ...] = ()
    low: float | None = None
    high: float | None = None
    only_if: dict[str, tuple[Value, ...]] = Field(default_factory=dict)

    def to_gene(self) -> Gene:
        ends = (self.low is not None) + (self.high is not None)
        if self.kind != "continuous" and not ends:
            return Gene(self.name, self.values, self.kind)
        if self.kind != "continuous" or self.low is None or self.high is None or self.values:
            raise ChromindError(
                f'{self.name} needs either values, or kind = "continuous" with low and high.'
            )
        return continuous_gene(self.name, self.low, self.high)


# The keys of [design] that each space takes, and those of them that it needs.
_SPACE_KEYS = {
    "shapes": ({"conditions", "targets"}, set[str]()),
    "palettes": ({"palettes"}, set[str]()),
    "pictures": ({"folder", "features"}, {"folder"}),
    "svg": ({"file", "genes"}, {"file", "genes"}),
}


class DesignSettings(Section):
    space: Annotated[
        Literal["shapes", "rectangles", "palettes", "compositions", "pictures", "svg"], Lower
    ]
    conditions: Annotated[tuple[_Condition, ...], Listed, Once, Some] = ("A2",)
    targets: Annotated[tuple[_Shape, ...], Listed, Once, Some] = ("circle", "triangle", "square")
    palettes: tuple[Annotated[tuple[Color, ...], Listed], ...] | None = None
    folder: str = ""
    features: str = ""
    file: str = ""
    genes: tuple[GeneSettings, ...] = ()

    @model_validator(mode="after")
    def _keys_suit_the_space(self) -> Self:
        allowed, needed = _SPACE_KEYS.get(self.space, (set(), set()))
        fields = type(self).model_fields
        given = {key for key in fields if getattr(self, key) != fields[key].default} - {"space"}
        if missing := needed - given:
            raise ChromindError(f'space = "{self.space}" needs {min(missing)}.')
        if extra := given - allowed:
            raise ChromindError(f'space = "{self.space}" takes no {min(extra)}. Remove it.')
        return self


class SearchSettings(Section):
    method: Annotated[Literal["bayesian", "genetic"], Lower] = "bayesian"
    screens: int = Field(default=20, ge=1, le=MAX_SCREENS)
    per_screen: int = Field(default=8, ge=2, le=MAX_PER_SCREEN)
    repeats: int = Field(default=1, ge=1, le=50)
    stop_at: float | None = Field(default=None, ge=0.5, lt=1)
    pool_lookalikes: bool = False
    prior: str = ""
    prior_where: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    learn_prior: bool = False

    @property
    def has_prior(self) -> bool:
        """Whether other people's tastes have a say in the screens."""
        return bool(self.prior) or self.learn_prior

    @model_validator(mode="after")
    def _keys_suit_the_method(self) -> Self:
        for key in ("stop_at", "prior", "learn_prior"):
            if self.method == "genetic" and getattr(self, key):
                raise ChromindError(f'{key} needs method = "bayesian".')
        return self


class ResponseSettings(Section):
    evidence: Annotated[tuple[_Evidence, ...], Listed, Once, Some] = ("choice",)
    fixations: Annotated[Literal["adaptive", "dispersion"], Lower] = "adaptive"
    view: Annotated[Literal["blurred", "hidden"], Lower] = "blurred"

    @field_validator("evidence")
    @classmethod
    def _one_kind_of_dwell(cls, evidence: tuple[str, ...]) -> tuple[str, ...]:
        if {"gaze", "pointer"} <= set(evidence):
            raise ChromindError("dwell comes from gaze or from the pointer, not from both.")
        return evidence

    @property
    def dwell(self) -> str | None:
        """Where dwell times come from, if there are any."""
        return next((source for source in self.evidence if source != "choice"), None)


class TimingSettings(Section):
    cross_ms: OptionalMs = 1000.0
    screen_ms: float = Field(default=1500, ge=200, le=60_000)
    mask_ms: OptionalMs = 250.0


class DisplaySettings(Section):
    distance_cm: float = Field(default=57, ge=10, le=1000)
    ring_deg: float = Field(default=8, gt=0, le=45)
    size_mm: float = Field(default=32, gt=0)
    margin_mm: float = Field(default=2.5, ge=0)
    background: Color = "#ffffff"


class SimulationSettings(Section):
    participants: int = Field(default=16, ge=1, le=2000)
    taste: Annotated[Literal["genes", "ideal", "weakest", "arbitrary", "none"], Lower] = "genes"
    shared_sd: float = Field(default=1.0, ge=0, le=10)
    gaze_beta: float = Field(default=GAZE_BETA, ge=0, le=20)
    choice_beta: float = Field(default=CHOICE_BETA, ge=0, le=20)
    target_bonus: float = Field(default=1.5, ge=0, le=20)


class StudySettings(ProtocolSettings):
    """The content of the `study.toml` of a `kandinsky` or `design` study."""

    template: Annotated[Literal["kandinsky", "design"], Lower] = "design"
    instruction: str = "Look for the {target} that you find most pleasing."
    design: DesignSettings
    search: SearchSettings = SearchSettings()
    response: ResponseSettings = ResponseSettings()
    timing: TimingSettings = TimingSettings()
    display: DisplaySettings = DisplaySettings()
    tracker: TrackerSettings = TrackerSettings()
    simulation: SimulationSettings = SimulationSettings()

    @property
    def response_key(self) -> str | None:
        return "choice" if "choice" in self.response.evidence else None

    @model_validator(mode="after")
    def _tracker_is_used(self) -> Self:
        if self.tracker.kind != "none" and self.response.dwell != "gaze":
            raise ChromindError('tracker.kind is set, so response.evidence must have "gaze".')
        return self

    @model_validator(mode="after")
    def _prior_has_one_space(self) -> Self:
        if self.design.space == "shapes" and self.search.has_prior:
            raise ChromindError(
                "a study of shapes takes no prior, since its runs differ in designs."
            )
        return self

    @model_validator(mode="after")
    def _instruction_is_whole(self) -> Self:
        check_placeholders(self.instruction, "instruction", "{target}")
        design = self.design
        mixed = design.space == "shapes" and any(name[1] == "2" for name in design.conditions)
        if mixed and len(design.targets) > 1 and "{target}" not in self.instruction:
            raise ChromindError(
                "instruction: put {target} in it, or people cannot know which shape to look for."
            )
        return self
