"""The World Color Survey: how 2,616 speakers of 110 languages named 330 chips.

Cook, Kay and Regier keep the archive, and ask that published work cite it.
"""

import csv
import io
import re
import unicodedata
import zipfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.display import Displayed
from chromind.io.downloads import Download, fetch
from chromind.io.files import PathLike
from chromind.naming.information import capacity_prior
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.stimuli.sets import GRID_LABELS, Stimuli

ARCHIVE = Download(
    "WCS-Data-20110316.zip",
    "https://linguistics.berkeley.edu/wcs/data/20041016/WCS-Data-20110316.zip",
    "6708e7edf8ee7fa65977b545bc8cb28b0918e8ab235d21527f140e4d95aae19a",
)
CHIP_COLORS = Download(
    "cnum-vhcm-lab-new.txt",
    "https://linguistics.berkeley.edu/wcs/data/cnum-maps/cnum-vhcm-lab-new.txt",
    "82864ac378e051b6daa85e396f8e6f6d187c56d815938914b580e046dd95e3dc",
)
NO_ANSWER = ("*", "?")

_TABLES = ("term.txt", "lang.txt", "dict.txt")
_MAX_TABLE_BYTES = 2**28


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Displayed):
    """The survey's answers.

    Attributes
    ----------
    chips
        The chips in the order of the grid, with the archive's CIELAB values and equal weights.
    chip_numbers
        The archive's number for each.
    names
        Each language's name, by its number.
    answers
        `language` and `speaker` numbers, `chip` (an index of `chips`) and `term`, a short code.
    spellings
        The word behind each language number and code.
    """

    chips: Stimuli
    chip_numbers: np.ndarray
    names: dict[int, str]
    answers: pd.DataFrame
    spellings: dict[tuple[int, str], str]

    @cached_property
    def languages(self) -> tuple[Vocabulary, ...]:
        """Every language, pooled over its speakers."""
        groups = self.answers.groupby("language")
        return tuple(self._vocabulary(self.names[number], rows) for number, rows in groups)

    @cached_property
    def needs(self) -> Stimuli:
        """The chips, weighted by the mean of the languages' capacity-achieving priors."""
        priors = [capacity_prior(language.probabilities) for language in self.languages]
        return replace(self.chips, weights=np.mean(priors, axis=0))

    def language(self, language: str | int) -> Vocabulary:
        """One language, by its name (accents and case aside) or its number."""
        rows = self._answers_of(language)
        return self._vocabulary(self.names[rows["language"].iloc[0]], rows)

    def speaker(self, language: str | int, speaker: int) -> pd.DataFrame:
        """What one speaker said, as a naming table: `language`, `chip`, `L`, `a`, `b`, `term`."""
        rows = self._answers_of(language)
        if not (rows["speaker"] == speaker).any():
            raise unknown(f"{language} speaker", speaker, map(str, rows["speaker"].unique()))
        rows = rows[rows["speaker"] == speaker]
        chips, (codes, terms) = rows["chip"].to_numpy(), self._spelt(rows)
        return pd.DataFrame(
            {
                "language": f"{self.names[rows['language'].iloc[0]]} speaker {speaker}",
                "chip": np.array(GRID_LABELS)[chips],
                **dict(zip("Lab", self.chips.lab[chips].T, strict=True)),
                "term": np.array(terms)[codes],
            }
        )

    def _answers_of(self, language: str | int) -> pd.DataFrame:
        for number, name in self.names.items():
            if _plain(str(language)) in (str(number), _plain(name)):
                return self.answers[self.answers["language"] == number]
        raise unknown("survey language", language, self.names.values())

    def _spelt(self, rows: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """An index for each answer, and the words that they point to."""
        number = rows["language"].iloc[0]
        indices, codes = pd.factorize(rows["term"])
        words = [self.spellings.get((number, code), code) for code in codes]
        return indices, [
            word if words.count(word) == 1 else f"{word} ({code})"
            for word, code in zip(words, codes, strict=True)
        ]

    def _vocabulary(self, name: str, rows: pd.DataFrame) -> Vocabulary:
        indices, terms = self._spelt(rows)
        answers = pd.DataFrame(
            {"stimulus": rows["chip"], "term": indices, "count": 1, "speaker": rows["speaker"]}
        )
        return replace(Vocabulary.from_answers(name, self.chips, terms, answers), surveyed=True)

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = pd.DataFrame(self.names.items(), columns=["number", "language"])
        return f"{len(self.names)} languages, {len(self.answers):,} answers", table


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", name).casefold())


def load_survey(data: PathLike | None = None) -> Survey:
    """Read the survey from a folder or, by default, from the cache, downloading it once.

    The folder, or one below it, holds cnum-vhcm-lab-new.txt and the archive, zipped or unpacked.

    Parameters
    ----------
    data
        The folder. By default the survey is downloaded.

    Returns
    -------
    Survey
        Every speaker's answers.
    """
    if data is None:
        try:
            archive, colors = fetch(ARCHIVE), fetch(CHIP_COLORS)
        except ChromindError as error:
            raise ChromindError(f"{error}\nOr name a folder with the survey in `data=`.") from error
    else:
        folder = Path(data).parent if Path(data).is_file() else Path(data)
        archive = _find(folder, ARCHIVE.name, "term.txt")
        colors = _find(folder, CHIP_COLORS.name)
    try:
        return _parse(_archive_tables(archive), colors.read_bytes())
    except (ValueError, LookupError, zipfile.BadZipFile) as error:
        raise ChromindError(
            f"{archive} or {colors.name} is not as the World Color Survey publishes it ({error})."
        ) from error


def _find(folder: Path, *names: str) -> Path:
    if not folder.is_dir():
        raise ChromindError(f"{folder}: there is no such folder.")
    for depth in range(3):
        for name in names:
            if found := sorted(folder.glob("*/" * depth + name)):
                return found[0]
    raise ChromindError(f"{folder}: found no {' or '.join(names)} from the World Color Survey.")


def _archive_tables(path: Path) -> dict[str, bytes]:
    if path.suffix != ".zip":
        beside = {name: path.with_name(name) for name in _TABLES}
        return {name: file.read_bytes() for name, file in beside.items() if file.is_file()}
    with zipfile.ZipFile(path) as archive:
        members = {Path(item.filename).name: item for item in archive.infolist()}
        if any(item.file_size > _MAX_TABLE_BYTES for item in members.values()):
            raise ValueError("it is far too large")
        return {name: archive.read(members[name]) for name in _TABLES if name in members}


def _rows(table: bytes) -> list[list[str]]:
    lines = table.decode("utf-8-sig", "replace").splitlines()
    return [line.split("\t") for line in lines if line[:1].isdigit()]


def _parse(tables: dict[str, bytes], colors: bytes) -> Survey:
    by_label = {row[1] + row[2]: row for row in _rows(colors)}
    numbers = np.array([int(by_label[label][0]) for label in GRID_LABELS])
    lab = np.array([by_label[label][6:9] for label in GRID_LABELS], dtype=float)

    answers = pd.read_csv(
        io.BytesIO(tables["term.txt"]),
        sep="\t",
        names=["language", "speaker", "chip", "term"],
        dtype={"language": int, "speaker": int, "chip": int, "term": "category"},
        na_filter=False,  # NA is a colour term in 16 languages
        quoting=csv.QUOTE_NONE,
    )
    answers = answers[~answers["term"].isin([*NO_ANSWER, ""])]
    answers["chip"] = pd.Index(numbers).get_indexer(answers["chip"])
    if answers.empty or answers["chip"].min() < 0:
        raise ValueError("its chips are not numbered from 1 to 330")

    listed = {int(row[0]): _accented(row[1]) for row in _rows(tables.get("lang.txt", b""))}
    names = {n: listed.get(n, f"language {n}") for n in answers["language"].unique().tolist()}
    dictionary = (row for row in _rows(tables.get("dict.txt", b"")) if len(row) > 3)
    spellings = {
        (int(n), code.strip()): word.strip() for n, _, word, code, *_ in dictionary if word
    }
    chips = Stimuli("survey chips", lab, np.ones(len(lab)), GRID_LABELS, "grid")
    return Survey(chips, numbers, names, answers, spellings)


def _accented(name: str) -> str:
    """The archive writes a letter like ñ as its Mac OS Roman byte: {\\x96}."""
    return re.sub(r"\{\\x(\w\w)\}", lambda match: bytes.fromhex(match[1]).decode("mac-roman"), name)
