"""chromind anova"""

from pathlib import Path
from typing import Literal, Unpack

from chromind.cli.options import (
    Flag,
    Json,
    Names,
    NewTable,
    Output,
    Pool,
    Report,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_tests, printable, remark, save_table

app = command_app("anova")


@app.default
def anova(
    table: Path,
    /,
    *,
    subject: str,
    value: str,
    within: Names = None,
    between: Names = None,
    correction: Literal["greenhouse-geisser", "huynh-feldt", "none"] = "greenhouse-geisser",
    each: Names = None,
    pairs: str | None = None,
    adjust: Literal["holm", "bonferroni", "fdr", "none"] = "holm",
    drop_incomplete: Flag = False,
    picture: str | None = None,
    pool: Pool = None,
    output: Output = None,
    follow_up_output: NewTable = None,
    report: Report = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> None:
    """Run a repeated-measures or mixed analysis of variance.

    Parameters
    ----------
    table
        A row for each observation. Blocks, trials and pictures in one cell are averaged.
    subject
        The column that names each person.
    value
        The column to analyse.
    within
        Factors that vary within each person, such as channel,context.
    between
        Factors that divide people into groups, which may differ in size.
    correction
        The correction for sphericity that gives epsilon and p.
    each
        Follow up by testing the other factors at each level of these, such as channel.
    pairs
        Follow up by comparing every two levels of this factor.
    adjust
        How follow-up tests are adjusted for their number.
    drop_incomplete
        Leave out people with a missing cell, instead of stopping.
    picture
        The column that names each picture, if it is not found by itself. The effects are then
        tested over people and pictures too.
    follow_up_output
        Write the table of follow-up tests here.
    """
    from chromind.stats import repeated_anova

    result = repeated_anova(
        table,
        subject=subject,
        value=value,
        within=within,
        between=between,
        correction=correction,
        each=each,
        pairs=pairs,
        adjust=adjust,
        drop_incomplete=drop_incomplete,
        picture=picture,
        pool=pool,
        **reading,
    )
    for note in result.notes:
        remark(note)
    save_table(result.table, output)
    save_table(result.follow_ups, follow_up_output)
    if report:
        from chromind.report import anova_report

        anova_report(result, report)
        remark(f"Wrote {report}")
    if json:
        keys = ("effects", "follow_ups", "sentences", "notes", "n_subjects", "correction")
        mixed = result.mixed and result.mixed.summary() | {"pairs": result.mixed_pairs}
        print_json({key: getattr(result, key) for key in keys} | {"mixed": mixed})
    elif not output:
        if result.mixed:
            print(printable(f"To report, from {result.mixed.formula}:"))
            print_tests(result.mixed.effects)
            print(printable("\n".join([*result.mixed.notes, "", "By person:"])))
        print_tests(result.effects.loc[:, :"partial_eta2"], most_rows=len(result.effects))
        if len(result.follow_ups):
            shown = ["at", "effect", "F", "p", "p_adjusted", "comparison", "difference"]
            print(f"\nFollow-up tests{' by person' * bool(result.mixed)}, smallest p first:")
            print_tests(result.follow_ups.sort_values("p", kind="stable")[shown].head(20))
        print(printable("\n" + "\n".join(result.sentences)))
