"""chromind naming run and chromind naming sweep, each for either model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from chromind.cli.options import Jobs, Json, NewFile, NewTable, Output, Report, Scheduler, Seed
from chromind.cli.output import print_json, print_table, printable, remark, save_table
from chromind.cli.progress import show_progress
from chromind.naming.settings import Belpaeme, Komarova, Model
from chromind.parallel import on_scheduler

run = App(name="run", help="Evolve colour categories in a simulated population.")
sweep = App(name="sweep", help="Run a model at every combination of some settings.")

Data = Annotated[
    Path | None,
    Parameter(help="A folder with the World Color Survey. The default is to download it once."),
]
KomarovaOptions = Annotated[Komarova | None, Parameter(name="*", group="Model")]
BelpaemeOptions = Annotated[Belpaeme | None, Parameter(name="*", group="Model")]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """What running and sweeping share.

    Parameters
    ----------
    runs
        How many runs to make, each with its own seed.
    score
        Add complexity, accuracy, efficiency loss and gNID to the measures.
    survey
        Add those scores, and the distance to the nearest survey language. --data implies it.
    save
        Write each run's vocabulary here, as a naming table for `score`, `compare` and `name`.
    """

    runs: int = 5
    score: bool = False
    survey: bool = False
    data: Data = None
    save: NewTable = None
    seed: Seed = 0
    jobs: Jobs = None
    scheduler: Scheduler = None
    output: Annotated[Output, Parameter(help="Write a table with a row for each run here.")] = None
    summary: NewTable = None
    report: Report = None
    json: Json = False

    def scoring(self) -> dict[str, Any]:
        """The arguments that add scores to a run's measures."""
        from chromind.naming import load_survey

        wanted = self.survey or self.data is not None
        return {"score": self.score, "survey": load_survey(self.data) if wanted else None}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class RunOptions(Experiment):
    """The outputs of an ensemble.

    Parameters
    ----------
    summary
        Write a table of each measure's mean and 95% interval here.
    history
        Write a table of the measures over time here.
    animation
        Write a GIF of the first run's categories forming here.
    """

    history: NewTable = None
    animation: NewFile = None


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class SweepOptions(Experiment):
    """What a sweep varies.

    Parameters
    ----------
    summary
        Write a table of each measure's mean and 95% interval, at each combination, here.
    vary
        A setting and its values, such as k-sim=3,4,5 or context=2..10. Repeat it for a grid.
    """

    vary: Annotated[tuple[str, ...], Parameter(negative=())]


@run.command(name="komarova")
def run_komarova(*, model: KomarovaOptions = None, options: RunOptions | None = None) -> None:
    """Reinforcement learners play the discrimination game (Komarova, Jameson and Narens)."""
    _run(model or Komarova(), options or RunOptions())


@run.command(name="belpaeme")
def run_belpaeme(*, model: BelpaemeOptions = None, options: RunOptions | None = None) -> None:
    """Agents with adaptive networks play the guessing game (Belpaeme)."""
    _run(model or Belpaeme(), options or RunOptions())


@sweep.command(name="komarova")
def sweep_komarova(*, model: KomarovaOptions = None, options: SweepOptions) -> None:
    """Sweep the model of Komarova, Jameson and Narens."""
    _sweep(model or Komarova(), options)


@sweep.command(name="belpaeme")
def sweep_belpaeme(*, model: BelpaemeOptions = None, options: SweepOptions) -> None:
    """Sweep Belpaeme's model."""
    _sweep(model or Belpaeme(), options)


def _run(model: Model, options: RunOptions) -> None:
    from chromind import naming, report

    if options.animation:
        from chromind.report.naming_maps import check_animation_path

        check_animation_path(options.animation)
    over_time = any((options.history, options.report, options.animation))
    with on_scheduler(options.scheduler):
        ensemble = naming.run_ensemble(
            model,
            options.runs,
            rng=options.seed,
            jobs=options.jobs,
            history=over_time,
            progress=show_progress,
            **options.scoring(),
        )
    save_table(ensemble.table, options.output)
    save_table(ensemble.summary, options.summary)
    if options.history:
        save_table(ensemble.history, options.history)
    if options.save:
        save_table(ensemble.naming_table(), options.save)
    if options.animation:
        report.save_animation(ensemble.runs[0], options.animation)
        remark(f"Wrote {options.animation}")
    if options.report:
        report.naming_run_report(ensemble, options.report)
        remark(f"Wrote {options.report}")
    if options.json:
        print_json(ensemble.to_dict())
        return
    used = ensemble.world.settings.items()
    settings = ", ".join(f"{name} {value}" for name, value in used if value or value is False)
    print(printable(f"Simulated with {settings}.\n"))
    print_table(ensemble.summary.dropna(axis=1, how="all"))
    if best := ensemble.world.optimum:
        noun = "category" if best.categories == 1 else "categories"
        print(f"\nExact optimum: {best.categories} {noun}, success {best.success:.4f}")
        if best.analytic_success:
            print(f"Analytic: {best.analytic_categories:.2f}, success {best.analytic_success:.4f}")


def _sweep(model: Model, options: SweepOptions) -> None:
    from chromind import naming, report
    from chromind.naming.sweeps import parse_variations

    vary = parse_variations(options.vary)
    with on_scheduler(options.scheduler):
        result = naming.sweep(
            model,
            vary,
            options.runs,
            rng=options.seed,
            jobs=options.jobs,
            vocabularies=bool(options.save),
            progress=show_progress,
            **options.scoring(),
        )
    save_table(result.table, options.output)
    save_table(result.summary, options.summary)
    if options.save:
        save_table(result.naming_table(), options.save)
    if options.report:
        report.naming_sweep_report(result, options.report)
        remark(f"Wrote {options.report}")
    if options.json:
        print_json({"simulated": True, "runs": result.table, "summary": result.summary})
    else:
        print(f"Simulated: the means of {options.runs} runs. --summary FILE gives intervals.\n")
        print_table(result.means)
