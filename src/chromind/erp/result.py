"""Everything that an analysis found."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from chromind.erp.channels import Positions
from chromind.erp.settings import Analysis
from chromind.erp.statistics.contrasts import SUMMARY, ContrastResult
from chromind.erp.statistics.permutation import ClusterResult
from chromind.io.files import PathLike
from chromind.io.outputs import output_folder
from chromind.stats import Anova, adjust_p
from chromind.tables import write_table

# What `write_tables` may write, so that a folder can be checked before the work.
TABLE_FILES = tuple(
    f"{name}.csv"
    for name in (
        *("participants", "summary", "means", "conditions", "participant_tests", "waveforms"),
        *("planned_effects", "planned_pairs", "omnibus_effects", "channel_tests", "clusters"),
        *("rating_effects", "events", "single_trials"),
    )
)


@dataclass(frozen=True)
class ErpResult:
    analysis: Analysis
    inputs: list[Path]  # every file that the analysis names
    simulated: bool
    participants: pd.DataFrame  # everyone: the trials kept, and why anyone was left out
    events: pd.DataFrame  # every trial and spare marker, with what became of it
    single_trials: pd.DataFrame  # the kept trials of those included, for `chromind predict fit`
    contrasts: list[ContrastResult]
    cluster_tests: list[ClusterResult]
    ratings: Anova | None  # of the ratings by context, where the trial table has both
    positions: Positions
    methods: str
    notes: list[str]
    failures: list[str]  # a message for each participant who could not be processed

    @property
    def summary(self) -> pd.DataFrame:
        """Each contrast's planned test, with p adjusted for the number of contrasts."""
        rows = [
            {"contrast": c.name, "from_ms": c.window_ms[0], "to_ms": c.window_ms[1]}
            | {"channels": " ".join(c.channels)}
            | c.summary
            for c in self.contrasts
        ]
        table = pd.DataFrame(
            rows, columns=["contrast", "from_ms", "to_ms", "channels", "n", *SUMMARY]
        )
        return table.assign(p_adjusted=adjust_p(table["p"], self.analysis.statistics.adjust))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result that has rows, by name. Simulated data is marked in a column."""

        def stacked(parts: dict[str, pd.DataFrame], key: str = "contrast") -> pd.DataFrame:
            if not parts:
                return pd.DataFrame()
            return pd.concat(parts, names=[key, None]).reset_index(0).reset_index(drop=True)

        tables = {"participants": self.participants, "summary": self.summary}
        for name in ("means", "conditions", "participant_tests", "waveforms"):
            tables[name] = stacked({c.name: getattr(c, name) for c in self.contrasts})
        planned = {c.name: c.planned for c in self.contrasts if c.planned}
        omnibus = {c.name: c.omnibus for c in self.contrasts if c.omnibus}
        clusters = {f"{t.factor}: {t.comparison}": t.clusters for t in self.cluster_tests}
        tables |= {
            "planned_effects": stacked({name: test.effects for name, test in planned.items()}),
            "planned_pairs": stacked({name: test.follow_ups for name, test in planned.items()}),
            "omnibus_effects": stacked({name: test.effects for name, test in omnibus.items()}),
            "channel_tests": stacked({name: test.follow_ups for name, test in omnibus.items()}),
            "clusters": stacked(clusters, "comparison"),
            "rating_effects": self.ratings.effects if self.ratings else pd.DataFrame(),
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
