import pandas as pd

from chromind.io.display import Displayed


class Result(Displayed):
    def _summary(self):
        return "<b>many</b> rows", pd.DataFrame({f"<i>{n}": range(999) for n in range(99)})


def test_a_large_result_is_brief_and_its_text_stays_text():
    assert len(repr(Result())) < 1000
    page = Result()._repr_html_()
    assert "<table" in page
    assert "<b>" not in page
    assert "<i>" not in page
