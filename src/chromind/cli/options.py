"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter, validators

from chromind.cli import COMMANDS
from chromind.files import check_writable
from chromind.tables import check_table_path


def command_app(name: str) -> App:
    """The app of one entry in `COMMANDS`. Its functions return the exit status, or None for 0."""
    return App(
        name=f"chromind {name}",
        help=COMMANDS[name],
        help_format="plaintext",
        version_flags=(),
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )


def _table_path(_: object, path: Path | None) -> None:
    if path is not None:
        check_table_path(path)


def _file_path(_: object, path: Path | None) -> None:
    if path is not None:
        check_writable(path)


def _split_commas(_: object, tokens: Any) -> list[str]:
    return [part.strip() for token in tokens for part in token.value.split(",") if part.strip()]


Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"],
        help="Write the table here: csv, tsv, xlsx, parquet or json.",
        validator=_table_path,
    ),
]
Report = Annotated[
    Path | None, Parameter(help="Write a self-contained HTML report here.", validator=_file_path)
]
NewFile = Annotated[Path | None, Parameter(validator=_file_path)]
Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print one JSON object.")]
Seed = Annotated[
    int, Parameter(help="The same seed gives the same result.", validator=validators.Number(gte=0))
]
Jobs = Annotated[int | None, Parameter(help="How many cores to use. The default is all.")]
Flag = Annotated[bool, Parameter(negative=())]
# Given as `--columns a,b` or as `--columns a --columns b`.
Names = Annotated[list[str] | None, Parameter(converter=_split_commas, negative=())]
