"""Sets of colours to be named, and the built-in ones."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chromind.color import in_gamut, lab_to_srgb, lch_to_lab, parse_color, srgb_to_lab, to_hex
from chromind.color.munsell import HUES, Notation, munsell_to_lab, real_notations
from chromind.errors import ChromindError
from chromind.io.cache import cached
from chromind.io.display import Displayed

MAX_STIMULI = 4000

# The ring puts the four unique hues a quarter turn apart: their lightness and CIELAB hue.
RING_HUES = {"red": (54, 28), "yellow": (88, 94), "green": (66, 158), "blue": (48, 272)}

# The survey's grid: rows A (white) to J (black), and in each the greys, then 40 hues.
GRID_ROWS = "ABCDEFGHIJ"
GRID_LABELS = (
    "A0",
    *(f"{row}{column}" for row in GRID_ROWS[1:-1] for column in range(41)),
    "J0",
)
_GRID_VALUES = (9.5, 9, 8, 7, 6, 5, 4, 3, 2, 1.5)
_GRID_HALF_CHROMAS = {
    "B": "01111111123333211111111111111111111111111",
    "C": "03333334787666554433332222222332222333333",
    "D": "04455577766666655544444333334443333445544",
    "E": "06667866655555566555544444445554444555566",
    "F": "07778765544444456655554444445665555566677",
    "G": "07777544333333344555544433445566555566667",
    "H": "05565433322222233445433333334556555555555",
    "I": "04443222111111122233322222233345444334444",
}

_AROUND = 30  # the colours within this CIELAB distance would mostly get the same basic term


@dataclass(frozen=True, eq=False, repr=False)
class Stimuli(Displayed):
    """Colours, and how often each is met.

    Attributes
    ----------
    name
        What to call the set.
    lab
        CIELAB, shape (n, 3).
    weights
        The chance of each colour, summing to 1. Any other scale is normalised.
    labels
        A name for each colour, such as F17 on the survey's grid.
    layout
        On a ring or a line, distance is counted in chips; elsewhere it is CIELAB distance.
    """

    name: str
    lab: np.ndarray
    weights: np.ndarray
    labels: tuple[str, ...]
    layout: Literal["ring", "line", "grid", "cloud"] = "cloud"

    def __post_init__(self) -> None:
        object.__setattr__(self, "lab", np.asarray(self.lab, dtype=float))
        if len(self.lab) > MAX_STIMULI:
            raise ChromindError(
                f"{self.name} has {len(self.lab):,} colours; the limit is {MAX_STIMULI:,}."
            )
        if self.lab.shape != (len(self.labels), 3) or not np.isfinite(self.lab).all():
            raise ChromindError(f"{self.name}: each colour needs a label and three finite numbers.")
        weights = np.asarray(self.weights, dtype=float)
        if weights.shape != (len(self),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ChromindError(f"{self.name}: each colour needs a weight of 0 or more.")
        if weights.max(initial=0) >= 0.999 * weights.sum():
            raise ChromindError(
                f"{self.name}: there must be at least two colours, and no one of them may have "
                "99.9% of the weight."
            )
        object.__setattr__(self, "weights", weights / weights.sum())

    def __len__(self) -> int:
        return len(self.lab)

    @property
    def is_ordered(self) -> bool:
        """Whether the colours lie along a ring or a line."""
        return self.layout in ("ring", "line")

    @cached_property
    def lab_distances(self) -> np.ndarray:
        """The CIELAB distance between each pair."""
        return distances_between(self.lab, self.lab)

    @property
    def distances(self) -> np.ndarray:
        """The distance between each pair: in chips on a ring or a line, otherwise in CIELAB."""
        if not self.is_ordered:
            return self.lab_distances
        return np.abs(self.steps_from(np.arange(len(self))[:, None]))

    def steps_from(self, position: float | np.ndarray) -> np.ndarray:
        """The signed number of chips from a position to each chip, the short way round a ring."""
        steps, half = np.arange(len(self)) - position, len(self) / 2
        return (steps + half) % len(self) - half if self.layout == "ring" else steps

    def nearest(self, lab: np.ndarray) -> np.ndarray:
        """The index of the stimulus nearest to each CIELAB colour."""
        from scipy.spatial import KDTree

        return KDTree(self.lab).query(lab)[1]

    def chances(self, counts: np.ndarray) -> np.ndarray:
        """Each row of counts as shares. A stimulus without any is named like its nearest."""
        named = counts.any(axis=1)
        if not named.all():
            counts = counts[named][self.lab_distances[:, named].argmin(axis=1)]
        return counts / counts.sum(axis=1, keepdims=True)

    def locate(self, place: str | float) -> float:
        """Where a chip's label, a position along a ring or line, or a colour lies, as an index."""
        place = str(place).strip().casefold()
        if self.layout == "ring" and place in RING_HUES:
            return list(RING_HUES).index(place) * len(self) / 4
        if self.is_ordered and place.replace(".", "", 1).isdecimal():
            if float(place) >= len(self):
                raise ChromindError(f"The chips run from 0 to {len(self) - 1}, not to {place}.")
            return float(place)
        labels = [label.casefold() for label in self.labels]
        if place in labels:
            return labels.index(place)
        return int(self.nearest(srgb_to_lab(parse_color(place))))

    def around(self, color: str) -> np.ndarray:
        """Whether each stimulus is within 30, in CIELAB, of the one that `locate` finds."""
        return self.lab_distances[int(self.locate(color))] <= _AROUND

    def favoring(self, color: str, times: float) -> "Stimuli":
        """The same set, with the stimuli `around` a colour met more often."""
        return replace(self, weights=self.weights * np.where(self.around(color), times, 1))

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = pd.DataFrame(self.lab, columns=list("Lab")).assign(weight=self.weights)
        table.insert(0, "label", self.labels)
        return f"{self.name}, {len(self):,} colours", table


def distances_between(lab1: np.ndarray, lab2: np.ndarray) -> np.ndarray:
    """The CIELAB distance from each colour of one list to each of another."""
    return np.sqrt(sum((lab1[:, None, axis] - lab2[:, axis]) ** 2 for axis in range(3)))


def stimuli_from_lab(name: str, lab: ArrayLike, weights: ArrayLike | None = None) -> Stimuli:
    """A set of CIELAB colours, labelled with their hex codes.

    Parameters
    ----------
    name
        What to call the set.
    lab
        CIELAB, shape (n, 3).
    weights
        How often each colour is met. The default is equally often.

    Returns
    -------
    Stimuli
        The colours in the order given.
    """
    lab = np.asarray(lab)
    if lab.shape[1:] != (3,) or lab.dtype.kind not in "iuf":
        raise ChromindError("`lab=` needs three numbers for each colour. Try `load_stimuli`.")
    labels = tuple(map(to_hex, lab_to_srgb(lab[: MAX_STIMULI + 1])))
    return Stimuli(name, lab, np.ones(len(lab)) if weights is None else np.array(weights), labels)


def hue_ring(chips: int = 40) -> Stimuli:
    """Vivid hues from red (chip 0) through yellow, green and blue, at each quarter turn."""
    anchors = np.array([*RING_HUES.values(), np.add(RING_HUES["red"], (0, 360))])
    quarters = np.linspace(0, 4, chips, endpoint=False)
    lightness, hue = (np.interp(quarters, range(5), values) for values in anchors.T)
    chromas = np.arange(70.0, 0, -0.5)[:, None]
    choices = lch_to_lab(np.stack(np.broadcast_arrays(lightness, chromas, hue), axis=-1))
    return _ordered("hue ring", choices[in_gamut(choices).argmax(0), np.arange(chips)], "ring")


def lightness_line(chips: int = 40) -> Stimuli:
    """Greys from black to white."""
    return _ordered("lightness line", np.linspace((0, 0, 0), (100, 0, 0), chips), "line")


def saturation_line(chips: int = 40) -> Stimuli:
    """From grey to the most intense red on a screen, at one lightness."""
    red = srgb_to_lab([1, 0, 0])
    return _ordered("saturation line", np.linspace((red[0], 0, 0), red, chips), "line")


def _ordered(name: str, lab: np.ndarray, layout: Literal["ring", "line"]) -> Stimuli:
    return Stimuli(name, lab, np.ones(len(lab)), tuple(map(str, range(len(lab)))), layout)


def survey_chips() -> Stimuli:
    """The 330 chips of the World Color Survey, rebuilt from their Munsell notation."""
    lab = cached("chips-1", lambda: munsell_to_lab(map(_notation, GRID_LABELS)))
    return Stimuli("survey chips", lab, np.ones(330), GRID_LABELS, "grid")


@cache
def survey_needs() -> Stimuli:
    """The chips under `Survey.needs`, kept in a file so that nothing needs a download."""
    needs = pd.read_csv(Path(__file__).with_name("survey_needs.csv"), index_col="chip")["prior"]
    return replace(survey_chips(), weights=needs[list(GRID_LABELS)].to_numpy())


def _notation(label: str) -> Notation:
    row, column = label[0], int(label[1:])
    chroma = 2 * int(_GRID_HALF_CHROMAS[row][column]) if column else 0
    return HUES[column - 1], _GRID_VALUES[GRID_ROWS.index(row)], chroma


def munsell_solid() -> Stimuli:
    """The 2,734 real colours of the Munsell renotation, and nine greys."""

    def compute() -> tuple[np.ndarray, tuple[str, ...]]:
        notations = [*real_notations(), *(("N", value, 0) for value in range(1, 10))]
        labels = [f"{hue} {value:g}/{chroma:g}" for hue, value, chroma in notations]
        return munsell_to_lab(notations), tuple(labels)

    lab, labels = cached("munsell-1", compute)
    return Stimuli("Munsell solid", lab, np.ones(len(labels)), labels)
