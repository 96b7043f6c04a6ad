"""What each system tells the tour's front page."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Stop:
    """One system's part of the front page.

    Attributes
    ----------
    origin
        Where its material came from, and what in it is simulated.
    numbers
        Headline results, by label.
    pages
        The files that it wrote, with the text of their links.
    command
        How to do the like with one's own material.
    exhibit
        What the template draws beside the text.
    """

    title: str
    text: str
    origin: str
    numbers: dict[str, str]
    pages: dict[str, str]
    command: str
    exhibit: Any
