"""Finding what a person names: a survey language or speaker, a naming table, or a prior."""

from collections.abc import Callable, Sequence
from typing import Any, Unpack

import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.naming.languages.common import Grid
from chromind.naming.languages.survey import Survey, load_survey
from chromind.naming.languages.tables import (
    read_naming_table,
    read_vocabularies,
    refuse_table_options,
)
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.priors import NAMED_PRIORS, prior_name, under_prior
from chromind.naming.stimuli.columns import needs_chip_numbers
from chromind.naming.stimuli.sets import Stimuli
from chromind.options import Names
from chromind.tables import TableOptions, TableSource, read_table


def _survey_address(source: str) -> list[str] | None:
    """The language and speaker, as far as they are given, in `wcs:LANGUAGE:SPEAKER`."""
    head, *parts = (part.strip() for part in source.split(":"))
    return parts if head.casefold() == "wcs" else None


def find_examples(
    source: str, data: PathLike | None = None, **reading: Unpack[TableOptions]
) -> tuple[TableSource, Survey | None]:
    """A person's answers, from a file or `wcs:LANGUAGE:SPEAKER`, and the survey if needed."""
    address = _survey_address(source)
    if address is None:
        numbered = needs_chip_numbers(read_naming_table(source, **reading))
        return source, load_survey(data) if numbered or data is not None else None
    if len(address) != 2 or not address[1].isdecimal():
        raise ChromindError(f"Cannot read {source!r}. Name a speaker like wcs:Culina:1.")
    survey = load_survey(data)
    return survey.speaker(address[0], int(address[1])), survey


def find_vocabularies(
    source: str,
    data: PathLike | None = None,
    *,
    survey: bool = True,
    grid: Grid = None,
    notify: Callable[[str], None] = lambda message: None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> tuple[Sequence[Vocabulary], Survey | None]:
    """The vocabularies of `wcs`, `wcs:LANGUAGE`, `wcs:LANGUAGE:SPEAKER` or a naming table.

    The second result is the survey, if `survey` asks for it. Where a table can do without it and
    it cannot be downloaded, that is None and `notify` is told why.
    """
    address = _survey_address(source)
    found: Survey | None
    vocabularies: tuple[Vocabulary, ...]
    if address is not None and len(address) < 2:
        refuse_table_options(pool=pool, **reading)
        found = load_survey(data)
        vocabularies = (found.language(address[0]),) if address else found.languages
    else:
        table, found = find_examples(source, data, **reading)
        vocabularies = tuple(read_vocabularies(table, found, grid=grid, pool=pool, **reading))
    if survey and found is None:
        try:
            found = load_survey()
        except ChromindError as error:
            notify(
                f"{error}\nThe scores are the same without it, but there is no nearest language."
            )
    return vocabularies, found if survey else None


def gather_vocabularies(
    sources: Sequence[str],
    data: PathLike | None = None,
    *,
    grid: Grid = None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> tuple[list[Vocabulary], Survey | None]:
    """The vocabularies of several sources, and the survey if `data` names it.

    The options for reading apply to the sources that are tables, if there are any.
    """
    if not sources:
        raise ChromindError("Give the naming tables to compare, or survey languages as wcs:NAME.")
    has_table = any(_survey_address(source) is None for source in sources)
    gathered: list[Vocabulary] = []
    for source in sources:
        passed_over = has_table and _survey_address(source) is not None
        options: Any = {} if passed_over else {"pool": pool, **reading}
        gathered += find_vocabularies(source, data, survey=False, grid=grid, **options)[0]
    return gathered, load_survey(data) if data else None


def find_prior(stimuli: Stimuli, prior: str | None, data: PathLike | None = None) -> Stimuli:
    """The stimuli under a prior, with the survey loaded if a table goes by its chip numbers."""
    is_table = prior and prior_name(stimuli, prior) not in NAMED_PRIORS
    numbered = is_table and stimuli.layout == "grid" and needs_chip_numbers(read_table(str(prior)))
    return under_prior(stimuli, prior, load_survey(data) if numbered else None)


def name_colors(colors: Sequence[str], vocabularies: Sequence[Vocabulary]) -> pd.DataFrame:
    """`Vocabulary.name` in each vocabulary, led by a column `language`."""
    if not colors:
        raise ChromindError("Give at least one colour to name, such as teal or '#d9412b'.")
    named = [vocabulary.name(colors) for vocabulary in vocabularies]
    languages = [vocabulary.language for vocabulary in vocabularies]
    return (
        pd.concat(named, keys=languages, names=["language"]).reset_index(0).reset_index(drop=True)
    )
