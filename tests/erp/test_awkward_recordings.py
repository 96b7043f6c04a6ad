"""Recordings with pauses, buttons, comments and odd headers, written from their specifications."""

import struct
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from chromind import ChromindError
from chromind.erp import read_recording, run_analysis
from chromind.erp.readers.triggers import decode

pytestmark = pytest.mark.usefixtures("mne")

RATE, LENGTH = 100, 2400
ONSETS = np.arange(200, 2200, 200)
CODES = np.array([2, 1, 1, 2, 1, 2, 2, 2, 1, 1])
NAMES = ["Fz", "Cz", "Pz"]


def planted():
    """Microvolts: a plateau of 4 after the code 1, and of 10 after the code 2."""
    signal = np.random.default_rng(0).normal(0, 0.5, (3, LENGTH))
    for onset, code in zip(ONSETS, CODES, strict=True):
        signal[2, onset + 20 : onset + 60] += 6 * code - 2
    return signal


def analyze(files, **sections):
    usual = {
        "recordings": {"files": files, **sections.pop("reading", {})},
        "events": {"conditions": {"a": 1, "b": 2}},
        "processing": {"reference": "recorded", "epoch_ms": [-200, 700]},
        "contrast": {"name": "P3", "window_ms": [300, 500], "channels": "Pz"},
    }
    return run_analysis(usual | sections, jobs=1)


def check(files, kept=10, **sections):
    result = analyze(files, **sections)
    assert len(result.single_trials) == kept
    assert result.contrasts[0].participant_tests["estimate_uv"][0] == pytest.approx(6, abs=0.3)
    return result


def write_edf(path, extra=(), unit="uV", top=300, starts=None, notes=()):
    """`extra` holds further signals as (label, unit, physical maximum, values)."""
    width, count = 3 if path.suffix == ".bdf" else 2, LENGTH // RATE
    most = 2 ** (8 * width - 1) - 1
    signals = [(n, unit, top, row * top / 300) for n, row in zip(NAMES, planted(), strict=True)]
    rows, data = [], []
    for label, dimension, high, values in [*signals, *extra]:
        digital = np.rint(values / high * most).astype("<i4").view("u1").reshape(-1, 4)
        data.append(digital[:, :width].reshape(count, -1))
        rows.append((label, "", dimension, -high, high, -most, most, "", len(values) // count, ""))
    if starts is not None:
        lists = [f"+{start:g}\x14\x14\0" for start in starts]
        for index, (time, text) in enumerate(notes):
            lists[index] += f"+{time:g}\x14{text}\x14\0"
        data.append([list(one.encode("latin-1").ljust(30 * width, b"\0")) for one in lists])
        rows.append((f"{path.suffix[1:].upper()} Annotations", "", "", -1, 1, -9, 9, "", 30, ""))
    kind = "" if starts is None else f"{path.suffix[1:].upper()}+D"
    fixed = [
        "0",
        "X",
        "X",
        "01.01.20",
        "10.00.00",
        256 * (len(rows) + 1),
        kind,
        count,
        1,
        len(rows),
    ]
    cells = list(zip(fixed, [8, 80, 80, 8, 8, 8, 44, 8, 8, 4], strict=True))
    for column, size in enumerate([16, 80, 8, 8, 8, 8, 8, 80, 8, 32]):
        cells += [(row[column], size) for row in rows]
    header = b"".join(str(cell).encode().ljust(size) for cell, size in cells)
    path.write_bytes(header + np.hstack(data).astype("u1").tobytes())
    return path


ANNOTATED = {"starts": range(24), "notes": list(zip(ONSETS / RATE, CODES, strict=True))}


def port(held=30, codes=CODES):
    values = np.zeros(LENGTH, int)
    for onset, code in zip(ONSETS, codes, strict=True):
        values[onset : onset + held] = code
    return values


def pressed(bit, start, stop):
    return bit * np.isin(np.arange(LENGTH), ONSETS[::2, None] + np.arange(start, stop))


def write_bdf(path, status):
    return write_edf(path / "a.bdf", [("Status", "Boolean", 2**23 - 1, status)])


@pytest.mark.parametrize("suffix", ["edf", "bdf"])
@pytest.mark.parametrize("pause", [0.37, 2, 70])
def test_markers_after_a_pause_in_edf_land_on_their_samples(mne, tmp_path, suffix, pause):
    def clock(seconds):
        return 0.25 + seconds + pause * (seconds >= 11)

    notes = [*zip(clock(ONSETS / RATE), CODES, strict=True), (11.3, "caf\xe9 break")]
    path = write_edf(tmp_path / f"a.{suffix}", starts=clock(np.arange(24)), notes=notes)
    recording = read_recording(path)
    assert recording.breaks == [1100]
    assert recording.markers["sample"].tolist() == [*ONSETS[:5], -1, *ONSETS[5:]]
    check(path)
    with pytest.raises(ChromindError, match="has pauses"):
        read_recording(mne.io.read_raw(path, encoding="latin1", verbose="error"))


@pytest.mark.parametrize(
    ("unit", "top"), [("uv", 300), ("µV", 300), ("\u03bcV", 300), ("nV", 300000), ("mv", 0.3)]
)
def test_edf_units_may_be_spelt_in_any_way(tmp_path, unit, top):
    pulse = ("Pulse", "bpm", 200, np.full(24, 70))
    check(write_edf(tmp_path / "a.edf", [pulse], unit, top, **ANNOTATED))


def test_edf_with_several_rates_gives_the_values_of_reading_it_whole(mne, tmp_path):
    fast = ("EMG", "uV", 300, np.random.default_rng(1).normal(size=LENGTH * 5 // 2))
    path = write_edf(tmp_path / "a.edf", [fast], **ANNOTATED)
    whole = 1e6 * mne.io.read_raw(path, preload=True, verbose="error").get_data()
    for source in (path, mne.io.read_raw(path, verbose="error")):
        found = read_recording(source).read([3, 2], 777, 999)
        np.testing.assert_allclose(found, whole[[3, 2], 777:999])
    check(path)


def test_a_scaled_or_faster_trigger_channel_in_edf_keeps_its_codes(tmp_path):
    fast = np.zeros(4 * LENGTH)
    fast[4 * ONSETS + 1] = CODES
    check(write_edf(tmp_path / "a.edf", [("Trigger", "", 1000, fast)]))


@pytest.mark.parametrize(
    "status",
    [
        port() | pressed(256, 10, 20),
        port() | pressed(512, -10, 50),
        port() | pressed(256, -10, 10),
        port() | 0xFF00,
        port() | 0xFF00 ^ pressed(256, 10, 20),
        port() | 0x80,
        port() | pressed(128, 50, 60),
    ],
)
def test_buttons_and_idle_lines_neither_make_nor_hide_trials(tmp_path, status):
    check(write_bdf(tmp_path, status))


@pytest.mark.parametrize(
    ("bit", "start", "stop", "mask"),
    [(128, 10, 20, 127), (64, -10, 50, 191), (128, 0, 10, 127), (256, 0, 30, 255)],
)
def test_a_line_that_cannot_be_told_from_a_code_is_refused(tmp_path, bit, start, stop, mask):
    path = write_bdf(tmp_path, port() | pressed(bit, start, stop))
    with pytest.raises(ChromindError, match=f"trigger_mask = {mask} "):
        analyze(path)
    check(path, reading={"trigger_mask": mask})


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 0xFFFF).filter(lambda code: code & 255), min_size=10, max_size=10))
def test_pulses_of_any_sixteen_bits_keep_their_codes(codes):
    markers = decode(port(3, codes), None)[0]
    assert markers["code"].tolist() == list(map(str, codes))


def test_a_biosemi_pause_is_a_break(tmp_path):
    status = port() | 1 << 20
    status[:50] |= 1 << 16
    status[430:480] |= 1 << 16
    assert check(write_bdf(tmp_path, status), 9).participants["no_signal"][0] == 1


def raw_with(mne, lines):
    info = mne.create_info([*NAMES, *lines], RATE, ["eeg"] * 3 + ["stim"] * len(lines))
    return mne.io.RawArray([*1e-6 * planted(), *lines.values()], info, verbose="error")


def test_other_trigger_channels_make_no_trials(mne):
    diode = np.random.default_rng(0).normal(0, 0.02, LENGTH) + pressed(1, 70, 90)
    check(raw_with(mne, {"Diode": diode, "Codes": port()}))
    raw = raw_with(mne, {"Button": pressed(1, 70, 90), "Codes": port()})
    with pytest.raises(ChromindError, match="trigger_channel"):
        analyze(raw)
    check(raw, reading={"trigger_channel": "codes"})


def write_brainvision(folder, markers, stated="a", suffix="vhdr"):
    channels = "".join(f"Ch{n}={name},,1,uV\n" for n, name in enumerate(NAMES, 1))
    (folder / f"a.{suffix}").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\n"
        f"DataFile={stated}.eeg\nMarkerFile={stated}.{suffix[0]}mrk\nDataFormat=BINARY\n"
        "DataOrientation=MULTIPLEXED\nNumberOfChannels=3\nSamplingInterval=10000\n"
        f"[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n{channels}"
    )
    lines = (f"Mk{n}={text},{at + 1},1,0\n" for n, (text, at) in enumerate(markers, 1))
    (folder / f"a.{suffix[0]}mrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n" + "".join(lines)
    )
    spare = np.zeros((int(suffix == "ahdr"), LENGTH))
    np.vstack([planted(), spare]).T.astype("<f4").tofile(folder / "a.eeg")
    return folder / f"a.{suffix}"


def stimuli(form="Stimulus,S  {}"):
    return [(form.format(code), onset) for code, onset in zip(CODES, ONSETS, strict=True)]


@pytest.mark.parametrize(
    ("markers", "options", "trials"),
    [
        ([*stimuli(), ("Comment,1", 300), ("Response,2", 500), ("Comment,S  1", 700)], {}, 10),
        (stimuli("Comment,{}"), {}, 10),  # as MNE exports annotations
        (stimuli("Stimulus,s{}"), {}, 10),
        (stimuli(), {"stated": "old name"}, 10),
        (stimuli(), {"suffix": "ahdr"}, 10),
        ([("New Segment,", 230), *stimuli(), ("DC Correction,", 430)], {}, 8),
    ],
)
def test_brainvision_as_it_is_found(tmp_path, markers, options, trials):
    write_brainvision(tmp_path, markers, **options)
    check(tmp_path, trials)


def test_a_missing_part_is_named(tmp_path):
    path = write_brainvision(tmp_path, stimuli())
    (tmp_path / "a.eeg").unlink()
    with pytest.raises(ChromindError, match=r"its part a\.eeg is missing"):
        read_recording(path)


def test_bids_events_keep_the_breaks_of_the_file(tmp_path):
    (folder := tmp_path / "sub-1" / "eeg").mkdir(parents=True)
    (tmp_path / "dataset_description.json").write_text('{"Name": "x"}')
    write_brainvision(folder, [("New Segment,", 0), ("New Segment,", 430)])
    for part in list(folder.iterdir()):
        part.rename(folder / f"sub-1_task-x_eeg{part.suffix}")
    events = pd.DataFrame({"onset": ONSETS / RATE, "duration": 0, "value": CODES})
    events.to_csv(folder / "sub-1_task-x_events.tsv", sep="\t", index=False)
    check(tmp_path, 9)


def write_set(path, data, types, latencies, **fields):
    def records(**columns):
        return np.rec.fromarrays([np.array(c, object) for c in columns.values()], names=[*columns])

    sizes = {"nbchan": 3, "pnts": data.shape[1], "trials": 1, "srate": 100.0, "xmin": 0.0}
    parts = {"chanlocs": records(labels=NAMES), "event": records(type=types, latency=latencies)}
    savemat(path / "a.set", {"EEG": sizes | parts | {"data": data} | fields})
    return path / "a.set"


@pytest.mark.parametrize("boundary", [-99, "-99", "boundary"])
def test_an_eeglab_cut_is_a_break_and_its_history_is_told(tmp_path, boundary):
    history = (
        "EEG = pop_eegfiltnew(EEG, 'locutoff',0.5,'hicutoff',20);\nEEG = pop_subcomp( EEG, 1);"
    )
    events = [*CODES.tolist(), boundary], [*(ONSETS + 1.0), 431.5]
    path = write_set(tmp_path, planted(), *events, history=history, ref="M1 M2")
    assert read_recording(path).breaks == [431]
    told = "filtered (high-pass 0.5 Hz, low-pass 20 Hz) and cleared of independent components"
    assert told in check(path, 9).methods


def test_eeglab_epochs_with_several_events_match_a_trial_table(tmp_path):
    data = np.stack([planted()[:, onset - 20 : onset + 80] for onset in ONSETS], axis=2)
    types = np.column_stack([3 - CODES, CODES, np.full(10, 9)]).ravel().tolist()
    latencies = (100 * np.arange(10)[:, None] + [2.0, 21, 70]).ravel()
    marked = {"rejmanual": np.arange(10) == 4}
    path = write_set(
        tmp_path, data, types, latencies, trials=10, xmin=-0.2, xmax=0.79, reject=marked
    )
    table = pd.DataFrame({"participant": "a", "marker": CODES, "kind": CODES})
    contrast = {"name": "P3", "window_ms": [300, 500], "channels": "Pz", "factors": "kind"}
    check(path, 9, events={}, trials={"table": table}, contrast=contrast)


@pytest.mark.parametrize("stated", [0, 5, 1100, LENGTH])
@pytest.mark.parametrize("bits", [16, 32])
def test_neuroscan_is_read_whole_whatever_its_count_and_a_stop_is_a_break(tmp_path, stated, bits):
    path = write_cnt(tmp_path / "a.cnt", [(0, 0xE0, 430)], stated, bits)
    recording = read_recording(path)
    assert (recording.n_samples, recording.breaks) == (LENGTH, [430])
    assert len(analyze(path).single_trials) == 9


@pytest.mark.parametrize("table", [1, 2, 3])
def test_neuroscan_events_fall_on_the_same_samples_in_each_kind_of_table(tmp_path, table):
    # A rejected block, a response, and a stimulus that came with a button held.
    extra = [(0, 0xC0, 350), (0, 0xD0, 650), (0, 0x02, 2200), (7, 0x01, 2301)]
    recording = read_recording(path := write_cnt(tmp_path / "a.cnt", extra, table=table))
    assert recording.markers["sample"].tolist() == [*ONSETS, 2199, 2300]
    assert recording.markers["code"].tolist()[-2:] == ["KeyPad Response 2", "7"]
    assert recording.bad_spans == [(349, 649)]
    assert len(analyze(path).single_trials) == 8


def write_cnt(path, extra, stated=LENGTH, bits=16, table=2):
    header = bytearray(900 + 75 * 3)
    header[:11] = b"Version 3.0"
    slow = 3 * np.sin(np.arange(LENGTH) * 2 * np.pi / 7)  # shows the width, and averages to zero
    samples = np.rint(100 * (planted() + slow)).T.astype(f"<i{bits // 8}").tobytes()
    struct.pack_into("<H4xH", header, 370, 3, RATE)
    struct.pack_into("<i18xi", header, 864, stated, len(header) + len(samples))
    for index, name in enumerate(NAMES):
        struct.pack_into("<10s9x2f", header, 900 + 75 * index, name.encode(), index, index**2)
        struct.pack_into("<f8xf", header, 959 + 75 * index, 2.048, 1)
    events = [*((code, 0, onset + 1) for code, onset in zip(CODES, ONSETS, strict=True))]
    origin, frame = (0, 1) if table == 3 else (len(header), 3 * bits // 8)
    rows = b"".join(
        struct.pack("<HxBl" + "11x" * (table > 1), code, flags, origin + at * frame)
        for code, flags, at in [*events, *extra]
    )
    path.write_bytes(header + samples + struct.pack("<Bll", table, len(rows), 0) + rows)
    return path


def test_egi_simple_binary(tmp_path):
    header = struct.pack(">i6hi5hih", 4, 2020, 1, 1, 1, 1, 1, 0, RATE, 3, 1, 0, 0, LENGTH, 2)
    frames = np.vstack([planted(), port(1) == 1, port(3) == 2]).T.astype(">f4")
    (path := tmp_path / "a.raw").write_bytes(header + b"DIN1DIN2" + frames.tobytes())
    contrast = {"name": "P3", "window_ms": [300, 500], "channels": "E3"}
    check(path, events={"conditions": {"a": "DIN1", "b": "DIN2"}}, contrast=contrast)


@pytest.mark.parametrize(
    ("marks", "kept"),
    [
        ({430: 0x7FFE}, 9),
        ({350: 0x0300, 351: 0x03FF, 550: 0x0300}, 9),  # rejected before its picture appears
        ({350: 0x03FF, 750: 0x83FF}, 8),
        ({350: 0x0103, 750: 0x8103}, 8),
        ({430: 0x0103}, 10),
    ],
)
def test_gdf_with_a_new_segment_or_a_rejection(tmp_path, marks, kept):
    header = b"GDF 1.25" + b"X X".ljust(160) + b"2020010110000000"
    header += struct.pack("<q44xq3I", 1024, 24, 1, 1, 3)
    header += b"".join(name.encode().ljust(16) for name in NAMES) + b" " * 240 + b"uV      " * 3
    header += np.repeat([-300.0, 300], 3).tobytes() + np.repeat([-30000, 30000], 3).tobytes()
    header += b" " * 240 + np.repeat([RATE, 3], 3).astype("<i4").tobytes() + bytes(96)
    records = np.rint(100 * planted()).astype("<i2").reshape(3, 24, RATE).swapaxes(0, 1)
    n, places = 10 + len(marks), np.array([*ONSETS, *marks]) + 1
    events = struct.pack(f"<B3sI{n}I{n}H", 1, b"d\0\0", n, *places, *CODES, *marks.values())
    (path := tmp_path / "a.gdf").write_bytes(header + records.tobytes() + events)
    check(path, kept)


def test_ant_cnt_is_told_from_neuroscan(tmp_path):
    from antio.libeep import pyeep

    channels = pyeep.create_channel_info()
    for name in NAMES:
        pyeep.add_channel(channels, name, "CPz", "uV")
    handle = pyeep.write_cnt(str(tmp_path / "a.cnt"), RATE, channels, 0)
    pyeep.add_samples(handle, planted().T.ravel().tolist(), 3)
    pyeep.close(handle)
    found = read_recording(tmp_path / "a.cnt").read([0, 1, 2], 0, LENGTH)
    np.testing.assert_allclose(found, planted(), atol=0.01)
    (tmp_path / "a.seg").write_text("NumberSegments=3\r\n44000.5 0.25 970\r\n44000.6 0.5 1000\r\n")
    assert read_recording(tmp_path / "a.cnt").breaks == [430, 1400]


def test_an_egi_folder_with_a_pause(tmp_path):
    from mffpy.bin_writer import BinWriter
    from mffpy.writer import Writer

    start, layout = datetime(2020, 1, 1, tzinfo=UTC), "HydroCel GSN 32 1.0"
    signal = np.tile(planted(), (11, 1)).astype("f4")
    samples = BinWriter(RATE)
    samples.add_block(signal[:, :430])
    samples.add_block(signal[:, 430:], offset_us=3_000_000)
    times = (
        start + timedelta(seconds=onset / RATE + 3 * (onset > 430)) for onset in ONSETS.tolist()
    )
    events = [
        {"beginTime": time, "duration": 1000, "code": f"DIN{code}"}
        for time, code in zip(times, CODES, strict=True)
    ]
    writer = Writer(str(tmp_path / "a.mff"))
    writer.addxml("fileInfo", recordTime=start)
    writer.add_coordinates_and_sensor_layout(layout)
    writer.addbin(samples)
    writer.addxml("eventTrack", "Events_DIN.xml", name="DIN", trackType="EVNT", events=events)
    writer.write()
    contrast = {"name": "P3", "window_ms": [300, 500], "channels": "E3"}
    check(
        tmp_path / "a.mff", 9, events={"conditions": {"a": "DIN1", "b": "DIN2"}}, contrast=contrast
    )


@pytest.mark.parametrize(
    ("call", "edges"),
    [
        ("pop_eegfiltnew(EEG, 0.1, 40, 3300, 0, [], 1)", (0.1, 40)),
        ("pop_eegfiltnew(EEG, [], 40)", (0, 40)),
        ("pop_eegfiltnew(EEG, 45, 55, 330, 1)", (0, 0)),  # a notch
        ("pop_eegfiltnew(EEG, 'locutoff',45,'hicutoff',49,'revfilt',1)", (0, 0)),
        ("pop_basicfilter( EEG, 1:3 , 'Cutoff', [ 0.1 30], 'Filter', 'bandpass')", (0.1, 30)),
        ("pop_firws(EEG, 'fcutoff', 1, 'ftype', 'highpass', 'forder', 826)", (1, 0)),
    ],
)
def test_filters_in_an_eeglab_history(tmp_path, call, edges):
    found = read_recording(write_set(tmp_path, planted(), ["x"], [9.0], history=f"EEG = {call};"))
    assert (found.history.high_pass_hz, found.history.low_pass_hz) == edges
    assert found.markers["sample"].tolist() == [8]
