"""What each exported column means."""

from collections.abc import Callable, Mapping

import pandas as pd

from chromind.study.folder import TEMPLATES, AnySettings
from chromind.study.questions.answers import answer_meanings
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
    "chip": "The place on the World Color Survey's grid.",
    "in_gamut": "Whether sRGB has the colour. If not, `color` is the clipped one that was shown.",
    "repeat": "Whether this is a second showing, for the person's consistency.",
    "check_asked": "The number that an attention check after this trial asked for.",
    "check_given": "The number that was given.",
    "excluded": "Whether the study's rules exclude the person. Leave these out of analyses.",
    "reasons": "The rules that exclude the person.",
    "checks": "How many attention checks the person came to.",
    "checks_failed": "How many of those were answered wrongly.",
    "median_response_ms": "The median of response_ms, without practice.",
    "same_response": "The share of trials with the person's commonest response; from 10 trials.",
    "consistency": "Between the showings of 5 or more repeated stimuli: Pearson's r of the "
    "ratings on the first scale, or the share of names that are the same.",
    "response_ms": "From the onset of the first scale, or of the ring, to the response.",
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


def describer(settings: AnySettings) -> Callable[[str], tuple[str, str]]:
    """A function from a column of this study to its unit and its meaning."""
    own = TEMPLATES[settings.template].meanings(settings) | answer_meanings(settings)

    def describe(column: str) -> tuple[str, str]:
        if column in own:  # named by the researcher, so its ending says nothing
            return "ms" * column.endswith("_response_ms"), own[column]
        if column.startswith("gene_"):
            return "", f"The design's {column.removeprefix('gene_')}."
        if column.startswith("class"):
            return "", "The picture's feature class, from the study's table of classes."
        unit = "pixels/mm" if column == "px_per_mm" else _UNITS.get(column.rpartition("_")[2], "")
        return unit, meaning(column)

    return describe


def meaning(column: str) -> str:
    return _MEANINGS[column]


def data_dictionary(settings: AnySettings, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each column of each table."""
    describe = describer(settings)
    rows = [(name, column, *describe(column)) for name in tables for column in tables[name]]
    return pd.DataFrame(rows, columns=["table", "column", "unit", "meaning"])
