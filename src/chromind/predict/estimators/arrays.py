"""Arrays that can be saved as text and read back without running any code."""

import base64
import io
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _to_text(array: np.ndarray) -> str:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return base64.b64encode(buffer.getvalue()).decode()


def _from_text(text: str) -> np.ndarray:
    return np.lib.format.read_array(io.BytesIO(base64.b64decode(text)), allow_pickle=False)


Array = Annotated[np.ndarray, PlainValidator(_from_text), PlainSerializer(_to_text)]
