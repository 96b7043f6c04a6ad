"""The procedure of `rating` and `naming` studies, and their pictures as participants get them."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from chromind.errors import ChromindError
from chromind.evolve.space import square_svg
from chromind.io.cache import cached_file
from chromind.io.files import file_digest
from chromind.io.pictures import load_picture, on_white
from chromind.parallel import Progress, run_each
from chromind.study.errors import Refused
from chromind.study.rating.sequence import ListStudy, PlannedTrial
from chromind.study.rating.settings import CHECK_POINTS, ScaleSettings
from chromind.study.rating.subsets import Tally
from chromind.study.storage.store import Participant, Store
from chromind.study.template import Outcome, Procedure
from chromind.study.trials.equipment import Equipment
from chromind.study.trials.messages import Answer, Json

_LONGEST_PX = 1600
_LOSSY = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif")


class ListProcedure(Procedure):
    def __init__(
        self, study: ListStudy[Any], store: Store, _: Equipment, progress: Progress
    ) -> None:
        self.study, self.store = study, store
        self.settings, self.groups = study.settings, study.groups
        names = study.stimuli.columns.intersection(["file", "chip", "color", "word"])
        self._stimuli = study.stimuli[names].to_dict("records")
        self._prompts, self._tally = self.settings.prompts, Tally(study, store)
        self._names = set(map(str, range(len(self._stimuli))))
        prepare = partial(_prepared, grayscale=self.settings.grayscale)
        paths = study.pictures.values()
        self._files = list(run_each(prepare, paths, progress=progress, label="Reading pictures"))

    def describe(self) -> Json:
        return {
            "kind": "rating",
            "template": self.settings.template,
            "instruction": self.settings.instruction,
            "prompts": [prompt.describe() for prompt in self._prompts],
            "check_points": CHECK_POINTS if self.settings.trials.checks else 0,
            "longest_word": max((one.get("word", "") for one in self._stimuli), key=len),
            "blocks": self.settings.trials.blocks,
            "practice": self.settings.trials.practice,
        }

    def begin(self, seed: int, group: int) -> Any:
        subset = self.study.per_person < len(self.study.main)
        return self.study.sequence(group, seed, self._tally.seen() if subset else None)

    def step(self, person: Participant, resumed: bool) -> Json:
        sequence = self._sequence(person)
        trial = sequence[person.trials]
        before = sequence[person.trials - 1].block if person.trials else None
        step: Json = {"block": trial.block, "opens_block": trial.block != before}
        step |= {"stimulus": trial.stimulus, "cue": self._cue(trial), "check": trial.check}
        step |= {k: v for k, v in self._stimuli[trial.stimulus].items() if k in ("color", "word")}
        ahead = [t.stimulus for t in sequence[person.trials :] if t.block == trial.block]
        step["left_in_block"] = len(ahead)
        if resumed or step["opens_block"]:
            step["preload"] = ahead if self._files else []
        if before and step["opens_block"]:
            step["rest_s"] = max(self.settings.trials.rest_s - (time.time() - person.saved_s), 0)
        return step

    def answer(self, person: Participant, answer: Answer) -> Outcome:
        if answer.choice is not None or answer.dwell_ms is not None:
            raise ChromindError("This study's answers are ratings or names.")
        answer.phase("picture")
        sequence = self._sequence(person)
        trial = sequence[person.trials]
        asked = len(self._prompts) + bool(trial.check)
        if answer.response_ms is None or 1 + len(answer.more) != asked:
            raise ChromindError("An answer needs a response to each prompt, and its time.")
        record = self._stimuli[trial.stimulus] | {"block": trial.block, "context": self._cue(trial)}
        record |= {"stimulus": trial.stimulus, "repeat": trial.repeat}
        first, *further = self._prompts
        record[first.name] = first.stored(answer.rating)
        for prompt, response in zip(further, answer.more, strict=False):
            record[prompt.name] = prompt.stored(response.rating)
            record[f"{prompt.name}_response_ms"] = round(response.response_ms, 1)
        if trial.check:
            given = ScaleSettings(points=CHECK_POINTS).stored(answer.more[-1].rating)
            record |= {"check_asked": trial.check, "check_given": given}
        return Outcome(record, None, answer.number / len(sequence))

    def on_screen(self, person: Participant) -> list[str]:
        return [str(trial.stimulus) for trial in self._sequence(person)[: person.trials + 1][-8:]]

    def picture(self, name: str) -> tuple[bytes, str]:
        if name not in self._names:
            raise Refused("This study has no such stimulus.", "unknown")
        if not self._files:
            patch = f'<rect width="100" height="100" fill="{self._stimuli[int(name)]["color"]}"/>'
            return square_svg(patch).encode(), "image/svg+xml"
        path = self._files[int(name)]
        return path.read_bytes(), f"image/{path.suffix[1:]}"

    def _sequence(self, person: Participant) -> list[PlannedTrial]:
        return [PlannedTrial(*trial) for trial in self.store.upcoming(person)]

    def _cue(self, trial: PlannedTrial) -> str | None:
        cues = self.settings.cues
        return cues[trial.cue] if cues else None


def _prepared(path: Path, grayscale: bool) -> Path:
    """A copy for browsers: upright, sRGB, not huge, with no name or metadata to give it away."""
    kind = "jpeg" if path.suffix.lower() in _LOSSY else "png"

    def write(copy: Path) -> None:
        picture = on_white(load_picture(path, draft_px=_LONGEST_PX))
        picture.thumbnail((_LONGEST_PX, _LONGEST_PX), Image.Resampling.LANCZOS)
        options: Json = (
            {"quality": 95, "subsampling": 0} if kind == "jpeg" else {"compress_level": 3}
        )
        (picture.convert("L") if grayscale else picture).save(copy, **options)

    return cached_file(f"stimuli-1/{file_digest(path)}{'-gray' * grayscale}.{kind}", write)
