"""The report of an ERP analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from chromind.erp import ContrastResult, ErpResult
from chromind.io.files import PathLike
from chromind.report.erp_figures import (
    FEWEST_FOR_A_MAP,
    plot_cluster_test,
    plot_topography,
    plot_trials_kept,
    plot_waveforms,
)
from chromind.report.figures import figure_uri
from chromind.report.page import write_page
from chromind.stats import ADJUSTMENTS, ALPHA, CORRECTIONS

if TYPE_CHECKING:
    from chromind.predict import Fit


def erp_report(result: ErpResult, path: PathLike, model: Fit | None = None) -> None:
    """Write the trials kept, each contrast's figures and tests, and the methods as one page.

    Parameters
    ----------
    result
        From `run_analysis`.
    path
        The HTML file to write.
    model
        The model of ratings from `predict.fit_trials`, to show with the results.

    Returns
    -------
    None
    """
    write_page(
        path,
        "erp.html",
        result=result,
        model=model,
        included=result.participants[result.participants["included"]],
        counts=_counts(result.participants),
        correction=CORRECTIONS[result.analysis.statistics.correction],
        adjustment=ADJUSTMENTS[result.analysis.statistics.adjust],
        trials_kept=figure_uri(plot_trials_kept(result)),
        sections=[_section(result, contrast) for contrast in result.contrasts],
        searches=[
            (test, figure_uri(plot_cluster_test(result, test))) for test in result.cluster_tests
        ],
    )


def _counts(participants: pd.DataFrame) -> pd.DataFrame:
    included = participants["included"].map({True: "yes", False: "no"})
    table = participants.drop(columns="note").assign(included=included)
    return table.rename(columns=lambda name: name.replace("_", " ").capitalize())


def _section(result: ErpResult, contrast: ContrastResult) -> dict[str, Any]:
    section = {
        "contrast": contrast,
        "waveforms": figure_uri(plot_waveforms(result, contrast)),
        "topography": None,
        "channel_tests": None,
    }
    if len(result.positions) >= FEWEST_FOR_A_MAP:
        section["topography"] = figure_uri(plot_topography(result, contrast))
    if contrast.omnibus and contrast.factors:
        tests = contrast.omnibus.follow_ups
        named = tests["at"].isin([f"channel {name}" for name in contrast.channels])
        of_interest = (
            tests["effect"].str.split(":").map(lambda names: contrast.factors[-1] in names)
        )
        section["channel_tests"] = tests[of_interest & (named | (tests["p_adjusted"] < ALPHA))]
    return section
