"""A user's table of who called which colour what."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from chromind.color import parse_color, srgb_to_lab
from chromind.errors import ChromindError, blaming
from chromind.io.keys import key_codes, level_key
from chromind.naming.languages.pooling import refuse_mixed_answers
from chromind.naming.languages.survey import NO_ANSWER, Survey
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.stimuli.columns import (
    CHIP_COLUMNS,
    COLOR_COLUMNS,
    COORDINATE_COLUMNS,
    WEIGHT_COLUMNS,
    chip_indices,
    colors_in,
    distinct_colors,
    filled_numbers,
    pairs_table,
    source_name,
    weights_in,
)
from chromind.naming.stimuli.sets import GRID_LABELS, Stimuli, stimuli_from_lab, survey_chips
from chromind.options import Names, as_list
from chromind.tables import (
    TableOptions,
    TableSource,
    column_among,
    find_column,
    numbers_in,
    read_table,
)
from chromind.tables.missing import parsed_codes

Answers = TableSource | Mapping[Any, str] | Iterable[tuple[Any, str]]

_TERM_COLUMNS = (
    *("term", "word", "color_term", "colour_term", "color_name", "colour_name"),
    *("response", "answer", "label", "category"),
    "name",  # last, since it may well be the speaker's
)
_WHOLE_GRID = 0.9  # with this share of the survey's chips named, the gaps are filled from nearby
_MAX_TERMS = 5000
_NO_ANSWER_CODES = ("-9", "-99", "-999", "-9999", "99", "999", "9999")
# Columns that describe the colour or count the answer. A `name` is often the speaker's.
_KNOWN = [*CHIP_COLUMNS, *COLOR_COLUMNS, *COORDINATE_COLUMNS, *WEIGHT_COLUMNS, "name"]


@dataclass(frozen=True, eq=False)
class LabelledColors:
    """How often one language used each term for each stimulus. Some stimuli may have none."""

    language: str
    stimuli: Stimuli
    terms: tuple[str, ...]
    counts: np.ndarray
    simulated: bool = False

    def vocabulary(self) -> Vocabulary:
        """The chance of each term for each stimulus."""
        return Vocabulary.from_counts(
            self.language, self.stimuli, self.terms, self.counts, self.simulated
        )


def read_vocabularies(
    source: Answers,
    survey: Survey | None = None,
    *,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> list[Vocabulary]:
    """A vocabulary for each language in a naming table.

    The table has a row for each answer: `term`, and the colour as `chip` (a place on the survey's
    grid such as F17 or, given the `survey`, its chip number), `hex`, `L`, `a`, `b` or `r`, `g`,
    `b`. It may have `language`, `weight` (or `count`) and `prior`. A blank term, `*` or `?` is no
    answer. Letter case makes no difference to a term or a language.

    Parameters
    ----------
    source
        A file or a frame; or a list of (colour, term) pairs, or a mapping from colour to term.
    survey
        Needed if chips are given by the survey's numbers.
    pool
        Columns whose rows are to count as one vocabulary although they differ, such as two tasks.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    list of Vocabulary
        In the order in which the languages first appear.

    Examples
    --------
    >>> [vocabulary] = read_vocabularies([("red", "aka"), ("blue", "ao")])
    >>> vocabulary.name("tomato")["term"].tolist()
    ['aka']
    """
    return [labelled.vocabulary() for labelled in read_labelled(source, survey, pool, **reading)]


def refuse_table_options(**options: object) -> None:
    """Refuse options for reading a table where there is no table to read."""
    for name, value in options.items():
        if as_list(value):
            raise ChromindError(f"`{name}=` does not apply here, since no naming table is read.")


def read_naming_table(source: Answers, **reading: Unpack[TableOptions]) -> pd.DataFrame:
    """A naming table as it is written. A term such as NA or 1 stays text."""
    table = pairs_table(source, ["hex", "term"])
    if table is not source and isinstance(table, pd.DataFrame):
        if not all(map(np.isscalar, table["term"].dropna())):
            raise ChromindError("Give each colour one term, as in {'#ff0000': 'red'}.")
        colors = srgb_to_lab([parse_color(color) for color in table.pop("hex")])
        table[["L", "a", "b"]] = colors
    text = (*_TERM_COLUMNS, *CHIP_COLUMNS, *COLOR_COLUMNS, "language")
    return read_table(table, text=text, **reading)


def read_labelled(
    source: Answers, survey: Survey | None, pool: Names, **reading: Unpack[TableOptions]
) -> list[LabelledColors]:
    """The counts behind `read_vocabularies`."""
    table = read_naming_table(source, **reading)
    with blaming(source_name(source)):
        term = column_among(table, _TERM_COLUMNS)
        if term is None:
            raise ChromindError(f"there is no column of terms ({', '.join(_TERM_COLUMNS)}).")
        table[term] = _answers(table[term], reading)
        pooled = [find_column(table.columns, name) for name in as_list(pool)]
        return list(_languages(table, term, Path(source_name(source)).stem, survey, pooled))


def _answers(cells: pd.Series, reading: TableOptions) -> pd.Series:
    """The terms as text, empty where a declared code or the survey's marks say there is none."""
    terms = cells.fillna("").astype(str).str.strip().str.normalize("NFC")
    keys = terms.astype("category").map(level_key)
    missing = [code for column, code in parsed_codes(reading.get("missing")) if column == "*"]
    real = [code for _, code in parsed_codes(reading.get("not_missing"))]
    # Terms may be numbered, and then a run of them can reach 99.
    suspect = keys.isin(_NO_ANSWER_CODES) & ~keys.isin(missing + real)
    if suspect.any() and not keys.isin(["98", "998"]).any():
        code = keys[suspect].iloc[0]
        raise ChromindError(
            f"data row {suspect.argmax() + 1} has the term {code}. If that means no answer, give "
            f"`missing={code}`. If it is real, give `not_missing={code}`."
        )
    return terms.mask(keys.isin(missing) | terms.isin(NO_ANSWER), "")


def _languages(
    table: pd.DataFrame, term: str, name: str, survey: Survey | None, pool: list[str]
) -> Iterator[LabelledColors]:
    chips, lab = _places(table, survey)
    prior, origin = (column_among(table, [column]) for column in ("prior", "origin"))
    language = column_among(table, ["language"])
    if language and table[language].isna().any():
        raise ChromindError(
            f"the language is empty in data row {table[language].isna().argmax() + 1}."
        )
    if weight := column_among(table.drop(columns=prior or []), WEIGHT_COLUMNS):
        numbers_in(table, weight)  # refuses a missing-value code among the counts
    answers = pd.DataFrame(
        {
            "language": table[language].astype(str).to_numpy() if language else name,
            "term": table[term].to_numpy(),
            "weight": weights_in(table.drop(columns=prior or [])),
            "prior": filled_numbers(table, [prior])[:, 0] if prior else 1.0,
            "simulated": (table[origin] == "simulated").to_numpy() if origin else False,
        }
    )
    answers = answers[(answers["term"] != "") & (answers["weight"] > 0)]
    if answers.empty:
        raise ChromindError("no row has a term.")
    for _, rows in answers.groupby(key_codes(answers["language"]), sort=False):
        label = rows["language"].iloc[0]
        if chips is not None and len(set(chips[rows.index])) >= _WHOLE_GRID * len(GRID_LABELS):
            stimuli, places = survey_chips(), chips[rows.index]
        else:
            places, distinct = distinct_colors(lab[rows.index])
            stimuli = stimuli_from_lab(f"colours of {label}", distinct)
        codes = pd.factorize(key_codes(rows["term"]))[0]
        refuse_mixed_answers(table.iloc[rows.index], places, codes, [*_KNOWN, term], pool)
        weights = np.full(len(stimuli), rows["prior"].mean())
        weights[places] = rows["prior"]
        terms, counts = _counts(rows, places, codes, len(stimuli))
        simulated = bool(rows["simulated"].any())
        yield LabelledColors(label, replace(stimuli, weights=weights), terms, counts, simulated)


def _places(table: pd.DataFrame, survey: Survey | None) -> tuple[np.ndarray | None, np.ndarray]:
    """Each row's index on the survey's grid, if they all have one, and its CIELAB colour."""
    lab, column, grid = colors_in(table), column_among(table, CHIP_COLUMNS), survey_chips()
    if column is None and lab is None:
        raise ChromindError("found no colours. Give a column chip or hex, or L, a, b or r, g, b.")
    numbers = survey.chip_numbers if survey else None
    chips = chip_indices(table[column], GRID_LABELS, numbers) if column else np.array([-1])
    if lab is None:
        if chips[row := chips.argmin()] < 0:
            raise ChromindError(
                f"data row {row + 1} has the chip {table[column].iloc[row]!r}. "
                "Write a place on the survey's grid like F17 or, with the survey, a number to 330."
            )
        return chips, grid.lab[chips]
    # Other palettes label their chips too, so the colours decide; hex codes only come close.
    if chips.min() >= 0 and np.abs(lab - grid.lab[chips]).mean() < 3:
        return chips, lab
    chips = grid.nearest(lab)
    return (chips if np.abs(lab - grid.lab[chips]).max() < 1 else None), lab


def _counts(
    rows: pd.DataFrame, places: np.ndarray, codes: np.ndarray, size: int
) -> tuple[tuple[str, ...], np.ndarray]:
    if (terms := codes.max() + 1) > _MAX_TERMS:
        raise ChromindError(f"a language has {terms:,} terms; the limit is {_MAX_TERMS:,}.")
    counts = np.bincount(places * terms + codes, rows["weight"], size * terms)
    return tuple(rows["term"].groupby(codes).first()), counts.reshape(size, -1)
