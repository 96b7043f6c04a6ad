"""A naming study: colour patches, each to be given a word."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from chromind.color import in_gamut, lab_to_srgb, to_hex
from chromind.errors import ChromindError, blaming
from chromind.io.keys import column_key
from chromind.naming import load_stimuli
from chromind.study.naming.settings import NamingSettings
from chromind.study.rating.sequence import ListStudy, with_warm_up

_BUILT_IN = ("wcs", "ring", "lightness", "saturation", "munsell")


class NamingStudy(ListStudy[NamingSettings]):
    """A naming study's settings and stimuli. Get one from `open_study`."""

    @property
    def files(self) -> dict[str, Path]:
        """The user's table of colours, if there is one."""
        source = self.settings.stimuli.source
        return {source: self.folder / source} if column_key(source) not in ("", *_BUILT_IN) else {}

    @cached_property
    def stimuli(self) -> pd.DataFrame:
        """A row for each patch: any `chip` of the survey, `color`, `in_gamut` and `practice`."""
        table = pd.DataFrame({"color": list(self.settings.stimuli.colors), "in_gamut": True})
        if source := self.settings.stimuli.source:
            with blaming("stimuli.source"):
                if (path := self.files.get(source)) and not path.is_file():
                    raise ChromindError(
                        f"give a table of colours, or one of {', '.join(_BUILT_IN)}. There is no "
                        f"file {path}."
                    )
                found = load_stimuli(path or source)
            colors = [to_hex(rgb) for rgb in np.clip(lab_to_srgb(found.lab), 0, 1)]
            table = pd.DataFrame({"color": colors, "in_gamut": in_gamut(found.lab)})
            if found.layout == "grid":
                table.insert(0, "chip", list(found.labels))
        count = self.settings.trials.practice
        return with_warm_up(table, count, len(table) // (count + 1) + 1)
