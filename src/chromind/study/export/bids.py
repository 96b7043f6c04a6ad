"""A study's events as a behavioural data set in the Brain Imaging Data Structure."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import pandas as pd

from chromind.study.export.dictionary import describer, meaning
from chromind.study.export.tables import TRIAL_KEY
from chromind.study.rating.settings import ListSettings
from chromind.study.recorded import Recorded
from chromind.study.trials.markers import STIMULUS_PHASES

_OWN = {
    "onset": {
        "Description": "From the person's consent. To time events from the start of an EEG "
        "recording, match them by value to its markers.",
        "Units": "s",
    },
    "duration": {"Description": meaning("duration_ms"), "Units": "s"},
    "trial_type": {"Description": meaning("phase")},
    "value": {"Description": meaning("marker")},
    "response_time": {"Description": meaning("response_ms"), "Units": "s"},
}


def bids_files(
    data: Recorded, tables: Mapping[str, pd.DataFrame]
) -> Iterator[tuple[str, pd.DataFrame | dict[str, Any] | str]]:
    """Each file's path in the data set, and its table, JSON or text."""
    task, title = data.settings.template, data.settings.title
    prompts = data.settings.prompts if isinstance(data.settings, ListSettings) else ()
    events = _events(tables["timing"], tables["trials"], [prompt.name for prompt in prompts])
    people, describe = tables["participants"], describer(data.settings)
    people = people[people["trials"] > 0].filter(["participant", "group", "finished", "excluded"])

    def described(column: str) -> dict[str, str]:
        unit, said = describe(column)
        return {"Description": said} | ({"Units": unit} if unit else {})

    made_by = [{"Name": "Chromind", "Version": version("chromind")}]
    description = {"Name": title, "BIDSVersion": "1.10.0", "DatasetType": "raw"}
    yield "dataset_description.json", description | {"GeneratedBy": made_by}
    yield "README", f"{title}\n\nThe events of a {task} study, as run in a browser by Chromind.\n"
    listed = people.assign(participant="sub-" + people["participant"].astype("str"))
    yield "participants.tsv", listed.rename(columns={"participant": "participant_id"})
    yield "participants.json", {name: described(name) for name in people.columns[1:]}
    yield (
        f"task-{task}_events.json",
        {"TaskName": task}
        | {name: _OWN.get(name) or described(name) for name in events.columns.drop("participant")},
    )
    for name, own in events.groupby("participant"):
        rows = own.drop(columns="participant").astype(object)
        yield f"sub-{name}/beh/sub-{name}_task-{task}_events.tsv", rows.where(rows.notna(), "n/a")


def _events(timing: pd.DataFrame, trials: pd.DataFrame, responses: list[str]) -> pd.DataFrame:
    rows = timing.merge(trials.drop(columns=["onset_s", "marker"]), on=TRIAL_KEY)
    answered = rows["phase"].isin(["scale", "screen"])
    for name in responses:
        rated = answered | rows["phase"].isin(STIMULUS_PHASES)
        rows[name] = rows[name].convert_dtypes().where(rated)
    standard = {
        "onset": rows["onset_s"],
        "duration": (rows["duration_ms"].astype(float) / 1000).round(4),
        "trial_type": rows["phase"],
        "value": rows["marker"],
        "response_time": (rows["response_ms"] / 1000).round(4).where(answered),
    }
    rest = trials.columns.drop(["onset_s", "marker", "response_ms"])
    return pd.concat([pd.DataFrame(standard), rows[rest]], axis=1).sort_values("onset")
