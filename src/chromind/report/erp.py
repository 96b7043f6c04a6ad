"""The report of an ERP analysis."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from chromind.erp import ContrastResult, ErpResult
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report.erp_figures import (
    FEWEST_FOR_A_MAP,
    plot_cluster_test,
    plot_components,
    plot_slopes,
    plot_topography,
    plot_trials_kept,
    plot_waveforms,
)
from chromind.report.figures import figure_uri
from chromind.report.page import write_page
from chromind.stats import ADJUSTMENTS, ALPHA, CORRECTIONS

if TYPE_CHECKING:
    from chromind.predict import Fit

_HEADINGS = {
    "r": "r",
    "n_trials": "Trials",
    "amplitude_uv": "Mean (µV)",
    "peak_uv": "Peak (µV)",
    "peak_ms": "Peak (ms)",
    "area_latency_ms": "Area latency (ms)",
    "sme_uv": "SME of the mean",
    "sme_peak_uv": "SME of the peak",
    "sme_peak_ms": "SME of its time",
    "sme_area_latency_ms": "SME of the latency",
}


@checked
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
        components=_components(result),
        searches=[
            (test, figure_uri(plot_cluster_test(result, test)), None)
            for test in result.cluster_tests
        ]
        + [
            (test, *(figure_uri(plot(result, test)) for plot in (plot_cluster_test, plot_slopes)))
            for test in result.regressions
        ],
    )


def _components(result: ErpResult) -> dict[str, Any] | None:
    if result.components.empty:
        return None
    removed = result.components[result.components["removed"]]
    drawn = len(removed) and len(result.positions) >= FEWEST_FOR_A_MAP
    shown = ["participant", "component", "variance_share", "eye_channel", "r", "kurtosis"]
    return {"maps": drawn and figure_uri(plot_components(result)), "table": _headed(removed[shown])}


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(
        columns=lambda name: _HEADINGS.get(name, name.replace("_", " ").capitalize())
    )


def _counts(participants: pd.DataFrame) -> pd.DataFrame:
    included = participants["included"].map({True: "yes", False: "no"})
    return _headed(participants.drop(columns="note").assign(included=included))


def _section(result: ErpResult, contrast: ContrastResult) -> dict[str, Any]:
    section = {
        "contrast": contrast,
        "waveforms": figure_uri(plot_waveforms(result, contrast)),
        "differences": None,
        "means": _headed(contrast.means),
        "peaks": _headed(contrast.peaks.drop(columns="peak_at_edge", errors="ignore")),
        "sme_uv": (contrast.means["sme_uv"] ** 2).mean() ** 0.5,
        "topography": None,
        "channel_tests": None,
    }
    if len(contrast.difference_waves):
        section["differences"] = figure_uri(plot_waveforms(result, contrast, difference=True))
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
