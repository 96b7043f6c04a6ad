"""Simulated participants, whose gaze goes through the same code as a person's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from chromind import gaze
from chromind.evolve import Observer, TastePrior, raw_gaze, simulated_observer
from chromind.evolve.shapes import KANDINSKY_PAIRS
from chromind.study.search.session import Session, Step
from chromind.study.search.study import Study

_PX_PER_MM = 4


class SimulatedParticipant:
    """Answers a study's screens as its `[simulation]` settings say."""

    def __init__(self, study: Study, rng: np.random.Generator | int) -> None:
        self.study, rng = study, np.random.default_rng(rng)
        self.seed = int(rng.integers(2**63))
        settings, display = study.settings.simulation, study.settings.display
        # The paper found no liking for any rotation, so these observers have none.
        space = replace(study.space, merge=_upright) if study.of_shapes else study.space
        self.observer: Observer = simulated_observer(
            space,
            taste=settings.taste,
            gaze_beta=settings.gaze_beta,
            choice_beta=settings.choice_beta,
            planted=_planted(study),
            rng=rng,
        )
        self._rings = {run: study.ring(run) for run in study.runs}
        side_mm = 3 * max(np.abs(r.centers_mm).max() + r.area_mm for r in self._rings.values())
        side_px = side_mm * _PX_PER_MM
        self._screen = gaze.Screen(side_px, side_px, side_mm, side_mm, 10 * display.distance_cm)
        self._centers_px = self._rings[study.runs[0]].areas(self._screen).centers_px

    def respond(self, step: Step) -> tuple[np.ndarray | None, int | None]:
        """The dwell times and the choice, as `Session.tell` takes them."""
        settings, designs = self.study.settings, step.trial.designs
        named = [step.run.target and design["shape"] == step.run.target for design in designs]
        bonus = settings.simulation.target_bonus * np.array(named, dtype=bool)
        choice = None
        if "choice" in settings.response.evidence:
            # Told which shape to pick, people pick it; only their glances stray.
            choice = self.observer.choose(designs, 10 * bonus)
        if settings.response.dwell is None:
            return None, choice
        duration = settings.timing.screen_ms
        looks = self.observer.look(designs, duration, bonus)
        if settings.response.dwell == "pointer":
            return looks.dwell_ms(len(designs)), choice
        screen, rng = self._screen, self.observer.rng
        samples = raw_gaze(looks, self._centers_px, duration, screen.size_px(1), rng=rng)
        ring = self._rings[step.run]
        return ring.dwell_ms(samples, screen, 0, duration, settings.response.fixations), choice

    def take_part(self, prior: TastePrior | None = None) -> list[dict[str, Any]]:
        """Go through the whole study, and give the records."""
        session, records = Session(self.study, self.seed, prior=prior), []
        while step := session.ask():
            records.append(session.tell(*self.respond(step), shown=step))
        return records


def _upright(genotypes: np.ndarray) -> None:
    genotypes[:, 2] = 0


def _planted(study: Study) -> Callable[[np.ndarray], np.ndarray]:
    """The liking that all share: for Kandinsky's pairs, or the first value of the first gene."""
    strength, first = study.settings.simulation.shared_sd, study.space.genes[0]
    if not study.of_shapes:
        return lambda genotypes: strength * (first.bands[0][genotypes[:, 0]] == 0)
    color = study.space.gene("color")
    own_color = np.array([color.allele(KANDINSKY_PAIRS[str(shape)]) for shape in first.values])
    return lambda genotypes: strength * (genotypes[:, 1] == own_color[genotypes[:, 0]])
