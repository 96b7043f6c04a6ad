"""What the palette commands share: their options, inputs and outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from chromind import palette as library
from chromind.cli.options import WRITTEN, Json, Names, Output, Report
from chromind.cli.output import print_json, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError


def _export_paths(_: object, paths: list[Path] | None) -> None:
    for path in paths or ():
        library.export_format(path)


Count = Annotated[int, Parameter(name=["-n", "--colors"])]
Sources = Annotated[
    str,
    Parameter(
        help='Colours (1f77b4, "#1f77b4", steelblue, 31,119,180), exported palettes, '
        "pictures, SVG logos, folders or URLs."
    ),
]
Extracted = Annotated[Count, Parameter(help="How many colours to take from pictures.")]
Shares = Annotated[Names, Parameter(help="How much there is of each colour, such as 60,30,10.")]
Avoid = Annotated[Names, Parameter(help="Words that it should not bring to mind.")]
Pick = Annotated[int, Parameter(help="Which of the palettes to put first, and so to export.")]
Texts = Annotated[list[str] | None, Parameter(negative=())]
Kept = Annotated[
    str | None, Parameter(help="A WCAG ratio to keep, beyond the level that the palette meets.")
]
Model = Annotated[Path | None, Parameter(help="A file from `palette train`, to use instead.")]
Exports = Annotated[
    list[Path] | None,
    Parameter(
        negative=(),
        validator=_export_paths,
        help="Save the palette as .css, tailwind.css, .js (Tailwind 3), .json (design tokens), "
        ".gpl, .ase, .svg or .png. Can be repeated.",
    ),
    WRITTEN,
]


@Parameter(name="*")
@dataclass(frozen=True)
class Outputs:
    """Where a palette goes, besides the terminal."""

    export: Exports = None
    output: Output = None
    report: Report = None
    json: Json = False

    def write_page(self, write: Callable[[Path], None]) -> None:
        if self.report:
            write(self.report)
            remark(f"Wrote {self.report}")

    def deliver(self, palettes: Sequence["library.Palette"], data: Any, summary: str) -> None:
        """Export the first palette, tabulate them all, and print."""
        self.ship(palettes[0], lambda: library.palette_table(palettes), data, summary)

    def ship(self, made: Any, table: Callable[[], Any], data: Any, summary: str) -> None:
        """Export a palette, theme or chart palette, write its table, and print."""
        for path in self.export or ():
            made.save(path)
            remark(f"Wrote {path}")
        if self.output:
            save_table(table(), self.output)
        if self.json:
            print_json(data)
        else:
            print(summary)


NOWHERE = Outputs()


@dataclass
class Failures:
    """Names each input that is passed over, and makes the exit status 1."""

    status: int = 0

    def note(self, error: ChromindError) -> None:
        self.status = 1
        remark(f"Skipped: {error}")


def given_palette(
    sources: Sequence[str], n: int, shares: list[str] | None, model: Path | None
) -> tuple["library.Palette", int]:
    """The palette that the sources name, and the exit status."""
    failures = Failures()
    amounts: Any = [share.removesuffix("%") for share in shares] if shares else None
    palette = library.read_palette(
        sources, n, shares=amounts, model=model, on_error=failures.note, progress=show_progress
    )
    return palette, failures.status


def given_colors(given: list[str] | None) -> list[str]:
    return [code for item in given or () for code in library.split_colors(item)]


def picked_first(count: int, pick: int) -> list[int]:
    if not 1 <= pick <= count:
        raise ChromindError(f"--pick runs from 1 to {count} here, not {pick}.")
    return sorted(range(1, count + 1), key=lambda number: number != pick)
