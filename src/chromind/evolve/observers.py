"""Simulated observers, calibrated on people who looked over nine snacks (Thomas et al., 2021)."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chromind.evolve.evidence import softmax
from chromind.evolve.genes import Gene
from chromind.evolve.search import Seed
from chromind.evolve.space import Design, Space
from chromind.evolve.taste import top_count
from chromind.io.display import Displayed
from chromind.options import Positive, checked

GAZE_BETA = 0.2  # logits of dwell for one SD of liking, in the first 1.5 s
CHOICE_BETA = 2.84
# Logits of dwell round a ring, clockwise from the top.
POSITION_LOGITS = (0.78, 0.37, 0.15, -0.95, -0.49, -0.68, 0.19, 0.64)
Taste = Literal["genes", "ideal", "weakest", "arbitrary", "none"]

_TURNS = np.linspace(0, 1, len(POSITION_LOGITS) + 1)
_POSITION_SD = 0.3  # between people
_LATENCY_MS, _LATENCY_LOG_SD = 520, 0.22
_LOOK_MS, _LOOK_LOG_SD = 213, 0.47
_GAP_MS = 78
_SURVEYED = 5000
_TABULATED = 1000

Utility = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Looks:
    """Where the eyes rested on one screen, and when."""

    positions: np.ndarray
    onset_ms: np.ndarray
    offset_ms: np.ndarray

    def dwell_ms(self, count: int = 8) -> np.ndarray:
        """The time on each of `count` positions, as a perfect tracker would measure it."""
        return np.bincount(self.positions, self.offset_ms - self.onset_ms, count)


@dataclass(eq=False, repr=False)
class Observer(Displayed):
    """A simulated person. Make one with `simulated_observer`.

    Each look, and each choice, is a draw from softmax(beta x utility + bonus + position).
    """

    space: Space
    taste: Utility
    gaze_beta: float
    choice_beta: float
    position_logits: np.ndarray
    rng: np.random.Generator
    _rivals: dict[Space, np.ndarray] = field(default_factory=dict, init=False)

    def utility(self, designs: Sequence[Design]) -> np.ndarray:
        """This person's true liking for each design, in standard deviations."""
        return self.taste(self.space.phenotypes(self.space.encode(designs)))

    def look(
        self, designs: Sequence[Design], duration_ms: float = 1500, bonus: np.ndarray | float = 0
    ) -> Looks:
        """The looks at a ring of designs. `bonus` is logits for following an instruction."""
        round_ring = np.append(self.position_logits, self.position_logits[0])
        position = np.interp(np.arange(len(designs)) / len(designs), _TURNS, round_ring)
        shares = softmax(self.gaze_beta * self.utility(designs) + bonus + position)
        count = math.ceil(duration_ms / 150) + 2
        durations = _LOOK_MS * self.rng.lognormal(0, _LOOK_LOG_SD, count)
        latency = _LATENCY_MS * self.rng.lognormal(0, _LATENCY_LOG_SD)
        offsets = latency - _GAP_MS + np.cumsum(durations + _GAP_MS)
        begun = offsets - durations < duration_ms
        positions = np.searchsorted(shares.cumsum()[:-1], self.rng.random(begun.sum()))
        return Looks(positions, (offsets - durations)[begun], offsets[begun].clip(max=duration_ms))

    def choose(self, designs: Sequence[Design], bonus: np.ndarray | float = 0) -> int:
        """The position clicked. Position hardly sways a choice, so it is left out."""
        noise = self.rng.gumbel(size=len(designs))
        return int(np.argmax(self.choice_beta * self.utility(designs) + bonus + noise))

    def judge(self, design: Design, among: Space | None = None) -> tuple[float, bool]:
        """How far a design falls short of the best, and whether it is among the top 5%.

        A space of more than 5,000 designs is judged by that many, taken at random.
        """
        among = among or self.space
        if among not in self._rivals:
            designs = among.decode(among.survey(_SURVEYED, np.random.default_rng(0)))
            self._rivals[among] = self.utility(designs)
        rivals, utility = self._rivals[among], self.utility([design])[0]
        on_top = (rivals > utility + 1e-9).sum() < top_count(len(rivals))
        return float(max(rivals.max() - utility, 0)), bool(on_top)

    def _summary(self) -> tuple[str, None]:
        return f"simulated, gaze beta {self.gaze_beta:g}, choice beta {self.choice_beta:g}", None


@checked
def simulated_observer(
    space: Space,
    *,
    taste: Taste = "genes",
    gaze_beta: float = GAZE_BETA,
    choice_beta: float = CHOICE_BETA,
    planted: Utility | None = None,
    rng: Seed = None,
) -> Observer:
    """An observer with a random taste, whose utilities have mean 0 and SD 1.

    Parameters
    ----------
    space
        The designs that the observer has a taste for.
    taste
        `genes`: a liking for each value, and half as strong a one for each pair of values.
        `ideal`: one best design, and liking that falls off steeply with distance from it.
        `weakest`: a design is as good as its worst feature. `arbitrary`: every design on its own.
        `none`: indifferent.
    gaze_beta, choice_beta
        The logits of dwell, and of choice, that one SD of liking adds.
    planted
        Utility to add, as a function of genotypes: a preference that observers share.
    rng
        The seed, or a generator.

    Returns
    -------
    Observer
        It can look at, choose among and judge designs.

    Examples
    --------
    >>> from chromind.evolve import shape_space
    >>> observer = simulated_observer(shape_space(), taste="none", rng=0)
    >>> observer.utility([{"shape": "circle", "color": "red", "rotation": 0}]).tolist()
    [0.0]
    """
    rng = np.random.default_rng(rng)
    raw = _random_taste(space, taste, rng)
    sample = raw(space.survey(_SURVEYED, rng))
    mean, sd = sample.mean(), sample.std() or 1

    def utility(genotypes: np.ndarray) -> np.ndarray:
        return (raw(genotypes) - mean) / sd + (planted(genotypes) if planted else 0)

    position = rng.normal(POSITION_LOGITS, _POSITION_SD)
    return Observer(space, _tabulated(space, utility), gaze_beta, choice_beta, position, rng)


def _tabulated(space: Space, utility: Utility) -> Utility:
    """In a small space the same few designs come up again and again, so they are looked up."""
    if space.size > _TABULATED:
        return utility
    every = np.indices(space.lengths.tolist()).reshape(len(space.genes), -1).T
    table = utility(every)
    strides = space.size // space.lengths.cumprod()
    return lambda genotypes: table[genotypes @ strides]


def _random_taste(space: Space, taste: str, rng: np.random.Generator) -> Utility:
    varied = np.flatnonzero(space.lengths > 1).tolist()
    if taste == "none":
        return lambda genotypes: np.zeros(len(genotypes))
    if taste == "arbitrary":
        return _arbitrary(rng.integers(2**32))
    if taste == "ideal":
        gaps = {i: _gaps(space.genes[i], rng.integers(space.lengths[i])) for i in varied}
        return lambda g: np.exp(-2 * np.sqrt(sum(gaps[i][g[:, i]] ** 2 for i in varied)))
    likings = {i: _curves(space.genes[i], 1, rng)[:, 0] for i in varied}
    if taste == "weakest":
        return lambda g: np.min([likings[i][g[:, i]] for i in varied], axis=0)
    # A pair's table is a sum of 16 products, which keeps it small for long genes.
    pairs = [
        (i, j, _curves(space.genes[i], 16, rng), _curves(space.genes[j], 16, rng) / 8)
        for i, j in itertools.combinations(varied, 2)
    ]
    return lambda g: (
        np.sum([likings[i][g[:, i]] for i in varied], axis=0)
        + sum(np.vecdot(first[g[:, i]], second[g[:, j]]) for i, j, first, second in pairs)
    )


def _arbitrary(seed: np.integer) -> Utility:
    @cache
    def liking(genotype: tuple[int, ...]) -> float:
        return np.random.default_rng([int(seed), *genotype]).normal()

    return lambda genotypes: np.array([liking(tuple(row)) for row in genotypes.tolist()])


def _curves(gene: Gene, count: int, rng: np.random.Generator) -> np.ndarray:
    """Random likings (values, count): independent, but joined up along a scale of over 8 steps."""
    if gene.kind == "nominal" or len(gene) <= 8:
        return rng.normal(size=(len(gene), count))
    period = 5 if gene.kind == "circular" else None
    places = np.linspace(0, period or 4, len(gene), endpoint=not period)
    knots = rng.normal(size=(count, 5))
    return np.transpose([np.interp(places, range(5), row, period=period) for row in knots])


def _gaps(gene: Gene, ideal: np.integer) -> np.ndarray:
    """Each allele's distance from the ideal one, from 0 to 1."""
    steps = np.abs(np.arange(len(gene)) - ideal)
    if gene.kind == "nominal":
        return steps > 0
    if gene.kind == "circular":
        steps = np.minimum(steps, len(gene) - steps)
    return steps / steps.max()


@checked
def raw_gaze(
    looks: Looks,
    centers_px: ArrayLike,
    duration_ms: Positive,
    px_per_deg: Positive,
    *,
    rate_hz: Positive = 120,
    rng: Seed = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What a tracker would record of these looks: time (ms), x and y (px), NaN during a blink.

    The eyes start in the middle, land about 0.4 degrees off, and are measured with 0.05 of noise.

    Parameters
    ----------
    looks
        From `Observer.look`.
    centers_px
        The centre of each position, shape (n, 2).
    duration_ms
        How long the screen was shown.
    px_per_deg
        The pixels in a degree of visual angle.
    rate_hz
        The tracker's sampling rate.
    rng
        The seed, or a generator.

    Returns
    -------
    time_ms, x_px, y_px
        A value for each simulated sample.
    """
    rng = np.random.default_rng(rng)
    centers = np.asarray(centers_px, dtype=float)
    time = np.arange(0, duration_ms, 1000 / rate_hz)
    rests = np.vstack([centers.mean(axis=0), centers[looks.positions]])
    rests += rng.normal(0, 0.4 * px_per_deg, rests.shape)
    moves = np.append(-_GAP_MS, looks.onset_ms[:, None] - (_GAP_MS, 0))
    path = np.repeat(rests, 2, axis=0)[:-1]
    x, y = (
        np.interp(time, moves, axis) + rng.normal(0, 0.05 * px_per_deg, len(time))
        for axis in path.T
    )
    blink_ms = rng.exponential(12_000)  # people seldom blink while they search
    blinking = (blink_ms <= time) & (time < blink_ms + 150)
    x[blinking] = y[blinking] = np.nan
    return time, x, y
