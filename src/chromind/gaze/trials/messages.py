"""What messages say of a trial: when its stimulus was on show, its variables, picture and areas.

The `!V` messages are those of EyeLink Data Viewer's protocol.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from chromind.errors import ChromindError, abridged
from chromind.gaze.areas import Area, area_of_line, read_ias
from chromind.gaze.placement import Placement
from chromind.gaze.readers.roles import ONSET, STIMULUS, find, is_picture_name
from chromind.gaze.screen import Screen
from chromind.gaze.trials.trial import Trial, with_variables

Event = tuple[float, str]

WHOLE = "none"  # as `onset=` or `offset=`, it says that no message marks it

_THING = rf"(?:(?:{STIMULUS})[ _-]?){{1,2}}"
_OTHER_SCREEN = "fix|cross|mask|blank|rating|question|response|feedback|instruction"
_VARIABLE = r"(?:!V TRIAL_VAR|var)\s+"  # the second is OpenSesame's
_WORD_END = r"(?![^\W_])[ _:=-]*"
_IMAGE = r"!V IMGLOAD\s+"
# From the most telling to the least. The first that a file uses is taken.
_ONSETS = (
    rf"(?:{_THING}(?:onset|on|start(?:ed)?|display|shown?)|(?:onset|show|start|display)[ _-]?"
    rf"{_THING}(?<![ _-])|onset(?![ _-]?(?:{_OTHER_SCREEN}))){_WORD_END}",
    rf"(?:synctime|display[ _]?on(?:set)?){_WORD_END}",
    _IMAGE,
)
_OFFSET = (
    rf"(?:{_THING}(?:offset|off|end(?:ed)?|stop)|(?:end|stop|hide)[ _-]?{_THING}(?<![ _-])|offset"
    rf"|display[ _]?off|blank(?:[ _]?screen)?|endtime|end_trial_display|mask[ _]?on(?:set)?)"
    rf"{_WORD_END}"
)
# Messages that mark no change of screen, and those that mark no coming of the stimulus.
_NO_SCREEN = (
    r"!V|var\s|TRIAL[ _]?(ID|RESULT|VAR|OK)|fixation$|.*(key|button|mouse|press|click|record"
    r"|resp(?!\w*(screen|onset))|drift|calib|sacc|blink|unclassified)"
)
_NO_ONSET = rf"{_NO_SCREEN}|.*(resp|end|stop|off|time_?out|fix)"
_TOBII_ONSETS = ("ImageStimulusStart", "ImageStart")  # whose value names the stimulus
_FROM_START = "to count from the start of each trial"
_AT_ONCE_MS = 50  # messages this close are about one screen
_SHORTEST_SHOWING_MS = 300


def with_messages(
    trials: list[Trial],
    onset: str | None,
    offset: str | None,
    screen: Screen,
    folder: Path,
    columns: Iterable[str],
) -> tuple[list[Trial], list[str], str]:
    """The trials as their messages describe them, notes, and any doubt about the time on show.

    `columns` are the user's own, in the file and in the table of trials.
    """
    starts, notes = _onset_pattern(trials, onset)
    ends = None if WHOLE in (offset, offset or onset) else _pattern(offset) if offset else _OFFSET
    if offset and ends and not any(_matching(trial.messages, ends) for trial in trials):
        raise _no_such("offset", offset, trials)
    loaded = [{m.string for _, m in _matching(trial.messages, _IMAGE)} for trial in trials]
    fixtures = set.intersection(*filter(None, loaded)) if any(loaded) else set()
    described, unmarked = [], []
    for trial in trials:
        showings = list(_showings(trial, starts, ends))
        unmarked += [trial.name] * (not showings)
        described += [_described(showing, screen, folder, fixtures) for showing in showings]
    if unmarked:
        notes.append(f"Left out, for want of an onset message: {abridged(unmarked, 3)}.")
    if not (starts or onset):
        doubt = _doubt(described, "onset", _NO_ONSET, _FROM_START)
        if not doubt and (column := find([*columns, *described[0].variables], ONSET)):
            doubt = (
                f"{column!r} may say when the stimulus came. Give those times as onset_ms, on the "
                f"recording's clock, in `trials=TABLE`, or give `onset={WHOLE!r}` {_FROM_START}."
            )
    elif starts and not offset and not any(_matching(t.messages, _OFFSET) for t in trials):
        doubt = _doubt(described, "offset", _NO_SCREEN, "if the stimulus stayed")
    else:
        doubt = ""
    return described, notes, doubt


def _doubt(trials: list[Trial], option: str, harmless: str, otherwise: str) -> str:
    if not (kinds := _unexplained(trials, harmless)):
        return ""
    return (
        f"one of the messages {abridged(kinds)} may be the stimulus's {option}. Name it, as in "
        f"`{option}={kinds[0]!r}`, or give `{option}={WHOLE!r}` {otherwise}."
    )


def _unexplained(trials: list[Trial], harmless: str) -> list[str]:
    """Messages well inside most trials."""
    counts = Counter(
        kind
        for trial in trials
        for kind in {
            _kind(text)
            for time, text in trial.messages
            if trial.window_ms[0] + 2 * _AT_ONCE_MS < time
            if time < trial.window_ms[1] - _SHORTEST_SHOWING_MS
            if not re.match(harmless, text, re.IGNORECASE)
        }
    )
    return sorted(kind for kind, count in counts.items() if count > len(trials) / 2)


def _kind(text: str) -> str:
    """A pattern for the message's first word, without what differs from trial to trial."""
    word = text.split(maxsplit=1)[0] if text else ""
    return f"*{Path(word).suffix}" if is_picture_name(word) else re.sub(r"\d+", "#", word)


def _pattern(given: str) -> str:
    """A message's first words, in which * stands for anything and # for any number."""
    words = re.escape(given.rstrip("*")).replace(r"\*", ".*?").replace(r"\#", r"(?:#|\d+)")
    return words + _WORD_END * given[-1].isalnum()


def _matching(messages: list[Event], pattern: str) -> list[tuple[float, re.Match[str]]]:
    matches = ((time, re.match(pattern, text, re.IGNORECASE)) for time, text in messages)
    return sorted(((time, match) for time, match in matches if match), key=lambda pair: pair[0])


def _onsets(trial: Trial, pattern: str) -> list[tuple[float, re.Match[str]]]:
    if not (found := _matching(trial.messages, pattern)):
        return []
    first, last = trial.window_ms
    if pattern == _IMAGE:  # scripts also send it before the trial or after the picture has gone
        gone = max((time for time, _ in _matching(trial.messages, _OFFSET)), default=last)
        found = [(t, m) for t, m in found if first <= t < min(gone, last) - _SHORTEST_SHOWING_MS]
    found = [(time, match) for time, match in found if time < last]
    gaps = np.diff([time for time, _ in found], prepend=-np.inf)
    return [onset for onset, gap in zip(found, gaps, strict=True) if gap > _AT_ONCE_MS]


def _onset_pattern(trials: list[Trial], onset: str | None) -> tuple[str | None, list[str]]:
    if onset == WHOLE:
        return None, []
    if onset:
        if not any(_onsets(trial, _pattern(onset)) for trial in trials):
            raise _no_such("onset", onset, trials)
        return _pattern(onset), []
    for pattern in _ONSETS:
        found = [[m[0].strip(" _:=-") for _, m in _onsets(trial, pattern)] for trial in trials]
        if several := next((sorted(set(kinds)) for kinds in found if len(set(kinds)) > 1), None):
            raise ChromindError(
                f"the messages {abridged(several)} could each be the stimulus's onset. "
                f"Choose one, as in `onset={several[0]!r}`, or `onset={WHOLE!r}` for whole trials."
            )
        if kinds := sorted({kind for kinds in found for kind in kinds}):
            return pattern, [f"Times count from the message {abridged(kinds)}."]
    return None, []


def _no_such(option: str, given: str, trials: list[Trial]) -> ChromindError:
    kinds = Counter(_kind(text) for trial in trials for _, text in trial.messages)
    known = abridged((kind for kind, _ in kinds.most_common()), 10) or "none"
    return ChromindError(f"no message matches `{option}={given!r}`. Its messages begin: {known}.")


def _showings(trial: Trial, starts: str | None, ends: str | None) -> Iterator[Trial]:
    """The trial with its time on show. With several onsets, it is several trials."""
    offsets = [time for time, _ in _matching(trial.messages, ends)] if ends else []
    if starts is None:
        # Without an onset, a blank screen may as well come before the picture as after it.
        is_stated = ends != _OFFSET and offsets
        begun = [t for t, _ in _matching(trial.messages, "TRIALID") if t > trial.window_ms[0]]
        yield replace(
            trial, start_ms=min(begun, default=None), end_ms=offsets[-1] if is_stated else None
        )
        return
    onsets = _onsets(trial, starts)
    times = [*(time for time, _ in onsets), np.inf]
    for number, (start, match) in enumerate(onsets):
        following, labels, showing = times[number + 1], dict(trial.labels), trial
        end = min([following, trial.window_ms[1], *(time for time in offsets if time > start)])
        if len(onsets) > 1:
            showing = trial._between(start, following)
            labels["part" if "trial" in labels else "trial"] = number + 1
        rest = match.string[match.end() :].strip()
        is_named = rest and match[0].strip() in _TOBII_ONSETS
        rest = rest or match.string.split()[-1]  # `onset="*.jpg"` matches the name itself
        is_named = is_named or is_picture_name(rest)
        if is_named and starts != _IMAGE:
            labels.setdefault("stimulus", rest)
        if len(showing.samples):
            messages = _own_messages(trial.messages, times, number, "trial" in trial.labels)
            yield replace(showing, labels=labels, start_ms=start, end_ms=end, messages=messages)


def _own_messages(
    messages: list[Event], onsets: list[float], number: int, is_one_trial: bool
) -> list[Event]:
    """Those from one onset to the next. What describes a trial holds for all its showings."""
    start, end = onsets[number] if number else -np.inf, onsets[number + 1]
    return [
        (time, text)
        for time, text in messages
        if start - _AT_ONCE_MS <= time < end - _AT_ONCE_MS
        or (is_one_trial and re.match(f"TRIALID|{_VARIABLE}|{_IMAGE}", text))
    ]


def _described(trial: Trial, screen: Screen, folder: Path, fixtures: set[str]) -> Trial:
    variables: dict[str, object] = {}
    areas: list[Area] = []
    images: list[tuple[float, str]] = []  # each with its time from the onset
    for time, text in trial.messages:
        if found := re.match(r"(?i)TRIALID\s+(.+)", text):
            variables["trial_id"] = _typed(found[1])
        elif found := re.match(rf"{_VARIABLE}(\S+)\s*(.*)", text):
            variables[found[1]] = _typed(found[2])
        elif found := re.match(r"(?i)!V IAREA\s+FILE\s+(.+\.ias)", text):
            path = folder / found[1].replace("\\", "/")
            areas += read_ias(path) if path.is_file() else []
        elif found := re.match(r"(?i)!V IAREA\s+((?:RECTANGLE|ELLIPSE|FREEHAND)\s.+)", text):
            areas.append(area_of_line(found[1]))
        elif re.match(_IMAGE, text):
            images.append((abs(time - trial.window_ms[0]), text))
    if images:
        # An image that every trial loads, and not at the onset, is a cross or a mask.
        likely = [(d, text) for d, text in images if d < _AT_ONCE_MS or text not in fixtures]
        nearest = min(likely or images)[0]
        shown = {text for delay, text in images if 0 <= delay - nearest < _AT_ONCE_MS}
        names, places = zip(*(_image(text, screen) for text in sorted(shown)), strict=True)
        labels = trial.labels | {"stimulus": trial.labels.get("stimulus", " + ".join(names))}
        trial = replace(trial, labels=labels, placement=places[0] if len(names) == 1 else None)
    return with_variables(replace(trial, areas=areas) if areas else trial, variables)


def _typed(text: str) -> object:
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text):
        return float(text) if "." in text else int(text)
    return None if text in ("", ".") else text


def _image(text: str, screen: Screen) -> tuple[str, Placement | None]:
    """The picture and its place, from FILL path, or TOP_LEFT or CENTER path x y [width height]."""
    anchor, _, rest = re.sub(_IMAGE, "", text).partition(" ")
    path = re.sub(r"(\s+-?[\d.]+){0,4}\s*$", "", rest, count=1)
    numbers = [float(number) for number in re.findall(r"-?\d+\.?\d*", rest[len(path) :])]
    parts = PureWindowsPath(path.strip()).parts
    name = "/".join(part for part in parts if part != ".." and "\\" not in part)
    if anchor == "FILL":
        return name, Placement(0, 0, screen.width_px, screen.height_px)
    if anchor not in ("CENTER", "TOP_LEFT"):
        return name, None
    is_centered = anchor == "CENTER"
    x, y = numbers[:2] if len(numbers) > 1 else is_centered * screen.center_px
    width, height = numbers[2:] if len(numbers) == 4 else (np.nan, np.nan)
    return name, Placement(x, y, width, height, is_centered=is_centered)
