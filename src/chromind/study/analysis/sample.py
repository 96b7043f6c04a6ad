"""Who took part: their answers to the questions, and whom the study's rules exclude."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.study.questions.exclusion import stated_rules
from chromind.study.questions.settings import Question, answer_columns
from chromind.study.recorded import Recorded


@dataclass(frozen=True)
class Sample:
    """The people of a study.

    Attributes
    ----------
    rules
        The study's rules for exclusion, in words.
    screening
        A row for each person with a trial: what the rules look at, `excluded` and the `reasons`.
        It is empty if the study has no rules, checks or repeats.
    answers
        A row for each person who is analysed, and a column for each question.
    notes
        How many were excluded.
    """

    rules: list[str] = field(default_factory=list)
    screening: pd.DataFrame = field(default_factory=pd.DataFrame)
    questions: tuple[Question, ...] = ()
    answers: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)

    @property
    def excluded(self) -> pd.DataFrame:
        """Each `participant` whom the rules exclude, with the `reasons`."""
        table = self.screening.reindex(columns=["participant", "reasons", "excluded"])
        return table[table.pop("excluded").astype(bool)].reset_index(drop=True)

    def summaries(self) -> Iterator[dict[str, Any]]:
        """For each question, how many `answered`, and a `summary` that quotes no free text."""
        for question in self.questions:
            given = self.answers[answer_columns(question)].dropna()
            summary = _summary(question, given) if len(given) else ""
            yield {"name": question.name, "question": question.text} | {
                "answered": len(given),
                "summary": summary,
            }


def included(data: Recorded, rows: pd.DataFrame, keep_excluded: bool) -> pd.DataFrame:
    """The rows of the people whom the rules keep, or else of all, with what is known of each."""
    rows = data.with_exclusions(rows)
    if "excluded" in rows and not keep_excluded:
        if len(rows) and rows["excluded"].all():
            raise ChromindError(
                f"The rules in {data.folder} exclude everybody so far. The export's screening.csv "
                "says why, and `keep_excluded=True` analyses them all the same."
            )
        rows = rows[~rows.pop("excluded")]
    return data.with_people(rows)


def describe_sample(data: Recorded, analysed: pd.Series, keep_excluded: bool) -> Sample:
    """The sample, given the names of those who are `analysed`."""
    began = [visit.person.name for visit in data.visits if visit.person.trials]
    screening = data.screening.query("participant in @began") if data.screened else pd.DataFrame()
    answers = data.answers[data.answers["participant"].isin(analysed)]
    sample = Sample(stated_rules(data.settings), screening, data.settings.questions, answers)
    if sample.rules:
        out = sample.excluded
        named = (
            f": {abridged(out['participant'] + ' (' + out['reasons'] + ')')}" if len(out) else ""
        )
        kept = " They are analysed here all the same." * (keep_excluded and len(out) > 0)
        sample.notes.append(
            f"The study's rules exclude {len(out)} of {len(began)} people{named}.{kept}"
        )
    return sample


def _summary(question: Question, given: pd.DataFrame) -> str:
    first = given.iloc[:, 0]
    if question.kind == "text":
        return "Free text, in the export's answers.csv"
    if question.kind in ("number", "scale"):
        spread = f" (SD {first.std():.2f})" if len(first) > 1 else ""
        return f"Mean {first.mean():.2f}{spread}, from {first.min():g} to {first.max():g}"
    ticked = question.kind == "choices"
    counts = given.sum() if ticked else first.value_counts().reindex(question.options, fill_value=0)
    pairs = zip(question.options, counts, strict=True)
    return "; ".join(f"{option}: {count}" for option, count in pairs if count)
