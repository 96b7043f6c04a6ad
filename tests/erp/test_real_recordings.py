"""The values documented with the reference recordings, through the command."""

import json

import pandas as pd
import pytest


@pytest.mark.parametrize(("limit", "kept", "pz"), [(100, 70, 16.767), (0, 80, 17.959)])
def test_the_p3_of_the_eeglab_sample(cli, reference_data, analysis_file, tmp_path, limit, kept, pz):
    path = analysis_file(
        reference_data / "eeg/eeglab_sample/eeglab_data.set",
        events={"codes": "square"},
        processing={"reference": "recorded", "reject_uv": limit},
        contrast=[{"name": "P3", "window_ms": [300, 500], "channels": "PZ"}],
    )
    found = cli("erp", path, "--json", "--tables", tmp_path / "tables").json
    means = {row["channel"]: row["amplitude_uv"] for row in found["conditions"]}
    assert (found["participants"][0]["kept"], len(means), found["simulated"]) == (kept, 30, False)
    assert means["Pz"] == pytest.approx(pz, abs=5e-4)
    if limit:
        others = [means[name] for name in ("Fz", "Cz", "Oz")]
        assert others == pytest.approx([19.639, 20.871, 3.855], abs=5e-4)
        (test,) = found["participant_tests"]
        assert (test["df2"], round(test["t"], 2)) == (69, 9.21)
        wave = pd.read_csv(tmp_path / "tables/waveforms.csv", index_col="time_ms")["amplitude_uv"]
        assert (round(wave.max(), 2), round(wave.idxmax())) == (30.63, 430)


def test_the_n170_of_four_people_despite_a_failed_run(cli, reference_data, analysis_file):
    path = analysis_file(
        reference_data / "eeg/muse_n170/*.csv",
        events={"conditions": {"house": 1, "face": 2}},
        processing={"reference": "recorded"},
        contrast=[{"name": "N170", "window_ms": [190, 240], "channels": ["TP9", "TP10"]}],
    )
    outcome = cli("erp", path, "--json")
    assert outcome.status == 1
    assert "faulty_sub-10_one_marker.csv: it has only 1 trial marker" in outcome.err
    found = json.loads(outcome.out)
    people = pd.DataFrame(found["participants"]).dropna(subset="trials")
    assert list(people["trials"]) == [1174, 395, 788, 192]
    assert list(people["trials"] - people["no_signal"]) == [1171, 394, 785, 191]
    face, house = (part for _, part in pd.DataFrame(found["means"]).groupby("condition"))
    assert list(face["n_trials"]) == [559, 180, 302, 97]
    assert list(house["n_trials"]) == [573, 183, 327, 87]
    assert list(face["amplitude_uv"].round(3)) == [-0.906, 0.759, -0.100, -1.834]
    assert list(house["amplitude_uv"].round(3)) == [0.941, 1.087, 0.983, 1.474]
    tests = pd.DataFrame(found["participant_tests"])
    assert list(tests["t"].round(3)) == [-4.188, -0.351, -1.562, -2.436]
    assert list(tests["p"]) == pytest.approx([3e-5, 0.73, 0.12, 0.016], rel=0.02)


@pytest.mark.parametrize("method", ["ica", "regression"])
def test_eye_correction_is_refused_at_the_forehead_alone(
    cli, reference_data, analysis_file, method
):
    path = analysis_file(
        reference_data / "eeg/eeglab_sample/eeglab_data.set",
        events={"codes": "square"},
        processing={"reference": "recorded", "eye_correction": method},
        contrast=[{"name": at, "window_ms": [300, 500], "channels": at} for at in ("Fpz", "Pz")],
    )
    outcome = cli("erp", path, "--json")
    tested = [row["contrast"] for row in json.loads(outcome.out)["summary"]]
    assert (outcome.status, tested) == (1, ["Pz"])
    assert "failed: Contrast Fpz is refused" in outcome.err
