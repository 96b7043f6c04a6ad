"""SPSS files, and the labels that they and Qualtrics give to columns and values."""

import io
from collections import Counter
from typing import Any, Self

import pandas as pd

from chromind.errors import ChromindError

_WEIGHT_INDEX = slice(76, 80)  # of the file's header, 0 without weights; pyreadstat omits it


class Labels(dict[str, Any]):
    """Labels by column, for a frame's `attrs`, which pandas would copy at every step."""

    def __deepcopy__(self, memo: object) -> Self:
        return self


def spss_table(data: bytes) -> pd.DataFrame:
    """A `.sav` file, with its user-missing values empty and its categories named by their labels.

    Ordinal and scale variables keep their numbers. So do variables that are labelled in part,
    and rating scales, which show as three or more labels that several variables share.
    """
    import pyreadstat

    try:
        table, about = pyreadstat.read_sav(io.BytesIO(data))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(error) from error
    if any(data[_WEIGHT_INDEX]):
        raise ChromindError(
            "its cases are weighted, and Chromind counts every row once. To analyse it so, choose "
            'Data, Weight Cases, "Do not weight cases" in SPSS, and save it again.'
        )
    meanings = about.variable_value_labels
    uses = Counter(tuple(labels.items()) for labels in meanings.values())
    for name, labels in meanings.items():
        is_scale = about.variable_measure[name] in ("ordinal", "scale") or (
            len(labels) > 2 and uses[tuple(labels.items())] > 1
        )
        distinct = len(set(labels.values())) == len(labels)
        if not is_scale and distinct and table[name].dropna().isin(labels).all():
            table[name] = table[name].map(labels)
    for name in table.select_dtypes(["object", "str"]):
        table[name] = table[name].mask(table[name] == "")
    table.attrs["labels"] = Labels({n: t or "" for n, t in about.column_names_to_labels.items()})
    table.attrs["value_labels"] = Labels(
        {
            n: labels
            for n, labels in meanings.items()
            if about.readstat_variable_types[n] != "string"
        }
    )
    return table
