"""The contrasts to measure: a lab's own, and the paper's."""

from dataclasses import dataclass

import pandas as pd

from chromind.erp.levels import levels_of, refuse_slips
from chromind.erp.readers.trials import Design
from chromind.erp.settings import Analysis, ClusterTest, Regression
from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key, participant_key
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

_RESERVED = ("participant", "channel", "contrast", "trial", "run", "sample", "status", "n_trials")


@dataclass(frozen=True)
class PlannedContrast:
    """A contrast whose factors are known columns. The last is the one of interest."""

    name: str
    window_ms: tuple[float, float]
    channels: list[str]  # empty for all
    factors: list[str]
    from_paper: bool = False  # then a cap may lack some of the channels
    sign: int = 0  # of the peak to find, if any
    fraction: float = 0.5


@dataclass(frozen=True)
class PlannedRegression:
    """A regression whose predictor and covariates are known columns."""

    predictor: str
    covariates: list[str]
    window_ms: tuple[float, float]
    permutations: int


@dataclass(frozen=True)
class Plan:
    contrasts: list[PlannedContrast]
    cluster_tests: list[ClusterTest]  # each with its levels and window
    levels: dict[str, list[str]]  # of every factor in use
    notes: list[str]
    between: list[str]  # the factors of cluster tests that divide people into groups
    regressions: list[PlannedRegression]
    keep_signal: bool = False  # whether each person's epochs are wanted whole


def make_plan(analysis: Analysis, design: Design) -> Plan:
    """Check the contrasts against the trial table, before any recording is opened."""
    trials, conditions = design.trials, list(analysis.events.conditions)
    columns = [*(trials.columns if trials is not None else ()), *["condition"] * bool(conditions)]
    # Groups that only the table of participants knows.
    groups = {column_key(name) for name in analysis.statistics.between} - set(columns)

    def factor(typed: str) -> str:
        if column_key(typed) in groups:
            return column_key(typed)
        if not columns:
            raise ChromindError(f"The factor {typed!r} needs trials.table or events.conditions.")
        if (name := find_column(columns, typed)) in _RESERVED:
            raise ChromindError(f"{name!r} cannot be a factor. Rename that column.")
        return name

    contrasts = []
    for own in analysis.contrast:
        typed = ["condition"] * bool(conditions) if own.factors is None else own.factors
        factors = [name for name in dict.fromkeys(map(factor, typed)) if name not in groups]
        sign = {None: 0, "positive": 1, "negative": -1}[own.polarity]
        contrasts.append(
            PlannedContrast(
                own.name, own.window_ms, own.channels, factors, sign=sign, fraction=own.fraction
            )
        )
    cluster_tests = [
        test.model_copy(update={"factor": factor(test.factor)}) for test in analysis.cluster_test
    ]
    regressions = [_regression(test, analysis, trials) for test in analysis.regression]
    if len({(test.predictor, *test.covariates) for test in regressions}) < len(regressions):
        raise ChromindError("Two regressions have the same predictor and covariates. Remove one.")
    notes: list[str] = []
    if analysis.statistics.preset or not (contrasts or cluster_tests or regressions):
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
    used, real = [name for name in used if name not in groups], analysis.trials.not_missing
    if trials is not None:
        terms = [name for test in regressions for name in (test.predictor, *test.covariates)]
        _check_trials(trials, used, terms, analysis)
    levels = {
        name: conditions if name == "condition" and conditions else _levels(design, name, real)
        for name in dict.fromkeys(used)
    }
    dividing = [t.factor for t in cluster_tests if t.factor in groups or _divides(trials, t.factor)]
    end = analysis.processing.epoch_ms[1]
    completed = [
        test.model_copy(update={"window_ms": test.window_ms or (0, end)}) for test in cluster_tests
    ]
    for index, test in enumerate(completed):
        if test.factor in levels:
            pair = two_levels(test, levels[test.factor])
            completed[index] = test.model_copy(update={"levels": pair})
    return Plan(contrasts, completed, levels, notes, dividing, regressions)


def _regression(
    test: Regression, analysis: Analysis, trials: pd.DataFrame | None
) -> PlannedRegression:
    if trials is None:
        raise ChromindError("A regression needs a trial table. Set trials.table.")
    predictor, *covariates = (
        find_column(trials.columns, name) for name in (test.predictor, *test.covariates)
    )
    if predictor in covariates:
        raise ChromindError(f"{predictor} cannot be both the predictor and a covariate.")
    rows = trials.sort_index()
    for name in (predictor, *covariates):
        if name in _RESERVED and name != "trial":
            raise ChromindError(f"{name!r} cannot be in a regression. Rename that column.")
        values = rows[name].mask(rows["practice"])
        numeric = pd.to_numeric(values.dropna(), errors="coerce").notna().mean() > 0.5
        if name == predictor or numeric:  # one stray word must not turn numbers into levels
            numbers = numbers_in(rows.assign(**{name: values}), name, check_codes=name != "trial")
            if not pd.api.types.is_numeric_dtype(trials[name]):  # as with a word in a practice row
                trials[name] = pd.Series(numbers, rows.index)
        else:
            levels_of(values)  # refuses a column with a level for each trial
            refuse_slips(
                rows[~rows["practice"]], name, "the trial table", analysis.trials.not_missing
            )
    window = test.window_ms or (0, analysis.processing.epoch_ms[1])
    return PlannedRegression(predictor, list(dict.fromkeys(covariates)), window, test.permutations)


def _divides(trials: pd.DataFrame | None, column: str) -> bool:
    """Whether each person has one level of a column of the trial table."""
    if trials is None or column not in trials:
        return False
    rows = trials[~trials["practice"]].dropna(subset=column)
    own = rows[column].map(level_key).groupby(rows["participant"].map(participant_key))
    return bool(own.nunique().max() == 1)


def _check_trials(
    trials: pd.DataFrame, factors: list[str], terms: list[str], analysis: Analysis
) -> None:
    """Refuse missing-value codes, and trials that may be too unlike to be averaged."""
    trials = trials.sort_index()  # so that a message counts rows as the file does
    for name in trials.filter(sorted({*factors, "rating"})).select_dtypes("number"):
        numbers_in(trials.assign(**{name: trials[name].mask(trials["practice"])}), name)
    rows = trials[~trials["practice"]]
    given = ["participant", "context", *factors, *["marker"] * bool(analysis.events.conditions)]
    known = ["file", "rating", "marker", *(name for name in rows if name.startswith("class"))]
    known += terms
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


def _levels(design: Design, column: str, real: list[str]) -> list[str]:
    assert design.trials is not None
    rows = design.trials[~design.trials["practice"]]
    levels, classes = levels_of(rows[column]), design.classes
    if classes is not None and column in classes and column != "file":
        refuse_slips(classes[classes[column].isin(rows[column])], column, "the classes", real)
    else:
        refuse_slips(rows, column, "the trial table", real)
    return levels


def two_levels(test: ClusterTest, levels: list[str]) -> tuple[str, str]:
    """The two levels that a cluster test compares, spelt as in the table."""
    known = {level_key(level): level for level in levels}
    typed = [level_key(level) for level in test.levels or known]
    if len(set(typed)) != 2 or not known.keys() >= set(typed):
        raise ChromindError(
            f"A cluster test compares two levels of {test.factor}. Set its levels to two of: "
            f"{', '.join(levels)}."
        )
    return known[typed[0]], known[typed[1]]
