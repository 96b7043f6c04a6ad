import pandas as pd
import pytest
from PIL import Image

from chromind import cluster, draw_examples, measure
from chromind.report import class_report, picture_report, pictures

MARKUP = "<img src=x onerror=document.write(1)><!--<script>.png"


@pytest.fixture(scope="module")
def measurement(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    draw_examples(folder, 11)
    Image.new("RGB", (50, 50), "black").save(folder / MARKUP)
    (folder / "<b>broken.png").touch()
    return measure(folder, "composition,tone")


@pytest.fixture
def report(measurement, page, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_DETAILED", 2)
    picture_report(measurement, tmp_path / "report.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    yield page
    assert [url for url in requests if not url.startswith("data:")] == [page.url]


def names(report):
    return report.locator("#table .thumb").all_inner_texts()


def test_the_table_sorts_and_filters(report, measurement):
    by_tone = measurement.table.sort_values("tone_mean")["file"].tolist()
    report.select_option("#columns", "tone")
    for expected in (by_tone, by_tone[::-1]):
        report.get_by_role("button", name="tone_mean").click()
        assert names(report) == expected
    report.fill("#search", "GRID")
    assert set(names(report)) == {name for name in by_tone if "grid" in name}


def test_a_distribution_shows_its_lowest_and_highest_pictures(report, measurement):
    order = measurement.table.sort_values("blank_space")["file"].tolist()
    shown = report.locator("#histograms .card").first.locator(".thumb").all()
    assert [thumb.get_attribute("title") for thumb in shown] == order[:3] + order[-3:]


def test_a_class_filters_the_table(report, measurement):
    classed = cluster(measurement.table, by_family=True).table
    report.fill("#search", "an earlier search")
    report.locator("#class-card .chip").first.click()
    assert report.input_value("#search") == ""
    assert set(names(report)) == set(classed["file"][classed["class_composition"] == 1])


def test_a_picture_opens_with_what_the_measures_see(report):
    report.locator("#table .thumb", has_text="001-").click()
    for label in ("Quadtree", "Tone histogram", "Gabor responses"):
        assert report.locator("dialog").get_by_role("img", name=label).is_visible()


def test_the_lead_counts_the_values_that_are_listed(page, tmp_path):
    measurement = measure(draw_examples(tmp_path, 1), "tone,palette")  # with hex colours
    picture_report(measurement, tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    listed = page.locator("#close-up-card .facts > div").count()
    assert page.get_by_text(f"{listed} visual properties each").is_visible()


def test_names_stay_text_and_gaps_are_explained(report):
    assert "<b>broken.png: it is empty" in report.locator("details.notice").text_content()
    report.locator("#table .thumb", has_text="onerror").click()
    assert report.locator("dialog h3").inner_text() == MARKUP
    assert "tone_kurtosis: the picture is flat" in report.locator("dialog").inner_text()


def test_the_class_report_gives_sizes_and_a_figure(page, tmp_path):
    table = pd.DataFrame({"$<b>": [1, 2, 3, 90, 91], "kind": list("aaabb")})
    class_report(cluster(table, categorical=["kind"], classes=2), tmp_path / "classes.html")
    page.goto((tmp_path / "classes.html").as_uri())
    assert page.locator("td").all_inner_texts()[:3] == ["class", "2", "3, 2"]
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 500
