"""The power of a rating study, by simulating it and running the report's own tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Interval
from scipy.stats import binomtest

from chromind.errors import ChromindError, blaming, unknown
from chromind.io.display import Displayed
from chromind.io.keys import column_key
from chromind.options import as_list, checked
from chromind.parallel import Progress, run_each
from chromind.stats import ALPHA
from chromind.study.analysis.rating_tests import rating_tests
from chromind.study.folder import StudySource, open_study
from chromind.study.rating.sequence import MOST_STIMULI, ListStudy, class_columns
from chromind.study.rating.settings import PowerSettings, RatingSettings
from chromind.study.rating.study import RatingStudy
from chromind.study.rating.subsets import cells_of
from chromind.study.search.planning import POWER

_MOST_RATINGS = 200_000  # in one simulated study
_FEWEST, _MOST_PEOPLE = 3, 2000


@dataclass(frozen=True, repr=False)
class RatingPower(Displayed):
    """What simulated studies say of a rating study's size.

    Attributes
    ----------
    test
        The effect that was planted: `context`, a column of classes or a question. None if the
        report would test nothing.
    assumed
        The planted `effect` and the SDs, in points of the first scale.
    table
        A row for each number of `participants` and `pictures`: the `ratings_per_picture`, the
        `power` with its 95% interval, and the `reliability` of the pictures' means.
    """

    settings: RatingSettings
    test: str | None
    assumed: dict[str, float]
    studies: int
    table: pd.DataFrame

    @property
    def sentences(self) -> list[str]:
        """The result in words."""
        if self.test is None:
            return ["With no cues, classes or factors there is no test, and so no power to give."]
        effect = f"an effect of {self.test} of {self.assumed['effect']:.3g} points"
        said = [f"Power is the share of {self.studies} simulated studies that found {effect}."]
        for pictures, rows in self.table.groupby("pictures"):
            enough = rows[rows["power"] >= POWER]
            row = enough.iloc[0] if len(enough) else rows.iloc[-1]
            said.append(
                f"With {pictures:,} pictures, {row['participants']:,.0f} people give a power of "
                f"{row['power']:.0%} ({row['power_low']:.0%} to {row['power_high']:.0%})"
                + ("." if len(enough) else f", short of {POWER:.0%}.")
            )
        return [*said, "This is only as good as the sizes under [simulation] in study.toml."]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return " ".join(self.sentences), self.table


@dataclass(frozen=True, eq=False)
class _Planned(ListStudy[RatingSettings]):
    """The study with another number of stimuli."""

    table: pd.DataFrame

    @property
    def stimuli(self) -> pd.DataFrame:
        return self.table


@checked
def rating_power(
    study: StudySource,
    participants: int | list[int] | None = None,
    pictures: int | list[int] | None = None,
    *,
    studies: Annotated[int, Interval(ge=10, le=10_000)] | None = None,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
) -> RatingPower:
    """Estimate how often a rating study's report would find an effect of a given size.

    People get the study's own cues, classes and subsets. Their ratings are the sum of normal
    effects of the person, the picture and noise, rounded to the first scale.

    Parameters
    ----------
    study
        A rating study, or its folder. The effect and the SDs are under its `[simulation]`.
    participants, pictures
        The numbers to try, in every combination. By default, the numbers of people under
        `[simulation]`, and the study's own pictures.
    studies
        How many to simulate for each combination.
    rng
        The seed.
    jobs
        How many cores to use.
    progress
        Told how many studies have been simulated.

    Returns
    -------
    RatingPower
        The power and the reliability of each size.

    Examples
    --------
    >>> from chromind.study import init_study
    >>> rating_power(init_study("planned", "rating"), 6, 12, studies=10, jobs=1).test
    'context'
    """
    if not isinstance(study := open_study(study), RatingStudy):
        raise ChromindError(f"{study.folder} is not a rating study.")
    given, rng = study.settings.simulation, np.random.default_rng(rng)
    test, assumed, studies = _test(study), _assumed(study.settings), studies or given.studies
    people = sorted(set(as_list(participants) or given.participants))
    sizes = list(product(sorted(set(as_list(pictures) or [len(study.main)])), people))
    for count, persons in sizes:
        if not (_FEWEST <= persons <= _MOST_PEOPLE and _FEWEST <= count <= MOST_STIMULI):
            raise ChromindError(
                f"`participants=` must be from {_FEWEST} to {_MOST_PEOPLE:,}, and `pictures=` from "
                f"{_FEWEST} to {MOST_STIMULI:,}, not {persons:,} and {count:,}."
            )
    designs = [_design(study, count, persons, rng) for count, persons in sizes]
    tasks = [(design, seed) for design in designs for seed in rng.spawn(studies)]
    simulate = partial(_one_study, study.settings, test, assumed)
    results = list(
        run_each(
            simulate,
            tasks,
            jobs=jobs,
            progress=progress,
            label="Studies",
            processes=True,
            portable=True,
        )
    )
    rows = []
    for (count, persons), design, own in zip(
        sizes, designs, np.reshape(results, (len(sizes), studies, 2)), strict=True
    ):
        row = {"participants": persons, "pictures": count}
        row |= {"ratings_per_picture": len(design) / count, "reliability": own[:, 1].mean()}
        if test:
            low, high = binomtest(int(own[:, 0].sum()), studies).proportion_ci(method="wilson")
            row |= {"power": own[:, 0].mean(), "power_low": low, "power_high": high}
        rows.append(row)
    return RatingPower(study.settings, test, assumed, studies, pd.DataFrame(rows))


def _test(study: RatingStudy) -> str | None:
    tests = ["context"] * (study.groups > 1) + class_columns(study.main)
    tests += [question.name for question in study.settings.factors]
    if (typed := study.settings.simulation.test) and column_key(typed) not in tests:
        with blaming("simulation.test"):
            raise unknown("test", typed, tests)
    return column_key(typed) or next(iter(tests), None)


def _assumed(settings: RatingSettings) -> dict[str, float]:
    span = len(settings.wording.values) - 1
    given = {name: getattr(settings.simulation, name) for name in PowerSettings.usual}
    return {k: span * PowerSettings.usual[k] if v is None else v for k, v in given.items()}


def _design(study: RatingStudy, count: int, people: int, rng: np.random.Generator) -> pd.DataFrame:
    """Who rates which picture after which cue, as the server would hand them out."""
    classes = study.main[class_columns(study.main)]
    table = classes.iloc[np.resize(rng.permutation(len(classes)), count)].reset_index(drop=True)
    own = min(study.settings.trials.per_person or count, count)
    trials = type(study.settings.trials)(per_person=own)
    settings = study.settings.model_copy(update={"trials": trials})
    planned = _Planned(study.folder, settings, table.assign(practice=False))
    planned.check()
    if people * own > _MOST_RATINGS:
        raise ChromindError(
            f"{people:,} people would give {people * own:,} ratings, and a simulation may have "
            f"{_MOST_RATINGS:,}. Try fewer people or pictures."
        )
    file, context = np.divmod(np.concatenate(list(_handed_out(planned, people, rng))), study.groups)
    person = np.repeat(np.arange(people), own)
    rows = pd.DataFrame({"participant": person, "file": file, "context": context})
    for question in settings.factors:  # equal groups, or evenly spread numbers
        order = rng.permutation(people)
        levels = order % len(question.options) if question.options else order / (people - 1)
        rows[question.name] = levels[person]
    return rows.join(table, on="file")


def _handed_out(study: _Planned, people: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    seen = np.zeros((len(study.main), study.groups), int)
    for person in range(people):
        cells = cells_of(study, study.sequence(person % study.groups, rng, seen))
        seen.flat[cells] += 1
        yield cells


def _one_study(
    settings: RatingSettings,
    test: str | None,
    assumed: dict[str, float],
    task: tuple[pd.DataFrame, np.random.Generator],
) -> tuple[bool, float]:
    """Whether the report finds the effect, and the squared r of the pictures' means with truth."""
    design, rng = task
    person, file = design["participant"].to_numpy(), design["file"].to_numpy()

    def drawn(sd: str, units: np.ndarray) -> np.ndarray:
        return rng.normal(0, assumed[sd], units.max() + 1)[units]

    values, x = settings.wording.values, np.zeros(len(design))
    if test:  # the first level against the others, or the highest number against the lowest
        is_number = design[test].dtype == float
        x = (design[test] if is_number else design[test] == design[test].min()).to_numpy(
            float
        ) - 0.5
    # An effect can differ between people only if it varies within each, and so too for pictures.
    slope = assumed["effect"] + np.zeros(len(design))
    for sd, units in (("person_effect_sd", person), ("picture_effect_sd", file)):
        slope += drawn(sd, units) * (pd.Series(x).groupby(units).nunique().max() > 1)
    true = drawn("picture_sd", file)
    liking = true + drawn("person_sd", person) + drawn("noise_sd", np.arange(len(design)))
    rating = np.round(np.mean(values) + liking + slope * x).clip(values[0], values[-1])
    trials = design.assign(rating=rating)
    means = trials.assign(true=true).groupby("file")[["rating", "true"]].mean()
    reliability = means.corr().iloc[0, 1] ** 2
    if not test:
        return False, reliability
    tests = rating_tests(
        trials,
        class_columns(design),
        factors=settings.factors,
        scales=len(settings.prompts),
        by_person=False,
    )
    found = tests.effects.loc[tests.effects["effect"] == test, "p_adjusted"] < ALPHA
    return bool(found.any()), reliability
