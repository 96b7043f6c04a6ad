"""The front desk of a running study: who comes in, what they are shown, what is stored."""

import hashlib
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException

from chromind.study import RatingStudy, Study
from chromind.study.enrollment import RateLimit
from chromind.study.rating.procedure import Rating
from chromind.study.search.procedure import Searching
from chromind.study.storage.store import NotOverwritten, Participant, Store, Withdrawn
from chromind.study.trials.equipment import Station
from chromind.study.trials.messages import Answer, SignUp
from chromind.study.trials.procedure import Json, Procedure

_KEY_LENGTHS = range(32, 129)
_KEPT = {"number", "phases", "view", "clock_error_ms", "device", "response_ms"}


class Desk:
    def __init__(self, study: Study | RatingStudy, store: Store, station: Station) -> None:
        self.study, self.settings, self.store, self.station = study, study.settings, store, station
        self.procedure: Procedure = (
            Searching(study, store, station) if isinstance(study, Study) else Rating(study, store)
        )
        self.store_problem: str | None = None
        self.edition = hashlib.sha256(study.settings.model_dump_json().encode()).hexdigest()[:16]
        self._sign_ups = RateLimit(study.settings.participants.per_address, 3600)
        self._entrance = threading.Lock()
        self._turns: dict[int, threading.Lock] = defaultdict(threading.Lock)

    def find(self, key: str) -> Participant:
        """The participant with this key. There is no other way to name a run."""
        if not (person := self.store.by_key(key)):
            raise Withdrawn
        return person

    @contextmanager
    def attending(self, key: str) -> Iterator[Participant]:
        """The participant as they stand once their earlier requests are done."""
        with self._turns[self.find(key).id]:
            yield self.find(key)

    def sign_up(self, key: str, form: SignUp, address: str, browser: str) -> None:
        """Take a person in. The browser makes the key, so asking twice makes one run."""
        limits = self.settings.participants
        if len(key) not in _KEY_LENGTHS:
            raise HTTPException(401, "Signing up needs a random key of 32 to 128 characters.")
        if limits.require_prolific_id and not form.prolific_id:
            raise HTTPException(403, "Please open this study through its link on Prolific.")
        with self._entrance:
            if self.store.by_key(key):
                return
            # Their page holds the consent and the timing of when it was loaded.
            if form.edition not in (None, self.edition):
                raise HTTPException(409, "The study has just been updated. Please reload the page.")
            if form.prolific_id and self.store.by_prolific_id(form.prolific_id):
                raise HTTPException(
                    409,
                    "You have already begun this study in another browser. Please go on there, "
                    "or ask the researcher for a link to your run.",
                )
            if self.store.count() >= limits.most:
                raise HTTPException(429, "This study is full. Thank you for your interest.")
            if not self._sign_ups.allows(address):
                raise HTTPException(429, "Many people have joined from your network. Try later.")
            details = form.model_dump(include={"prolific_study", "prolific_session"})
            details |= {"consent": self.settings.consent, "browser": browser[:300]}
            procedure = self.procedure
            self.store.enroll(key, form.prolific_id, details, procedure.rotations, procedure.begin)
            self._sign_ups.count(address)

    def state(self, person: Participant, resumed: bool = True) -> Json:
        """What to show. The completion address appears only once the last trial is stored."""
        state: Json = {"participant": person.name, "progress": person.progress, "step": None}
        if person.finished:
            self.station.leave(person.id)
            return state | {
                "completion_url": self.settings.participants.completion_url,
                "debriefing": self.settings.debriefing,
            }
        self.station.seat(person.id)
        return state | {
            "step": self.procedure.step(person, resumed) | {"number": person.trials + 1}
        }

    def answer(self, key: str, answer: Answer) -> Json:
        """Store a trial and give the next. One that is already stored changes nothing."""
        with self.attending(key) as person:
            if answer.number <= person.trials:
                return self.state(person)
            if person.finished or answer.number > person.trials + 1:
                raise HTTPException(409, f"Trial {answer.number} has not been shown.")
            self.station.seat(person.id)
            outcome = self.procedure.answer(person, answer)
            record = outcome.record | answer.model_dump(include=_KEPT)
            record["display_delay_ms"] = self.settings.markers.display_delay_ms
            try:
                self.store.add_trial(person, record, outcome.upcoming, outcome.progress)
            except Exception:
                self.procedure.forget(person)
                raise
            self.store_problem = None
            state = self.state(self.find(key), resumed=False)
            return state | {"gaze_lost": record.get("gaze_lost", False)}

    def ending(self, key: str) -> Json:
        with self.attending(key) as person:
            if not person.finished:
                raise HTTPException(409, "This run has not ended.")
            return self.procedure.ending(person)

    def withdraw(self, person: Participant) -> None:
        with self._turns[person.id]:
            try:
                self.store.withdraw(person)
            except NotOverwritten as error:  # for the experimenter to see to
                logging.getLogger(__name__).warning("%s", error)
            self.procedure.forget(person)
            self.station.leave(person.id)
