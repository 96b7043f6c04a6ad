"""What became of every participant, trial and marker."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from chromind.erp.preprocessing.participant import Participant
from chromind.erp.readers.trials import trial_keys
from chromind.errors import abridged
from chromind.io.keys import natural_order

STATUSES = ("kept", "over limit", "marked bad", "no signal", "no marker")
NOTABLE_LOSS = 0.1


def participant_table(
    everyone: Sequence[Participant], min_kept: float, absent: dict[str, str]
) -> pd.DataFrame:
    """A row for each person. `absent` gives the reason for each who was not processed."""
    rows = [{"participant": name, "included": False, "note": why} for name, why in absent.items()]
    counted = ["trials", *(status.replace(" ", "_") for status in STATUSES), "extra_markers"]
    for person in everyone:
        statuses = person.trials["status"].value_counts().reindex(STATUSES, fill_value=0)
        counts = (len(person.trials), *statuses, len(person.spare_markers))
        share = statuses["kept"] / len(person.trials)
        included = bool(share >= min_kept and share > 0)
        worst = next(iter(person.trials["channel"].mode()), "")
        cause = f" (most often over the limit: {worst})" if worst else ""
        rows.append(
            {
                "participant": person.name,
                "included": included,
                **dict(zip(counted, counts, strict=True)),
                "share_kept": share,
                "worst_channel": worst,
                "interpolated": " ".join(person.repairs.interpolated),
                "note": "" if included else f"{statuses['kept']} of {counts[0]} trials kept{cause}",
            }
        )
    rows.sort(key=lambda row: natural_order(row["participant"]))
    columns = ["participant", "included", *counted, "share_kept", "worst_channel", "interpolated"]
    return pd.DataFrame(rows, columns=[*columns, "note"]).astype(dict.fromkeys(counted, "Int64"))


def event_table(everyone: Sequence[Participant]) -> pd.DataFrame:
    """A row for each trial and each spare marker."""
    parts = []
    columns = [*trial_keys(everyone[0].trials), "time_s", "marker", "status", "channel", "run"]
    for person in everyone:
        spare = person.spare_markers.rename(columns={"code": "marker"})
        rows = pd.concat([person.trials[columns], spare.assign(status="extra marker")])
        files = np.array([*(path.name for path in person.paths), ""])
        parts.append(rows.assign(participant=person.name, recording=files[rows["run"]]))
    table = pd.concat(parts, ignore_index=True)
    return table[["participant", "recording", *columns[:-1]]].convert_dtypes()


def component_table(everyone: Sequence[Participant]) -> pd.DataFrame:
    """A row for each independent component of each person, with its size at each channel."""
    parts = {
        person.name: found.table.join(pd.DataFrame(found.mixing.T, columns=found.channels))
        for person in everyone
        if (found := person.repairs.components)
    }
    return stacked(parts, "participant")


def stacked(parts: dict[str, pd.DataFrame], key: str = "contrast") -> pd.DataFrame:
    """Tables one below the other, with their names in a first column."""
    if not (parts := {name: part for name, part in parts.items() if len(part)}):
        return pd.DataFrame()
    return pd.concat(parts, names=[key, None]).reset_index(0).reset_index(drop=True)


def eye_loss(people: Sequence[Participant], channels: Sequence[str]) -> float:
    """The share of a response at these channels that eye correction takes, on average."""
    return float(np.mean([[p.repairs.eye_loss[name] for name in channels] for p in people]))


def _cleaning_notes(person: Participant) -> Iterator[str]:
    repairs, whose = person.repairs, f"{person.name}'s"
    if replaced := [name for name in repairs.noisy if name in repairs.interpolated]:
        yield f"{whose} noisy channel {abridged(replaced, 10)} was interpolated."
    if flat := [n for n in repairs.interpolated if n not in repairs.noisy + person.montage.bad]:
        yield f"{whose} flat channel {abridged(flat, 10)} was interpolated."
    if repairs.dropped:
        yield f"{whose} bad channel {abridged(repairs.dropped)} could not be interpolated."
    left = [name for name in repairs.noisy if name not in repairs.interpolated + repairs.dropped]
    if reference := [name for name in left if name in person.montage.reference]:
        yield f"{whose} reference channel {abridged(reference)} is noisy. Consider another."
    if others := [name for name in left if name not in reference]:
        yield f"{whose} noisy channels are too many to interpolate: {abridged(others, 10)}."
    if repairs.components and not repairs.components.table["removed"].any():
        yield f"None of {whose} independent components follows the eyes, so none was removed."


def processing_notes(
    everyone: Sequence[Participant],
    participants: pd.DataFrame,
    channels: list[str],
    failed: Collection[str],
    factors: Collection[str],
) -> list[str]:
    """What a reader of the results must know about the data behind them."""
    out = participants[~participants["included"] & ~participants["participant"].isin(failed)]
    notes = [f"{row.participant} was left out: {row.note}." for row in out.itertuples()]
    for person in everyone:
        trials, spare = person.trials, person.spare_markers
        if len(lost := trials["trial"][trials["status"] == "no marker"]):
            notes.append(f"{person.name} has no marker for trial {abridged(lost, 8)}.")
        if len(spare):
            where = (f"{row.code} at {row.time_s:.1f} s" for row in spare.itertuples())
            notes.append(f"{person.name} has markers that match no trial: {abridged(where)}.")
        used = set(trials["run"])
        if idle := [path.name for run, path in enumerate(person.paths) if run not in used]:
            notes.append(f"{person.name} has no trial in {abridged(idle)}.")
        notes += _cleaning_notes(person)
    included = set(participants["participant"][participants["included"]])
    people = [person for person in everyone if person.name in included]
    if dimmed := [name for name in channels if eye_loss(people, [name]) > NOTABLE_LOSS]:
        notes.append(
            f"Eye correction may take over {NOTABLE_LOSS:.0%} of a response that peaks at "
            f"{abridged(dimmed, 10)}, which makes effects there look smaller."
        )
    for factor in factors:
        if blank := sum(person.kept[factor].isna().sum() for person in people):
            notes.append(f"Trials with no {factor} were left out of its contrasts: {blank:,}.")
    partial = {name for person in people for name in person.channels} - set(channels)
    if partial:
        notes.append(f"Left out because not everyone has them: {abridged(sorted(partial), 10)}.")
    return notes
