"""Belpaeme's model (2001): agents with adaptive networks play discrimination and guessing games."""

import math
from typing import get_args

import numpy as np

from chromind.errors import ChromindError
from chromind.naming.belpaeme import networks
from chromind.naming.belpaeme.coherence import coherence
from chromind.naming.belpaeme.game import fill_context, play
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.population.partitions import agreement
from chromind.naming.population.simulation import STAGES, Seed, Simulation, World, ratio
from chromind.naming.settings import Belpaeme, Rule

_SEPARATION = 50.0
_NOVELTY = 0.12  # of the separation
_GAMES_PER_AGENT = 2500
_RECENT_STAGES = 5  # successes are counted over the last tenth of a run's length
_TRIAL_CONTEXTS = 100
_EASY, _POSSIBLE = 0.9, 0.1  # shares of the trial contexts that could be filled
_MAX_TABLE_BYTES = 2**30


class BelpaemeWorld(World):
    """The stimuli as each kind of observer sees them, and which may be shown together."""

    name = "belpaeme"
    model: Belpaeme

    def __init__(self, model: Belpaeme) -> None:
        super().__init__(model)
        self.games = model.games or _GAMES_PER_AGENT * model.agents
        self.check_size(networks.MIND.itemsize)
        if 8 * len(self.observers) * len(self.stimuli) ** 2 > _MAX_TABLE_BYTES:
            raise ChromindError("That is too many kinds of observer for so many stimuli.")
        separation = self._checked_separation()
        novelty = _NOVELTY * separation if model.novelty is None else model.novelty
        self.chosen = {"separation": separation, "novelty": round(novelty, 6)}
        self.apart = self._apart(separation)
        self.familiar = math.exp(-0.5 * (novelty / model.sigma) ** 2)
        self.rbf = np.array(
            [
                networks.rbf_table(observer.appearance(self.stimuli), model.sigma)
                for observer in self.observers
            ]
        )

    def _apart(self, separation: float) -> np.ndarray:
        return self.stimuli.lab_distances >= max(separation, 1e-9)

    def _fills(self, separation: float, share: float) -> bool:
        """Whether that share of tries can fill a context with colours this far apart."""
        apart, context = self._apart(separation), np.zeros(self.model.context, np.int64)
        rng = np.random.default_rng(0)
        tries = [fill_context(context, apart, *self.alias, rng) for _ in range(_TRIAL_CONTEXTS)]
        return sum(tries) >= share * _TRIAL_CONTEXTS

    def _checked_separation(self) -> float:
        wanted, size = self.model.separation, self.model.context
        if wanted is not None and self._fills(wanted, _POSSIBLE):
            return wanted
        steps = (*np.arange(_SEPARATION, 5, -5).tolist(), 5.0, 2.0, 1.0, 0.0)
        easy = next((step for step in steps if self._fills(step, _EASY)), None)
        if easy is None:
            raise ChromindError(
                f"The {self.stimuli.name} cannot fill a context of {size}: too few different "
                "colours are met often enough. Choose a smaller `context=`."
            )
        if wanted is not None:
            raise ChromindError(
                f"The {self.stimuli.name} cannot fill a context of {size} with colours that are "
                f"{wanted:g} apart. Choose a smaller `context=`, or `separation={easy:g}`."
            )
        return easy

    def start(self, rng: Seed = None) -> "BelpaemeSimulation":
        """A population without categories or words."""
        return BelpaemeSimulation(self, rng)


class BelpaemeSimulation(Simulation[BelpaemeWorld]):
    """A run of guessing games or, without language, of discrimination games."""

    games_per_step = 20_000

    def __init__(self, world: BelpaemeWorld, rng: Seed) -> None:
        super().__init__(world, rng)
        self.minds = np.zeros(world.model.agents, networks.MIND)
        self._tallies = np.zeros((STAGES, 3), np.int64)
        self._next_word = 0

    def _play(self, games: int) -> None:
        world, model = self.world, self.world.model
        self._next_word = play(
            self.minds,
            world.rbf,
            self.observer_of,
            world.apart,
            *world.alias,
            world.links,
            int(model.context),
            bool(model.language),
            get_args(Rule).index(model.rule),
            world.familiar,
            float(model.decay),
            self._next_word,
            self._tallies[self.stage],
            games,
            self.rng,
        )

    def _replace(self, agent: int) -> None:
        self.minds[agent] = np.zeros((), networks.MIND)

    def _namings(self, agent: int) -> tuple[np.ndarray, np.ndarray]:
        """An agent's category for each stimulus, and its word: -1 if it has none yet."""
        mind = self.minds[agent]
        outputs = networks.all_outputs(mind, self.world.rbf[self.observer_of[agent]])
        words = networks.preferred_words(mind)
        # A category gets a word only when it is spoken of; until then the next best one answers.
        return outputs.argmax(axis=0), words[(outputs * (words >= 0)[:, None]).argmax(axis=0)]

    def snapshot(self) -> tuple[dict[str, float], np.ndarray]:
        """The measures as they stand, and the word that most agents give each stimulus.

        Without language there is no consensus, so the second is the first agent's categories.
        """
        language, minds = self.world.model.language, self.minds[self.measured]
        latest = (self.played - 1) * STAGES // self.world.games
        recent = self._tallies[max(latest + 1 - _RECENT_STAGES, 0) : max(latest + 1, 0)]
        games, discriminated, understood = recent.sum(axis=0)
        categories, words = np.stack([self._namings(agent) for agent in self.measured], axis=1)
        measures = {
            "categories": float((minds["size"] > 0).sum(axis=1).mean()),
            "discriminative_success": ratio(discriminated, games),
            "communicative_success": ratio(understood, games) if language else math.nan,
            **coherence(minds, self.world.stimuli.lab_distances),
            "agreement": agreement(categories[minds["unit_count"] > 0]),
            **_lexicon_measures(minds),
        }
        if not language:
            return measures, categories[0]
        used, counts = _word_counts(words)
        return measures, np.maximum(used[counts.argmax(axis=1)], 0)

    def _vocabulary(self, language: str, agents: np.ndarray) -> Vocabulary:
        speaks = self.world.model.language
        namings = np.array([self._namings(agent)[int(speaks)] for agent in agents])
        used, counts = _word_counts(namings)
        if speaks and used[-1] >= 0:
            counts[:, used < 0] = 0  # newborns have no say
        terms = [
            f"category {word + 1}" if not speaks else word_form(word) if word >= 0 else "unnamed"
            for word in used.tolist()
        ]
        return Vocabulary.from_counts(language, self.world.stimuli, terms, counts, simulated=True)

    def vocabulary(self, language: str = "simulated") -> Vocabulary:
        """How the population names colours now. Without language, its first agent's categories."""
        speaks = self.world.model.language
        return self._vocabulary(
            language, np.arange(len(self.minds)) if speaks else self.measured[:1]
        )

    def agent_vocabularies(self) -> tuple[Vocabulary, ...]:
        """How each measured agent names colours now."""
        return tuple(self._vocabulary(self.agent_name(a), np.array([a])) for a in self.measured)


def _word_counts(namings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words in use, and how many agents give each to each stimulus."""
    used, codes = np.unique(namings, return_inverse=True)
    stimuli = namings.shape[1]
    cells = len(used) * np.arange(stimuli) + codes
    return used, np.bincount(cells.ravel(), minlength=stimuli * len(used)).reshape(stimuli, -1)


def _lexicon_measures(minds: np.ndarray) -> dict[str, float]:
    """Words known by an agent, words for a named category, and categories for a word."""
    linked = (minds["score"] > 0) & (minds["size"] > 0)[:, :, None]
    words = sum(
        len(set(known[live].tolist())) for known, live in zip(minds["word"], linked, strict=True)
    )
    return {
        "words": words / len(minds),
        "synonymy": ratio(linked.sum(), linked.any(axis=2).sum()),
        "polysemy": ratio(linked.sum(), words),
    }
