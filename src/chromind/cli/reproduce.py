"""`chromind reproduce`."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING

from chromind.cli.options import Jobs, Json, Output, Report, Seed, command_app
from chromind.cli.output import print_json, remark, save_table
from chromind.cli.progress import show_progress

if TYPE_CHECKING:
    from chromind.papers import Claim, Reproduction

app = command_app("reproduce")

_MARGIN, _WIDTH = 12, 100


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

    result = papers.reproduce(
        paper, data=data, figures=bool(report), rng=seed, jobs=jobs, progress=show_progress
    )
    save_table(result.table, output)
    if report:
        papers.reproduction_report(result, report)
        remark(f"Wrote the report to {report}")
    if json:
        print_json(result.to_dict())
        return
    _print_claims(result)
    if not report:
        remark("\nUse --report FILE.html for each claim's figure, rule and method.")
    if not data and any("folder of data" in claim.obtained for claim in result.claims):
        remark("Use --data DIR to give the folder of data.")


def _print_claims(result: "Reproduction") -> None:
    from chromind.papers.works import WORKS

    for paper in result.counts:
        print(f"\n{WORKS[paper].authors}\n")
        for claim in result.of(paper):
            _print_entry(claim.verdict, claim.claim, *_details(claim))
    if result.findings:
        print("\nWhat we found about the methods\n")
    for claim in result.findings:
        _print_entry("", f"{claim.finding} ({claim.basis}).", f"{claim.obtained}.")
    print(f"\n{'':36}{'holds':>8}{'differs':>9}{'untestable':>12}")
    for paper, counts in result.counts.items():
        print("{:36}{:8}{:9}{:12}".format(WORKS[paper].authors, *counts.values()))


def _details(claim: "Claim") -> list[str]:
    published = f"Published: {claim.published}"
    if not claim.checks:
        return [published, claim.obtained]
    seeds = f"; seeds: {claim.seeds:,}" if claim.seeds else ""
    failed = (
        f"Fails: {each.rule}, and is {each.shown}" for each in claim.checks if not each.passed
    )
    return [published, f"Obtained: {claim.obtained} [{claim.basis}{seeds}]", *failed]


def _print_entry(label: str, heading: str, *details: str) -> None:
    print(fill(f"{label:{_MARGIN}}{heading}", _WIDTH, subsequent_indent=" " * _MARGIN))
    for line in details:
        indent = " " * (_MARGIN + 2)
        print(fill(line, _WIDTH, initial_indent=indent, subsequent_indent=indent + "  "))
