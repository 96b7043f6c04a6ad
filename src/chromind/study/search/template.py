"""The `kandinsky` and `design` templates, put together. Only their commented files differ."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from chromind.study.search.procedure import SearchProcedure
from chromind.study.search.screens import screens_table
from chromind.study.search.settings import StudySettings
from chromind.study.search.study import Study, checked_study, design_files
from chromind.study.settings import TrackerSettings
from chromind.study.template import Template

if TYPE_CHECKING:
    from chromind.study.recorded import Recorded


def recorded_screens(data: "Recorded") -> pd.DataFrame:
    """The table of screens of the people whom the server has stored."""
    assert isinstance(data.settings, StudySettings)
    records = {visit.person.name: visit.records for visit in data.visits}
    return screens_table(Study(data.folder, data.settings), records)


def _tables(data: "Recorded", trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    assert isinstance(data.settings, StudySettings)
    tables = {"screens": data.with_exclusions(recorded_screens(data)), "trials": trials}
    if data.settings.response.dwell == "gaze":
        samples = [np.array(one["gaze"], float) for visit in data.visits for one in visit.records]
        time, x, y = np.concatenate([np.empty((3, 0)), *samples], axis=1)
        rows = trials.index.repeat([part.shape[1] for part in samples])
        keys = trials.loc[rows, ["participant", "trial"]].reset_index(drop=True)
        tables["gaze"] = keys.assign(time_ms=time, x_px=x, y_px=y)
    return tables


def _as_served(study: Study) -> tuple[Study, TrackerSettings, list[str]]:
    response, tracking = study.settings.response, study.settings.tracker
    if response.dwell != "gaze" or tracking.kind != "none":
        return study, tracking, []
    evidence = [kind.replace("gaze", "pointer") for kind in response.evidence]
    note = "No [tracker] is set, so the pointer stands in and the data say pointer."
    return study.with_settings(response={"evidence": evidence}), tracking, [note]


TEMPLATE = Template(
    settings=StudySettings,
    checked_study=checked_study,
    files=design_files,
    procedure=SearchProcedure,
    trial_columns=lambda _: ["run", "screen", "condition", "target", "evidence"],
    tables=_tables,
    as_served=_as_served,
)
