"""chromind study"""

from pathlib import Path

from chromind.cli.options import Flag, Jobs, Json, Output, Report, Seed, command_app
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.errors import ChromindError

app = command_app("study")


@app.command
def init(folder: Path, /, *, template: str = "design", json: Json = False) -> None:
    """Start a study: write a commented study.toml that runs as it is.

    Parameters
    ----------
    folder
        Where the study will live.
    template
        kandinsky is Holmes and Zanker's experiment; design finds a favourite among any designs.
    """
    from chromind.study import init_study

    path = init_study(folder, template)
    if json:
        print_json({"file": path})
    else:
        print(printable(f"Wrote {path}. Edit it, or try it with: chromind study simulate {folder}"))


@app.command
def simulate(
    folder: Path,
    /,
    *,
    participants: int | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Try a study on simulated observers, and estimate the participants and screens it needs.

    Parameters
    ----------
    folder
        The study. The result goes into its folder "simulated".
    participants
        How many to simulate. The default is under [simulation] in study.toml.
    """
    from chromind.study import analyze_study, load_study, simulate_study

    study = load_study(folder)
    _spare_data(study.folder, output, report)
    simulation = simulate_study(study, participants, rng=seed, jobs=jobs)
    count = simulation.screens["participant"].nunique()
    save_table(simulation.screens, output)
    if report:
        from chromind.report.study import study_report

        study_report(analyze_study(study, simulated=True, rng=seed), report)
        remark(f"Wrote {report}")
    if json:
        print_json({"simulated": True, "participants": count} | vars(simulation.plan))
    else:
        print(f"Simulated {count:,} participant{'s' * (count != 1)}.")
        print(*simulation.plan.sentences(), sep="\n")
        print(printable(f"See the results with: chromind study report {folder} --simulated"))


@app.command
def report(
    folder: Path,
    /,
    *,
    screens: Path | None = None,
    simulated: Flag = False,
    seed: Seed = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Analyse a study and write report.html beside its data. -o takes the favourites.

    Parameters
    ----------
    folder
        The study. People's data are used if there are any, and otherwise the last simulation.
    screens
        A table of screens to analyse instead.
    simulated
        Report the last simulation even if there are people's data.
    """
    from chromind.report.study import findings, study_report
    from chromind.study import analyze_study, load_study
    from chromind.study.simulation import SIMULATED_FOLDER

    study = load_study(folder)
    _spare_data(study.folder, output, report, screens=screens)
    analysis = analyze_study(study, screens, simulated=simulated, rng=seed)
    page = report or study.folder / (SIMULATED_FOLDER if analysis.simulated else "") / "report.html"
    study_report(analysis, page)
    remark(f"Wrote {page}")
    favorites = analysis.favorites.assign(simulated=analysis.simulated)
    save_table(favorites, output)
    if json:
        names = ("simulated", "evidence", "preference_found", "tests", "favorites")
        print_json({name: getattr(analysis, name) for name in names} | analysis.counts)
        return
    counts = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in analysis.counts.items())
    print(f"{'Simulated data' if analysis.simulated else 'Data'}: {counts}.")
    print(printable("\n".join(findings(analysis))), end="\n\n")
    shown = analysis.favorites.drop(columns="target").rename(
        columns=lambda name: name.removeprefix("gene_") if name[5:] not in favorites else name
    )
    print_table(shown.round(2), most_rows=12)


def _spare_data(folder: Path, *outputs: Path | None, screens: Path | None = None) -> None:
    from chromind.study.analysis import SCREENS_FILE
    from chromind.study.folder import STUDY_FILE

    kept = {
        path.resolve() for path in (folder / SCREENS_FILE, folder / STUDY_FILE, screens) if path
    }
    for path in outputs:
        if path and path.resolve() in kept:
            raise ChromindError(f"{path} is for the study's own data. Write to another file.")
