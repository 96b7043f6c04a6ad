"""One participant's way through a study: which screen comes next, and the record of it all."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.evolve import (
    BayesianSearch,
    Favorite,
    GeneticSearch,
    Search,
    TasteModel,
    TastePrior,
    Trial,
)
from chromind.evolve.space import Design, distinct
from chromind.study.search.study import Run, Study

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """A screen and its place in the session. All numbers start at 1.

    Attributes
    ----------
    number, screen
        Its count in the session, and in its run. Lost screens count too.
    evidence
        Once answered: `gaze`, `pointer`, `choice`, two joined by `+`, or `none` if it was lost.
    """

    number: int
    run_number: int
    screen: int
    run: Run
    trial: Trial
    evidence: str = "none"

    def to_record(self) -> dict[str, Any]:
        """As JSON's own types."""
        return self.trial.to_record() | {
            "number": self.number,
            "run": self.run_number,
            "screen": self.screen,
            "condition": self.run.condition,
            "target": self.run.target,
            "evidence": self.evidence,
        }

    @staticmethod
    def from_record(record: Record) -> "Step":
        """The inverse of `to_record`. Other keys are passed over."""
        trial, run = Trial.from_record(record), Run(record["condition"], record["target"])
        return Step(
            record["number"], record["run"], record["screen"], run, trial, record["evidence"]
        )


class Session:
    """The next screen is a function of the study, the `seed` and the `records` so far.

    Give each participant a seed of their own. Restoring replays only the last run, and takes the
    screens from the records. A `prior` takes the place of the study's own.
    """

    def __init__(
        self,
        study: Study,
        seed: int,
        records: Iterable[Record] = (),
        prior: TastePrior | None = None,
    ) -> None:
        self.study, self.seed, self.prior = study, seed, prior or study.prior
        # Each repeat has all the runs, in an order that no library's generator decides.
        self.runs = [
            run
            for repeat in range(study.settings.search.repeats)
            for run in sorted(study.runs, key=lambda r: _hash(seed, repeat, r.condition, r.target))
        ]
        self.steps = [Step.from_record(record) for record in records]
        if [step.number for step in self.steps] != list(range(1, len(self.steps) + 1)):
            raise ChromindError("The records must be one participant's, complete and in order.")
        if any(self.runs[step.run_number - 1 :][:1] != [step.run] for step in self.steps):
            raise ChromindError("These records come from another seed or another study.")
        self._begin(self.steps[-1].run_number if self.steps else 1)
        for step in self.steps:
            if step.run_number == self._run_number:
                self._search.add(step.trial)

    def ask(self) -> Step | None:
        """The screen to show, the same until it is answered, or None when the study is over."""
        if self._search.done:
            if self._run_number == len(self.runs):
                return None
            self._begin(self._run_number + 1)
        run, screen = self.runs[self._run_number - 1], len(self._search.trials) + 1
        return Step(len(self.steps) + 1, self._run_number, screen, run, self._search.ask())

    def tell(
        self,
        dwell_ms: ArrayLike | None = None,
        choice: int | None = None,
        *,
        shown: Step | None = None,
    ) -> dict[str, Any]:
        """Answer the screen from `ask`, and get the record to store.

        With neither dwell nor a choice the screen was lost, and another takes its place. A server
        passes as `shown` the step that it sent out, in case `ask` would now give another.
        """
        step = shown or self.ask()
        if step is None:
            raise ChromindError("This session is over.")
        if step.number != len(self.steps) + 1:
            raise ChromindError(f"Screen {len(self.steps) + 1} is next, not screen {step.number}.")
        response = self.study.settings.response
        sources = [response.dwell or "dwell"] * (dwell_ms is not None)
        sources += ["choice"] * (choice is not None)
        if not set(sources) <= set(response.evidence):
            raise ChromindError(f"This study records only {' and '.join(response.evidence)}.")
        trial = step.trial.answered(dwell_ms, choice)
        if step.run_number != self._run_number:
            self._begin(step.run_number)
        self._search.add(trial)
        self.steps.append(replace(step, trial=trial, evidence="+".join(sources) or "none"))
        return self.steps[-1].to_record()

    def records(self) -> list[dict[str, Any]]:
        """Everything so far, ready for JSON."""
        return [step.to_record() for step in self.steps]

    def favorite(self, target: str | None = None) -> Favorite:
        """The favourite over all runs so far. In a study of shapes, name the target."""
        taste = PooledTaste(self.study, target)
        for step in self.steps:
            if step.run.target == target:
                taste.add(step.trial)
        return taste.model.favorite()

    def _begin(self, run_number: int) -> None:
        self._run_number = run_number
        run, seed = self.runs[run_number - 1], _hash(self.seed, run_number)
        self._search = new_search(self.study, run, seed, self.prior)


def new_search(study: Study, run: Run, seed: int, prior: TastePrior | None = None) -> Search:
    """The search that the study's settings ask for."""
    chosen, space = study.settings.search, study.space_of(run)
    options = {"screens": chosen.screens, "per_screen": chosen.per_screen, "rng": seed}
    if chosen.method == "genetic":
        return GeneticSearch(space, pool_lookalikes=chosen.pool_lookalikes, **options)
    start = _first_screen(study, seed) if chosen.has_prior else ()
    return BayesianSearch(space, stop_at=chosen.stop_at, prior=prior, start=start, **options)


def _first_screen(study: Study, seed: int) -> tuple[Design, ...]:
    """Random designs, against those that the file of earlier people likes best.

    The test of a shared preference rests on these screens, so no participant may shape them.
    """
    count = study.settings.search.per_screen
    others = study.space.survey(count, np.random.default_rng(seed))
    liked = study.prior.leaders[: count // 2] if study.prior else others[:0]
    return study.space.decode(distinct(np.concatenate([liked, others]))[:count])


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(" ".join(map(str, parts)).encode()).digest()[:8])


class PooledTaste:
    """One person's evidence about one target, pooled over runs and conditions.

    It takes no prior, so that a favourite rests on the person's own responses.
    """

    def __init__(self, study: Study, target: str | None) -> None:
        self.target = target
        self.model = TasteModel(study.favorites_among(target), study.settings.search.per_screen)

    def add(self, trial: Trial) -> None:
        designs, kept = trial.designs, list(range(len(trial.designs)))
        if self.target:  # other shapes say nothing of this one's colour
            kept = [place for place in kept if designs[place]["shape"] == self.target]
            designs = tuple({**designs[place], "rotation": 0} for place in kept)
        self.model.update(
            self.model.space.encode(designs),
            None if trial.dwell_ms is None else [trial.dwell_ms[place] for place in kept],
            kept.index(trial.choice) if trial.choice in kept else None,
            np.array(kept),
        )
