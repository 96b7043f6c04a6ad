"""The settings of the two models. They are plain values, so they can be swept, typed and saved."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, NewType, TypeAlias

from annotated_types import Ge, Interval

from chromind.errors import ChromindError
from chromind.options import NonNegative, Share, checked

if TYPE_CHECKING:
    from chromind.naming.population.graphs import GraphSource
    from chromind.naming.stimuli.sources import StimulusSource
else:  # The command line sees these as text, without importing NumPy; `checked` passes them on.
    StimulusSource = GraphSource = NewType("Source", str)

Agents = Annotated[int, Interval(ge=1, le=100_000)]
Rule = Literal["paper", "hearer", "anchor"]
Sigma = Annotated[float, Interval(ge=1, le=1000)]
Distance = Annotated[float, Interval(ge=0, le=1000)]


@dataclass(frozen=True, kw_only=True)
class Population:
    """What both models share.

    Parameters
    ----------
    stimuli
        ring, lightness, saturation, wcs, wcs-needs (its chips, as often as its languages need them)
        or munsell; a table of colours or spectra; or a folder of pictures. In Python, also a list
        of colours.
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
    chips: Annotated[int, Ge(4)] | None = None
    illuminant: str | None = None
    favor: str = ""
    agents: Agents = 10
    observers: str = ""
    dichromats: Share = 0.0
    graph: GraphSource = "complete"
    turnover: Annotated[float, Interval(ge=0, le=1000)] = 0.0
    games: Annotated[int, Interval(ge=1, le=10**12)] | None = None


@checked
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

    k_sim: NonNegative | None = None
    hot_spot: str = ""
    words: Annotated[int, Interval(ge=2, le=1000)] | None = None
    units: Annotated[int, Interval(ge=1, le=4096)] | None = None
    anneal: bool = True


@checked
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
    agents: Agents = 20
    context: Annotated[int, Interval(ge=2, le=10)] = 5
    language: bool = True
    rule: Rule = "anchor"
    separation: Distance | None = None
    sigma: Sigma = 13.0
    decay: Annotated[float, Interval(ge=0.1, le=1)] = 0.98
    novelty: Distance | None = None

    def __post_init__(self) -> None:
        if self.language and self.agents < 2:
            raise ChromindError("Guessing needs two agents. Add one, or use `language=False`.")


Model: TypeAlias = Komarova | Belpaeme
