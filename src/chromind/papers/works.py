"""The five works that Chromind implements."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Work:
    authors: str
    title: str


WORKS = {
    "lin2024": Work(
        "Lin et al. (2024)",
        "Exploring the influence of object, subject, and context on aesthetic evaluation through "
        "computational aesthetics and neuroaesthetics",
    ),
    "holmes2013": Work(
        "Holmes and Zanker (2013)",
        "Investigating preferences for color-shape combinations with gaze driven optimization "
        "method based on evolutionary algorithms",
    ),
    "komarova2007": Work(
        "Komarova, Jameson and Narens (2007)",
        "Evolutionary models of color categorization based on discrimination (the slides)",
    ),
    "belpaeme2001": Work("Belpaeme (2001)", "Simulating the formation of color categories"),
    "emotapal": Work("Ashkinaze’s EmotaPal", "A palette of words and colors"),
}
