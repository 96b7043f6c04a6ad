"""Errors that a user can act on."""

import difflib
import importlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

_BEFORE_INSTALLING = {
    "deep": "\nOn Linux without a GPU, save several GB by first running: "
    "pip install torch --index-url https://download.pytorch.org/whl/cpu"
}


class ChromindError(ValueError):
    """Input that Chromind cannot use. The message names the cause and, where known, the remedy.

    It writes an argument as `folds=` or `where="task=beauty"`. The command line shows its flag.
    """


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Lead any error's message with the file or the key that it comes from. A frame has no name."""
    try:
        yield
    except ChromindError as error:
        if hasattr(source, "columns") or isinstance(source, dict | list):
            raise
        raise ChromindError(f"{source}: {error}") from error


def unknown(kind: str, given: object, known: Iterable[str]) -> ChromindError:
    """The error for a name that is not among the known ones, with the likeliest alternatives."""
    names = {name.casefold(): name for name in known}
    if len(names) <= 20:
        return ChromindError(f"There is no {kind} {given!r}. Choose from: {_listed(names, names)}.")
    near = difflib.get_close_matches(str(given).casefold(), names, n=5)
    hint = (
        f"Did you mean {_listed(near, names)}?" if near else f"There are {_listed(names, names)}."
    )
    return ChromindError(f"There is no {kind} {given!r}. {hint}")


def _listed(keys: Iterable[str], names: dict[str, str]) -> str:
    return abridged((names[key] for key in keys), 20)


def abridged(items: Iterable[object], most: int = 5) -> str:
    """The first few items and a count of the rest, for a message."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ChromindError(
            f"This needs {error.name or module}, from the extra '{extra}'. "
            f'In your Chromind checkout, run: pip install ".[{extra}]"'
            + _BEFORE_INSTALLING.get(extra, "")
        ) from error
    except (ImportError, OSError, RuntimeError) as error:  # its compiled library, such as liblsl
        raise ChromindError(f"{module} is installed, but does not load: {error}") from error
