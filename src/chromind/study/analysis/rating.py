"""From a rating study's trials to the context effect and each stimulus's mean."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.options import checked
from chromind.stats import Anova, RaterAgreement, crossed_model, rater_agreement
from chromind.stats.raters.cues import cue_shifts
from chromind.study.analysis.findings import selection_note
from chromind.study.analysis.quality import Quality, data_quality
from chromind.study.analysis.rating_tests import REAL_CODES, RatingTests, rating_tests
from chromind.study.analysis.sample import Sample, describe_sample, included
from chromind.study.export.tables import trials_table
from chromind.study.folder import StudySource
from chromind.study.rating.sequence import class_columns
from chromind.study.rating.settings import RatingSettings, ScaleSettings
from chromind.study.rating.study import stray_labels
from chromind.study.recorded import read_recorded
from chromind.tables import Where, read_table

_SWEEPS = 200


@dataclass(frozen=True, repr=False)
class RatingAnalysis(Displayed):
    """A rating study's results for one scale. Practice and second showings are left out.

    Attributes
    ----------
    trials
        A row a `rating`, with its picture's classes and its person's answers.
    stimuli
        A row a stimulus: `n`, and the `mean` with its 95% interval. It allows for unequal shares of
        the cues and, with subsets, for how kind its raters were. `raw_mean` then does not.
    tests
        The tests of the cue and the classes, over people and pictures.
    classes
        The rows of `tests.effects` for each column of classes and its interaction with the cue.
    context
        The by-person ANOVA of the cues, with `group` between people, or None.
    notes
        What was left out or could not be tested, and why.
    sample
        People's answers to the questions, and whom the rules exclude.
    agreement
        How well the raters agree, or None if there are too few.
    others
        The same analysis of each further scale, by its name.
    """

    folder: Path
    settings: RatingSettings
    trials: pd.DataFrame
    stimuli: pd.DataFrame
    context: Anova | None
    classes: pd.DataFrame
    quality: Quality
    notes: list[str]
    tests: RatingTests = field(default_factory=RatingTests)
    sample: Sample = field(default_factory=Sample)
    agreement: RaterAgreement | None = None
    others: dict[str, "RatingAnalysis"] = field(default_factory=dict)
    scale_index: int = 0

    @property
    def scale(self) -> ScaleSettings:
        """The scale that `rating` is on."""
        return self.settings.prompts[self.scale_index]

    @property
    def scales(self) -> dict[str, "RatingAnalysis"]:
        """This analysis and the `others`, by the names of their scales."""
        return {self.scale.name: self} | self.others

    @property
    def means(self) -> pd.DataFrame:
        """The `stimuli` of all scales, with a column `scale` if there are several."""
        if not self.others:
            return self.stimuli
        tables = {name: one.stimuli for name, one in self.scales.items()}
        return pd.concat(tables, names=["scale"]).reset_index("scale").reset_index(drop=True)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "participants": self.trials["participant"].nunique(),
            "stimuli": len(self.stimuli),
            "ratings": len(self.trials),
        }

    @property
    def context_means(self) -> pd.DataFrame:
        """The `mean` after each cue, with its 95% interval. Once tested, it is the model's."""
        if not self.settings.stimuli.cues:
            return pd.DataFrame(columns=["mean", "ci_low", "ci_high"])
        if model := self.tests.models.get("context"):
            means = model.means("context").set_index("context")
        else:
            means = mean_ratings(self.trials, ["context"]).set_index("context")
        order = [cue for cue in self.settings.stimuli.cues if cue in means.index]
        return means.loc[order, ["mean", "ci_low", "ci_high"]]

    @property
    def findings(self) -> list[str]:
        """What the data show, in a few sentences. With several scales, each names its own."""
        named = "{}: " if self.others else ""
        return [
            named.format(name) + said for name, one in self.scales.items() for said in one._said()
        ]

    def _said(self) -> list[str]:
        said, means = [], self.stimuli["mean"]
        listed = ", ".join(f"{cue} {mean:.2f}" for cue, mean in self.context_means["mean"].items())
        if len(self.settings.stimuli.cues) > 1:
            said.append(self.tests.cue_finding(listed))
        said.append(f"Mean ratings of the stimuli run from {means.min():.2f} to {means.max():.2f}.")
        return said + self.tests.class_findings() + self.tests.factor_findings()

    def _summary(self) -> tuple[str, pd.DataFrame]:
        people = f"{self.counts['participants']:,} participants."
        return " ".join([people, *self.findings, *self.notes]), self.stimuli


@checked
def analyze_ratings(
    study: StudySource, *, where: Where = None, keep_excluded: bool = False
) -> RatingAnalysis:
    """Analyse the data that a rating study has stored. The server may be running.

    Parameters
    ----------
    study
        The study, or its folder.
    where
        The ratings to use, as in `"participant!=p003"` or `"finished=true"`. Any column of the
        result's `trials` will do.
    keep_excluded
        Also analyse the people whom the study's rules exclude.

    Returns
    -------
    RatingAnalysis
        Each stimulus's mean, and the tests of the cues, the feature classes and the factors.
    """
    data = read_recorded(study)
    if not isinstance(data.settings, RatingSettings):
        raise ChromindError(f"The data in {data.folder} are not those of a rating study.")
    settings, columns = data.settings, class_columns(data.stimuli)
    shown = included(data, trials_table(data), keep_excluded)
    shown = shown[~shown.pop("practice")]
    if shown.empty:
        raise ChromindError(f"Nobody in {data.folder} has got past the practice yet.")
    if columns:
        shown = shown.merge(data.stimuli[["file", *columns]], on="file")
    shown = read_table(shown, where=where) if where else shown
    sample = describe_sample(data, shown["participant"], keep_excluded)
    quality = data_quality(data.only(shown["participant"]) if where or sample.rules else data)
    remarks = selection_note(where) + sample.notes
    remarks += [
        f"The label {label!r} is tested as a {column} of its own, though it looks like a slip."
        for column in columns
        for label in stray_labels(shown.drop_duplicates("file")[column]).unique()
    ]
    keys, scales = ["file"] if "file" in shown else ["color", "word"], settings.prompts

    def of_scale(index: int) -> RatingAnalysis:
        name = scales[index].name
        rows = shown.assign(rating=shown[name])
        rows["response_ms"] = shown[f"{name}_response_ms" if index else "response_ms"]
        trials = rows[~rows["repeat"]] if "repeat" in rows else rows
        tests = rating_tests(
            trials,
            columns,
            groups=len(settings.cues) or 1,
            factors=settings.factors,
            scales=len(scales),
        )
        notes = remarks + tests.notes
        means = mean_ratings(trials, keys)
        fair = trials
        if "context" in tests.models and (shifts := _uneven_cues(trials, keys)) is not None:
            fair = fair.assign(rating=fair["rating"] - shifts)
            notes.append("The stimuli had unequal shares of the cues, which each mean allows for.")
        if settings.trials.per_person and (kindness := _kindness(fair, keys)) is not None:
            fair = fair.assign(rating=fair["rating"] - kindness)
            notes.append("People rated subsets, so each mean allows for how kind its raters were.")
        if fair is not trials:
            means = mean_ratings(fair, keys).assign(raw_mean=means["mean"])
        found = (means, tests.by_person, tests.classes, quality, notes, tests)
        agreement = _agreement(rows, keys)
        return RatingAnalysis(data.folder, settings, trials, *found, sample, agreement, {}, index)

    first, *others = map(of_scale, range(len(scales)))
    notes = list(dict.fromkeys(note for one in (first, *others) for note in one.notes))
    return replace(first, notes=notes, others={one.scale.name: one for one in others})


def _by_stimulus(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    stimulus = rows[keys[0]].str.cat(rows[keys[1:]], sep=" ") if keys[1:] else rows[keys[0]]
    return rows.filter(["participant", "context", "rating", "response_ms"]).assign(file=stimulus)


def _uneven_cues(trials: pd.DataFrame, keys: list[str]) -> np.ndarray | None:
    """What its cue added to each rating, unless that evens out over the stimuli."""
    table = _by_stimulus(trials, keys)
    raters, pictures = (pd.factorize(table[side])[0] for side in ("participant", "file"))
    shifts = cue_shifts(table["rating"].to_numpy(float), table["context"], raters, pictures)
    return shifts if np.ptp(np.bincount(pictures, shifts) / np.bincount(pictures)) > 1e-9 else None


def _kindness(trials: pd.DataFrame, keys: list[str]) -> np.ndarray | None:
    """For each trial, its rater's intercept in a crossed model (the BLUP, by backfitting)."""
    table = _by_stimulus(trials, keys).drop(columns="context", errors="ignore")
    try:
        variance = crossed_model(table, value="rating").variances.set_index("group")["variance"]
    except ChromindError:  # too few ratings to tell raters from pictures
        return None
    rest = table["rating"].to_numpy(float) - table["rating"].mean()
    codes = {side: pd.factorize(table[side])[0] for side in ("file", "participant")}
    effects = dict.fromkeys(codes, np.zeros(len(rest)))
    for _ in range(_SWEEPS):
        for side, own in codes.items():
            rest = rest + effects[side]
            prior = variance["Residual"] / max(variance.get(side, 0), 1e-9)
            effects[side] = (np.bincount(own, rest) / (np.bincount(own) + prior))[own]
            rest = rest - effects[side]
    return effects["participant"] - effects["participant"].mean()


def _agreement(rows: pd.DataFrame, keys: list[str]) -> RaterAgreement | None:
    table = _by_stimulus(rows, keys)
    with suppress(ChromindError):  # too few raters or pictures
        return rater_agreement(table, time="response_ms", not_missing=REAL_CODES)
    return None


def mean_ratings(trials: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean of people's means, with its 95% interval."""
    own = trials.groupby([*by, "participant"])["rating"].mean()
    table = own.groupby(by).agg(n="size", mean="mean", sem="sem").reset_index()
    margin = table.pop("sem") * stdtrit(np.maximum(table["n"] - 1, 1), 0.975)
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)
