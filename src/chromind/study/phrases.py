"""Chromind's own words to participants, each of which a study can replace."""

import re
import tomllib
from functools import cache
from importlib import resources

from chromind.errors import ChromindError, unknown
from chromind.io.keys import column_key

_PLACEHOLDER = re.compile(r"\{\s*\w+\s*\}")


def phrases_toml() -> str:
    """Every phrase that Chromind itself shows to participants, in English.

    Returns
    -------
    str
        A `[phrases]` table, to be added to a `study.toml` and translated there.

    Examples
    --------
    >>> 'begin = "Begin"' in phrases_toml()
    True
    """
    return (resources.files("chromind.study") / "templates/phrases.toml").read_text("utf-8")


@cache
def english() -> dict[str, str]:
    return tomllib.loads(phrases_toml())["phrases"]


def checked_phrases(given: dict[str, str]) -> dict[str, str]:
    """A study's own phrases by their names. One may leave a placeholder out, but not add one."""
    names, phrases = {column_key(name): name for name in english()}, {}
    for typed, text in given.items():
        if not (name := names.get(column_key(typed))):
            raise unknown("phrase", typed, english())
        if name in phrases:
            raise ChromindError(f"{name} is given twice.")
        if not text.strip():
            raise ChromindError(f"{name} may not be empty.")
        check_placeholders(text, name, *_PLACEHOLDER.findall(english()[name]))
        phrases[name] = text
    return phrases


def check_placeholders(text: str, key: str, *known: str) -> None:
    """Refuse a `{name}` that would reach participants as it is."""
    for found in _PLACEHOLDER.findall(text):
        if found not in known:
            remedy = f"Write {' or '.join(known)}, or remove it." if any(known) else "Remove it."
            raise ChromindError(f"{key}: nothing takes the place of {found}. {remedy}")
