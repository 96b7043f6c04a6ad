"""chromind study simulate, and chromind study report"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from chromind.cli.options import (
    Flag,
    Jobs,
    Json,
    Names,
    Output,
    Report,
    Scheduler,
    Seed,
    TableFlags,
)
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.errors import ChromindError
from chromind.parallel import on_scheduler

if TYPE_CHECKING:
    import pandas as pd

    from chromind.study import Analysis, NamingAnalysis, RatingAnalysis

# A report's table for -o, the same for the terminal, and its JSON.
Shown = tuple["pd.DataFrame", "pd.DataFrame", dict[str, Any]]


def simulate(
    folder: Path,
    /,
    *,
    participants: Names = None,
    pictures: Names = None,
    studies: int | None = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Output = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Try a study on simulated observers, and estimate how large it should be.

    Parameters
    ----------
    folder
        The study. The simulated screens of a search go into its folder "simulated".
    participants
        How many to simulate. The default is under [simulation] in study.toml. For a rating study
        it can be several numbers, as in 20,40,80.
    pictures
        For a rating study, the numbers of pictures to try. The default is the study's own.
    studies
        For a rating study, how many to simulate of each size. The default is 200.
    """
    from chromind import report as pages
    from chromind import study as studying

    studying.check_outputs(folder, output, report)
    study, people = studying.open_study(folder), _counts("participants", participants)
    running: dict[str, Any] = {"rng": seed, "jobs": jobs, "progress": show_progress}
    if isinstance(study, studying.RatingStudy):
        sizes = people or None, _counts("pictures", pictures) or None
        with on_scheduler(scheduler):
            power = studying.rating_power(study, *sizes, studies=studies, **running)
        save_table(power.table.assign(simulated=True), output)
        if report:
            _write(pages.rating_power_report, power, report)
        if json:
            names = ("test", "assumed", "studies", "table")
            print_json({"simulated": True} | {name: getattr(power, name) for name in names})
        else:
            print(printable("\n".join(power.sentences)), end="\n\n")
            print_table(power.table.round(2))
        return
    if isinstance(study, studying.NamingStudy):
        raise ChromindError(
            "A naming study cannot be simulated. Try it yourself with: "
            f"chromind study serve {folder} --pilot"
        )
    if pictures or studies or len(people) > 1:
        raise ChromindError("--pictures, --studies and several --participants are for ratings.")
    with on_scheduler(scheduler):
        simulation = studying.simulate_study(folder, next(iter(people), None), **running)
    count = simulation.screens["participant"].nunique()
    save_table(simulation.screens, output)
    if report:
        analysis = studying.analyze_study(folder, simulated=True, rng=seed, progress=show_progress)
        _write(pages.study_report, analysis, report)
    if json:
        print_json({"simulated": True, "participants": count} | vars(simulation.plan))
    else:
        print(f"Simulated {count:,} participant{'s' * (count != 1)}.")
        print(*simulation.plan.sentences(), sep="\n")
        print(printable(f"See the results with: chromind study report {folder} --simulated"))


def report(
    folder: Path,
    /,
    *,
    screens: Path | None = None,
    simulated: Flag = False,
    keep_excluded: Flag = False,
    seed: Seed = 0,
    output: Output = None,
    report: Report = None,
    json: Json = False,
    **reading: Unpack[TableFlags],
) -> None:
    """Analyse a study and write report.html beside its data. -o takes its main table.

    Parameters
    ----------
    folder
        The study. People's data are used if there are any, and otherwise the last simulation.
    screens
        A table of screens to analyse instead.
    simulated
        Report the last simulation even if there are people's data.
    keep_excluded
        Also analyse the people whom the study's rules exclude.
    """
    from chromind import report as pages
    from chromind import study

    study.check_outputs(folder, output, report)
    template = "design" if screens or simulated else study.template_of(folder)
    if template in ("rating", "naming") and (unused := sorted(reading.keys() - {"where"})):
        raise ChromindError(f"`{unused[0]}=` is for a table of screens, not for stored responses.")
    options: dict[str, Any] = {"keep_excluded": keep_excluded, **reading}
    analysis: Any
    write: Callable[[Any, Path], None]
    if template == "rating":
        analysis, write = study.analyze_ratings(folder, **options), pages.rating_report
        table, shown, found = _of_ratings(analysis)
    elif template == "naming":
        analysis = study.analyze_naming(folder, rng=seed, **options)
        write = pages.naming_study_report
        table, shown, found = _of_names(analysis)
    else:
        options |= {"simulated": simulated, "rng": seed, "progress": show_progress}
        analysis, write = study.analyze_study(folder, screens, **options), pages.study_report
        table, shown, found = _of_search(analysis)
    _write(write, analysis, report or _default_page(analysis.folder))
    save_table(table, output)
    found = {
        "simulated": False,
        "notes": analysis.notes,
        "excluded": analysis.sample.excluded,
    } | found
    if json:
        print_json(found | analysis.counts)
        return
    counts = ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in analysis.counts.items())
    print(f"{'Simulated data' if found['simulated'] else 'Data'}: {counts}.")
    print(printable("\n".join([*analysis.findings, *analysis.notes])), end="\n\n")
    print_table(shown.round(2), most_rows=12)


def _of_search(analysis: "Analysis") -> Shown:
    favorites = analysis.favorites.assign(simulated=analysis.simulated)
    shown = analysis.favorites.drop(columns="target").rename(
        columns=lambda name: name.removeprefix("gene_") if name[5:] not in favorites else name
    )
    names = ("simulated", "evidence", "preference_found", "tests", "favorites", "factors")
    return favorites, shown, {name: getattr(analysis, name) for name in names}


def _of_ratings(analysis: "RatingAnalysis") -> Shown:
    def of_scale(one: "RatingAnalysis") -> dict[str, Any]:
        context = one.context and {"effects": one.context.effects, "pairs": one.context.follow_ups}
        found = {"context": context, "classes": one.classes, "means": one.stimuli}
        found |= {"tests": one.tests.effects, "pairs": one.tests.pairs}
        return found | {"reliability": one.agreement and one.agreement.reliability}

    others = {name: of_scale(one) for name, one in analysis.others.items()}
    found = of_scale(analysis) | {"scale": analysis.scale.name, "other_scales": others}
    return analysis.means, analysis.stimuli.sort_values("mean", ascending=False), found


def _of_names(analysis: "NamingAnalysis") -> Shown:
    found = {"vocabulary": analysis.terms, "colors": analysis.stimuli, "factors": analysis.factors}
    return analysis.stimuli, analysis.terms, found


def _counts(option: str, typed: list[str] | None) -> list[int]:
    if not all(text.isdecimal() for text in typed or ()):
        raise ChromindError(f"--{option} takes whole numbers, as in 20 or 20,40,80.")
    return [int(text) for text in typed or ()]


def _write(write: Callable[[Any, Path], None], result: object, page: Path) -> None:
    write(result, page)
    remark(f"Wrote {page}")


def _default_page(folder: Path) -> Path:
    page = folder / "report.html"
    if page.exists() and "· Chromind</title>".encode() not in page.read_bytes():
        raise ChromindError(f"{page} is not a Chromind report. Move it, or give --report.")
    return page
