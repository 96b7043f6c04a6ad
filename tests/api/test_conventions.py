"""What every public function promises, whichever package it is in."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest
from public_names import PACKAGES, public_names

import chromind
from chromind.cli import COMMANDS
from chromind.cli.output import with_flags

SOURCE = Path(chromind.__file__).parent


def public_functions(package):
    return {name: each for name, each in public_names(package).items() if inspect.isfunction(each)}


def section(function, title):
    """The text under a numpydoc heading, or None."""
    found = re.search(
        rf"(?ms)^(?:{title})\n-+\n(.*?)(?=^\w[\w ]*\n-+\n|\Z)", inspect.getdoc(function) or ""
    )
    return found and found[1]


@pytest.mark.parametrize("package", PACKAGES)
def test_every_argument_and_result_is_documented(package):
    missing = {}
    for name, function in public_functions(package).items():
        signature = inspect.signature(function)
        heads = re.findall(r"(?m)^\S[^:\n]*", section(function, "Parameters") or "")
        lacking = set(signature.parameters) ^ set(re.findall(r"\w+", " ".join(heads)))
        gives_result = signature.return_annotation not in (None, "None")
        if gives_result and not section(function, "Returns|Yields"):
            lacking.add("Returns")
        if lacking:
            missing[name] = sorted(lacking)
    assert missing == {}


@pytest.mark.parametrize("package", PACKAGES)
def test_none_for_a_required_argument_gives_no_raw_error(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    raw = {}
    for name, function in public_functions(package).items():
        required = [
            each.name
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty
            and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        ]
        try:
            if required:
                function(**dict.fromkeys(required))
        except chromind.ChromindError:
            pass
        except Exception as error:
            raw[name] = repr(error)
    assert raw == {}


def test_every_option_that_a_message_names_is_a_flag_or_an_argument():
    flags = {
        flag
        for name in COMMANDS
        for flag in flags_of(importlib.import_module(f"chromind.cli.{name}").app)
    }
    arguments = {
        node.arg if isinstance(node, ast.arg) else node.target.id
        for tree in trees().values()
        for node in ast.walk(tree)
        if isinstance(node, ast.arg)
        or (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name))
    }
    wrong = []
    for path, tree in trees().items():
        for text in messages(tree):
            wrong += [
                (path, name) for name in re.findall(r"`([a-z_]\w*)=", text) if name not in arguments
            ]
            # A Python caller has no flags, so only the command line may spell one out.
            if path.parts[0] == "cli":
                named = re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*(?![\w-])", with_flags(text))
                wrong += [
                    (path, flag) for flag in named if flag not in flags | {"--help", "--version"}
                ]
            elif "chromind " not in text:
                wrong += [
                    (path, flag)
                    for flag in re.findall(r"(?<![\w-])--[a-z]+(?:-[a-z]+)*(?![\w-])", text)
                    if flag in flags
                ]
    assert wrong == []


def flags_of(app):
    if app.default_command:
        yield from (
            name for argument in app.assemble_argument_collection() for name in argument.names
        )
    for name in app:
        if not name.startswith("-"):
            yield from flags_of(app[name])


def trees():
    return {
        path.relative_to(SOURCE): ast.parse(path.read_text("utf-8"))
        for path in SOURCE.rglob("*.py")
    }


def messages(tree):
    """Every string of a module but its docstrings."""
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    return [
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
        and isinstance(node.value, str)
        and id(node) not in docstrings
    ]
