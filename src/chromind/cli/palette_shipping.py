"""`chromind palette theme` and `chart`: what a designer ships."""

from typing import Literal

from chromind import palette as library
from chromind import report as pages
from chromind.cli.palette_options import NOWHERE, Extracted, Outputs, Sources, given_palette


def theme(
    *sources: Sources, contrast: str | None = None, n: Extracted = 5, to: Outputs = NOWHERE
) -> int:
    """Make a light and a dark theme, in which every text can be read.

    Parameters
    ----------
    contrast
        What every text must reach on its surface: AA (the default), AAA or a ratio.
    """
    palette, status = given_palette(sources, n, None, None)
    made = library.make_theme(palette, contrast)
    width = max(map(len, made.light))
    rows = [
        f"{name:<{width}}  {library.terminal_blocks(scale.values(), 3)}{scale[50]} to {scale[950]}"
        for name, scale in made.scales.items()
    ]
    rows += ["", f"{'':<{width}}  Light, then dark"]
    for name, light in made.light.items():
        both = (f"{library.terminal_blocks([code], 3)}{code}" for code in (light, made.dark[name]))
        rows.append(f"{name:<{width}}  {'  '.join(both)}")
    rows += [
        "",
        f"All {len(made.pairs)} pairs of a text and its surface reach {made.contrast:g}:1.",
    ]
    to.write_page(lambda path: pages.palette_theme_report(made, path))
    to.ship(made, made.to_frame, made.to_dict(), "\n".join(rows))
    return status


def chart(
    *sources: Sources,
    kind: Literal["categorical", "sequential", "diverging"] = "categorical",
    steps: int | None = None,
    background: str = "white",
    to: Outputs = NOWHERE,
) -> int:
    """Make colours for a chart that follow a palette, and are safe for colour blindness.

    Parameters
    ----------
    kind
        For groups, for amounts, or for either side of a middle value.
    steps
        How many colours: up to 12 categories, or 21 steps.
    background
        What the chart is drawn on.
    """
    palette, status = given_palette(sources, 5, None, None)
    made = library.chart_palette(palette, kind, steps, background=background)
    summary = (
        f"{library.terminal_blocks(made)}{' '.join(made)}\n"
        f"The closest two are {made.least_difference} CIEDE2000 units apart for anyone."
    )
    to.write_page(lambda path: pages.palette_chart_report(made, path))
    to.ship(made, made.to_frame, made.to_dict(), summary)
    return status
