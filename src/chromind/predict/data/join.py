"""Joining tables to the ratings by their keys, with an account of every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from chromind.errors import ChromindError, abridged, blaming
from chromind.features import family_of
from chromind.io.keys import ambiguous_picture, as_typed, match_keys, picture_key
from chromind.predict.data import names
from chromind.tables import numbers_in, refuse_unlike_rows


@dataclass(frozen=True)
class Source:
    """A table, and for each rating the row of it that belongs there (-1 for none)."""

    name: str
    table: pd.DataFrame
    rows: np.ndarray
    keys: tuple[str, ...] = ()

    def cells(self, column: str) -> pd.Series:
        """A column with a cell for each rating."""
        return self.table[column].reindex(self.rows).reset_index(drop=True)

    def numbers(self, column: str) -> np.ndarray:
        """The table's whole column as floats, or an error that names the table and the cell."""
        with blaming(self.name):
            return numbers_in(self.table, column)

    def take(self, ratings: np.ndarray) -> "Source":
        """The same table, for only these ratings."""
        return replace(self, rows=self.rows[ratings])


@dataclass(frozen=True)
class Omission:
    """Rows of a table that the model never saw."""

    table: str
    rows: int
    reason: str
    examples: tuple[str, ...]

    def __str__(self) -> str:
        rows = f"{self.rows:,} row{'s' * (self.rows != 1)}"
        return f"{self.table}: left out {rows} {self.reason} ({'; '.join(self.examples)})."


def omission(name: str, table: pd.DataFrame, reason: str, keys: Sequence[str] = ()) -> Omission:
    """The account of these rows, with the first few keys, or else row numbers, as examples."""
    if keys:
        distinct = table[list(keys)].drop_duplicates().head(6).itertuples(index=False)
        examples = [", ".join(map(str, row)) for row in distinct]
    else:
        examples = [f"data row {row + 1}" for row in table.index[:6]]
    return Omission(name, len(table), reason, (*examples[:5], *["..."] * (len(examples) > 5)))


def join(
    ratings: Source,
    tables: Mapping[str, pd.DataFrame],
    target: str,
    on: Sequence[str],
    pool: Sequence[str],
) -> tuple[list[Source], list[Omission], list[str]]:
    """The joined tables, the rows that found no match, and remarks."""
    sources, omissions, remarks = [ratings], [], []
    pending = dict(tables)
    while pending:
        # A table may link to the ratings only through another, so the best connected goes first.
        links = {name: _links(sources, table, target, on) for name, table in pending.items()}
        name = max(links, key=lambda name: len(links[name]))
        table, link = pending.pop(name), links[name]
        if not link:
            raise ChromindError(
                f"{name} shares no key column with {ratings.name}. Give the columns that identify "
                "a row the same name in both, such as file or participant."
            )
        # A row that names no picture or person belongs to none, not to another such row.
        named = [column for column in link if names.key_kind(column) in ("picture", "participant")]
        if (blank := table[named].isna().any(axis=1)).any() and not blank.all():
            omissions.append(omission(name, table[blank], f"with no {' or '.join(named)}"))
            table = table[~blank].reset_index(drop=True)
        if table.duplicated(list(link)).any():
            remarks.append(f"{name} has several rows for one {' and '.join(link)}: averaged.")
            with blaming(name):
                table = _averaged(table, list(link), pool)
        with blaming(f"{ratings.name} and {name}"):
            source = Source(name, table, _matching_rows(link, table), tuple(link))
        found = source.rows >= 0
        if not found.any():
            raise _no_match(source, link, ratings.name)
        if not found.all():
            lost = omission(ratings.name, pd.DataFrame(link)[~found], "", source.keys)
            omissions.append(replace(lost, reason=f"with no match in {name}"))
        sources = [each.take(found) for each in (*sources, source)]
    for source in sources[1:]:
        spare = source.table.drop(index=np.unique(source.rows))
        if len(spare):
            omissions.append(omission(source.name, spare, "with no rating to match", source.keys))
    return sources, omissions, remarks


def _links(
    sources: Sequence[Source], table: pd.DataFrame, target: str, on: Sequence[str]
) -> dict[str, pd.Series]:
    """Each key column of `table`, with the value that each rating asks of it."""
    joined = {names.words(c): (s, c) for s in reversed(sources) for c in s.table.columns}
    shared = {c: joined[names.words(c)] for c in table.columns if names.words(c) in joined}
    if on:
        wanted = {names.words(name) for name in on}
        return {c: s.cells(name) for c, (s, name) in shared.items() if names.words(c) in wanted}
    others = [column for column in table.columns if not family_of(column) and column != target]
    keys = {column: shared[column] for column in others if column in shared}
    keys = {column: place for column, place in keys.items() if names.key_kind(column)}
    for kind in {"picture", "participant"} - set(map(names.key_kind, keys)):
        column = next((c for c in others if names.key_kind(c) == kind), None)
        place = find_key(sources, kind)
        if column and place:  # the same thing under two names, such as file and image
            keys[column] = place
    if not keys or table.duplicated(list(keys)).any():
        keys |= {c: shared[c] for c in others if c in shared and _could_be_key(table[c])}
    if not keys and not find_key(sources, "picture"):
        keys = _pictures_under_another_name(sources[0], table)
    return {c: keys[c][0].cells(keys[c][1]) for c in others if c in keys}


def _pictures_under_another_name(
    ratings: Source, table: pd.DataFrame
) -> dict[str, tuple[Source, str]]:
    """The one column of text, such as Bild, most of whose cells name this table's pictures."""
    found = [
        {own: (ratings, name)}
        for own in table
        if names.key_kind(own) == "picture"
        for name, cells in ratings.table.select_dtypes(exclude="number").items()
        if np.mean(match_keys(cells.unique(), table[own].unique(), picture_key) >= 0) > 0.5
    ]
    return found[0] if len(found) == 1 else {}


def find_key(sources: Sequence[Source], kind: str) -> tuple[Source, str] | None:
    """The likeliest column of this kind, and the source that has it."""
    return next(iter(keys_of_kind(sources, kind)), None)


def keys_of_kind(sources: Sequence[Source], kind: str) -> list[tuple[Source, str]]:
    """The columns of this kind, those that joined a table first: `item` may be a question."""
    places = [(s, column) for s in sources for column in s.table if names.key_kind(column) == kind]
    return sorted(places, key=lambda place: place[1] not in place[0].keys)


def _could_be_key(cells: pd.Series) -> bool:
    tests = (names.is_bookkeeping, names.is_judgment, names.is_timing, names.is_signal)
    return not is_float_dtype(cells) and not any(test(str(cells.name)) for test in tests)


def _averaged(table: pd.DataFrame, keys: list[str], pool: Sequence[str]) -> pd.DataFrame:
    """A row a key: the mean of numbers, and the text on which its rows agree."""
    groups = table.groupby(keys, dropna=False, sort=False)
    numeric = [c for c in table.columns if c not in keys and is_numeric_dtype(table[c])]
    known = [c for c in table if family_of(c) or names.key_kind(c) == "context"]
    refuse_unlike_rows(table, keys, known=known, pool=pool)
    for column in numeric:  # a mean would hide a missing-value code
        if not (names.key_kind(column) or names.is_timing(column) or names.is_bookkeeping(column)):
            numbers_in(table, column)
    texts = [c for c in table.columns if c not in keys and c not in numeric]
    agreed = groups[texts].first().where(groups[texts].nunique() == 1) if texts else None
    return pd.concat([groups[numeric].mean(), agreed], axis=1).reset_index().__finalize__(table)


def _matching_rows(link: Mapping[str, pd.Series], table: pd.DataFrame) -> np.ndarray:
    asked, offered = [], []
    for column, cells in link.items():
        own_codes, own = pd.factorize(table[column], use_na_sentinel=False)
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        places = match_keys(list(values), list(own), names.key_rule(column))
        if names.key_kind(column) == "picture" and (places < 0).any():
            _refuse_ambiguous(values[places < 0], own)
            _refuse_ambiguous(own.delete(places[places >= 0]), values)
        asked.append(places[codes])
        offered.append(own_codes)
    return pd.MultiIndex.from_arrays(offered).get_indexer(pd.MultiIndex.from_arrays(asked))


def _refuse_ambiguous(unmatched: pd.Index, others: pd.Index) -> None:
    if found := ambiguous_picture(list(unmatched.dropna()), list(others.dropna())):
        name, fits = found
        raise ChromindError(
            f"{as_typed(name)} could be any of {abridged(fits)}. Write each picture's folder and "
            "extension in both tables, or measure only the pictures that were rated."
        )


def _no_match(source: Source, link: Mapping[str, pd.Series], ratings: str) -> ChromindError:
    asked = abridged((as_typed(cells.iloc[0]) for cells in link.values()), 9)
    offered = abridged((as_typed(source.table[column].iloc[0]) for column in link), 9)
    return ChromindError(
        f"No row of {source.name} matches {ratings} on {', '.join(link)}: it has {offered!r} "
        f"where the ratings have {asked!r}. Correct the keys, or choose others with `on=`."
    )
