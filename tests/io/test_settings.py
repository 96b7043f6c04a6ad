import pytest

from chromind import ChromindError
from chromind.io.settings import Section, read_settings


@pytest.mark.parametrize("after", ["", "\n", "\r\nlast = 2\n"])
@pytest.mark.parametrize("line", ["size = 1,000", "size = True", "size = “big”", "size ="])
def test_a_mistake_of_syntax_is_quoted_with_its_key(tmp_path, line, after):
    (tmp_path / "settings.toml").write_text(f"first = 1\n\n{line}{after}", "utf-8")
    with pytest.raises(ChromindError, match=f"not valid TOML.*'{line}'"):
        read_settings(tmp_path / "settings.toml", Section)
