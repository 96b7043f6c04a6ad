"""The one check of options: a function's annotations say what it allows, and pydantic holds it."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    TypeVar,
    Union,
    Unpack,
    get_args,
    get_origin,
)

from annotated_types import Ge, Gt, Interval

from chromind.errors import ChromindError, unknown

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

Checked = TypeVar("Checked", bound=Callable[..., Any])

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
Names = str | Iterable[str]

_PLAIN = (str, int, float, NoneType)


def checked(target: Checked) -> Checked:
    """Refuse, by name, an option that its annotation does not allow. For functions and classes.

    An option is an argument annotated with `bool`, `int`, `float`, `str`, a `Literal`, or a union
    of them, perhaps bounded as in `Annotated[int, Interval(ge=2, le=99)]`. Defaults are trusted,
    so a plain call does not pay for importing pydantic. Any other argument may be whatever works,
    and is named if the call fails and it is not of its annotated class.
    """
    function = target.__init__ if inspect.isclass(target) else target
    signature = inspect.signature(function)
    named = {name: p for name, p in signature.parameters.items() if not _is_variadic(p)}
    positional = [name for name, p in named.items() if p.kind is not p.KEYWORD_ONLY]

    def allowed(name: str, value: Any) -> Any:
        if (parameter := named.get(name)) is None or _is_default(value, parameter.default):
            return value
        return _validated(value, parameter, target.__module__)

    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        if known := kwargs and _keywords(function):
            for name in kwargs.keys() - known:
                raise unknown("option", name, known)
        args = (*map(allowed, positional, args), *args[len(positional) :])
        kwargs = {name: allowed(name, value) for name, value in kwargs.items()}
        try:
            return function(*args, **kwargs)
        except (TypeError, AttributeError, LookupError, ValueError) as error:
            call = signature.bind(*args, **kwargs)
            for name, value in () if isinstance(error, ChromindError) else call.arguments.items():
                if wanted := _wanted_instead(value, signature.parameters[name], target.__module__):
                    given = repr(value) if isinstance(value, _PLAIN) else type(value).__name__
                    raise ChromindError(f"`{name}=` should be {wanted}, not {given}.") from error
            raise

    if not inspect.isclass(target):
        return checking  # type: ignore[return-value]
    target.__init__ = checking  # type: ignore[method-assign]
    return target


@functools.cache
def _keywords(function: Callable[..., Any]) -> list[str]:
    """Its own keywords and those of `**options: Unpack[...]`, or none if any will do."""
    names = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD:
            names.append(name)
        elif get_origin(rest := _resolved(parameter.annotation, function.__module__)) is Unpack:
            names += get_args(rest)[0].__annotations__
        else:
            return []
    return [name for name in names if name != "self"]


def _wanted_instead(value: Any, parameter: inspect.Parameter, module: str) -> str | None:
    """What the argument should be, if it is surely something else."""
    if parameter.name == "rng":
        from numpy.random import default_rng

        try:
            default_rng(value)
        except (TypeError, ValueError):
            return "a whole number from 0, or a NumPy Generator"
    if parameter.annotation is parameter.empty or _is_variadic(parameter):
        return None
    annotation = _resolved(parameter.annotation, module)
    if isinstance(annotation, str):
        fits = annotation in (kind.__name__ for kind in type(value).__mro__)
        return f"of the class {annotation}" if annotation.isidentifier() and not fits else None
    parts = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    kinds = [get_origin(part) or part for part in parts]
    try:
        if _is_option(annotation) or isinstance(value, tuple(kinds)):
            return None
    except TypeError:  # no class, as with Any
        return None
    others = dict.fromkeys(k.__name__ for k in kinds if k not in (NoneType, os.PathLike, str))
    forms = ["a path"] if os.PathLike in kinds else ["text"] * (str in kinds)
    return " or ".join(forms + [f"of the class {' or '.join(others)}"] * bool(others))


def _is_variadic(parameter: inspect.Parameter) -> bool:
    return parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


def _resolved(annotation: Any, module: str) -> Any:
    """The annotation itself, or its text if a class is imported for the type checker alone."""
    with suppress(NameError):
        if isinstance(annotation, str):
            return eval(annotation, vars(sys.modules[module]))
    return annotation


def _is_default(value: object, default: object) -> bool:
    alike = type(value) is type(default) and isinstance(value, int | float | str)
    return value is default or (alike and value == default)


def _validated(value: Any, parameter: inspect.Parameter, module: str) -> Any:
    if parameter.annotation is type(value) and isinstance(value, str | int):
        return value  # without waiting for pydantic to load
    if (adapter := _adapter(parameter.annotation, module)) is None:
        return value
    try:
        return adapter.validate_python(value)
    except ValueError as error:
        raise ChromindError(f"`{parameter.name}=` {complaint(error)}") from None  # type: ignore[arg-type]


@functools.cache
def _adapter(annotation: Any, module: str) -> "TypeAdapter[Any] | None":
    if not _is_option(annotation := _resolved(annotation, module)):
        return None
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))


def _is_option(annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return all(map(_is_option, parts))
    return origin in (Literal, Annotated) or annotation in (bool, int, float, str, NoneType)


def complaint(error: "ValidationError") -> str:
    """What is wrong with a value, in words that follow its name."""
    mistake = error.errors()[0]
    if mistake["type"] == "missing":
        return "is missing."
    if mistake["type"] == "value_error":
        return str(mistake["ctx"]["error"])
    return f"{mistake['msg'].removeprefix('Input ')}, not {mistake['input']!r}."


def as_list(given: Any) -> list[Any]:
    """Several things from one, many or none, so that `within="hue"` is not three letters."""
    if given is None:
        return []
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
