"""Deciding which marker belongs to which trial, or refusing to."""

import numpy as np

from chromind.errors import ChromindError, abridged

MAX_PAIRS = 40_000_000

_SHORTEST_STRETCH = 5  # fewer onsets than this can agree by chance
_CLOCK_DRIFT = 1e-3  # ten times what two computers' clocks usually show
_APART_S = 1e6  # puts each unbroken piece of a recording or a table on a clock of its own
_LONGEST_CYCLE = 20


def align_by_codes(sent: np.ndarray, found: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Each trial's marker, or -1: the one longest sequence of codes that both lists share."""
    if np.array_equal(sent, found):
        return np.arange(len(sent))
    same = _same_code(sent, found)
    ahead, behind = _shared_lengths(same), _shared_lengths(same[::-1, ::-1])[::-1, ::-1]
    longest = ahead[-1, -1]
    if longest < 0.9 * min(same.shape):
        raise ChromindError(
            f"only {longest} of its {len(found)} markers follow the order of the table's "
            f"{len(sent)} codes. Check that the recording and the rows are the same person's."
        )
    if _repeats_itself(sent):
        raise ChromindError(
            f"its {len(found)} markers differ from the table's {len(sent)} codes, whose order is "
            "too regular to show which are missing or extra. Add an onset_s column to the table."
        )
    possible = same & (ahead[:-1, :-1] + 1 + behind[1:, 1:] == longest)
    if possible.sum() > longest:
        contested = possible & ((possible.sum(0) > 1) | (possible.sum(1, keepdims=True) > 1))
        doubtful = trials[(contested if contested.any() else possible).any(axis=1)]
        raise ChromindError(
            f"it has {len(found)} markers for {len(sent)} trials, and the codes leave trials "
            f"{abridged(doubtful)} ambiguous. Add an onset_s column to the trial table."
        )
    return np.where(possible.any(axis=1), possible.argmax(axis=1), -1)


def _repeats_itself(codes: np.ndarray) -> bool:
    """Whether the codes would fit about as well a few trials on, as 1, 2, 1, 2 would."""
    lags = range(1, min(_LONGEST_CYCLE, len(codes) // 2) + 1)
    return any(np.mean(codes[lag:] == codes[:-lag]) > 0.9 for lag in lags)


def _same_code(sent: np.ndarray, found: np.ndarray) -> np.ndarray:
    if len(sent) * len(found) > MAX_PAIRS:
        raise ChromindError(
            f"its {len(found):,} markers and {len(sent):,} trials differ, and are too many to "
            "align. Narrow events.codes, or split the session."
        )
    _, codes = np.unique(np.concatenate([sent, found]).astype(str), return_inverse=True)
    return codes[: len(sent), None] == codes[len(sent) :]


def _shared_lengths(same: np.ndarray) -> np.ndarray:
    """The length of the longest common subsequence of every two beginnings."""
    lengths = np.zeros((same.shape[0] + 1, same.shape[1] + 1), np.int16)
    for row, matches in enumerate(same):
        above = lengths[row]
        np.maximum.accumulate(np.maximum(above[1:], above[:-1] + matches), out=lengths[row + 1, 1:])
    return lengths


def align_by_times(
    sent: np.ndarray,
    found: np.ndarray,
    onsets_s: np.ndarray,
    times_s: np.ndarray,
    pieces: np.ndarray,
    tolerance_s: float,
) -> np.ndarray:
    """Each trial's marker, or -1: one with its code, at its onset on the recording's clock.

    Either clock may restart, so stretches that share an offset are taken one at a time, the
    longest first. `pieces` numbers the unbroken piece of recording that holds each marker.
    """
    if np.array_equal(sent, found):
        gaps = np.diff(times_s)
        agree = np.abs(gaps - np.diff(onsets_s)) <= tolerance_s + _CLOCK_DRIFT * np.abs(gaps)
        if (agree | (np.diff(pieces) != 0)).all():
            return np.arange(len(sent))
    times_s = times_s + _APART_S * pieces
    timed = np.isfinite(onsets_s)
    restarts = np.zeros(len(sent))
    restarts[timed] = np.diff(onsets_s[timed], prepend=-np.inf) <= 0
    onsets_s = onsets_s - _APART_S * (pieces.max() + 1) * restarts.cumsum()
    trial, marker = np.nonzero(_same_code(sent, found) & timed[:, None])
    order = np.argsort(times_s[marker] - onsets_s[trial], kind="stable")
    trial, marker = trial[order], marker[order]
    matched = np.full(len(sent), -1)
    while len(trial):
        stretch = _best_stretch(trial, marker, onsets_s[trial], times_s[marker], tolerance_s)
        if stretch is None:
            break
        matched[trial[stretch]] = marker[stretch]
        before, after = trial < trial[stretch].min(), trial > trial[stretch].max()
        # Runs may come in any order, but within one, earlier trials have earlier markers.
        free = (before | after) & (pieces[marker] != pieces[marker[stretch[0]]])
        free |= before & (marker < marker[stretch].min()) | after & (marker > marker[stretch].max())
        trial, marker = trial[free], marker[free]
    if (matched >= 0).sum() < 0.8 * min(len(sent), len(found)):
        raise ChromindError(
            f"only {(matched >= 0).sum()} of its {len(found)} markers fall at the onsets of the "
            f"table's {len(sent)} trials. Check that the recording and the rows are the same "
            "person's, that rows are in the order shown with onsets in seconds, and "
            "events.tolerance_ms."
        )
    return matched


def _best_stretch(
    trial: np.ndarray, marker: np.ndarray, onset: np.ndarray, time: np.ndarray, tolerance: float
) -> np.ndarray | None:
    """Among candidate pairs, sorted by offset, those on the clock that most of them share."""
    best = _on_one_clock(trial, marker, onset, time, tolerance)
    if len(best) < _SHORTEST_STRETCH:
        return None
    spanned = [
        (index >= index[best].min()) & (index <= index[best].max()) for index in (trial, marker)
    ]
    room = min(len(np.unique(trial[spanned[0]])), len(np.unique(marker[spanned[1]])))
    if len(best) < 0.8 * room:  # scattered coincidences
        return None
    # Could these markers as well be other trials, or these trials other markers?
    same_trial, same_marker = (np.isin(index, index[best]) for index in (trial, marker))
    same_trial[best] = same_marker[best] = False
    rivals = (
        (same_marker, 1),
        (same_trial, 1),
        # A lost marker or two must not decide between wholly separate readings.
        (same_marker & ~same_trial, 0.7),
        (same_trial & ~same_marker, 0.7),
    )
    for others, share in rivals:
        if others.any():
            rival = _on_one_clock(
                trial[others], marker[others], onset[others], time[others], tolerance
            )
            if len(rival) >= share * len(best):
                raise ChromindError(
                    "its markers fit the trials' onsets in more than one way, so trials could "
                    "shift. Narrow events.codes to one marker a trial, give the table a marker "
                    "column of distinct codes, or remove the rows that were not recorded."
                )
    return best


def _on_one_clock(
    trial: np.ndarray, marker: np.ndarray, onset: np.ndarray, time: np.ndarray, tolerance: float
) -> np.ndarray:
    offset = time - onset
    reach = np.searchsorted(offset, offset + tolerance, "right")
    first = np.argmax(reach - np.arange(len(offset)))
    near = np.arange(first, reach[first])
    for _ in range(3):  # follow the drift outwards from the densest offsets
        centre, level = onset[near].mean(), offset[near].mean()
        along = onset[near] - centre
        drift = along @ (offset[near] - level) / (along @ along + 1)
        error = np.abs(offset - level - drift.clip(-_CLOCK_DRIFT, _CLOCK_DRIFT) * (onset - centre))
        near = np.flatnonzero(error <= tolerance)
    near = near[np.argsort(error[near], kind="stable")]
    for index in (trial, marker):  # of two markers for one trial, the nearer counts
        near = near[np.sort(np.unique(index[near], return_index=True)[1])]
    return near
