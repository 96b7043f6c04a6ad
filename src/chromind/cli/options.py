"""Options that mean the same in every command."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_type_hints

from cyclopts import App, CycloptsError, Parameter, validators

from chromind.cli import COMMANDS
from chromind.errors import ChromindError
from chromind.io.files import check_writable
from chromind.io.outputs import guarding, refuse_overwriting
from chromind.options import complaint
from chromind.tables import check_table_path

# In an option's annotation, this has `run_app` keep the file apart from the command's inputs.
WRITTEN = "a file that the command writes"


def command_app(name: str) -> App:
    """The app of one entry in `COMMANDS`. Its functions return the exit status, or None for 0."""
    return App(
        name=f"chromind {name}",
        help=COMMANDS[name],
        help_format="plaintext",
        version_flags=(),
        print_error=False,
        exit_on_error=False,
    )


def run_app(app: App, arguments: Sequence[str]) -> int:
    """Parse the arguments and call the command, unless it would write over a file that it reads."""
    try:
        command, bound, _ = app.parse_args(arguments)
    except CycloptsError as error:
        cause: Any = error.__cause__
        if error.argument and hasattr(cause, "errors"):  # cyclopts has asked pydantic
            raise ChromindError(f"{error.argument.name} {complaint(cause)}") from error
        raise ChromindError(f"{str(error).strip()} See: {app.name[0]} --help") from error
    inputs: list[Path] = []
    outputs: list[Path] = []
    if command.__module__.startswith("chromind."):  # and not cyclopts's own help
        for path, written in _paths_in(command, bound.arguments):
            (outputs if written else inputs).append(path)
    refuse_overwriting(inputs, *outputs)
    with guarding(*outputs):
        return command(*bound.args, **bound.kwargs) or 0


def _paths_in(owner: object, arguments: Mapping[str, Any]) -> Iterator[tuple[Path, bool]]:
    """Each argument that could name a file, and whether its annotation has `WRITTEN`."""
    hints = get_type_hints(owner, include_extras=True)
    for name, value in arguments.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, str | Path):
                yield Path(item), WRITTEN in getattr(hints.get(name), "__metadata__", ())
            elif is_dataclass(item) or hasattr(type(item), "model_fields"):  # a group of options
                yield from _paths_in(type(item), vars(item))


def _table_path(_: object, path: Path | None) -> None:
    if path is not None:
        check_table_path(path)


def _file_path(_: object, path: Path | None) -> None:
    if path is not None:
        check_writable(path)


def _model_path(kind: str, _: object, path: Path | None) -> None:
    # A model may have any name, so its content has to show that it is an earlier output.
    _file_path(_, path)
    if path is not None and path.exists():
        with path.open("rb") as file:
            start = file.read(100)
        if start and not re.match(rf'{{\s*"format":\s*"chromind.{kind}.model"'.encode(), start):
            raise ChromindError(f"{path} exists, and is not a {kind} model. Choose another name.")


def _page_path(_: object, path: Path | None) -> None:
    # Otherwise `--report *.jpg`, with the page's name forgotten, would replace a picture.
    if path is not None and path.suffix.lower() not in (".html", ".htm"):
        raise ChromindError("A report's name must end in .html.")
    _file_path(_, path)


def _split_commas(_: object, tokens: Any) -> list[str]:
    return [part.strip() for token in tokens for part in token.value.split(",") if part.strip()]


Output = Annotated[
    Path | None,
    Parameter(
        name=["--output", "-o"],
        help="Write the table here: csv, tsv, xlsx, parquet or json.",
        validator=_table_path,
    ),
    WRITTEN,
]
Report = Annotated[
    Path | None,
    Parameter(help="Write a self-contained HTML report here.", validator=_page_path),
    WRITTEN,
]
NewFile = Annotated[Path | None, Parameter(validator=_file_path), WRITTEN]
NewRatingModel = Annotated[
    Path | None, Parameter(validator=partial(_model_path, "rating")), WRITTEN
]
NewPaletteModel = Annotated[
    Path | None, Parameter(validator=partial(_model_path, "palette")), WRITTEN
]
NewTable = Annotated[Path | None, Parameter(validator=_table_path), WRITTEN]
Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print one JSON object.")]
Seed = Annotated[
    int, Parameter(help="The same seed gives the same result.", validator=validators.Number(gte=0))
]
Jobs = Annotated[int | None, Parameter(help="How many cores to use. The default is all.")]
Scheduler = Annotated[
    str | None, Parameter(help="Do the work on the Dask cluster whose scheduler has this address.")
]
Flag = Annotated[bool, Parameter(negative=())]
# Given as `--columns a,b` or as `--columns a --columns b`.
Names = Annotated[list[str] | None, Parameter(converter=_split_commas, negative=())]
Pool = Annotated[
    Names, Parameter(help="Treat rows that differ in these columns as repeats of one thing.")
]


def _repeatable(help: str) -> Parameter:
    return Parameter(help=help, negative=(), allow_leading_hyphen=True, group="Reading tables")


class TableFlags(TypedDict, total=False):
    """The options of `read_table`, for a command's `**reading: Unpack[TableFlags]`."""

    where: Annotated[
        list[str],
        _repeatable("Use only these rows: COL=VALUE, COL=ONE,OTHER or COL!=VALUE. Repeatable."),
    ]
    sheet: Annotated[
        list[str], _repeatable("The sheet of a workbook. Repeat it, or give '*', to stack sheets.")
    ]
    missing: Annotated[
        list[str], _repeatable("A code that means no answer: -99, or COL=-99 for one column.")
    ]
    not_missing: Annotated[
        list[str], _repeatable("A value such as 99 that looks like such a code but is real.")
    ]
