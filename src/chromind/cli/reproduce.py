"""`chromind reproduce`."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from chromind.cli.options import Jobs, Json, Output, Report, Seed, command_app
from chromind.cli.output import print_json, remark, save_table

if TYPE_CHECKING:
    from chromind.papers import Reproduction

app = command_app("reproduce")

_INDENT = " " * 12


@app.default
def reproduce(
    *paper: str,
    data: Path | None = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Rerun the claims of the five works, and judge each by a stated rule. It works offline.

    Parameters
    ----------
    paper
        lin2024, holmes2013, komarova2007, belpaeme2001 or emotapal. The default is all five.
    data
        A folder of other people's data. Without it, the claims that need it are untestable.
    """
    from chromind import papers

    result = papers.reproduce(paper, data=data, figures=bool(report), rng=seed, jobs=jobs)
    save_table(result.table, output)
    if report:
        papers.reproduction_report(result, report)
        remark(f"Wrote the report to {report}")
    if json:
        print_json(result.to_dict())
        return
    _print_claims(result)
    if not report:
        remark("Use --report FILE.html for the figures and methods.")


def _print_claims(result: "Reproduction") -> None:
    from chromind.papers.works import WORKS

    for paper, counts in result.counts.items():
        tally = ", ".join(f"{verdict} {count}" for verdict, count in counts.items())
        print(f"\n{WORKS[paper].authors}: {tally}")
        for claim in result.of(paper):
            seeds = f"; seeds: {claim.seeds:,}" if claim.seeds else ""
            lines = [f"Published: {claim.published}", f"Obtained: {claim.obtained}"]
            if claim.checks:
                lines.append(f"{claim.rule} Rests on {claim.basis}{seeds}.")
            print("\n" + fill(f"{claim.verdict:<12}{claim.claim}", 100, subsequent_indent=_INDENT))
            for line in lines:
                print(fill(line, 100, initial_indent=_INDENT, subsequent_indent=_INDENT + "  "))
