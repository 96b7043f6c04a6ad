"""Fitting a model of ratings, and scoring it on pictures that it has not seen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Unpack

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.errors import ChromindError
from chromind.io.keys import column_key
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress
from chromind.predict.data.copies import unite_near_copies
from chromind.predict.data.dataset import Dataset, assemble, check_enough
from chromind.predict.data.labels import choose_cutoffs, keep_clear_ratings
from chromind.predict.data.names import key_kind
from chromind.predict.data.predictors import Choice
from chromind.predict.data.reading import read_ratings
from chromind.predict.effects import feature_effects
from chromind.predict.estimators.novelty import describe_training_set
from chromind.predict.intervals import Scale, rating_scale
from chromind.predict.model import Model
from chromind.predict.result import Fit
from chromind.predict.validation.comparison import Roles, compared_roles
from chromind.predict.validation.folds import Folds, lies_within, make_folds
from chromind.predict.validation.heldout import CrossValidation
from chromind.predict.validation.scores import correlation, score
from chromind.tables import TableOptions, TableSource

_FEWEST_TRAINING_ROWS = 4
_OBJECT = ("object",)


@checked
def fit(
    tables: TableSource | Iterable[TableSource],
    target: str = "rating",
    *,
    group: str | None = None,
    classify: bool = False,
    low: float | None = None,
    high: float | None = None,
    scale: tuple[float, float] | None = None,
    compare: bool = False,
    paper: bool = False,
    importance: bool = False,
    on: Names = (),
    include: Names = (),
    exclude: Names = (),
    context: Names = (),
    subject: Names = (),
    wide: Names = (),
    pool: Names = (),
    folds: Annotated[int, Interval(ge=2, le=100)] = 10,
    rng: np.random.Generator | int | None = 0,
    jobs: int | None = None,
    progress: Progress = None,
    **reading: Unpack[TableOptions],
) -> Fit:
    """Model ratings from pictures' features, conditions and measures of the viewer.

    The model is a `RatingRegressor` or a `RatingClassifier`. Every score comes from nested
    cross-validation that keeps a picture's ratings together.

    Parameters
    ----------
    tables
        Paths or frames, which are joined on their shared keys.
    target
        The column of ratings, or one scale of a table with the columns `scale` and `rating`.
        Ratings from a wide table take this name.
    group
        A column, such as `participant` or `artist`, whose values are held out as well.
    classify, low, high
        Tell ratings of `high` or more from those of `low` or less. On a scale from 1 to 5 these
        are 4 and 2; on another, they mark off the outer two fifths of the ratings.
    scale
        The ends of the rating scale, such as `(0, 100)`, which `apply` then keeps to.
    compare
        Also score the object alone, with context and with subject, on the same folds. A gain
        from measures of the subject is a gain over knowing who rated.
    paper
        Also classify by Lin et al.'s own procedure.
    importance
        Also find how much each family of predictors matters.
    on
        The key columns, where the usual choice is wrong.
    include, exclude, context, subject
        Columns, families or patterns to add, to leave out, or to add in that role.
    wide
        The columns of ratings in a wide table, where their headings do not show it.
    pool
        Columns whose rows count as repeats of one thing, though their labels differ.
    folds
        The number of outer folds.
    rng, jobs, progress
        The seed, the number of cores, and a function that is told of each finished fold.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    Fit
        The held-out scores and predictions, the features' effects, and a model of all the rows.

    Examples
    --------
    >>> import pandas as pd
    >>> tone = np.random.default_rng(0).random(40)  # simulated
    >>> features = pd.DataFrame({"picture": range(40), "tone_mean": tone})
    >>> ratings = pd.DataFrame({"picture": range(40), "liking": 1 + 4 * tone})
    >>> fit([features, ratings], "liking", folds=4).scores["r"].value > 0.9
    True
    """
    choice = Choice(*map(as_list, (include, exclude, context, subject, pool)))
    used = [*choice.include, *choice.context, *choice.subject, *choice.pool, *as_list(group)]
    frames, column, remarks = read_ratings(tables, target, wide, used, **reading)
    data = assemble(frames, column, choice, group, as_list(on), scale)
    if column_key(column) != column_key(target):  # the target is one scale of a long table
        data = replace(data, target=target)
    check_enough(data.pictures.max() + 1, "different pictures")
    ends, originals = rating_scale(data.ratings, scale), unite_near_copies(data)
    correlations, effects = feature_effects(data, originals)
    observed, cutoffs, between = data.ratings, None, 0
    if classify or paper or low is not None or high is not None:
        cutoffs = choose_cutoffs(data.ratings, low, high)
        everything = len(observed)
        data, observed = keep_clear_ratings(data, *cutoffs)
        between = everything - len(observed)
        check_enough(data.pictures.max() + 1, "different pictures")
        originals = unite_near_copies(data)
    seed = int(np.random.default_rng(rng).integers(2**31))
    plan = make_folds(originals, data.groups, observed, folds, np.random.default_rng(seed))
    if min(len(train) for train, _ in plan.splits) < _FEWEST_TRAINING_ROWS:
        raise ChromindError(f"Holding out each {data.group} leaves too few rows to train on.")
    if data.raters is not None and _context_divides_people(data):
        plan = Folds(plan.splits, [*plan.groupings, data.raters])
    run = CrossValidation(data, observed, plan, cutoffs is not None, seed)
    compared = compared_roles(data.inputs, run.known_raters is not None) if compare else []
    literal = None
    if paper:
        from chromind.predict.lin2024.procedure import paper_procedure

        literal = paper_procedure(data.inputs, observed, data.pictures, seed, jobs, progress)

    roles = tuple(data.inputs)
    # The model of the picture alone is validated too, for the sake of its intervals.
    alone = [_OBJECT] if "object" in roles and cutoffs is None else []
    predicted, drops = run.predict([*compared, *alone, roles], importance, jobs, progress)
    model, grid = _final_model(run, predicted, cutoffs, ends, jobs)
    found, reliability = run.scores(predicted[roles])
    remarks += [*data.remarks, *_copy_remarks(data, originals), *_cautions(run, compare)]
    if "r" in found and found["r"].value < 0:
        remarks.append(
            "The model predicts no better than chance. Its negative r is no reverse effect: with "
            "nothing to learn, each fold is given the mean of the others, which lies the other way."
        )
    remarks += [] if compare else _picture_alone(run, predicted)
    return Fit(
        target=data.target,
        scores=found,
        reliability=reliability,
        predictions=run.table(predicted[roles]),
        pictures=int(data.pictures.max() + 1),
        held_out=("picture", *_group_name(data)),
        folds=len(plan.splits),
        between_cutoffs=between,
        left_out=data.left_out,
        omissions=data.omissions,
        remarks=remarks,
        model=model,
        grid=grid,
        comparison=run.comparison(compared, predicted) if compare else None,
        importance=drops,
        paper=literal,
        correlations=correlations,
        effects=effects,
    )


def _final_model(
    run: CrossValidation,
    predicted: Mapping[Roles, np.ndarray],
    cutoffs: tuple[float, float] | None,
    scale: Scale,
    jobs: int | None,
) -> tuple[Model, pd.DataFrame | None]:
    """The model of all the rows, with what validation showed of its errors; and its search."""
    data, roles = run.data, tuple(run.data.inputs)
    (full, grid), *alone = run.refit(jobs)
    known = list(data.predictors), dict(data.measured_with)
    model = Model(data.target, *known, cutoffs, full, alone[0][0] if alone else None)
    if "object" in roles:
        pictures = describe_training_set(data.inputs["object"], np.random.default_rng(run.seed))
        model = replace(model, training_set=pictures)
    if cutoffs is None:
        errors = run.errors(roles, predicted[roles])
        of_pictures = run.errors(_OBJECT, predicted[_OBJECT]) if alone else None
        model = replace(model, scale=scale, errors=errors, errors_for_pictures=of_pictures)
    return model, grid


def _context_divides_people(data: Dataset) -> bool:
    """Whether each person had one context, and people are not held out already.

    Its effect then rests on how many people there were, so intervals must resample them.
    """
    if data.raters is None or "context" not in data.inputs:
        return False
    held_out = data.groups is not None and lies_within(data.raters, data.groups)
    return not held_out and lies_within(data.raters, data.inputs["context"].rows)


def _group_name(data: Dataset) -> list[str]:
    return [data.group] if data.group and key_kind(data.group) != "picture" else []


def _copy_remarks(data: Dataset, originals: np.ndarray) -> list[str]:
    if not (extra := data.pictures.max() - originals.max()):
        return []
    first = np.unique(data.pictures, return_index=True)[1]
    names = [data.keys[name].iloc[first] for name in data.keys if key_kind(name) == "picture"]
    sets = (own for each in names[:1] for _, own in each.astype(str).groupby(originals[first]))
    example = next((f", as {' and '.join(own[:2])} do" for own in sets if len(own) > 1), "")
    return [f"Pictures with nearly equal features share a fold{example}. Near copies: {extra:,}."]


def _picture_alone(run: CrossValidation, predicted: Mapping[Roles, np.ndarray]) -> list[str]:
    """A score that is all due to the cue must not pass for that of the features."""
    others = " and ".join(role for role in run.data.inputs if role != "object")
    if not others or "object" not in run.data.inputs:
        return []
    said = f"The scores include the effects of {others}."
    if run.classify:
        return [f"{said} To score the picture alone, give `compare=True`."]
    alone = score(correlation, run.observed, predicted[_OBJECT], run.plan.groupings, run.seed)
    return [
        f"{said} The picture alone gives r = {alone.value:.2f} "
        f"({alone.low:.2f} to {alone.high:.2f})."
    ]


def _cautions(run: CrossValidation, compare: bool) -> list[str]:
    data, said = run.data, []
    if run.known_raters is not None and ("subject" in data.inputs or _context_divides_people(data)):
        said.append(
            "The same people are in training and test, so the score is for these people, and "
            "includes recognising them. For new people, or for traits such as age, group by "
            "participant."
        )
    if compare and "subject" in data.inputs and data.raters is None and data.groups is None:
        said.append(
            "No column tells raters apart, so the gains treat all rows as one person's. If there "
            "were several, call their column participant."
        )
    return said
