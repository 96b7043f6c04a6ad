"""`chromind measure`."""

from __future__ import annotations

import gc
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from chromind.cli.options import Flag, Jobs, Json, Names, Output, Report, Scheduler, command_app
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError
from chromind.features.settings import MeasureSettings
from chromind.parallel import on_scheduler

if TYPE_CHECKING:
    from chromind.features import Measurement

app = command_app("measure")

_DEFAULT = MeasureSettings()
_NOTES_SHOWN = 5


@app.default
def measure(
    *paths: Path,
    features: Names = None,
    ignore_profiles: Flag = False,
    examples: Flag = False,
    listing: Annotated[bool, Parameter(name="--list", negative=())] = False,
    min_cell_px: int = _DEFAULT.min_cell_px,
    gabor_wavelengths_px: Names = None,
    gabor_angles_deg: Names = None,
    deep_model: str = str(_DEFAULT.deep_model),
    palette_model: Path | None = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> int:
    """Measure the visual properties of pictures. An interrupted run resumes when repeated.

    Parameters
    ----------
    paths
        Pictures, and folders to search for them.
    features
        Sets (lin2024, toolbox, fluency) and families (cnn, deep, palette, colorfulness, symmetry,
        or any that --list shows), with commas between. The default is lin2024,toolbox.
    ignore_profiles
        Take the stored numbers as sRGB, as the Aesthetics Toolbox does.
    examples
        Measure 40 built-in abstract compositions.
    listing
        List the features and what they mean.
    min_cell_px
        The quadtree's smallest cell.
    gabor_wavelengths_px
        The default is 4,6,8,12,16,32.
    gabor_angles_deg
        The default is 0,45,90,135.
    deep_model
        The name on Hugging Face, or the folder, of the model for deep.
    palette_model
        A file from "palette train", for palette.
    """
    settings = MeasureSettings(
        features=tuple(features or _DEFAULT.features),
        ignore_profiles=ignore_profiles,
        min_cell_px=min_cell_px,
        gabor_wavelengths_px=_numbers(gabor_wavelengths_px) or _DEFAULT.gabor_wavelengths_px,
        gabor_angles_deg=_numbers(gabor_angles_deg) or _DEFAULT.gabor_angles_deg,
        deep_model=deep_model,
        palette_model=str(palette_model.resolve()) if palette_model else None,
    )
    if listing:
        _list_features(settings if features else None, output, json)
        return 0
    if bool(paths) == examples:
        raise ChromindError("Name pictures or folders, or give --examples for the built-in ones.")

    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(200_000)  # loading libraries makes many objects, and no garbage

        from chromind.features import measuring

        if examples:
            from chromind.compositions import draw_examples

            paths = (Path(stack.enter_context(tempfile.TemporaryDirectory())),)
            draw_examples(paths[0])
        if report:
            from chromind.io.pictures import find_pictures
            from chromind.report.pictures import check_report_size

            check_report_size(len(find_pictures(paths)))
        stack.enter_context(on_scheduler(scheduler))
        result = stack.enter_context(
            measuring(paths, settings, jobs, progress=show_progress, repeats=False)
        )
        _remark_on(result)
        if result.table.empty:
            return 2
        save_table(result.table, output)
        if report:
            from chromind.report import picture_report

            picture_report(result, report, jobs=jobs, progress=show_progress)
            remark(f"Wrote the report to {report}")
    if json:
        failures = [{"file": name, "cause": cause} for name, cause in result.failures.items()]
        print_json({"pictures": result.table, "failures": failures, "resumed": result.resumed})
    elif not (output or report):
        _print_summary(result)
    return 1 if result.failures else 0


def _numbers(words: list[str] | None) -> tuple[float, ...]:
    try:
        return tuple(float(word) for word in words or ())
    except ValueError as error:
        raise ChromindError(f"Expected numbers with commas between, not {words}.") from error


def _list_features(settings: MeasureSettings | None, output: Path | None, json: bool) -> None:
    from chromind.features import list_features

    listing = list_features(settings)
    save_table(listing, output)
    if json:
        print_json({"features": listing})
    elif not output:
        for (family, source), rows in listing.groupby(["family", "source"], sort=False):
            print(f"{family} ({source})")
            for row in rows.itertuples():
                print(f"  {row.name:<26}{row.meaning} [{row.range}]")


def _remark_on(result: Measurement) -> None:
    if result.resumed:
        remark(f"Resumed: {result.resumed:,} pictures were already measured.")
    for name, cause in result.failures.items():
        remark(f"error: {result.paths[name]}: {cause}.")
    noted = result.table[result.table["notes"] != ""]
    for name, notes in noted[["file", "notes"]].head(_NOTES_SHOWN).itertuples(index=False):
        remark(f"{name} has empty values. {notes}.")
    if len(noted) > _NOTES_SHOWN:
        remark(f"{len(noted) - _NOTES_SHOWN:,} more have empty values: see the column notes.")


def _print_summary(result: Measurement) -> None:
    from chromind.features import BOOKKEEPING

    table = result.table.set_index("file").drop(columns=list(BOOKKEEPING), errors="ignore")
    if len(table) <= 3:
        summary = table.T
    else:
        summary = table.select_dtypes("number").agg(["min", "median", "max"]).T
    print(printable(f"{len(table):,} picture{'s' * (len(table) > 1)}, {table.shape[1]:,} features"))
    print_table(summary.rename_axis(None, axis=1).reset_index(names="feature"), most_rows=200)
    remark("Use -o FILE for the table, and --report FILE.html for a report.")
