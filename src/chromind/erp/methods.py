"""The methods paragraph, written from what was done."""

from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from importlib.metadata import version

import numpy as np

from chromind.erp.preprocessing import cleaning, ica, noisy
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.readers.history import AVERAGE, History
from chromind.erp.settings import Analysis, Processing
from chromind.erp.statistics.contrasts import ContrastResult
from chromind.erp.statistics.peaks import BOOTSTRAPS
from chromind.erp.statistics.permutation import ClusterResult
from chromind.erp.statistics.regression import RegressionResult
from chromind.erp.tally import NOTABLE_LOSS, eye_loss
from chromind.stats import ADJUSTMENTS, CORRECTIONS


def describe_methods(
    analysis: Analysis,
    everyone: Sequence[Participant],
    people: Sequence[Participant],
    channels: Sequence[str],
    contrasts: Sequence[ContrastResult],
    cluster_tests: Sequence[ClusterResult],
    regressions: Sequence[RegressionResult],
    verdicts: Sized,
) -> str:
    """A paragraph for a paper. `people` are those of `everyone` who were included."""
    rates = _listed(f"{person.rate_hz:g}" for person in people)
    where = analysis.trials.where
    sentences = [
        "The data are simulated." * any(person.simulated for person in everyone),
        f"EEG sampled at {rates} Hz was analysed at {len(channels)} channels with Chromind "
        f"{version('chromind')} and MNE-Python {version('mne')}.",
        f"Only data with {_listed(where)} were analysed." if where else "",
        *_earlier_steps(people),
        *_signal(analysis.processing, analysis.events.delay_ms, people),
        _rejection(analysis.processing, everyone, people),
        *_tests(analysis, contrasts, cluster_tests),
        *_losses(people, contrasts),
        *_timing(analysis, contrasts),
        *map(_regression, regressions),
        f"Across the {len(verdicts)} main tests, p was {ADJUSTMENTS[analysis.statistics.adjust]}."
        * (len(verdicts) > 1),
    ]
    return " ".join(filter(None, sentences))


def _listed(items: Iterable[str], last: str = "and") -> str:
    *rest, final = dict.fromkeys(items)
    return f"{', '.join(rest)} {last} {final}" if rest else final


def _span(span_ms: tuple[float, float]) -> str:
    return f"{span_ms[0]:g} to {span_ms[1]:g} ms".replace("-", "−")


def _range(counts: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)})))


def _edges(high_pass_hz: float, low_pass_hz: float) -> str:
    edges = {"high-pass": high_pass_hz, "low-pass": low_pass_hz}
    return ", ".join(f"{kind} {hz:g} Hz" for kind, hz in edges.items() if hz)


def _earlier_steps(people: Sequence[Participant]) -> Iterable[str]:
    """A sentence for each history that the recordings have."""
    histories = Counter(history for person in people for history in person.histories)
    for history, count in histories.items():
        edges = _edges(history.high_pass_hz, history.low_pass_hz)
        steps = [f"filtered ({edges})"] * bool(edges)
        steps += [f"referenced to {history.reference}"] * bool(history.reference)
        which = (
            f"In {count} of {histories.total()} recordings," if len(histories) > 1 else "As read,"
        )
        if steps := steps + list(history.steps):
            yield f"{which} the signal had already been {_listed(steps)}."


def _reference(person: Participant) -> str:
    reference, restored = person.montage.reference, person.montage.restored
    if not reference:
        stated = any(history.reference for history in person.histories)
        return "left at that reference" if stated else "left at the recording reference"
    to = AVERAGE if reference == ["average"] else _listed(reference)
    origin = f" ({_listed(restored)} being the recording reference)" if restored else ""
    return f"referenced to {'the mean of ' * (len(reference) > 1)}{to}{origin}"


def _signal(settings: Processing, delay_ms: float, people: Sequence[Participant]) -> Iterable[str]:
    histories = [history for person in people for history in person.histories]
    earlier, own = set(histories) != {History()}, (settings.high_pass_hz, settings.low_pass_hz)
    filtered = "not filtered further" if earlier else "not filtered"
    if edges := _edges(*own):
        filtered = f"filtered with a zero-phase Hamming-windowed FIR filter ({edges})"
    references = _listed(map(_reference, people), "or")
    yield f"The signal was {'then ' * earlier}{references} and {filtered}."
    in_all = (history.filtered(*own) for history in histories)
    bands = [_edges(history.high_pass_hz, history.low_pass_hz) for history in in_all]
    if edges and set(bands) != {edges}:
        yield f"The narrowest edges of all these filters were {' or '.join(dict.fromkeys(bands))}."
    if any(person.repairs.noisy for person in people):
        limit = f" or exceeded ±{settings.reject_uv:g} µV" * bool(settings.reject_uv)
        yield (
            f"A channel counted as bad if, in over {noisy.SHARE:.0%} of epochs, it varied "
            f"{noisy.LOUDER} times as much as the median channel{limit}, and then correlated "
            f"below {noisy.CORRELATION} with every other."
        )
    repaired = [len(person.repairs.interpolated) for person in people]
    if any(repaired):
        yield (
            f"Bad channels (at most {max(repaired)} a person, {sum(repaired)} in all) were "
            "interpolated with spherical splines."
        )
    event = "stimulus onset" + (f", taken as {delay_ms:g} ms after the marker" if delay_ms else "")
    baseline = f"a baseline from {_span(settings.baseline)}" if settings.baseline else "no baseline"
    yield f"Epochs ran from {_span(settings.epoch_ms)} around {event}, with {baseline}."
    eyes = [name for person in people for name in person.montage.eyes]
    if settings.eye_correction == "regression":
        yield f"Eye artefacts were removed by regression on {_listed(eyes)} (Gratton et al., 1983)."
    if tables := [found.table for p in people if (found := p.repairs.components)]:
        removed = [table["removed"].sum() for table in tables]
        yield (
            "Before interpolation and re-referencing, each person's good channels and any EOG were "
            f"decomposed into {_range([len(table) for table in tables])} independent components "
            "(Picard-O; Ablin et al., 2018; "
            f"seed {settings.ica_seed}), fitted on a copy of the epochs "
            f"high-passed at {max(settings.high_pass_hz, ica.HIGH_PASS_HZ):g} Hz, less their "
            "average and without those "
            f"beyond ±{ica.FIT_LIMIT_UV} µV. Components that correlated with {_listed(eyes, 'or')} "
            f"(|r| ≥ {settings.ica_correlation:g}), had at least {ica.AT_EYES:.0%} of their peak "
            "size there, and had an excess kurtosis of at least "
            f"{ica.KURTOSIS} were removed ({_range(removed)} a person, {sum(removed)} in all)."
        )


def _rejection(
    settings: Processing, everyone: Sequence[Participant], people: Sequence[Participant]
) -> str:
    limit = "No epoch was rejected for its amplitude."
    if settings.reject_uv:
        limit = f"An epoch was rejected if any channel exceeded ±{settings.reject_uv:g} µV."
    shares = [len(person.kept) / len(person.trials) for person in people]
    if len(everyone) == 1:
        return f"{limit} Of the one participant's trials, {shares[0]:.1%} were kept."
    named = len(settings.exclude)
    by_name = f" A further {named} had been excluded beforehand." if named else ""
    return (
        f"{limit} Participants with under {100 * settings.min_kept:g}% of trials left were "
        f"excluded ({len(everyone) - len(people)} of {len(everyone)}); the other {len(people)} "
        f"kept {np.mean(shares):.1%} on average ({min(shares):.1%} to {max(shares):.1%}).{by_name}"
    )


def _tests(
    analysis: Analysis, contrasts: Sequence[ContrastResult], cluster_tests: Sequence[ClusterResult]
) -> Iterable[str]:
    if contrasts:
        windows = (f"{c.name} ({_span(c.window_ms)} at {', '.join(c.channels)})" for c in contrasts)
        yield f"Mean amplitudes were measured for {_listed(windows)}."
    settings = analysis.statistics
    if any(contrast.planned for contrast in contrasts):
        between = f", {_listed(settings.between)} between participants" if settings.between else ""
        yield (
            "The mean over each contrast's channels was tested by repeated-measures ANOVA (type "
            f"III sums of squares{between}) with {CORRECTIONS[settings.correction]}."
        )
    if mixed := [c.name for c in contrasts if c.summary.get("test", "by person") != "by person"]:
        pictures = any(c.summary.get("test") == "people and pictures" for c in contrasts)
        yield (
            f"For {_listed(mixed)}, the reported test is instead that of a linear mixed model of "
            "single trials, with uncorrelated random intercepts and slopes for participants"
            f"{' and pictures' * pictures} (REML, Satterthwaite's degrees of freedom)."
        )
    if settings.between and any(contrast.planned for contrast in contrasts):
        yield (
            f"The main test of each contrast was that of {settings.between[0]}, or of its "
            "interaction with the contrast's factor."
        )
    if any(contrast.planned and contrast.omnibus for contrast in contrasts):
        yield "A second ANOVA had channel as a further factor, and was followed up at each channel."
        yield f"Across channels, p was {ADJUSTMENTS[settings.adjust]}."
    for test in cluster_tests:
        yield (
            f"The difference {test.comparison} was tested from "
            f"{_span((test.t.columns[0], test.t.columns[-1]))} by a two-sided cluster "
            "permutation test over channels and time (Maris & Oostenveld, 2007), with a "
            f"cluster-forming threshold of p < .05 and {test.permutations:,} permutations."
        )
        if test.pictures:
            yield (
                f"Its levels were also shuffled between the {test.pictures} pictures, with a "
                "quasi-F error term (Clark, 1973), and the larger p of the two tests is reported."
            )
    if any(test.between for test in cluster_tests):
        yield "Between groups, participants were permuted, with Welch's t as a normal deviate."


def _losses(people: Sequence[Participant], contrasts: Sequence[ContrastResult]) -> Iterable[str]:
    for contrast in contrasts:
        if (loss := eye_loss(people, contrast.channels)) > NOTABLE_LOSS:
            yield (
                f"At the channels of {contrast.name}, eye correction would take up to {loss:.0%} "
                "of a response with a Gaussian map "
                f"(SD {_listed(map(str, cleaning.RESPONSE_SD_CM), 'or')} cm)."
            )


def _timing(analysis: Analysis, contrasts: Sequence[ContrastResult]) -> Iterable[str]:
    timed = {one.name: one for one in contrasts if len(one.peaks)}
    for own in (own for own in analysis.contrast if own.name in timed):
        yield (
            f"For {own.name}, the peak was the most {own.polarity} sample in the window, and the "
            f"latency was when {100 * own.fraction:g}% of the {own.polarity} area had passed."
        )
    if timed:
        yield (
            f"Their standardized measurement errors came from {BOOTSTRAPS:,} bootstrap samples of "
            "trials (Luck et al., 2021)."
        )
    if over := [one.latencies["over"].iloc[0] for one in timed.values() if len(one.latencies)]:
        yield (
            "Latencies were measured on grand averages and compared by the jackknife (Miller et "
            f"al., 1998), leaving out {_listed(over, 'or')} in turn."
        )


def _regression(test: RegressionResult) -> str:
    given = f", with {_listed(test.covariates)} held constant" if test.covariates else ""
    over = "errors over participants, whose signs were flipped"
    if test.pictures:
        over = (
            f"errors over participants and {test.pictures} pictures (Cameron et al., 2011), and "
            "the larger p from flipping the signs of either"
        )
    return (
        f"At each channel and time from {_span((test.t.columns[0], test.t.columns[-1]))}, each "
        f"person's single trials were regressed on {test.factor}{given}. The mean slope of "
        f"{test.n} participants was tested by a two-sided cluster permutation test (threshold "
        f"p < .05, {test.permutations:,} permutations), with {over}."
    )
