"""The one check of options: a function's annotations say what it allows, and pydantic holds it."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from annotated_types import Ge, Gt, Interval

from chromind.errors import ChromindError

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

Checked = TypeVar("Checked", bound=Callable[..., Any])

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
Names = str | Iterable[str]


def checked(target: Checked) -> Checked:
    """Refuse, by name, an option that its annotation does not allow. For functions and classes.

    An option is an argument annotated with `bool`, `int`, `float`, `str`, a `Literal`, or a union
    of them, perhaps bounded as in `Annotated[int, Interval(ge=2, le=99)]`. Defaults are trusted,
    so a plain call does not pay for importing pydantic.
    """
    function = target.__init__ if inspect.isclass(target) else target
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        call = signature.bind(*args, **kwargs)
        for name, value in call.arguments.items():
            parameter = signature.parameters[name]
            if type(value) is not type(parameter.default) or not _equal(value, parameter.default):
                call.arguments[name] = _validated(value, parameter, target.__module__)
        return function(*call.args, **call.kwargs)

    if not inspect.isclass(target):
        return checking  # type: ignore[return-value]
    target.__init__ = checking  # type: ignore[method-assign]
    return target


def _equal(value: object, default: object) -> bool:
    return value is default or (isinstance(value, int | float | str) and value == default)


def _validated(value: Any, parameter: inspect.Parameter, module: str) -> Any:
    variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    if variadic or (adapter := _adapter(parameter.annotation, module)) is None:
        return value
    try:
        return adapter.validate_python(value)
    except ValueError as error:
        raise ChromindError(f"`{parameter.name}=` {complaint(error)}") from None  # type: ignore[arg-type]


@functools.cache
def _adapter(annotation: Any, module: str) -> "TypeAdapter[Any] | None":
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, vars(sys.modules[module]))
        except NameError:  # a class that is imported for the type checker alone
            return None
    if not _is_option(annotation):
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
