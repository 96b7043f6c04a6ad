"""What a column's name says about it."""

import re
from collections.abc import Iterable
from functools import cache

from chromind.io.keys import Key, level_key, participant_key, picture_key
from chromind.tables.names import is_person, is_picture

_LABEL = "(_?(id|name|file|path|code|no|nr|num|number|index))*"
_KEYS = {
    "context": r"(.+_)?(context|condition|cond|framing|prime|instruction|treatment)"
    r"(_?\d+|_(id|name|label|code|type))?",
    "scale": f"(rating_)?(scale|question|dimension|attribute){_LABEL}",
    "identifier": f"(trial|block|session|recording|run|epoch|repeat|repetition){_LABEL}|(.+_)?id",
}
_STATISTICS = {
    *("mean", "avg", "average", "median", "mos", "n", "count"),
    *("sd", "std", "stdev", "stddev", "se", "sem", "stderr", "var", "iqr", "ci"),
}
_ANSWERS = {"rating", "ratings", "score", "response", "answer", "value"}
_SCALES = "beauty|liking|preference|pleasantness|pleasure|attractiveness|valence|arousal|interest"
_JUDGMENT = f"{_SCALES}|ratings?|rated|beautiful|liked?|response|answer|choice|votes?|confidence"
_SIGNAL = (
    "uv|μv|erp|eeg|amp|amplitudes?|[np][1-6]00|n170|n250|p3[ab]|lpp|lpc|epn"
    "|dwell|fixations?|gaze|pupil|eda|scr"
)
_TIMING = "rt|time|timestamp|onset|offset|duration|latency|date|ms|sec|seconds|started|finished"
_BOOKKEEPING = r"notes?|comments?|measured_with|unnamed_\d+|index|row|order|seed|simulated"


@cache
def words(column: str) -> tuple[str, ...]:
    """The words of a name in any style: `BeautySD`, `beauty.sd` and `Beauty (SD)` are alike."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", column)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def _is(pattern: str, column: str) -> bool:
    return bool(re.fullmatch(pattern, "_".join(words(column))))


def _mentions(pattern: str, column: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(column))


@cache
def key_kind(column: str) -> str | None:
    """`picture`, `participant`, `context`, `scale` or `identifier`; None if it is no key."""
    name = "_".join(words(column))
    # Beside features, `id` may well be a picture's, and `rater_count` names nobody.
    if not re.fullmatch("id|.+_(n|count)", name):
        if is_picture(name) or name == "path":
            return "picture"
        if is_person(name):
            return "participant"
    return next((kind for kind, pattern in _KEYS.items() if _is(pattern, column)), None)


def key_rule(column: str) -> Key:
    """The rule for when two cells of this column are the same."""
    rules: dict[str | None, Key] = {"picture": picture_key, "participant": participant_key}
    return rules.get(key_kind(column), level_key)


def is_bookkeeping(column: str) -> bool:
    """A note, a seed, a row number or the like."""
    return _is(_BOOKKEEPING, column)


def is_class(column: str) -> bool:
    """A column that `cluster` added."""
    return _is("class(_.+)?", column)


def is_signal(column: str) -> bool:
    """A measure of the viewer's brain, eyes or skin."""
    return _mentions(_SIGNAL, column)


def is_timing(column: str) -> bool:
    """A response time, a duration or a date."""
    return _mentions(_TIMING, column) or _is(".+_(s|at)", column)


def is_answer(column: str) -> bool:
    """The column that holds the ratings, in a table whose rows say which scale they are on."""
    return "_".join(words(column)) in _ANSWERS


def is_scale_name(text: str) -> bool:
    """The name of a common scale, such as beauty or liking."""
    return _is(_SCALES, text)


def is_judgment(column: str) -> bool:
    """A rating on some scale, or a statistic of one."""
    return _mentions(_JUDGMENT, column) or set(words(column)) <= _STATISTICS | _ANSWERS


def stem(column: str) -> frozenset[str]:
    """What a column is about: `beauty`, for `beauty_mean` and `BeautySD`."""
    return frozenset(words(column)) - _STATISTICS - _ANSWERS


def is_named_like(column: str, target: str, columns: Iterable[str]) -> bool:
    """Whether a column beside the target is named as a part of it, or as another scale.

    `awe_mean` beside `beauty_mean` is a scale if it has a count or a spread of its own, or if the
    table has few such means. Features such as `hue_mean` come in larger numbers.
    """
    if stem(target) and stem(target) <= stem(column):
        return True
    endings = set(words(target)) - stem(target)
    if not endings or not set(words(column)) - stem(column):
        return False
    family = [other for other in columns if stem(other) == stem(column)]
    like_target = {stem(other) for other in columns if endings <= set(words(other))}
    counted = any({"n", "count"} & set(words(other)) for other in family)
    return counted or (stem(column) in like_target and len(like_target) <= 5)
