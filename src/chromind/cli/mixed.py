"""chromind mixed"""

from pathlib import Path
from typing import Literal, Unpack

from chromind.cli.options import (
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

app = command_app("mixed")


@app.default
def mixed(
    table: Path,
    /,
    *,
    formula: str,
    pairs: str | None = None,
    each: Names = None,
    adjust: Literal["holm", "bonferroni", "fdr", "none"] = "holm",
    simplify: bool = True,
    pool: Pool = None,
    output: Output = None,
    pairs_output: NewTable = None,
    report: Report = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> None:
    """Fit a linear mixed model, with Satterthwaite tests.

    Parameters
    ----------
    table
        A row for each observation, such as each rating.
    formula
        As in R's lme4: "rating ~ style + (1 + style | person) + (1 | picture)".
    pairs
        Compare every two levels of this factor. The default is each factor in turn.
    each
        Compare them at each level of these factors, instead of on average.
    adjust
        How the comparisons of one factor are adjusted for their number.
    simplify
        Simplify a singular or unconverged fit. With --no-simplify a singular fit is kept.
    output
        Write the coefficients here.
    pairs_output
        Write the comparisons here.
    """
    from chromind.stats import mixed_model

    result = mixed_model(table, formula, simplify=simplify, pool=pool, **reading)
    compared = result.pairs(pairs, each=each, adjust=adjust)
    for note in result.notes:
        remark(note)
    save_table(result.coefficients, output)
    save_table(compared, pairs_output)
    if report:
        from chromind.report import mixed_report

        mixed_report(result, report, pairs=pairs, each=each, adjust=adjust)
        remark(f"Wrote {report}")
    if json:
        print_json(result.summary() | {"pairs": compared})
    elif not output:
        counts = ", ".join(f"{name} {count:,}" for name, count in result.counts.items())
        print(printable(f"{result.formula}\nData: {counts}."))
        sections = {
            "Coefficients": result.coefficients,
            "Random effects": result.variances,
            "Their correlations": result.correlations,
            **{f"Means of {name}": result.means(name) for name in result.levels},
            "Comparisons": compared.drop(columns=["se", "t"] + ["at"] * (not each)),
        }
        for title, rows in sections.items():
            if len(rows):
                print(printable(f"\n{title}:"))
                print_tests(rows)
        print(printable("\n" + "\n".join(result.sentences)))
