"""Running an analysis file from start to finish."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.export import as_epochs
from chromind.erp.levels import refuse_slips
from chromind.erp.methods import describe_methods
from chromind.erp.plan import Plan, make_plan
from chromind.erp.preprocessing.participant import Participant, process_participant
from chromind.erp.readers.formats import Held, recording_format
from chromind.erp.readers.sources import find_recordings, metadata_table
from chromind.erp.readers.trials import Design, exclusion_marks, read_design, trial_keys
from chromind.erp.result import ErpResult
from chromind.erp.settings import EVERYONE, Analysis, Processing, as_section
from chromind.erp.statistics.contrasts import ContrastResult, kept_trials, summarize_contrast
from chromind.erp.statistics.permutation import run_cluster_tests
from chromind.erp.statistics.regression import run_regressions
from chromind.erp.statistics.verdicts import adjust_together
from chromind.erp.tally import (
    component_table,
    event_table,
    eye_loss,
    participant_table,
    processing_notes,
)
from chromind.errors import ChromindError, abridged, unknown
from chromind.io.files import PathLike
from chromind.io.keys import level_key, participant_key
from chromind.io.outputs import will_read
from chromind.io.settings import read_settings
from chromind.options import Names, checked
from chromind.parallel import Progress, run_each
from chromind.stats import Anova, repeated_anova
from chromind.tables import TableOptions, find_column, numbers_in

_Job = tuple[str, list[Path | Held], pd.DataFrame | None]


@checked
def run_analysis(
    analysis: PathLike | Analysis | dict[str, Any],
    *,
    jobs: int | None = None,
    rng: np.random.Generator | int | None = 0,
    progress: Progress = None,
    pool: Names | None = None,
    **reading: Unpack[TableOptions],
) -> ErpResult:
    """Take recordings to amplitudes and statistics.

    A participant who cannot be processed, or a contrast that is refused, is listed in `failures`,
    and the rest go on.

    Parameters
    ----------
    analysis
        A TOML file, or its settings as an `Analysis` or a dictionary, whose paths then start from
        the current folder. There, MNE's `Raw` and `Epochs` may stand for recordings, and data
        frames for tables.
    jobs, progress
        The number of cores, and a function that is told the work done.
    rng
        For the permutation tests and the bootstrap. ICA has its seed in the settings.
    pool
        Columns of few labels in the trial table, such as `side`, whose trials are to be averaged.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`. Like `pool`, they add to
        the settings of those names under `[trials]`.

    Returns
    -------
    ErpResult
        The amplitudes, the tests, and what became of each participant and trial.

    Examples
    --------
    >>> from chromind.erp import simulate_study
    >>> study = simulate_study("simulated", participants=2, trials=24, rate_hz=100, noise_uv=1)
    >>> tone = run_analysis(study).summary.set_index("contrast").loc["tone"]
    >>> tone["comparison"], bool(-3.5 < tone["estimate_uv"] < -0.5)  # -2 µV was planted
    ('2 − 1', True)
    """
    if isinstance(analysis, str | os.PathLike):
        folder, analysis = Path(analysis).parent, read_settings(analysis, Analysis)
    else:
        folder, analysis = Path(), as_section(analysis, Analysis)
    mne = load_mne()
    table = analysis.trials.table
    if table is None and not analysis.events.conditions:
        table = metadata_table(analysis.recordings)
    settings = analysis.trials.with_options({"table": table, "pool": pool, **reading})
    analysis = analysis.model_copy(update={"trials": settings})
    terms = [name for test in analysis.regression for name in (test.predictor, *test.covariates)]
    design = read_design(settings, folder, terms)
    if marks := exclusion_marks(design.trials, settings):
        settings = settings.with_options({"where": f"excluded!={','.join(marks)}"})
        analysis = analysis.model_copy(update={"trials": settings})
        design = read_design(settings, folder, terms)
    plan = make_plan(analysis, design)
    work, left_out = _assign(analysis, folder, design)
    groups = _groups(analysis, design, [name for name, _, _ in work])
    tables = (settings.table, settings.classes, settings.features, settings.participants)
    files = [run for _, runs, _ in work for run in runs if isinstance(run, Path)]
    inputs = [folder / name for name in tables if isinstance(name, str)] + files
    will_read(inputs)
    # Threads share the work, except where pyxdf would parse in Python.
    in_python = any(recording_format(path) == "XDF" for path in files)
    task = partial(_process_or_explain, analysis=analysis, plan=plan)
    run = partial(run_each, jobs=jobs, progress=progress, label="Participants", processes=in_python)
    with mne.use_log_level("error"):
        outcomes = dict(zip(groups.index, run(task, work), strict=True))
        failed = {name: got for name, got in outcomes.items() if isinstance(got, str)}
        everyone = [got for got in outcomes.values() if not isinstance(got, str)]
        if not everyone:
            others = f" The other {len(failed) - 1} failed too." if len(failed) > 1 else ""
            raise ChromindError(next(iter(failed.values())) + others)
        return _group_results(
            analysis, inputs, plan, work, everyone, groups, left_out, failed, rng, jobs
        )


def _assign(analysis: Analysis, folder: Path, design: Design) -> tuple[list[_Job], dict[str, str]]:
    """Each participant's recordings and rows, under the table's name, and those left out."""
    recordings, trials = find_recordings(analysis.recordings, folder), design.trials
    rows = {} if trials is None else _by_participant(trials)
    names = {participant_key(name): name for name in recordings}
    names |= {key: str(own["participant"].iloc[0]) for key, own in rows.items()}
    for name in [*analysis.processing.exclude, *analysis.processing.bad_channels]:
        if participant_key(name) not in (EVERYONE, *names):
            raise unknown("participant", name, names.values())
    excluded = {participant_key(name) for name in analysis.processing.exclude}
    paths = {participant_key(name): own for name, own in recordings.items()}
    if rows and not rows.keys() & paths.keys():
        raise ChromindError(
            f"The recordings are of {abridged(recordings)}, but the trial table has "
            f"{abridged(names[key] for key in rows)}. Put {{participant}} in recordings.files "
            "where the table's name stands."
        )
    work, left_out = [], {}
    for key, name in names.items():
        if key in excluded:
            left_out[name] = "excluded in the settings"
        elif not all(key in chosen for chosen in design.chosen):
            left_out[name] = f"no row has {' and '.join(analysis.trials.where)}"
        elif key not in paths:
            left_out[name] = "no recording"
        else:
            work.append((name, paths[key], None if trials is None else rows.get(key, trials[:0])))
    if not work:
        raise ChromindError("processing.exclude and trials.where leave nobody to analyse.")
    return work, left_out


def _by_participant(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(list(table.groupby(table["participant"].map(participant_key), sort=False)))


def _groups(analysis: Analysis, design: Design, names: list[str]) -> pd.DataFrame:
    """The between factors, indexed by participant."""
    table = design.trials if design.people is None else design.people
    groups = pd.DataFrame(index=names)
    for typed in analysis.statistics.between:
        if table is None:
            raise ChromindError("statistics.between needs trials.participants or trials.table.")
        column, rows = find_column(table.columns, typed), _by_participant(table)
        if pd.api.types.is_numeric_dtype(table[column]):
            numbers_in(table, column)  # refuses a missing-value code, which would make a group
        where = "the trial table" if design.people is None else "the table of participants"
        distinct = table.drop_duplicates(["participant", column])
        refuse_slips(distinct, column, where, analysis.trials.not_missing)
        for name in names:
            own = rows.get(participant_key(name), table[:0])[column]
            if len(levels := {level_key(value) for value in own.dropna().unique()}) != 1:
                raise ChromindError(
                    f"Participant {name} needs exactly one value of {column}, or a place in "
                    "processing.exclude."
                )
            groups.loc[name, column] = levels.pop()
    return groups


def _process_or_explain(job: _Job, analysis: Analysis, plan: Plan) -> Participant | str:
    name, paths, trials = job
    if trials is not None and trials["practice"].all():
        first = paths[0].path if isinstance(paths[0], Held) else paths[0]
        return f"{first}: the trial table has no trial of participant {name}."
    try:
        with load_mne().use_log_level("error"):
            return process_participant(name, paths, trials, analysis, plan)
    except ChromindError as error:
        return str(error)


def _group_results(
    analysis: Analysis,
    inputs: list[Path],
    plan: Plan,
    work: list[_Job],
    everyone: list[Participant],
    groups: pd.DataFrame,
    left_out: dict[str, str],
    failed: dict[str, str],
    rng: np.random.Generator | int | None,
    jobs: int | None,
) -> ErpResult:
    for name, codes in analysis.events.conditions.items():
        if not any((person.trials["condition"] == name).any() for person in everyone):
            raise ChromindError(
                f"No trial of the condition {name!r} was found: no recording has the marker "
                f"{abridged(codes)}. `chromind erp inspect` lists a recording's markers."
            )
    found = {name for person in everyone for name in person.montage.ignored}
    for name in analysis.processing.ignore_channels:
        if name not in found and name.upper() not in Processing().ignore_channels:
            raise ChromindError(f"No recording has the channel {name!r} of ignore_channels.")
    participants = participant_table(everyone, analysis.processing.min_kept, left_out | failed)
    included = set(participants["participant"][participants["included"]])
    people = [person for person in everyone if person.name in included]
    if not people:
        best = participants.loc[participants["share_kept"].idxmax()]
        raise ChromindError(
            f"Nobody has enough trials left: at best {best['participant']}, with {best['note']}. "
            "See bad_channels, eye_correction, reject_uv and min_kept."
        )
    _refuse_copies(people)
    channels = [name for name in people[0].channels if all(name in p.channels for p in people)]
    if not channels:
        raise ChromindError("The participants have no channel in common.")
    notes = plan.notes + processing_notes(everyone, participants, channels, failed, plan.levels)

    statistics, generator = analysis.statistics, np.random.default_rng(rng)
    bootstrap, flips = generator.spawn(2)
    kept = kept_trials(people, list(plan.levels))
    summaries = run_each(
        lambda job: summarize_contrast(job[0], people, kept, channels, groups, statistics, job[1]),
        zip(plan.contrasts, bootstrap.spawn(len(plan.contrasts)), strict=True),
        jobs=jobs,
    )
    contrasts, refused, most = [], [], analysis.processing.max_eye_loss
    for planned, contrast in zip(plan.contrasts, summaries, strict=True):
        if not contrast:
            notes.append(f"Contrast {planned.name} was not run: it has no usable channel or trial.")
        elif (loss := min(eye_loss(people, contrast.channels), 1)) > most:
            refused.append(
                f"Contrast {planned.name} is refused: eye correction could take {loss:.0%} "
                f"of an effect at {abridged(contrast.channels)}. Test it with eye_correction = "
                '"none", or raise max_eye_loss to accept that.'
            )
        else:
            contrasts.append(contrast)
            notes += [f"Contrast {contrast.name}: {note}" for note in contrast.notes]
    cluster_tests, not_run = run_cluster_tests(plan, people, channels, groups, generator)
    over_pictures = statistics.generalize == "both"
    regressions, remarks = run_regressions(plan.regressions, people, channels, over_pictures, flips)
    notes += not_run + remarks
    if not (contrasts or cluster_tests or regressions):
        raise ChromindError((refused or notes)[-1])
    ratings, searches = _rating_test(people, analysis, notes), [*cluster_tests, *regressions]
    verdicts, remarks = adjust_together(contrasts, searches, ratings, statistics.adjust)
    return ErpResult(
        analysis,
        inputs,
        any(person.simulated for person in everyone),
        participants,
        event_table(everyone),
        _single_trials(people, contrasts),
        contrasts,
        cluster_tests,
        ratings,
        {name: people[0].positions[name] for name in channels if name in people[0].positions},
        describe_methods(
            analysis, everyone, people, channels, contrasts, cluster_tests, regressions, verdicts
        ),
        notes + remarks,
        [*failed.values(), *refused],
        component_table(everyone),
        regressions,
        verdicts,
        {
            person.name: partial(_epochs_again, job, person, channels, analysis, plan)
            for job in work
            for person in people
            if person.name == job[0]
        },
    )


def _epochs_again(
    job: _Job, before: Participant, channels: list[str], analysis: Analysis, plan: Plan
) -> Any:
    """One person's epochs are made again when asked for, since everyone's would fill the memory."""
    plan = replace(plan, keep_signal=True)
    with load_mne().use_log_level("error"):
        person = process_participant(*job, analysis, plan, before.repairs.components)
    then, now = (_measured(one) for one in (before, person))
    if then.shape != now.shape or not np.allclose(then, now, atol=1e-6, equal_nan=True):
        raise ChromindError(f"{person.paths[0]} has changed since the analysis. Run it again.")
    return as_epochs(person, channels, analysis.processing)


def _measured(person: Participant) -> np.ndarray:
    parts = [*person.amplitudes.values(), *person.differences]
    if person.coarse is not None:
        parts.append(person.coarse.mean(axis=0))
    return np.concatenate([part.ravel() for part in parts])


def _refuse_copies(people: Sequence[Participant]) -> None:
    seen: dict[bytes, Participant] = {}
    for person in people:
        if (other := seen.setdefault(_measured(person).tobytes(), person)) is not person:
            raise ChromindError(
                f"{other.paths[0]} and {person.paths[0]} hold the same signal. Remove the copy."
            )


def _single_trials(people: Sequence[Participant], contrasts: list[ContrastResult]) -> pd.DataFrame:
    """Keys, conditions, the rating and amplitudes: nothing else that a model might learn from."""
    factors = [name for c in contrasts for name in c.factors if not name.startswith("class")]
    parts = []
    for person in people:
        wanted = dict.fromkeys([*trial_keys(person.trials), "file", "context", *factors, "rating"])
        columns = {name: person.kept[name].to_numpy() for name in wanted if name in person.kept}
        for contrast in contrasts:
            start, end = contrast.window_ms
            values = person.amplitudes_at(contrast.window_ms, contrast.channels)
            names = (f"{channel}_{start:g}_{end:g}_uv" for channel in contrast.channels)
            columns |= zip(names, values.T, strict=True)
        parts.append(pd.DataFrame({"participant": person.name} | columns))
    return pd.concat(parts, ignore_index=True)


def _rating_test(
    people: Sequence[Participant], analysis: Analysis, notes: list[str]
) -> Anova | None:
    """The paper's behavioural test, on all the trials of the participants who were kept."""
    if len(people) < 2 or not {"rating", "context"} <= set(people[0].trials.columns):
        return None
    columns = ["context", "rating", *["file"] * (analysis.statistics.generalize == "both")]
    trials = pd.concat(p.trials.filter(columns).assign(participant=p.name) for p in people)
    try:
        return repeated_anova(
            trials.dropna(subset="context").sort_values("context", kind="stable"),
            subject="participant",
            value="rating",
            within=["context"],
            pairs="context",
            correction=analysis.statistics.correction,
            adjust=analysis.statistics.adjust,
            drop_incomplete=True,
            not_missing=analysis.trials.not_missing,
        )
    except ChromindError as error:
        notes.append(f"Ratings were not tested by context. {error}")
        return None
