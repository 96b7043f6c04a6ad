"""A running study: who comes in, what they are shown, and what is stored. It needs no server."""

import logging
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from chromind.parallel import Progress
from chromind.study.errors import NotOverwritten, Refused, StoreError, Withdrawn, refusal
from chromind.study.folder import TEMPLATES, AnyStudy, StudySource, open_study, study_file
from chromind.study.phrases import english
from chromind.study.questions.answers import Answers, Questionnaire
from chromind.study.running.collection import open_store
from chromind.study.running.enrollment import Enrollment
from chromind.study.running.live import LiveSettings
from chromind.study.running.messages import Events, Link
from chromind.study.running.monitor import participants_overview
from chromind.study.storage.store import Participant, Store
from chromind.study.trials.equipment import Equipment, open_equipment
from chromind.study.trials.messages import AccuracyCheck, Answer, Json, Onset

_KEPT = {"number", "phases", "view", "clock_error_ms", "device", "response_ms"}
_DESCRIBED = {"title", "consent", "language", "timing", "display", "screen"}
_LAST_MARKERS_S = 60  # they may come after the last trial has been stored


@contextmanager
def run_study(
    study: StudySource, *, pilot: bool = False, progress: Progress = None
) -> Iterator["StudyRunner"]:
    """Open a study's store and devices, to run it from Python. The server does the same.

    Parameters
    ----------
    study
        The study, or its folder. What is answered is stored there as people's data.
    pilot
        Try the study out. The data are set aside when the design changes or the study starts.
    progress
        Told how many of the pictures have been prepared.

    Yields
    ------
    StudyRunner
        Any thread may use it until the block ends.

    Examples
    --------
    >>> from chromind.study import init_study
    >>> with run_study(init_study("in_python")) as runner:
    ...     key = runner.enroll({"consent": True})
    ...     state = runner.state(key)
    >>> state["participant"], state["step"]["number"], len(state["step"]["designs"])
    ('p001', 1, 8)
    """
    file = None if isinstance(study, AnyStudy) else study_file(study)
    study = open_study(study)
    written = study.settings
    study, tracking, notes = TEMPLATES[study.settings.template].as_served(study)
    with (
        open_store(study, pilot, notes) as store,
        open_equipment(tracking, study.settings.markers) as equipment,
    ):
        live = LiveSettings(file, written, store)
        yield StudyRunner(study, live, store, equipment, notes, progress)


class StudyRunner:
    """A study that is taking in people. Get one from `run_study`.

    A participant is named by their secret `key`. Messages and replies are dicts of JSON's types.
    A request that does not fit raises `Refused`, and a malformed one `ChromindError`.

    Attributes
    ----------
    study
        The study as it is run.
    notes
        What the experimenter should know before people come.
    pilot
        Whether this is a pilot.
    """

    def __init__(
        self,
        study: AnyStudy,
        live: LiveSettings,
        store: Store,
        equipment: Equipment,
        notes: list[str],
        progress: Progress = None,
    ) -> None:
        self.study, self.notes, self._store, self._equipment = study, notes, store, equipment
        template = TEMPLATES[study.settings.template]
        self._procedure = template.procedure(study, store, equipment, progress)
        self._enrollment = Enrollment(live, store, self._procedure)
        self._questions = Questionnaire(study.settings, store)
        self._live, self.pilot = live, live.pilot
        self._locks: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._problem: str | None = None

    def describe(self) -> Json:
        """The settings that a display needs. Anyone may read them."""
        settings, edition = self._live.current()
        described = settings.model_dump(include=_DESCRIBED)
        described |= {"id": self._live.study_id, "edition": edition, "pilot": self.pilot}
        described["phrases"] = english() | settings.phrases
        described |= {"markers": bool(self._equipment.markers), "lab": self._equipment.in_use}
        return described | self._procedure.describe()

    def time_ms(self) -> float:
        """The study's clock, on which every onset is given."""
        return self._equipment.time_ms()

    def check_admission(self, link: Json, address: str = "") -> None:
        """Refuse, before they read the consent, a person whom `enroll` would refuse."""
        self._enrollment.check_admission(link, address)

    def enroll(
        self, form: Json, key: str | None = None, address: str = "", browser: str = ""
    ) -> str:
        """Take in a person whose `form` has `consent` and any `prolific_id`, and give their key."""
        key = _new_key() if key is None else key
        self._enrollment.enroll(key, form, address, browser)
        return key

    def owner(self, key: str) -> Json:
        """The `participant` whose key this is, and whether they have `finished`."""
        person = self._find(key)
        return {"participant": person.name, "finished": person.finished}

    def state(self, key: str) -> Json:
        """The `participant`, their `progress`, and the `step` to show, which is None at the end."""
        with self._locked(key) as person:
            return self._state(person)

    def answer(self, key: str, answer: Json) -> Json:
        """Store a trial and give the next state. A trial that is already stored changes nothing.

        A step with `questions` is answered with its `page` and the `answers` by their names.
        """
        if "answers" in answer:
            with self._locked(key) as person:
                self._questions.take(person, Answers.parse(answer))
                return self._state(person)
        given = Answer.parse(answer)
        with self._locked(key) as person:
            if given.number <= person.trials:
                return self._state(person)
            if person.finished or given.number > person.trials + 1 or self._questions.due(person):
                raise Refused(f"Trial {given.number} has not been shown.")
            self._equipment.reserve(person.id)
            outcome = self._procedure.answer(person, given)
            record = outcome.record | given.model_dump(include=_KEPT)
            record["display_delay_ms"] = self.study.settings.markers.display_delay_ms
            try:
                self._store.add_trial(person, record, outcome.upcoming, outcome.progress)
            except Exception:
                self._procedure.forget(person)
                raise
            self._problem = None
            state = self._state(self._find(key), resumed=False)
            return state | {why: record.get(why, False) for why in ("gaze_lost", "nothing_seen")}

    def add_events(self, key: str, batch: Json) -> None:
        """Store the `events` of a batch, such as a pause or a resized window."""
        events = Events.parse(batch).model_dump()["events"]
        with self._locked(key) as person:
            self._store.add_events(person, events)

    def ending(self, key: str) -> Json:
        """What to show a person who has finished: after a search, their `favorite` as SVG."""
        with self._locked(key) as person:
            if not person.finished:
                raise Refused("This run has not ended.")
            return self._procedure.ending(person)

    def stimulus(self, name: str | int, key: str | None = None) -> tuple[bytes, str]:
        """A picture and its media type. A `key`, if one is given, must be a participant's."""
        if key is not None:
            self._find(key)
        return self._procedure.picture(str(name))

    def equipment_ready(self, key: str) -> bool:
        """Keep the equipment for this person, and say whether any tracker is sending gaze."""
        tracker = self._reserved(key).tracker
        return not tracker or tracker.streaming

    def mark(self, key: str, onset: Json) -> None:
        """Send the EEG marker of an `event` in trial `number`, stamped with its `onset_ms`."""
        given = Onset.parse(onset)
        self._reserved(key).mark(given)

    def check_accuracy(self, key: str, check: Json) -> Json:
        """Judge the tracker by the `dots` that were shown, and store the result as an event."""
        given = AccuracyCheck.parse(check)
        found = self._reserved(key).accuracy(given)
        event = "accuracy_failed" if found["problem"] else "accuracy_passed"
        with self._locked(key) as person:
            noted = {"id": secrets.token_hex(8), "event": event, "trial": person.trials + 1}
            noted |= {"time_ms": given.dots[0].start_ms, "error_deg": found["error_deg"]}
            self._store.add_events(person, [noted])
        return found

    def withdraw(self, key: str) -> None:
        """Delete the data of the person with this key."""
        self._delete(self._find(key))

    def withdraw_participant(self, name: str) -> None:
        """Delete the data of the person with this name or Prolific ID."""
        self._delete(self._named(name))

    def replace_key(self, name: str) -> str:
        """Give a new key to the person with this name or Prolific ID. The old one stops working."""
        self._store.replace_key(self._named(name), key := _new_key())
        return key

    def link_of(self, name: str) -> Json:
        """The Prolific identifiers that the person with this name came with, if any."""
        person = self._named(name)
        known = self._store.details(person) | {"prolific_id": person.prolific_id}
        return {field: known[field] for field in Link.model_fields if known.get(field)}

    def overview(self) -> Json:
        """For the experimenter: the `participants`, the devices and any problems."""
        self._live.current()
        status = self._equipment.status() | {"problem": self._problem, "unapplied": self._live.note}
        return status | participants_overview(self._store, self._procedure)

    def report_problem(self, error: StoreError) -> None:
        """Log a fault of the store once, and show it in the overview until a trial is stored."""
        if self._problem is None:
            logging.getLogger(__name__).error("%s Participants wait until it works.", error)
        self._problem = str(error)

    def _find(self, key: str) -> Participant:
        if person := self._store.by_key(key):
            return person
        if (why := self._store.retired(key)) == "withdrawn":
            raise Withdrawn
        raise refusal("key_replaced" if why else "key_unknown", "key")

    def _named(self, name: str) -> Participant:
        if not (person := self._store.by_name(name)):
            raise Refused("There is no such participant.", "unknown")
        return person

    @contextmanager
    def _locked(self, key: str) -> Iterator[Participant]:
        """The participant as they stand once their earlier requests are done."""
        with self._locks[self._find(key).id]:
            yield self._find(key)

    def _state(self, person: Participant, resumed: bool = True) -> Json:
        state: Json = {"participant": person.name, "progress": person.progress, "step": None}
        if page := self._questions.due(person):
            return state | {"step": page | {"number": person.trials + 1}}
        if person.finished:  # only now, so that nobody is paid before their last trial is stored
            self._equipment.release(person.id)
            settings = self._live.settings
            state["completion_url"] = settings.participants.completion_url
            return state | {"debriefing": settings.debriefing}
        self._equipment.reserve(person.id)
        state["step"] = self._procedure.step(person, resumed) | {"number": person.trials + 1}
        return state

    def _reserved(self, key: str) -> Equipment:
        person = self._find(key)
        long_gone = person.finished and time.time() - person.saved_s > _LAST_MARKERS_S
        if long_gone or not self._equipment.in_use:
            raise Refused("This run is using no equipment.")
        self._equipment.reserve(person.id, keep=not person.finished)
        return self._equipment

    def _delete(self, person: Participant) -> None:
        with self._locks[person.id]:
            try:
                self._store.withdraw(person)
            except NotOverwritten as error:  # for the experimenter to see to
                logging.getLogger(__name__).warning("%s", error)
            self._procedure.forget(person)
            self._equipment.release(person.id)


def _new_key() -> str:
    return secrets.token_hex(24)
