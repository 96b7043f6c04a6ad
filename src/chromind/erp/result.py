"""Everything that an analysis found."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from chromind.erp.channels import Positions, load_mne
from chromind.erp.export import averages, grand_averages
from chromind.erp.settings import Analysis
from chromind.erp.statistics.contrasts import BY_PERSON, SUMMARY, ContrastResult
from chromind.erp.statistics.permutation import ClusterResult
from chromind.erp.statistics.regression import RegressionResult
from chromind.erp.tally import stacked
from chromind.errors import unknown
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.io.keys import participant_key
from chromind.io.outputs import output_folder
from chromind.options import Names, as_list
from chromind.stats import ALPHA, Anova
from chromind.stats.apa import apa_p
from chromind.tables import write_table

# What `write_tables` may write, so that a folder can be checked before the work.
TABLE_FILES = tuple(
    f"{name}.csv"
    for name in (
        *("participants", "summary", "means", "conditions", "participant_tests", "waveforms"),
        *("planned_effects", "planned_pairs", "omnibus_effects", "channel_tests", "clusters"),
        *("rating_effects", "mixed_pairs", "events", "single_trials", "components"),
        *("difference_waves", "participant_waveforms", "peaks", "latencies"),
        *("regression_clusters", "regression_slopes", "verdicts"),
    )
)


@dataclass(frozen=True, repr=False)
class ErpResult(Displayed):
    """Everything that an analysis found.

    Attributes
    ----------
    analysis, inputs
        The settings, and every file that they name.
    simulated
        Whether any recording is marked as simulated.
    participants
        A row for each person: the trials kept, and why anyone was left out.
    events
        A row for each trial and spare marker, with what became of it.
    single_trials
        The kept trials of those included, with their amplitudes, for `predict.fit_trials`.
    contrasts, cluster_tests
        A `ContrastResult` or a `ClusterResult` for each that was run.
    ratings
        The ANOVA of ratings by context, where the trial table has both.
    positions
        Where the analysed channels sit, in metres in MNE's head frame.
    methods
        A paragraph for a paper.
    notes, failures
        What a reader must know about the data, and why a person or a contrast was refused.
    components
        With ICA, a row for each person and component: why it was removed or not, and its map in µV.
    regressions
        A `RegressionResult` for each that was run.
    verdicts
        The `p` of each contrast, latency shift and search for clusters, and of the ratings, with
        `p_adjusted` for all of them together.
    """

    analysis: Analysis
    inputs: list[Path]
    simulated: bool
    participants: pd.DataFrame
    events: pd.DataFrame
    single_trials: pd.DataFrame
    contrasts: list[ContrastResult]
    cluster_tests: list[ClusterResult]
    ratings: Anova | None
    positions: Positions
    methods: str
    notes: list[str]
    failures: list[str]
    components: pd.DataFrame = field(default_factory=pd.DataFrame)
    regressions: list[RegressionResult] = field(default_factory=list)
    verdicts: pd.DataFrame = field(default_factory=pd.DataFrame)
    _epochs: dict[str, Callable[[], Any]] = field(default_factory=dict)

    def describe(self) -> str:
        """How many participants and trials the results rest on, in a sentence."""
        kept = self.participants[self.participants["included"]]
        return (
            f"{'Simulated data: ' * self.simulated}{len(kept)} of {len(self.participants)} "
            f"participants included, with {kept['kept'].sum():,} of their "
            f"{kept['trials'].sum():,} trials."
        )

    def _summary(self) -> tuple[str, pd.DataFrame]:
        shown = ["contrast", "comparison", "estimate_uv", "F", "p", "p_adjusted"]
        return self.describe(), self.summary[shown]

    @property
    def summary(self) -> pd.DataFrame:
        """Each contrast's planned test, with p adjusted for all the `verdicts`."""
        rows = [
            {"contrast": c.name, "from_ms": c.window_ms[0], "to_ms": c.window_ms[1]}
            | {"channels": " ".join(c.channels)}
            | c.summary
            for c in self.contrasts
        ]
        first = ["contrast", "from_ms", "to_ms", "channels", "n"]
        table = pd.DataFrame(rows, columns=[*first, *SUMMARY, *BY_PERSON, "p_adjusted"])
        return table.assign(p_adjusted=table["p_adjusted"].where(table["p"].notna()))

    def describe_ratings(self) -> str:
        """The test of ratings by context in words, judged by its adjusted p. It may be empty."""
        if not self.ratings or not len(own := self.verdicts.query("kind == 'ratings'")):
            return ""
        sentence, (p, adjusted) = self.ratings.sentences[0], own[["p", "p_adjusted"]].iloc[0]
        if p < ALPHA <= adjusted:
            sentence = sentence.replace("was significant", "was not significant after adjustment")
        return f"{sentence} Adjusted for all main tests, {apa_p(adjusted)}."

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result that has rows, by name. Simulated data is marked in a column."""
        tables = {"participants": self.participants, "summary": self.summary}
        for name in (
            *("means", "conditions", "participant_tests", "waveforms", "difference_waves"),
            *("participant_waveforms", "peaks", "latencies"),
        ):
            tables[name] = stacked({c.name: getattr(c, name) for c in self.contrasts})
        planned = {c.name: c.planned for c in self.contrasts if c.planned}
        omnibus = {c.name: c.omnibus for c in self.contrasts if c.omnibus}
        clusters = {f"{t.factor}: {t.comparison}": t.clusters for t in self.cluster_tests}
        slopes = {test.comparison: test for test in self.regressions}
        tables |= {
            "planned_effects": stacked({name: test.table for name, test in planned.items()}),
            "planned_pairs": stacked({name: test.follow_ups for name, test in planned.items()}),
            "mixed_pairs": stacked(
                {n: t.mixed_pairs for n, t in planned.items() if len(t.mixed_pairs)}
            ),
            "omnibus_effects": stacked({name: test.effects for name, test in omnibus.items()}),
            "channel_tests": stacked({name: test.follow_ups for name, test in omnibus.items()}),
            "clusters": stacked(clusters, "comparison"),
            "regression_clusters": stacked(
                {k: t.clusters for k, t in slopes.items()}, "regression"
            ),
            "regression_slopes": stacked({k: t.table() for k, t in slopes.items()}, "regression"),
            "rating_effects": self.ratings.table if self.ratings else pd.DataFrame(),
            "verdicts": self.verdicts,
            "components": self.components,
            "events": self.events,
            "single_trials": self.single_trials,
        }
        label = {"simulated": True} if self.simulated else {}
        return {name: table.assign(**label) for name, table in tables.items() if len(table)}

    def write_tables(self, folder: PathLike) -> None:
        """Write each of `tables` as a CSV file. Only an earlier analysis's files are replaced."""
        with output_folder(folder) as scratch:
            for name, table in self.tables().items():
                write_table(table, scratch / f"{name}.csv")

    def epochs(self, participant: str | int) -> Any:
        """One person's cleaned epochs, which are made again from the recordings.

        Parameters
        ----------
        participant
            One of those included.

        Returns
        -------
        mne.Epochs
            The kept trials in volts, with their rows of the trial table as `metadata`.
        """
        for name, make in self._epochs.items():
            if participant_key(name) == participant_key(participant):
                return make()
        raise unknown("included participant", participant, self._epochs)

    def evoked(
        self, participant: str | int | None = None, by: Names | None = None
    ) -> dict[str, Any]:
        """Averages over trials, for one person or as the grand average.

        Parameters
        ----------
        participant
            One of those included. By default, the mean of everyone's averages.
        by
            Columns of the trial table. By default, the factors of the first contrast or test.

        Returns
        -------
        dict of str to mne.Evoked
            One for each level, or each combination of levels as in `fake/2`.
        """
        if participant is None:
            return grand_averages(self.evoked(name, by) for name in self._epochs)
        return self._averages(self.epochs(participant), by)

    def _averages(self, epochs: Any, by: Names | None = None) -> dict[str, Any]:
        tested = [test.factor for test in self.cluster_tests if not test.between][:1]
        usual = self.contrasts[0].factors if self.contrasts else tested
        with load_mne().use_log_level("error"):
            return averages(epochs, usual if by is None else as_list(by))

    def write_fif(self, folder: PathLike) -> None:
        """Write `NAME-epo.fif` and `NAME-ave.fif` for each person, and `grand-average-ave.fif`."""
        mne, everyone = load_mne(), []
        with output_folder(folder) as scratch, mne.use_log_level("error"):
            for name, make in self._epochs.items():
                stem = re.sub(r"[^\w.-]", lambda odd: f"%{ord(odd[0]):02X}", name)
                epochs = make()
                epochs.save(scratch / f"{stem}-epo.fif")
                everyone.append(self._averages(epochs))
                mne.write_evokeds(scratch / f"{stem}-ave.fif", list(everyone[-1].values()))
            grand = list(grand_averages(everyone).values())
            mne.write_evokeds(scratch / "grand-average-ave.fif", grand)
