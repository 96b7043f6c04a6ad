from dataclasses import dataclass

import numpy as np
import pytest

from chromind import ChromindError, naming, report


@dataclass
class Splitting:
    """Each step cuts the ring into one more equal part."""

    stimuli: str = "ring"
    steps: int = 3
    Start: int = 1
    unit = "generations"

    def run(self, stimuli, rng):
        for parts in range(self.Start, 100):
            yield np.arange(len(stimuli)) * parts // len(stimuli), {"luck": rng.random()}


def test_a_model_of_ones_own_is_run_scored_swept_and_shown(tmp_path):
    ensemble = naming.run_ensemble(Splitting(), 2, rng=0, score=True)
    history = ensemble.runs[0].history
    assert history["categories"].tolist() == [1, 2, 3, 4]
    assert history["complexity"].tolist() == pytest.approx(np.log2([1, 2, 3, 4]), abs=0.01)
    assert ensemble.table["luck"].nunique() == 2
    swept = naming.sweep(Splitting(), {"start": [1, 5]}, 2, rng=0)
    assert swept.table["luck"][:2].tolist() == ensemble.table["luck"].tolist()
    assert [len(each.terms) for each in naming.read_vocabularies(swept.naming_table())] == [
        4,
        4,
        8,
        8,
    ]
    panels = {
        axes.get_title("left") or axes.get_title(): axes
        for axes in report.plot_history(ensemble).axes
    }
    assert panels["Luck"].get_xlabel() == "Generations"
    report.naming_run_report(ensemble, tmp_path / "run.html")
    report.naming_sweep_report(swept, tmp_path / "sweep.html")
    assert "3 generations" in (tmp_path / "run.html").read_text()


@dataclass
class Fixed:
    namings: list
    stimuli: tuple = ("red", "lime", "blue")
    steps: int = 1

    def run(self, stimuli, rng):
        yield from self.namings


def test_agents_are_pooled():
    agents = [[[2, 0], [2, 0], [0, 2]], [[1, 0], [0, 1], [0, 1]]]
    run = naming.simulate(Fixed([agents] * 2))
    assert run.vocabulary.probabilities[:, 0].tolist() == [1, 0.5, 0]
    assert (len(run.agents), run.measures["agreement"]) == (2, pytest.approx(-0.5))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (object(), "lacks stimuli, steps, run"),
        (Splitting, "an instance of your own dataclass"),
        (Splitting(steps=0), "whole number from 1"),
        (Fixed([[0, 1, 1]]), "gave no naming after 0 of its 1 steps"),
        (Fixed([[0, 1]] * 2), r"shape \(2,\)"),
        (Fixed([np.zeros((3, 2))] * 2), "a stimulus with no word"),
        (Fixed([([0, 1, 1], {"run": 1})] * 2), "The measure 'run'"),
    ],
)
def test_a_model_that_breaks_the_protocol_is_told_how(model, reason):
    with pytest.raises(ChromindError, match=reason):
        naming.simulate(model)
