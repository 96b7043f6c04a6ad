"""Finding pictures among files and folders, and naming them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from chromind.errors import ChromindError
from chromind.io.files import PathLike, from_common_folder
from chromind.io.outputs import will_read
from chromind.io.pictures.formats import PICTURE_SUFFIXES, READ, REFUSALS
from chromind.options import as_list


def find_pictures(
    paths: PathLike | Iterable[PathLike], *, only_readable: bool = False
) -> dict[str, Path]:
    """The pictures among files and folders (searched in depth), by a short unique name.

    The name is the path below the folder given, or a file's own name. If two pictures would share
    one, all are named from their common folder. Hidden files and files that are not pictures are
    passed over. A picture of a kind that cannot be read is kept, so that the loader names it,
    unless `only_readable`: a study's stimuli may lie beside the drawings that they came from.
    """
    listed = list_pictures(as_list(paths), only_readable=only_readable)
    return {name: path for found in listed for name, path in found.items()}


def list_pictures(
    paths: Iterable[PathLike], *, only_readable: bool = False
) -> list[dict[str, Path]]:
    """What `find_pictures` finds, for each of the paths in turn."""
    roots = [Path(path) for path in paths]
    found: list[list[Path]] = []
    names: dict[Path, Path] = {}
    for root in roots:
        if not root.exists():
            raise ChromindError(f"{root}: there is no such file or folder.")
        files = list(_pictures_below(root, {root.resolve()})) if root.is_dir() else [root]
        if only_readable and root.is_dir():
            files = [path for path in files if path.suffix.lower() not in REFUSALS]
        found.append([path.parent.resolve() / path.name for path in files])  # links keep names
        for path, absolute in zip(files, found[-1], strict=True):
            names.setdefault(absolute, Path(root.name) if path == root else path.relative_to(root))
    if not names:
        where = ", ".join(map(str, roots)) or "an empty list"
        raise ChromindError(f"Found no pictures ({', '.join(READ)}) in {where}.")
    will_read(names)
    if len(set(names.values())) < len(names):
        names = from_common_folder(names)
    return [{_printable(names[path]): path for path in files} for files in found]


def _pictures_below(folder: Path, visited: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir"):
            continue
        if not path.is_dir():
            if path.suffix.lower() in PICTURE_SUFFIXES:
                yield path
        elif path.resolve() not in visited:  # links can form a loop
            visited.add(path.resolve())
            yield from _pictures_below(path, visited)


def _printable(name: Path) -> str:
    """Unix allows bytes in a name that are not text; tables and pages do not."""
    return os.fsencode(name.as_posix()).decode("utf-8", "backslashreplace")
