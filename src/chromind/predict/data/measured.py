"""The record of how `measure` made a table, which new pictures must share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from chromind.errors import ChromindError
from chromind.features import MeasureSettings, family_of
from chromind.io.keys import column_key
from chromind.predict.data.join import Source
from chromind.predict.data.predictors import Predictor


def recorded_settings(sources: Sequence[Source], predictors: Sequence[Predictor]) -> dict[str, str]:
    """How the features were measured, for each table that says."""
    measured = {predictor.table for predictor in predictors if family_of(predictor.column)}
    settings = {}
    for source in sources:
        column = next((c for c in source.table if column_key(c) == "measured_with"), None)
        if column and source.name in measured:
            texts = [str(text) for text in source.cells(column).dropna().unique()]
            if not same_method(texts):
                raise ChromindError(
                    f"{source.name} mixes pictures measured in different ways: {texts[0]} and "
                    f"{texts[1]}. Measure them all with the same options."
                )
            if texts:
                settings[source.name] = MeasureSettings.from_text(texts[0]).to_text()
    return settings


def same_method(texts: Iterable[str]) -> bool:
    """Whether these settings agree, apart from the choice of families, which changes no value."""
    usual = MeasureSettings().features
    return len({replace(MeasureSettings.from_text(text), features=usual) for text in texts}) < 2
