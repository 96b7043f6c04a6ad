"""Running every work's experiments, and showing their claims."""

import importlib
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.errors import unknown
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.papers.inputs import Experiment, Inputs
from chromind.papers.sources import check_data
from chromind.papers.verdicts import VERDICTS, Check, Claim
from chromind.papers.works import WORKS
from chromind.parallel import Progress, run_each
from chromind.report.figures import figure_uri
from chromind.report.page import write_page


@dataclass(frozen=True, repr=False)
class Reproduction(Displayed):
    """The claims of some works, in order, and the seed that gave them."""

    claims: list[Claim]
    seed: int

    @property
    def table(self) -> pd.DataFrame:
        """A row for each claim."""
        return pd.DataFrame([claim.to_row() for claim in self.claims])

    def of(self, paper: str) -> list[Claim]:
        """The claims of one work."""
        return [claim for claim in self.claims if claim.paper == paper]

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """For each work, how many claims have each verdict."""
        return {
            paper: {each: sum(c.verdict == each for c in self.of(paper)) for each in VERDICTS}
            for paper in dict.fromkeys(claim.paper for claim in self.claims)
        }

    @property
    def findings(self) -> list[Claim]:
        """The claims that showed a flaw in a work's method."""
        return [claim for claim in self.claims if claim.finding and claim.verdict == "differs"]

    def to_dict(self) -> dict[str, Any]:
        """What `chromind reproduce --json` prints."""
        claims = [
            claim.to_row() | {"checks": [_check_row(check) for check in claim.checks]}
            for claim in self.claims
        ]
        return {"claims": claims, "counts": self.counts, "seed": self.seed}

    def _summary(self) -> tuple[str, pd.DataFrame]:
        counts = pd.DataFrame.from_dict(self.counts, orient="index").reset_index(names="paper")
        return f"{len(self.claims)} claims, seed {self.seed}", counts


def _check_row(check: Check) -> dict[str, Any]:
    row = asdict(check) | {"passed": check.passed}
    del row["style"]
    return row


@checked
def reproduce(
    papers: str | Iterable[str] | None = None,
    *,
    data: PathLike | None = None,
    figures: bool = True,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
) -> Reproduction:
    """Rerun and judge the claims of some works, or of all five. Nothing is downloaded.

    Parameters
    ----------
    papers
        From `lin2024`, `holmes2013`, `komarova2007`, `belpaeme2001` and `emotapal`.
    data
        A folder of other people's data. Claims that need a file that it lacks are untestable.
    figures
        Draw each claim's figure, as the report needs.
    rng
        A seed or a generator.
    jobs
        How many cores to use. The default is all.
    progress
        Is told the label, the work done and the total.

    Returns
    -------
    Reproduction
        Every claim, with what was published, what was obtained and the verdict.

    Examples
    --------
    >>> reproduce("emotapal", figures=False, jobs=1)
    <Reproduction: 10 claims, seed 0>
    ...
    """
    given = papers.split(",") if isinstance(papers, str) else list(papers or WORKS)
    names = list(dict.fromkeys(name.strip().lower() for name in given))
    for name in (name for name in names if name not in WORKS):
        raise unknown("paper", name, WORKS)
    if data is not None:
        check_data(Path(data))
    seed = int(rng.integers(2**31)) if isinstance(rng, np.random.Generator) else rng
    tasks = [
        (name, experiment)
        for name in names
        for experiment in importlib.import_module(f"chromind.papers.claims.{name}").EXPERIMENTS
    ]
    run = partial(_run, None if data is None else Path(data).resolve(), seed, figures)
    results = run_each(
        run, tasks, jobs=jobs, progress=progress, label="Experiments", processes=True
    )
    return Reproduction([claim for claims in results for claim in claims], seed)


def _run(data: Path | None, seed: int, figures: bool, task: tuple[str, Experiment]) -> list[Claim]:
    paper, experiment = task
    # Seeded by name, so that a result does not depend on what else is run.
    rng = np.random.default_rng([seed, zlib.crc32(f"{paper} {experiment.__name__}".encode())])
    claims = []
    for claim in experiment(Inputs(rng, data)):
        figure = figure_uri(claim.draw()) if figures and claim.draw else None
        claims.append(replace(claim, paper=paper, draw=None, figure=figure))
    return claims


@checked
def reproduction_report(reproduction: Reproduction, path: PathLike) -> None:
    """Write one self-contained page, with published beside obtained for every claim.

    Parameters
    ----------
    reproduction
        From `reproduce`.
    path
        The HTML file to write.
    """
    write_page(path, "reproduce.html", result=reproduction, counts=reproduction.counts, works=WORKS)
