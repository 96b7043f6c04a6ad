"""Ratings as people export them, turned into a row for each rating."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import as_typed, column_key, match_keys, picture_key
from chromind.options import Names, as_list, checked
from chromind.tables import names
from chromind.tables.cells import retyped
from chromind.tables.columns import column_among, column_if_any, find_column
from chromind.tables.selection import Where, conditions
from chromind.tables.summaries import is_statistic

_FILE = re.compile(r"[^\s\"'<>=\[\],]+\.(?:jpe?g|png|gif|bmp|tiff?|webp|avif|heic|jp2|ppm)", re.I)
_RATER = re.compile(
    r"(?:p|pp|s|r|vp|id|sub|subj|subject|participant|person|rater|observer|judge|user)?_?\d+"
)


@checked
def long_table(table: pd.DataFrame, columns: Names, name: str, value: str) -> pd.DataFrame:
    """Stack the columns of a wide table into one, with their headings in another.

    Parameters
    ----------
    table
        A table with a column for each condition, picture or rater.
    columns
        The columns to stack. A `*` stands for any letters, as in `"Q1_*"`.
    name, value
        What to call the new columns of headings and of values.

    Returns
    -------
    pandas.DataFrame
        A row for each stacked cell, with the table's other columns.

    Examples
    --------
    >>> wide = pd.DataFrame({"person": ["a"], "red": [3], "blue": [5]})
    >>> long_table(wide, ["red", "blue"], "hue", "rating").to_dict("list")
    {'person': ['a', 'a'], 'hue': ['red', 'blue'], 'rating': [3, 5]}
    """
    stacked: list[str] = []
    for pattern in as_list(columns):
        if pattern in table:
            stacked.append(pattern)
        else:
            found = [column for column in table if "*" in str(pattern) and _fits(column, pattern)]
            stacked += found or [find_column(table.columns, pattern)]
    stacked = list(dict.fromkeys(stacked))
    rest = table.drop(columns=stacked)
    if taken := column_among(rest, map(column_key, (name, value))):
        raise ChromindError(f"The wide table already has a column {taken!r}. Rename it.")
    long = rest.iloc[np.repeat(np.arange(len(table)), len(stacked))].reset_index(drop=True)
    long[name] = np.tile(np.array(stacked, object), len(table))
    long[value] = pd.Series(table[stacked].to_numpy().ravel()).infer_objects()
    return long


def _fits(column: object, pattern: str) -> bool:
    return fnmatchcase(column_key(column), column_key(pattern))


@checked
def long_ratings(
    table: pd.DataFrame,
    pictures: Iterable[object] = (),
    value: str = "rating",
    *,
    wide: Names | None = None,
    where: Where = None,
) -> pd.DataFrame:
    """Give exported ratings a row each. A table in no known layout comes back as it is.

    The layouts are a column for each picture, a column for each rater (`p1`, `rater_2`), and the
    exports of Qualtrics, jsPsych and Gorilla.

    Parameters
    ----------
    table
        As `read_table` gives it.
    pictures
        The names of the pictures. Without them, only names of picture files are recognised.
    value
        The name for the column of ratings, if the table has none of that name.
    wide
        The columns that hold ratings, where their headings do not show it. They are raters if
        the table has a column of pictures, and otherwise pictures.
    where
        The conditions that will choose rows afterwards. They are not applied, but previews of a
        Qualtrics survey are refused unless they say what becomes of them.

    Returns
    -------
    pandas.DataFrame
        The ratings in `value`. A wide table gains the columns `file` and `participant`, and
        `question` if the headings ask several things about a picture.

    Examples
    --------
    >>> wide = pd.DataFrame({"participant": ["p1"], "a.jpg": [3], "b.jpg": [5]})
    >>> long_ratings(wide).to_dict("list")
    {'participant': ['p1', 'p1'], 'file': ['a.jpg', 'b.jpg'], 'rating': [3, 5]}
    """
    known = list(dict.fromkeys(map(as_typed, pictures)))
    _refuse_previews(table, where)
    table = _with_participant(table)
    if _is_trial_log(table):
        return _rated_trials(table, known, value)
    if column_if_any(table, value) is not None and not wide:
        return table
    if (shown := _picture_column(table, known)) is None:
        return _by_picture(table, known, value, wide)
    if not any(map(names.is_person, table.columns)) or wide:
        raters = as_list(wide) or [name for name in table if _RATER.fullmatch(column_key(name))]
        if len(raters) > 1 or wide:
            if not wide:
                _refuse_other_raters(table.drop(columns=shown), raters)
            long = long_table(table.rename(columns={shown: "file"}), raters, "participant", value)
            return long.dropna(subset=value, ignore_index=True)
    questions = [name for name in table if re.fullmatch(r"q(id)?\d+(_\d+)*", column_key(name))]
    if len(questions) == 1 and value == "rating":  # any other name was typed, and must be there
        return table.rename(columns={questions[0]: value})
    return table


def _refuse_other_raters(table: pd.DataFrame, raters: list[str]) -> None:
    """A column called Anna among p1, p2 and p3 may be a rater, or something about the pictures."""
    numbers = table.select_dtypes("number")
    rated = numbers[numbers.columns.intersection(raters)]
    low, high, spread = rated.min().min(), rated.max().max(), rated.std().median()
    others = [
        name
        for name, cells in numbers.drop(columns=rated.columns).items()
        if not (is_statistic(name) or names.is_counter(name) or names.is_picture(name))
        if low - spread < cells.min() and cells.max() < high + spread and cells.std() > spread / 2
    ]
    if others:
        raise ChromindError(
            f"The columns {abridged(raters, 3)} are raters, and {abridged(others)} may be too. "
            "Name all the raters' columns with `wide=`, in which * stands for any letters."
        )


def _refuse_previews(table: pd.DataFrame, where: Where) -> None:
    """Qualtrics exports the researcher's own tries among the answers."""
    if channel := column_among(table, ["distributionchannel"]):
        kinds = [
            kind
            for kind in ("preview", "test")
            if not any(condition.decides(channel, kind) for condition in conditions(where))
        ]
        tries = table[channel].isin(kinds)
        if tries.any() and not tries.all():
            condition = f"{channel}!={','.join(table[channel][tries].unique())}"
            raise ChromindError(
                f"{tries.sum()} of the rows are previews or tests of the survey. "
                f"Leave them out with `where={condition!r}`."
            )


def _with_participant(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the platform's own name for a participant changed to ours."""
    if column_among(table, ("participant", "participant_id", "subject", "subject_id")):
        return table
    column = column_among(table, ("participant_private_id", "participant_public_id", "responseid"))
    return table.rename(columns={column: "participant"}) if column else table


def _picture_column(table: pd.DataFrame, known: Sequence[str]) -> str | None:
    """The column that names the most pictures."""
    counts = {
        name: sum(picture is not None for picture in _pictures_in(cells.dropna().unique(), known))
        for name, cells in table.items()
        if names.is_picture(name) or pd.api.types.is_string_dtype(cells.dropna())
        if not names.is_person(name) and not names.is_outcome(name)
    }
    best = max(counts, key=lambda name: (counts[name], names.is_picture(name)), default=None)
    return str(best) if best is not None and counts[best] > 1 else None


def _pictures_in(texts: Iterable[object], known: Sequence[str]) -> list[str | None]:
    """The picture that each text names: by itself, in HTML, or as the only file in a sentence."""
    typed = [as_typed(text) for text in texts]
    found: list[str | None] = []
    for text, place in zip(typed, match_keys(typed, known, picture_key), strict=True):
        files = re.findall(r"src=[\"']([^\"'?]+)", text) or _FILE.findall(text)
        found.append(text if place >= 0 else unquote(files[0]) if len(set(files)) == 1 else None)
    return found


def _by_picture(
    table: pd.DataFrame, known: Sequence[str], value: str, wide: Names | None
) -> pd.DataFrame:
    """Stack the columns that are headed by pictures."""
    headings = {name: (name, "") for name in table} if wide else _picture_headings(table, known)
    if len(headings) < 2:
        return table
    if not any(map(names.is_person, table.columns.difference(() if wide else list(headings)))):
        table = table.assign(participant=np.arange(len(table)) + 1)
    long = long_table(table, wide or list(headings), "file", value)
    questions = {name: question for name, (_, question) in headings.items()}
    if len(set(questions.values())) > 1 and len({p for p, _ in headings.values()}) < len(headings):
        long["question"] = long["file"].map(questions)
    long["file"] = long["file"].map({name: picture for name, (picture, _) in headings.items()})
    return long.dropna(subset=value, ignore_index=True)


def _picture_headings(table: pd.DataFrame, known: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each column about one picture, that picture and the rest of its heading."""
    stems = {column_key(re.sub(r"^.*[/\\]|\.\w{3,4}$", "", name)): name for name in known}
    stems = {stem: name for stem, name in stems.items() if not stem.isdecimal()}
    exact = match_keys(list(table.columns), known, picture_key) >= 0
    labels = table.attrs.get("labels", {})  # the questions' wording, from Qualtrics or SPSS
    found = {}
    for name, is_known in zip(table.columns, exact, strict=True):
        if is_known:
            found[name] = (name, "")
        elif parts := _parted(str(name), stems) or _parted(labels.get(name, ""), stems):
            found[name] = parts
    return found


def _parted(heading: str, stems: dict[str, str]) -> tuple[str, str] | None:
    """The picture in a heading such as `liking_img01` or `How nice? - a.jpg`, and the rest."""
    words = column_key(re.sub(r"[^\w\s.-]", " ", heading)).split("_")
    for size in range(min(len(words), 8), 0, -1):
        for start in range(len(words) - size + 1):
            if picture := stems.get("_".join(words[start : start + size])):
                rest = " ".join(words[:start] + words[start + size :])
                return picture, re.sub(r"\b(jpe?g|png)\b", "", rest).strip()
    file = _FILE.search(heading)
    return (file[0], heading.replace(file[0], "").strip(" _-")) if file else None


def _is_trial_log(table: pd.DataFrame) -> bool:
    """Whether it comes from jsPsych or Gorilla, which log every screen of an experiment."""
    columns = set(map(column_key, table.columns))
    from_jspsych = {"trial_type", "stimulus"} <= columns
    from_gorilla = bool({"zone_type", "response_type"} & columns) and "trial_number" in columns
    return (from_jspsych or from_gorilla) and bool({"response", "button_pressed"} & columns)


def _rated_trials(table: pd.DataFrame, known: Sequence[str], value: str) -> pd.DataFrame:
    """The rows in which a picture was shown and answered, without the log's own columns."""
    if column_if_any(table, value) is None and value == "rating":
        table = table.rename(columns={column_among(table, ("response", "button_pressed")): value})
    answer, shown = column_if_any(table, value), _picture_column(table, known)
    if answer is None or shown is None:
        return table
    distinct = table[shown].dropna().unique()
    files = table[shown].map(dict(zip(distinct, _pictures_in(distinct, known), strict=True)))
    keep = files.notna() & table[answer].notna() & ~table[answer].isin(["null", "undefined"])
    if kind := column_among(table, ("response_type", "zone_type")):
        keep &= table[kind].str.contains("response", case=False, na=False)
    if not keep.any():
        raise ChromindError(
            f"No row has both a picture ({abridged(files.dropna().unique(), 3)}) and a {answer}. "
            "Record the picture's name in the trial that asks for the rating."
        )
    rated = table.drop(columns=shown).assign(file=files)[keep].reset_index(drop=True)
    if not pd.api.types.is_numeric_dtype(rated[answer]):  # jsPsych's surveys give {"Q0":3}
        single = r"""^\{["'][^"']*["']: ?["']?([-\d.]+)["']?\}$"""
        rated[answer] = rated[answer].astype("str").str.replace(single, r"\1", regex=True)
    return retyped(rated.dropna(axis="columns", how="all"), ["file"])
