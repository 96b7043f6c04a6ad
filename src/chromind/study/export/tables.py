"""A study's stored records as tidy tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from chromind.study.folder import TEMPLATES
from chromind.study.recorded import ParticipantData, Recorded
from chromind.study.search.settings import StudySettings
from chromind.study.trials.markers import STIMULUS_PHASES, marker_code

Row = dict[str, Any]

TRIAL_KEY = ["participant", "trial"]
_VIEW = ["width_px", "height_px", "pixel_ratio", "px_per_mm", "distance_cm", "scale", "frame_ms"]
_HARMLESS = ("loaded", "visible", "accuracy_passed", "accuracy_failed")


def study_tables(data: Recorded) -> dict[str, pd.DataFrame]:
    """Every table that the study has, by name. The first holds its responses."""
    tables = TEMPLATES[data.settings.template].tables(data, trials_table(data))
    tables |= {"participants": _participants_table(data), "events": _events_table(data)}
    tables |= {"timing": timing_table(data), "viewing": viewing_table(data)}
    if data.settings.questions:
        tables["answers"] = data.answers
    if data.screened:
        tables["screening"] = data.screening
    # Apart, so that all the rest can be shared.
    ids = ["prolific_study", "prolific_session"]
    prolific = [
        (visit.person.name, visit.person.prolific_id, *map(visit.details.get, ids))
        for visit in data.visits
        if visit.person.prolific_id
    ]
    columns = ["participant", "prolific_id", *ids]
    return tables | ({"prolific": pd.DataFrame(prolific, columns=columns)} if prolific else {})


def trials_table(data: Recorded) -> pd.DataFrame:
    """A row for each trial, in the order shown."""
    own, rows = TEMPLATES[data.settings.template].trial_columns(data.settings), []
    for visit, record, key in _records(data):
        shown = next(phase for phase in record["phases"] if phase["name"] in STIMULUS_PHASES)
        row = record | key | {"practice": record.get("block") == 0}
        row["onset_s"] = _seconds(visit, shown["onset_ms"] + record["display_delay_ms"])
        rows.append(row | {"marker": marker_code(shown["name"], record["number"])})
    table = pd.DataFrame(rows, columns=[*TRIAL_KEY, *own, "response_ms", "onset_s", "marker"])
    types: Row = {"response_ms": float} | ({"practice": bool} if "practice" in own else {})
    types |= {name: "Int64" for name in own if name.startswith("check_")}
    return data.with_exclusions(table.astype(types).round({"response_ms": 1}))


def timing_table(data: Recorded) -> pd.DataFrame:
    """A row for each phase of each trial: what was asked for, and what the browser achieved."""
    asked = {name[:-3]: ms for name, ms in data.settings.timing.model_dump().items()}
    if isinstance(data.settings, StudySettings) and "choice" in data.settings.response.evidence:
        del asked["screen"]
    rows = [
        (
            *key.values(),
            phase["name"],
            _seconds(visit, phase["onset_ms"] + record["display_delay_ms"]),
            asked.get(phase["name"], np.nan),
            round(phase["duration_ms"], 2),
            round(record["view"]["frame_ms"], 2),
            phase["dropped_frames"],
            marker_code(phase["name"], record["number"]),
        )
        for visit, record, key in _records(data)
        for phase in record["phases"]
    ]
    times = ["onset_s", "requested_ms", "duration_ms", "frame_ms", "dropped_frames"]
    return pd.DataFrame(rows, columns=[*TRIAL_KEY, "phase", *times, "marker"])


def viewing_table(data: Recorded) -> pd.DataFrame:
    """A row for each trial: the screen that it was seen on, and what disturbed it."""
    display, rows = data.settings.display, []
    disturbed = Counter(
        (visit.person.name, event["trial"])
        for visit in data.visits
        for event in _disturbances(visit)
    )
    for _, record, key in _records(data):
        row = record | key | record["view"]
        rows.append(row | {"interruptions": disturbed[key["participant"], key["trial"]]})
    flags = ["calibrated", "full_screen", "device", "clock_error_ms", "interruptions"]
    table = pd.DataFrame(rows, columns=[*TRIAL_KEY, *_VIEW, *flags])
    scale = table["scale"].to_numpy(float)
    table["size_mm"] = display.size_mm * scale * table["distance_cm"] / display.distance_cm
    table["size_deg"] = 2 * np.degrees(
        np.arctan(scale * display.size_mm / display.distance_cm / 20)
    )
    if isinstance(data.settings, StudySettings):
        reach = np.tan(np.radians(data.settings.display.ring_deg))
        table["ring_deg"] = np.degrees(np.arctan(scale * reach))
    return table.round(3)


def _disturbances(visit: ParticipantData) -> Iterator[Row]:
    """Events that cut into a trial. Any loading of the page but the first is one."""
    loads = [event for event in visit.events if event["event"] == "loaded"]
    yield from loads[1:]
    yield from (event for event in visit.events if event["event"] not in _HARMLESS)


def _participants_table(data: Recorded) -> pd.DataFrame:
    rows = [
        (
            *(person.name, person.group + 1, person.finished, person.trials),
            datetime.fromtimestamp(person.started_s, UTC).isoformat(timespec="seconds"),
            round((person.saved_s - person.started_s) / 60, 2),
            *(details["browser"], details["consent"].strip()),
        )
        for person, details in ((visit.person, visit.details) for visit in data.visits)
    ]
    columns = ["participant", "group", "finished", "trials", "started", "minutes"]
    return data.with_exclusions(pd.DataFrame(rows, columns=[*columns, "browser", "consent"]))


def _events_table(data: Recorded) -> pd.DataFrame:
    rows = [
        event | {"participant": visit.person.name, "time_s": _seconds(visit, event["time_ms"])}
        for visit in data.visits
        for event in visit.events
    ]
    return pd.DataFrame(rows, columns=[*TRIAL_KEY, "event", "phase", "time_s", "error_deg"])


def _records(data: Recorded) -> Iterator[tuple[ParticipantData, Row, Row]]:
    for visit in data.visits:
        for record in visit.records:
            yield visit, record, {"participant": visit.person.name, "trial": record["number"]}


def _seconds(visit: ParticipantData, time_ms: float) -> float:
    return round(time_ms / 1000 - visit.person.started_s, 4)
