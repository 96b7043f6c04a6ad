"""Each command gives the numbers that release e295ee3 gave. `record.py` wrote them down."""

import json
import re
from pathlib import Path

import pytest
from small_runs import RUNS, SIMULATE_EEG, arguments, figures_in

RECORDED = json.loads(Path(__file__).with_name("numbers.json").read_text())
SIMULATED = ("/chance_silhouette",)  # the release took the mean of only five random draws
# As the changelog says: the family of p in erp, character words, a figure measured on designs, and
# the verdict on classes, which must beat chance by more.
CHANGED = "^erp.*/p_adjusted|^palette.*/character/|^reproduce/claims/7/checks/0/value"
CHANGED += "|^naming (run|sweep).*/ci_"  # intervals stop at what a measure can be
CHANGED += "|^cluster.*/verdict"


def flat(tree, path=""):
    if not isinstance(tree, dict):
        return {path: tree}
    return {k: v for key, branch in tree.items() for k, v in flat(branch, f"{path}/{key}").items()}


def near(value):
    return pytest.approx(value, rel=1e-4, abs=1e-6) if isinstance(value, float) else value


@pytest.mark.parametrize("name", RUNS)
def test_no_number_moves(released, cli, monkeypatch, name):
    # As the changelog says, the release's rating model had no straight lines beside its kernel.
    monkeypatch.setattr("chromind.predict.estimators.trend._MOST_TERMS", 0)
    if name == "erp":
        pytest.importorskip("mne")
        assert cli(*SIMULATE_EEG.split()).status == 0
        settings = Path("eeg/analysis.toml")
        settings.write_text(
            settings.read_text().replace('# generalize = "both"', 'generalize = "people"')
        )
    then, now = flat(RECORDED[name]), flat(figures_in(cli(*arguments(name), "--json").json))
    then = {key: was for key, was in then.items() if not key.endswith(SIMULATED)}
    then = {key: was for key, was in then.items() if not re.search(CHANGED, f"{name}{key}")}
    assert len(then) > 2
    assert not {key: (was, now.get(key)) for key, was in then.items() if now.get(key) != near(was)}
