"""chromind gaze"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from cyclopts import Parameter, validators

from chromind.cli.options import (
    WRITTEN,
    Flag,
    Jobs,
    Json,
    Names,
    NewTable,
    Output,
    Pool,
    Report,
    Seed,
    TableFlags,
    command_app,
)
from chromind.cli.output import print_json, print_table, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError, abridged

if TYPE_CHECKING:
    import pandas as pd

    from chromind.gaze import GazeAnalysis, GazeStudy

app = command_app("gaze")

_READING = (
    "screen_px", "screen_cm", "distance_cm", "eye", "columns", "time_unit", "fractions", "units",
    "origin", "y_axis", "scene_camera", "by", "pool", "onset", "offset", "window_ms", "trials",
    "pictures", "placement",
)  # fmt: skip
_DETECTION = ("areas", "method", "min_duration_ms", "dispersion_deg")


@app.command
def fixations(
    paths: list[Path],
    /,
    *,
    screen_px: str | None = None,
    screen_cm: str | None = None,
    distance_cm: float | None = None,
    areas: Path | None = None,
    trials: Path | None = None,
    pictures: Path | None = None,
    placement: Literal["center", "fit", "fill"] | None = None,
    onset: str | None = None,
    offset: str | None = None,
    window_ms: Annotated[tuple[float, float] | None, Parameter(negative=())] = None,
    max_lost: Annotated[float, Parameter(validator=validators.Number(gte=0, lte=1))] = 1,
    method: Literal["adaptive", "dispersion"] = "adaptive",
    min_duration_ms: float | None = None,
    dispersion_deg: float = 0.25,
    eye: Literal["both", "left", "right"] = "both",
    columns: Names = None,
    time_unit: Literal["s", "ms", "us", "ns"] | None = None,
    fractions: Flag = False,
    units: Literal["px", "fraction", "norm", "height", "deg", "cm", "mm"] | None = None,
    origin: Literal["top-left", "center", "bottom-left"] | None = None,
    y_axis: Literal["up", "down"] | None = None,
    scene_camera: Flag = False,
    by: Names = None,
    pool: Pool = None,
    namesakes: Literal["same", "different"] | None = None,
    tables: Annotated[Path | None, WRITTEN] = None,
    dwell: NewTable = None,
    picture: Path | None = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    jobs: Jobs = None,
    **reading: Unpack[TableFlags],
) -> int:
    """Find fixations, saccades and dwell in one recording or a whole study.

    Parameters
    ----------
    paths
        Files or folders: tables of time (ms), x and y (px), or the exports of eye trackers.
    screen_px
        The screen in pixels, such as 1920x1080, unless the file states it.
    screen_cm
        The same area in centimetres, such as 50.9x28.6.
    distance_cm
        From the eyes to the screen.
    method
        adaptive follows the recording's noise; dispersion is Holmes and Zanker's rule.
    min_duration_ms
        The shortest fixation. The default is 40, or 100 with the dispersion rule.
    dispersion_deg
        The square that gaze must stay in under the dispersion rule.
    eye
        both takes the point between the eyes, or the one eye that is seen.
    columns
        The columns of time, x and y, if they have other names: TIME,X,Y.
    time_unit
        The unit of a table's times, if it is not clear from the file.
    fractions
        Positions run from 0 to 1 across and down the screen.
    units
        The positions' unit, if the file does not say. norm, height, deg and cm are PsychoPy's.
    origin
        Where the positions count from, if the file does not say.
    y_axis
        Which way y points. By default, down from the top left and otherwise up.
    scene_camera
        Accept a head-mounted camera's positions. The screen options then describe its image.
    by
        More columns that tell trials apart. participant=COL also says what a column is.
    namesakes
        Whether recordings such as a/p01 and b/p01 are of the same person or of different people.
    areas
        A table of areas of interest (area, left, top, width, height), or Data Viewer's .ias.
    trials
        A table of the trials' variables and, if need be, their stimulus, onset_ms and offset_ms.
    pictures
        The folder of the stimuli's pictures.
    placement
        Where the pictures lay, if no file says: at their own size, fitted, or stretched.
    onset
        The first words of the message that marks a stimulus's onset, or none for whole trials.
    offset
        The same for its end.
    window_ms
        Measure only from this time to that after each onset, such as 0 3000.
    max_lost
        Leave out the trials that lose more than this share of their gaze.
    tables
        Write all tables into this folder: events, trials, dwell, quality and pictures.
    dwell
        Write the measures of each area in each trial to this table.
    picture
        For one recording, what filled the screen, to draw under its scan paths.
    """
    given = locals()
    options: dict[str, Any] = {**{name: given[name] for name in _READING}, **reading}
    detection = {name: given[name] for name in _DETECTION}
    is_one = len(paths) == 1 and not paths[0].is_dir()
    if picture and not is_one:
        raise ChromindError("`picture=` is for one recording. Give a folder, as `pictures=FOLDER`.")

    from chromind import gaze
    from chromind.gaze.study.batch import study_of

    analysis = study = None
    if is_one:
        analysis = gaze.analyze_gaze(gaze.read_recording(paths[0], **options), **detection)
        several = {"participant", "stimulus"} & analysis.recording.trials[0].labels.keys()
        as_study = bool(report and not picture and (several or pictures))
        study = study_of(analysis, max_lost) if tables or as_study or max_lost < 1 else None
        shown, facts, line = _of_recording(analysis, study)
    else:
        as_study = True
        options["namesakes"] = namesakes
        study = gaze.analyze_gaze_study(
            paths, max_lost=max_lost, jobs=jobs, progress=show_progress, **options, **detection
        )
        shown, facts, line = _of_study(study)
    if dwell and "dwell" not in shown:
        raise ChromindError("Dwell needs areas of interest. Give them with `areas=TABLE`.")
    if study and tables:
        remark(f"Wrote {', '.join(path.name for path in study.save(tables))} to {tables}")
    save_table(shown["fixations"], output)
    if dwell:
        save_table(shown["dwell"], dwell)
    if report:
        from chromind.report import gaze_report, gaze_study_report

        if study and as_study:
            gaze_study_report(study, report)
        elif analysis:
            gaze_report(analysis, report, picture=picture)
        remark(f"Wrote {report}")
    if json:
        print_json(facts | shown)
    else:
        print(line)
        names = ("fixations", "dwell") if is_one else ("participants", "pictures")
        for name in () if output or tables else names:
            _print(shown.get(name))
    return 1 if study and study.failures else 0


def _of_recording(analysis: GazeAnalysis, study: GazeStudy | None) -> tuple[dict, dict, str]:
    """The tables to show, the other facts for JSON, and a line that sums them up."""
    recording = analysis.recording
    for note in recording.notes:
        remark(note)
    shown = {"fixations": (study.fixations if study else analysis.fixation_table()).round(3)}
    if analysis.areas:
        shown["dwell"] = (study.dwell if study else analysis.dwell_table()).round(4)
    names = ("format", "screen", "sample_count", "rate_hz", "lost_share", "notes")
    count = len(shown["fixations"])
    line = (
        f"{count:,} fixation{'s' * (count != 1)} in {recording.duration_ms / 1000:,.1f} s "
        f"({recording.format}, {recording.rate_hz:.0f} Hz, {recording.lost_share:.1%} lost)"
    )
    return shown, {"file": recording.source} | {n: getattr(recording, n) for n in names}, line


def _of_study(study: GazeStudy) -> tuple[dict, dict, str]:
    for note, recordings in study.notes.items():
        remark(f"{note} ({abridged(recordings, 3)})")
    for cause in study.failures.values():
        remark(f"Not used: {cause}")
    names = ("fixations", "dwell", "trials", "quality", "participants", "pictures")
    shown = {name: table.round(4) for name in names if len(table := getattr(study, name))}
    failures = [{"file": name, "cause": cause} for name, cause in study.failures.items()]
    line = (
        f"{len(study.fixations):,} fixations in {len(study.trials):,} trials of "
        f"{len(study.participants):,} participants"
    )
    excluded = study.quality["excluded"].sum()
    line += f" ({excluded:,} more trials lost too much gaze)" * bool(excluded)
    return shown, {"failures": failures, "notes": list(study.notes)}, line


def _print(table: pd.DataFrame | None) -> None:
    if table is not None:
        # In full, since four digits say nothing of a time on a tracker's clock.
        times = table.select_dtypes("number").filter(regex="_(ms|px)$")
        print_table(table.assign(**times.map("{:.1f}".format, na_action="ignore")))


@app.command
def simulate(folder: Path, /, *, participants: int = 8, pictures: int = 24, seed: Seed = 0) -> None:
    """Write a small simulated study to try the analysis on.

    Parameters
    ----------
    folder
        A new folder for the recordings, the pictures, the areas and the ratings.
    participants
        How many simulated viewers.
    pictures
        How many pictures each of them sees.
    """
    from chromind.gaze import simulate_gaze_study

    simulate_gaze_study(folder, participants=participants, pictures=pictures, rng=seed)
    print(
        f"Wrote a simulated study to {folder}. Analyse it with:\n"
        f"  chromind gaze fixations {folder / 'recordings'} --screen-cm 52.8x29.7 --distance-cm 60 "
        f"--pictures {folder / 'pictures'} --areas {folder / 'areas.csv'} "
        "--tables results --report gaze.html"
    )
