import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, silhouette_score

from chromind import ChromindError, cluster, read_table
from chromind.stats.cluster_quality import adjusted_rand, silhouette

CAR_BIC = [1214.377, 974.051, 885.924, 897.559, 931.760, 968.073, 1026.000, 1086.815]


def planted(rows, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=rows)
    points = 9 * np.eye(classes)[truth] + rng.normal(size=(rows, classes))
    return pd.DataFrame(points).add_prefix("x"), truth


def test_the_worked_case_of_car_sales(cli, reference_data, tmp_path):
    cars = reference_data / "stats" / "car_sales.csv"
    result = cli("cluster", cars, "--categorical", "type", "--json", "-o", tmp_path / "t.csv").json
    (solution,) = result["solutions"]
    assert (solution["sizes"], solution["unclassed"]) == ([62, 39, 51], 5)
    assert solution["bic"][:8] == pytest.approx(CAR_BIC, abs=1e-3)
    assert solution["distance_ratios"][:4] == pytest.approx([1.829, 2.190, 1.368, 1.036], abs=1e-3)
    prices = read_table(tmp_path / "t.csv").groupby("class")["price"].mean()
    assert prices.tolist() == pytest.approx([19.617, 26.562, 37.300], abs=1e-3)


@pytest.mark.parametrize(("rows", "classes"), [(200, 2), (300, 5), (20_000, 4)])
def test_planted_classes_are_found(rows, classes):
    table, truth = planted(rows, classes)
    result = cluster(table)
    assert adjusted_rand_score(truth, result.table["class"]) > 0.999
    assert result.solutions[0].stability > 0.99
    assert result.solutions[0].verdict in ("fair", "strong")


def test_classes_forced_on_noise_are_called_what_they_are():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 6)))
    assert cluster(noise).solutions[0].verdict in ("one class", "no natural gap")
    forced = cluster(noise, classes=3).solutions[0]
    assert (len(forced.sizes), forced.verdict) == (3, "no natural gap")
    assert forced.stability < 0.4


def test_a_cut_through_one_normal_variable_is_not_taken_for_structure():
    solution = cluster(pd.DataFrame({"x": np.random.default_rng(0).normal(size=400)})).solutions[0]
    assert solution.silhouette > 0.45
    assert solution.verdict == "no natural gap"


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(100),
        lambda rng: rng.beta(1, 2, 100),
        lambda rng: rng.integers(1, 8, 100),
        lambda rng: np.rint(rng.normal(4, 1.2, 100)),
    ],
)
def test_flat_and_rounded_columns_have_no_gap(draw):
    found = [cluster({"x": draw(np.random.default_rng(seed))}).solutions[0] for seed in range(12)]
    assert sum(solution.verdict in ("weak", "fair", "strong") for solution in found) <= 2


@pytest.mark.parametrize("side", [1, -1])
def test_a_long_tail_is_not_taken_for_a_class_but_a_small_distant_group_is(side):
    rng = np.random.default_rng(0)
    cloud = 0.9 * rng.normal(size=(240, 1)) + 0.44 * rng.normal(size=(240, 4))
    tailed, parted = np.exp(0.7 * cloud), cloud + 8 * (rng.random((240, 1)) < 0.1)
    verdicts = [cluster(pd.DataFrame(side * x)).solutions[0].verdict for x in (tailed, parted)]
    assert verdicts == ["no natural gap", "strong"]


def test_categories_alone():
    table = pd.DataFrame({"style": ["a", "b"] * 30, "era": ["old", "new"] * 30})
    labels = cluster(table, categorical=["Style", "era"]).table["class"]
    assert adjusted_rand_score(table["style"], labels) == 1


def test_the_silhouette_is_that_of_the_z_scores():
    table, _ = planted(120)
    result = cluster(table, classes=4)
    expected = silhouette_score(table / table.std(), result.table["class"])
    assert result.solutions[0].silhouette == pytest.approx(expected)


def test_a_class_for_each_row_has_a_silhouette_of_zero():
    assert cluster({"x": [1.0, 2.0, 4.0]}, classes=3).solutions[0].silhouette == 0


def test_the_command_takes_rows_sheets_and_missing_codes(cli, tmp_path):
    table, truth = planted(60)
    table = table.round(2).assign(kind=["oil", "ink"] * 30)
    table.loc[4, "x1"] = -99
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.to_excel(book, sheet_name="first", index=False)
        table[::-1].to_excel(book, sheet_name="second", index=False)
    command = ["cluster", tmp_path / "t.xlsx", "--json", "--where", "kind=oil"]
    assert "--sheet" in cli(*command).err
    assert "--missing -99" in cli(*command, "--sheet", "first").err
    rows = pd.DataFrame(cli(*command, "--sheet", "first", "--missing", "-99").json["rows"])
    assert rows["class"].isna().tolist() == [row == 4 for row in range(0, 60, 2)]
    assert adjusted_rand_score(np.delete(truth[::2], 2), rows["class"].dropna()) == 1


def test_a_picture_may_be_999_pixels_wide():
    table = pd.DataFrame({"image_size": [999, *range(40, 70)], "tone_mean": np.arange(31) ** 0.5})
    assert cluster(table).solutions[0].unclassed == 0


@given(st.integers(0, 99), st.floats(0.01, 1000))
def test_neither_row_order_nor_units_matter(seed, unit):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 2)))
    shuffled = (unit * table).sample(frac=1, random_state=seed)
    first, second = (cluster(rows, classes=3).table["class"] for rows in (table, shuffled))
    assert first.equals(second.sort_index())


def test_identifiers_constants_and_old_classes_are_not_clustered_or_lost():
    table, truth = planted(60)
    result = cluster(table.assign(picture_id=range(60), flat=0.1, **{"class": truth + 7}))
    assert result.solutions[0].continuous == ["x0", "x1", "x2"]
    assert result.table["class_before"].tolist() == (truth + 7).tolist()


def test_row_counters_and_sparse_columns_are_left_out_by_default():
    table, truth = planted(60)
    extras = {
        "ImageID": 7 * np.arange(60),
        "painting": np.random.default_rng(0).permutation(70)[:60],
        "remeasured": [1.5, 2.5, 9] + [None] * 57,
        "flat": [1.0] * 50 + [None] * 10,
    }
    result = cluster(table.assign(**extras))
    assert result.solutions[0].continuous == ["x0", "x1", "x2"]
    assert adjusted_rand_score(truth, result.table["class"]) == 1


def test_categories_in_any_letter_case_and_what_sets_classes_apart():
    table = pd.DataFrame(
        {"noise": np.random.default_rng(0).normal(size=60), "medium": ["Oil", "oil", "ink"] * 20}
    )
    messy, clean = (
        cluster(rows, categorical=["medium"]).solutions[0]
        for rows in (table, table.replace("Oil", "oil"))
    )
    assert messy.bic == clean.bic
    assert (sorted(messy.sizes), messy.differ_most_in) == ([20, 40], "medium")


def test_a_category_is_one_however_it_is_spaced():
    media = ["oil paint", "oil\xa0paint", "oil  paint", "ink", None] * 12
    result = cluster(pd.DataFrame({"medium": media}), categorical=["medium"], classes=2)
    assert (sorted(result.solutions[0].sizes), result.solutions[0].unclassed) == ([12, 36], 12)
    assert result.table["class"][:3].nunique() == 1


def test_families_are_classed_apart_as_in_the_paper():
    rng = np.random.default_rng(0)
    truths = {name: rng.integers(2, size=80) for name in ("composition", "gabor_mean", "glcm_45")}
    names = ("blank_space", "gabor_mean_5px_30", "glcm_entropy_45")
    table = pd.DataFrame(dict(zip(names, truths.values(), strict=True))) + rng.normal(
        0, 0.05, (80, 3)
    )
    result = cluster(table.assign(tone_mean=1.0), by_family=True)
    for family, truth in truths.items():
        assert result.table[f"class_{family}"].tolist() == (truth + 1).tolist()
    assert list(result.skipped) == ["class_tone"]


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"x": [1, 2]}, {}, "needs 3 rows"),
        ({"x": [1, 1, 1]}, {}, "No column of numbers varies"),
        ({"x": [1, 2, 3]}, {"classes": 4}, "from 1 to 3"),
        ({"x": [1, 2, np.inf]}, {}, "row 3 has 'inf'"),
        ({"x": ["1", "2", "3", "4", "five"], "y": range(5)}, {}, "row 5 has 'five'"),
        ({"x": ["(1.5)", "(2)", "3"], "y": range(3)}, {}, "row 1 has '.1.5.'"),
        ({"x": [1, 2, 3]}, {"columns": ["z"]}, "no column or family 'z'"),
        ({"x": [1, 2, 3]}, {"by_family": True}, "No column is a picture feature"),
        ({"name": range(300)}, {"categorical": ["name"]}, "Is 'name' an identifier"),
    ],
)
def test_what_cannot_be_clustered_is_explained(table, options, cause):
    with pytest.raises(ChromindError, match=cause):
        cluster(pd.DataFrame(table), **options)


@given(st.integers(0, 999), st.integers(2, 5))
def test_silhouette_and_rand_index_equal_scikit_learns(seed, count):
    rng = np.random.default_rng(seed)
    points, (labels, others) = rng.normal(size=(12, 3)), rng.integers(count, size=(2, 12))
    labels[:2] = 0, 1
    found = silhouette(points, np.empty((12, 0)), labels)
    assert found == pytest.approx(silhouette_score(points, labels), abs=1e-6)
    assert adjusted_rand(labels, others) == pytest.approx(adjusted_rand_score(labels, others))


@pytest.mark.parametrize("seed", range(3))
def test_the_checks_depend_on_neither_the_order_of_rows_nor_the_seed(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=60) + 3.3 * (np.arange(60) % 2)})  # borderline
    first, second = cluster(table, classes=2), cluster(table[::-1], classes=2, rng=seed + 1)
    assert first.solutions == second.solutions
    assert first.table["class"].tolist() == second.table["class"].tolist()[::-1]
