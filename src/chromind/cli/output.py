"""What commands print: JSON for programs, a summary for people, remarks on standard error."""

from __future__ import annotations

import ast
import codecs
import io
import json
import re
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chromind.io.display import short_number
from chromind.tables import plain_data, write_table

if TYPE_CHECKING:
    import pandas as pd

# Arguments whose flag is not their own name.
FLAGS = {"rng": "--seed", "n": "-n"}
_SPELLED = str.maketrans({"−": "-", "β": "beta", "ε": "epsilon", "η": "eta", "σ": "sigma"})


def spell_out_unencodable() -> None:
    """Print what the output's encoding lacks, as a pipe on Windows lacks ε and the minus sign."""

    def spell(error: Any) -> tuple[bytes, int]:
        text = error.object[error.start : error.end].translate(_SPELLED)
        return text.encode("ascii", "backslashreplace"), error.end

    codecs.register_error("chromind", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="chromind")


def printable(text: object) -> str:
    """Text that cannot act on the terminal, wherever it came from."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", str(text))


def remark(message: str) -> None:
    """Tell the user something beside the result."""
    print(printable(with_flags(message)), file=sys.stderr)


def with_flags(message: str) -> str:
    """A message with its Python arguments as flags: `folds=4` becomes --folds 4."""
    return re.sub(r"`([a-z_]\w*)=([^`]*)`", lambda found: _flag(*found.groups()), message)


def _flag(argument: str, written: str) -> str:
    flag = FLAGS.get(argument, f"--{argument.replace('_', '-')}")
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):  # no value, or a placeholder such as COLUMN
        return f"{flag} {written}".strip()
    if isinstance(value, bool):
        return flag if value else flag.replace("--", "--no-")
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return f"{flag} {_quoted(text)}"


def _quoted(text: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(text)
    return text if re.fullmatch(r"[\w./:-]+", text) else f'"{text}"'  # cmd has no single quotes


def print_json(result: Any) -> None:
    """Print one JSON object. Frames, arrays and dataclasses inside it are converted."""
    print(json.dumps(plain_data(result), allow_nan=False))


def print_table(table: pd.DataFrame, most_rows: int = 40) -> None:
    """Print a table for a person to read."""
    style = partial(short_number, digits=4)
    print(printable(table.head(most_rows).to_string(index=False, na_rep="", float_format=style)))
    if len(table) > most_rows:
        print(f"... and {len(table) - most_rows:,} more rows. Use -o FILE to get them all.")


def print_tests(table: pd.DataFrame, most_rows: int = 40) -> None:
    """Print a table of tests. A p that is too small for a float is still not 0."""
    shown = {
        name: cells.astype(object).mask(cells == 0, "<1e-300")
        for name, cells in table.filter(regex="^p(_|$)").items()
    }
    print_table(table.assign(**shown), most_rows)


def save_table(table: pd.DataFrame, path: Path | None) -> None:
    """Write the table if `-o` was given, and say so."""
    if path is not None:
        write_table(table, path)
        remark(f"Wrote {len(table):,} row{'s' * (len(table) != 1)} to {path}")
