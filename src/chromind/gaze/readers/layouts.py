"""Which columns hold the samples in each maker's tables. Names are as `name_and_unit` gives."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

Origin = Literal["top-left", "center", "bottom-left"]
Units = Literal["px", "fraction", "norm", "height", "deg", "cm", "mm"]

MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
LEAST_CONFIDENCE = 0.6  # Pupil Labs' advice

_SPELLINGS = {
    "s": "sec|secs|seconds?",
    "ms": "msec|milliseconds?",
    "us": "μs|microseconds?",
    "px": "pix|pixels?|(?:dacs|adcs|rcs) ?px",  # Tobii's MCS is on the medium, not on the screen
    "deg": "degrees?|dva|°",
    "cm": "cm",
    "mm": "mm",
}


@dataclass(frozen=True)
class Eye:
    """The columns of one eye. If `x` and `y` are the same, its cells hold pairs."""

    x: str
    y: str
    quality: str | None = None
    good: tuple[tuple[float, float], ...] = ((1, 1),)  # the ranges of `quality` that count
    pupil: str | None = None
    blink: str | None = None  # any number but 0 in this column is a closed eye


@dataclass(frozen=True)
class Layout:
    """A table's columns, as regular expressions. One eye is enough for a match."""

    format: str
    time: str
    time_unit: str | None  # None if it depends on how the file was exported
    eyes: dict[str, Eye]
    units: Units | None = "fraction"
    origin: Origin | None = "top-left"
    signature: str = ".*"  # a column that only this layout has
    pupil_unit: str = "mm"
    scene_camera: bool = False
    marks_onsets: bool = False
    has_variables: bool = False  # whether experimenters add columns of their own
    foreign: str | None = None  # headings, as written, that the maker's software never uses


_SIDES = ("left", "right")
_CONFIDENT = ("confidence", ((LEAST_CONFIDENCE, 1),))
_TOBII_GOOD = ((0, 1),)


def _neon(x: str, y: str) -> dict[str, Eye]:
    return {"both": Eye(x, y, "worn", blink="blinkid")}


def _plain(side: str) -> Eye:
    def either_way(word: str) -> str:
        return f"{side}{word}|{word}{side}"

    x, y = (f"{either_way(f'(gaze(point)?)?{axis}')}|gaze(point)?{side}{axis}" for axis in "xy")
    pupil, blink = either_way("pupil(size|diameter)?"), either_way("(is|in)?blink")
    return Eye(x, y, either_way("(is)?valid"), pupil=pupil, blink=blink)


PLAIN = Layout(
    "table",
    "time|timestamp|t|recordingtimestamp",
    None,
    {"both": _plain(""), "left": _plain("(left|l)"), "right": _plain("(right|r)")},
    "px",
    None,
    pupil_unit="au",
    has_variables=True,
    foreign=".*",
)
PRO_LAB = Layout(
    "Tobii Pro Lab",
    "recordingtimestamp|computertimestamp|eyetrackertimestamp|timestamp",
    None,
    {"both": Eye("gazepointx", "gazepointy")}
    | {
        eye: Eye(
            f"gazepoint({eye}x|x{eye})",
            f"gazepoint({eye}y|y{eye})",
            f"validity{eye}",
            _TOBII_GOOD,
            f"pupil(diameter)?{eye}",
        )
        for eye in _SIDES
    },
    "px",
    signature="recordingtimestamp|sensor|validity(left|right)|presented(stimulus|media)name",
    marks_onsets=True,
    has_variables=True,
)
LAYOUTS = (
    Layout(
        "Tobii",
        "time",
        "us",
        {
            eye: Eye(f"{e}gazepos2dx", f"{e}gazepos2dy", f"{e}validity", _TOBII_GOOD, f"{e}pupildm")
            for eye, e in zip(_SIDES, "lr", strict=True)
        },
    ),
    *(
        Layout(
            name,
            "devicetimestamp|systemtimestamp",  # the system's may have lost digits in a file
            "us",
            {
                eye: Eye(
                    f"{eye}gazepointondisplayarea{x}",
                    f"{eye}gazepointondisplayarea{y}",
                    f"{eye}gazepointvalid(ity)?",
                    pupil=f"{eye}pupildiameter",
                )
                for eye in _SIDES
            },
            has_variables=True,
        )
        for name, x, y in (("Tobii Pro SDK", "", ""), ("Titta", "x", "y"))
    ),
    replace(
        PRO_LAB,
        format="Tobii Pro Glasses",
        signature="gazepoint3dx|gyrox|accelerometerx|recordingmedianame",
        scene_camera=True,
    ),
    replace(
        PRO_LAB,
        format="Tobii Studio",
        signature="studio.*|medianame|mediaposx|gazeeventtype|stimuliname",
    ),
    PRO_LAB,
    Layout(
        "Gazepoint",
        "time",
        "s",
        {
            eye: Eye(f"{e}pogx", f"{e}pogy", f"{e}pogv", pupil=f"{e}pmm")
            for eye, e in zip(("both", *_SIDES), "blr", strict=True)
        },
        marks_onsets=True,
    ),
    Layout(
        "PsychoPy ioHub",
        "time",
        "s",
        # The status is 20 where the left eye is lost, 2 for the right or only one, 22 for both.
        {
            eye: Eye(f"{e}gazex", f"{e}gazey", "status", good, f"{e}pupilmeasure1")
            for eye, e, good in (
                ("both", "", ((0, 0),)),
                ("left", "left", ((0, 2),)),
                ("right", "right", ((0, 0), (20, 20))),
            )
        },
        None,
        "center",
        signature="loggedtime|devicetime|(left|right)?pupilmeasure1",
        pupil_unit="au",
        has_variables=True,
    ),
    Layout(
        "EyeLink Data Viewer",
        "timestamp",
        "ms",
        {
            eye: Eye(f"{e}gazex", f"{e}gazey", pupil=f"{e}pupilsize", blink=f"{e}inblink")
            for eye, e in zip(("both", *_SIDES), ("average", *_SIDES), strict=True)
        },
        "px",
        signature="recordingsessionlabel|samplemessage|sampleindex|eyetracked|.*inblink",
        pupil_unit="au",
        has_variables=True,
        foreign=".*[a-z].*",
    ),
    Layout(
        "Pupil Core surface",
        "gazetimestamp",
        "s",
        {"both": Eye("xnorm", "ynorm", *_CONFIDENT)},
        origin="bottom-left",
    ),
    Layout(
        "Pupil Core scene camera",
        "(gaze)?timestamp",
        "s",
        {"both": Eye("normposx", "normposy", *_CONFIDENT)},
        origin="bottom-left",
        scene_camera=True,
    ),
    Layout(
        "Pupil Neon surface",
        "timestamp",
        "ns",
        _neon("gazepositiononsurfacex", "gazepositiononsurfacey"),
    ),
    Layout(
        "Pupil Neon reference image",
        "timestamp",
        "ns",
        _neon("gazepositioninreferenceimagex", "gazepositioninreferenceimagey"),
        "px",
    ),
    Layout(
        "Pupil Neon scene camera",
        "timestamp",
        "ns",
        _neon("gazex", "gazey"),
        "px",
        signature="worn|sectionid|azimuth|blinkid",
        scene_camera=True,
    ),
    Layout(
        "SMI",
        "time",
        "us",
        {
            eye: Eye(f"{e}porx", f"{e}pory", pupil=f"{e}mappeddiameter|{e}pupildiameter")
            for eye, e in zip(("both", *_SIDES), "blr", strict=True)
        },
        "px",
        marks_onsets=True,
    ),
    PLAIN,
)


@lru_cache(maxsize=4096)
def name_and_unit(column: object) -> tuple[str, str]:
    """`Gaze X [px]` and `gaze_x_px` are both ("gazex", "px")."""
    units = "|".join([*MS_PER_UNIT, *_SPELLINGS, *_SPELLINGS.values()])
    name, unit = str(column).strip().casefold(), ""
    if found := re.search(rf"[(\[](.*)[)\]]$|[\s_]({units})$", name):
        name, unit = name[: found.start()], (found[1] or found[2] or "").strip()
    for usual, others in _SPELLINGS.items():
        unit = usual if re.fullmatch(others, unit) else unit
    return re.sub(r"[\W_]", "", name), unit
