"""What `[[questions]]` and `[exclude]` may say, in every template."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from chromind.errors import ChromindError, blaming, unknown
from chromind.io.keys import column_key, level_key
from chromind.io.settings import Section
from chromind.stats.cells import NO_VALUE
from chromind.study.settings import CommonSettings, Listed, Lower, Once

Page = Literal["before", "after"]

MOST_LETTERS = 1000  # of a free answer
_MOST_TEXTS = 15  # on a page, so that its answers fit in one request

# Answers and scales become columns beside these.
_TAKEN = """participant group finished excluded trial trials block practice repeat file context
color chip word term marker run screen generation condition target evidence role count position
chosen simulated stimulus number phases view device phase onset duration value started
minutes browser consent event scale calibrated interruptions reasons checks consistency""".split()  # noqa: SIM905
_KEYS_OF_KIND = {
    "choice": {"options", "correct", "factor"},
    "choices": {"options"},
    "number": {"min", "max", "correct", "factor"},
    "scale": {"points", "low", "high", "correct", "factor"},
    "text": set(),
}


def _column(typed: str) -> str:
    name = column_key(typed)
    if not name.isidentifier() or len(name) > 40:
        raise ChromindError(f"{typed!r} cannot name a column. Use a short word, as in 'age'.")
    if name in _TAKEN or name.startswith(("class", "gene_", "check_")) or name[-3:] == "_ms":
        raise ChromindError(f"the export keeps {name!r} for its own columns. Choose another name.")
    return name


def _sentence(most: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=most)


ColumnName = Annotated[str, AfterValidator(_column)]
Word = Annotated[str, Field(coerce_numbers_to_str=True), _sentence(200)]
Words = Annotated[tuple[Word, ...], Listed, Once]
_ByName = BeforeValidator(
    lambda given: {column_key(k): v for k, v in given.items()} if isinstance(given, dict) else given
)


class Question(Section):
    name: ColumnName
    text: Annotated[str, _sentence(2000)]
    kind: Annotated[Literal["choice", "choices", "number", "scale", "text"], Lower]
    when: Annotated[Page, Lower] = "before"
    required: bool = True
    options: Annotated[Words, Field(max_length=250)] = ()
    min: float | None = None
    max: float | None = None
    points: int = Field(default=5, ge=2, le=11)
    low: str = ""
    high: str = ""
    correct: Word | None = None
    factor: bool = False

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        foreign = set().union(*_KEYS_OF_KIND.values()) - _KEYS_OF_KIND[self.kind]
        with blaming(self.name):
            for key in sorted(foreign):
                if getattr(self, key) != type(self).model_fields[key].default:
                    raise ChromindError(f"{key} is not for a question of kind {self.kind}.")
            if "options" not in foreign and len(self.options) < 2:
                raise ChromindError('give two or more options, as in options = ["Yes", "No"].')
            for option in set(self.options) & set(NO_VALUE) if self.kind == "choice" else ():
                raise ChromindError(f"tables read {option!r} as missing. Spell that option out.")
            if self.min is not None and self.max is not None and self.min >= self.max:
                raise ChromindError("min must be below max.")
            if self.correct is not None:
                self.answer_named(self.correct)
        return self

    def accepts(self, answer: Any) -> bool:
        """Whether a browser may send this. None is no answer."""
        if answer is None:
            return not self.required
        if self.kind == "choice":
            return answer in self.options
        if self.kind == "choices":
            return isinstance(answer, list) and bool(answer) and set(answer) <= set(self.options)
        if self.kind == "text":
            return isinstance(answer, str) and bool(answer.strip())
        if self.kind == "scale":
            return answer in range(1, self.points + 1)
        return (
            isinstance(answer, int | float)
            and (self.min is None or answer >= self.min)
            and (self.max is None or answer <= self.max)
        )

    def answer_named(self, typed: str) -> str | float:
        """The answer that the study's file means by `typed`."""
        if self.options:
            options = {level_key(option): option for option in self.options}
            if level_key(typed) not in options:
                raise unknown("option", typed, self.options)
            return options[level_key(typed)]
        try:
            if self.accepts(number := float(typed)):
                return number
        except ValueError:
            pass
        raise ChromindError(f"nobody could answer {typed!r}.")


class ExclusionRules(Section):
    unfinished: bool = False
    failed_checks: int | None = Field(default=None, ge=1)
    faster_than_ms: float | None = Field(default=None, ge=50, le=60_000)
    same_response: float | None = Field(default=None, ge=0.5, le=1)
    consistency_below: float | None = Field(default=None, ge=-1, le=1)
    answers: Annotated[dict[str, Words], _ByName] = Field(default={})
    below: Annotated[dict[str, float], _ByName] = Field(default={})
    above: Annotated[dict[str, float], _ByName] = Field(default={})

    def __bool__(self) -> bool:
        return self != ExclusionRules()


class ProtocolSettings(CommonSettings):
    """The base of each template's settings. What it adds is fixed once there are data."""

    questions: tuple[Question, ...] = Field(default=(), max_length=200)
    exclude: ExclusionRules = ExclusionRules()

    categorical: ClassVar[bool] = True  # whether responses are labels, and not amounts

    @property
    def response_key(self) -> str | None:
        """Where a trial's record has the response that the rules judge, if it has one."""
        raise NotImplementedError

    @property
    def trial_checks(self) -> int:
        """How many attention checks come among the trials."""
        return 0

    @property
    def repeated_trials(self) -> int:
        """How many stimuli each person gets a second time."""
        return 0

    @property
    def checks(self) -> int:
        """How many attention checks there are in all."""
        return self.trial_checks + sum(one.correct is not None for one in self.questions)

    @property
    def factors(self) -> list[Question]:
        """The questions whose answers the report tests."""
        return [question for question in self.questions if question.factor]

    def page(self, when: Page) -> list[Question]:
        """The questions that come before, or after, the trials."""
        return [question for question in self.questions if question.when == when]

    def question(self, name: str) -> Question:
        by_name = {question.name: question for question in self.questions}
        if name not in by_name:
            raise unknown("question", name, by_name)
        return by_name[name]

    @model_validator(mode="after")
    def _questions_fit_together(self) -> Self:
        columns = [column for question in self.questions for column in answer_columns(question)]
        names = [question.name for question in self.questions]
        for listed in (names, columns):
            if twice := [name for name in listed if listed.count(name) > 1]:
                raise ChromindError(f"questions: two would fill the column {twice[0]}. Rename one.")
        for when in ("before", "after"):
            if sum(question.kind == "text" for question in self.page(when)) > _MOST_TEXTS:
                raise ChromindError(f"questions: at most {_MOST_TEXTS} {when} may be free text.")
        return self

    @model_validator(mode="after")
    def _rules_can_apply(self) -> Self:
        rules = self.exclude
        if (rules.failed_checks or 0) > self.checks:
            raise ChromindError(
                f"exclude.failed_checks is {rules.failed_checks}, but there are {self.checks} "
                "attention checks. Give a question its `correct` answer, or set trials.checks."
            )
        if rules.consistency_below is not None and self.repeated_trials < 5:
            raise ChromindError("exclude.consistency_below needs trials.repeats of 5 or more.")
        for key in ("faster_than_ms", "same_response"):
            if getattr(rules, key) and not self.response_key:
                raise ChromindError(f'exclude.{key} needs "choice" in response.evidence.')
        for name, answers in rules.answers.items():
            with blaming(f"exclude.answers.{name}"):
                for typed in answers:
                    self.question(name).answer_named(typed)
        for name in rules.below | rules.above:
            with blaming("exclude"):
                if self.question(name).kind not in ("number", "scale"):
                    raise ChromindError(f"below and above are for numbers, and {name} is none.")
        return self


def answer_columns(question: Question) -> list[str]:
    """A question's columns in the table of answers. Several choices get one for each option."""
    if question.kind != "choices":
        return [question.name]
    return [f"{question.name}_{column_key(option)}" for option in question.options]
