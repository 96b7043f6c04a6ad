"""chromind naming: score, compare, frontier, teach and name. The rest is in naming_runs."""

from typing import Annotated, Literal, Unpack

from cyclopts import Parameter

from chromind.cli.naming_runs import Data, run, sweep
from chromind.cli.options import (
    Jobs,
    Json,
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
from chromind.errors import abridged

app = command_app("naming")
app.command(run)
app.command(sweep)

Grid = Annotated[
    Literal["wcs"] | None,
    Parameter(help="Put each answer on the nearest of the survey's 330 chips."),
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
    grid: Grid = None,
    prior: Prior = None,
    correct: bool | None = None,
    resamples: int = 50,
    data: Data = None,
    survey: bool = True,
    seed: Seed = 0,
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
    correct
        Correct for the number of answers. The default is to do so for a table, and not for the
        survey, whose published scores are uncorrected.
    resamples
        How many bootstrap samples give the 95% intervals. 0 leaves them out.
    survey
        Find the nearest human language in the survey. No score depends on this.
    """
    from chromind import naming
    from chromind.naming.lookup import find_vocabularies

    vocabularies, found = find_vocabularies(
        source, data, survey=survey, grid=grid, notify=remark, pool=pool or (), **reading
    )
    scores = naming.score(
        vocabularies,
        found,
        prior=prior,
        correct=correct,
        resamples=resamples,
        rng=seed,
        jobs=jobs,
        progress=show_progress,
    )
    save_table(scores.table, output)
    if report:
        from chromind.report import naming_score_report

        naming_score_report(scores, report)
        remark(f"Wrote {report}")
    for note, rows in scores.table.groupby("note", sort=False):
        if note:
            remark(f"{abridged(rows['language'].tolist())}: {note}")
    if json:
        print_json({"languages": scores.table, "means": scores.means})
    elif not output:
        table = scores.table
        formed = table["well_formedness"].map("{:.5g}".format, na_action="ignore")
        print_table(scores.readable().assign(well_formedness=formed))
        if scores.unlike:
            print(f"\nNo means are given, since {scores.unlike}.")
        elif (scored := table["complexity"].count()) > 1:
            means = ", ".join(f"{name} {mean:.5g}" for name, mean in scores.means.items())
            print(f"\nMeans of the {scored:,} scored: {means}")
        if "languages_gnid" in table and len(set(filter(None, scores.frontiers))) == 1:
            usual = table["languages_gnid"].mean()
            print(f"\nA survey language is {usual:.3f} from its own nearest, on average.")


@app.command
def compare(
    *sources: str,
    grid: Grid = None,
    prior: Prior = None,
    maps: bool = True,
    data: Data = None,
    output: Annotated[Output, Parameter(help="Write the matrix of distances here.")] = None,
    places: NewTable = None,
    report: Report = None,
    json: Json = False,
    pool: Pool = None,
    **reading: Unpack[TableFlags],
) -> None:
    """Measure the distance between each pair of vocabularies, as a matrix and a map.

    Parameters
    ----------
    sources
        Naming tables, wcs for all 110 languages, or wcs:NAME for one.
    maps
        Compare maps of the likeliest terms. Without this, the terms' chances are compared.
    places
        Write each vocabulary's nearest other, and its place on the map, here.
    """
    from chromind import naming
    from chromind.naming.lookup import gather_vocabularies

    vocabularies, survey = gather_vocabularies(sources, data, grid=grid, pool=pool or (), **reading)
    distances = naming.compare(vocabularies, survey, prior=prior, grid=grid, maps=maps)
    matrix = distances.matrix.reset_index(allow_duplicates=True)
    save_table(matrix, output)
    save_table(distances.table, places)
    for language, reason in distances.left_out.items():
        remark(f"{language} is left out, since {reason}.")
    if report:
        from chromind.report import naming_comparison_report

        naming_comparison_report(distances, report)
        remark(f"Wrote {report}")
    if json:
        print_json({"languages": distances.table, "matrix": matrix, "left_out": distances.left_out})
    elif not output:
        print_table(matrix.round(3) if len(matrix) <= 8 else distances.table)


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
    grid: Grid = None,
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
    pupil = naming.teach(
        examples, survey=survey, sigma=sigma, grid=grid, rng=seed, pool=pool or (), **reading
    )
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
    grid: Grid = None,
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

    vocabularies, _ = find_vocabularies(
        language, data, survey=False, grid=grid, pool=pool or (), **reading
    )
    table = name_colors(colors, vocabularies)
    save_table(table, output)
    if json:
        print_json({"colors": table})
    elif not output:
        print_table(table)
