"""The report of `measure`."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.features import Classes, Measurement, cluster, list_features
from chromind.features.classes.clustering import FEWEST_TO_CLASS
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.parallel import Progress, run_each
from chromind.report.page import write_page
from chromind.report.picture_views import picture_views
from chromind.tables import plain_data

MAX_PICTURES = 50_000
MAX_DETAILED = 500

_TYPICAL_SHOWN = 8


def check_report_size(pictures: int) -> None:
    """Refuse a page that a browser could not open."""
    if pictures > MAX_PICTURES:
        raise ChromindError(
            f"A report holds at most {MAX_PICTURES:,} pictures, and there are {pictures:,}. "
            "Leave the report out, or make one for each folder."
        )


@checked
def picture_report(
    measurement: Measurement, path: PathLike, *, jobs: int | None = None, progress: Progress = None
) -> None:
    """Write one page with the pictures, their features' distributions and their classes.

    Parameters
    ----------
    measurement
        The result of `measure`.
    path
        The HTML file to write.
    jobs
        How many cores to use; all by default.
    progress
        Is told the label, the pictures drawn and their total.
    """
    table, settings = measurement.table.reset_index(drop=True), measurement.settings
    if table.empty:
        raise ChromindError("No picture was measured, so there is nothing to report.")
    check_report_size(len(table))
    listing = list_features(settings)
    numeric = listing["name"].isin(table.select_dtypes("number").columns)
    features = listing[numeric & (listing["family"] != "deep")]
    values = table[features["name"]]
    classes = _classes(values, jobs)
    detailed = _worth_detail(values, classes)
    thumbnail_px = 160 if len(table) <= 2000 else 80
    paths = [measurement.paths[name] for name in table["file"]]

    def views(row: int) -> dict[str, Any]:
        return picture_views(paths[row], settings, thumbnail_px, row in detailed)

    data = {
        "files": table["file"].tolist(),
        "notes": table["notes"].tolist(),
        "views": list(
            run_each(
                views, range(len(table)), jobs=jobs, progress=progress, label="Drawing the report"
            )
        ),
        "features": plain_data(features),
        "values": base64.b64encode(values.to_numpy("<f4").T.tobytes()).decode(),
        "classes": classes,
        "wavelengths": settings.gabor_wavelengths_px,
        "angles": settings.gabor_angles_deg,
    }
    write_page(
        path,
        "pictures.html",
        data=data,
        listing=listing,
        settings=settings,
        failures=measurement.failures,
        with_gaps=int((table["notes"] != "").sum()),
        fewest_to_class=FEWEST_TO_CLASS,
        max_detailed=MAX_DETAILED,
    )


def _classes(values: pd.DataFrame, jobs: int | None) -> list[dict[str, Any]]:
    if len(values) < FEWEST_TO_CLASS:
        return []
    try:
        found = cluster(values, by_family=True, jobs=jobs)
    except ChromindError:  # no family varies, as among copies of one picture
        return []
    return [
        plain_data(
            {
                "name": solution.column.removeprefix("class_"),
                "labels": found.table[solution.column].fillna(0),
                "sizes": solution.sizes,
                "silhouette": solution.silhouette,
                "chance": solution.chance_silhouette,
                "stability": solution.stability,
                "verdict": solution.verdict,
                "typical": _typical_rows(found, solution.column, solution.continuous),
            }
        )
        for solution in found.solutions
    ]


def _typical_rows(found: Classes, column: str, features: list[str]) -> list[list[int]]:
    """For each class, the rows nearest its centre."""
    values = found.table[features].to_numpy(float)
    scores, typical = values / np.nanstd(values, axis=0), []
    for rows in found.table.groupby(column).indices.values():
        distances = np.square(scores[rows] - scores[rows].mean(axis=0)).sum(axis=1)
        typical.append(rows[distances.argsort(kind="stable")[:_TYPICAL_SHOWN]].tolist())
    return typical


def _worth_detail(values: pd.DataFrame, classes: list[dict[str, Any]]) -> set[int]:
    """The rows that a reader is likeliest to open: the first page, extremes and typical ones."""
    varying = values.dropna(axis=1, how="all")
    typical = [row for found in classes for rows in found["typical"] for row in rows[:3]]
    first = np.arange(len(values))
    rows = np.r_[first[:25], varying.idxmin(), varying.idxmax(), typical, first].astype(int)
    return set(pd.unique(rows)[:MAX_DETAILED].tolist())
