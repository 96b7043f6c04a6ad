import shutil
import struct

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.erp import Reading, read_recording, run_analysis

pytestmark = pytest.mark.usefixtures("mne")

BIOSEMI = {"1": 7, "2": 1, "4": 1}
FILES = {  # channels, Hz, samples, the first value, markers
    "cnt/scan41_short.cnt": (128, 400, 3070, 74.188, {"7": 3, "109": 2, "0": 1}),
    "curry/Float.cdt": (32, 250, 3750, None, {"2": 11, "1": 2, "Impedance Check": 1}),
    "curry/Legacy.dat": (32, 250, 16 * 251, None, {"2": 10, "1": 6}),
    "curry/test_bdf_stim_channel Curry 7.dat": (3, 500, 5000, 9081.95, BIOSEMI | {"50000": 9}),
    "curry/test_bdf_stim_channel Curry 8.cdt": (3, 500, 5000, 9081.95, BIOSEMI | {"50000": 9}),
    "edf_bdf/test_bdf_stim_channel.bdf": (4, 500, 5000, 9081.95, BIOSEMI),
    "edf_bdf/test_edf_overlapping_annotations.edf": (
        *(64, 128, 15872, None),
        {"T0": 19, "T1": 10, "T2": 9},
    ),
    "brainvision/testbva.vhdr": (32, 200, 2112, None, {"4": 12, "1": 2, "2": 1, "3": 1}),
    "../eeglab_sample/eeglab_data.set": (32, 128, 30504, None, {"square": 80, "rt": 74}),
    "xdf/clock_resets.xdf": (8, 100, 27815, None, 175),
    "xdf/minimal.xdf": (3, 10, 9, 192, 9),
    "xdf/empty_streams.xdf": (1, 1, 10, 0, 1),
}


@pytest.fixture
def formats(reference_data):
    return reference_data / "eeg" / "formats"


def whole(recording):
    return recording.read(range(len(recording.channels)), 0, recording.n_samples)


@pytest.mark.parametrize("name", FILES)
def test_real_files_give_their_documented_values(cli, formats, name):
    channels, rate, samples, first, markers = FILES[name]
    found = cli("erp", "inspect", formats / name, "--json").json
    assert (len(found["channels"]), found["rate_hz"], found["samples"]) == (channels, rate, samples)
    assert markers in (found["markers"], sum(found["markers"].values()))
    if first is not None:
        assert found["first_values_uv"][0] == pytest.approx(first, abs=0.005)


def test_curry_marks_impedance_checks_bad_blocks_and_stops(formats, tmp_path):
    assert read_recording(formats / "curry/Float.cdt").bad_spans == [(1500, 3000)]
    for file in (formats / "curry").glob("Float.*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    events = tmp_path / "Float.cdt.ceo"
    edited = events.read_bytes().replace(b"700010", b"700000")
    events.write_bytes(edited.replace(b"465\t 0\t 2\t", b"465\t 0\t 800001\t"))
    recording = read_recording(tmp_path / "Float.cdt")
    assert (recording.bad_spans, recording.breaks) == ([(1500, 3000)], [465])


def test_details_of_real_files(formats):
    scan = read_recording(formats / "cnt/scan41_short.cnt")
    np.testing.assert_allclose(scan.markers["time_s"], [0.8325, 2.525, 4.16, 5.81, 7.46, 7.6725])
    wide = read_recording(formats / "cnt/test_CNT_events_mne_JWoess_clipped.cnt")
    assert (wide.n_samples, len(wide.markers) + len(wide.bad_spans)) == (90_000, 12)
    np.testing.assert_allclose(whole(wide).std(axis=1), [64.04, 32.06], atol=0.005)
    makers = np.load(formats / "curry/ref_data_continuos.npy")
    np.testing.assert_allclose(whole(read_recording(formats / "curry/Float.cdt")).T, makers)
    assert read_recording(formats / "curry/Legacy.dat").epoched_ms == (-500, 500)
    edf = read_recording(formats / "edf_bdf/test_edf_overlapping_annotations.edf")
    assert {"FC5", "Oz", "Fpz", "POz"} < set(edf.channels)
    assert (
        "claims 100 Hz, but its time stamps give 92."
        in read_recording(formats / "xdf/clock_resets.xdf").flaw
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cnt/eeglab_test.cnt", "promises 26,080 samples"),
        ("curry/Compressed.cdt", "compressed"),
        ("brainvision/testbva.dat", "Give testbva.vhdr"),
        ("curry/LICENSE.txt", "not a recording"),
        ("absent.edf", "no such file"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(cli, formats, name, cause):
    outcome = cli("erp", "inspect", formats / name)
    assert outcome.status == 2
    assert name in outcome.err
    assert cause in outcome.err


@pytest.mark.parametrize("suffix", ["cnt", "cdt", "vhdr", "edf", "bdf", "set", "fif", "xdf", "csv"])
@pytest.mark.parametrize("content", [b"", b"not a recording\n" * 99])
def test_rubbish_is_refused_in_every_format(tmp_path, suffix, content):
    (path := tmp_path / f"rubbish.{suffix}").write_bytes(content)
    with pytest.raises(ChromindError, match=f"rubbish.{suffix}: "):
        read_recording(path)


def write_cnt(path, counts, bits):
    """Channels × samples, with no sample count in the header, as Scan 4.1 leaves it."""
    header = bytearray(900 + 75 * len(counts))
    header[:11] = b"Version 3.0"
    samples = counts.T.astype(f"<i{bits // 8}").tobytes()
    struct.pack_into("<H4xH", header, 370, len(counts), 500)
    struct.pack_into("<i", header, 886, len(header) + len(samples))
    for index in range(len(counts)):
        at = 900 + 75 * index
        struct.pack_into("<10s9x2f", header, at, b"E%d" % index, index % 3, index**2)
        struct.pack_into("<f8xf", header, at + 59, 204.8, 1)
    path.write_bytes(header + samples + struct.pack("<Bll", 2, 0, 0))
    return path


@pytest.mark.parametrize("n_channels", [4, 5, 33])
@pytest.mark.parametrize(
    ("bits", "step", "offset"), [(16, 2, 0), (16, 100, 0), (32, 2, 0), (32, 300, 1e6), (32, 5e4, 0)]
)
def test_a_cnt_file_is_read_at_its_own_width_only(tmp_path, n_channels, bits, step, offset):
    rng = np.random.default_rng(0)
    counts = rng.normal(0, step, (n_channels, 2000)).cumsum(axis=1)
    counts = np.rint(counts + offset * rng.normal(size=(n_channels, 1)))
    path = write_cnt(tmp_path / "a.cnt", counts, bits)
    np.testing.assert_allclose(whole(read_recording(path)), counts, rtol=1e-6)
    with pytest.raises(ChromindError, match=f"have {bits} bits"):
        read_recording(path, Reading(cnt_bits=48 - bits))


@pytest.mark.parametrize("bits", [16, 32])
@pytest.mark.parametrize("stated", [2100, 4100, 7000])
def test_a_whole_cnt_file_is_read_though_its_count_is_too_high(tmp_path, bits, stated):
    counts = np.rint(np.random.default_rng(0).normal(0, 9, (4, 2000)).cumsum(axis=1))
    content = bytearray(write_cnt(tmp_path / "a.cnt", counts, bits).read_bytes())
    struct.pack_into("<i", content, 864, stated)
    (tmp_path / "a.cnt").write_bytes(content)
    np.testing.assert_allclose(whole(read_recording(tmp_path / "a.cnt")), counts, rtol=1e-6)


def test_a_cnt_file_whose_signal_shows_no_width_needs_to_be_told(tmp_path):
    noise = np.random.default_rng(0).integers(-99, 99, (4, 9000))
    path = write_cnt(tmp_path / "a.cnt", noise, 16)
    with pytest.raises(ChromindError, match="Set cnt_bits"):
        read_recording(path)
    np.testing.assert_allclose(whole(read_recording(path, Reading(cnt_bits=16))), noise, rtol=1e-6)


def test_a_trigger_channel_keeps_the_numbers_that_were_sent(mne, tmp_path):
    codes = np.zeros(1000)
    codes[100:110], codes[110:120], codes[500] = 200, 7, 31
    codes[:3], codes[700:707], codes[998:] = 9, [1, 3, 3, 3, 3, 3, 2], 5  # 1 and 2 were never sent
    info = mne.create_info(["Cz", "Status"], 100, ["eeg", "stim"])
    raw = mne.io.RawArray([codes * 0, codes + 0xFF00], info, 50, verbose="error")
    raw.save(tmp_path / "a_raw.fif.gz", verbose="error")
    markers = read_recording(tmp_path / "a_raw.fif.gz", Reading(trigger_mask=255)).markers
    assert markers[["sample", "code"]].to_numpy().tolist() == [
        [0, "9"],
        [100, "200"],
        [110, "7"],
        [500, "31"],
        [701, "3"],
        [998, "5"],
    ]


def write_xdf(path, streams):
    """Each stream is its header's inner XML, then time stamps, then the bytes of each sample."""

    def chunk(tag, number, body):
        return struct.pack("<BIHI", 4, len(body) + 6, tag, number) + body

    parts = [b"XDF:"]
    for number, (header, stamps, samples) in enumerate(streams, 1):
        rows = (struct.pack("<Bd", 8, t) + row for t, row in zip(stamps, samples, strict=True))
        parts.append(chunk(2, number, f"<info>{header}</info>".encode()))
        parts.append(chunk(3, number, struct.pack("<BI", 4, len(stamps)) + b"".join(rows)))
    path.write_bytes(b"".join(parts))


def xdf_header(name, kind, count, rate, form, channels=""):
    return (
        f"<name>{name}</name><type>{kind}</type><channel_count>{count}</channel_count>"
        f"<nominal_srate>{rate}</nominal_srate><channel_format>{form}</channel_format>"
        f"<desc><channels>{channels}</channels></desc>"
    )


def test_xdf_and_bids_give_the_same_amplitudes_as_the_original(study, tmp_path, analysis_file):
    source = read_recording(study / "eeg" / "sim01.vhdr")
    events = source.markers[source.markers["code"].str.isdigit()]
    labels = "".join(
        f"<channel><label>{name}</label><unit>volts</unit></channel>" for name in source.channels
    )
    eeg = (
        xdf_header("Amp", "EEG", len(source.channels), 125, "float32", labels),
        5000 + np.arange(source.n_samples) / 125,
        [row.tobytes() for row in (whole(source).T / 1e6).astype("<f4")],
    )
    gaze = (xdf_header("Eyes", "Gaze", 1, 60, "float32"), [5000, 5000.02], [bytes(4)] * 2)
    marks = [bytes([1, len(code)]) + code.encode() for code in events["code"]]
    markers = (xdf_header("Study", "Markers", 1, 0, "string"), 5000.003 + events["time_s"], marks)
    write_xdf(tmp_path / "sim01.xdf", [gaze, eeg, markers])

    folder = tmp_path / "bids" / "sub-sim01" / "eeg"
    folder.mkdir(parents=True)
    (tmp_path / "bids" / "dataset_description.json").write_text('{"Name": "x"}')
    for suffix in ("eeg", "vmrk"):
        shutil.copy(study / "eeg" / f"sim01.{suffix}", folder)
    shutil.copy(study / "eeg" / "sim01.vhdr", folder / "sub-sim01_task-rate_eeg.vhdr")
    kinds = np.where(events["code"].astype(int) > 200, "other", "picture")
    columns = {"onset": events["time_s"], "duration": 0, "trial_type": kinds}
    pd.DataFrame(columns | {"value": events["code"]}).to_csv(
        folder / "sub-sim01_task-rate_events.tsv", sep="\t", index=False
    )

    original, *others = (
        run_analysis(analysis_file(files, trials={"table": study / "trials.csv"})).single_trials
        for files in (source.path, "{participant}.xdf", "bids")
    )
    assert len(original) > 30
    for other in others:
        pd.testing.assert_frame_equal(other, original, atol=1e-4)
    by_name = analysis_file(
        "bids", events={"codes": "Picture"}, contrast=[{"name": "all", "window_ms": [0, 99]}]
    )
    assert run_analysis(by_name).participants["trials"][0] == 58


@pytest.mark.parametrize("lost", [0, 12, 120])
def test_samples_lost_from_an_xdf_stream_move_no_marker(tmp_path, lost):
    sent = np.delete(np.arange(15_000), np.arange(4800, 4800 + lost))
    delays = np.random.default_rng(0).uniform(-0.01, 0.01, 1250)[sent // 12]
    eeg = (
        xdf_header("Amp", "EEG", 1, 250, "float32"),
        900 + sent / 249.5 + delays,
        [value.tobytes() for value in sent.astype("<f4")],
    )
    at = np.arange(500, 15_000, 1000)
    markers = (xdf_header("Study", "Markers", 1, 0, "string"), 900 + at / 249.5, [b"\1\1x"] * 15)
    write_xdf(tmp_path / "a.xdf", [eeg, markers])
    recording = read_recording(tmp_path / "a.xdf")
    np.testing.assert_allclose(whole(recording)[0, recording.markers["sample"]], at, atol=1)
    assert (recording.breaks[:1], recording.flaw) == ([4800] if lost else [], None)


def test_a_stimulus_may_be_bad_without_marking_the_signal(save_fif):
    marks = [(1, "bad"), (2, "badger"), (3, "BAD_blink"), (4, "bad muscle"), (5, "Bad Interval/")]
    recording = read_recording(save_fif("a", {"Cz": np.zeros(2000)}, marks))
    assert (list(recording.markers["code"]), len(recording.bad_spans)) == (["bad", "badger"], 3)


def test_a_muse_table_saved_by_pandas_gains_no_channel(tmp_path):
    table = pd.DataFrame({"timestamps": np.arange(99) / 256, "TP9": 1.5, "Marker0": 0})
    table.to_csv(tmp_path / "a.csv")
    assert read_recording(tmp_path / "a.csv").channels == ["TP9"]


def test_an_epoched_eeglab_set_is_found_by_its_events_names(tmp_path, analysis_file):
    from scipy.io import savemat

    def records(**columns):
        return np.rec.fromarrays([np.array(c, object) for c in columns.values()], names=[*columns])

    data = np.random.default_rng(0).normal(0, 9, (2, 121, 3))
    kinds = ["square", np.array(["square", "rt"], object), "square"]
    sizes = {"nbchan": 2, "pnts": 121, "trials": 3, "srate": 100.0, "xmin": -0.2, "xmax": 1.0}
    events = records(type=["square", "square", "rt", "square"], latency=[21, 142, 170, 263])
    parts = {"data": data, "chanlocs": records(labels=["Cz", "Pz"]), "event": events}
    savemat(tmp_path / "a.set", {"EEG": sizes | parts | {"epoch": records(eventtype=kinds)}})
    path = analysis_file(
        "a.set",
        events={"codes": "square"},
        processing={"reference": "recorded", "low_pass_hz": 0, "baseline_ms": False},
        contrast=[{"name": "x", "window_ms": [0, 1000]}],
    )
    found = run_analysis(path).single_trials["Pz_0_1000_uv"]
    np.testing.assert_allclose(found, data[1, 20:].mean(axis=0), rtol=1e-5)


def test_epoched_files_are_cut_at_their_own_time_zero(mne, tmp_path, analysis_file):
    data = np.random.default_rng(0).normal(0, 1e-6, (6, 1, 151))
    data[:, :, 60:71] += 20e-6
    epochs = mne.EpochsArray(data, mne.create_info(["Pz"], 100, "eeg"), tmin=-0.5, verbose="error")
    epochs.save(tmp_path / "a-epo.fif", verbose="error")
    sections = {"events": {"codes": 1}, "contrast": [{"name": "x", "window_ms": [100, 200]}]}
    processing = {"reference": "recorded", "low_pass_hz": 0, "baseline_ms": False}
    result = run_analysis(analysis_file("a-epo.fif", processing=processing, **sections))
    expected = 1e6 * data[:, 0, 60:71].mean(axis=1)
    np.testing.assert_allclose(result.single_trials["Pz_100_200_uv"], expected, rtol=1e-6)
    with pytest.raises(ChromindError, match="already cut into epochs from -500 to 1000 ms"):
        run_analysis(
            analysis_file(
                "a-epo.fif", processing=processing | {"epoch_ms": [-600, 900]}, **sections
            )
        )
