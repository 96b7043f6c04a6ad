"""Which columns `cluster` and `match` take, and as what."""

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError, MeasureSettings, cluster, match_sets


def measured(count=40):
    names = ["tone_mean", "tone_variance", "blank_space", "lbp_mean"]
    table = pd.DataFrame(np.random.default_rng(0).random((count, 4)), columns=names)
    return table.assign(file=range(count), measured_with=MeasureSettings().to_text())


@pytest.mark.parametrize("wish", ["tone", "Tone_*", "tone_mean,tone_variance"])
def test_columns_are_named_by_family_or_pattern(wish):
    assert cluster(measured(), wish).solutions[0].continuous == ["tone_mean", "tone_variance"]
    balance = match_sets(measured(), "blank_space", match_on=wish).balance
    assert balance["feature"].tolist() == ["blank_space", "tone_mean", "tone_variance"]


@pytest.mark.parametrize("use", [cluster, lambda table: match_sets(table, "blank_space")])
def test_pictures_measured_in_different_ways_are_refused(use):
    table = measured()
    table.loc[20:, "measured_with"] = MeasureSettings("lin2024").to_text()
    assert len(use(table).table)  # the choice of families changes no value
    table.loc[30:, "measured_with"] = MeasureSettings(min_cell_px=16).to_text()
    with pytest.raises(ChromindError, match=r"different ways.*min_cell_px"):
        use(table)


def test_reds_are_one_class_on_both_sides_of_zero():
    hues = (np.repeat([0, 0.5], [40, 20]) + np.random.default_rng(0).normal(0, 0.02, 60)) % 1
    result = cluster({"hue_mean": hues})
    assert result.table["class"].tolist() in ([1] * 40 + [2] * 20, [2] * 40 + [1] * 20)
    assert result.table["hue_mean"].tolist() == hues.tolist()
