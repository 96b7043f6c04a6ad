import json

import numpy as np
import pytest


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, default=str)


@pytest.fixture(scope="session")
def mne():
    return pytest.importorskip("mne")


@pytest.fixture
def analysis_file(tmp_path, mne):
    """Write an analysis of some files, with any other sections as keywords."""

    def write(files, recordings=(), **sections):
        sections["recordings"] = {"files": files, **dict(recordings)}
        path = tmp_path / "analysis.toml"
        path.write_text("\n".join(f"{name} = {_toml(part)}" for name, part in sections.items()))
        return path

    return write


@pytest.fixture(scope="session")
def study(tmp_path_factory, mne):
    """The folder of a small simulated study with little noise."""
    from chromind.erp import simulate_study

    folder = tmp_path_factory.mktemp("study")
    simulate_study(folder, participants=8, trials=48, rate_hz=125, noise_uv=1.5, jobs=1, rng=1)
    return folder


@pytest.fixture
def save_fif(tmp_path, mne):
    """Write microvolts, by channel name, at 200 Hz with markers given as (seconds, label)."""

    def save(name, signal, markers, durations=0):
        info = mne.create_info(list(signal), 200, "eeg")
        raw = mne.io.RawArray(1e-6 * np.array([*signal.values()]), info, 777, verbose="error")
        onsets, labels = zip(*markers, strict=True)
        raw.set_annotations(mne.Annotations(onsets, durations, list(map(str, labels))))
        raw.save(tmp_path / f"{name}.fif", fmt="double", overwrite=True, verbose="error")
        return tmp_path / f"{name}.fif"

    return save
