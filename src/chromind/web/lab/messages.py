"""What all requests and downloads have in common."""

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


class Message(BaseModel, extra="forbid", allow_inf_nan=False, str_max_length=1000):
    """A page's request. No field may reach a function that would take it for a path or a URL."""


def attachment(content: bytes, name: str) -> Response:
    """A download. `name` is the lab's own, never a user's."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


def table_attachment(table: pd.DataFrame, name: str) -> Response:
    """A table as the commands write it, in the format that `name` ends in."""
    with TemporaryDirectory() as folder:
        write_table(table, Path(folder, name))
        return attachment(Path(folder, name).read_bytes(), name)
