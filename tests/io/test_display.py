import pandas as pd

from chromind.io.display import Displayed, short_number


class Result(Displayed):
    def _summary(self):
        return "<b>many</b> rows", pd.DataFrame({f"<i>{n}": range(999) for n in range(99)})


def test_a_large_result_is_brief_and_its_text_stays_text():
    assert len(repr(Result())) < 1000
    page = Result()._repr_html_()
    assert "<table" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_time_in_milliseconds_is_shown_whole():
    shown = [short_number(value) for value in (123456.2, 999.7, 12.345, 0.000012345)]
    assert shown == ["123,456", "1,000", "12.3", "1.23e-05"]
