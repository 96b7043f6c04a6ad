"""A search for favourites: its runs, and the designs that each may show."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from chromind import evolve
from chromind.errors import ChromindError, blaming
from chromind.evolve import Space, TastePrior
from chromind.evolve.earlier import rated_evidence, searched_evidence
from chromind.evolve.prior import Evidence, pooled_prior
from chromind.io.files import decode_text, file_digest
from chromind.io.pictures import find_pictures
from chromind.io.settings import first_mistake
from chromind.study.search.ring import Ring
from chromind.study.search.screens import read_screens, trials_of
from chromind.study.search.settings import StudySettings
from chromind.tables import column_among, read_table

# A model of one person holds a matrix over the different designs that they saw.
_MOST_DESIGNS_SEEN = 2400


@dataclass(frozen=True)
class Run:
    """One search from its random start. Only studies of shapes have a condition and a target."""

    condition: str | None = None
    target: str | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """A study's settings and the designs that they describe. Get one from `load_study`."""

    folder: Path
    settings: StudySettings

    @property
    def of_shapes(self) -> bool:
        return self.settings.design.space == "shapes"

    @property
    def runs(self) -> list[Run]:
        """The different runs. Each participant does each `search.repeats` times."""
        design = self.settings.design
        if not self.of_shapes:
            return [Run()]
        return [Run(name, target) for name in design.conditions for target in design.targets]

    @cached_property
    def space(self) -> Space:
        """A space that holds every design of every run, and can draw it."""
        design = self.settings.design
        if design.space == "pictures":
            features = self.folder / design.features if design.features else None
            return evolve.picture_space(self.folder / design.folder, features=features)
        if design.space == "palettes":
            return evolve.palette_space(design.palettes)
        if design.space == "svg":
            genes = [gene.to_gene() for gene in design.genes]
            rules = {gene.name: gene.only_if for gene in design.genes}
            return evolve.template_space(self._template(), genes, rules)
        if design.space == "rectangles":
            return evolve.rectangle_space()
        return evolve.shape_space() if self.of_shapes else evolve.composition_space()

    @cached_property
    def earlier(self) -> list[Evidence]:
        """What the people in the file `search.prior` liked: ratings, or a table of screens."""
        search = self.settings.search
        if not search.prior:
            return []
        table = read_table(self.folder / search.prior)
        if not column_among(table, ["role"]):
            return rated_evidence(self.space, table, where=search.prior_where)
        screens = read_screens(self, self.folder / search.prior, where=search.prior_where)
        people = screens[screens["role"] == "shown"].groupby("participant")
        return [searched_evidence(self.space, [*trials_of(self, own)]) for _, own in people]

    @cached_property
    def prior(self) -> TastePrior | None:
        """What the first participant's search starts from."""
        return pooled_prior(self.space, self.earlier) if self.settings.search.prior else None

    def with_settings(self, **sections: Mapping[str, Any]) -> "Study":
        """A variant to try out, as in `study.with_settings(search={"screens": 10})`."""
        given = self.settings.model_dump()
        for name, keys in sections.items():
            if not isinstance(keys, Mapping) or not isinstance(given.get(name, {}), dict):
                raise ChromindError(f"`{name}=` must name a section, and hold a dict of its keys.")
        changed = {name: given.get(name, {}) | dict(keys) for name, keys in sections.items()}
        try:
            return Study(self.folder, StudySettings.model_validate(given | changed))
        except ValidationError as error:
            raise ChromindError(first_mistake(error)) from error

    def space_of(self, run: Run) -> Space:
        """The designs that a run may show."""
        return evolve.shape_space(run.condition, run.target) if self.of_shapes else self.space

    def favorites_among(self, target: str | None) -> Space:
        """The designs among which a favourite is named: for a shape, its colours."""
        seven = any(name[0] in "BD" for name in self.settings.design.conditions)
        return self.space_of(Run("B1" if seven else "A1", target))

    def ring(self, run: Run) -> Ring:
        """Where a run's designs stand."""
        turned = run.condition is not None and run.condition[0] in "CD"
        count = self.settings.search.per_screen
        return Ring(self.settings.display, count, self.of_shapes, turned)

    def instruction(self, run: Run) -> str:
        """What to tell the participant before a run. It is plain text."""
        return self.settings.instruction.replace("{target}", run.target or "design")

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that changes what the data mean, and not with the title."""
        parts = {"instruction", "design", "search", "response", "timing", "display"}
        # Defaults are left out, so that a setting added later does not disown older data.
        settings = self.settings.model_dump(include=parts, exclude_defaults=True)
        design = self.settings.design
        content = [self._template()] if design.file else []
        content += map(str, self.space.genes[0].values) if design.folder else []
        content += map(file_digest, _tables(self).values())
        return hashlib.sha256(json.dumps([settings, content], sort_keys=True).encode()).hexdigest()

    def _template(self) -> str:
        path = self.folder / self.settings.design.file
        if not path.is_file():
            raise ChromindError(f"there is no file {path}.")
        return decode_text(path.read_bytes(), path)


def checked_study(path: Path, settings: StudySettings) -> Study:
    """The study of the file at `path`, unless its designs cannot be drawn or modelled."""
    study, search = Study(path.parent, settings), settings.search
    with blaming(f"{path}: design"):
        seen = min(study.space.size, search.repeats * search.screens * search.per_screen)
    with blaming(f"{path}: search.prior"):
        try:
            _ = study.prior
        except ChromindError as error:
            raise ChromindError(
                re.sub("`where=([^`]*)`", r"prior_where = \1", str(error))
            ) from error
    with blaming(path):
        for run in study.runs:
            study.ring(run)
    if seen > _MOST_DESIGNS_SEEN:
        raise ChromindError(
            f"{path}: a person could see {seen:,} different designs, and the limit is "
            f"{_MOST_DESIGNS_SEEN:,}. Lower search.screens or search.repeats."
        )
    return study


def design_files(study: Study) -> dict[str, Path]:
    """The user's files that the designs are made of, by name."""
    given = study.settings.design
    if given.folder:
        return find_pictures(study.folder / given.folder, only_readable=True) | _tables(study)
    return ({given.file: study.folder / given.file} if given.file else {}) | _tables(study)


def _tables(study: Study) -> dict[str, Path]:
    names = study.settings.design.features, study.settings.search.prior
    return {name: study.folder / name for name in names if name}
