"""The contrasts to measure: a lab's own, and the paper's."""

from dataclasses import dataclass

import pandas as pd

from chromind.erp.settings import Analysis, ClusterTest
from chromind.errors import ChromindError, abridged
from chromind.io.keys import level_key, natural_order
from chromind.tables import find_column, numbers_in, refuse_unlike_rows

# Section 3.2 of Lin et al. (2024): the factor, the window in ms, and the channels.
LIN2024 = {
    "context": ("context", (200, 1000), "Fpz Fp1 Fp2"),
    "composition": ("class_composition", (50, 120), "Pz POz"),
    "tone": ("class_tone", (200, 300), "Oz"),
    "gabor_mean": ("class_gabor_mean", (70, 130), "PO3 PO5 PO7 P7"),
    "gabor_variance": ("class_gabor_variance", (70, 130), "Pz POz"),
    "gabor_energy_early": ("class_gabor_energy", (70, 130), "Pz POz P2 P4 PO4 PO6"),
    "gabor_energy_late": ("class_gabor_energy", (200, 300), "POz"),
    "glcm_0": ("class_glcm_0", (500, 1000), "Oz"),
    "glcm_135_early": ("class_glcm_135", (70, 140), "PO5 PO7"),
    "glcm_135_late": ("class_glcm_135", (300, 1000), "Oz"),
    "lbp": ("class_lbp", (300, 1000), "Fpz Fp1 AF3 F5"),
}
MAX_LEVELS = 50

_RESERVED = ("participant", "channel", "contrast", "trial", "run", "sample", "status", "n_trials")


@dataclass(frozen=True)
class PlannedContrast:
    """A contrast whose factors are known columns. The last is the one of interest."""

    name: str
    window_ms: tuple[float, float]
    channels: list[str]  # empty for all
    factors: list[str]
    from_paper: bool = False  # then a cap may lack some of the channels


@dataclass(frozen=True)
class Plan:
    contrasts: list[PlannedContrast]
    cluster_tests: list[ClusterTest]  # each with its levels and window
    levels: dict[str, list[str]]  # of every factor in use
    notes: list[str]


def make_plan(analysis: Analysis, trials: pd.DataFrame | None) -> Plan:
    """Check the contrasts against the trial table, before any recording is opened."""
    conditions = list(analysis.events.conditions)
    columns = [*(trials.columns if trials is not None else ()), *["condition"] * bool(conditions)]

    def factor(typed: str) -> str:
        if not columns:
            raise ChromindError(f"The factor {typed!r} needs trials.table or events.conditions.")
        if (name := find_column(columns, typed)) in _RESERVED:
            raise ChromindError(f"{name!r} cannot be a factor. Rename that column.")
        return name

    contrasts = []
    for own in analysis.contrast:
        typed = ["condition"] * bool(conditions) if own.factors is None else own.factors
        factors = list(dict.fromkeys(map(factor, typed)))
        contrasts.append(PlannedContrast(own.name, own.window_ms, own.channels, factors))
    cluster_tests = [
        test.model_copy(update={"factor": factor(test.factor)}) for test in analysis.cluster_test
    ]
    notes: list[str] = []
    if analysis.statistics.preset or not (contrasts or cluster_tests):
        from_paper, notes = _paper_contrasts(analysis, columns)
        contrasts = from_paper + contrasts
    if trials is not None and (trials.filter(["marker", "onset_s"]).nunique() < 2).all():
        notes.append(
            "Trials were matched to markers by order alone, where a lost marker and an extra one "
            "would cancel unseen. Add a marker or an onset_s column to have the match checked."
        )
    names = [contrast.name for contrast in contrasts]
    for name in (name for name in names if names.count(name) > 1):
        raise ChromindError(f"Two contrasts are named {name!r}. Rename one.")

    used = [name for c in contrasts for name in c.factors] + [t.factor for t in cluster_tests]
    if trials is not None:
        _check_trials(trials, used, analysis)
    levels = {
        name: conditions if name == "condition" and conditions else _levels(trials, name)
        for name in dict.fromkeys(used)
    }
    for name, found in levels.items():
        words = [level for level in found if any(map(str.isalpha, level))]
        if words and len(found) - len(words) > 1:
            notes.append(
                f"The levels of {name} are numbers, but for {abridged(map(repr, words))}. "
                "If that is a slip, correct it: it is tested as a level of its own."
            )
    end = analysis.processing.epoch_ms[1]
    return Plan(contrasts, [_completed(t, levels, end) for t in cluster_tests], levels, notes)


def _check_trials(trials: pd.DataFrame, factors: list[str], analysis: Analysis) -> None:
    """Refuse missing-value codes, and trials that may be too unlike to be averaged."""
    trials = trials.sort_index()  # so that a message counts rows as the file does
    for name in trials.filter(sorted({*factors, "rating"})).select_dtypes("number"):
        numbers_in(trials.assign(**{name: trials[name].mask(trials["practice"])}), name)
    rows = trials[~trials["practice"]]
    given = ["participant", "context", *factors, *["marker"] * bool(analysis.events.conditions)]
    known = ["file", "rating", "marker", *(name for name in rows if name.startswith("class"))]
    # Each contrast averages over the other families of classes, so those do not part the trials.
    keys = [name for name in dict.fromkeys(given) if name in rows and not name.startswith("class")]
    pool = [find_column(rows.columns, name) for name in analysis.trials.pool]
    refuse_unlike_rows(rows, keys, known=known, pool=pool)


def _paper_contrasts(
    analysis: Analysis, columns: list[str]
) -> tuple[list[PlannedContrast], list[str]]:
    contrasts, absent = [], []
    for name, (factor, window, channels) in LIN2024.items():
        if factor in columns:
            analysis.processing.check_inside(f"The paper's window for {name}", window)
            factors = [one for one in dict.fromkeys(["context", factor]) if one in columns]
            contrasts.append(PlannedContrast(name, window, channels.split(), factors, True))
        else:
            absent.append(factor)
    if not contrasts:
        raise ChromindError(
            "The paper's contrasts need a trial table with a column such as context or "
            "class_tone. Give one, or add a [[contrast]] of your own."
        )
    lacking = ", ".join(dict.fromkeys(absent))
    note = f"The paper's contrasts on {lacking} were not run: there is no such column."
    return contrasts, [note] * bool(absent)


def _levels(trials: pd.DataFrame | None, column: str) -> list[str]:
    assert trials is not None
    spellings: dict[str, str] = {}
    for value in trials[column][~trials["practice"]].dropna().value_counts().index:
        key = level_key(value)
        spellings.setdefault(key, value if isinstance(value, str) else key)
    if not 1 <= len(spellings) <= MAX_LEVELS:
        raise ChromindError(
            f"The factor {column!r} has {len(spellings):,} levels. It needs 1 to {MAX_LEVELS}."
        )
    return sorted(spellings.values(), key=natural_order)


def _completed(test: ClusterTest, levels: dict[str, list[str]], end_ms: float) -> ClusterTest:
    """The test with its two levels spelt as in the table, and with a window."""
    known = {level_key(level): level for level in levels[test.factor]}
    chosen = [known.get(level_key(level)) for level in test.levels or known]
    if len(set(chosen)) != 2 or None in chosen:
        raise ChromindError(
            f"A cluster test compares two levels of {test.factor}. Set its levels to two of: "
            f"{', '.join(known.values())}."
        )
    return test.model_copy(
        update={"levels": tuple(chosen), "window_ms": test.window_ms or (0, end_ms)}
    )
