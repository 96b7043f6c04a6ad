"""The `rating` template, put together."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from chromind.errors import blaming
from chromind.study.questions.answers import scale_range
from chromind.study.rating.procedure import ListProcedure
from chromind.study.rating.sequence import ListStudy
from chromind.study.rating.settings import ListSettings, RatingSettings
from chromind.study.rating.study import RatingStudy
from chromind.study.template import Template

if TYPE_CHECKING:
    from chromind.study.recorded import Recorded


def checked(path: Path, study: ListStudy[Any]) -> ListStudy[Any]:
    """The study of the file at `path`, unless its stimuli cannot be put in order."""
    with blaming(path):
        study.check()
    return study


def design_columns(settings: ListSettings, own: list[str]) -> list[str]:
    """The columns of `trials.csv`: a template's `own`, among those of the design."""
    repeats = ["repeat"] * bool(settings.trials.repeats)
    checks = ["check_asked", "check_given"] * bool(settings.trials.checks)
    return ["block", "practice", *repeats, *own, *checks]


def counted(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials that are analysed: no practice, no second showings, no excluded people."""
    flags = trials.columns.intersection(["practice", "repeat", "excluded"])
    return trials[~trials[flags].any(axis=1)].drop(columns=flags)


def _stimulus_columns(settings: RatingSettings) -> list[str]:
    return ["file", "context"] if settings.stimuli.folder else ["color", "word"]


def _trial_columns(settings: RatingSettings) -> list[str]:
    names = [scale.name for scale in settings.prompts]
    times = [f"{name}_response_ms" for name in names[1:]]
    return design_columns(settings, [*_stimulus_columns(settings), *names, *times])


def _meanings(settings: RatingSettings) -> dict[str, str]:
    meanings = {}
    for scale in settings.prompts:
        ends = scale_range(scale.values[0], scale.values[-1], scale.low, scale.high)
        meanings[scale.name] = f"“{scale.question}” {ends}{' On a slider.' * scale.slider}"
        meanings[f"{scale.name}_response_ms"] = "From the onset of that scale to its response."
    return meanings


def _tables(data: "Recorded", trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    assert isinstance(data.settings, RatingSettings)
    names = [scale.name for scale in data.settings.prompts]
    ratings = counted(trials)[["participant", *_stimulus_columns(data.settings), *names]]
    return {"trials": trials, "stimuli": data.stimuli, "ratings": ratings}


TEMPLATE = Template(
    settings=RatingSettings,
    checked_study=lambda path, settings: checked(path, RatingStudy(path.parent, settings)),
    files=lambda study: study.pictures,
    procedure=ListProcedure,
    trial_columns=_trial_columns,
    tables=_tables,
    meanings=_meanings,
    examples=(("pictures", 36), ("practice", 10)),
)
