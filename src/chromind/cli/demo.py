"""`chromind demo`."""

from pathlib import Path

from chromind.cli.options import Jobs, Seed, command_app
from chromind.cli.output import printable, remark
from chromind.cli.progress import show_progress

app = command_app("demo")


@app.default
def demo(*, out: Path = Path("chromind-demo"), seed: Seed = 0, jobs: Jobs = None) -> None:
    """Write a tour of the five systems as linked reports. It needs no network and no data.

    Parameters
    ----------
    out
        The folder for index.html and the reports.
    """
    from chromind.papers import write_demo

    remark("Running all five systems. The first time takes up to a minute, to compile them.")
    index = write_demo(out, rng=seed, jobs=jobs, progress=show_progress)
    print(printable(f"Wrote {index}. Open it in a browser:\n{index.resolve().as_uri()}"))
