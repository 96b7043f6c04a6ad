"""Whether people's profiles of responses depend on their answers to a question."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chromind.stats import ALPHA, apa_p
from chromind.study.questions.settings import Question

COLUMNS = ["question", "people", "feature", "r_squared", "p", "p_adjusted", "found"]

_PERMUTATIONS = 4000
_FEWEST_PEOPLE = 6


def factor_tests(
    profiles: pd.DataFrame,
    answers: pd.DataFrame,
    questions: Sequence[Question],
    rng: np.random.Generator | int,
    families: int = 1,
) -> pd.DataFrame:
    """A permutation test for each question, with the person as the unit.

    `profiles` has a row for each participant and a column for each feature. The statistic is the
    largest share of one feature's variance that the answers explain, so `p` allows for all the
    features (Westfall and Young, 1993). `p_adjusted` is Bonferroni's, over the questions and the
    report's `families` of tests. Both are NaN where the answers allow no test.
    """
    rng, rows = np.random.default_rng(rng), []
    for question in questions:
        given = answers.set_index("participant")[question.name].reindex(profiles.index).dropna()
        own = profiles.loc[given.index]
        own = own.loc[:, own.std() > 1e-12]
        row = {"question": question.name, "people": len(given)}
        if len(given) >= _FEWEST_PEOPLE and given.nunique() > 1 and len(own.columns):
            design = (
                pd.get_dummies(given, drop_first=True) if question.options else given.to_frame()
            )
            row |= _largest_r_squared(own, design.to_numpy(float), rng)
        rows.append(row)
    tests = pd.DataFrame(rows).reindex(columns=COLUMNS)
    tests["p_adjusted"] = (tests["p"] * len(questions) * families).clip(upper=1)
    return tests.assign(found=tests["p_adjusted"] <= ALPHA)


def factor_findings(tests: pd.DataFrame, what: str) -> list[str]:
    """A sentence for each question, on `what` was measured."""
    said = []
    for test in tests.itertuples():
        if np.isnan(test.p):
            need = f"{_FEWEST_PEOPLE} people whose answers differ"
            said.append(f"The effect of {test.question} is untested: it needs {need}.")
            continue
        verdict = f"depended on {test.question}, most of all in {test.feature}"
        verdict = verdict if test.found else f"were not shown to depend on {test.question}"
        said.append(f"{what} {verdict} (adjusted {apa_p(test.p_adjusted)}).")
    return said


def _largest_r_squared(
    profiles: pd.DataFrame, design: np.ndarray, rng: np.random.Generator
) -> dict[str, object]:
    centered = (profiles - profiles.mean()).fillna(0).to_numpy()  # no data count as the mean
    features = centered / np.linalg.norm(centered, axis=0)
    basis = np.linalg.qr(design - design.mean(axis=0))[0]

    def r_squared(rows: np.ndarray) -> np.ndarray:
        return ((rows.T @ features) ** 2).sum(axis=0)

    found = r_squared(basis)
    null = np.array([r_squared(rng.permutation(basis)).max() for _ in range(_PERMUTATIONS)])
    p = (1 + (null >= found.max() - 1e-12).sum()) / (1 + _PERMUTATIONS)
    return {"feature": profiles.columns[found.argmax()], "r_squared": found.max(), "p": p}
