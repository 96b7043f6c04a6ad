import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chromind import ChromindError
from chromind.erp.preprocessing.alignment import align_by_codes, align_by_times


def session(rng, codes, n=250, regular=False):
    """The codes and onsets of a trial table."""
    sent = {"counting": 1 + np.arange(n) % 200, "two": rng.integers(1, 3, n), "none": np.zeros(n)}
    gaps = np.full(n, 5.0) if regular else 4.6 + rng.lognormal(0, 0.4, n)
    return sent[codes].astype(str), gaps.cumsum()


def recorded(rng, sent, onsets, lost, n_extra):
    """Markers on a drifting clock, and for each the trial that it belongs to, or -1."""
    owner = np.r_[np.delete(np.arange(len(sent)), lost), np.full(n_extra, -1)]
    near = np.where(owner >= 0, owner, rng.integers(len(sent), size=len(owner)))
    times = onsets[near] + np.where(owner >= 0, 0, rng.uniform(0.5, 4, len(owner)))
    times = 777 + times * (1 + 2e-4) + rng.normal(0, 0.008, len(owner))
    order = np.argsort(times)
    return sent[near][order], times[order], owner[order]


def by_times(sent, found, onsets, times, pieces=0):
    return align_by_times(sent, found, onsets, times, np.zeros(len(found), int) + pieces, 0.1)


@given(st.integers(0, 10**6), st.sampled_from(["counting", "two", "none"]), st.integers(0, 30))
def test_onsets_recover_every_trial_that_has_a_marker(seed, codes, n_lost):
    rng = np.random.default_rng(seed)
    sent, onsets = session(rng, codes)
    lost = rng.choice(len(sent), n_lost, replace=False)
    found, times, owner = recorded(rng, sent, onsets, lost, rng.integers(8))
    matched = by_times(sent, found, onsets, times)
    assert set(np.flatnonzero(matched < 0)) == set(lost)
    np.testing.assert_array_equal(owner[matched[matched >= 0]], np.flatnonzero(matched >= 0))


@settings(max_examples=100)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["counting", "two", "none"]),
    st.booleans(),
    st.lists(st.integers(0, 59), max_size=6),
)
def test_whatever_is_lost_no_trial_shifts(seed, codes, timed, lost):
    rng = np.random.default_rng(seed)
    sent, onsets = session(rng, codes, 60, regular=True)
    found, times, owner = recorded(rng, sent, onsets, np.array(lost, int), 0)
    try:
        if timed:
            matched = by_times(sent, found, onsets, times)
        else:
            matched = align_by_codes(sent, found, np.arange(60))
    except ChromindError:
        assert lost
        assert codes != "counting"
    else:
        np.testing.assert_array_equal(owner[matched[matched >= 0]], np.flatnonzero(matched >= 0))


def test_either_clock_may_restart_and_runs_may_come_in_any_order():
    rng = np.random.default_rng(0)
    sent, onsets = session(rng, "counting")
    found, times, owner = recorded(rng, sent, onsets, [3, 170], 2)
    onsets[120:] -= onsets[120]
    runs = np.digitize(np.arange(len(found)), [80, 160])
    times -= times[np.searchsorted(runs, runs)]
    order = np.argsort(-runs, kind="stable")
    matched = by_times(sent, found[order], onsets, times[order], 2 - runs[order])
    assert list(np.flatnonzero(matched < 0)) == [3, 170]
    np.testing.assert_array_equal(owner[order][matched[matched >= 0]], np.flatnonzero(matched >= 0))


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([1, 2]), st.sampled_from([0, 0.15, 1]), st.booleans())
def test_a_table_whose_clock_restarts_each_block_shifts_nothing(seed, n_codes, jitter, in_runs):
    rng = np.random.default_rng(seed)
    sent, block = rng.integers(n_codes, size=90).astype(str), np.arange(90) // 30
    clock = (5 + rng.uniform(0, jitter, 90)).cumsum() + rng.uniform(20, 60, 3).cumsum()[block]
    found, times, owner = recorded(rng, sent, clock, rng.choice(90, 3, replace=False), 0)
    try:
        matched = by_times(sent, found, clock - clock[30 * block], times, block[owner] * in_runs)
    except ChromindError:
        assert (n_codes, jitter) != (2, 1)
    else:
        np.testing.assert_array_equal(owner[matched[matched >= 0]], np.flatnonzero(matched >= 0))


def test_a_lost_marker_does_not_hand_the_trials_to_the_cue():
    sent, onsets = session(np.random.default_rng(0), "none")
    times = np.sort(np.r_[onsets - 1, np.delete(onsets, 9)])
    with pytest.raises(ChromindError, match="one marker a trial"):
        by_times(sent, np.full(len(times), sent[0]), onsets, times)


def test_codes_that_alternate_cannot_show_what_was_lost():
    sent = np.array(list("12" * 20))
    with pytest.raises(ChromindError, match="too regular"):
        align_by_codes(sent, np.insert(sent[1:], 20, "1"), np.arange(40))


@pytest.mark.parametrize("seed", range(5))
def test_another_persons_recording_is_refused_although_the_codes_agree(seed):
    rng = np.random.default_rng(seed)
    (sent, onsets), (found, times) = session(rng, "counting"), session(rng, "counting")
    with pytest.raises(ChromindError, match="same person's"):
        by_times(sent, found, onsets, times)


def test_ambiguity_is_refused_and_its_trials_named():
    sent, onsets = session(np.random.default_rng(0), "none", regular=True)
    with pytest.raises(ChromindError, match="more than one way"):
        by_times(sent, sent[1:], onsets, onsets[1:])
    codes = np.array(list("1212221121"))
    with pytest.raises(ChromindError, match="trials 4, 5, 6 ambiguous"):
        align_by_codes(codes, np.delete(codes, 4), np.arange(1, 11))
    assert list(align_by_codes(codes, np.delete(codes, 1), np.arange(10))[:4]) == [0, -1, 1, 2]
