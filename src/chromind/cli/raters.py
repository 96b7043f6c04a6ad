"""chromind raters"""

from pathlib import Path
from typing import Unpack

from chromind.cli.options import Json, Names, Output, Pool, Report, Seed, TableFlags, command_app
from chromind.cli.output import print_json, print_tests, printable, remark, save_table

app = command_app("raters")


@app.default
def raters(
    table: Path,
    /,
    *,
    value: str = "rating",
    rater: str | None = None,
    picture: str | None = None,
    time: str | None = None,
    wanted: float = 0.8,
    wide: Names = None,
    pool: Pool = None,
    seed: Seed = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> None:
    """Find how well raters agree, how many are needed, and who may not have done the task.

    The table of -o has a row for each rater.

    Parameters
    ----------
    table
        Ratings, long or wide. People need not have rated every picture.
    value
        The column of ratings.
    rater
        The column of people, if it lacks a usual name such as participant.
    picture
        The column of pictures, if it lacks a usual name such as file.
    time
        The column of response times, if it lacks a usual name such as rt.
    wanted
        The reliability for which to find the number of raters.
    wide
        The columns of ratings in a wide table, such as 'judge_*'.
    """
    from chromind.stats import rater_agreement

    result = rater_agreement(
        table,
        value,
        rater=rater,
        picture=picture,
        time=time,
        wanted=wanted,
        wide=wide,
        pool=pool,
        rng=seed,
        **reading,
    )
    for note in result.notes:
        remark(note)
    save_table(result.raters, output)
    if report:
        from chromind.report import raters_report

        raters_report(result, report)
        remark(f"Wrote {report}")
    if json:
        print_json(result.summary())
    elif not output:
        print(printable("\n".join(result.sentences)))
        if result.split_half is not None:
            print(f"The split-half reliability is {result.split_half:.2f}.")
        print()
        print_tests(result.icc.round(dict.fromkeys(["icc", "low", "high", "F"], 3)))
