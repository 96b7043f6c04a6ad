import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from chromind import ChromindError
from chromind.color import simulate_deficiency, srgb_to_lab
from chromind.color.spectra import colour_science, reflectance_to_lab
from chromind.naming import Observer, load_stimuli, with_prior
from chromind.naming.languages.vocabulary import word_form
from chromind.naming.population.observers import head_counts, observer_shares


@pytest.mark.parametrize(
    "text",
    [
        "hex\n#ff0000\n000080\n#F00\n",
        "My colours\n\nColour;Weight\nred;1,0\nnavy;0,5\n",
        "R,G,B,count\n255,0,0,2\n0,0,128,1\n",
        "L*\ta*\tb*\tprior\n53.24\t80.09\t67.2\t4\n12.97\t47.51\t-64.7\t2\n",
    ],
)
def test_a_table_of_colours_in_any_notation(tmp_path, text):
    (tmp_path / "colours.csv").write_text(text)
    stimuli = load_stimuli(tmp_path / "colours.csv")
    assert stimuli.labels == ("#ff0000", "#000080")
    assert stimuli.weights == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x,y\n1,2\n", "found no colours"),
        ("hex,weight\nred,1\nblue,-1\n", "negative in data row 2"),
        ("L,a,b\n50,0,0\n60,,0\n", "empty in data row 2"),
        ("nm,x,y,sum\n400,.7,.8,1.5\n700,.6,.8,1.4\n", "spectrum 3 reflects 145%"),
        ("hex\nred\n", "at least two colours"),
        ("nm,x,y\n500,0.1,0.2\n600,0.3,0.4\n", "must cover 420 to 680"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, reason):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(ChromindError, match=f"bad.csv.*{reason}"):
        load_stimuli(tmp_path / "bad.csv")


def test_spectra_in_rows_columns_or_percent_are_the_same(tmp_path):
    bands = np.arange(400, 701, 20)
    wide = pd.DataFrame([np.full(16, 0.184187), np.linspace(0.1, 0.9, 16)], columns=bands)
    wide.assign(name=["grey", "orange"]).to_csv(tmp_path / "wide.csv", index=False)
    (100 * wide.T[::-1]).rename(columns="s{}".format).to_csv(
        tmp_path / "tall.csv", index_label="Wavelength"
    )
    rows, columns = (load_stimuli(tmp_path / f, illuminant="a") for f in ("wide.csv", "tall.csv"))
    assert rows.lab == pytest.approx(columns.lab, abs=1e-9)
    assert rows.lab[0] == pytest.approx([50, 0, 0], abs=1e-3)
    assert np.abs(rows.lab[1] - load_stimuli(tmp_path / "wide.csv").lab[1]).max() > 1


@pytest.mark.filterwarnings("ignore:Aligning")
def test_spectra_agree_with_colour_science():
    colour = colour_science()
    for patch in list(colour.SDS_COLOURCHECKERS["ColorChecker N Ohta"].values())[::4]:
        xyz = colour.sd_to_XYZ(patch, illuminant=colour.SDS_ILLUMINANTS["D65"]) / 100
        ours = reflectance_to_lab(patch.wavelengths, patch.values)
        assert ours == pytest.approx(colour.XYZ_to_Lab(xyz), abs=0.3)


def test_measured_munsell_chips_lie_near_their_renotation(reference_data):
    path = reference_data / "naming/spectra/munsell_matt_1269.csv"
    measured, solid = load_stimuli(path, illuminant="C"), load_stimuli("munsell")
    table = pd.read_csv(path)
    notation = table.drop_duplicates(table.columns[3:]).iloc[:, :3].itertuples(index=False)
    labels = [f"{hue} {value:g}/{chroma:g}" for hue, value, chroma in notation]
    places = pd.Index(solid.labels).get_indexer(labels)
    assert (len(measured), len(solid)) == (1268, 2743)  # one spectrum is in the file twice
    assert np.linalg.norm(measured.lab - solid.lab[places], axis=1)[places >= 0].mean() < 5


def test_the_plant_spectra_load(reference_data):
    plants = load_stimuli(reference_data / "naming/spectra/fred_flowers.csv")
    assert len(plants) > 2000
    assert np.median(plants.lab[:, 2]) > 10  # leaves and petals lean to yellow


def test_pictures_count_equally_and_their_colours_by_area(tmp_path):
    halves = Image.new("RGBA", (40, 40), (0, 255, 0, 0))
    halves.paste("red", (0, 0, 10, 40))
    halves.paste("blue", (10, 0, 20, 40))
    halves.save(tmp_path / "halves.png")
    Image.new("RGB", (500, 300), "red").save(tmp_path / "red.png")
    stimuli = load_stimuli(tmp_path)
    assert dict(zip(stimuli.labels, stimuli.weights, strict=True)) == pytest.approx(
        {"#ff0000": 0.75, "#0000ff": 0.25}
    )


def test_a_prior_is_matched_by_chip():
    ring, prior = (
        load_stimuli("ring", chips=4),
        pd.DataFrame({"chip": [3, 0, 1, 2], "Prior": [4, 1, 2, 3]}),
    )
    assert with_prior(ring, prior).weights == pytest.approx([0.1, 0.2, 0.3, 0.4])
    with pytest.raises(ChromindError, match="one row for each"):
        with_prior(ring, prior[:3])


@pytest.mark.parametrize(("severity", "confused"), [(0, 2), (0.5, 22), (1, 38)])
def test_ring_dichromats_confuse_red_with_green_but_never_blue_or_yellow(severity, confused):
    confusions = Observer("dichromat", severity).confusions(load_stimuli("ring"))
    assert confusions[0, 20]
    assert confusions[[10, 30]].sum() == 2
    assert (confusions.sum(axis=1) == 2).sum() == confused


@given(st.integers(4, 99), st.floats(0, 1))
def test_confusion_on_any_ring_is_mutual(chips, severity):
    confusions = Observer("dichromat", severity).confusions(load_stimuli("ring", chips=chips))
    assert (confusions == confusions.T).all()


@pytest.mark.parametrize("kind", ["protan", "deutan", "tritan"])
def test_deficiencies_grow_with_severity(kind):
    colors = pd.DataFrame({"hex": ["#996655", "#558866"]})
    srgb = np.array([[153, 102, 85], [85, 136, 102]]) / 255
    expected = srgb_to_lab(simulate_deficiency(srgb, kind, 0.7))
    assert Observer(kind, 0.7).appearance(load_stimuli(colors)) == pytest.approx(expected)
    chips = load_stimuli("wcs")
    none, some, most = (Observer(kind, level).confusions(chips).sum() for level in (0, 0.8, 1))
    assert 330 == none < some < most


def test_observers_are_mixed_in_proportion():
    shares = observer_shares("Protan:0.6 = 10%, dichromat:minimal=0.25 + tritan=5%")
    counted = dict(zip(map(str, shares), head_counts(shares, 20), strict=True))
    assert counted == {"normal": 12, "protan:0.6": 2, "dichromat:0": 5, "tritan": 1}
    with pytest.raises(ChromindError, match="over 100%"):
        observer_shares("protan=20")


def test_words_are_all_different():
    assert len({word_form(number) for number in range(9000)}) == 9000
