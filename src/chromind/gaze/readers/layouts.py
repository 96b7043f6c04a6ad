"""Which columns hold the samples in each maker's tables. Names are as `name_and_unit` gives."""

import re
from dataclasses import dataclass

MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
LEAST_CONFIDENCE = 0.6  # Pupil Labs' advice

_SPELLINGS = {
    "s": "sec|secs|seconds?",
    "ms": "msec|milliseconds?",
    "us": "μs|microseconds?",
    "px": r"pix|pixels?|\w+ px",
}


@dataclass(frozen=True)
class Eye:
    """The columns of one eye. If `x` and `y` are the same, its cells hold pairs."""

    x: str
    y: str
    quality: str | None = None
    good: tuple[float, float] = (1, 1)  # the range of `quality` in which a sample counts


@dataclass(frozen=True)
class Layout:
    """A table's columns, as regular expressions. One eye is enough for a match."""

    format: str
    time: str
    time_unit: str | None
    eyes: dict[str, Eye]
    in_fractions: bool = True
    y_up: bool = False


# Columns that tell one trial from another, and what we call them.
LABELS = {
    "participant": "(participant|subject|subj)(id|name)?",
    "session": "(session|recording)(id|name)?",
    "block": "block(id|number)?",
    "trial": "trial|trial(id|number|index|nr)|mediaid",
    "eye": "eye",
}

_SIDES = ("left", "right")
_CONFIDENT = ("confidence", (LEAST_CONFIDENCE, 1))

SCENE_CAMERA = Layout(
    "Pupil Core scene camera",
    "(gaze)?timestamp",
    "s",
    {"both": Eye("normposx", "normposy", *_CONFIDENT)},
    y_up=True,
)
SMI = Layout(
    "SMI",
    "time",
    "us",
    {eye: Eye(f"{eye[0]}porx", f"{eye[0]}pory") for eye in ("both", *_SIDES)},
    in_fractions=False,
)
PLAIN = Layout(
    "table",
    "time|timestamp|t|recordingtimestamp",
    None,
    {"both": Eye("x|gaze(point)?x", "y|gaze(point)?y")}
    | {
        eye: Eye(f"{side}x|x{side}", f"{side}y|y{side}")
        for eye, side in (("left", "(left|l)"), ("right", "(right|r)"))
    },
    in_fractions=False,
)
LAYOUTS = (
    Layout(
        "Tobii",
        "time",
        "us",
        {
            eye: Eye(f"{eye[0]}gazepos2dx", f"{eye[0]}gazepos2dy", f"{eye[0]}validity", (0, 1))
            for eye in _SIDES
        },
    ),
    Layout(
        "Tobii Pro SDK",
        "devicetimestamp|systemtimestamp",  # the system's is long enough to lose digits in a file
        "us",
        {
            eye: Eye(
                f"{eye}gazepointondisplayarea",
                f"{eye}gazepointondisplayarea",
                f"{eye}gazepointvalidity",
            )
            for eye in _SIDES
        },
    ),
    Layout(
        "Gazepoint",
        "time",
        "s",
        {eye: Eye(f"{eye[0]}pogx", f"{eye[0]}pogy", f"{eye[0]}pogv") for eye in ("both", *_SIDES)},
    ),
    Layout(
        "Pupil Core surface",
        "gazetimestamp",
        "s",
        {"both": Eye("xnorm", "ynorm", *_CONFIDENT)},
        y_up=True,
    ),
    SCENE_CAMERA,
    SMI,
    PLAIN,
)
_EYES = [eye for layout in LAYOUTS for eye in layout.eyes.values()]
_USEFUL = {
    *LABELS.values(),
    *(layout.time for layout in LAYOUTS),
    *(pattern for eye in _EYES for pattern in (eye.x, eye.y, eye.quality) if pattern),
    "type",  # SMI's
}


def is_useful(column: str) -> bool:
    """Whether any layout reads this column. Most of an export's columns can be left unread."""
    return bool(re.fullmatch("|".join(sorted(_USEFUL)), name_and_unit(column)[0]))


def name_and_unit(column: object) -> tuple[str, str]:
    """`Gaze X [px]` and `gaze_x_px` are both ("gazex", "px")."""
    units = "|".join([*MS_PER_UNIT, *_SPELLINGS, *_SPELLINGS.values()])
    name, unit = str(column).strip().casefold(), ""
    if found := re.search(rf"[(\[](.*)[)\]]$|[\s_]({units})$", name):
        name, unit = name[: found.start()], (found[1] or found[2] or "").strip()
    for usual, others in _SPELLINGS.items():
        unit = usual if re.fullmatch(others, unit) else unit
    return re.sub(r"[\W_]", "", name), unit
