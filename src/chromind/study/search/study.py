"""A study is a folder with a `study.toml`."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ValidationError, model_validator

from chromind import evolve
from chromind.compositions import draw_examples
from chromind.errors import ChromindError, blaming, unknown
from chromind.evolve import Space
from chromind.io.files import PathLike, decode_text, write_text
from chromind.io.settings import Section, first_mistake, read_settings
from chromind.study.rating.settings import RatingSettings
from chromind.study.rating.study import RatingStudy
from chromind.study.search.ring import Ring
from chromind.study.search.settings import StudySettings
from chromind.study.settings import Lower

STUDY_FILE = "study.toml"
TEMPLATES = ("kandinsky", "design", "rating")

_EXAMPLES = {"pictures": 36, "practice": 10}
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
            return evolve.picture_space(self.folder / design.folder)
        if design.space == "palettes":
            return evolve.palette_space(design.palettes)
        if design.space == "svg":
            genes = [gene.to_gene() for gene in design.genes]
            rules = {gene.name: gene.only_if for gene in design.genes}
            return evolve.template_space(self._template(), genes, rules)
        if design.space == "rectangles":
            return evolve.rectangle_space()
        return evolve.shape_space() if self.of_shapes else evolve.composition_space()

    def with_settings(self, **sections: Mapping[str, Any]) -> "Study":
        """A variant to try out, as in `study.with_settings(search={"screens": 10})`."""
        given = self.settings.model_dump()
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
        return hashlib.sha256(json.dumps([settings, content], sort_keys=True).encode()).hexdigest()

    def _template(self) -> str:
        path = self.folder / self.settings.design.file
        if not path.is_file():
            raise ChromindError(f"there is no file {path}.")
        return decode_text(path.read_bytes(), path)


class _Template(Section):
    """Just the key that says how the rest of the file is to be read."""

    template: Annotated[Literal["kandinsky", "design", "rating"], Lower] = "design"

    @model_validator(mode="before")
    @classmethod
    def _alone(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in given.items() if key.strip().lower() == "template"}


def init_study(folder: PathLike, template: str = "design") -> Path:
    """Write a commented study file that runs as it is, and give its path."""
    if (name := template.lower()) not in TEMPLATES:
        raise unknown("template", template, TEMPLATES)
    path = Path(folder) / STUDY_FILE
    if path.exists():
        raise ChromindError(f"{path} already exists. Edit it, or choose another folder.")
    for seed, (examples, count) in enumerate(_EXAMPLES.items() if name == "rating" else ()):
        if not (Path(folder) / examples).exists():
            draw_examples(Path(folder) / examples, count, seed)
    source = resources.files("chromind.study") / "templates"
    parts = [(source / f"{part}.toml").read_text(encoding="utf-8") for part in (name, "serving")]
    write_text(path, "".join(parts))
    return path


def study_folder(source: PathLike) -> Path:
    """The folder of a study that is named by its folder or by its file."""
    return Path(source).parent if Path(source).is_file() else Path(source)


def open_study(source: PathLike | Study | RatingStudy) -> Study | RatingStudy:
    """Read and check the study in a folder, of any template."""
    if isinstance(source, Study | RatingStudy):
        return source
    path = Path(source) if Path(source).is_file() else Path(source) / STUDY_FILE
    if not path.exists():
        raise ChromindError(f"{source} has no {STUDY_FILE}. Make one with: chromind study init")
    if read_settings(path, _Template).template != "rating":
        return _search_study(path)
    study = RatingStudy(path.parent, read_settings(path, RatingSettings))
    with blaming(path):
        study.sequence(0, 0)
    return study


def load_study(source: PathLike | Study) -> Study:
    """Read and check a study that searches for favourites: `kandinsky` or `design`."""
    study = open_study(source)
    if isinstance(study, RatingStudy):
        raise ChromindError(
            f"{study.folder} is a rating study, and this needs a kandinsky or design study. "
            "Try it yourself with: chromind study serve"
        )
    return study


def _search_study(path: Path) -> Study:
    study = Study(path.parent, read_settings(path, StudySettings))
    search = study.settings.search
    with blaming(f"{path}: design"):
        seen = min(study.space.size, search.repeats * search.screens * search.per_screen)
    with blaming(path):
        for run in study.runs:
            study.ring(run)
    if seen > _MOST_DESIGNS_SEEN:
        raise ChromindError(
            f"{path}: a person could see {seen:,} different designs, and the limit is "
            f"{_MOST_DESIGNS_SEEN:,}. Lower search.screens or search.repeats."
        )
    return study
