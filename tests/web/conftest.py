from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from served_study import TOKEN, make_study

from chromind.web.study import study_app


@pytest.fixture(scope="session")
def served():
    """`with served(folder) as client`: a study's app in this process."""

    @contextmanager
    def serve(folder, **options):
        with (
            study_app(folder, TOKEN, **options) as app,
            TestClient(app, base_url="http://127.0.0.1:8000") as client,
        ):
            yield client

    return serve


@pytest.fixture
def design(tmp_path):
    return make_study(tmp_path / "study", "design", space='"rectangles"', screens=3, repeats=2)


@pytest.fixture
def rating(tmp_path):
    """Two pictures for practice, and two blocks of two."""
    return make_study(tmp_path / "study", "rating", pictures=4, practice=2, blocks=2, rest_s=0)
