"""`chromind cluster`."""

from pathlib import Path
from typing import Unpack

from chromind.cli.options import (
    Flag,
    Jobs,
    Json,
    Names,
    Output,
    Report,
    Seed,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_table, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import abridged
from chromind.tables import plain_data

app = command_app("cluster")


@app.default
def cluster(
    table: Path,
    /,
    *,
    columns: Names = None,
    categorical: Names = None,
    classes: int | None = None,
    by_family: Flag = False,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Sort the rows of a table into classes by TwoStep clustering.

    Parameters
    ----------
    table
        A table from "chromind measure", or any other.
    columns
        The continuous columns, patterns or families, with commas between. The default is all
        numbers but identifiers.
    categorical
        Columns whose values are categories.
    classes
        How many classes. By default TwoStep's rule chooses.
    by_family
        Find classes for each family of picture features, as Lin et al. do.
    """
    from chromind import features

    result = features.cluster(
        table,
        columns,
        categorical,
        classes=classes,
        by_family=by_family,
        rng=seed,
        jobs=jobs,
        progress=show_progress,
        **reading,
    )
    for column, reason in result.skipped.items():
        remark(f"No {column}: {reason}")
    for solution in result.solutions:
        if not by_family:
            remark(f"Clustered on {abridged(solution.continuous + solution.categorical, 12)}.")
        if solution.unclassed:
            remark(f"Rows that lack a value, and so a {solution.column}: {solution.unclassed:,}.")
    save_table(result.table, output)
    if report:
        from chromind.report import class_report

        class_report(result, report)
        remark(f"Wrote the report to {report}")
    if json:
        solutions = [plain_data(found) | {"verdict": found.verdict} for found in result.solutions]
        print_json({"solutions": solutions, "skipped": result.skipped, "rows": result.table})
    else:
        print_table(result.summary())
        if not (output or report):
            remark("Use -o FILE for each row's class, and --report FILE.html for a report.")
