"""The `naming` template, put together. Its trials are run like those of a rating study."""

from typing import TYPE_CHECKING

import pandas as pd

from chromind.io.keys import column_key
from chromind.study.naming.settings import NamingSettings
from chromind.study.naming.study import NamingStudy
from chromind.study.rating.procedure import ListProcedure
from chromind.study.rating.template import checked, counted, design_columns
from chromind.study.template import Template

if TYPE_CHECKING:
    from chromind.study.recorded import Recorded


def _patch_columns(settings: NamingSettings) -> list[str]:
    return ["chip", "color"] if column_key(settings.stimuli.source) == "wcs" else ["color"]


def _tables(data: "Recorded", trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    assert isinstance(data.settings, NamingSettings)
    names = counted(trials)[["participant", *_patch_columns(data.settings), "term"]]
    if "language" in data.answers:  # `naming score` keeps languages apart by this column
        names = data.answers[["participant", "language"]].merge(names, on="participant")
    return {"names": names, "trials": trials, "stimuli": data.stimuli}


TEMPLATE = Template(
    settings=NamingSettings,
    checked_study=lambda path, settings: checked(path, NamingStudy(path.parent, settings)),
    files=lambda study: study.files,
    procedure=ListProcedure,
    trial_columns=lambda given: design_columns(given, [*_patch_columns(given), "term"]),
    tables=_tables,
    meanings=lambda given: {"term": f"The answer to “{given.naming.question}”"},
)
