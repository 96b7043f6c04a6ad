"""`chromind lab`."""

import sys
from pathlib import Path

from chromind.cli.options import Json, command_app
from chromind.cli.output import print_json

app = command_app("lab")


@app.default
def lab(
    *,
    workspace: Path | None = None,
    port: int = 0,
    data: Path | None = None,
    browser: bool = True,
    json: Json = False,
) -> None:
    """Open the lab in a browser on this computer, until Ctrl+C.

    Parameters
    ----------
    workspace
        The folder that keeps your work. The default is the one that you last chose in the lab.
    port
        The default takes any free one.
    data
        A folder with the World Color Survey. The default is the cached copy, if there is one.
    browser
        Open the lab at once, besides printing its link.
    """
    from chromind.web.lab import serve_lab

    def announce(url: str) -> None:
        if json:
            print_json({"url": url})
        else:
            print(f"The lab is at {url}\nThe link works on this computer alone. Ctrl+C stops.")
        sys.stdout.flush()

    serve_lab(port=port, data=data, workspace=workspace, browser=browser, announce=announce)
