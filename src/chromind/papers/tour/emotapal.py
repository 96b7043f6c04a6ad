"""Design palettes for feelings, and read the feelings in one."""

from pathlib import Path

import numpy as np

from chromind import report
from chromind.compositions import Composition
from chromind.palette import check_palette, design_palettes, load_model, read_palette
from chromind.papers.tour.stop import Stop

_BRIEFS = ("calm, trustworthy", "happy, playful", "love", "sad, lonely")


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    designs = {words: design_palettes(words, rng=rng) for words in _BRIEFS}
    checks = [check_palette(palette, _BRIEFS[0]) for palette in designs[_BRIEFS[0]]]
    report.palette_design_report(checks, folder / "design.html")
    Composition("circles", "sea").to_image().save(folder / "sea.png")
    report.palette_report(read_palette(folder / "sea.png"), folder / "reading.html")
    bases = list(load_model().words.values())
    return Stop(
        title="Design palettes for a feeling",
        text="Give words and get palettes, checked for contrast and colour blindness. Or give "
        "colours, or a picture, and read what they bring to mind.",
        origin="The model is fitted to US students’ ratings, collected by Mukherjee, Rogers, "
        "Schloss and colleagues. Other words are model-labelled.",
        numbers={
            "words that people rated": f"{bases.count('rated'):,}",
            "words estimated from those": f"{bases.count('estimated'):,}",
        },
        pages={"design.html": "Palettes for a brief", "reading.html": "What a palette says"},
        command="chromind palette design calm trustworthy --export brand.css",
        exhibit={
            words: [color.hex for color in palettes[0].colors]
            for words, palettes in designs.items()
        },
    )
