"""How attentively one person answered, and which of the study's rules exclude them."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from chromind.io.keys import level_key
from chromind.study.questions.settings import ProtocolSettings
from chromind.study.trials.messages import Json

_FEWEST_RESPONSES = 10  # before the commonest one says anything of a person
_FEWEST_PAIRS = 5


class Screening(NamedTuple):
    """What the rules look at. A figure that cannot be had is NaN."""

    checks: int
    checks_failed: int
    median_response_ms: float
    same_response: float
    consistency: float
    excluded: bool
    reasons: str


def screen(
    settings: ProtocolSettings, records: Sequence[Json], answers: Json, finished: bool
) -> Screening:
    """Judge a person by their stored trials and answers. Practice does not count."""
    passed = [one["check_given"] == one["check_asked"] for one in records if "check_asked" in one]
    passed += [
        answers[question.name] == question.answer_named(question.correct)
        for question in settings.questions
        if question.correct is not None and question.name in answers
    ]
    key = settings.response_key or ""
    main = [one for one in records if one.get("block") != 0 and one.get(key) is not None]
    times = [one["response_ms"] for one in main if one["response_ms"] is not None]
    responses = Counter(level_key(one[key]) for one in main)
    found = Screening(
        checks=len(passed),
        checks_failed=passed.count(False),
        median_response_ms=statistics.median(times) if times else math.nan,
        same_response=(
            max(responses.values()) / len(main) if len(main) >= _FEWEST_RESPONSES else math.nan
        ),
        consistency=_consistency(main, key, settings.categorical),
        excluded=False,
        reasons="",
    )
    finished &= all(question.name in answers for question in settings.questions)
    reasons = [*_by_conduct(settings, found, finished), *_by_answers(settings, answers)]
    return found._replace(excluded=bool(reasons), reasons="; ".join(reasons))


def stated_rules(settings: ProtocolSettings) -> list[str]:
    """Whom the study excludes, a phrase for each rule."""
    rules, said = settings.exclude, []
    if rules.unfinished:
        said.append("did not finish")
    if rules.failed_checks:
        said.append(f"failed {rules.failed_checks} or more of {settings.checks} attention checks")
    if rules.faster_than_ms:
        said.append(f"had a median response time under {rules.faster_than_ms:g} ms")
    if rules.same_response:
        said.append(f"gave one response in {rules.same_response:.0%} of trials or more")
    if rules.consistency_below is not None:
        said.append(f"had a consistency below {rules.consistency_below:g} in repeated trials")
    said += [f"answered {' or '.join(given)} to {name}" for name, given in rules.answers.items()]
    said += [f"gave {name} below {limit:g}" for name, limit in rules.below.items()]
    return said + [f"gave {name} above {limit:g}" for name, limit in rules.above.items()]


def _consistency(records: Sequence[Json], key: str, categorical: bool) -> float:
    """Between the two showings of repeated stimuli: the share that agree, or Pearson's r."""
    first = {one.get("stimulus"): one[key] for one in reversed(records)}
    pairs = [(first[one["stimulus"]], one[key]) for one in records if one.get("repeat")]
    if len(pairs) < _FEWEST_PAIRS:
        return math.nan
    if categorical:
        return statistics.fmean(level_key(before) == level_key(again) for before, again in pairs)
    try:
        return statistics.correlation(*zip(*pairs, strict=True))
    except statistics.StatisticsError:  # one showing's ratings are all alike
        return math.nan


def _by_conduct(settings: ProtocolSettings, found: Screening, finished: bool) -> Iterator[str]:
    rules = settings.exclude
    if rules.unfinished and not finished:
        yield "did not finish"
    if rules.failed_checks and found.checks_failed >= rules.failed_checks:
        yield f"failed {found.checks_failed} of {found.checks} attention checks"
    if rules.faster_than_ms and found.median_response_ms < rules.faster_than_ms:
        yield f"median response time of {found.median_response_ms:.0f} ms"
    if rules.same_response and found.same_response >= rules.same_response:
        yield f"one response in {found.same_response:.0%} of trials"
    if rules.consistency_below is not None and found.consistency < rules.consistency_below:
        yield f"consistency of {found.consistency:.2f}"


def _by_answers(settings: ProtocolSettings, answers: Json) -> Iterator[str]:
    rules = settings.exclude
    for name, answer in answers.items():
        given: list[Any] = answer if isinstance(answer, list) else [answer]
        barred = [settings.question(name).answer_named(one) for one in rules.answers.get(name, ())]
        if met := [str(one) for one in given if one in barred]:
            yield f"answered {' and '.join(met)} to {name}"
        if isinstance(answer, int | float):
            if answer < rules.below.get(name, -math.inf):
                yield f"{name} below {rules.below[name]:g}"
            if answer > rules.above.get(name, math.inf):
                yield f"{name} above {rules.above[name]:g}"
