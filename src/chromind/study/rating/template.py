"""The `rating` template, put together."""

from typing import TYPE_CHECKING

import pandas as pd

from chromind.study.rating.procedure import RatingProcedure
from chromind.study.rating.settings import RatingSettings
from chromind.study.rating.study import checked_study
from chromind.study.template import Template

if TYPE_CHECKING:
    from chromind.study.recorded import Recorded


def _trial_columns(settings: RatingSettings) -> list[str]:
    stimulus = ["file", "context"] if settings.stimuli.folder else ["color", "word"]
    return ["block", "practice", *stimulus, "rating"]


def _tables(data: "Recorded", trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tables = {"trials": trials, "stimuli": data.stimuli}
    if "word" in trials:
        columns = ["participant", "color", "word", "rating"]
        tables["ratings"] = trials.loc[~trials["practice"], columns]
    return tables


TEMPLATE = Template(
    settings=RatingSettings,
    checked_study=checked_study,
    files=lambda study: study.pictures,
    procedure=RatingProcedure,
    trial_columns=_trial_columns,
    tables=_tables,
    examples=(("pictures", 36), ("practice", 10)),
)
