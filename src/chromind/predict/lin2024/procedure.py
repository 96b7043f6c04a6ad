"""Lin et al.'s procedure, to the letter. It is for reproduction: its score is optimistic."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.preprocessing import scale

from chromind.errors import ChromindError
from chromind.parallel import Progress
from chromind.predict.data.inputs import Inputs
from chromind.predict.lin2024.grid import check_size, decision_values, mean_accuracy
from chromind.predict.validation.scores import auc, plain

GRID = np.linspace(0.01, 100, 50)
LEAST_AUC = 0.7
_FOLDS = 5
_FEWEST_PER_CLASS = 7  # which leaves one for each fold after the test rows are taken


@dataclass(frozen=True)
class PaperResult:
    """The cell that the paper would report.

    Attributes
    ----------
    accuracy, auc
        On the test rows, which also chose the cell.
    meets_auc
        False if no cell has an AUC of 0.7; the most accurate cell of all is then given.
    seen_share
        The share of test rows whose picture is also among the training rows.
    grid
        A row a cell: `C`, `gamma`, `cv_accuracy`, `test_accuracy`, `test_auc`.
    """

    accuracy: float
    auc: float
    cv_accuracy: float
    cost: float
    gamma: float
    meets_auc: bool
    seen_share: float
    grid: pd.DataFrame = field(repr=False)

    def describe(self) -> str:
        """The result, and why it does not hold for new pictures."""
        unmet = "" if self.meets_auc else f" No cell reaches the paper's AUC of {LEAST_AUC}."
        return (
            f"The paper's procedure gives accuracy {self.accuracy:.3f} and AUC {self.auc:.3f} at "
            f"C = {self.cost:.4g}, gamma = {self.gamma:.4g}.{unmet} That is the best of "
            f"{len(self.grid):,} test scores, and {self.seen_share:.0%} of its test rows show a "
            "picture from training. Publish the grouped score."
        )


def paper_procedure(
    inputs: Inputs,
    labels: np.ndarray,
    pictures: np.ndarray,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> PaperResult:
    """Standardise all rows, split them 80 to 20, and keep the best test score of 2,500 SVMs."""
    check_size(len(labels))
    labels = labels.astype(int)
    if np.bincount(labels).min() < _FEWEST_PER_CLASS:
        raise ChromindError(f"The paper's procedure needs {_FEWEST_PER_CLASS} rows in each class.")
    columns = [values[part.rows] for part in inputs.values() for values in part.families.values()]
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    features = scale(imputer.fit_transform(np.hstack(columns)))
    rows = np.arange(len(labels))
    train, test = train_test_split(rows, test_size=0.2, stratify=labels, random_state=seed)
    inner = [(train[a], train[b]) for a, b in StratifiedKFold(_FOLDS).split(train, labels[train])]
    folds = decision_values(features, labels, GRID, GRID, inner, jobs, progress, signs_only=True)
    [final] = decision_values(features, labels, GRID, GRID, [(train, test)], jobs, signs_only=False)
    grid = pd.DataFrame(
        {
            "C": GRID.repeat(len(GRID)),
            "gamma": np.tile(GRID, len(GRID)),
            "cv_accuracy": mean_accuracy(folds, labels, inner).ravel(),
            "test_accuracy": mean_accuracy([final], labels, [(train, test)]).ravel(),
            "test_auc": [plain(auc, labels[test], cell) for cell in final.reshape(-1, len(test))],
        }
    )
    eligible = grid[grid["test_auc"] >= LEAST_AUC]
    pool = eligible if len(eligible) else grid
    best = pool.loc[pool["test_accuracy"].idxmax()]
    return PaperResult(
        accuracy=float(best["test_accuracy"]),
        auc=float(best["test_auc"]),
        cv_accuracy=float(best["cv_accuracy"]),
        cost=float(best["C"]),
        gamma=float(best["gamma"]),
        meets_auc=not eligible.empty,
        seen_share=float(np.isin(pictures[test], pictures[train]).mean()),
        grid=grid,
    )
