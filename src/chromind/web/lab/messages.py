"""What all requests, errors and downloads have in common."""

import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
from fastapi import Response
from pydantic import BaseModel, Field

from chromind.tables import write_table

MAX_COLORS = 24

Seed = Annotated[int, Field(ge=0, lt=2**53)]
Colors = Annotated[list[str], Field(max_length=MAX_COLORS)]

# What the pages call the library's arguments, where that is not the argument's own name.
_FIELDS = {
    "n": "Colours",
    "lock": "Locked colours",
    "avoid": "But not",
    "stimuli": "Their world",
    "context": "Colours in each game",
    "k_sim": "Alike within",
    "observers": "Red-green colour blind",
    "graph": "They talk to",
    "favor": "They often see",
    "rng": "Seed",
}


class RequestBody(BaseModel, extra="forbid", allow_inf_nan=False, str_max_length=1000):
    """A page's request. No field may reach a function that would take it for a path or a URL."""


def page_message(error: object, labels: Mapping[str, str] = _FIELDS) -> str:
    """A message in the pages' words: `k_sim=40` becomes “Alike within” set to 40."""

    def field(found: re.Match[str]) -> str:
        name, value = found[1], found[2].strip("'\"")
        label = labels.get(name, name.replace("_", " ").capitalize())
        value = {"True": "on", "False": "off"}.get(value, value)
        return f"“{label}” set to {value}" if value else f"“{label}”"

    # The pages complete words as they are typed, so they need no command to list them.
    hint = " Type two letters to see the words that it knows."
    text = re.sub(r"( Try [^.]*\.)? `chromind palette words`.*", hint, str(error))
    return re.sub(r"`([a-z_]\w*)=([^`]*)`", field, text)


def attachment(content: bytes, name: str, kind: str | None = None) -> Response:
    """A download. `name` is the lab's own, never a user's."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=kind or "application/octet-stream")


def table_attachment(table: pd.DataFrame, name: str) -> Response:
    """A table as the commands write it, in the format that `name` ends in."""
    with TemporaryDirectory() as folder:
        write_table(table, Path(folder, name))
        return attachment(Path(folder, name).read_bytes(), name)
