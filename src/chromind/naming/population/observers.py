"""Colour vision: how the stimuli look to an agent, and which of them it takes for each other."""

from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np

from chromind.color import DEFICIENCIES, xyz_to_lab
from chromind.color.deficiency import deficiency_matrix
from chromind.color.spaces import LINEAR_TO_XYZ, lab_to_linear
from chromind.errors import ChromindError, unknown
from chromind.naming.population.notation import amount, entries
from chromind.naming.stimuli.sets import Stimuli, distances_between
from chromind.options import Share, checked

_KINDS = ("normal", "dichromat", *DEFICIENCIES)
_SEVERITIES = {"minimal": 0.0, "intermediate": 0.5, "extreme": 1.0}
_LEAST_TOLERANCE = 3.0  # about a just noticeable CIELAB difference
_MAX_KINDS = 12


@checked
@dataclass(frozen=True)
class Observer:
    """One kind of colour vision.

    A `dichromat` is the slides' observer on the hue ring, who takes a chip for its mirror image
    across the blue-yellow axis: at severity 0 only red and green, at 1 every chip. `protan`,
    `deutan` and `tritan` follow Machado's model on any stimuli, from 0 (normal) to 1.

    Parameters
    ----------
    kind
        normal, dichromat, protan, deutan or tritan.
    severity
        From 0 to 1.
    """

    kind: Literal["normal", "dichromat", "protan", "deutan", "tritan"] = "normal"
    severity: Share = 1.0

    def __str__(self) -> str:
        return self.kind if self.severity == 1 else f"{self.kind}:{self.severity:g}"

    def appearance(self, stimuli: Stimuli) -> np.ndarray:
        """The stimuli in CIELAB, as they look to this observer."""
        if self.kind == "normal":
            return stimuli.lab
        if self.kind == "dichromat":
            return (stimuli.lab + stimuli.lab[self._mirrors(stimuli)]) / 2
        # In unclipped light: many Munsell chips lie outside a screen's gamut.
        seen = lab_to_linear(stimuli.lab) @ deficiency_matrix(self.kind, self.severity).T
        return xyz_to_lab(seen @ LINEAR_TO_XYZ.T)

    def confusions(self, stimuli: Stimuli) -> np.ndarray:
        """Whether the stimulus of each row may be taken for that of each column, or for itself.

        With a deficiency, these are the pairs that look closer than neighbouring stimuli usually
        do, and at most half as far apart as they look to a normal observer.
        """
        confused = np.eye(len(stimuli), dtype=bool)
        if self.kind == "dichromat":
            confused[np.arange(len(stimuli)), self._mirrors(stimuli)] = True
        elif self.kind != "normal":
            normal, seen = stimuli.lab_distances, self.appearance(stimuli)
            spacing = max(np.median(np.partition(normal, 1, axis=1)[:, 1]), _LEAST_TOLERANCE)
            confused |= distances_between(seen, seen) < np.minimum(spacing, normal / 2)
        return confused

    def _mirrors(self, stimuli: Stimuli) -> np.ndarray:
        """For each chip of a ring, the chip that looks the same, which may be itself."""
        if stimuli.layout != "ring":
            raise ChromindError(
                f"The slides' dichromats live on the hue ring. On {stimuli.name}, "
                f"choose observers from: {', '.join(DEFICIENCIES)}."
            )
        chips, axis = np.arange(len(stimuli)), blue_yellow_axis(len(stimuli))
        mirrors = (round(2 * axis) - chips) % len(chips)
        from_red = np.abs(stimuli.steps_from(0))
        ambiguous = np.minimum(from_red, from_red[mirrors]) <= self.severity * len(chips) / 4
        return np.where(ambiguous, mirrors, chips)


def blue_yellow_axis(chips: int) -> float:
    """The position of yellow on a ring. Blue is half a turn on."""
    return (chips // 2) / 2


def observer_shares(observers: str, dichromats: float = 0) -> dict[Observer, float]:
    """The share of each observer, from text like `protan:0.6=10%, tritan=5%`. The rest are normal.

    Normal observers come first, even if there are none.
    """
    shares = {Observer(): 0.0, Observer("dichromat"): dichromats}
    for entry in entries(observers):
        example = "deutan=10% or dichromat:minimal=0.2"
        observer, _, share = entry.casefold().partition("=")
        kind, _, level = (part.strip() for part in observer.partition(":"))
        severity = (
            _SEVERITIES[level] if level in _SEVERITIES else amount(level or "1", entry, example)
        )
        if kind not in _KINDS:
            raise unknown("observer", kind, _KINDS)
        if severity > 1:
            raise ChromindError(f"A severity runs from 0 to 1, not {severity:g}.")
        key = Observer() if kind == "normal" else Observer(cast(Any, kind), severity)
        shares[key] = shares.get(key, 0) + amount(share or "1", entry, example)
    total = sum(shares.values())
    if total > 1 + 1e-9:
        raise ChromindError(f"The observers' shares add up to {total:.0%}, which is over 100%.")
    if shares[Observer()] and total < 0.995:
        raise ChromindError(f"The observers' shares add up to only {total:.0%}.")
    if len(shares) > _MAX_KINDS:
        raise ChromindError(f"A population can mix at most {_MAX_KINDS - 2} kinds of observer.")
    shares[Observer()] += max(1 - total, 0)
    return {key: share for key, share in shares.items() if share or key == Observer()}


def head_counts(shares: dict[Observer, float], agents: int) -> np.ndarray:
    """How many agents are of each kind, by largest remainders."""
    exact = np.array(list(shares.values())) * agents
    counts = np.floor(exact + 1e-9).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: agents - counts.sum()]] += 1
    for (observer, share), count in zip(shares.items(), counts, strict=True):
        if share > 1e-9 and not count and observer != Observer():
            raise ChromindError(
                f"With {agents} agents, {share:.1%} leaves no {observer}. "
                "Use more agents, or a larger share."
            )
    return counts
