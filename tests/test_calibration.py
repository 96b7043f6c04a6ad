"""The first few seeds of benchmarks/calibration.py: enough to catch a test that is badly off."""

import pytest
from calibration import CHECKS, verdicts
from scipy.stats import binom


@pytest.mark.parametrize("name", CHECKS)
def test_a_default_test_is_quiet_on_nulls_and_finds_a_large_effect(name):
    if name.startswith("eeg"):
        pytest.importorskip("mne")
    check = CHECKS[name]
    alarms = verdicts(name, 0, check.quick).filter(regex=r"^[^(]").sum()
    assert alarms.max() <= binom.isf(0.001, check.quick, 0.05), alarms
    assert verdicts(name, 3 * check.effect, 1).iloc[0, 0]
