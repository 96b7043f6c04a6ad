"""chromind erp"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from chromind.cli.options import Jobs, Json, Output, Pool, Report, Seed, TableFlags, command_app
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError
from chromind.io.outputs import check_folder, guarding, refuse_overwriting

if TYPE_CHECKING:
    from chromind.erp import ErpResult
    from chromind.predict import Fit

app = command_app("erp")

# A row for every trial, channel or sample: these go to files.
_LONG_TABLES = (
    "events",
    "single_trials",
    "waveforms",
    "difference_waves",
    "participant_waveforms",
    "regression_slopes",
)


@app.default
def analyze(
    analysis: Path,
    /,
    *,
    output: Output = None,
    tables: Path | None = None,
    fif: Path | None = None,
    features: Path | None = None,
    report: Report = None,
    json: Json = False,
    jobs: Jobs = None,
    seed: Seed = 0,
    pool: Pool = None,
    **reading: Unpack[TableFlags],
) -> int:
    """Take EEG recordings to amplitudes, statistics and a report.

    Parameters
    ----------
    analysis
        A TOML file that names the recordings. `chromind erp init` writes one to fill in.
    output
        Write the single-trial amplitudes here, ready for `chromind predict fit`.
    tables
        Write every table into this folder.
    fif
        Write each person's cleaned epochs and averages into this folder, for MNE.
    features
        A table from `chromind measure`. With it, high ratings are told from low ones by the
        picture alone, then with its context and the amplitudes, as in the paper.
    """
    from chromind.erp import TABLE_FILES, run_analysis

    written = [tables / name for name in TABLE_FILES] if tables else []
    refuse_overwriting(filter(None, [features]), output, report, *written)
    if tables:
        check_folder(tables, TABLE_FILES)
    if fif:
        if tables and tables.resolve() == fif.resolve():
            raise ChromindError("Give --fif and --tables a folder each.")
        check_folder(fif, [path.name for path in fif.glob("*-[ea][pv][oe].fif")])
    with guarding(*written):
        result = run_analysis(
            analysis, jobs=jobs, rng=seed, progress=show_progress, pool=pool, **reading
        )
    if result.simulated:
        remark("These data are simulated.")
    for message in [*(f"failed: {failure}" for failure in result.failures), *result.notes]:
        remark(message)
    found = result.tables()
    save_table(found["single_trials"], output)
    if tables:
        result.write_tables(tables)
        remark(f"Wrote {len(found)} tables to {tables}")
    if fif:
        result.write_fif(fif)
        remark(f"Wrote epochs and averages to {fif}")
    model = _model(result, features, seed, jobs) if features else None
    if report:
        from chromind.report import erp_report

        erp_report(result, report, model)
        remark(f"Wrote {report}")
    if json:
        words = {key: getattr(result, key) for key in ("simulated", "methods", "notes", "failures")}
        short = {name: found[name] for name in found if name not in _LONG_TABLES}
        print_json(words | short | {"model": model and model.summary()})
    else:
        _print_summary(result, model)
    return 1 if result.failures or (features and not model) else 0


def _model(result: ErpResult, features: Path, seed: int, jobs: int | None) -> Fit | None:
    from chromind import predict

    try:
        model = predict.fit_trials(result.single_trials, features, rng=seed, jobs=jobs)
    except ChromindError as error:  # the amplitudes and their report still stand
        remark(f"failed: the model of ratings: {error}")
        remark("For the model's options, write the single trials with -o and use `predict fit`.")
        return None
    for message in (*model.omissions, *model.remarks):
        remark(str(message))
    return model


def _print_summary(result: ErpResult, model: Fit | None) -> None:
    print(f"{result.describe()}\n")
    shown = ["comparison", "estimate_uv", "df1", "df2", "F", "p"]
    if result.contrasts and result.participants["included"].sum() > 1:
        print_table(result.summary[["contrast", "from_ms", "to_ms", *shown, "p_adjusted", "test"]])
    elif result.contrasts:
        print("Tests over the trials of one participant:")
        tests = result.tables()["participant_tests"].reindex(columns=["contrast", *shown])
        print_table(tests.assign(p_adjusted=[c.summary["p_adjusted"] for c in result.contrasts]))
    for contrast in (contrast for contrast in result.contrasts if len(contrast.latencies)):
        print(printable(f"\nFractional-area latencies of {contrast.name}:"))
        print_table(contrast.latencies.drop(columns=["se_ms", "t", "df", "over"]))
    for test in [*result.cluster_tests, *result.regressions]:
        print(printable(f"\nStrongest clusters of {test.factor}, {test.comparison}:"))
        print_table(test.clusters.drop(columns="channels").head(3))
    if result.ratings:
        print(printable(f"\nRatings: {result.describe_ratings()}"))
    if model:
        print(printable(f"\n{model.describe()}"))
        print_table(model.comparison)


@app.command
def init(path: Path = Path("analysis.toml"), /) -> None:
    """Write an analysis file with every setting explained."""
    from chromind.erp import write_template

    write_template(path)
    print(printable(f"Wrote {path}. Name your files in it, then run: chromind erp {path}"))


@app.command
def inspect(
    recording: Path,
    /,
    *,
    cnt_bits: Literal[16, 32] | None = None,
    stream: str | None = None,
    trigger_mask: int | None = None,
    trigger_channel: str | None = None,
    json: Json = False,
) -> None:
    """Show a recording's channels, sampling rate and markers.

    Parameters
    ----------
    cnt_bits
        A Neuroscan CNT file's sample width, if its signal does not show it.
    stream
        The EEG stream of an XDF file that has several.
    trigger_mask
        The bits of a trigger channel that carry the code.
    trigger_channel
        The one channel to take markers from.
    """
    from chromind.erp import read_recording

    triggers = {"trigger_mask": trigger_mask, "trigger_channel": trigger_channel}
    opened = read_recording(recording, {"cnt_bits": cnt_bits, "stream": stream} | triggers)
    found = opened.summary()
    if json:
        print_json(found)
        return
    seconds = found["samples"] / found["rate_hz"]
    lines = {"Samples": f"{found['samples']:,} at {found['rate_hz']:g} Hz ({seconds:,.1f} s)"}
    for kind, title in (("eeg", "EEG"), ("eog", "Eyes"), ("other", "Other")):
        names = opened.channels_of(kind)
        lines[f"{title} ({len(names)})"] = " ".join(names)
    lines |= {
        "Marked bad": " ".join(found["bad_channels"]),
        "First values": " ".join(f"{value:.3f}" for value in found["first_values_uv"]) + " µV",
        "Markers": _marker_counts(found["markers"]) or "none",
        "Stretches marked bad": found["bad_spans"],
        "Breaks": found["breaks"],
        "Epoched": "{:g} to {:g} ms".format(*found["epoched_ms"]) if found["epoched_ms"] else "",
        "Cannot be analysed": found["flaw"],
    }
    print(printable("\n".join(f"{title}: {text}" for title, text in lines.items() if text)))


def _marker_counts(counts: dict[str, int]) -> str:
    """Codes that count up and are equally common make a range, as `events.codes` takes them."""
    runs: list[list[str]] = []
    for code, count in counts.items():
        last = runs[-1][-1] if runs else ""
        if last.isdecimal() and code == str(int(last) + 1) and count == counts[last]:
            runs[-1].append(code)
        else:
            runs.append([code])
    return ", ".join(
        f"{run[0]}-{run[-1]} ({counts[run[0]]} each)"
        if len(run) > 2
        else ", ".join(f"{code} ({counts[code]})" for code in run)
        for run in runs
    )


@app.command
def simulate(
    folder: Path,
    /,
    *,
    participants: int = 16,
    trials: int = 240,
    effect_scale: float = 1,
    rate_hz: float = 250,
    noise_uv: float = 7,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Write a simulated study, with effects of known size, into a new folder.

    Parameters
    ----------
    participants
        How many people. Every fourth blinks too much to be kept without eye correction.
    trials
        Trials a person, besides ten for practice.
    effect_scale
        Multiplies the planted effects of 2 µV. 0 plants none.
    rate_hz
        The sampling rate. The default study takes 0.8 GB.
    noise_uv
        The standard deviation of the background at each electrode.
    """
    from chromind.erp import simulate_study

    analysis = simulate_study(
        folder,
        participants=participants,
        trials=trials,
        effect_scale=effect_scale,
        rate_hz=rate_hz,
        noise_uv=noise_uv,
        jobs=jobs,
        rng=seed,
        progress=show_progress,
    )
    print(printable(f"Wrote a simulated study. Now run: chromind erp {analysis} --report erp.html"))
