"""The report on a model of ratings."""

from chromind.io.files import PathLike
from chromind.options import checked
from chromind.predict import SCORE_NAMES, Fit
from chromind.report import predict_figures as draw
from chromind.report.figures import figure_uri
from chromind.report.page import write_page
from chromind.report.predict_effects import plot_correlations, plot_effects
from chromind.stats import apa_p


@checked
def prediction_report(fit: Fit, path: PathLike) -> None:
    """Write one self-contained page.

    Parameters
    ----------
    fit
        From `predict.fit`. With `importance=True`, the page ranks the families of predictors.
    path
        The HTML file to write.
    """
    plots = {
        "predicted": (draw.plot_predicted, True),
        "means": (
            draw.plot_predicted_means,
            "r_means" in fit.scores and fit.picture_means() is not None,
        ),
        "roc": (draw.plot_roc, fit.model.cutoffs is not None),
        "correlations": (plot_correlations, len(fit.correlations)),
        "effects": (plot_effects, len(fit.effects)),
        "grid": (draw.plot_grid, fit.grid is not None),
        "importance": (draw.plot_importance, fit.importance is not None),
        "comparison": (draw.plot_comparison, fit.comparison is not None),
        "paper": (draw.plot_paper_grid, fit.paper is not None),
    }
    figures = {name: figure_uri(plot(fit)) for name, (plot, applies) in plots.items() if applies}
    write_page(path, "predict.html", fit=fit, figures=figures, score_names=SCORE_NAMES, apa_p=apa_p)
