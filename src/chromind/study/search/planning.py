"""How many participants and screens a study needs, judged from simulated ones."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from chromind.parallel import Progress, counter
from chromind.stats import ALPHA
from chromind.study.search.observers import SimulatedParticipant
from chromind.study.search.session import PooledTaste, Session
from chromind.study.search.significance import CELL, by_person, kandinsky_excess
from chromind.study.search.study import Study

POWER = 0.8
MOST_PARTICIPANTS = 2000
FEWEST_PARTICIPANTS = 5  # with fewer, swapping labels cannot give a small enough p

_CHOICE_MS = 3400  # the median in Thomas et al. (2021)
_FOLLOWED = 20  # people, to judge the screens by
_CHECKS = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 30, 40, 50, 60, 80, 100, 120, 160, 200, 240)


@dataclass(frozen=True)
class Plan:
    """What a simulation says of a study's size. None means beyond what was tried.

    Attributes
    ----------
    effect_size
        Of the planted shared liking, as mean over SD between people. None if there is none.
    participants_needed, participants_range
        For the report to find that liking in 80% of studies, and a 90% interval for that number.
    screens_planned, screens_needed
        For each person and target: as set, and for 80% of people to get one of their top 5%.
    curve
        After each number of `screens`, the share of people with such a favourite (`found`) and
        the mean `regret` in SD. It stops when 80% is reached.
    """

    minutes: float
    effect_size: float | None
    participants_needed: int | None
    participants_range: Sequence[int | None]
    screens_planned: int
    screens_needed: int | None
    curve: list[dict[str, float]]

    def sentences(self) -> list[str]:
        """The estimates in words."""
        return [
            f"The screens take each person about {max(self.minutes, 1):.0f} min.",
            f"Participants: {self._on_participants()}",
            f"Screens: {self._on_screens()}",
        ]

    def _on_participants(self) -> str:
        if self.effect_size is None:
            return f"an estimate needs a shared_sd above 0 and {FEWEST_PARTICIPANTS} participants."
        needed, low, high = (
            f"{count:,}" if count else f"over {MOST_PARTICIPANTS:,}"
            for count in (self.participants_needed, *self.participants_range)
        )
        return (
            f"{needed} for an 80% chance of finding the shared liking (90% interval {low} to "
            f"{high}; simulate more people to narrow it)."
        )

    def _on_screens(self) -> str:
        if not self.curve:
            return "these observers have no favourites of their own to find."
        last = self.curve[-1]
        reach = "about" if self.screens_needed else "over"
        return (
            f"{reach} {last['screens']} to find a favourite, where the study has "
            f"{self.screens_planned}. After {last['screens']}, {last['found']:.0%} of {_FOLLOWED} "
            "simulated people were given one of their top 5% of designs (of few designs, their "
            f"very best); the aim is {POWER:.0%}."
        )


def plan_study(
    study: Study, excess: pd.DataFrame, rng: np.random.Generator, progress: Progress = None
) -> Plan:
    """`excess` is from the simulated participants. Screens are judged on others."""
    settings, timing = study.settings, study.settings.timing
    screens = len(study.runs) * settings.search.repeats * settings.search.screens
    viewing_ms = _CHOICE_MS if "choice" in settings.response.evidence else timing.screen_ms
    planned = screens // len({run.target for run in study.runs})
    effect, needed, interval = _participants(study, by_person(excess))
    # Their models of taste are all held at once, and each grows with the designs that it has seen.
    affordable = _CHECKS[-1] if study.space.size <= 500 else 60
    curve = list(_learning_curve(study, min(max(2 * planned, 60), affordable), rng, progress))
    return Plan(
        minutes=screens * (timing.cross_ms + viewing_ms + timing.mask_ms) / 60_000,
        effect_size=effect,
        participants_needed=needed,
        participants_range=interval,
        screens_planned=planned,
        screens_needed=int(curve[-1]["screens"]) if curve and curve[-1]["found"] >= POWER else None,
        curve=curve,
    )


def _participants(
    study: Study, people: pd.DataFrame
) -> tuple[float | None, int | None, list[int | None]]:
    count = people["participant"].nunique()
    if count < FEWEST_PARTICIPANTS or not study.settings.simulation.shared_sd:
        return None, None, [None, None]
    if study.of_shapes:
        shapes, matrices = kandinsky_excess(people)
        values, tests = matrices.trace(axis1=1, axis2=2), 3 * (len(shapes) + 1)
    else:
        gene = study.space.genes[0]
        planted = (people["gene"] == gene.name) & (people["value"] == gene.bands[1][0])
        values = people["excess"].where(planted, 0).groupby(people["participant"]).sum().to_numpy()
        tests = (1 + (study.settings.search.repeats > 1)) * people.groupby(CELL).ngroups
    effect = float(values.mean() / (values.std(ddof=1) or math.inf))
    margin = 1.645 * math.sqrt(1 / count + effect**2 / (2 * count))
    sizes = [participants_for(d, ALPHA / tests) for d in (effect, effect + margin, effect - margin)]
    return effect, sizes[0], sizes[1:]


def participants_for(effect_size: float, alpha: float) -> int | None:
    """The fewest people with whom a one-sided t test has 80% power."""
    sizes = np.arange(FEWEST_PARTICIPANTS, MOST_PARTICIPANTS + 1)
    critical = special.stdtrit(sizes - 1, 1 - alpha)
    missed = special.nctdtr(sizes - 1, effect_size * np.sqrt(sizes), critical)
    enough = sizes[missed <= 1 - POWER]
    return int(enough[0]) if len(enough) else None


def _learning_curve(
    study: Study, most: int, rng: np.random.Generator, progress: Progress
) -> Iterator[dict[str, float]]:
    """Follow people through runs with the first target, for longer than planned if need be."""
    settings = study.settings
    if settings.simulation.taste == "none":
        return
    if study.of_shapes:
        study = study.with_settings(design={"targets": settings.design.targets[:1]})
    people = [_regrets(study, SimulatedParticipant(study, own)) for own in rng.spawn(_FOLLOWED)]
    checks = [screens for screens in _CHECKS if screens <= most]
    advance = counter(progress, "Screens tried for a favourite", checks[-1])
    for earlier, screens in itertools.pairwise([0, *checks]):
        regret, found = np.mean([next(person) for person in people], axis=0).tolist()
        advance((checks[-1] if found >= POWER else screens) - earlier)
        yield {"screens": screens, "found": found, "regret": regret}
        if found >= POWER:
            return


def _regrets(study: Study, person: SimulatedParticipant) -> Iterator[tuple[float, bool]]:
    """At each of `_CHECKS`, how good the favourite that the report would name really is."""
    taste, screens = PooledTaste(study, study.runs[0].target), 0
    for again in itertools.count():
        session = Session(study, person.seed + again)
        while step := session.ask():
            session.tell(*person.respond(step), shown=step)
            taste.add(session.steps[-1].trial)
            if (screens := screens + 1) in _CHECKS:
                yield person.observer.judge(taste.model.best(), taste.model.space)
