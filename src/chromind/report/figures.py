"""The look of every figure. Figures are plain matplotlib, so researchers can restyle them."""

import functools
import io
import warnings
from collections.abc import Callable
from typing import Any, ParamSpec, cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from chromind.options import checked
from chromind.report.page import data_uri

Arguments = ParamSpec("Arguments")

INK, MUTED, RULE = "#1f2328", "#656d76", "#d8dadd"
# Okabe and Ito's colours, which stay distinct with a colour-vision deficiency.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#656d76", "#f0e442")

STYLE: Any = {
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # labels come from users' tables, where $ is just a character
    "axes.prop_cycle": cycler(color=SERIES),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the browser sets the text, so it can be in any script
    "svg.hashsalt": "chromind",
}


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the house style, without touching the caller's matplotlib settings."""

    @functools.wraps(draw)
    def draw_styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            return draw(*args, **kwargs)

    return checked(draw_styled)


def panel(ax: Axes | None, size: tuple[float, float]) -> tuple[Figure, Axes]:
    """The caller's axes with their figure or, without any, a new figure of this size in inches."""
    axes = Figure(figsize=size).add_subplot() if ax is None else ax
    return cast("Figure", axes.get_figure(root=True)), axes


def short_label(text: str, most: int = 10) -> str:
    """A user's name for something, without its middle if it is too long for an axis."""
    text = "".join(filter(str.isprintable, text))
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def figure_uri(figure: Figure) -> str:
    """A figure as an SVG data address. Draw dense layers with `rasterized=True`."""
    buffer = io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format="svg", dpi=160, metadata={"Date": None})
    svg = buffer.getvalue().replace(b"'DejaVu Sans', ", b"system-ui, ")
    return data_uri(svg, "image/svg+xml")
