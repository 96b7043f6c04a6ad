"""Named areas of interest: rectangles, ellipses and polygons, from a table or an .ias file."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, blaming, unknown
from chromind.gaze.placement import Placement
from chromind.io.files import decode_text
from chromind.io.keys import as_typed, column_key, level_key
from chromind.tables import TableSource, column_among, numbers_in, read_table

_SHAPES = {"rectangle": "rectangle", "rect": "rectangle", "ellipse": "ellipse", "oval": "ellipse"}
_SHAPES |= {"circle": "ellipse", "polygon": "polygon", "freehand": "polygon"}
_GEOMETRY = ("left", "top", "width", "height", "right", "bottom", "points", "shape", "relative_to")
_LARGEST_FRACTION = 2  # PsychoPy's `norm` runs from -1 to 1
_NUMBER = r"-?\d+(?:\.\d*)?"


@dataclass(frozen=True, eq=False)
class Area:
    """A shape with a name. `points` are a polygon's corners, or a box's top left and far corner."""

    name: str
    shape: str
    points: np.ndarray
    on_picture: bool = False  # whether they are in the picture's own pixels

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Which of the points, shape (n, 2), lie in it. A shared edge belongs to one neighbour."""
        if self.shape == "rectangle":
            return ((self.points[0] <= points) & (points < self.points[1])).all(axis=1)
        if self.shape == "ellipse":
            radii = (self.points[1] - self.points[0]) / 2
            return (((points - self.points.mean(axis=0)) / radii) ** 2).sum(axis=1) <= 1
        # A ray to the right crosses the outline an odd number of times.
        (x, y), (x0, y0), (x1, y1) = (
            points.T[..., None],
            self.points.T,
            np.roll(self.points, 1, 0).T,
        )
        is_left = ((x - x0) * (y1 - y0) < (x1 - x0) * (y - y0)) == (y1 > y0)
        return (((y0 > y) != (y1 > y)) & is_left).sum(axis=1) % 2 == 1

    def outline(self) -> np.ndarray:
        """Points round its edge, shape (n, 2)."""
        if self.shape == "polygon":
            return self.points
        angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
        ring = (1 + np.column_stack([np.cos(angles), np.sin(angles)])) / 2
        unit = ring if self.shape == "ellipse" else np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        return self.points[0] + unit * (self.points[1] - self.points[0])

    @property
    def size(self) -> float:
        """Its surface in square pixels."""
        x, y = self.outline().T
        return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2

    def on_screen(self, placement: Placement | None) -> "Area":
        """The same area in pixels of the screen."""
        if not self.on_picture:
            return self
        if placement is None or np.isnan(placement.own_size_px).any():
            raise ChromindError(
                f"the area {self.name!r} is relative to the picture, whose size and place are "
                "not known. Give `pictures=FOLDER`."
            )
        scale = placement.size_px / placement.own_size_px
        return replace(self, points=placement.corner_px + self.points * scale, on_picture=False)


def area_of_line(line: str) -> Area:
    """Data Viewer's `RECTANGLE id left top right bottom label`, an ELLIPSE or a FREEHAND area."""
    box, corners = rf"(?:\s+{_NUMBER}){{4}}", rf"(?:\s+{_NUMBER}\s*,\s*{_NUMBER}){{3,}}"
    pattern = rf"(?:(RECTANGLE|ELLIPSE)\s+(\S+)({box})|FREEHAND\s+(\S+)({corners}))(?:\s+(.*))?"
    if not (found := re.fullmatch(pattern, line.strip(), re.IGNORECASE)):
        raise ChromindError(
            f"{line.strip()[:60]!r} is no RECTANGLE, ELLIPSE or FREEHAND area. "
            "Areas that move or have times of their own are not supported."
        )
    points = np.array(re.findall(_NUMBER, found[3] or found[5]), float).reshape(-1, 2)
    name = found[6] or found[2] or found[4]
    if found[1]:
        return Area(name, found[1].lower(), np.sort(points, axis=0))
    return Area(name, "polygon", points)


def read_ias(path: Path) -> list[Area]:
    """The areas in one of EyeLink Data Viewer's interest area sets."""
    with blaming(path):
        try:
            lines = decode_text(path.read_bytes(), path).splitlines()
        except OSError as error:
            raise ChromindError(f"{error.strerror}.") from error
        lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
        return [area_of_line(re.sub(r"^0\s+(?=[A-Z])", "", line)) for line in lines]


def read_areas(source: TableSource) -> pd.DataFrame:
    """A row for each shape: its `Area` as `area`, and the columns that say where it applies.

    In a folder, each .ias file is for the stimulus whose name it has.
    """
    if isinstance(source, pd.DataFrame) and isinstance(next(iter(source.get("area", ())), 0), Area):
        return source
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() == ".ias")
        rows = [{"area": area, "stimulus": file.stem} for file in files for area in read_ias(file)]
    elif path and path.suffix.lower() == ".ias":
        rows = [{"area": area} for area in read_ias(path)]
    else:
        table = read_table(source, text=("area", "points"))
        with blaming(path or "The areas"):
            return _areas_in(table)
    if not rows:
        raise ChromindError(f"{path}: found no areas in it.")
    return pd.DataFrame(rows)


def _areas_in(table: pd.DataFrame) -> pd.DataFrame:
    if not (name := column_among(table, ("area", "aoi", "name", "label"))):
        raise unknown("column", "area", map(str, table.columns))
    roles = {column: column_key(column).removesuffix("_px") for column in table}
    roles = {column: role for column, role in roles.items() if role in _GEOMETRY}
    kinds = column_among(table, ["type"])
    if kinds and "shape" not in roles.values() and table[kinds].map(level_key).isin(_SHAPES).all():
        roles[kinds] = "shape"
    if not {"left", "points"} & set(roles.values()):
        raise ChromindError(
            "it needs the columns left, top, width and height, in pixels from the top left. "
            "If x and y are a box's corner, rename them. If its centre, subtract half its size."
        )
    cells = table[list(roles)].rename(columns=roles).reindex(columns=_GEOMETRY)
    left, top, width, height, right, bottom = (
        numbers_in(cells, side, check_codes=False) for side in _GEOMETRY[:6]
    )
    if (np.abs([left + width - right, top + height - bottom]) > 1).any():
        raise ChromindError("its width and height disagree with right and bottom. Keep one pair.")
    right, bottom = np.fmin(right, left + width), np.fmin(bottom, top + height)
    boxes = np.column_stack([left, top, right, bottom]).reshape(-1, 2, 2)
    areas = []
    for row, (label, own) in enumerate(zip(table[name], cells.itertuples(), strict=True)):
        corners = np.array(re.findall(_NUMBER, as_typed(own.points)), float)
        shape = level_key(own.shape) or ("polygon" if len(corners) else "rectangle")
        frame = level_key(own.relative_to) or "screen"
        if not as_typed(label):
            raise ChromindError(f"data row {row + 1} needs a name in the column {name!r}.")
        if shape not in _SHAPES:
            raise unknown("shape", own.shape, ("rectangle", "ellipse", "polygon"))
        if frame not in ("screen", "picture"):
            raise unknown("relative_to", own.relative_to, ("screen", "picture"))
        if _SHAPES[shape] == "polygon" and (len(corners) < 6 or len(corners) % 2):
            raise ChromindError(
                f"data row {row + 1} needs three or more points, as in 0,0 9,0 5,8."
            )
        points = corners.reshape(-1, 2) if _SHAPES[shape] == "polygon" else boxes[row]
        if _SHAPES[shape] != "polygon" and not (points[1] > points[0]).all():
            raise ChromindError(
                f"data row {row + 1} needs a left, a top, and a width and a height above 0."
            )
        if np.ptp(points, axis=0).max() <= _LARGEST_FRACTION or (points.mean(axis=0) <= 0).any():
            raise ChromindError(
                f"the area {as_typed(label)!r} in data row {row + 1} is not in pixels from the "
                f"{frame}'s top left. Areas must be, whatever grid the gaze is on."
            )
        areas.append(Area(as_typed(label), _SHAPES[shape], points, frame == "picture"))
    return table.drop(columns=[name, *roles]).assign(area=areas)
