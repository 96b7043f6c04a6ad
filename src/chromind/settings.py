"""The one reader of TOML settings files."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from chromind.errors import ChromindError, unknown
from chromind.files import PathLike, decode_text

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
        return model.model_validate(tomllib.loads(decode_text(Path(path).read_bytes(), path)))
    except OSError as error:
        raise ChromindError(f"{path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        raise ChromindError(f"{path}: this is not valid TOML. {error}.") from error
    except ValidationError as error:
        raise ChromindError(f"{path}: {first_mistake(error)}") from error


def first_mistake(error: ValidationError) -> str:
    """The first complaint of a validation, led by its key."""
    mistake = error.errors()[0]
    key = ".".join(str(part) for part in mistake["loc"])
    if mistake["type"] == "missing":
        return f"{key} is missing."
    if mistake["type"] == "value_error":
        reason = str(mistake["ctx"]["error"])
    else:
        reason = f"{mistake['msg']}, not {mistake['input']!r}."
    return f"{key}: {reason}" if key else reason
