"""What the name of a column says about its role."""

import re

from chromind.io.keys import column_key

_NUMBERING = r"(?:_?(?:id|no|nr|n|num|number|index|idx|count|code|name|file|path|url))*"
_REPEAT = (
    r"(?:trial|block|session|sess|ses|run|rep|repeat|repetition|replicate|presentation|round|day"
    r"|visit|wave|epoch|sample|frame|row|event|screen|loop|attempt|order|position|sequence|index)s?"
)
_COUNTER = re.compile(
    rf"(?:\w+_)?this_?(?:rep|trial)?_?(?:n|index)|(?:n_)?(?:{_REPEAT}_?)+{_NUMBERING}"
)
_QUESTION = re.compile(
    rf"(?:task|question|measure|scale|dimension|instruction|prompt){_NUMBERING}(?:_?(?:key|label))?"
)
_PERSON = re.compile(
    r"(?:participant(?:_private|_public)?|subject|subj|sub|person|rater|observer|judge|user|worker"
    rf"|respondent|viewer|speaker|pp|vp){_NUMBERING}|id|pid|response_?id|prolific_pid"
)
_PICTURE = re.compile(
    rf"(?:picture|image|img|stimulus|stim|item|file|photo|painting|artwork){_NUMBERING}"
)
_OUTCOME = re.compile(
    r"(?:\w+_)?(?:(?:in)?correct|corr|acc|accuracy|response|resp|answer|choice|keys?|key_press"
    r"|button|button_pressed|rt|rejected|timed_out|comments?|notes?|remarks?)"
)


def is_counter(name: object) -> bool:
    """Whether it numbers ordinary repeats: `block`, `trial_index`."""
    return bool(_COUNTER.fullmatch(column_key(name)))


def is_question(name: object) -> bool:
    """Whether it says what was asked: `task`, `question`."""
    return bool(_QUESTION.fullmatch(column_key(name)))


def is_numbered_repeat(label: object) -> bool:
    """Whether a cell names an ordinary repeat or its time: `block 2`, `2026-05-01`, `10:15`."""
    return bool(re.fullmatch(rf"{_REPEAT}_?\d+|\d+[_/]\d+[_/]\d+.*|\d+:\d\d.*", column_key(label)))


def is_person(name: object) -> bool:
    """Whether it names each participant."""
    return bool(_PERSON.fullmatch(column_key(name)))


def is_picture(name: object) -> bool:
    """Whether it names each picture."""
    return bool(_PICTURE.fullmatch(column_key(name)))


def is_outcome(name: object) -> bool:
    """Whether it records what a participant did, such as `correct` or `key_press`."""
    return bool(_OUTCOME.fullmatch(column_key(name))) and not is_question(name)
