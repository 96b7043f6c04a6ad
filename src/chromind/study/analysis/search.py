"""From a table of screens to proportions, favourites and tests."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress, counter
from chromind.stats import ALPHA
from chromind.study.analysis.factors import factor_findings, factor_tests
from chromind.study.analysis.findings import prior_note, search_findings, selection_note, test_name
from chromind.study.analysis.quality import Quality, data_quality
from chromind.study.analysis.sample import Sample, describe_sample, included
from chromind.study.folder import SCREENS_FILE, SIMULATED_FOLDER, load_study
from chromind.study.recorded import has_people, read_recorded
from chromind.study.search.screens import SCREEN_KEY, read_screens, trials_of
from chromind.study.search.session import PooledTaste
from chromind.study.search.settings import StudySettings
from chromind.study.search.significance import (
    CELL,
    by_person,
    excess_attention,
    on_target,
    preference_tests,
)
from chromind.study.search.simulation import Plan, stored_simulation
from chromind.study.search.study import Study
from chromind.study.search.template import recorded_screens
from chromind.tables import TableOptions, TableSource, without_practice

_RUN = ["participant", "run"]


@dataclass(frozen=True, repr=False)
class Analysis(Displayed):
    """A study's results.

    Attributes
    ----------
    screens
        As `read_screens` gives them.
    favorites
        A row for each person and target: the `gene_<name>` columns, the fields of `Favorite`, the
        probability of `indifference`, and whether the person's runs agree (`consistent`).
    tests
        As `preference_tests` gives them.
    plan
        What the simulation estimated, if the screens are the study's stored simulation.
    quality
        How the browsers did, if the screens are the server's.
    notes
        What was left out.
    sample
        People's answers to the questions, and whom the rules exclude.
    factors
        For each question that is a factor, whether attention to features depends on the answer.
    """

    study: Study
    screens: pd.DataFrame
    favorites: pd.DataFrame
    tests: pd.DataFrame
    plan: Plan | None = None
    quality: Quality | None = None
    notes: list[str] = field(default_factory=list)
    sample: Sample = field(default_factory=Sample)
    factors: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def simulated(self) -> bool:
        return bool(self.screens["simulated"].iloc[0])

    @property
    def preference_found(self) -> bool:
        """Whether any test is significant after allowing for all the others."""
        return bool(self.tests["found"].any())

    @property
    def counts(self) -> dict[str, int]:
        """How many participants, runs, answered screens and lost screens there are."""
        evidence = self.evidence
        return {
            "participants": self.screens["participant"].nunique(),
            "runs": self.screens.groupby(_RUN).ngroups,
            "screens": sum(evidence.values()) - evidence.get("none", 0),
            "lost_screens": evidence.get("none", 0),
        }

    @property
    def evidence(self) -> dict[str, int]:
        """How many screens had each source of evidence."""
        return self.screens.drop_duplicates(SCREEN_KEY)["evidence"].value_counts().to_dict()

    @property
    def findings(self) -> list[str]:
        """What the tests show, in a sentence for each family."""
        said = search_findings(self.tests, self.counts["participants"])
        return said + factor_findings(self.factors, "Preferences")

    @property
    def test_names(self) -> list[str]:
        """What each row of `tests` is about, such as "yellow triangle"."""
        return [test_name(test) for test in self.tests.itertuples()]

    @property
    def folder(self) -> Path:
        """Where the screens are kept, and so where their report belongs."""
        return self.study.folder / (SIMULATED_FOLDER if self.simulated else "")

    def _summary(self) -> tuple[str, pd.DataFrame]:
        people = f"{self.counts['participants']:,} {'simulated ' * self.simulated}participants."
        return " ".join([people, *self.findings, *self.notes]), self.favorites

    def proportions(self, genes: Names, by: Names = (), *, final: bool = False) -> pd.DataFrame:
        """The mean `share` of a run's population that has each value of `genes`.

        Without a population, as in a Bayesian search, it is the share of the designs shown. Only
        the target shape is counted, so shares in mixed conditions add up to less than 1. `by` names
        columns to keep apart, such as `generation`; `final` keeps the last generation of each run,
        and leaves out unfinished runs.
        """
        genes, by = as_list(genes), as_list(by)
        for name in set(by) - set(self.screens):
            raise unknown("column", name, self.screens)
        rows = self.screens[self.screens["role"] == "population"]
        rows = rows if len(rows) else self.screens[self.screens["evidence"] != "none"]
        if final:
            rows = rows[rows["generation"] == rows.groupby(_RUN)["generation"].transform("max")]
            if not self.study.settings.search.stop_at:
                rows = rows[rows["generation"] == rows["generation"].max()]
        generations = rows.groupby([*_RUN, "generation"])
        rows = rows.assign(share=rows["count"] / generations["count"].transform("sum"), all=0)
        groups = rows.groupby(["all", *by])
        rows["share"] /= groups["share"].transform("sum")
        for name in genes:
            band, labels = self.study.space.gene(name).bands
            rows[name] = pd.Categorical.from_codes(band[rows[f"gene_{name}"]], labels)
        counted = rows[on_target(self.study, rows)]
        return counted.groupby([*by, *genes], as_index=False)["share"].sum()


@checked
def analyze_study(
    study: PathLike | Study,
    screens: TableSource | None = None,
    *,
    simulated: bool = False,
    keep_excluded: bool = False,
    rng: np.random.Generator | int = 0,
    progress: Progress = None,
    **reading: Unpack[TableOptions],
) -> Analysis:
    """Find each person's favourite, and test which preferences are more than chance.

    Parameters
    ----------
    study
        A `kandinsky` or `design` study, or its folder.
    screens
        A table of screens. The default is the people's: what the server has stored, or else
        `screens.csv` in the study's folder. If there is neither, it is the last simulation.
    simulated
        Take the last simulation even if there are people's data.
    keep_excluded
        Also analyse the people whom the study's rules exclude.
    rng
        The seed of the permutation tests.
    progress
        Told how many favourites have been found.
    **reading
        Which rows and sheet to read, as for `read_table`: `where="participant!=p003"`. The
        server's screens can also be chosen by whether the person `finished`, or by an answer.

    Returns
    -------
    Analysis
        The screens, favourites and tests.

    Examples
    --------
    >>> from chromind.study import init_study, simulate_screens
    >>> short = load_study(init_study("analysed")).with_settings(search={"screens": 3})
    >>> analyze_study(short, simulate_screens(short, 2)).counts
    {'participants': 2, 'runs': 4, 'screens': 12, 'lost_screens': 0}
    """
    plan = data = None
    if screens is None and not simulated and has_people(study):
        data = read_recorded(study)
        if not isinstance(data.settings, StudySettings):
            raise ChromindError(f"The data in {data.folder} are not those of a search.")
        study = Study(data.folder, data.settings)
        screens = included(data, recorded_screens(data), keep_excluded)
    study = load_study(study)
    if simulated and screens is not None:
        raise ChromindError("Ask for the simulation or give a table of screens, not both.")
    if screens is None:
        screens = Path(study.folder / SCREENS_FILE)
        if simulated or not screens.exists():
            screens, plan = stored_simulation(study)
    table, notes = read_screens(study, screens, **reading), selection_note(reading.get("where"))
    if not keep_excluded:  # as an exported table marks them
        table, left_out = without_practice(table, where=reading.get("where"))
        notes += left_out
    excess, sample, factors = excess_attention(study, table), Sample(), pd.DataFrame()
    tests = preference_tests(study, excess, rng)
    if data:
        sample = describe_sample(data, table["participant"], keep_excluded)
    if data and study.settings.factors:
        tests, factors = _with_factors(study, tests, excess, sample, rng)
    consistent = tests.loc[tests["found"], "participant"]
    favorites = _favorites(study, table, progress)
    favorites["consistent"] = favorites["participant"].isin(consistent)
    quality = data_quality(data.only(table["participant"].unique())) if data else None
    notes += sample.notes + prior_note(study.settings.search)
    return Analysis(study, table, favorites, tests, plan, quality, notes, sample, factors)


def _with_factors(
    study: Study,
    tests: pd.DataFrame,
    excess: pd.DataFrame,
    sample: Sample,
    rng: np.random.Generator | int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests, and those of people's answers, which share the 5% as one more family."""
    people, families = by_person(excess), max(tests["family"].nunique(), 1)
    people["feature"] = [test_name(cell) for cell in people[CELL].itertuples()]
    profiles = people.pivot_table("excess", "participant", "feature")
    factors = factor_tests(profiles, sample.answers, study.settings.factors, rng, families + 1)
    adjusted = (tests["p_adjusted"] * (families + 1) / families).clip(upper=1)
    return tests.assign(p_adjusted=adjusted, found=adjusted <= ALPHA), factors


def _favorites(study: Study, screens: pd.DataFrame, progress: Progress) -> pd.DataFrame:
    groups = screens[screens["role"] == "shown"].groupby(["participant", "target"])
    rows, advance = [], counter(progress, "Favourites", groups.ngroups)
    for (participant, target), own in groups:
        advance(1)
        if not ((own["dwell_ms"] > 0) | (own["chosen"] == 1)).any():
            continue  # any favourite would be drawn from nothing
        taste = PooledTaste(study, target or None)
        for trial in trials_of(study, own):
            taste.add(trial)
        best = taste.model.favorite()
        rows.append(
            {"participant": participant, "target": target}
            | {f"gene_{name}": value for name, value in best.design.items()}
            | {"utility": best.utility, "sd": best.sd, "confidence": best.confidence}
            | {"indifference": taste.model.indifference}
        )
    if not rows:
        raise ChromindError("Nobody has looked at a design or chosen one yet.")
    return pd.DataFrame(rows)
