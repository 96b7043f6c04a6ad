"""Trying a study on simulated observers, whose data are kept apart from people's."""

import json
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.files import PathLike, atomic_folder, write_text
from chromind.parallel import run_each
from chromind.study.search.observers import SimulatedParticipant
from chromind.study.search.planning import MOST_PARTICIPANTS, Plan, plan_study
from chromind.study.search.screens import read_screens, screens_table
from chromind.study.search.significance import excess_attention
from chromind.study.search.study import Study, load_study
from chromind.tables import write_table

SIMULATED_FOLDER = "simulated"

_SCREENS, _SUMMARY, _FORMAT = "screens.parquet", "simulation.json", 1
_MOST_SCREENS = 500_000
_WORTH_PROCESSES = 5000  # screens; starting workers takes seconds


@dataclass(frozen=True)
class Simulation:
    """The table of screens, and what it says of the study's size."""

    screens: pd.DataFrame
    plan: Plan


def simulate_screens(
    study: PathLike | Study,
    participants: int | None = None,
    *,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """A table of screens from simulated observers. Nothing is written."""
    study = load_study(study)
    search = study.settings.search
    count = study.settings.simulation.participants if participants is None else participants
    each = len(study.runs) * search.repeats * search.screens
    most = min(MOST_PARTICIPANTS, _MOST_SCREENS // each)
    if not 1 <= count <= most:
        raise ChromindError(f"This study can be simulated with 1 to {most:,} people, not {count}.")
    cost = count * each * (4 if search.method == "bayesian" else 1)
    tables = run_each(
        partial(_one_participant, study),
        [
            (f"sim{number:0{len(str(count))}}", own)
            for number, own in enumerate(np.random.default_rng(rng).spawn(count), 1)
        ],
        jobs=1 if jobs is None and cost < _WORTH_PROCESSES else jobs,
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


def simulate_study(
    study: PathLike | Study,
    participants: int | None = None,
    *,
    rng: np.random.Generator | int = 0,
    jobs: int | None = None,
) -> Simulation:
    """Simulate a study and estimate its size. The result replaces that in `simulated/`."""
    study, rng = load_study(study), np.random.default_rng(rng)
    folder = study.folder / SIMULATED_FOLDER
    if (folder / _SCREENS).exists() and not (folder / _SUMMARY).exists():
        raise ChromindError(f"{folder / _SCREENS} is not from a simulation. Move it elsewhere.")
    screens = simulate_screens(study, participants, rng=rng, jobs=jobs)
    plan = plan_study(study, excess_attention(study, read_screens(study, screens)), rng)
    with atomic_folder(folder) as scratch:  # the summary must never vouch for other screens
        write_table(screens, scratch / _SCREENS)
        write_text(
            scratch / _SUMMARY, json.dumps(_origin(study) | {"plan": asdict(plan)}, indent=1)
        )
    return Simulation(screens, plan)


def stored_simulation(study: Study) -> tuple[Path, Plan]:
    """The path of the last simulation's screens, and its plan."""
    folder = study.folder / SIMULATED_FOLDER
    remedy = f"Run: chromind study simulate {study.folder}"
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
        if {key: summary[key] for key in _origin(study)} == _origin(study):
            return folder / _SCREENS, Plan(**summary["plan"])
    except FileNotFoundError as error:
        raise ChromindError(f"{study.folder} has no data to report yet. {remedy}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise ChromindError(f"{folder / _SUMMARY} is damaged. {remedy}") from error
    raise ChromindError(f"The study has changed since it was simulated. {remedy}")


def _origin(study: Study) -> dict[str, object]:
    observers = study.settings.simulation.model_dump(exclude={"participants"})
    return {"format": _FORMAT, "study": study.fingerprint, "observers": observers}
