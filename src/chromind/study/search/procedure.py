"""The `kandinsky` and `design` procedures: a ring of designs that follows the person's taste."""

import json
import threading
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from chromind.errors import ChromindError
from chromind.evolve import TastePrior
from chromind.evolve.shapes import COLORS
from chromind.evolve.space import Design
from chromind.parallel import Progress
from chromind.study.errors import Refused
from chromind.study.search.group import GroupTaste
from chromind.study.search.observers import SimulatedParticipant
from chromind.study.search.session import PooledTaste, Session, Step
from chromind.study.search.study import Study
from chromind.study.storage.store import Participant, Store
from chromind.study.template import Outcome, Procedure
from chromind.study.trials.equipment import Equipment, screen_of
from chromind.study.trials.messages import Answer, Json
from chromind.tables import plain_data

_IDLE_S = 600  # after which a session is dropped, to be rebuilt from the store if need be
_ROUNDING_MS = 1
_CACHED_BYTES = 100_000_000


class SearchProcedure(Procedure):
    def __init__(self, study: Study, store: Store, equipment: Equipment, _: Progress) -> None:
        self.study, self.store, self.equipment = study, store, equipment
        self._sessions: dict[int, tuple[float, Session]] = {}
        # Threads that share the interpreter all finish late, so only one computes at a time.
        self._computing = threading.Lock()
        self._group = GroupTaste(study)
        sizes = [len(study.space.svg(design)) for design in self._warm_up()]
        self._drawing = lru_cache(_CACHED_BYTES // max(5000, sum(sizes) // len(sizes)))(self._draw)

    def describe(self) -> Json:
        settings = self.study.settings
        rings = [self.study.ring(run) for run in self.study.runs]
        return {
            "kind": "ring",
            "dwell": settings.response.dwell,
            "choice": "choice" in settings.response.evidence,
            "view": settings.response.view,
            "centers_mm": rings[0].centers_mm.tolist(),
            "svg_mm": rings[0].svg_mm,
            "extent_mm": 2 * max(np.abs(r.centers_mm).max() + r.area_mm / 2 for r in rings),
            "mask_colors": list(COLORS.values()),
            "runs": len(self.study.runs) * settings.search.repeats,
            "screens": settings.search.screens,
            "favorite": not self.study.of_shapes,
        }

    def begin(self, seed: int, group: int) -> Any:
        prior = self._prior()
        with self._computing:
            step = Session(self.study, seed, prior=prior).ask()
        return step and step.to_record()

    def step(self, person: Participant, resumed: bool) -> Json:
        step = self._upcoming(person)
        return {
            "run": step.run_number,
            "screen": step.screen,
            "instruction": self.study.instruction(step.run),
            "area_mm": self.study.ring(step.run).area_mm,
            "designs": self._svgs(step.trial.designs),
        }

    def answer(self, person: Participant, answer: Answer) -> Outcome:
        self._check(answer)
        shown, dwell, extra = self._upcoming(person), answer.dwell_ms, Json()
        if self.study.settings.response.dwell == "gaze":
            dwell, extra = self._gaze(shown, answer)
        elif dwell and answer.choice is None and not any(dwell):  # no evidence: it is made up for
            dwell, extra = None, {"nothing_seen": True}
        earlier = None if (session := self._held(person)) else self.store.records(person)
        prior = None if session else self._prior()
        with self._computing:
            session = session or Session(self.study, person.seed, earlier or (), prior)
            record = session.tell(dwell, answer.choice, shown=shown) | extra
            step = session.ask()
        if step is None:
            return Outcome(record, None, 1)
        self._sessions[person.id] = time.monotonic(), session
        own = [s for s in session.steps if s.run_number == step.run_number and not s.trial.lost]
        runs_done = step.run_number - 1 + len(own) / self.study.settings.search.screens
        return Outcome(record, step.to_record(), runs_done / len(session.runs))

    def on_screen(self, person: Participant) -> list[str]:
        # At the end, it is still the last screen.
        return [json.dumps(design) for design in self.store.upcoming(person)["designs"]]

    def picture(self, name: str) -> tuple[bytes, str]:
        try:
            return self._svgs([json.loads(name)])[0].encode(), "image/svg+xml"
        except (ValueError, TypeError, RecursionError) as error:
            raise Refused("This study has no such design.", "unknown") from error

    def ending(self, person: Participant) -> Json:
        if self.study.of_shapes:
            return {}
        taste = PooledTaste(self.study, None)
        for record in self.store.records(person):
            with self._computing:  # a screen at a time, so that others' trials slip in between
                taste.add(Step.from_record(record).trial)
            time.sleep(0.001)  # or this thread has the lock again before another has woken
        with self._computing:
            return {"favorite": self.study.space.svg(taste.model.best())}

    def forget(self, person: Participant) -> None:
        self._sessions.pop(person.id, None)

    def _prior(self) -> TastePrior | None:
        if not self.study.settings.search.learn_prior:
            return None
        finished = [person for person in self.store.participants() if person.finished]
        return self._group.prior(finished, self.store.records)

    def _upcoming(self, person: Participant) -> Step:
        return Step.from_record(self.store.upcoming(person))

    def _held(self, person: Participant) -> Session | None:
        """Take the person's session out, so that one that fails half-way is not used again."""
        for number, (used, _) in self._sessions.copy().items():
            if time.monotonic() - used > _IDLE_S:
                self._sessions.pop(number, None)
        return self._sessions.pop(person.id, (0, None))[1]

    def _check(self, answer: Answer) -> None:
        evidence = self.study.settings.response.evidence
        given = {"choice": answer.choice, "pointer": answer.dwell_ms, "rating": answer.rating}
        if {kind for kind, value in given.items() if value is not None} != set(evidence) - {"gaze"}:
            raise ChromindError(f"This study's answers are of {' and '.join(evidence)}.")
        # A busy browser can stamp a click later than the frame that follows it.
        lasted_ms = max(answer.phase("screen").duration_ms, answer.response_ms or 0)
        if sum(answer.dwell_ms or ()) > lasted_ms + _ROUNDING_MS:
            raise ChromindError("The dwell times add up to more than the screen lasted.")

    def _gaze(self, shown: Step, answer: Answer) -> tuple[Any, Json]:
        phase, view = answer.phase("screen"), answer.view
        span = max(phase.duration_ms, 1)
        window = self.equipment.window(phase.onset_ms, phase.onset_ms + span, view)
        samples = window.samples.time_ms, window.samples.x_px, window.samples.y_px
        dwell, settings = None, self.study.settings
        if window.scorable:
            # The ring knows the study's millimetres, not those at which it was drawn.
            screen = screen_of(view, settings.display.distance_cm / view.distance_cm / view.scale)
            ring = self.study.ring(shown.run)
            dwell = ring.dwell_ms(samples, screen, 0, span, settings.response.fixations)
        return dwell, {"gaze": plain_data(np.round(samples, 1)), "gaze_lost": dwell is None}

    def _svgs(self, designs: Iterable[Design]) -> list[str]:
        genotypes = self.study.space.encode(designs).tolist()
        with self._computing:
            return [self._drawing(*genotype) for genotype in genotypes]

    def _draw(self, *alleles: int) -> str:
        return self.study.space.svg(*self.study.space.decode(np.array([alleles])))

    def _warm_up(self) -> tuple[Design, ...]:
        """Load and compile now what the first participant would wait for. Give a first screen."""
        session = Session(self.study, 0)
        step = session.ask()
        assert step
        session.tell(*SimulatedParticipant(self.study, 0).respond(step))
        session.ask()
        return step.trial.designs
