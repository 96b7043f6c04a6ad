import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind import ChromindError, draw_examples, evolve
from chromind.evolve import Gene, continuous_gene, template_space


def looks(space):
    return space.survey(5000, np.random.default_rng(0))


def svg(content):
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">{content}</svg>'


@pytest.mark.parametrize(
    ("condition", "genotypes", "different"),
    [
        ("A1", 3, 3), ("A2", 9, 9), ("B1", 7, 7), ("B2", 21, 21),
        ("C1", 24, 24), ("C2", 72, 33), ("D1", 56, 56), ("D2", 168, 77),
    ],
)  # fmt: skip
def test_the_papers_conditions(condition, genotypes, different):
    space = evolve.shape_space(condition)
    assert (space.size, len(looks(space))) == (genotypes, different)


def test_shapes_are_merged_exactly_when_they_look_the_same(page):
    space = evolve.shape_space("C2")
    designs = [d for d in space.decode(np.argwhere(np.ones(space.lengths))) if d["color"] == "red"]
    pixels = page.evaluate(
        """svgs => Promise.all(svgs.map(async svg => {
            const image = new Image(); image.src = "data:image/svg+xml," + encodeURIComponent(svg);
            await image.decode();
            const pen = new OffscreenCanvas(48, 48).getContext("2d");
            pen.drawImage(image, 0, 0, 48, 48);
            return [...pen.getImageData(0, 0, 48, 48).data].filter((_, i) => i % 4 == 3);
        }))""",
        [space.draw(design) for design in designs],
    )
    cover = np.array(pixels) / 255
    merged = space.phenotypes(space.encode(designs))
    alike = np.abs(cover[:, None] - cover).sum(axis=-1) < 20
    assert (alike == (merged[:, None] == merged).all(axis=-1)).all()
    # The paper's areas in square millimetres, and half of the outline.
    assert cover[::8].sum(axis=1) == pytest.approx(np.array([805, 512, 1024]) + 28, rel=0.02)


@pytest.mark.parametrize(
    "make", [evolve.rectangle_space, evolve.palette_space, evolve.composition_space]
)
def test_built_in_designs_are_different_drawings(make):
    space = make()
    drawings = [space.svg(d) for d in space.decode(space.survey(12, np.random.default_rng(1)))]
    assert len(set(drawings)) == len(drawings) > 8
    assert all(len(ElementTree.fromstring(drawing)) for drawing in drawings)


def test_given_palettes_are_merged_and_like_ones_share_evidence():
    space = evolve.palette_space([["red", "gold"], ["#F00", "gold"], ["#e01", "#fc0"], ["navy"]])
    assert evolve.palette_colors({"palette": space.genes[0].values[0]}) == ["#ff0000", "#ffd700"]
    _, near, far = space.genes[0].similarity()[0]
    assert near > 0.8 > 0.2 > far


def test_copies_of_a_picture_are_one_design(tmp_path):
    first, *_ = draw_examples(tmp_path, 3)
    shutil.copy(first, tmp_path / "copy.png")
    space = evolve.picture_space(tmp_path)
    assert (space.size, len(looks(space))) == (4, 3)
    assert space.svg({"picture": "copy.png"}) == space.svg({"picture": first.name})


@given(st.floats(-1e4, 1e4), st.floats(1e-3, 1e4))
def test_a_continuous_gene_spans_its_range(low, width):
    values = continuous_gene("x", low, low + width).values
    assert values == pytest.approx(np.linspace(low, low + width, 101), abs=width / 1000)


def test_a_template_as_an_editor_saves_it():
    saved = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" '
        'xmlns:e="urn:editor" xmlns:xlink="http://www.w3.org/1999/xlink" viewBox="0 0 9 9" '
        'width="9mm" e:zoom="2"><metadata><e:who/></metadata><e:guide/><style>a{fill:url(#g)}'
        '</style><use xlink:href="{{ form }}" transform="rotate({{angle}})"/></svg>'
    )
    genes = [Gene("form", ("#dot", "#star")), Gene("angle", (0, 20, 40), "ordered")]
    space = template_space(saved, genes, {"angle": {"form": ["#star"]}})
    assert len(looks(space)) == 4
    drawing = space.svg({"form": "#star", "angle": 20})
    assert '<use href="#star" transform="rotate(20)" />' in drawing
    assert "editor" not in drawing


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("<script>{{v}}</script>", "1"),
        ('<g onload="{{v}}"/>', "1"),
        ('<g ONCLICK="{{v}}"/>', "1"),
        ("<foreignObject>{{v}}</foreignObject>", "1"),
        ('<a href="#">{{v}}</a>', "1"),
        ('<set attributeName="href" to="{{v}}"/>', "1"),
        ('<use href="{{v}}"/>', "javascript:alert(1)"),
        ('<use href="{{v}}"/>', "data:image/svg+xml;base64,AAAA"),
        ('<image href="{{v}}"/>', "photo.png"),
        ('<g fill="{{v}}"/>', "URL( 'other.svg#a')"),
        ('<g style="{{v}}"/>', r"fill:\75rl(other.svg)"),
        ("<style>@im{{v}}</style>", "port 'other.css'"),
    ],
)
def test_templates_and_values_cannot_run_script_or_reach_out(content, value):
    with pytest.raises(ChromindError, match="may"):
        template_space(svg(content), [Gene("v", ("#harmless", value))])


def test_a_value_stays_text():
    value = '"/><script>alert(1)</script><g onload="{{v}}'
    space = template_space(svg('<text id="{{v}}">{{v}}</text>'), [Gene("v", ("a", value))])
    (text,) = ElementTree.fromstring(space.svg({"v": value}))
    assert (text.text, text.attrib, len(text)) == (value, {"id": value}, 0)
    with pytest.raises(ChromindError, match="no v 'b'"):
        space.svg({"v": "b"})


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        (svg("{{w}}"), "no gene 'w'"),
        (svg(""), "never uses"),
        ("<svg", "not valid"),
        ("<svg/>", "viewBox"),
    ],
)
def test_mistakes_in_a_template_are_named(template, cause):
    with pytest.raises(ChromindError, match=cause):
        template_space(template, [Gene("v", (1, 2))])


def test_a_continuous_gene_takes_any_number_in_its_range():
    search = evolve.GeneticSearch(evolve.rectangle_space(), start=[{"ratio": 1.618}])
    assert search.ask().designs[0] == {"ratio": 1.6021}
    with pytest.raises(ChromindError, match=r"from 0\.25 to 4, not 5"):
        search.space.svg({"ratio": 5})
    with pytest.raises(ChromindError, match="must start above 0"):
        evolve.continuous_gene("size", 0, 10, log=True)


def test_values_from_numpy_can_be_saved():
    space = evolve.Space((evolve.Gene("size", np.arange(3)),), str)
    assert json.dumps(space.decode(np.array([[2]]))) == '[{"size": 2}]'
