import pytest

from chromind.study import init_study, load_study


@pytest.fixture(scope="session")
def kandinsky(tmp_path_factory):
    return load_study(init_study(tmp_path_factory.mktemp("study"), "kandinsky"))


@pytest.fixture(scope="session")
def design(tmp_path_factory):
    return load_study(init_study(tmp_path_factory.mktemp("study"), "design"))
