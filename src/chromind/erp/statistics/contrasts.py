"""A contrast across participants: its amplitudes, tests, waveforms and map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr, stdtrit

from chromind.erp.plan import PlannedContrast
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.settings import Statistics
from chromind.erp.statistics.groups import group_summary
from chromind.erp.statistics.jackknife import FEWEST_PEOPLE, latency_table
from chromind.erp.statistics.peaks import peak_table
from chromind.erp.statistics.waveforms import (
    ALL_TRIALS,
    Waves,
    collect_waves,
    difference_waves,
    grand_averages,
    participant_waveforms,
)
from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.stats import Anova, repeated_anova
from chromind.stats.pictures import model_of_trials, picture_column

SUMMARY = ["comparison", "estimate_uv", "ci_low", "ci_high", "df1", "df2", "F", "epsilon", "p"]
BY_PERSON = ["test", "by_person_F", "by_person_p"]


@dataclass(frozen=True, repr=False)
class ContrastResult(Displayed):
    """What was found in one window.

    Attributes
    ----------
    name, window_ms, channels, factors
        The contrast as it was planned. The last factor is the one of interest.
    conditions
        A row for each participant, cell and channel.
    means
        The same, averaged over the contrast's channels, with the standardized measurement error
        in `sme_uv`.
    planned
        The ANOVA of `means`, or None if it cannot be run. Its `mixed` is the model of single
        trials over people and pictures, where the trials name their pictures.
    omnibus
        The ANOVA with every channel as a level, followed up at each, or None.
    summary
        The test of the factor of interest: that of `planned.mixed` if there is one, with the
        ANOVA's in `by_person_F` and `by_person_p`.
    participant_tests
        Each participant's test over trials.
    waveforms
        The grand averages: `level`, `time_ms`, `amplitude_uv`, `ci_low` and `ci_high`, and `group`
        if both a factor and `between` divide them.
    maps
        The mean in the window, as channels × levels.
    notes
        What was left out, and why any test was not run.
    difference_waves
        Like `waveforms`, for the difference between each two levels.
    participant_waveforms
        Each person's average at each level.
    peaks
        With a `polarity`: each person's peak and fractional-area latency, with their errors.
    latencies
        With a `polarity`: the grand averages' fractional-area latencies, tested by the jackknife.
    """

    name: str
    window_ms: tuple[float, float]
    channels: list[str]
    factors: list[str]
    conditions: pd.DataFrame
    means: pd.DataFrame
    planned: Anova | None
    omnibus: Anova | None
    summary: dict[str, Any]
    participant_tests: pd.DataFrame
    waveforms: pd.DataFrame
    maps: pd.DataFrame
    notes: list[str]
    difference_waves: pd.DataFrame
    participant_waveforms: pd.DataFrame
    peaks: pd.DataFrame
    latencies: pd.DataFrame

    def _summary(self) -> tuple[str, pd.DataFrame]:
        line = "{}, {:g} to {:g} ms at ".format(self.name, *self.window_ms)
        return line + abridged(self.channels), pd.DataFrame([self.summary])


def kept_trials(people: Sequence[Participant], factors: list[str]) -> pd.DataFrame:
    """Everyone's kept trials. Names are categories, which the models group by much sooner."""
    trials = pd.concat((p.kept.filter(["file", *factors]) for p in people), ignore_index=True)
    person = np.repeat(range(len(people)), [len(p.kept) for p in people])
    trials["participant"] = pd.Categorical.from_codes(person, pd.Index([p.name for p in people]))
    return trials.astype({"file": "category"}) if "file" in trials else trials


def summarize_contrast(
    contrast: PlannedContrast,
    people: Sequence[Participant],
    kept: pd.DataFrame,
    channels: list[str],
    groups: pd.DataFrame,
    statistics: Statistics,
    rng: np.random.Generator,
) -> ContrastResult | None:
    """Test a contrast on the channels that everyone has, or give None if it names none of them."""
    named = [name for name in people[0].waves[contrast.name].channels if name in channels]
    keys = ["participant", *contrast.factors]
    whole = kept[keys].notna().all(axis=1).to_numpy()
    if not (named and whole.any()):
        return None
    single = np.concatenate([p.amplitudes_at(contrast.window_ms, channels) for p in people])[whole]
    dividing = groups.drop(columns=contrast.factors, errors="ignore")
    trials = kept.filter(dict.fromkeys([*keys, "file"]))[whole].reset_index(drop=True)
    trials["amplitude_uv"] = single[:, list(map(channels.index, named))].mean(axis=1)
    by_cell = trials.groupby(keys, observed=True)["amplitude_uv"]
    values = pd.DataFrame(single).groupby(by_cell.ngroup()).mean().to_numpy()
    notes = []
    if len(named) < len(set(contrast.channels)):
        notes.append(f"Of {', '.join(contrast.channels)}, only {', '.join(named)} could be used.")
    cells = by_cell.size().reset_index(name="n_trials").astype({"participant": str})
    cells = cells.join(dividing, on="participant")
    # The standardized measurement error is the standard error over trials (Luck et al., 2021).
    means = cells.assign(amplitude_uv=by_cell.mean().to_numpy(), sme_uv=by_cell.sem().to_numpy())
    conditions = cells.loc[cells.index.repeat(len(channels))].reset_index(drop=True)
    conditions = conditions.assign(channel=channels * len(cells), amplitude_uv=values.ravel())

    planned = omnibus = None
    if len(people) > 1:
        try:
            planned, omnibus = _anovas(contrast, means, conditions, list(groups), statistics)
        except ChromindError as error:
            notes.append(f"It cannot be tested. {error}")
    notes += planned.notes if planned else []
    if planned and statistics.generalize == "both":
        planned = _over_trials(planned, contrast, trials.join(dividing, on="participant"), notes)
    shown = contrast.factors[-1:] or list(groups)[:1]
    level = cells[shown[0]] if shown else np.full(len(cells), ALL_TRIALS)
    own_maps = pd.DataFrame(values, columns=channels).groupby([cells["participant"], level])
    waves = collect_waves(contrast, people, named, dividing)
    return ContrastResult(
        contrast.name,
        contrast.window_ms,
        named,
        contrast.factors,
        conditions,
        means,
        planned,
        omnibus,
        _summary(contrast, means, planned, list(groups)),
        pd.DataFrame(
            {"participant": p.name} | _test_over_trials(contrast, p, named) for p in people
        ),
        grand_averages(waves),
        own_maps.mean().groupby(level=1).mean().T,
        notes,
        difference_waves(waves),
        participant_waveforms(waves),
        *_timing(contrast, waves, statistics, rng, notes),
    )


def _timing(
    contrast: PlannedContrast,
    waves: Waves,
    statistics: Statistics,
    rng: np.random.Generator,
    notes: list[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The peaks and the latencies of a contrast that has a polarity."""
    if not contrast.sign:
        return pd.DataFrame(), pd.DataFrame()
    peaks = peak_table(contrast, waves, rng)
    of_levels = peaks[peaks["level"].isin(waves.levels)]
    if at_edge := of_levels["peak_at_edge"].sum():
        notes.append(
            f"{at_edge} of {len(of_levels)} peaks lie at the window's edge. Widen it to find them."
        )
    latencies = latency_table(contrast, waves, statistics.generalize == "both")
    measured = latencies.dropna(subset="se_ms")["level"].tolist() if len(latencies) else []
    if len(waves.people) > 1 and (lost := [x for x in waves.levels if x not in measured]):
        notes.append(
            f"The latency of {abridged(lost)} has no jackknife. That needs {FEWEST_PEOPLE} people, "
            "and an average with area of the contrast's polarity in the window."
        )
    return peaks, latencies


def _anovas(
    contrast: PlannedContrast,
    means: pd.DataFrame,
    conditions: pd.DataFrame,
    groups: list[str],
    statistics: Statistics,
) -> tuple[Anova | None, Anova | None]:
    focus = contrast.factors[-1:]
    factors = [name for name in contrast.factors if name in focus or means[name].nunique() > 1]
    # A factor of which everyone saw one level divides people into groups.
    within = [name for name in factors if means.groupby("participant")[name].nunique().max() > 1]
    between = [name for name in dict.fromkeys(groups + factors) if name not in within]

    def anova(table: pd.DataFrame, first: list[str], **follow_up: Any) -> Anova:
        return repeated_anova(
            table.sort_values(factors, kind="stable"),
            subject="participant",
            value="amplitude_uv",
            within=first + within,
            between=between,
            correction=statistics.correction,
            adjust=statistics.adjust,
            drop_incomplete=True,
            **follow_up,
        )

    if not within + between:
        return None, anova(conditions, ["channel"]) if len(conditions) > len(means) else None
    planned = anova(means, [], pairs=(focus or between)[-1])
    if len(conditions) == len(means):
        return planned, None
    return planned, anova(conditions, ["channel"], each=["channel"])


def _over_trials(
    planned: Anova,
    contrast: PlannedContrast,
    trials: pd.DataFrame,
    notes: list[str],
) -> Anova:
    """The ANOVA with the mixed model of its single trials, if they call for one."""
    roles = (planned.cells, "participant", "amplitude_uv")
    # A single trial is mostly noise, beside which one person's own response to a picture is small.
    mixed, advice = model_of_trials(trials, *roles, picture_column(trials, *roles), taste=False)
    focus = [name for name in contrast.factors[-1:] if mixed and name in mixed.levels]
    notes += mixed.omissions if mixed else advice
    pairs = mixed.pairs(focus[0], adjust=planned.adjust) if mixed and focus else pd.DataFrame()
    return replace(planned, mixed=mixed, mixed_pairs=pairs)


def _summary(
    contrast: PlannedContrast, means: pd.DataFrame, planned: Anova | None, groups: list[str]
) -> dict[str, Any]:
    if planned and groups and not planned.cells.between.keys() & contrast.factors[-1:]:
        return group_summary(planned, [groups[0], *contrast.factors[-1:]], SUMMARY + BY_PERSON)
    if not (contrast.factors or groups) and len(means) > 1:
        return {"n": len(means)} | _against_zero(means["amplitude_uv"])
    if planned is None:
        return {"n": means["participant"].nunique()}
    test = planned.effects.set_index("effect").loc[contrast.factors[-1]].to_dict()
    if len(planned.follow_ups) == 1:
        test |= planned.follow_ups.rename(columns={"difference": "estimate_uv"}).iloc[0].to_dict()
    else:
        test["comparison"] = f"{len(planned.cells.levels[contrast.factors[-1]])} levels"
    n = planned.n_subjects
    test |= {"test": "by person", "by_person_F": test["F"], "by_person_p": test["p"]}
    if planned.mixed and len(pairs := planned.mixed_pairs):
        n, over_pictures = planned.mixed.counts["participant"], "file" in planned.mixed.counts
        test |= planned.mixed.effects.set_index("effect").loc[contrast.factors[-1]].to_dict()
        test |= {"test": "people and pictures" if over_pictures else "trials", "epsilon": 1.0}
        if len(pairs) == 1:
            test |= pairs.rename(columns={"difference": "estimate_uv"}).iloc[0].to_dict()
    return {"n": n} | {key: test[key] for key in SUMMARY + BY_PERSON if key in test}


def _test_over_trials(
    contrast: PlannedContrast, person: Participant, named: list[str]
) -> dict[str, Any]:
    """Student's t between two levels or against zero, or F among more levels."""
    values = person.amplitudes_at(contrast.window_ms, named).mean(axis=1)
    if not contrast.factors:
        return _against_zero(pd.Series(values))
    factor = person.kept[contrast.factors[-1]].array
    values, codes = values[factor.codes >= 0], factor.codes[factor.codes >= 0]
    levels, level, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    df1, df2 = len(levels) - 1, len(values) - len(levels)
    if df1 < 1 or df2 < 1:
        return {}
    means = np.bincount(level, values) / sizes
    variance = np.sum((values - means[level]) ** 2) / df2
    if df1 > 1:
        f = sizes @ (means - values.mean()) ** 2 / df1 / variance
        test = {"df1": df1, "df2": df2, "F": f, "p": fdtrc(df1, df2, f)}
        return {"comparison": f"{len(levels)} levels"} | test
    first, second = factor.categories[levels]
    error = np.sqrt(variance * np.sum(1 / sizes))
    return _t_row(f"{second} − {first}", means[1] - means[0], error, df2)


def _against_zero(values: pd.Series) -> dict[str, Any]:
    if len(values) < 2:
        return {"comparison": "against 0", "estimate_uv": values.mean()}
    return _t_row("against 0", values.mean(), values.sem(), len(values) - 1)


def _t_row(comparison: str, estimate: float, error: float, df: int) -> dict[str, Any]:
    t, margin = estimate / error, stdtrit(df, 0.975) * error
    values = (comparison, estimate, estimate - margin, estimate + margin, 1, df, t**2, 1.0)
    return dict(zip(SUMMARY, (*values, 2 * stdtr(df, -abs(t))), strict=True)) | {"t": t}
