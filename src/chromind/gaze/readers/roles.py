"""What the other columns of a table of samples mean. Names are as `name_and_unit` gives."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from chromind.gaze.readers.layouts import LAYOUTS, name_and_unit
from chromind.io.pictures import PICTURE_SUFFIXES

_NAMING = "(id|no|nr|n|num|number|index|idx|count|code|name|label|file|filename|path)?"

# Columns that tell one trial from another, and what we call them.
LABELS = {
    "participant": f"participant|(participant|subject|subj|sub|person|observer|viewer|wearer|pp|vp"
    f"|respondent){_NAMING}|recordingsessionlabel|pid|userid|username",
    "session": f"session|(session|ses|recording|visit){_NAMING}|datafile",
    "block": f"block|(block|run|section|segment){_NAMING}|blocksthisn",
    "trial": f"trial|trialindex|trial{_NAMING}|trialsthisn|mediaid",
    "stimulus": f"stimulus|presentedstimulusname|(presented|source)?(stimulus|stimuli|stim|picture"
    f"|pic|image|img|painting|artwork|photo|media|item|slide){_NAMING}",
    "condition": "condition|cond",
    "task": "task",
    "phase": "phase|routine",
    "sheet": "sheet",
    "eye": "eye",
}
STIMULUS = "stim(?:ulus|uli)?|image|img|picture|pic|painting|photo|scene|target"
ONSET = f"onset(time)?|({STIMULUS}){{1,2}}(onset|on|start|started)(time)?"
SENSOR = "sensor|type|source|stream|device"
# An event's column, and the one that holds its value.
EVENTS = {
    "event": "eventvalue",
    "studioevent": "studioeventdata",
    "externalevent": "externaleventvalue",
    "keypressevent": None,
    "mouseevent": None,
    "(sample)?(message|msg)s?|events|markers?|trigger|user": None,
}
BOX = {
    "left": "presentedmediapositionx|mediaposx",
    "top": "presentedmediapositiony|mediaposy",
    "width": "(presented)?mediawidth",
    "height": "(presented)?mediaheight",
    "picture_width": "originalmediawidth",
    "picture_height": "originalmediaheight",
}
RESOLUTION = "recordingresolution(width|height)?"
VALIDATION = "averagevalidationaccuracy"
MOUSE = "mousepositionx"
UNITS = "(win|window)?units"

_EYES = [eye for layout in LAYOUTS for eye in layout.eyes.values()]
_KNOWN = re.compile(
    "|".join(
        filter(
            None,
            [
                *(layout.time for layout in LAYOUTS),
                *(part for e in _EYES for part in (e.x, e.y, e.quality, e.pupil, e.blink)),
                *LABELS.values(),
                *EVENTS,
                *EVENTS.values(),
                *BOX.values(),
                *(SENSOR, RESOLUTION, VALIDATION, MOUSE, UNITS),
            ],
        )
    )
)
# What trackers and their software measure or log, as against what experimenters vary.
_SIGNAL = re.compile(
    r".*(pupil|fixation|fixindex|sacc|blink|confid|calibr|aoi|interestarea|mouse|velocity|acceler"
    r"|time|resolution|pog|viewport|button|eyemovement|eventtype).*|.*(gaze|eye).*[xyz]"
    r"|(date|clock|local|system|device).*|(left|right)?valid(ity)?(left|right)?"
    r"|status|delay|cnt|frame|index|ungrouped|roi|area|unnamed\d*|[a-z]?[xyzv]"
)
# In a maker's export these are signals too. In a user's own, they may be left_image or gaze_cue.
_MAKERS = re.compile(
    r".*(gaze|eye|valid|date|event|position|distance|sample).*"
    r"|(recording|studio|project|export|experiment|filter|left|right|cam|htarget|ip).*"
)


def is_wanted(column: str, foreign: str | None = None) -> bool:
    """Whether a column is worth reading. Most of an export's columns are signals of no use here."""
    name = name_and_unit(column)[0]
    is_makers = _MAKERS.fullmatch(name) and not (foreign and re.fullmatch(foreign, str(column)))
    is_signal = is_makers or _SIGNAL.fullmatch(name)
    return bool(_KNOWN.fullmatch(name) or re.fullmatch(ONSET, name) or not is_signal)


def is_unknown(column: str, foreign: str | None = None) -> bool:
    """Whether a column may be one of the experiment's variables."""
    return is_wanted(column, foreign) and not _KNOWN.fullmatch(name_and_unit(column)[0])


def find_all(columns: Iterable[str], pattern: str | None) -> list[str]:
    """The columns that match, by the order of the pattern's plain spellings and then of units."""
    spellings = (pattern or "").split("|")

    def rank(column: str) -> tuple[int, bool]:
        name, unit = name_and_unit(column)
        place = spellings.index(name) if name in spellings else len(spellings)
        return place, unit not in ("", "px", "deg")

    matches = (c for c in columns if pattern and re.fullmatch(pattern, name_and_unit(c)[0]))
    return sorted(matches, key=rank)


def find(columns: Iterable[str], pattern: str | None) -> str | None:
    """The column that matches best."""
    return next(iter(find_all(columns, pattern)), None)


@lru_cache(maxsize=4096)
def label_of(column: str) -> str | None:
    """What we call this column, if it tells trials apart."""
    return next((label for label, pattern in LABELS.items() if find([column], pattern)), None)


def picture_among(cells: Mapping[str, object]) -> str | None:
    """The one column that names a picture's file, unless another is called the stimulus.

    It comes before a column such as `item`, which several versions of a picture may share.
    """
    files = [name for name, cell in cells.items() if is_picture_name(cell)]
    is_stated = find(cells, "stimulus|presentedstimulusname")
    return files[0] if len(files) == 1 and not is_stated else None


def is_picture_name(text: object) -> bool:
    """Whether a cell or a word names a picture's file."""
    return isinstance(text, str) and text.lower().endswith(tuple(PICTURE_SUFFIXES))
