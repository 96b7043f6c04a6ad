"""The model-labelled word tables: valence, mixes of rated concepts, and synonyms."""

import csv
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"


@dataclass(frozen=True)
class Entry:
    """A row of a word table. A feeling has no `mix` if people rated `headword` itself."""

    headword: str
    kind: str
    valence: int
    mix: dict[str, float]


def data_rows(name: str) -> list[dict[str, str]]:
    """The rows of one of the tables that ship with the package."""
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


@cache
def entries() -> dict[str, Entry]:
    """Every listed word, synonyms included, with its row."""
    found: dict[str, Entry] = {}
    for kind in ("feeling", "character"):
        for row in data_rows(f"{kind}s.csv"):
            parts = (part.split(":") for part in row.get("mix", "").split())
            mix = {concept: float(weight) for concept, weight in parts}
            entry = Entry(row["word"], kind, int(row["valence"]), mix)
            found |= dict.fromkeys([row["word"], *row["also"].split()], entry)
    return found


def plain_word(word: object) -> str:
    """A word without the differences that people do not mean: case, spacing, control codes."""
    text = unicodedata.normalize("NFKC", str(word)).replace("_", " ").casefold()
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
