"""The prior of a study that learns from its own participants as they finish."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from chromind.evolve import TastePrior
from chromind.evolve.earlier import searched_evidence
from chromind.evolve.prior import Evidence, pooled_prior
from chromind.study.search.session import Record
from chromind.study.search.study import Study

_GROWTH = 1.2  # one more person among many changes too little to be worth the time


class GroupTaste:
    """What the study's file of earlier people and its finished participants liked."""

    def __init__(self, study: Study) -> None:
        self._study, self._prior = study, study.prior
        self._people: dict[Hashable, Evidence] = {}

    def prior(
        self, finished: Sequence[Any], records: Callable[[Any], Iterable[Record]]
    ) -> TastePrior | None:
        """For the next person. Whoever is no longer among the `finished` leaves no trace in it."""
        known, space = self._people, self._study.space
        if known.keys() - finished or len(finished) > _GROWTH * len(known):
            people = {
                person: known.get(person) or searched_evidence(space, list(records(person)))
                for person in finished
            }
            everyone = [e for e in [*self._study.earlier, *people.values()] if len(e.seen)]
            self._people, self._prior = people, pooled_prior(space, everyone) if everyone else None
        return self._prior
