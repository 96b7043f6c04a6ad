"""chromind naming: score, frontier, teach and name. Running and sweeping are in naming_runs."""

from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

from chromind.cli.naming_runs import run, sweep
from chromind.cli.options import Jobs, Json, Output, Pool, Report, Seed, TableFlags, command_app
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress

app = command_app("naming")
app.command(run)
app.command(sweep)

Data = Annotated[
    Path | None,
    Parameter(help="A folder with the World Color Survey. The default is to download it once."),
]
Prior = Annotated[
    str | None,
    Parameter(
        help="How often each colour needs naming: survey, own, uniform, or a table with the "
        "columns chip and prior. The default is survey on the survey's grid, and own elsewhere."
    ),
]


@app.command
def score(
    source: str,
    /,
    *,
    prior: Prior = None,
    data: Data = None,
    survey: bool = True,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    jobs: Jobs = None,
    pool: Pool = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Score the survey's languages, or a naming table, against the efficient frontier.

    Parameters
    ----------
    source
        wcs for all 110 languages, wcs:NAME for one, or a table with the columns term and a colour
        (chip, hex, or L, a, b), such as `run --save` writes.
    survey
        Find the nearest human language in the survey. No score depends on this.
    """
    from chromind import naming
    from chromind.naming.lookup import find_vocabularies

    vocabularies, found = find_vocabularies(
        source, data, survey=survey, notify=remark, pool=pool or (), **reading
    )
    scores = naming.score(vocabularies, found, prior=prior, jobs=jobs, progress=show_progress)
    save_table(scores.table, output)
    if report:
        from chromind.report import naming_score_report

        naming_score_report(scores, report)
        remark(f"Wrote {report}")
    if json:
        print_json({"languages": scores.table, "means": scores.means})
    elif not output:
        shown = scores.table.filter(regex="^(?!rotations_beaten_|simulated)")
        print_table(shown.assign(well_formedness=shown["well_formedness"].map("{:.5g}".format)))
        if len(scores.table) > 1:
            print("\nMeans: " + ", ".join(f"{k} {v:.5g}" for k, v in scores.means.items()))


@app.command
def frontier(
    *,
    stimuli: str = "wcs",
    chips: int | None = None,
    illuminant: str | None = None,
    prior: Prior = None,
    points: int = 300,
    data: Data = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Compute the information-bottleneck frontier for any stimuli and prior.

    Parameters
    ----------
    stimuli
        A built-in set, a table or pictures, as for `naming run`.
    chips
        The length of a ring or a line.
    illuminant
        The light on reflectance spectra.
    points
        How many values of beta to solve for.
    """
    from chromind import naming
    from chromind.naming.lookup import find_prior

    loaded = naming.load_stimuli(stimuli, chips=chips, illuminant=illuminant)
    result = naming.compute_frontier(
        find_prior(loaded, prior, data), points, progress=show_progress
    )
    table = result.to_table()
    save_table(table, output)
    if report:
        from chromind.report import naming_frontier_report

        naming_frontier_report(result, report)
        remark(f"Wrote {report}")
    if json:
        print_json({"stimuli": result.stimuli.name, "frontier": table})
    elif not output:
        print(printable(f"The frontier for the {result.stimuli.name}, as each word appears:"))
        print_table(table.drop_duplicates("words"), 20)


@app.command
def teach(
    source: str,
    /,
    *,
    sigma: float = 10.0,
    data: Data = None,
    seed: Seed = 0,
    output: Annotated[Output, Parameter(help="Write the agent's naming table here.")] = None,
    report: Report = None,
    json: Json = False,
    pool: Pool = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Teach one of Belpaeme's agents a person's colour categories.

    Parameters
    ----------
    source
        A table with the columns term and a colour, or a survey speaker as wcs:LANGUAGE:NUMBER.
    sigma
        The width of the agent's Gaussian units, in CIELAB.
    """
    from chromind import naming
    from chromind.naming.lookup import find_examples

    examples, survey = find_examples(source, data, **reading)
    pupil = naming.teach(examples, survey=survey, sigma=sigma, rng=seed, pool=pool or (), **reading)
    save_table(pupil.vocabulary.to_table(), output)
    if report:
        from chromind.report import naming_pupil_report

        naming_pupil_report(pupil, report)
        remark(f"Wrote {report}")
    if json:
        print_json({**pupil.measures, "learnt": pupil.vocabulary.categories()})
    else:
        print_table(pupil.vocabulary.categories())
        print(
            f"\nThe agent gives {pupil.accuracy:.0%} of its teacher's answers, and "
            f"{pupil.held_out_accuracy:.0%} for colours that it was not shown. "
            f"The commonest term alone would give {pupil.baseline:.0%}."
        )


@app.command
def name(
    *colors: str,
    language: Annotated[str, Parameter(name=["--language", "--in"])],
    data: Data = None,
    output: Output = None,
    json: Json = False,
    pool: Pool = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Name colours in an evolved or a human language.

    Parameters
    ----------
    colors
        Hex codes or CSS colours.
    language
        A survey language as wcs:NAME, or a naming table, such as `run --save` writes.
    """
    from chromind.naming.lookup import find_vocabularies, name_colors

    vocabularies, _ = find_vocabularies(language, data, survey=False, pool=pool or (), **reading)
    table = name_colors(colors, vocabularies)
    save_table(table, output)
    if json:
        print_json({"colors": table})
    elif not output:
        print_table(table)
