"""A program written for release 0.1.0 still finds every name and argument that it documented."""

import inspect
import pkgutil
from pathlib import Path

import pytest

# A line is a name, then its arguments in order, with * before those that are keywords only.
RELEASED = [
    line.split() for line in Path(__file__).with_name("released.txt").read_text().splitlines()
]


@pytest.mark.parametrize("package", sorted({line[0].split(":")[0] for line in RELEASED}))
def test_released_calls_still_bind(package):
    broken = {}
    for name, *arguments in (line for line in RELEASED if line[0].startswith(f"{package}:")):
        try:
            check_call(name, arguments)
        except (AttributeError, TypeError, AssertionError) as error:
            broken[name] = str(error).splitlines()[0]
    assert broken == {}


def check_call(name, arguments):
    owner, _, member = name.rpartition(".") if "." in name.split(":")[1] else (name, "", "")
    value = pkgutil.resolve_name(owner)
    if member in getattr(value, "__dataclass_fields__", {}):
        return
    value = getattr(value, member) if member else value
    if not arguments:
        return
    signature = inspect.signature(value)
    signature.bind_partial(**dict.fromkeys(set(arguments) - {"*"}))
    positional = arguments[: arguments.index("*")] if "*" in arguments else arguments
    now = [p.name for p in signature.parameters.values() if p.kind == p.POSITIONAL_OR_KEYWORD]
    assert [argument for argument in now if argument != "self"][: len(positional)] == positional
