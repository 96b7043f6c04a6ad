"""From a rating study's trials to the context effect and each stimulus's mean."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.stats import Anova
from chromind.study.analysis.findings import selection_note
from chromind.study.analysis.quality import Quality, data_quality
from chromind.study.analysis.rating_tests import RatingTests, rating_tests
from chromind.study.export.tables import trials_table
from chromind.study.folder import StudySource
from chromind.study.rating.sequence import class_columns
from chromind.study.rating.settings import RatingSettings
from chromind.study.recorded import read_recorded
from chromind.tables import Where, read_table


@dataclass(frozen=True, repr=False)
class RatingAnalysis(Displayed):
    """A rating study's results. Practice is left out.

    Attributes
    ----------
    trials
        A row a rating, with its picture's classes.
    stimuli
        A row a stimulus: `n`, and the `mean` with its 95% interval.
    tests
        The tests of the cue and the classes, over people and pictures.
    classes
        The rows of `tests.effects` for each column of classes and its interaction with the cue.
    context
        The by-person ANOVA of the cues, with `group` between people, or None.
    notes
        What was left out or could not be tested, and why.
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
        """What the data show, in a few sentences."""
        said, means = [], self.stimuli["mean"]
        listed = ", ".join(f"{cue} {mean:.2f}" for cue, mean in self.context_means["mean"].items())
        if len(self.settings.stimuli.cues) > 1:
            said.append(self.tests.cue_finding(listed))
        said.append(f"Mean ratings of the stimuli run from {means.min():.2f} to {means.max():.2f}.")
        return said + self.tests.class_findings()

    def _summary(self) -> tuple[str, pd.DataFrame]:
        people = f"{self.counts['participants']:,} participants."
        return " ".join([people, *self.findings, *self.notes]), self.stimuli


def analyze_ratings(study: StudySource, *, where: Where = None) -> RatingAnalysis:
    """Analyse the data that a rating study has stored. The server may be running.

    Parameters
    ----------
    study
        The study, or its folder.
    where
        The ratings to use, as in `"participant!=p003"` or `"finished=true"`. Any column of the
        result's `trials` will do.

    Returns
    -------
    RatingAnalysis
        Each stimulus's mean, and the tests of the cues and the feature classes.
    """
    data = read_recorded(study)
    if not isinstance(data.settings, RatingSettings):
        raise ChromindError(f"The data in {data.folder} are not those of a rating study.")
    trials = trials_table(data)
    trials = trials[~trials["practice"]].drop(columns="practice")
    if trials.empty:
        raise ChromindError(f"Nobody in {data.folder} has got past the practice yet.")
    columns, keys = class_columns(data.stimuli), ["file"] if "file" in trials else ["color", "word"]
    if columns:
        trials = trials.merge(data.stimuli[["file", *columns]], on="file")
    trials = data.with_people(trials)
    groups, notes = len(data.settings.stimuli.cues) or 1, selection_note(where)
    if where:
        trials = read_table(trials, where=where)
    tests = rating_tests(trials, columns, groups=groups)
    stimuli, notes = mean_ratings(trials, keys), notes + tests.notes
    quality = data_quality(data.only(trials["participant"].unique()) if where else data)
    return RatingAnalysis(
        data.folder,
        data.settings,
        trials,
        stimuli,
        tests.by_person,
        tests.classes,
        quality,
        notes,
        tests,
    )


def mean_ratings(trials: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean of people's means, with its 95% interval."""
    own = trials.groupby([*by, "participant"])["rating"].mean()
    table = own.groupby(by).agg(n="size", mean="mean", sem="sem").reset_index()
    margin = table.pop("sem") * stdtrit(np.maximum(table["n"] - 1, 1), 0.975)
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)
