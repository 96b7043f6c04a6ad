"""Counting the responses that each stimulus has or will get, to hand out subsets evenly."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from chromind.study.errors import Withdrawn
from chromind.study.questions.answers import answers_in
from chromind.study.questions.exclusion import screen
from chromind.study.rating.sequence import ListStudy, PlannedTrial
from chromind.study.storage.store import Participant, Store
from chromind.study.template import DROPOUT_S


class Tally:
    """It reads the store, so a restart or a withdrawal by another process changes nothing."""

    def __init__(self, study: ListStudy[Any], store: Store) -> None:
        self.study, self.store = study, store
        self._plans: dict[int, np.ndarray] = {}
        self._excluded: dict[Participant, bool] = {}

    def seen(self) -> np.ndarray:
        """The count for each main stimulus (rows) and cue.

        Somebody at work counts with all their trials. One who has fallen silent counts with those
        that they did, and one whom the rules exclude with none.
        """
        rest_s, cells = self.study.settings.trials.rest_s, [np.empty(0, int)]
        for person in self.store.participants():
            with suppress(Withdrawn):
                silent = time.time() - person.saved_s > DROPOUT_S + rest_s
                if not (silent or person.finished):
                    cells.append(self._plan(person))
                elif not self._is_excluded(person, silent):
                    done = max(person.trials - self.study.settings.trials.practice, 0)
                    cells.append(self._plan(person)[:done])
        shape = len(self.study.main), self.study.groups
        return np.bincount(np.concatenate(cells), minlength=shape[0] * shape[1]).reshape(shape)

    def _plan(self, person: Participant) -> np.ndarray:
        if person.id not in self._plans:
            trials = [PlannedTrial(*trial) for trial in self.store.upcoming(person)]
            self._plans[person.id] = cells_of(self.study, trials)
        return self._plans[person.id]

    def _is_excluded(self, person: Participant, silent: bool) -> bool:
        settings = self.study.settings
        if not settings.exclude:
            return False
        if person not in self._excluded:
            answers = answers_in(self.store.details(person))
            if len(answers) < len(settings.questions) and not silent:
                return False  # still at the last questions
            records = self.store.records(person)
            self._excluded[person] = screen(settings, records, answers, person.finished).excluded
        return self._excluded[person]


def cells_of(study: ListStudy[Any], trials: list[PlannedTrial]) -> np.ndarray:
    """Where the first showings lie in the flattened table of main stimuli by cues."""
    practice, groups = study.settings.trials.practice, study.groups
    main = [trial for trial in trials if trial.block and not trial.repeat]
    return np.array([(trial.stimulus - practice) * groups + trial.cue for trial in main], int)
