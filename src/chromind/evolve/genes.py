"""Genes: the ways in which designs can differ."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Literal

import numpy as np

from chromind.errors import ChromindError, unknown
from chromind.options import as_list, checked

Value = str | int | float
Kind = Literal["nominal", "ordered", "circular", "continuous"]

MAX_VALUES = 5000
_CONTINUOUS_STEPS = 100  # finer than people can tell apart in a glance
_BANDS = 5


@checked
@dataclass(frozen=True, eq=False)
class Gene:
    """One property of a design. An allele is an index into `values`.

    Attributes
    ----------
    kind
        Nominal values have no order; ordered ones have two ends; circular ones wrap round.
        Make a continuous gene with `continuous_gene`.
    features
        A row of numbers for each value of a nominal gene, where some values resemble others.
    """

    name: str
    values: tuple[Value, ...]
    kind: Kind = "nominal"
    features: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # NumPy's own numbers would fail only when the finished search is saved as JSON.
        values = as_list(self.values)
        plain = (value.item() if isinstance(value, np.generic) else value for value in values)
        object.__setattr__(self, "values", tuple(plain))
        if not all(isinstance(value, Hashable) for value in self.values):
            raise ChromindError(f"Each value of {self.name} must be a number or text.")
        if self.features is not None and np.shape(self.features)[:-1] != (len(self),):
            raise ChromindError(f"`features=` needs a row for each value of {self.name}.")
        if not 1 <= len(self) <= MAX_VALUES:
            raise ChromindError(f"{self.name} needs 1 to {MAX_VALUES:,} values, not {len(self):,}.")
        if len(self._alleles) < len(self):
            raise ChromindError(f"{self.name} lists a value twice.")

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def _alleles(self) -> dict[Value, int]:
        return {value: allele for allele, value in enumerate(self.values)}

    def allele(self, value: Value) -> int:
        """The index of a value. A continuous gene takes any number in its range to the nearest."""
        if value in self._alleles:
            return self._alleles[value]
        if self.kind != "continuous":
            raise unknown(self.name, value, map(str, self.values))
        steps = np.array(self.values, dtype=float)
        if not (isinstance(value, Real) and steps[0] <= value <= steps[-1]):
            raise ChromindError(
                f"{self.name} is a number from {steps[0]:g} to {steps[-1]:g}, not {value!r}."
            )
        return int(np.abs(steps - value).argmin())

    @property
    def stride(self) -> int:
        """How many alleles one mutation moves."""
        return _CONTINUOUS_STEPS // 10 if self.kind == "continuous" else 1

    def similarity(self) -> np.ndarray:
        """How far a liking for one value is expected to carry over to another, as a correlation."""
        own = np.eye(len(self), dtype=np.float32)
        if self.features is not None:
            squared = _squared_distances(np.asarray(self.features, dtype=float))
            return _centered(np.exp(-squared / squared.mean())) if squared.any() else own
        if self.kind == "nominal":
            return own
        place = np.linspace(0, 1, len(self), endpoint=self.kind != "circular", dtype=np.float32)
        gap = place[:, None] - place
        if self.kind == "circular":
            gap = np.sin(np.pi * gap) / 2
        smooth = np.exp(-0.5 * (gap / 0.25) ** 2)
        # A few coarse steps, such as seven hues, each have a character of their own.
        character = min(0.5, 3 / len(self))
        return (1 - character) * smooth + character * own

    @cached_property
    def bands(self) -> tuple[np.ndarray, list[str]]:
        """For counting: each allele's band, and the bands' names. Long scales get five."""
        if self.kind == "nominal" or len(self) <= 8:
            return np.arange(len(self)), [str(value) for value in self.values]
        band = np.arange(len(self)) * _BANDS // len(self)
        ends = [np.flatnonzero(band == index)[[0, -1]] for index in range(_BANDS)]
        return band, [f"{self.values[low]} to {self.values[high]}" for low, high in ends]


def _squared_distances(points: np.ndarray) -> np.ndarray:
    """By one matrix product, which is many times as fast as `cdist` for deep features."""
    points = (points - points[0]).astype(np.float32)
    lengths = (points**2).sum(axis=1)
    return (lengths + lengths[:, None] - 2 * points @ points.T).clip(0)


def _centered(kernel: np.ndarray) -> np.ndarray:
    """Correlations without what all values share, which no comparison can show."""
    kernel -= kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    sd = np.sqrt(kernel.diagonal())
    return kernel / sd / sd[:, None]


@checked
def continuous_gene(name: str, low: float, high: float, *, log: bool = False) -> Gene:
    """A number from `low` to `high`, resolved to a hundredth of that range.

    Parameters
    ----------
    name
        The gene's name.
    low, high
        The ends of its range.
    log
        Space the values by equal ratios, not equal differences.

    Returns
    -------
    Gene
        A gene of 101 values.

    Examples
    --------
    >>> continuous_gene("size", 10, 20).values[:3]
    (10, 10.1, 10.2)
    """
    if low >= high:
        raise ChromindError(f"{name} must run from a lower number to a higher one.")
    if log and low <= 0:
        raise ChromindError(f"{name} is on a logarithmic scale, so it must start above 0.")
    values = (np.geomspace if log else np.linspace)(low, high, _CONTINUOUS_STEPS + 1)
    decimals = int(np.ceil(-np.log10(np.diff(values).min()))) + 1
    return Gene(name, _plain(np.round(values, decimals)), "continuous")


def _plain(numbers: Iterable[float]) -> tuple[Value, ...]:
    return tuple(int(number) if number.is_integer() else float(number) for number in numbers)
