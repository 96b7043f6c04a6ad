import shutil

import pytest
from PIL import Image

from chromind.features.catalog import families_named
from chromind.features.family import Undefined
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.cnn import FILTER_BANK


@pytest.fixture(scope="session")
def values_of():
    """Measure an 8-bit array with some families."""

    def measure(levels, *names):
        picture, values = Picture(Image.fromarray(levels).convert("RGB")), {}
        for family in families_named(names):
            declared = [feature.name for feature in family.features]
            found = family.measure(picture, MeasureSettings())
            found = dict.fromkeys(declared, found) if isinstance(found, Undefined) else found
            assert sorted(found) == sorted(declared)
            values.update({name: found[name] for name in declared})
        return values

    return measure


@pytest.fixture(scope="session")
def filter_bank(reference_data, cache):
    shutil.copyfile(reference_data / "images" / FILTER_BANK.name, cache / FILTER_BANK.name)
