"""The tidy table of screens, the same for people and for simulated observers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.evolve import Gene, Trial
from chromind.io.keys import key_codes, level_key, participant_key
from chromind.options import checked
from chromind.tables import TableOptions, TableSource, numbers_in, read_table

if TYPE_CHECKING:
    from chromind.study.search.session import Record
    from chromind.study.search.study import Study

# Then a column `gene_<name>` for each gene.
COLUMNS = {
    "participant": "Who saw the screen.",
    "simulated": "Whether that was a simulated observer.",
    "run": "The participant's run, from 1.",
    "condition": "A1 to D2, in a study of shapes.",
    "target": "The shape named by the instruction, in a study of shapes.",
    "screen": "The screen of the run, from 1. Lost screens count.",
    "generation": "The genetic algorithm's generation; the Bayesian search has one a screen.",
    "evidence": "gaze, pointer, choice, two joined by +, or none if the screen was lost.",
    "role": "shown: a design on the screen. population: a genotype of the generation it opens.",
    "count": "How many members of the population have this genotype; 1 for a design shown.",
    "position": "From 1 at the top, clockwise.",
    "dwell_ms": "The time that the eyes or the pointer rested on the design.",
    "chosen": "1 for the design chosen and 0 for the others, if there was a choice.",
}
SCREEN_KEY = ["participant", "run", "screen"]

_NUMBERS = ("run", "screen", "generation", "count", "position", "dwell_ms", "chosen")
_WORDS = {
    "role": ("shown", "population"),
    "evidence": ("gaze", "pointer", "choice", "gaze+choice", "pointer+choice", "none"),
    "simulated": ("true", "false", "1", "0"),
}


def screens_table(
    study: Study, records: Mapping[str, Iterable[Record]], *, simulated: bool = False
) -> pd.DataFrame:
    """Put participants' records in one table.

    Parameters
    ----------
    study
        The study that they took part in.
    records
        For each participant's name, the records of their `Session`.
    simulated
        Whether they were simulated observers.

    Returns
    -------
    DataFrame
        A row for each design on each screen, with the `COLUMNS` and one for each gene.
    """
    if not isinstance(records, Mapping):
        raise ChromindError('`records=` takes a dict, as in {"ann": session.records()}.')
    listed = {participant: list(own) for participant, own in records.items()}
    # From the data if there are any, which must outlive the study's pictures.
    names = next((list(own[0]["designs"][0]) for own in listed.values() if own), None)
    names, rows = names or list(study.space.names), []
    for participant, own in listed.items():
        for record in own:
            head = (participant, simulated, *(record[key] for key in list(COLUMNS)[2:8]))
            dwell, choice = record["dwell_ms"], record["choice"]
            for place, design in enumerate(record["designs"]):
                time = np.nan if dwell is None else dwell[place]
                chosen = np.nan if choice is None else float(choice == place)
                rows.append((*head, "shown", 1, place + 1, time, chosen, *map(design.get, names)))
            members = Counter(tuple(map(design.get, names)) for design in record["population"])
            for values, count in members.items():
                rows.append((*head, "population", count, None, np.nan, np.nan, *values))
    table = pd.DataFrame(rows, columns=[*COLUMNS, *(f"gene_{name}" for name in names)])
    mixed = [name for name in table if table[name].dtype == object]  # Parquet needs one type
    return table.astype(dict.fromkeys(mixed, "str") | {"position": "Int64", "chosen": "Int64"})


@checked
def read_screens(
    study: Study, source: TableSource, **reading: Unpack[TableOptions]
) -> pd.DataFrame:
    """A table of screens, checked against its study and put in order.

    Parameters
    ----------
    study
        The study that the screens are from.
    source
        A file or a frame with the `COLUMNS` and one for each gene.
    **reading
        Which rows and sheet to read, as for `read_table`.

    Returns
    -------
    DataFrame
        Each `gene_<name>` holds the gene's allele, and a missing condition or target is "".
    """
    genes = {f"gene_{gene.name}": gene for gene in study.space.genes}
    table = read_table(source, require=[*COLUMNS, *genes], text=["participant", *genes], **reading)
    with blaming("The table of screens" if isinstance(source, pd.DataFrame) else source):
        return _checked(study, table, genes)


def _checked(study: Study, given: pd.DataFrame, genes: Mapping[str, Gene]) -> pd.DataFrame:
    # These are times and counts, in which 99 is an ordinary value.
    table = pd.DataFrame({name: numbers_in(given, name, check_codes=False) for name in _NUMBERS})
    given = given.reset_index(drop=True)
    names = given["participant"].astype("str")
    table["participant"] = names.groupby(key_codes(names, participant_key)).transform("first")
    for name in ("participant", "run", "screen", "generation", "count"):
        if table[name].isna().any():
            raise ChromindError(f"{name} is empty in data row {table[name].isna().argmax() + 1}.")
    table = table.astype(dict.fromkeys(("run", "screen", "generation"), int))
    allowed = _WORDS | {
        "condition": tuple({run.condition or "": 0 for run in study.runs}),
        "target": tuple({run.target or "": 0 for run in study.runs}),
    }
    for name, words in allowed.items():
        table[name] = pd.Series(words).take(_indices(given[name], words)).array
    table["simulated"] = table["simulated"].isin(["true", "1"])
    if table["simulated"].nunique() > 1:
        raise ChromindError("it mixes people with simulated observers. Analyse them apart.")
    table.loc[table["evidence"] == "none", ["dwell_ms", "chosen"]] = np.nan
    for name, gene in genes.items():
        table[name] = _indices(given[name], gene.values)
    table[list(genes)] = study.space.phenotypes(table[list(genes)].to_numpy())
    table = table.join(given.filter(["excluded"]))
    table = table.sort_values([*SCREEN_KEY, "role", "position"], ignore_index=True)
    _check_screens(table[table["role"] == "shown"], study.settings.search.per_screen)
    return table


def _check_screens(shown: pd.DataFrame, per_screen: int) -> None:
    screens = shown.groupby(SCREEN_KEY)
    faults = {
        f"does not have positions 1 to {per_screen}, once each": (
            (screens["role"].transform("size") != per_screen)
            | (shown["position"] != screens.cumcount() + 1)
        ),
        "has a dwell_ms that is negative, or missing for only some designs": (
            (shown["dwell_ms"] < 0) | (screens["dwell_ms"].transform("count") % per_screen > 0)
        ),
        "must have one chosen design, or chosen left empty": (
            shown["chosen"].notna()
            & ((screens["chosen"].transform("sum") != 1) | ~shown["chosen"].isin([0, 1]))
        ),
    }
    for fault, rows in faults.items():
        if rows.any():
            who, run, screen = shown.loc[rows.idxmax(), SCREEN_KEY]
            raise ChromindError(f"screen {screen} of run {run} of {who} {fault}.")
    if not ((shown["dwell_ms"] > 0) | shown["chosen"].notna()).any():
        raise ChromindError("no screen has any dwell or a choice, so there is nothing to analyse.")


def _indices(cells: pd.Series, values: tuple[object, ...]) -> np.ndarray:
    """Where each cell is among `values`, however a spreadsheet has respelt it."""
    exact = {str(value): index for index, value in enumerate(values)}
    loose = {_loosely(value): index for index, value in enumerate(values)}
    codes, spellings = pd.factorize(cells.astype("str").fillna(""))
    found = np.array([exact.get(text, loose.get(_loosely(text), -1)) for text in spellings], int)
    if (found < 0).any():
        raise ChromindError(
            f"{cells.name} has {spellings[found.argmin()]!r}, but this study has only "
            f"{abridged(map(repr, values), 8)}."
        )
    return found[codes]


def _loosely(value: object) -> object:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return level_key(value)


def trials_of(study: Study, shown: pd.DataFrame) -> Iterator[Trial]:
    """The screens that these rows of `read_screens` showed, with their responses."""
    count, space = study.settings.search.per_screen, study.space
    genotypes = shown[[f"gene_{name}" for name in space.names]].to_numpy()
    for alleles, dwell, chosen in zip(
        genotypes.reshape(-1, count, len(space.genes)),
        shown["dwell_ms"].to_numpy().reshape(-1, count),
        shown["chosen"].to_numpy().reshape(-1, count) == 1,
        strict=True,
    ):
        yield Trial(
            space.decode(alleles),
            dwell_ms=None if np.isnan(dwell[0]) else tuple(dwell),
            choice=int(chosen.argmax()) if chosen.any() else None,
        )
