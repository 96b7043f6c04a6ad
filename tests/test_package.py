import importlib
import pkgutil
import subprocess
import sys

import pytest

import chromind
from chromind.cli import COMMANDS

PACKAGES = [module.name for module in pkgutil.iter_modules(chromind.__path__) if module.ispkg]


@pytest.mark.parametrize("arguments", [["--help"], *([name, "--help"] for name in COMMANDS)])
def test_help_loads_nothing_heavy(arguments):
    program = (
        "import sys; from chromind.cli import main; status = main(sys.argv[1:]);"
        "print(status, sorted({'numpy', 'pandas', 'PIL', 'pydantic'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
    assert printed.startswith("Usage: chromind")
    assert printed.endswith("0 []\n")


@pytest.mark.parametrize("name", ["chromind", *(f"chromind.{name}" for name in PACKAGES)])
def test_every_public_name_resolves_and_is_not_shadowed_by_its_module(name):
    package = importlib.import_module(name)
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}
    for public in getattr(package, "__all__", ()):
        value = getattr(package, public)
        assert public not in modules or isinstance(value, type(package))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mesure"], "no command 'mesure'"),
        (["measure", "--colour"], "--colour"),
        (["measure", "absent"], "absent: there is no such file"),
        (["measure", ".", "-o", "table.doc"], "must end in one of"),
        (["measure", ".", "--features", "gabbor"], "gabor"),
        (["measure", "--report", "a.png", "b.png"], "must end in .html"),
        (["cluster", "absent.csv"], "absent.csv: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(cli, arguments, cause):
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
