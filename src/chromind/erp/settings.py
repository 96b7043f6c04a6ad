"""What an analysis file may say. The defaults are those of Lin et al. (2024)."""

import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from chromind.errors import ChromindError
from chromind.io.files import PathLike, write_text
from chromind.io.settings import Section, SectionT, first_mistake
from chromind.options import as_list, checked
from chromind.stats.anova import Correction
from chromind.stats.multiplicity import Adjustment


def _text(value: Any) -> Any:
    plain = type(value) in (int, float, str) or isinstance(value, Path)
    return str(value).strip() if plain else value


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple | dict) else [value]


def is_mne_object(value: object) -> bool:
    """Whether this is MNE's `Raw` or `Epochs`. If so, MNE is loaded already."""
    mne = sys.modules.get("mne")
    return mne is not None and isinstance(value, mne.io.BaseRaw | mne.BaseEpochs)


def _recordings(value: Any) -> Any:
    """A list of patterns and MNE objects, or one for each participant."""
    if isinstance(value, dict):
        return {str(person): _runs(runs) for person, runs in value.items()}
    return _runs(value)


def _runs(value: Any) -> list[Any]:
    runs = list(map(_text, value if isinstance(value, list | tuple) else [value]))
    if not all(isinstance(run, str) or is_mne_object(run) for run in runs):
        raise ChromindError("give the names of files or, in Python, MNE's Raw or Epochs.")
    return runs


def _table(value: Any) -> Any:
    if hasattr(value, "columns"):
        return value
    if not isinstance(name := _text(value), str | None):
        raise ChromindError("give the name of a file or, in Python, a data frame.")
    return name or None


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else _listed(value)


def _conditions(value: Any) -> Any:
    """`{ task = "liking" }` as `["task=liking"]`."""
    if not isinstance(value, dict):
        return _listed(value)
    return [f"{name}={','.join(map(str, as_list(values)))}" for name, values in value.items()]


def _blocks(value: Any) -> Any:
    """`[contrast]` typed for `[[contrast]]`."""
    return [value] if isinstance(value, dict) else value


def _choice(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _reference(value: Any) -> Any:
    return [_choice(value)] if _choice(value) in REFERENCE_WORDS else _split(value)


def _with_ranges(codes: list[str]) -> list[str]:
    spans = (re.fullmatch(r"(\d{1,5}) *[-–] *(\d{1,5})", code) or code for code in codes)
    return [
        str(code)
        for span in spans
        for code in ([span] if isinstance(span, str) else range(int(span[1]), int(span[2]) + 1))
    ]


def _plausible(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ChromindError(f"give the earlier time first, not [{span[0]:g}, {span[1]:g}].")
    if any(span) and max(map(abs, span)) <= 2:
        raise ChromindError(f"give milliseconds: [{span[0]:g}, {span[1]:g}] looks like seconds.")
    return span


def _for_everyone(value: Any) -> Any:
    return value if isinstance(value, dict) else {EVERYONE: value}


REFERENCE_WORDS = ("mastoids", "average", "recorded")
EVERYONE = "*"

Name = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[Name], BeforeValidator(_listed)]
Names = Annotated[list[Name], BeforeValidator(_split)]
Codes = Annotated[Names, AfterValidator(_with_ranges)]
Milliseconds = Annotated[float, Field(ge=-60_000, le=60_000)]
Span = Annotated[tuple[Milliseconds, Milliseconds], AfterValidator(_plausible)]
Table = Annotated[Any, BeforeValidator(_table)]  # a file's name, a data frame or None
AnyCase = BeforeValidator(_choice)


class Reading(Section):
    """What a recording may not say about itself.

    Parameters
    ----------
    cnt_bits
        A Neuroscan CNT file's sample width, if its signal does not show it.
    scale
        Multiplies the signal, for a file that misstates its unit.
    stream, marker_stream
        The names of the EEG stream and of one marker stream in an XDF file.
    trigger_mask
        The bits of a trigger channel that carry the code. By default they are worked out.
    trigger_channel
        The one channel to take markers from, or false to take them from annotations alone.
    """

    cnt_bits: Literal[16, 32] | None = None
    scale: float = Field(default=1, gt=0)
    stream: str | None = None
    marker_stream: str | None = None
    trigger_mask: int | None = Field(default=None, gt=0)
    trigger_channel: str | Literal[False] | None = None


class Recordings(Reading):
    files: Annotated[list[Any] | dict[str, list[Any]], BeforeValidator(_recordings)]
    task: str | None = None


class Events(Section):
    codes: Codes = Field(default_factory=list)
    conditions: dict[str, Codes] = Field(default_factory=dict)
    delay_ms: Milliseconds = 0
    tolerance_ms: float = Field(default=100, gt=0, le=1000)


class Trials(Section):
    table: Table = None
    classes: Table = None
    features: Table = None
    participants: Table = None
    participant_column: str = "participant"
    marker_column: str | None = None
    onset_column: str | None = None
    where: Annotated[list[str], BeforeValidator(_conditions)] = Field(default_factory=list)
    pool: Names = Field(default_factory=list)
    missing: Texts = Field(default_factory=list)
    not_missing: Texts = Field(default_factory=list)
    sheet: Texts = Field(default_factory=list)
    classes_sheet: Texts = Field(default_factory=list)
    features_sheet: Texts = Field(default_factory=list)
    participants_sheet: Texts = Field(default_factory=list)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("classes", "features", "sheet", "pool", "where", "missing"):
            people_suffice = name in ("where", "missing") and self.participants is not None
            value = getattr(self, name)
            given = value if isinstance(value, list) else value is not None
            if given and self.table is None and not people_suffice:
                raise ChromindError(f"{name} needs a trial table. Set trials.table.")
        return self

    def with_options(self, options: dict[str, Any]) -> "Trials":
        """These settings with a caller's options added. A `sheet` replaces the one named here."""
        given = {name: value for name, value in options.items() if value is not None}
        extra = as_section(dict(self) | given, Trials)
        added = given.keys() & {"where", "pool", "missing", "not_missing"}
        return extra.model_copy(update={n: getattr(self, n) + getattr(extra, n) for n in added})


class Processing(Section):
    reference: Annotated[list[Name], BeforeValidator(_reference)] = Field(
        default=["mastoids"], min_length=1
    )
    recorded_reference: str | None = None
    low_pass_hz: float = Field(default=30, ge=0)
    high_pass_hz: float = Field(default=0, ge=0)
    epoch_ms: Span = (-200, 1000)
    baseline_ms: Span | Literal[False] | None = None  # None is everything up to the event
    reject_uv: float = Field(default=100, ge=0)
    min_kept: float = Field(default=0.75, ge=0, le=1)
    exclude: Names = Field(default_factory=list)
    eye_correction: Annotated[Literal["none", "regression", "ica"], AnyCase] = "none"
    eye_channels: Names = Field(default_factory=list)
    max_eye_loss: float = Field(default=0.25, gt=0, le=1)
    ica_components: int = Field(default=20, ge=2, le=256)
    ica_correlation: float = Field(default=0.4, gt=0, le=1)
    ica_seed: int = Field(default=0, ge=0, lt=2**32)
    noisy_channels: Annotated[Literal["interpolate", "keep"], AnyCase] = "interpolate"
    bad_channels: Annotated[dict[str, Names], BeforeValidator(_for_everyone)] = Field(default={})
    ignore_channels: Names = Field(default=["CB1", "CB2"])

    @property
    def baseline(self) -> tuple[float, float] | None:
        return None if self.baseline_ms is False else self.baseline_ms or (self.epoch_ms[0], 0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if 0 < self.low_pass_hz <= self.high_pass_hz:
            raise ChromindError("high_pass_hz must be below low_pass_hz.")
        if any(0 < hz < 0.005 for hz in (self.low_pass_hz, self.high_pass_hz)):
            raise ChromindError("a filter's edge must be 0.005 Hz or more, or 0 for no filter.")
        if self.baseline:
            self.check_inside("baseline_ms", self.baseline)
        return self

    def check_inside(self, name: str, span: tuple[float, float]) -> None:
        """Refuse a span of time that the epochs do not cover."""
        start, end = self.epoch_ms
        if not start <= span[0] <= span[1] <= end:
            raise ChromindError(
                f"{name} ({span[0]:g} to {span[1]:g} ms) is not inside epoch_ms "
                f"({start:g} to {end:g} ms). Change one of them."
            )


class Statistics(Section):
    preset: Annotated[Literal["lin2024"] | None, AnyCase] = None
    between: Names = Field(default_factory=list)
    correction: Annotated[Correction, AnyCase] = "greenhouse-geisser"
    adjust: Annotated[Adjustment, AnyCase] = "holm"
    generalize: Annotated[Literal["both", "people"], AnyCase] = "both"


class Contrast(Section):
    """A window and channels chosen in advance. The last factor is the one of interest."""

    name: Name
    window_ms: Span
    channels: Names = Field(default_factory=list)
    factors: Names | None = None  # None is the conditions of [events], if there are any
    polarity: Annotated[Literal["positive", "negative"] | None, AnyCase] = None
    fraction: float = Field(default=0.5, gt=0, lt=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.fraction != 0.5 and not self.polarity:
            raise ChromindError('fraction needs a polarity, "positive" or "negative".')
        return self


class ClusterTest(Section):
    """A search for a difference between two levels, anywhere in the epoch."""

    factor: str = "condition"
    levels: tuple[Name, Name] | None = None
    window_ms: Span | None = None
    permutations: int = Field(default=1024, ge=100, le=100_000)


class Regression(Section):
    """A search for a slope on a continuous predictor, anywhere in the epoch."""

    predictor: Name
    covariates: Names = Field(default_factory=list)
    window_ms: Span | None = None
    permutations: int = Field(default=1024, ge=100, le=100_000)


class Analysis(Section):
    """A whole analysis file. `write_template` writes one that explains every setting.

    Parameters
    ----------
    version, title
        The file's format, and the heading of the report.
    recordings, events, trials, processing, statistics
        The file's tables of the same names, each as a dictionary.
    contrast, cluster_test, regression
        A list of dictionaries, one for each block of that name.
    """

    version: Literal[1] = 1
    title: str = "Event-related potentials"
    recordings: Recordings
    events: Events = Events()
    trials: Trials = Trials()
    processing: Processing = Processing()
    statistics: Statistics = Statistics()
    contrast: Annotated[list[Contrast], BeforeValidator(_blocks)] = Field(default=[])
    cluster_test: Annotated[list[ClusterTest], BeforeValidator(_blocks)] = Field(default=[])
    regression: Annotated[list[Regression], BeforeValidator(_blocks)] = Field(default=[])

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        blocks = (self.contrast, self.cluster_test, self.regression)
        for window in (one.window_ms for some in blocks for one in some if one.window_ms):
            self.processing.check_inside("window_ms", window)
        return self


def as_section(given: object, model: type[SectionT]) -> SectionT:
    """Settings from a dictionary, with a mistake named as it is in a file."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise ChromindError(first_mistake(error)) from error


def template() -> str:
    """An analysis file with every setting explained."""
    return (files("chromind.erp") / "analysis.toml").read_text(encoding="utf-8")


@checked
def write_template(path: PathLike) -> None:
    """Write a commented analysis file to fill in.

    Parameters
    ----------
    path
        The new file. An existing file is never replaced.

    Returns
    -------
    None
    """
    if Path(path).exists():
        raise ChromindError(f"{path} exists already. Give another name.")
    write_text(path, template())
