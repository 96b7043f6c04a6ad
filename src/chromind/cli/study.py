"""chromind study"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from chromind.cli.options import (
    Flag,
    Json,
    Output,
    command_app,
)
from chromind.cli.output import print_json, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.cli.study_results import report, simulate

if TYPE_CHECKING:
    from chromind.web.study import Links

app = command_app("study")
app.command(simulate)
app.command(report)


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
def serve(
    folder: Path,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    url: str | None = None,
    pilot: Flag = False,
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
    pilot
        Try the study out. The data are set aside when the design changes or the study starts.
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
        pilot=pilot,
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
def backup(folder: Path, file: Path, /, *, json: Json = False) -> None:
    """Copy all of a study's data into one new file.

    Parameters
    ----------
    folder
        The study. It may be running.
    file
        The copy. To restore it, put it into a study's folder as study.sqlite.
    """
    from chromind.study import backup_study

    backup_study(folder, file)
    if json:
        print_json({"file": file})
    else:
        print(printable(f"Wrote {file}. A later withdrawal does not remove anybody from it."))


@app.command
def restart(folder: Path, /, *, json: Json = False) -> None:
    """Set a study's data aside, so that it starts empty and its design may change.

    Parameters
    ----------
    folder
        The study. Its data move into its folder "earlier".
    """
    from chromind.study import restart_study

    kept = restart_study(folder)
    if json:
        print_json({"folder": kept})
    else:
        print(printable(f"The study starts empty. Its earlier data are now in {kept}."))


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
