"""Visiting the five systems, and linking their reports under one front page."""

import importlib
from functools import partial
from pathlib import Path

import numpy as np

from chromind.errors import ChromindError
from chromind.io.files import PathLike, atomic_folder, check_writable, write_text
from chromind.options import checked
from chromind.papers.tour.stop import Stop
from chromind.papers.works import WORKS
from chromind.parallel import Progress, run_each
from chromind.report.page import write_page

_INDEX, _REPORTS = "index.html", "tour"
_SIGNATURE = b'id="chromind-tour"'
# With an empty cache most of the time goes to compiling, so the slowest to compile start first.
_SLOWEST_FIRST = ("lin2024", "belpaeme2001", "holmes2013", "komarova2007", "emotapal")
_LINK = '<a href="{}" style="color: #fff; text-decoration: none">{}</a>'
_BAR = (
    '<div role="navigation" aria-label="The tour" style="background: #1f2328">'
    '<div style="display: flex; gap: 8px 16px; flex-wrap: wrap; justify-content: space-between;'
    " max-width: 1180px; margin: auto; padding: 10px 24px; "
    'font-size: 14px; font-weight: 600">{}{}</div></div>'
)


@checked
def write_demo(
    folder: PathLike = "chromind-demo",
    *,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
) -> Path:
    """Write a tour of the five systems, offline.

    Parameters
    ----------
    folder
        Gets `index.html`, and the reports in `tour/`. Only an earlier tour's files are replaced.
    rng
        A seed or a generator.
    jobs
        How many cores to use. The default is all.
    progress
        Is told the label, the work done and the total.

    Returns
    -------
    Path
        The front page.
    """
    index, reports = Path(folder) / _INDEX, Path(folder) / _REPORTS
    check_writable(index)
    if not (index.is_file() and _SIGNATURE in index.read_bytes()):
        for taken in filter(Path.exists, (index, reports)):
            raise ChromindError(f"{taken} exists, and is not from a tour. Choose another folder.")
    tasks = list(zip(_SLOWEST_FIRST, np.random.default_rng(rng).spawn(len(WORKS)), strict=True))
    with atomic_folder(folder) as scratch:
        (scratch / _REPORTS).mkdir()
        visit = partial(_visit, scratch / _REPORTS)
        visits = run_each(
            visit, tasks, jobs=jobs, progress=progress, label="Touring the systems", processes=True
        )
        stops = dict(zip(_SLOWEST_FIRST, visits, strict=True))
        write_page(scratch / _INDEX, "demo.html", works=WORKS, stops=stops, reports=_REPORTS)
        _link_pages(scratch / _REPORTS, stops)
    return index


def _visit(folder: Path, task: tuple[str, np.random.Generator]) -> Stop:
    name, rng = task
    # Imported here, so that each process loads only the systems that it visits.
    stop: Stop = importlib.import_module(f"chromind.papers.tour.{name}").visit(folder, rng)
    return stop


def _link_pages(folder: Path, stops: dict[str, Stop]) -> None:
    """Give each report a bar that leads back to the front page, and on to the next report."""
    pages = [(name, *link) for name in WORKS for link in stops[name].pages.items()]
    onward = [_LINK.format(page, f"Next: {label} →") for _, page, label in pages[1:]]
    for (name, page, _), following in zip(pages, [*onward, ""], strict=True):
        bar = _BAR.format(_LINK.format(f"../{_INDEX}#{name}", "← The tour"), following)
        html = (folder / page).read_text(encoding="utf-8")
        write_text(folder / page, html.replace("<body>", f"<body>{bar}", 1))
