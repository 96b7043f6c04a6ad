"""From a naming study's trials to its terms, and each colour's commonest name."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.color import lab_to_srgb, parse_color, srgb_to_lab, to_hex
from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.io.keys import key_codes
from chromind.options import checked
from chromind.study.analysis.factors import factor_findings, factor_tests
from chromind.study.analysis.findings import selection_note
from chromind.study.analysis.quality import Quality, data_quality
from chromind.study.analysis.sample import Sample, describe_sample, included
from chromind.study.export.tables import trials_table
from chromind.study.folder import StudySource
from chromind.study.naming.settings import NamingSettings
from chromind.study.rating.template import counted
from chromind.study.recorded import read_recorded
from chromind.tables import Where, read_table

_MOST_TESTED_TERMS = 30


@dataclass(frozen=True, repr=False)
class NamingAnalysis(Displayed):
    """A naming study's results. Practice and second showings are left out.

    Attributes
    ----------
    trials
        A row a name. Terms that differ only in letter case or spacing are spelt alike.
    terms
        A row a term, commonest first: its `share` of the names, how many `people` used it, for how
        many `colors` it is the commonest, and the mean `color` that it was given to.
    stimuli
        A row a colour: `n` names, the commonest `term`, and its share of them (`agreement`).
        Of terms that are `tied`, it is the one that the whole study used most.
    factors
        For each question that is a factor, whether the use of terms depends on the answer.
    """

    folder: Path
    settings: NamingSettings
    trials: pd.DataFrame
    terms: pd.DataFrame
    stimuli: pd.DataFrame
    factors: pd.DataFrame
    sample: Sample
    quality: Quality
    notes: list[str]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "participants": self.trials["participant"].nunique(),
            "stimuli": len(self.stimuli),
            "names": len(self.trials),
            "terms": len(self.terms),
        }

    @property
    def findings(self) -> list[str]:
        """What the data show, in a few sentences."""
        common = (f"{row.term} ({row.share:.0%})" for row in self.terms.itertuples())
        said = [f"The commonest terms were {abridged(list(common), 8)}."]
        if (agreed := _agreement(self.trials).mean()) >= 0:
            said.append(f"Two people gave a colour the same name {agreed:.0%} of the time.")
        return said + factor_findings(self.factors, "The names")

    def _summary(self) -> tuple[str, pd.DataFrame]:
        people = f"{self.counts['participants']:,} participants."
        return " ".join([people, *self.findings, *self.notes]), self.terms


@checked
def analyze_naming(
    study: StudySource,
    *,
    where: Where = None,
    keep_excluded: bool = False,
    rng: np.random.Generator | int = 0,
) -> NamingAnalysis:
    """Analyse the data that a naming study has stored. The server may be running.

    Parameters
    ----------
    study
        The study, or its folder.
    where
        The names to use, as in `"language=Welsh"`. Any column of the result's `trials` will do.
    keep_excluded
        Also analyse the people whom the study's rules exclude.
    rng
        The seed of the permutation tests.

    Returns
    -------
    NamingAnalysis
        The terms, each colour's commonest one, and the tests of the factors.
    """
    data = read_recorded(study)
    if not isinstance(data.settings, NamingSettings):
        raise ChromindError(f"The data in {data.folder} are not those of a naming study.")
    trials = included(data, trials_table(data), keep_excluded)
    trials = counted(trials.drop(columns="excluded", errors="ignore"))
    if trials.empty:
        raise ChromindError(f"Nobody in {data.folder} has got past the practice yet.")
    trials = read_table(trials, where=where, text=["term"]) if where else trials
    spelt = trials["term"].groupby(key_codes(trials["term"]))
    trials = trials.assign(term=spelt.transform(lambda terms: terms.mode().iloc[-1]))
    stimuli, people = _commonest(trials), trials["participant"]
    sample = describe_sample(data, people, keep_excluded)
    tests = factor_tests(_profiles(trials), sample.answers, data.settings.factors, rng)
    notes = selection_note(where) + sample.notes
    if tied := stimuli["tied"].sum():
        notes.append(
            f"Terms tied for {tied} of the colours. Each got the one that was used most overall."
        )
    main = data.stimuli[~data.stimuli["practice"]]
    if clipped := (~main["in_gamut"]).sum():
        notes.append(
            f"{clipped} of the {len(main)} colours lie outside sRGB, and were shown clipped to it."
        )
    if "language" in trials and trials["language"].nunique() > 1:
        notes.append("The speakers of several languages are pooled here.")
    terms, quality = _terms(trials, stimuli), data_quality(data.only(people))
    return NamingAnalysis(
        data.folder, data.settings, trials, terms, stimuli, tests, sample, quality, notes
    )


def _patch(trials: pd.DataFrame) -> list[str]:
    return list(trials.columns.intersection(["chip", "color"]))


def _commonest(trials: pd.DataFrame) -> pd.DataFrame:
    counts = trials.groupby([*_patch(trials), "term"], as_index=False).size()
    counts["n"] = counts.groupby(_patch(trials))["size"].transform("sum")
    counts["agreement"] = counts.pop("size") / counts["n"]
    best = counts.groupby(_patch(trials))["agreement"].transform("max")
    counts = counts[counts["agreement"] == best]
    counts["tied"] = counts.duplicated(_patch(trials), keep=False)
    uses = counts["term"].map(trials["term"].value_counts())
    chosen = uses.groupby([counts[name] for name in _patch(trials)]).idxmax()
    return counts.loc[chosen].reset_index(drop=True)


def _terms(trials: pd.DataFrame, stimuli: pd.DataFrame) -> pd.DataFrame:
    codes, colors = pd.factorize(trials["color"])
    lab = pd.DataFrame(srgb_to_lab([parse_color(color) for color in colors])[codes], trials.index)
    terms = trials.groupby("term")["participant"].agg(share="size", people="nunique")
    terms["share"] = terms["share"] / len(trials)
    terms["colors"] = stimuli["term"].value_counts().reindex(terms.index, fill_value=0)
    means = lab_to_srgb(lab.groupby(trials["term"]).mean().to_numpy())
    terms["color"] = [to_hex(rgb) for rgb in np.clip(means, 0, 1)]
    return terms.sort_values("share", ascending=False, kind="stable").reset_index()


def _agreement(trials: pd.DataFrame) -> pd.Series:
    """For each name, the share of the other people who gave that colour the same one."""
    same = trials.groupby([*_patch(trials), "term"])["term"].transform("size")
    return (same - 1) / (trials.groupby(_patch(trials))["term"].transform("size") - 1)


def _profiles(trials: pd.DataFrame) -> pd.DataFrame:
    """How much more than the others each person used each term, for the same colours."""
    common = trials["term"].value_counts().index[:_MOST_TESTED_TERMS]
    uses = pd.DataFrame({f"the use of “{term}”": trials["term"] == term for term in common})
    uses = uses.astype(float).assign(**{"agreement with the others": _agreement(trials)})
    usual = uses.groupby([trials[name] for name in _patch(trials)]).transform("mean")
    return (uses - usual).groupby(trials["participant"]).mean()
