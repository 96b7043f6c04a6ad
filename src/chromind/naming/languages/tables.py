"""A user's table of who called which colour what."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from chromind.color import parse_color, srgb_to_lab
from chromind.errors import ChromindError, blaming
from chromind.io.keys import column_key, key_codes, level_key, participant_key
from chromind.naming.languages.common import Grid, on_grid
from chromind.naming.languages.pooling import is_attribute, is_running_number, refuse_mixed_answers
from chromind.naming.languages.survey import NO_ANSWER, Survey
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.stimuli.columns import (
    CHIP_COLUMNS,
    COORDINATE_COLUMNS,
    COUNT_COLUMNS,
    SHARE_COLUMNS,
    WEIGHT_COLUMNS,
    chip_indices,
    colors_in,
    distinct_colors,
    filled_numbers,
    pairs_table,
    source_name,
    weights_in,
)
from chromind.naming.stimuli.sets import (
    GRID_LABELS,
    MAX_STIMULI,
    Stimuli,
    stimuli_from_lab,
    survey_chips,
)
from chromind.options import Names, as_list, checked
from chromind.tables import (
    TableOptions,
    TableSource,
    column_among,
    find_column,
    names,
    numbers_in,
    read_table,
    without_practice,
)
from chromind.tables.colors import COLOR_COLUMNS
from chromind.tables.missing import parsed_codes

Answers = TableSource | Mapping[Any, str] | Iterable[tuple[Any, str]]
Vocabularies = Vocabulary | Iterable[Vocabulary] | Answers

_TERM_COLUMNS = (
    *("term", "word", "color_term", "colour_term", "color_name", "colour_name"),
    *("response", "answer", "label", "category"),
    "name",  # last, since it may well be the speaker's
)
_LANGUAGE_COLUMNS = (
    *(stem + end for stem in ("language", "lang") for end in ("", "_name", "_code", "_id")),
    *("languages", "lnum", "locale", "glottocode"),
)
_WHOLE_GRID = 0.9  # with this share of the survey's chips named, the gaps are filled from nearby
_MAX_CELLS = 20_000_000  # a language's colours times its terms
_NO_ANSWER_CODES = ("-9", "-99", "-999", "-9999", "99", "999", "9999")
_GAPS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "undefined")
# Columns that describe the colour or count the answer. A `name` is often the speaker's.
_KNOWN = [*CHIP_COLUMNS, *COLOR_COLUMNS, *COORDINATE_COLUMNS, *WEIGHT_COLUMNS, "name"]


@checked
def read_vocabularies(
    source: Answers,
    survey: Survey | None = None,
    *,
    grid: Grid = None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> list[Vocabulary]:
    """A vocabulary for each language in a naming table.

    The table has a row for each answer: `term`, and the colour as `chip` (a place on the survey's
    grid such as F17 or, given the `survey`, its chip number), `hex`, `L`, `a`, `b` or `r`, `g`,
    `b`. It may have `language`, `speaker`, `count` (or `weight`) and `prior`. A blank term, `*` or
    `?` is no answer. Letter case makes no difference to a term or a language.

    Parameters
    ----------
    source
        A file or a frame; or a list of (colour, term) pairs, or a mapping from colour to term.
    survey
        Needed if chips are given by the survey's numbers.
    grid
        "wcs" puts each answer on the nearest of the survey's 330 chips.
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
    table = read_naming_table(source, **reading)
    with blaming(source_name(source)):
        pooled = [find_column(table.columns, name) for name in as_list(pool)]
        used = [*pooled, *_TERM_COLUMNS]
        table, _ = without_practice(table, where=reading.get("where"), used=used)
        return list(
            _languages(table, Path(source_name(source)).stem, survey, grid, pooled, reading)
        )


def as_vocabularies(
    source: Vocabularies,
    survey: Survey | None,
    grid: Grid,
    pool: Names,
    **reading: Unpack[TableOptions],
) -> list[Vocabulary]:
    """The vocabularies that were given, or those of a table."""
    is_table = isinstance(source, str | os.PathLike | pd.DataFrame | pd.Series | Mapping)
    given: Any = source if is_table else as_list(source)
    if is_table or not all(isinstance(item, Vocabulary) for item in given):
        return read_vocabularies(given, survey, grid=grid, pool=pool, **reading)
    refuse_table_options(pool=pool, **reading)
    if not given:
        raise ChromindError("There is no vocabulary to score.")
    return [on_grid(each) for each in given] if grid else given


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
    text = (*_TERM_COLUMNS, *CHIP_COLUMNS, *COLOR_COLUMNS, *_LANGUAGE_COLUMNS)
    return read_table(table, text=text, **reading)


def _term_column(table: pd.DataFrame) -> str:
    """Beside `response`, a `colour name` may be the experimenter's, and would score perfectly."""
    found = [column for name in _TERM_COLUMNS if (column := column_among(table, [name]))]
    if not found:
        raise ChromindError(
            f"there is no column of terms ({', '.join(_TERM_COLUMNS)}). A naming table has a row "
            "for each answer, and not a column for each speaker or term."
        )
    rivals = [column for column in found if column_key(column) != "name"]
    if column_key(found[0]) != "term" and len({tuple(key_codes(table[c])) for c in rivals}) > 1:
        raise ChromindError(
            f"the columns {' and '.join(rivals)} could each hold the answers. Call the one that "
            "does term."
        )
    return found[0]


def _terms(
    cells: pd.Series, lab: np.ndarray, reading: TableOptions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's index into the spellings, those, and their codes: -1 where there is no answer."""
    spelt, written = pd.factorize(cells, use_na_sentinel=False)
    terms = pd.Series(written, dtype=object).fillna("").astype(str).str.strip().str.normalize("NFC")
    keys = terms.map(level_key)
    missing = [code for column, code in parsed_codes(reading.get("missing")) if column == "*"]
    real = [code for _, code in parsed_codes(reading.get("not_missing"))]
    # Terms may be numbered, and then a run of them can reach 99.
    suspect = keys.isin(_NO_ANSWER_CODES) & ~keys.isin(["98", "998"]).any()
    # NA is a term among the survey's abbreviations, but among words it is how R writes a gap.
    gaps = terms.isin(_GAPS) & (np.bincount(spelt) > 2)
    if gaps.any() and terms[~gaps].str.isupper().mean() < 0.5:
        suspect |= gaps & (not _is_agreed_on(gaps.to_numpy()[spelt], lab))
    suspect &= ~keys.isin(missing + real)
    if suspect.any():
        code, row = terms[suspect].iloc[0], suspect.to_numpy()[spelt].argmax()
        raise ChromindError(
            f"data row {row + 1} has the term {code}. If that means no answer, give "
            f"`missing={code}`. If it is real, give `not_missing={code}`."
        )
    silent = keys.isin(missing) | terms.isin([*NO_ANSWER, ""])
    return spelt, terms.to_numpy(), pd.factorize(keys.mask(silent))[0]


def _is_agreed_on(given: np.ndarray, lab: np.ndarray) -> bool:
    """Whether an answer is mostly given for colours that it is the usual name of, as a term is."""
    colors = distinct_colors(lab)[0]
    times = np.bincount(colors, given)
    return bool((times > np.bincount(colors) / 2)[colors[given]].mean() > 0.5)


def _counts(
    table: pd.DataFrame, pool: list[str], speakers: np.ndarray, terms: np.ndarray
) -> tuple[str | None, np.ndarray]:
    """The column that says how many gave each row's answer, if there is one, and that number."""
    table = table.drop(columns=[name for name in table if column_key(name) == "prior"] + pool)
    column = column_among(table, [*WEIGHT_COLUMNS, "n"])
    if column is None or (column_key(column) == "n" and is_running_number(table[column])):
        return None, np.ones(len(table))
    if column_key(column) == "weight" and (count := column_among(table, COUNT_COLUMNS)):
        raise ChromindError(
            f"columns {column!r} and {count!r} could each weigh the answers. Pass over one, as in "
            f"`pool={column!r}`."
        )
    numbers_in(table, column)  # refuses a missing-value code among the counts
    counts, key = weights_in(table, column), column_key(column)
    for owner, codes, stem in ("speaker", speakers, "weight"), ("term", terms, "freq"):
        if key.startswith(stem) and is_attribute(counts, codes):
            raise ChromindError(
                f"column {column!r} has one value for each {owner}, so it may not count answers. "
                f"If it does, call it count. If not, give `pool={column!r}`."
            )
    # Whole percentages would pass for a hundred answers.
    return column, counts / max(counts.max(), 1) if key in SHARE_COLUMNS else counts


def _languages(
    table: pd.DataFrame,
    name: str,
    survey: Survey | None,
    grid: Grid,
    pool: list[str],
    reading: TableOptions,
) -> Iterator[Vocabulary]:
    term = _term_column(table)
    chips, lab = _places(table, survey, grid)
    spelt, spellings, codes = _terms(table[term], lab, reading)
    prior, origin = (column_among(table, [column]) for column in ("prior", "origin"))
    language = column_among(table.drop(columns=pool), _LANGUAGE_COLUMNS)
    if language and (empty := table[language].isna()).any():
        raise ChromindError(f"the language is empty in data row {empty.argmax() + 1}.")
    person = next(filter(names.is_person, table), None)
    speakers = key_codes(table[person], participant_key) if person else np.zeros(len(table), int)
    counter, counts = _counts(table, pool, speakers, codes[spelt])
    priors = filled_numbers(table, [prior])[:, 0] if prior else np.ones(len(table))
    simulated = np.zeros(len(table), bool)
    if origin:
        simulated[:] = table[origin].astype(str).str.strip().str.casefold() == "simulated"
    known = [column for column in table if column_key(column) in _KNOWN]
    others = table.drop(columns=[*known, *filter(None, (term, counter, language))])

    answered = np.flatnonzero((codes[spelt] >= 0) & (counts > 0))
    if not len(answered):
        raise ChromindError("no row has a term.")
    languages = key_codes(table[language])[answered] if language else np.zeros(len(answered))
    if chips is not None and not grid:
        grid = "wcs" if len(np.unique(chips[answered])) >= _WHOLE_GRID * len(GRID_LABELS) else None
    whole_grid = survey_chips()
    for _, indices in pd.Series(answered).groupby(languages, sort=False):
        rows = indices.to_numpy()
        label = str(table[language].iloc[rows[0]]) if language else name
        if grid and chips is not None:
            stimuli, places = whole_grid, chips[rows]
        else:
            stimuli, places = _own_colors(label, lab[rows])
        terms = pd.factorize(codes[spelt[rows]])[0]
        words = spellings[pd.Series(spelt[rows]).groupby(terms).first()]
        if len(words) > (most := _MAX_CELLS // len(stimuli)):
            raise ChromindError(f"{label} has {len(words):,} terms; the limit is {most:,}.")
        people = pd.factorize(speakers[rows])[0]
        answers = pd.DataFrame(
            {"stimulus": places, "term": terms, "count": counts[rows], "speaker": people}
        )
        if not all(map(names.is_person, others)):
            refuse_mixed_answers(others.iloc[rows], answers, stimuli, pool)
        if prior:
            weights = np.full(len(stimuli), priors[rows].mean())
            weights[places] = priors[rows]
            stimuli = replace(stimuli, weights=weights)
        yield Vocabulary.from_answers(label, stimuli, words, answers, bool(simulated[rows].any()))


def _own_colors(language: str, lab: np.ndarray) -> tuple[Stimuli, np.ndarray]:
    places, distinct = distinct_colors(lab)
    if not 1 < len(distinct) <= MAX_STIMULI:
        raise ChromindError(
            f"{language} has {len(distinct):,} different colours, and there can be 2 to "
            f"{MAX_STIMULI:,}. Put them on the survey's chips with `grid='wcs'`."
        )
    return stimuli_from_lab(f"colours of {language}", distinct), places


def _places(
    table: pd.DataFrame, survey: Survey | None, snap: Grid
) -> tuple[np.ndarray | None, np.ndarray]:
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
    return (chips if snap or np.abs(lab - grid.lab[chips]).max() < 1 else None), lab
