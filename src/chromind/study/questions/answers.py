"""A page of questions: when it is due, what may be sent of it, and the answers as a table."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import pandas as pd
from pydantic import Field

from chromind.errors import ChromindError
from chromind.study.questions.settings import (
    MOST_LETTERS,
    Page,
    ProtocolSettings,
    Question,
    answer_columns,
)
from chromind.study.storage.store import Participant, Store
from chromind.study.trials.messages import Json, Message

_SHOWN = {"name", "text", "kind", "required", "options", "min", "max", "points", "low", "high"}
_Text = Annotated[str, Field(max_length=MOST_LETTERS)]


class Answers(Message):
    page: Page
    answers: dict[str, int | float | _Text | list[_Text] | None]


class Questionnaire:
    """Asks a study's questions. A person's answers are stored with their details."""

    def __init__(self, settings: ProtocolSettings, store: Store) -> None:
        self.settings, self.store = settings, store

    def due(self, person: Participant) -> Json | None:
        """The page that the person must answer now, as a step. It holds no correct answer."""
        page: Page = "after" if person.finished else "before"
        questions = self.settings.page(page)
        if not questions or (person.trials and not person.finished):
            return None
        if f"answers_{page}" in self.store.details(person):
            return None
        shown = [question.model_dump(mode="json", include=_SHOWN) for question in questions]
        return {"page": page, "questions": shown, "most_letters": MOST_LETTERS}

    def take(self, person: Participant, given: Answers) -> None:
        """Store a page's answers. A page that is not due, as when sent twice, changes nothing."""
        if (self.due(person) or {}).get("page") != given.page:
            return
        questions = self.settings.page(given.page)
        if given.answers.keys() != {question.name for question in questions}:
            raise ChromindError("These are not the answers to this page's questions.")
        for question in questions:
            if not question.accepts(given.answers[question.name]):
                raise ChromindError(f"That is no answer to “{question.text}”")
        self.store.add_details(person, {f"answers_{given.page}": given.answers})


def answers_in(details: Mapping[str, Any]) -> Json:
    """A person's answers by the questions' names. A page that was not sent is absent."""
    return details.get("answers_before", {}) | details.get("answers_after", {})


def answers_table(settings: ProtocolSettings, people: Mapping[str, Json]) -> pd.DataFrame:
    """A row for each participant, from their answers. No answer is an empty cell."""
    table: dict[str, Any] = {"participant": pd.Series(list(people), dtype="str")}
    for question in settings.questions:
        given = [answers.get(question.name) for answers in people.values()]
        table |= zip(answer_columns(question), _cells(question, given), strict=True)
    return pd.DataFrame(table)


def _cells(question: Question, given: list[Any]) -> Iterator[pd.Series]:
    if question.kind == "choices":
        for option in question.options:
            yield pd.Series([ticked and option in ticked for ticked in given], dtype="boolean")
    elif question.kind in ("number", "scale"):
        yield pd.Series(given, dtype=float).convert_dtypes()
    else:
        yield pd.Series(given, dtype="str")


def answer_meanings(settings: ProtocolSettings) -> dict[str, str]:
    """For the dictionary: what each column of the table of answers holds."""
    meanings = {}
    for question in settings.questions:
        asked = f"Asked {question.when} the trials: “{question.text}”"
        if question.kind == "choices":
            for column, option in zip(answer_columns(question), question.options, strict=True):
                meanings[column] = f"{asked} Whether “{option}” was ticked."
            continue
        values = {
            "choice": f"One of: {'; '.join(question.options)}.",
            "number": "A number.",
            "scale": scale_range(1, question.points, question.low, question.high),
            "text": "Free text. It may identify a person: read it before you share this table.",
        }
        check = f" An attention check: {question.correct} is correct." * bool(question.correct)
        meanings[question.name] = f"{asked} {values[question.kind]}{check}"
    return meanings


def scale_range(first: int, last: int, low: str, high: str) -> str:
    """A scale's ends, in a sentence."""
    return f"From {first}{f' ({low})' * bool(low)} to {last}{f' ({high})' * bool(high)}."
