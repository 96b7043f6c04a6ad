"""A study is a folder with a `study.toml`. This reads it, for every template."""

from importlib import resources
from pathlib import Path
from typing import Any

from pydantic import model_validator

from chromind.compositions import draw_examples
from chromind.errors import ChromindError, blaming, unknown
from chromind.io.files import PathLike, write_text
from chromind.io.keys import column_key
from chromind.io.outputs import refuse_overwriting
from chromind.io.settings import Section, read_settings, texts_in
from chromind.options import checked
from chromind.study.naming import template as naming
from chromind.study.naming.settings import NamingSettings
from chromind.study.naming.study import NamingStudy
from chromind.study.rating import template as rating
from chromind.study.rating.settings import RatingSettings
from chromind.study.rating.study import RatingStudy
from chromind.study.search import template as search
from chromind.study.search.settings import StudySettings
from chromind.study.search.study import Study
from chromind.study.settings import current_settings
from chromind.study.storage.store import STORE_FILE

STUDY_FILE, SCREENS_FILE, SIMULATED_FOLDER = "study.toml", "screens.csv", "simulated"

AnySettings = StudySettings | RatingSettings | NamingSettings
AnyStudy = Study | RatingStudy | NamingStudy
StudySource = PathLike | AnyStudy


TEMPLATES = {
    "kandinsky": search.TEMPLATE,
    "design": search.TEMPLATE,
    "rating": rating.TEMPLATE,
    "naming": naming.TEMPLATE,
}


class _Header(Section):
    """Just the key that says how the rest of the file is to be read."""

    template: str = "design"

    @model_validator(mode="before")
    @classmethod
    def _alone(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in current_settings(given).items() if column_key(k) == "template"}


def _template_name(typed: str) -> str:
    if column_key(typed) not in TEMPLATES:
        raise unknown("template", typed, TEMPLATES)
    return column_key(typed)


@checked
def init_study(folder: PathLike, template: str = "design") -> Path:
    """Write a commented study file that runs as it is.

    Parameters
    ----------
    folder
        Where the study will live.
    template
        `kandinsky`, `design`, `rating` or `naming`. A rating study also gets example pictures.

    Returns
    -------
    Path
        The new `study.toml`.

    Examples
    --------
    >>> init_study("shapes", "kandinsky").as_posix()
    'shapes/study.toml'
    """
    name, path = _template_name(template), Path(folder) / STUDY_FILE
    if path.exists():
        raise ChromindError(f"{path} already exists. Edit it, or choose another folder.")
    for seed, (examples, count) in enumerate(TEMPLATES[name].examples):
        if not (path.parent / examples).exists():
            draw_examples(path.parent / examples, count, seed)
    source = resources.files("chromind.study") / "templates"
    names = (name, "questions", "serving")
    parts = [(source / f"{part}.toml").read_text(encoding="utf-8") for part in names]
    write_text(path, "".join(parts))
    return path


def study_folder(source: StudySource) -> Path:
    """The folder of a study, which may also be named by its file."""
    if isinstance(source, AnyStudy):
        return source.folder
    return Path(source).parent if Path(source).is_file() else Path(source)


def study_file(source: PathLike) -> Path:
    """The file of a study, which may also be named by its folder."""
    return Path(source) if Path(source).is_file() else Path(source) / STUDY_FILE


@checked
def open_study(source: StudySource) -> AnyStudy:
    """Read and check a study of any template.

    Parameters
    ----------
    source
        The study's folder or file. A study that is already open is returned as it is.

    Returns
    -------
    Study, RatingStudy or NamingStudy
        Whichever the file's `template` asks for.
    """
    if isinstance(source, AnyStudy):
        return source
    path = study_file(source)
    if not path.exists():
        raise ChromindError(f"{source} has no {STUDY_FILE}. Make one with: chromind study init")
    typed = read_settings(path, _Header).template
    with blaming(path):
        template = TEMPLATES[_template_name(typed)]
    return template.checked_study(path, read_settings(path, template.settings))


@checked
def load_study(source: StudySource) -> Study:
    """Read and check a study that searches for favourites: `kandinsky` or `design`.

    Parameters
    ----------
    source
        The study's folder or file. A study that is already open is returned as it is.

    Returns
    -------
    Study
        Its settings and designs.

    Examples
    --------
    >>> len(load_study(init_study("pairs", "kandinsky")).runs)
    18
    """
    study = open_study(source)
    if not isinstance(study, Study):
        raise ChromindError(
            f"{study.folder} is a {study.settings.template} study, and this needs a kandinsky or "
            "design study. Try it yourself with: chromind study serve"
        )
    return study


def stored_settings(stored: dict[str, Any]) -> AnySettings:
    """The settings that were stored with a study's data."""
    return TEMPLATES[current_settings(stored)["template"]].settings.model_validate(stored)


@checked
def check_outputs(study: PathLike, *outputs: PathLike | None) -> None:
    """Refuse to write over a study's data, or over a file that its `study.toml` names.

    Parameters
    ----------
    study
        The study's folder or file.
    *outputs
        The files that are about to be written.
    """
    folder = study_folder(study)
    named = texts_in(study_file(study))
    refuse_overwriting((folder / text for text in named), *outputs)
    kept = {(folder / name).resolve() for name in (SCREENS_FILE, STUDY_FILE, STORE_FILE)}
    for path in outputs:
        if path and Path(path).resolve() in kept:
            raise ChromindError(f"{path} is for the study's own data. Write to another file.")
