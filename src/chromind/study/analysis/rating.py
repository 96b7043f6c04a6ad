"""From a rating study's trials to the context effect and each stimulus's mean."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.stats import ALPHA, Anova, adjust_p, apa_test, marginal_means, repeated_anova
from chromind.study.analysis.findings import selection_note
from chromind.study.analysis.quality import Quality, data_quality
from chromind.study.export.tables import trials_table
from chromind.study.folder import StudySource
from chromind.study.rating.settings import RatingSettings
from chromind.study.rating.study import class_columns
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
    context
        The analysis of the cues, with each pair compared; None if it cannot be done yet. The
        counterbalancing `group` is its factor between people.
    classes
        For each column of classes, the tests of it and of its interaction with the context.
        `p_adjusted` is Holm's, over the columns.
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

    @property
    def counts(self) -> dict[str, int]:
        return {
            "participants": self.trials["participant"].nunique(),
            "stimuli": len(self.stimuli),
            "ratings": len(self.trials),
        }

    @property
    def context_means(self) -> pd.DataFrame:
        """The `mean` after each cue, with its 95% interval. Once tested, groups count equally."""
        if not self.settings.stimuli.cues:
            return pd.DataFrame(columns=["mean", "ci_low", "ci_high"])
        if self.context:
            cells = self.context.cells
            means = marginal_means(cells, "context").set_axis(cells.levels["context"])
        else:
            means = mean_ratings(self.trials, ["context"]).set_index("context")
        order = [cue for cue in self.settings.stimuli.cues if cue in means.index]
        return means.loc[order, ["mean", "ci_low", "ci_high"]]

    @property
    def findings(self) -> list[str]:
        """What the data show, in a few sentences."""
        said, means = [], self.stimuli["mean"]
        listed = ", ".join(f"{cue} {mean:.2f}" for cue, mean in self.context_means["mean"].items())
        if self.context:
            test = self.context.effects.set_index("effect", drop=False).loc["context"].to_dict()
            verdict = "changed" if test["p"] < ALPHA else "was not shown to change"
            said.append(f"The cue {verdict} the ratings ({listed}): {apa_test(test)}.")
        elif len(self.settings.stimuli.cues) > 1:
            said.append(f"The context effect is untested. The means so far: {listed}.")
        said.append(f"Mean ratings of the stimuli run from {means.min():.2f} to {means.max():.2f}.")
        if len(self.classes):
            found = self.classes.loc[self.classes["p_adjusted"] < ALPHA, "effect"]
            said.append(
                f"Ratings depended on {abridged(found.str.replace(':', ' × '), 8)}."
                if len(found)
                else "Ratings were not shown to depend on the feature classes."
            )
        return said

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
    trials, cues = data.with_people(trials), data.settings.stimuli.cues
    groups, notes = len(cues) or 1, selection_note(where)
    if where:
        trials = read_table(trials, where=where)
        cues = tuple(cue for cue in cues if (trials["context"] == cue).any())
    cued = ["context"] * (len(cues) > 1)
    context = _tested(trials, cued, len(cues), groups, notes) if cued else None
    tests = [
        found.effects[found.effects["effect"].isin([column, f"context:{column}"])]
        for column in columns
        if (found := _tested(trials, [*cued, column], len(cues) or 1, groups, notes))
    ]
    classes = pd.concat(tests, ignore_index=True) if tests else pd.DataFrame()
    if tests:
        families = classes["p"].groupby(classes["effect"].str.startswith("context:"))
        classes["p_adjusted"] = families.transform(adjust_p, "holm")
    stimuli = mean_ratings(trials, keys)
    notes = list(dict.fromkeys(notes))
    quality = data_quality(data.only(trials["participant"].unique()) if where else data)
    return RatingAnalysis(
        data.folder, data.settings, trials, stimuli, context, classes, quality, notes
    )


def mean_ratings(trials: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The mean of people's means, with its 95% interval."""
    own = trials.groupby([*by, "participant"])["rating"].mean()
    table = own.groupby(by).agg(n="size", mean="mean", sem="sem").reset_index()
    margin = table.pop("sem") * stdtrit(np.maximum(table["n"] - 1, 1), 0.975)
    return table.assign(ci_low=table["mean"] - margin, ci_high=table["mean"] + margin)


def _tested(
    trials: pd.DataFrame, within: list[str], cues: int, groups: int, notes: list[str]
) -> Anova | None:
    """The ANOVA of the people who rated every kind, or None with a note.

    Each group pairs the pictures with other cues. As a factor, groups count equally whatever
    their sizes, so a difference between the sets of pictures cannot pass for the cues' effect.
    """
    name, cells = " × ".join(within), trials.drop_duplicates(["participant", *within])
    needed = cues * trials[[n for n in within if n != "context"]].nunique().prod()
    whole = trials[trials["participant"].map(cells["participant"].value_counts()) == needed]
    people = whole["participant"].nunique()
    if whole["group"].nunique() < groups or people <= groups:
        everywhere = ", and one in each counterbalancing group" * (groups > 1)
        notes.append(f"A test needs {groups + 1} people who rated every kind{everywhere}.")
        return None
    if left_out := trials["participant"].nunique() - people:
        notes.append(f"The test of {name} leaves out {left_out} who did not rate every kind.")
    try:
        found = repeated_anova(
            whole[["participant", "group", *within, "rating"]],
            subject="participant",
            value="rating",
            within=within,
            between=["group"] * (groups > 1),
            pairs="context" if within == ["context"] else None,
        )
    except ChromindError as error:
        notes.append(f"No test of {name}: {error}")
        return None
    if np.isfinite(found.effects.set_index("effect")["F"][within[-1]]):
        return found
    notes.append(f"No test of {name}: its effect does not vary between people.")
    return None
