"""chromind study"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from chromind.cli.options import (
    Flag,
    Jobs,
    Json,
    Output,
    Report,
    Scheduler,
    Seed,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError
from chromind.parallel import on_scheduler

if TYPE_CHECKING:
    from chromind.web.study import Links

app = command_app("study")


@app.command
def init(folder: Path, /, *, template: str = "design", json: Json = False) -> None:
    """Start a study: write a commented study.toml that runs as it is.

    Parameters
    ----------
    folder
        Where the study will live.
    template
        kandinsky is Holmes and Zanker's experiment; design finds a favourite among any designs;
        rating is Lin et al.'s procedure, for pictures or colour patches; naming asks for
        the names of colours.
    """
    from chromind.study import init_study

    path = init_study(folder, template)
    if json:
        print_json({"file": path})
    else:
        print(printable(f"Wrote {path}. Edit it, or run it with: chromind study serve {folder}"))


@app.command
def phrases() -> None:
    """Print Chromind's own words to participants, to add to study.toml and translate there."""
    from chromind.study import phrases_toml

    print(printable(phrases_toml()))


@app.command
def simulate(
    folder: Path,
    /,
    *,
    participants: int | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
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
    from chromind.study import analyze_study, check_outputs, simulate_study

    check_outputs(folder, output, report)
    with on_scheduler(scheduler):
        simulation = simulate_study(
            folder, participants, rng=seed, jobs=jobs, progress=show_progress
        )
    count = simulation.screens["participant"].nunique()
    save_table(simulation.screens, output)
    if report:
        from chromind.report import study_report

        study_report(
            analyze_study(folder, simulated=True, rng=seed, progress=show_progress), report
        )
        remark(f"Wrote {report}")
    if json:
        print_json({"simulated": True, "participants": count} | vars(simulation.plan))
    else:
        print(f"Simulated {count:,} participant{'s' * (count != 1)}.")
        print(*simulation.plan.sentences(), sep="\n")
        print(printable(f"See the results with: chromind study report {folder} --simulated"))


@app.command
def serve(
    folder: Path,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    url: str | None = None,
    json: Json = False,
) -> None:
    """Run a study in participants' browsers, until Ctrl+C. Start it again to go on.

    Parameters
    ----------
    folder
        The study. Its data go into study.sqlite there.
    port
        0 takes any free one.
    host
        The address to listen on. The default is this computer alone, and 0.0.0.0 is every network.
    url
        The public address of an HTTPS proxy in front of this server.
    """
    from chromind.web.study import serve_study

    def announce(links: "Links") -> None:
        for note in links.notes:
            remark(note)
        if json:
            print_json(links)
        else:
            print(f"Participants: {links.url}\nMonitor:      {links.admin_url}")
            print("The monitor's link opens all data, so keep it to yourself. Ctrl+C stops.")
        sys.stdout.flush()

    token = os.environ.get("CHROMIND_TOKEN") or None
    serve_study(
        folder,
        host=host,
        port=port,
        public_url=url,
        token=token,
        announce=announce,
        progress=show_progress,
    )


@app.command
def export(
    folder: Path, /, *, out: Path | None = None, output: Output = None, json: Json = False
) -> None:
    """Write a study's data as tidy tables with a dictionary, and as BIDS events.

    Parameters
    ----------
    folder
        The study. It may be running. -o takes a copy of the table of responses.
    out
        The folder to write to. The default is the study's folder "export".
    """
    from chromind.study import check_outputs, export_study

    check_outputs(folder, output)
    done = export_study(folder, out)
    save_table(next(iter(done.tables.values())), output)
    rows = {name: len(table) for name, table in done.tables.items()}
    if json:
        print_json({"folder": done.folder, "rows": rows, "withdrawn": done.withdrawn})
        return
    print(printable(f"Wrote {done.folder}:"))
    for name, count in rows.items():
        print(f"  {name + '.csv':<18}{count:>9,} row{'s' * (count != 1)}")
    print("  dictionary.csv, settings.json and bids/")


@app.command
def withdraw(folder: Path, participant: str, /, *, json: Json = False) -> None:
    """Delete one participant's data, for good.

    Parameters
    ----------
    folder
        The study. It may be running.
    participant
        Their name in the data, such as p007, or their Prolific ID.
    """
    from chromind.study import withdraw_participant

    name = withdraw_participant(folder, participant)
    if json:
        print_json({"withdrawn": name})
    else:
        print(f"Deleted {name}'s data. Export and report again, and replace any other copies.")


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
    **reading: Unpack[TableFlags],
) -> None:
    """Analyse a study and write report.html beside its data. -o takes the favourites or means.

    Parameters
    ----------
    folder
        The study. People's data are used if there are any, and otherwise the last simulation.
    screens
        A table of screens to analyse instead.
    simulated
        Report the last simulation even if there are people's data.
    """
    from chromind.report import study_report
    from chromind.study import analyze_study, check_outputs, template_of

    check_outputs(folder, output, report)
    if not (screens or simulated) and template_of(folder) == "rating":
        if unused := sorted(reading.keys() - {"where"}):
            raise ChromindError(
                f"`{unused[0]}=` is for a table of screens, not for stored ratings."
            )
        _report_ratings(folder, reading.get("where"), report, output, json)
        return
    analysis = analyze_study(
        folder, screens, simulated=simulated, rng=seed, progress=show_progress, **reading
    )
    study_report(analysis, page := report or _default_page(analysis.folder))
    remark(f"Wrote {page}")
    favorites = analysis.favorites.assign(simulated=analysis.simulated)
    save_table(favorites, output)
    if json:
        names = ("simulated", "evidence", "preference_found", "tests", "favorites", "notes")
        print_json({name: getattr(analysis, name) for name in names} | analysis.counts)
        return
    counts = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in analysis.counts.items())
    print(f"{'Simulated data' if analysis.simulated else 'Data'}: {counts}.")
    print(printable("\n".join([*analysis.findings, *analysis.notes])), end="\n\n")
    shown = analysis.favorites.drop(columns="target").rename(
        columns=lambda name: name.removeprefix("gene_") if name[5:] not in favorites else name
    )
    print_table(shown.round(2), most_rows=12)


def _report_ratings(
    folder: Path, where: list[str] | None, page: Path | None, output: Path | None, json: bool
) -> None:
    from chromind.report import rating_report
    from chromind.study import analyze_ratings

    analysis = analyze_ratings(folder, where=where)
    rating_report(analysis, page := page or _default_page(analysis.folder))
    remark(f"Wrote {page}")
    save_table(analysis.stimuli, output)
    if json:
        context = analysis.context
        tests = {"effects": context.effects, "pairs": context.follow_ups} if context else None
        found = {"context": tests, "classes": analysis.classes, "means": analysis.stimuli}
        found |= {"tests": analysis.tests.effects, "pairs": analysis.tests.pairs}
        print_json({"simulated": False, "notes": analysis.notes} | analysis.counts | found)
        return
    print(f"Data: {', '.join(f'{name} {n:,}' for name, n in analysis.counts.items())}.")
    print(printable("\n".join([*analysis.findings, *analysis.notes])), end="\n\n")
    print_table(analysis.stimuli.sort_values("mean", ascending=False).round(2), most_rows=12)


def _default_page(folder: Path) -> Path:
    page = folder / "report.html"
    if page.exists() and "· Chromind</title>".encode() not in page.read_bytes():
        raise ChromindError(f"{page} is not a Chromind report. Move it, or give --report.")
    return page
