"""Choosing the reader for a file, and finding recordings in folders."""

import filecmp
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from chromind.errors import ChromindError
from chromind.gaze.readers import eyelink
from chromind.gaze.readers.export import Export, open_log
from chromind.gaze.readers.table import Request, read_sample_table
from chromind.io.files import PathLike, from_common_folder
from chromind.io.keys import natural_order, participant_key
from chromind.io.outputs import MANIFEST, will_read
from chromind.tables import TableSource, numbers_in, read_table

_HEAD_BYTES = 2**16
_RECORDING = re.compile(r".*\.(asc|edf|csv|tsv|txt|xlsx?|parquet|h5|hdf5)(\.gz)?", re.IGNORECASE)
# What trackers' software writes beside the samples.
_COMPANION = re.compile(
    r"(readme|sections|events|blinks|saccades|imu|world_timestamps|3d_eye_states|template|labels"
    r"|(enrichment|export)_info|(surface|aoi|pupil)_\w+|fixations(_on_surface.*)?|.*_fixations)\.\w+",
    re.IGNORECASE,
)
# An s may also stand for a session, as in s1_anna.
_PERSON = re.compile(
    r"(sub-[^\W_]+(?=_|$)|(?:p|pp|vp|sub|subj|subject|participant)[-_ ]?\d+|s[-_ ]?\d+"
    r"(?=$|[-_ ](?:run|block|ses|task|part|day|trial|gaze|samples|eyetrack)))(?:[-_ ].*)?",
    re.IGNORECASE,
)
_SESSION = re.compile(
    r"(?<![^\W_])(?:(?:ses|task|run|recording)-[^\W_]+"
    r"|(?:ses|session|run|block|task|part|day|trial|visit)?[-_ ]?\d+)(?![^\W_])",
    re.IGNORECASE,
)


def read_export(source: TableSource, request: Request) -> Export:
    """Read a file by what it holds, whatever its name says."""
    if not isinstance(source, str | os.PathLike):
        return read_sample_table(source, "", request)
    path = Path(source)
    try:
        with open_log(path) as file:
            head = file.read(_HEAD_BYTES).decode("ascii", "replace")
        if head.startswith("SR_RESEARCH"):
            raise ChromindError("this is EyeLink's binary format. Convert it with edf2asc.")
        if "Table Header for " in head:
            raise ChromindError("this is SMI's event export, with no samples. Export the raw data.")
        if head[1:4] == "HDF":
            from chromind.gaze.readers.hdf5 import read_hdf5

            return read_hdf5(path, request)
        is_asc = ".asc" in path.name.lower() or head.startswith("** ")
        if is_asc and eyelink.SIGNATURE.search(head):
            return eyelink.read_eyelink(path)
    except (OSError, EOFError, zlib.error) as error:
        raise ChromindError(f"{getattr(error, 'strerror', None) or error}.") from error
    export = read_sample_table(source, head, request)
    if export.format.startswith("Pupil Neon") and path.with_name("events.csv").is_file():
        events = read_table(path.with_name("events.csv"), require=("timestamp [ns]", "name"))
        times = numbers_in(events, "timestamp [ns]", check_codes=False)
        export.add_messages(times / 1e6, events["name"])
    return export


def find_recordings(paths: Iterable[PathLike], but: Iterable[PathLike] = ()) -> dict[str, Path]:
    """The recordings among files and folders (searched in depth), by a short unique name."""
    roots, passed = [Path(path) for path in paths], {Path(path).resolve() for path in but}
    found: dict[Path, Path] = {}
    for root in roots:
        below = sorted(root.rglob("*"), key=natural_order) if root.is_dir() else []
        chosen = (p for p in below if _is_recording(p, root) and p.resolve() not in passed)
        for path in chosen if root.is_dir() else [root]:
            found.setdefault(path.parent.resolve() / path.name, path)
    if not found:
        raise ChromindError(f"Found no recordings in {', '.join(map(str, roots)) or 'no path'}.")
    will_read(found)
    return {name.as_posix(): found[path] for path, name in from_common_folder(found).items()}


def copies_among(files: dict[str, Path]) -> dict[str, str]:
    """Each file whose bytes are those of another with a shorter name, and that other."""
    sizes = {name: path.stat().st_size for name, path in files.items() if path.is_file()}
    originals: dict[int, list[str]] = {}
    copies = {}
    for name in sorted(filter(sizes.get, sizes), key=len):
        alike = originals.setdefault(sizes[name], [])
        if first := next((n for n in alike if filecmp.cmp(files[n], files[name], False)), None):
            copies[name] = first
        else:
            alike.append(name)
    return copies


def _is_recording(path: Path, root: Path) -> bool:
    is_hidden = any(part.startswith((".", "__", "~$")) for part in path.relative_to(root).parts)
    is_converted = path.suffix.lower() == ".edf" and path.with_suffix(".asc").exists()
    is_result = path.parent != root and path.with_name(MANIFEST).exists()
    return (
        bool(_RECORDING.fullmatch(path.name))
        and not (is_hidden or is_converted or is_result or _COMPANION.fullmatch(path.name))
        and path.is_file()
    )


def is_person(name: str) -> bool:
    """Whether a name is plainly one participant's, such as p01 or sub-01."""
    return bool(_PERSON.fullmatch(name))


def participant_in(name: str, among: Iterable[str] = ()) -> str:
    """The person that a recording's name stands for, given the names of the study's others.

    It is a part such as sub-01 or p01, or else the file's name without its type. Files that are
    all called the same, as Pupil's are, go by their folders.
    """
    path = PurePosixPath(re.sub(r"\.\w+(\.gz)?$", "", name))
    people = {found[1] for part in path.parts if (found := _PERSON.fullmatch(part))}
    if len(people) == 1:
        return people.pop()
    others = [PurePosixPath(other).name for other in among]
    if others.count(PurePosixPath(name).name) < 2:
        return path.name
    return path.parts[0] if len(set(others)) == 1 else str(path)


def person_at(name: str, participant: str) -> str:
    """A participant with all in the recording's name that may tell them from a namesake.

    That is any folder above theirs, and any word after their name that numbers no session.
    """
    path = PurePosixPath(re.sub(r"\.\w+(\.gz)?$", "", name))
    for depth, part in enumerate(path.parts):
        own = found[1] if (found := _PERSON.fullmatch(part)) else part
        if participant_key(own) == participant_key(participant):
            rest = "/".join(path.parts[depth:]).replace(own, "")
            words = re.findall(r"[^\W_]+", _SESSION.sub("", rest))
            above = [folder for folder in path.parts[:depth] if not folder.startswith("ses-")]
            return "/".join([*above, "_".join([participant, *words])])
    return "/".join([*path.parts[:-1], participant])
