"""Just enough of Princeton's WordNet 3.0: synonyms, and path similarity between feeling words."""

import os
import re
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chromind.errors import ChromindError
from chromind.io.downloads import Download, fetch
from chromind.palette.emotion.vocabulary import entries

ARCHIVE = Download(
    "WNdb-3.0.tar.gz",
    "https://wordnetcode.princeton.edu/3.0/WNdb-3.0.tar.gz",
    "658b1ba191f5f98c2e9bae3e25c186013158f30ef779f191d2a44e5d25046dc8",
)

_FILES = {"a": "adj", "s": "adj", "n": "noun", "v": "verb"}
_NEEDED = [f"{kind}.{part}" for kind in ("index", "data") for part in ("adj", "noun", "verb")]
_FEELING, _STATE, _ATTRIBUTE = 12, 26, 7  # numbers of lexicographer files
_ENDINGS = (("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""), ("s", ""))

Key = tuple[str, int]  # a file, and a place in it


class Synset(NamedTuple):
    """One meaning. A pointer is its symbol, its target, and its own word's number (0 for all)."""

    topic: int
    words: list[str]
    pointers: list[tuple[str, Key, int]]


class WordNet:
    """Reads the database files in place: an index is sorted text, and points into a data file."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    def senses(self, word: str, part: str) -> list[Key]:
        """The meanings of a word as an `adj`, `noun` or `verb`, commonest first."""
        index = self._files[f"index.{part}"]
        start = index.find(f"\n{word.replace(' ', '_')} ".encode(errors="replace"))
        if start < 0 or not word.strip():
            return []
        fields = index[start : index.index(b"\n", start + 1)].split()
        return [(part, int(offset)) for offset in fields[-int(fields[2]) :]]

    def synset(self, key: Key) -> Synset:
        data = self._files[f"data.{key[0]}"]
        fields = data[key[1] : data.index(b"|", key[1])].decode().split()
        end = 4 + 2 * int(fields[3], 16)
        words = [re.sub(r"\(.*", "", word).replace("_", " ").lower() for word in fields[4:end:2]]
        pointers = [
            (symbol, (_FILES[part], int(offset)), int(ends[:2], 16))
            for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            for symbol, offset, part, ends in [fields[at : at + 4]]
            if part in _FILES
        ]
        return Synset(int(fields[1]), words, pointers)

    def synonyms(self, word: str) -> list[str]:
        """Words that share a meaning with `word`, and then those of similar adjectives."""
        own = [self.synset(key) for part in ("adj", "noun") for key in self.senses(word, part)]
        similar = [
            self.synset(key) for each in own for sign, key, _ in each.pointers if sign == "&"
        ]
        return [other for each in own + similar for other in each.words if other != word]

    def noun_sense(self, word: str) -> Key | None:
        """The noun that names what a word describes: happiness for happy.

        Adjectives have no hierarchy, so any two are equally far apart until they become nouns.
        """
        stems = [word[: -len(old)] + new for old, new in _ENDINGS if word.endswith(old)]
        verbs = [key for stem in [word, *stems] for key in self.senses(stem, "verb")]
        adjectives = self.senses(word, "adj")
        heads = [k for key in adjectives for sign, k, _ in self.synset(key).pointers if sign == "&"]
        nouns = self.senses(word, "noun") + self._derived(adjectives, word)
        nouns += self._derived(verbs, *stems, word)
        nouns += self._derived(adjectives) + self._derived(heads[:1])
        nouns += [key for stem in stems for key in self.senses(stem, "noun")]
        if not nouns and word in entries():  # WordNet does not link ashamed to shame
            kin = (other for other, row in entries().items() if row is entries()[word])
            nouns = [key for other in kin for key in self.senses(other, "noun")]
        rank = {_FEELING: 0, _STATE: 1, _ATTRIBUTE: 2}
        return min(nouns, key=lambda key: rank.get(self.synset(key).topic, 3), default=None)

    def _derived(self, keys: Sequence[Key], *words: str) -> list[Key]:
        """The nouns that come from these meanings; if `words` are given, from those alone."""
        return [
            target
            for each in map(self.synset, keys)
            for symbol, target, number in each.pointers
            if symbol in "+=" and target[0] == "noun"
            if not (words and number) or each.words[number - 1] in words
        ]

    def _ancestors(self, key: Key) -> dict[Key, int]:
        steps: dict[Key, int] = {}
        level, depth = [key], 0
        while level:
            steps |= {each: depth for each in level if each not in steps}
            pointers = (pointer for each in level for pointer in self.synset(each).pointers)
            level = [up for symbol, up, _ in pointers if symbol[0] == "@" and up not in steps]
            depth += 1
        return steps

    def path_similarity(self, words: Sequence[str]) -> np.ndarray:
        """For each pair, 1 / (1 + the steps between their nouns); 0 if either is not in WordNet."""
        lines = [self._ancestors(key) if key else {} for key in map(self.noun_sense, words)]
        similarity = np.eye(len(words))
        for row, first in enumerate(lines):
            for column, second in enumerate(lines[:row]):
                steps = min((first[k] + second[k] for k in first.keys() & second), default=np.inf)
                similarity[row, column] = similarity[column, row] = 1 / (1 + steps)
        return similarity


def installed_wordnet() -> WordNet | None:
    """The database in the folder `WNSEARCHDIR`, or where Debian's `wordnet-base` puts it.

    Returns
    -------
    WordNet or None
        None if any of its files is absent, cut short or overwritten with zeros.
    """
    folder = Path(os.environ.get("WNSEARCHDIR") or "/usr/share/wordnet")
    try:
        files = {name: (folder / name).read_bytes() for name in _NEEDED}
    except OSError:
        return None
    is_whole = all(text.endswith(b"\n") and b"\0" not in text for text in files.values())
    return WordNet(files) if is_whole else None


def load_wordnet() -> WordNet:
    """The installed database, or else Princeton's archive (10 MB), downloaded once."""
    if installed := installed_wordnet():
        return installed
    try:
        path = fetch(ARCHIVE)
    except ChromindError as error:
        raise ChromindError(
            f"Training needs WordNet: (re)install wordnet-base, or set WNSEARCHDIR. {error}"
        ) from error
    with tarfile.open(path) as archive:
        streams = ((Path(member.name).name, archive.extractfile(member)) for member in archive)
        files = {name: stream.read() for name, stream in streams if stream}
    return WordNet(files)
