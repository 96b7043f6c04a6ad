"""Trying a study on simulated observers, whose data are kept apart from people's."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, blaming
from chromind.io.display import Displayed
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.io.versioned import Format
from chromind.options import checked
from chromind.parallel import Progress, counter, run_each
from chromind.study.folder import SIMULATED_FOLDER, load_study
from chromind.study.search.group import GroupTaste
from chromind.study.search.observers import SimulatedParticipant
from chromind.study.search.planning import MOST_PARTICIPANTS, Plan, plan_study
from chromind.study.search.screens import read_screens, screens_table
from chromind.study.search.session import Record
from chromind.study.search.significance import excess_attention
from chromind.study.search.study import Study
from chromind.tables import write_table

SIMULATION_FORMAT = Format("study simulation", 1)

_SCREENS, _SUMMARY = "screens.parquet", "simulation.json"
_MOST_SCREENS = 500_000
_WORTH_PROCESSES = 5000  # screens; starting workers takes seconds


@dataclass(frozen=True, repr=False)
class Simulation(Displayed):
    """The table of screens, and what it says of the study's size."""

    screens: pd.DataFrame
    plan: Plan

    def _summary(self) -> tuple[str, None]:
        count = self.screens["participant"].nunique()
        return " ".join([f"{count:,} simulated participants.", *self.plan.sentences()]), None


@checked
def simulate_screens(
    study: PathLike | Study,
    participants: int | None = None,
    *,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """Run a study on simulated observers. Nothing is written.

    Parameters
    ----------
    study
        The study, or its folder.
    participants
        How many to simulate. The default is under `[simulation]` in the study's file.
    rng
        The same seed gives the same screens, whatever `jobs` is.
    jobs
        How many cores to use.
    progress
        Told how many participants are done.

    Returns
    -------
    DataFrame
        The table of screens, with the `COLUMNS` and one for each gene.

    Examples
    --------
    >>> from chromind.study import init_study
    >>> short = load_study(init_study("tried")).with_settings(search={"screens": 3})
    >>> simulate_screens(short, 2).groupby("participant")["screen"].max().to_dict()
    {'sim1': 3, 'sim2': 3}
    """
    study = load_study(study)
    search = study.settings.search
    count = study.settings.simulation.participants if participants is None else participants
    each = len(study.runs) * search.repeats * search.screens
    most = min(MOST_PARTICIPANTS, _MOST_SCREENS // each)
    if not 1 <= count <= most:
        raise ChromindError(f"This study can be simulated with 1 to {most:,} people, not {count}.")
    cost = count * each * (4 if search.method == "bayesian" else 1)
    seeds = enumerate(np.random.default_rng(rng).spawn(count), 1)
    people = [(f"sim{number:0{len(str(count))}}", own) for number, own in seeds]
    if search.learn_prior:
        return _one_after_another(study, people, progress)
    tables = run_each(
        partial(_one_participant, study),
        people,
        jobs=1 if jobs is None and cost < _WORTH_PROCESSES else jobs,
        progress=progress,
        label="Simulated participants",
        processes=True,
        portable=True,
    )
    return pd.concat(tables, ignore_index=True)


def _one_participant(study: Study, who: tuple[str, np.random.Generator]) -> pd.DataFrame:
    name, rng = who
    return screens_table(
        study, {name: SimulatedParticipant(study, rng).take_part()}, simulated=True
    )


def _one_after_another(
    study: Study, people: list[tuple[str, np.random.Generator]], progress: Progress
) -> pd.DataFrame:
    """Each starts from what those before them liked."""
    group, advance = GroupTaste(study), counter(progress, "Simulated participants", len(people))
    records: dict[str, Sequence[Record]] = {}
    for name, rng in people:
        prior = group.prior(list(records), records.__getitem__)
        records[name] = SimulatedParticipant(study, rng).take_part(prior)
        advance(1)
    return screens_table(study, records, simulated=True)


@checked
def simulate_study(
    study: PathLike | Study,
    participants: int | None = None,
    *,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
    progress: Progress = None,
) -> Simulation:
    """Simulate a study and estimate its size. The result replaces that in `simulated/`.

    Parameters
    ----------
    study, participants, rng, jobs, progress
        As for `simulate_screens`.

    Returns
    -------
    Simulation
        The screens, and how many participants and screens the study needs.
    """
    study, rng = load_study(study), np.random.default_rng(rng)
    folder = study.folder / SIMULATED_FOLDER
    if (folder / _SCREENS).exists() and not (folder / _SUMMARY).exists():
        raise ChromindError(f"{folder / _SCREENS} is not from a simulation. Move it elsewhere.")
    screens = simulate_screens(study, participants, rng=rng, jobs=jobs, progress=progress)
    plan = plan_study(study, excess_attention(study, read_screens(study, screens)), rng, progress)
    summary = {"format": SIMULATION_FORMAT.version, **_origin(study), "plan": asdict(plan)}
    with atomic_folder(folder) as scratch:  # the summary must never vouch for other screens
        write_table(screens, scratch / _SCREENS)
        write_text(scratch / _SUMMARY, json.dumps(summary, indent=1))
    return Simulation(screens, plan)


def stored_simulation(study: Study) -> tuple[Path, Plan]:
    """The path of the last simulation's screens, and its plan."""
    folder = study.folder / SIMULATED_FOLDER
    remedy = f"Run: chromind study simulate {study.folder}"
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
        with blaming(folder / _SUMMARY):
            summary = SIMULATION_FORMAT.current(summary, summary["format"])
        if {key: summary[key] for key in _origin(study)} == _origin(study):
            return folder / _SCREENS, Plan(**summary["plan"])
    except ChromindError:
        raise
    except FileNotFoundError as error:
        raise ChromindError(f"{study.folder} has no data to report yet. {remedy}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ChromindError(f"{folder / _SUMMARY} is damaged. {remedy}") from error
    raise ChromindError(f"The study has changed since it was simulated. {remedy}")


def _origin(study: Study) -> dict[str, object]:
    observers = study.settings.simulation.model_dump(exclude={"participants"})
    return {"study": study.fingerprint, "observers": observers}
