"""Holmes and Zanker's experiment as a study that needs no folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chromind.study import Study, StudySettings


def shapes_study(
    conditions: Sequence[str], repeats: int, evidence: str = "gaze", **observers: Any
) -> Study:
    """The paper's genetic search. `observers` are the keys of a study's `[simulation]`."""
    settings = {
        "template": "kandinsky",
        "title": "Colours and shapes",
        "design": {"space": "shapes", "conditions": list(conditions)},
        "search": {"method": "genetic", "repeats": repeats},
        "response": {"evidence": [evidence]},
        "simulation": observers,
    }
    return Study(Path(), StudySettings.model_validate(settings))
