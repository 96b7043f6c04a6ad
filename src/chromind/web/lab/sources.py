"""The files that palettes were read from, kept so that they can give another number of colours."""

import shutil
from pathlib import Path

from chromind.errors import ChromindError
from chromind.io.files import atomic_path, file_digest
from chromind.web.lab.workspace import Workspace


def keep_source(workspace: Workspace, file: Path) -> str:
    """Copy a file here, and give its key."""
    key = file_digest(file)[:32]
    with atomic_path(workspace.file("sources", key, file.suffix)) as scratch:
        shutil.copyfile(file, scratch)
    return key


def find_source(workspace: Workspace, key: str) -> Path:
    for path in workspace.file("sources", key).parent.glob(f"{key}*"):
        return path
    raise ChromindError("The picture is no longer in the workspace. Drop it here again.")


def drop_unused_sources(workspace: Workspace) -> None:
    """Those that neither a kept palette nor a step of Undo refers to."""
    users = [*workspace.folder.glob("palettes/*"), *workspace.folder.glob("pages/palettes.*")]
    mentions = b"".join(path.read_bytes() for path in users)
    for path in workspace.folder.glob("sources/*"):
        if path.stem.encode() not in mentions:
            path.unlink()
