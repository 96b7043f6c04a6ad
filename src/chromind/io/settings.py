"""The one reader of TOML settings files."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from chromind.errors import ChromindError, unknown
from chromind.io.files import PathLike, decode_text
from chromind.options import complaint

SectionT = TypeVar("SectionT", bound="Section")


class Section(BaseModel):
    """A table in a settings file. Keys may be in any letter case; a misspelt one is refused."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        values = {}
        for typed, value in given.items():
            key = typed.strip().lower().replace("-", "_")
            if key not in known:
                raise unknown("setting", typed, known)
            if key in values:
                raise ChromindError(f"{key} is given twice.")
            values[key] = value
        return values


def read_settings(path: PathLike, model: type[SectionT]) -> SectionT:
    """Read a TOML file into `model`. A mistake is named with its key and the allowed values."""
    try:
        text = decode_text(Path(path).read_bytes(), path)
        return model.model_validate(tomllib.loads(text))
    except OSError as error:
        raise ChromindError(f"{path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise ChromindError(f"{path}: {_syntax_mistake(error, text)}") from error
    except ValidationError as error:
        raise ChromindError(f"{path}: {first_mistake(error)}") from error


def texts_in(path: PathLike) -> list[str]:
    """Every text value in a TOML file, and so every file that it names. Empty if unreadable."""

    def texts(value: object) -> list[str]:
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            return [text for item in items for text in texts(item)]
        return [value] if isinstance(value, str) else []

    try:
        return texts(tomllib.loads(decode_text(Path(path).read_bytes(), path)))
    except (OSError, ValueError):
        return []


def _syntax_mistake(error: tomllib.TOMLDecodeError, text: str) -> str:
    lines = text.rstrip().split("\n")
    number = re.search(r"at line (\d+)", str(error))  # otherwise it is at the end
    line = lines[min(int(number[1]), len(lines)) - 1 if number else -1].strip()
    return (
        f"this is not valid TOML. {error}: {line[:100]!r}\n"
        'Write text as "text", numbers as 1000.5, and switches as true or false.'
    )


def first_mistake(error: ValidationError) -> str:
    """The first complaint of a validation, led by its key."""
    mistake = error.errors()[0]
    key = ".".join(str(part) for part in mistake["loc"])
    if not key:
        return complaint(error)
    return f"{key}{':' * (mistake['type'] == 'value_error')} {complaint(error)}"
