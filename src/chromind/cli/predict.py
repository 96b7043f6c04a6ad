"""`chromind predict`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from chromind.cli.options import (
    Flag,
    Jobs,
    Json,
    Names,
    NewRatingModel,
    NewTable,
    Output,
    Pool,
    Report,
    Seed,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError, abridged

if TYPE_CHECKING:
    from chromind.predict import Fit

app = command_app("predict")


@app.command
def fit(
    *tables: Path,
    target: str = "rating",
    group: str | None = None,
    classify: Flag = False,
    low: float | None = None,
    high: float | None = None,
    scale: tuple[float, float] | None = None,
    compare: Flag = False,
    paper: Flag = False,
    on: Names = None,
    include: Names = None,
    exclude: Names = None,
    context: Names = None,
    subject: Names = None,
    wide: Names = None,
    pool: Pool = None,
    folds: int = 10,
    save: NewRatingModel = None,
    effects: NewTable = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Model ratings, and score the model on pictures that it has not seen.

    Parameters
    ----------
    tables
        Ratings, features, conditions and measures of the viewer. They are joined on shared keys.
    target
        The column of ratings, or one scale of a table with the columns scale and rating.
        Ratings from a wide table take this name.
    group
        A column, such as participant, whose values are held out as well as the pictures.
    classify
        Tell high ratings from low ones with a support vector machine.
    low
        The highest low rating: 2 on a scale from 1 to 5, otherwise the 40th percentile.
    high
        The lowest high rating: 4 on a scale from 1 to 5, otherwise the 60th percentile.
    scale
        The ends of the rating scale, such as 0 100, which predict apply then keeps to.
    compare
        Also score the object alone, with context and with subject, on the same folds.
    paper
        Also classify by the procedure of Lin et al., whose score is optimistic.
    on
        The key columns, where the usual choice is wrong.
    include
        Columns, families or patterns to add to the predictors.
    exclude
        Columns, families or patterns to leave out.
    context
        Columns to add as conditions.
    subject
        Columns to add as measures of the viewer.
    wide
        The columns of ratings in a wide table, where their headings do not show it.
    folds
        The number of outer folds.
    save
        Write the model here, for predict apply.
    effects
        Write the table of each feature's correlation and standardised effect here.
    """
    from chromind import predict

    result = predict.fit(
        tables,
        target,
        group=group,
        classify=classify,
        low=low,
        high=high,
        scale=scale,
        compare=compare,
        paper=paper,
        importance=report is not None,
        on=on or (),
        include=include or (),
        exclude=exclude or (),
        context=context or (),
        subject=subject or (),
        wide=wide or (),
        pool=pool or (),
        folds=folds,
        rng=seed,
        jobs=jobs,
        progress=show_progress,
        **reading,
    )
    for message in (*result.omissions, *result.remarks):
        remark(str(message))
    save_table(result.predictions, output)
    save_table(result.feature_table(), effects)
    if save:
        result.model.save(save)
        remark(f"Wrote the model to {save}")
    if report:
        from chromind.report import prediction_report

        prediction_report(result, report)
        remark(f"Wrote the report to {report}")
    if json:
        print_json(result.summary())
    else:
        print(printable("\n".join(_summary(result))))


@app.command
def apply(
    model: Path,
    /,
    *paths: Path,
    coverage: float = 0.95,
    output: Output = None,
    json: Json = False,
    pool: Pool = None,
    jobs: Jobs = None,
    **reading: Unpack[TableFlags],
) -> int:
    """Score new pictures with a saved model.

    Parameters
    ----------
    model
        A file from predict fit --save.
    paths
        Pictures, folders of pictures, or tables with the model's predictors.
    coverage
        The share of new pictures whose mean rating the intervals should hold.
    """
    from chromind import predict

    if not paths:
        raise ChromindError("Name the pictures, folders or tables to score.")
    result = predict.apply(
        model,
        paths,
        coverage=coverage,
        pool=pool or (),
        jobs=jobs,
        progress=show_progress,
        **reading,
    )
    for message in (*(f"error: {failure}" for failure in result.failures), *result.remarks):
        remark(message)
    save_table(result.table, output)
    if json:
        print_json(
            {"predictions": result.table, "failures": result.failures, "remarks": result.remarks}
        )
    elif not output:
        print_table(result.table)
    return 1 if result.failures else 0


def _summary(result: "Fit") -> list[str]:
    from chromind.predict import SCORE_NAMES
    from chromind.stats import apa_p

    lines = [f"{result.target}: {result.describe()}", ""]
    for name, score in result.scores.items():
        ceiling = "" if score.ceiling is None else f"   raters' ceiling {score.ceiling:.3f}"
        lines.append(
            f"  {SCORE_NAMES[name]:<18}{score.value:6.3f}   95% interval {score.low:.3f} to "
            f"{score.high:.3f}   chance {score.chance:.3f}{ceiling}"
        )
    if result.reliability is not None:
        lines.append(f"  Split-half reliability of the mean ratings: {result.reliability:.3f}")
    if result.paper:
        lines += ["", *textwrap.wrap(result.paper.describe(), 96)]
    if result.comparison is not None:
        lines += ["", "On the same folds:"]
        for row in result.comparison.itertuples():
            gain = f"   gain {row.gain:+.3f} ({row.gain_low:+.3f} to {row.gain_high:+.3f})"
            gain += f" over {row.over}"
            lines.append(
                f"  {row.model:<36}{SCORE_NAMES[row.metric]:<9}{row.value:6.3f} ({row.low:.3f} to "
                f"{row.high:.3f}){gain * (row.model != row.over)}"
            )
    if len(result.correlations):
        lines += ["", *textwrap.wrap(result.describe_effects(), 96, break_long_words=False)]
        lines += [
            f"  {row.feature:<32} r {row.r:+.2f} ({row.low:+.2f} to {row.high:+.2f})   "
            f"FDR {apa_p(row.p_fdr)}"
            for row in result.correlations.head(5).itertuples()
        ]
    lines += ["", "Predictors:"]
    for (role, family), columns in result.families().items():
        shown = abridged(columns, 30 if len(columns) <= 30 else 3)
        lines.append(f"  {role:<9}{family}" + f": {shown}" * (columns != [family]))
    if result.left_out:
        lines += ["", "Not used (add one with --include):"]
        lines += [f"  {why}: {abridged(columns, 12)}" for why, columns in result.unused().items()]
    return lines
