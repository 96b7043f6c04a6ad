"""The tests of a rating study's cues and classes: over people and pictures, and over people."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.options import checked
from chromind.stats import (
    ALPHA,
    Anova,
    MixedModel,
    adjust_p,
    apa_test,
    crossed_model,
    repeated_anova,
    sparse_subjects,
)
from chromind.study.questions.settings import Question
from chromind.tables import read_table
from chromind.tables.missing import SLIPS, SUSPECT_CODES

_TEST = ["df1", "df2", "F", "p"]
_BY_PERSON = {f"by_person_{name}": name for name in _TEST} | {
    name: name for name in ("epsilon", "partial_eta2")
}
_FEWEST_PEOPLE = 3

REAL_CODES = [*SUSPECT_CODES.tolist(), *SLIPS]  # in stored data, a 99 is what somebody answered


@dataclass(frozen=True, repr=False)
class RatingTests(Displayed):
    """Whether ratings depend on the cue, on the pictures' classes and on people's answers.

    Attributes
    ----------
    effects
        A row for the cue (`context`), each column of classes, each question that is a factor, and
        their interactions with the cue.
        `df1`, `df2`, `F` and `p` hold for new people and new pictures. `p_adjusted` allows for the
        whole table and for the study's other scales: the cue, the classes and the questions have
        equal parts of the 5%, and each part is shared by Holm's method. The
        `by_person_` columns, `epsilon` and `partial_eta2` are those of the ANOVA of people's means,
        which holds for these pictures alone.
    models
        The mixed model behind `context`, each column of classes and each question.
    by_person
        The ANOVA of people's means after each cue, or None.
    notes
        What was left out or could not be tested, and why.
    """

    effects: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["effect", *_TEST]))
    models: dict[str, MixedModel] = field(default_factory=dict)
    by_person: Anova | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def classes(self) -> pd.DataFrame:
        """The rows of `effects` that concern classes."""
        return self.effects[_families(self.effects) == "class"].reset_index(drop=True)

    @property
    def factors(self) -> pd.DataFrame:
        """The rows of `effects` that concern people's answers."""
        return self.effects[_families(self.effects) == "question"].reset_index(drop=True)

    @property
    def pairs(self) -> pd.DataFrame:
        """Every two cues compared, over people and pictures."""
        return (
            self.models["context"].pairs("context") if "context" in self.models else pd.DataFrame()
        )

    def estimates(self, question: str) -> pd.DataFrame:
        """The mean rating for each answer to a question or, for a number, the slope."""
        model = self.models[question]
        slope = model.coefficients.query("term == @question")
        if len(slope):
            return slope.set_axis(["for each unit more"])
        return model.means(question).set_index(question).rename(columns={"mean": "estimate"})

    def cue_finding(self, means: str) -> str:
        """The verdict on the cue, with its `means` in words."""
        if "context" not in self.models:
            return f"The context effect is untested. The means so far: {means}."
        row = self.effects.iloc[0]
        verdict = "changed" if row["p_adjusted"] < ALPHA else "was not shown to change"
        shown = row[_TEST + ["p_adjusted"] * bool(row["p_adjusted"] > row["p"])]
        return f"The cue {verdict} the ratings ({means}): {apa_test(shown)}."

    def class_findings(self) -> list[str]:
        """The verdict on the classes, if any was tested."""
        tested = self.classes.dropna(subset="p")
        if len(found := tested["effect"][tested["p_adjusted"] < ALPHA]):
            return [f"Ratings depended on {abridged(found.str.replace(':', ' × '), 8)}."]
        return ["Ratings were not shown to depend on the feature classes."] * (len(tested) > 0)

    def factor_findings(self) -> list[str]:
        """The verdict on each question that was tested, and on its interaction with the cue."""
        said = []
        for _, row in self.factors.iterrows():
            *cue, name = row["effect"].split(":")
            verdict = (
                "depended on" if row["p_adjusted"] < ALPHA else "could not be shown to depend on"
            )
            what = f"The cue's effect {verdict} {name}" if cue else f"Ratings {verdict} {name}"
            if not cue:
                sizes = self.estimates(name)["estimate"].items()
                what += f" ({abridged([f'{label}: {size:.3g}' for label, size in sizes], 8)})"
            said.append(f"{what}: {apa_test(row[[*_TEST, 'p_adjusted']])}.")
        return said

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return "over people and pictures", self.effects


@checked
def rating_tests(
    trials: pd.DataFrame,
    classes: Sequence[str] = (),
    *,
    groups: int = 1,
    factors: Sequence[Question] = (),
    scales: int = 1,
    by_person: bool = True,
) -> RatingTests:
    """Test the cue, the classes and people's answers as a rating study's report does.

    Parameters
    ----------
    trials
        A row for each `rating`, with its `participant` and its `file` (or `color` and `word`). The
        cue is tested if `context` has several levels.
    classes
        The columns of classes.
    groups
        The number of counterbalancing groups in the column `group`, for the test over people.
    factors
        The questions to test, each of which has a column. A number is tested as a straight line.
    scales
        How many scales the study tests in this way. They share the 5% equally.
    by_person
        Whether to add the ANOVAs of people's means.

    Returns
    -------
    RatingTests
    """
    stimulus = trials["file"] if "file" in trials else trials["color"] + " " + trials["word"]
    cued = ["context"] * ("context" in trials and trials["context"].nunique() > 1)
    asked = [question.name for question in factors]
    numbers = [question.name for question in factors if not question.options]
    rows = trials.filter(["participant", "group", "rating", *cued, *classes, *asked])
    rows = read_table(rows.assign(file=stimulus), not_missing=REAL_CODES)
    notes: list[str] = []
    models, records, anovas = {}, [], {}
    for name in [*cued, *classes, *asked]:
        terms = list(dict.fromkeys([*cued, name]))
        if model := _over_both(rows, terms, numbers, notes):
            models[name] = model
            notes += model.omissions
        within = by_person and name not in asked
        anovas[name] = anova = _over_people(rows, terms, groups, notes) if within else None
        own = [name] if name in numbers else [name, ":".join(terms)]
        for effect in dict.fromkeys(own) if model or anova else ():
            both, people = _row(model, effect), _row(anova, effect)
            records.append(
                {"effect": effect}
                | {key: both.get(key, np.nan) for key in _TEST}
                | {key: people.get(source, np.nan) for key, source in _BY_PERSON.items()}
            )
    effects = pd.DataFrame(records, columns=["effect", *_TEST, *_BY_PERSON])
    effects.insert(5, "p_adjusted", _adjusted(effects, scales))
    return RatingTests(effects, models, anovas.get("context"), list(dict.fromkeys(notes)))


def _row(result: MixedModel | Anova | None, effect: str) -> dict:
    return result.effects.set_index("effect").loc[effect].to_dict() if result else {}


def _families(effects: pd.DataFrame) -> np.ndarray:
    names = (effect.rpartition(":")[2] for effect in effects["effect"])
    kinds = (
        n if n == "context" else "class" if n.startswith("class") else "question" for n in names
    )
    return np.array(list(kinds), str)


def _adjusted(effects: pd.DataFrame, scales: int) -> np.ndarray:
    """Holm's method within each family, and then Bonferroni's between families and scales."""
    p, kinds = effects["p"].to_numpy(float), _families(effects)
    families = [kinds == kind for kind in set(kinds[np.isfinite(p)])]
    adjusted = p.copy()
    for family in families:
        adjusted[family] = np.minimum(scales * len(families) * adjust_p(p[family]), 1)
    return adjusted


def _over_both(
    rows: pd.DataFrame, terms: list[str], numbers: list[str], notes: list[str]
) -> MixedModel | None:
    if rows["participant"].nunique() < _FEWEST_PEOPLE:
        notes.append(f"A test needs {_FEWEST_PEOPLE} people.")
        return None
    sampled = ["participant", *["file"] * (rows["file"].nunique() > 1)]
    factors, lines = [n for n in terms if n not in numbers], [n for n in terms if n in numbers]
    try:
        return crossed_model(
            rows, value="rating", factors=factors, covariates=lines, sampled=sampled
        )
    except ChromindError as error:
        notes.append(f"No test of {' × '.join(terms)}: {error}")
        return None


def _over_people(
    rows: pd.DataFrame, within: list[str], groups: int, notes: list[str]
) -> Anova | None:
    """The ANOVA of the people who rated every kind and enough to count like the others.

    Each group pairs the pictures with other cues. As a factor, groups count equally whatever
    their sizes, so a difference between the sets of pictures cannot pass for the cues' effect.
    """
    kinds = rows.drop_duplicates(["participant", *within])["participant"].value_counts()
    whole = kinds.index[kinds == rows[within].nunique().prod()]
    whole = whole.difference(sparse_subjects(rows["participant"]))
    kept = rows[rows["participant"].isin(whole)]
    if len(whole) <= groups or (groups > 1 and kept["group"].nunique() < groups):
        everywhere = ", and one in each counterbalancing group" * (groups > 1)
        notes.append(
            f"The by-person test needs {groups + 1} people who rated every kind{everywhere}."
        )
        return None
    if left_out := len(kinds) - len(whole):
        notes.append(
            f"The by-person test leaves out {left_out} who did not rate every kind, or rated under "
            "half as much as the others."
        )
    between = ["group"] * (groups > 1)
    try:
        found = repeated_anova(
            kept[["participant", *between, *within, "rating"]],
            subject="participant",
            value="rating",
            within=within,
            between=between,
            pairs="context" if within == ["context"] else None,
        )
    except ChromindError as error:
        notes.append(f"No by-person test of {' × '.join(within)}: {error}")
        return None
    return found if np.isfinite(_row(found, within[-1])["F"]) else None
