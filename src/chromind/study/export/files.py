"""Writing a study's data out: tidy tables, their dictionary, and BIDS events."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.io.display import Displayed
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.io.versioned import Format
from chromind.options import checked
from chromind.study.export.bids import bids_files
from chromind.study.export.dictionary import data_dictionary
from chromind.study.export.tables import study_tables
from chromind.study.folder import StudySource
from chromind.study.recorded import read_recorded
from chromind.tables import write_table

EXPORT_FOLDER = "export"
EXPORT_FORMAT = Format("study export", 1)

_MANIFEST = "export.json"


@dataclass(frozen=True, repr=False)
class Export(Displayed):
    """Where the files went, and the tables in them. The first table holds the responses."""

    folder: Path
    tables: dict[str, pd.DataFrame]
    withdrawn: int

    def _summary(self) -> tuple[str, pd.DataFrame]:
        sizes = [(name, len(table)) for name, table in self.tables.items()]
        return f"written to {self.folder}", pd.DataFrame(sizes, columns=["table", "rows"])


@checked
def export_study(study: StudySource, folder: PathLike | None = None) -> Export:
    """Write a study's data as tidy tables and as BIDS events. The server may be running.

    Parameters
    ----------
    study
        The study, or its folder.
    folder
        Where to write; by default, the study's `export`. An earlier export there is replaced
        whole, so that nobody who has withdrawn stays in it.

    Returns
    -------
    Export
        The folder and the tables.
    """
    data = read_recorded(study)
    folder, tables = Path(folder or data.folder / EXPORT_FOLDER), study_tables(data)
    files: dict[str, Any] = {f"{name}.csv": table for name, table in tables.items()}
    files["dictionary.csv"] = data_dictionary(data.settings, tables)
    files["settings.json"] = data.settings.model_dump()
    files |= {f"bids/{path}": content for path, content in bids_files(data, tables)}

    earlier = _earlier_files(folder)
    if others := [name for name in files if name not in earlier and (folder / name).exists()]:
        raise ChromindError(
            f"{folder} has {abridged(others, 3)}, which no export wrote. Choose another folder."
        )
    stamp = {"format": EXPORT_FORMAT.version}
    # Listed before they are written, so that an interrupted export can be done again.
    _write(folder / _MANIFEST, stamp | {"files": sorted({*earlier, *files})})
    with atomic_folder(folder) as scratch:
        for name, content in files.items():
            _write(scratch / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink()
        with suppress(OSError):  # until one is not empty
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    _write(folder / _MANIFEST, stamp | {"files": sorted(files)})
    return Export(folder, tables, data.withdrawn)


def _earlier_files(folder: Path) -> set[str]:
    if not (folder / _MANIFEST).exists():
        return set()
    try:
        stored = json.loads((folder / _MANIFEST).read_bytes())
        with blaming(folder / _MANIFEST):
            listed = set(EXPORT_FORMAT.current(stored, stored["format"])["files"])
    except ChromindError:
        raise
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
