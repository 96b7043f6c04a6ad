"""Writing a study's data out: tidy tables, their dictionary, and BIDS events."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.study.export.bids import bids_files
from chromind.study.export.dictionary import data_dictionary
from chromind.study.export.tables import study_tables
from chromind.study.recorded import read_recorded
from chromind.tables import write_table

EXPORT_FOLDER = "export"

_MANIFEST, _FORMAT = "export.json", 1


@dataclass(frozen=True)
class Export:
    """Where the files went, and the tables in them. The first table holds the responses."""

    folder: Path
    tables: dict[str, pd.DataFrame]
    withdrawn: int


def export_study(study: PathLike, folder: PathLike | None = None) -> Export:
    """Write everything to `folder`, by default the study's `export`. The server may be running.

    An earlier export there is replaced whole, so that nobody who has withdrawn stays in it.
    """
    data = read_recorded(study)
    folder, tables = Path(folder or data.folder / EXPORT_FOLDER), study_tables(data)
    files: dict[str, Any] = {f"{name}.csv": table for name, table in tables.items()}
    files["dictionary.csv"] = data_dictionary(tables)
    files["settings.json"] = data.settings.model_dump()
    files |= {f"bids/{path}": content for path, content in bids_files(data, tables)}

    earlier = _earlier_files(folder)
    if others := [name for name in files if name not in earlier and (folder / name).exists()]:
        raise ChromindError(
            f"{folder} has {abridged(others, 3)}, which no export wrote. Choose another folder."
        )
    # Listed before they are written, so that an interrupted export can be done again.
    _write(folder / _MANIFEST, {"format": _FORMAT, "files": sorted({*earlier, *files})})
    with atomic_folder(folder) as scratch:
        for name, content in files.items():
            _write(scratch / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink()
        with suppress(OSError):  # until one is not empty
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    _write(folder / _MANIFEST, {"format": _FORMAT, "files": sorted(files)})
    return Export(folder, tables, data.withdrawn)


def _earlier_files(folder: Path) -> set[str]:
    if not (folder / _MANIFEST).exists():
        return set()
    try:
        listed = set(json.loads((folder / _MANIFEST).read_bytes())["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise ChromindError(
            f"{folder / _MANIFEST} is not Chromind's. Choose another folder."
        ) from error
    return listed & {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def _write(path: Path, content: pd.DataFrame | dict[str, Any] | str) -> None:
    if isinstance(content, pd.DataFrame):
        write_table(content, path)
    elif isinstance(content, str):
        write_text(path, content)
    else:
        write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
