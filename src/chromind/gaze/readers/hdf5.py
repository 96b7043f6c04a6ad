"""The HDF5 files of PsychoPy's ioHub and of Titta."""

import io
import pickle
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.gaze.readers.export import Export, Validation
from chromind.gaze.readers.table import Request, read_sample_table

_IOHUB = "data_collection/events"
_SAMPLES = ("BinocularEyeSampleEvent", "MonocularEyeSampleEvent", "GazepointSampleEvent")


def read_hdf5(path: Path, request: Request) -> Export:
    """The samples and messages of either program."""
    with h5py.File(path) as file:
        try:
            if _IOHUB in file:
                return _iohub(file[_IOHUB], request)
            if "gaze/axis0" in file:
                return _titta(file, request)
        except (KeyError, pickle.UnpicklingError) as error:
            raise ChromindError(f"a part of this HDF5 file is missing ({error}).") from error
    raise ChromindError("this HDF5 file is neither ioHub's nor Titta's. Save it as a table.")


def _iohub(events: h5py.Group, request: Request) -> Export:
    tables = (events.get(f"eyetracker/{name}") for name in _SAMPLES)
    samples = next((table for table in tables if table is not None and len(table)), None)
    if samples is None:
        raise ChromindError("this ioHub file has no gaze samples. Was the tracker recording?")
    table = pd.DataFrame(samples[:])
    export = read_sample_table(table, "", request)
    if (found := events.get("experiment/MessageEvent")) is not None and len(found):
        if "session" in export.labels and export.labels["session"].nunique() > 1:
            raise ChromindError("its sessions share one list of messages. Save each as a table.")
        texts = (text.decode(errors="replace") for text in found["text"])
        export.add_messages(1000 * found["time"].astype(float), texts)
    return export


def _titta(file: h5py.File, request: Request) -> Export:
    # Messages are on the system's clock.
    table = _frame(file["gaze"]).drop(columns="device_time_stamp", errors="ignore")
    export = read_sample_table(table, "", request)
    if "msg" in (messages := _frame(file.get("msg"))):
        export.add_messages(messages["system_time_stamp"].to_numpy(float) / 1000, messages["msg"])
    if "Calibration used" in (history := _frame(file.get("calibration_history"))):
        for _, used in history[history["Calibration used"] == "used"].tail(1).iterrows():
            export.validations += (
                Validation(0, eye, float(used[f"offset_{eye}_eye (deg)"])) for eye in export.eyes
            )
    return export


def _frame(group: h5py.Group | None) -> pd.DataFrame:
    """A frame as pandas stores it. Its own reader would run any code that the file holds."""
    columns: dict[str, Any] = {}
    for block in range(0 if group is None else group.attrs.get("nblocks", 0)):
        assert group is not None
        stored = group[f"block{block}_values"]
        if "shape" in stored.attrs:  # pandas' mark of an empty block
            continue
        names = [name.decode() for name in group[f"block{block}_items"]]
        if stored.dtype == object:
            values = _ArrayUnpickler(io.BytesIO(stored[0].tobytes())).load()
        else:  # in the file's own type, as h5py cannot convert the bit fields that hold flags
            values = np.empty(stored.shape, stored.dtype)
            stored.id.read(h5py.h5s.ALL, h5py.h5s.ALL, values, stored.id.get_type())
        columns |= zip(names, np.reshape(values, (-1, len(names))).T, strict=True)
    return pd.DataFrame(columns)


class _ArrayUnpickler(pickle.Unpickler):
    """Loads NumPy arrays of text and numbers, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return getattr(np, name, None) or np.empty(0).__reduce__()[0]
        raise ChromindError(f"it holds a Python object ({module}.{name}). Save it as a table.")
