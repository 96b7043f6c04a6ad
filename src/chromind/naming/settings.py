"""The settings of the two models. They are plain values, so they can be swept, typed and saved."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal, TypeAlias

from chromind.errors import ChromindError, unknown

if TYPE_CHECKING:
    from chromind.naming.stimuli.sets import Stimuli
    from chromind.tables import TableSource

    StimulusSource: TypeAlias = Stimuli | TableSource
    GraphSource: TypeAlias = TableSource
else:  # the command line reads these classes for its options, and must not wait for NumPy
    StimulusSource = GraphSource = str

MAX_AGENTS = 100_000
MAX_GAMES = 10**12
RULES = ("paper", "hearer", "anchor")


@dataclass(frozen=True, kw_only=True)
class Population:
    """What both models share.

    Parameters
    ----------
    stimuli
        ring, lightness, saturation, wcs or munsell; a table of colours or spectra; or a folder of
        pictures.
    chips
        The length of a ring or a line. The default is 40.
    illuminant
        The light on reflectance spectra, such as A or FL2. The default is D65.
    favor
        Colours that are met more often, such as red=5.
    agents
        The size of the population.
    observers
        Agents without normal vision, as KIND[:SEVERITY]=SHARE, such as deutan:0.6=10%,tritan=5%.
        The kinds are protan, deutan, tritan and, on the ring, dichromat (minimal to extreme).
    dichromats
        The share of extreme ring dichromats, from 0 to 1.
    graph
        Who talks to whom: complete, ring[:REACH], grid, star, small-world[:SHORTCUTS],
        groups[:NUMBER], or a table of links with the columns source and target.
    turnover
        How many times in a run the population is replaced, one newborn at a time.
    games
        The length of a run. The default follows the other settings.
    """

    stimuli: StimulusSource = "ring"
    chips: int | None = None
    illuminant: str | None = None
    favor: str = ""
    agents: int = 10
    observers: str = ""
    dichromats: float = 0.0
    graph: GraphSource = "complete"
    turnover: float = 0.0
    games: int | None = None

    def __post_init__(self) -> None:
        self._check("chips", 4, math.inf, Integral)
        self._check("agents", 1, MAX_AGENTS, Integral)
        self._check("dichromats", 0, 1)
        self._check("turnover", 0, 1000)
        self._check("games", 1, MAX_GAMES, Integral)

    def _check(self, name: str, least: float, most: float, kind: type = Real) -> None:
        value = getattr(self, name)
        is_number = isinstance(value, kind)
        if value is not None and not (is_number and least <= value <= most):
            span = f"from {least:,} to {most:,}" if most < math.inf else f"of at least {least:,}"
            number = "a whole number" if kind is Integral else "a number"
            raise ChromindError(f"{name} must be {number} {span}, not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Komarova(Population):
    """The model of Komarova, Jameson and Narens. One agent plays the individual game.

    Parameters
    ----------
    k_sim
        Colours at most this far apart should share a word: in chips on a ring or a line (the
        default is an eighth of them), otherwise in CIELAB (the default is 40).
    hot_spot
        Regions with a k of their own, as CENTRE:WIDTH:K, such as yellow:10:2. The centre is a
        chip or a colour.
    words
        How many words there are to choose from. The default is half as many again as are needed.
    units
        The units of probability that each chip spreads over the words.
    anneal
        Cool the population into the slides' rule. Without this, that rule holds from the start.
    """

    k_sim: float | None = None
    hot_spot: str = ""
    words: int | None = None
    units: int | None = None
    anneal: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("k_sim", 0, math.inf)
        self._check("words", 2, 1000, Integral)
        self._check("units", 1, 4096, Integral)


@dataclass(frozen=True, kw_only=True)
class Belpaeme(Population):
    """Belpaeme's model of agents with adaptive networks.

    Parameters
    ----------
    context
        How many colours are shown in a game, from 2 to 10.
    language
        Play guessing games. Without language, agents only discriminate.
    rule
        Who learns from a success. paper: the speaker. hearer: the hearer too. anchor: both, and
        each adds a unit at the topic.
    separation
        The least CIELAB distance between the colours of a context. The default is 50, or less if
        the stimuli cannot easily fill a context with that.
    sigma
        The width of the Gaussian units, in CIELAB.
    decay
        What an agent's weights are multiplied by each time it speaks. 1 is no forgetting.
    novelty
        A topic further than this from the units of its category starts a new one. The default is
        0.12 times the separation.
    """

    stimuli: StimulusSource = "wcs"
    agents: int = 20
    context: int = 5
    language: bool = True
    rule: Literal["paper", "hearer", "anchor"] = "anchor"
    separation: float | None = None
    sigma: float = 13.0
    decay: float = 0.98
    novelty: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("context", 2, 10, Integral)
        self._check("separation", 0, 1000)
        self._check("sigma", 1, 1000)
        self._check("decay", 0.1, 1)
        self._check("novelty", 0, 1000)
        if self.rule not in RULES:
            raise unknown("rule", self.rule, RULES)
        if self.language and self.agents < 2:
            raise ChromindError("A guessing game needs two agents. Add one, or turn language off.")


Model: TypeAlias = Komarova | Belpaeme
