"""Learning a prior from earlier people's ratings or searches."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.evolve.genes import Gene
from chromind.evolve.prior import Evidence, TastePrior, pooled_prior, rating_evidence
from chromind.evolve.search import MAX_PER_SCREEN, Search, Trial
from chromind.evolve.space import Space
from chromind.evolve.taste import TasteModel
from chromind.io.keys import key_codes, level_key, match_keys, participant_key, picture_key
from chromind.options import Names, as_list, checked
from chromind.tables import (
    TableOptions,
    TableSource,
    find_column,
    is_table,
    long_ratings,
    names,
    numbers_in,
    read_table,
    refuse_unlike_rows,
    without_practice,
)
from chromind.tables.columns import column_if_any
from chromind.tables.read import whole_tables

Searched = Search | Sequence[Trial] | Sequence[Mapping[str, Any]]
Earlier = TastePrior | TableSource | Iterable[Searched]

MAX_RATED = 5000  # different designs, by one person


@checked
def learn_prior(
    space: Space,
    earlier: Earlier,
    *,
    value: str = "rating",
    pool: Names | None = None,
    **reading: Unpack[TableOptions],
) -> TastePrior:
    """Learn what earlier people liked, and how their tastes differ.

    Each person's ratings are standardised, so it does not matter how they used the scale.

    Parameters
    ----------
    space
        The designs to search among. Ratings of pictures that it lacks are left out.
    earlier
        A table of ratings, with a column for the person and one for each gene; `file` will do
        for `picture`. Or a list with one search, or one search's `record()`, for each person.
    value
        The column of ratings. Higher means better liked.
    pool
        Columns, such as `task`, whose different rows may be averaged.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as for `read_table`.

    Returns
    -------
    TastePrior
        For `BayesianSearch(space, prior=...)`. Learn it once to start many searches.

    Examples
    --------
    >>> from chromind.evolve import Gene, Space
    >>> space = Space([Gene("fill", ["red", "blue", "gold"])], str)
    >>> ratings = {"person": list("aaabbb"), "fill": ["red", "blue", "gold"] * 2}
    >>> prior = learn_prior(space, ratings | {"rating": [2, 7, 3, 1, 5, 4]})
    >>> int(prior.utility([{"fill": "red"}, {"fill": "blue"}, {"fill": "gold"}]).argmax())
    1
    """
    if isinstance(earlier, TastePrior):
        if _values(earlier.space) != _values(space):
            raise ChromindError("This prior is about other designs. Learn it again for this space.")
        return earlier
    if is_table(earlier):
        people = rated_evidence(space, earlier, value, pool, **reading)
    else:
        people = [searched_evidence(space, search) for search in as_list(earlier)]
    return pooled_prior(space, people)


def _values(space: Space) -> list[tuple[str, tuple[Any, ...]]]:
    return [(gene.name, gene.values) for gene in space.genes]


def searched_evidence(space: Space, search: Searched) -> Evidence:
    """From one person's screens, whichever search chose them."""
    trials = search.trials if isinstance(search, Search) else search
    if not isinstance(trials, Sequence) or not all(isinstance(t, Trial | Mapping) for t in trials):
        raise ChromindError("`prior=` takes a table of ratings, or a list of searches or records.")
    model = TasteModel(space, MAX_PER_SCREEN)
    for entry in trials:
        trial = entry if isinstance(entry, Trial) else Trial.from_record(entry)
        model.update(space.encode(trial.designs), trial.dwell_ms, trial.choice)
    return model.evidence()


def rated_evidence(
    space: Space,
    source: TableSource,
    value: str = "rating",
    pool: Names | None = None,
    **reading: Unpack[TableOptions],
) -> list[Evidence]:
    """From each person in a table who did not give every design the same rating."""
    [table] = whole_tables([source], reading)
    reading["sheet"] = None
    if space.names == ["picture"]:
        table = long_ratings(table, space.genes[0].values, value, where=reading.get("where"))
    table = read_table(table, **reading)
    columns = [_column_of(gene, table) for gene in space.genes]
    used = [*columns, *as_list(pool)]
    table, _ = without_practice(table, where=reading.get("where"), used=used)
    person = next(filter(names.is_person, table.columns), None)
    value = find_column(table.columns, value)
    if person is None and table.duplicated(columns).any():
        raise ChromindError(
            "Some designs are rated more than once, but no column says by whom. Call the column "
            f"of people participant. There are {abridged(table.columns, 12)}."
        )
    refuse_unlike_rows(table, [*as_list(person), *columns], known=value, pool=pool)
    genotypes = np.transpose(
        [_alleles(gene, table[column]) for gene, column in zip(space.genes, columns, strict=True)]
    )
    ratings = numbers_in(table, value)
    kept = np.isfinite(ratings) & (genotypes >= 0).all(axis=1)
    people = key_codes(table[person], participant_key) if person else np.zeros(len(table), int)
    keys = [people[kept], *space.phenotypes(genotypes[kept]).T]
    found = []
    for _, own in pd.Series(ratings[kept]).groupby(keys).mean().groupby(level=0):
        if len(own) > MAX_RATED:
            raise ChromindError(f"A person rated {len(own):,} designs; the limit is {MAX_RATED:,}.")
        if own.nunique() > 1:
            found.append(rating_evidence(space, np.array([*own.index])[:, 1:], own.to_numpy()))
    return found


def _column_of(gene: Gene, table: pd.DataFrame) -> str:
    others = filter(names.is_picture, table.columns if gene.name == "picture" else ())
    return column_if_any(table, gene.name) or find_column(table.columns, next(others, gene.name))


def _alleles(gene: Gene, cells: pd.Series) -> np.ndarray:
    """Each cell's allele, or -1 for a picture that the space lacks."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    if gene.name != "picture":
        matches = zip(match_keys(distinct, gene.values, level_key), distinct, strict=True)
        return np.array([found if found >= 0 else gene.allele(v) for found, v in matches])[codes]
    found = match_keys(distinct, gene.values, picture_key)
    if (found >= 0).sum() < 2:
        raise ChromindError(
            f"The rated pictures ({abridged(distinct)}) are not those of the search "
            f"({abridged(gene.values)})."
        )
    return found[codes]
