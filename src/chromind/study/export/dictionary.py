"""What each exported column means."""

from collections.abc import Mapping

import pandas as pd

from chromind.study.search.screens import COLUMNS
from chromind.study.trials.markers import EVENT_CODES

_CODES = ", ".join(f"{code} {event}" for event, code in EVENT_CODES.items())
_MEANINGS = COLUMNS | {
    "participant": "The person's number in this study. A withdrawn number is never used again.",
    "trial": "From 1, in the order shown, practice included.",
    "block": "From 1; 0 for practice.",
    "practice": "Whether it was for practice. Leave these out of analyses.",
    "file": "The picture's path in the study's folder of pictures.",
    "context": "The cue shown before the picture.",
    "color": "The patch, in sRGB.",
    "word": "The word that the patch was rated against.",
    "rating": "The point chosen on the scale, from 1.",
    "response_ms": "From the onset of the scale, or of the ring, to the response.",
    "onset_s": "The onset, from the person's consent. In trials, that of the picture or the ring.",
    "marker": f"The EEG marker. A stimulus has 1 + (trial - 1) modulo 200. Others: {_CODES}.",
    "group": "The counterbalancing group, from 1. Each pairs the pictures with other cues.",
    "finished": "Whether the last trial was saved.",
    "trials": "How many trials were saved.",
    "started": "When consent was given.",
    "minutes": "From consent to the latest trial.",
    "browser": "What the browser said that it was.",
    "consent": "The text that the person agreed to.",
    "event": "loaded, hidden, visible, resized, zoomed, left_full_screen, paused, offline, "
    "accuracy_passed or accuracy_failed.",
    "phase": "The part of the trial. A blank belongs to the trial that follows it.",
    "time_s": "When it happened, from the person's consent.",
    "error_deg": "The tracker's mean error in an accuracy check.",
    "requested_ms": "The duration asked for; empty where a response ends the phase.",
    "duration_ms": "The duration achieved, from one animation frame to another.",
    "frame_ms": "The screen's refresh interval, as measured.",
    "dropped_frames": "How many frames the browser skipped during the phase.",
    "width_px": "The window's width, in CSS pixels.",
    "height_px": "The window's height, in CSS pixels.",
    "pixel_ratio": "Device pixels in a CSS pixel. Zooming changes it.",
    "px_per_mm": "CSS pixels in a millimetre.",
    "distance_cm": "The viewing distance that the person gave, or else the study's.",
    "scale": "1 at the study's visual angles, and less where the stimuli were shrunk to fit.",
    "calibrated": "Whether px_per_mm was measured with a card. If not, it is a guess.",
    "full_screen": "Whether the study filled the screen.",
    "device": "mouse, touch, pen or key; empty if none was used.",
    "clock_error_ms": "The most by which the browser's clock can have been off the study's.",
    "interruptions": "Reloads and disturbances in this trial. If any, it may have been seen twice.",
    "size_mm": "The width achieved by a design, or by a picture's longer side.",
    "size_deg": "The same as a visual angle.",
    "ring_deg": "The angle achieved from the cross to the middle of each design.",
    "time_ms": "The sample's time, from the onset of the ring.",
    "x_px": "Gaze from the screen's left edge, in CSS pixels; empty where the eyes were not seen.",
    "y_px": "Gaze from the screen's top edge, in CSS pixels.",
    "prolific_id": "PROLIFIC_PID in the link. It identifies a person: do not share this table.",
    "prolific_study": "STUDY_ID in the link.",
    "prolific_session": "SESSION_ID in the link.",
}
_UNITS = {"ms": "ms", "s": "s", "mm": "mm", "cm": "cm", "deg": "degrees", "px": "pixels"}


def meaning(column: str) -> str:
    if column.startswith("gene_"):
        return f"The design's {column.removeprefix('gene_')}."
    if column.startswith("class"):
        return "The picture's feature class, from the study's table of classes."
    return _MEANINGS[column]


def unit(column: str) -> str:
    if column.startswith(("gene_", "class")):
        return ""
    return "pixels/mm" if column == "px_per_mm" else _UNITS.get(column.rpartition("_")[2], "")


def data_dictionary(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each column of each table."""
    rows = [(name, c, unit(c), meaning(c)) for name, table in tables.items() for c in table.columns]
    return pd.DataFrame(rows, columns=["table", "column", "unit", "meaning"])
