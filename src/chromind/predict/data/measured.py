"""The record of how `measure` made a table, which new pictures must share."""

from collections.abc import Sequence

from chromind.features import MeasureSettings, family_of
from chromind.features.settings import refuse_mixed_methods
from chromind.predict.data.join import Source
from chromind.predict.data.predictors import Predictor
from chromind.tables import column_among


def recorded_settings(sources: Sequence[Source], predictors: Sequence[Predictor]) -> dict[str, str]:
    """How the features were measured, for each table that says."""
    measured = {predictor.table for predictor in predictors if family_of(predictor.column)}
    settings = {}
    for source in sources:
        if source.name in measured and (column := column_among(source.table, ["measured_with"])):
            texts = [str(text) for text in source.cells(column).dropna().unique()]
            refuse_mixed_methods(texts, source.name)
            if texts:  # the longest is the one that records its models' content, if any does
                settings[source.name] = MeasureSettings.from_text(max(texts, key=len)).to_text()
    return settings
