"""chromind gaze"""

from pathlib import Path
from typing import Literal

from chromind.cli.options import Flag, Json, Names, NewTable, Output, Report, command_app
from chromind.cli.output import print_json, print_table, remark, save_table

app = command_app("gaze")


@app.command
def fixations(
    file: Path,
    /,
    *,
    screen_px: str | None = None,
    screen_cm: str | None = None,
    distance_cm: float | None = None,
    method: Literal["adaptive", "dispersion"] = "adaptive",
    min_duration_ms: float | None = None,
    dispersion_deg: float = 0.25,
    eye: Literal["both", "left", "right"] = "both",
    columns: Names = None,
    time_unit: Literal["s", "ms", "us", "ns"] | None = None,
    fractions: Flag = False,
    scene_camera: Flag = False,
    areas: Path | None = None,
    dwell: NewTable = None,
    picture: Path | None = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Find the fixations in a recording, and draw its scan path with --report.

    Parameters
    ----------
    file
        A table of time (ms), x and y (px), or an EyeLink, Tobii, Gazepoint, Pupil or SMI export.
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
    scene_camera
        Accept Pupil's scene-camera positions. The screen options then describe that image.
    areas
        A table of areas of interest: area, left, top, width, height (px).
    dwell
        Write each area's dwell, share, first look, last look and revisits to this table.
    picture
        What filled the screen, to draw under the scan path.
    """
    from chromind.gaze import analyze_gaze, read_recording

    recording = read_recording(
        file,
        screen_px=screen_px,
        screen_cm=screen_cm,
        distance_cm=distance_cm,
        eye=eye,
        columns=columns,
        time_unit=time_unit,
        fractions=fractions,
        scene_camera=scene_camera,
    )
    analysis = analyze_gaze(
        recording,
        areas=areas,
        method=method,
        min_duration_ms=min_duration_ms,
        dispersion_deg=dispersion_deg,
    )
    tables = {"fixations": analysis.fixation_table().round(3)}
    if areas or dwell:
        tables["dwell"] = analysis.dwell_table().round(4)
        save_table(tables["dwell"], dwell)
    save_table(tables["fixations"], output)
    for note in recording.notes:
        remark(note)
    if report:
        from chromind.report import gaze_report

        gaze_report(analysis, report, picture=picture)
        remark(f"Wrote {report}")
    if json:
        facts = ("format", "screen", "sample_count", "rate_hz", "lost_share", "notes")
        print_json({"file": file, **{name: getattr(recording, name) for name in facts}, **tables})
        return
    count = len(tables["fixations"])
    print(
        f"{count:,} fixation{'s' * (count != 1)} in {recording.duration_ms / 1000:,.1f} s "
        f"({recording.format}, {recording.rate_hz:.0f} Hz, {recording.lost_share:.1%} lost)"
    )
    for table in () if output else tables.values():
        # In full, since four digits say nothing of a time on a tracker's clock.
        times = [name for name in table if name.endswith(("_ms", "_px"))]
        print_table(table.assign(**table[times].map("{:.1f}".format, na_action="ignore")))
