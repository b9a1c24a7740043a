import numpy as np
import pyarrow as pa
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from ehrlake.errors import EhrlakeError
from ehrlake.missingness import CELL_MECHANISMS, check_cell_mechanism, remove_cells
from ehrlake.study.settings import SimulateSettings
from tests.missingness.records import persons_of

EVERY_MECHANISM = pytest.mark.parametrize("mechanism", CELL_MECHANISMS)


def table_of(persons):
    """`a` and `b` are missing together, `n` and `colour` on their own."""
    random, rows = np.random.default_rng(1), len(persons)
    panel, alone, other = random.random((3, rows)) < 0.3
    return pa.table(
        {
            "person_id": persons["person_id"],
            "sex": persons["sex"],
            "a": pa.array(random.normal(100, 15, rows), mask=panel),
            "b": pa.array(random.normal(0, 1e-3, rows), mask=panel),
            "n": pa.array(random.integers(9, size=rows), mask=alone),
            "colour": pa.array(random.choice(["red", "red", "blue"], rows), mask=other),
        }
    )


def nulls(table):
    return np.array([column.is_null() for column in table.columns[2:]]).T


def full_table(persons):
    values = np.random.default_rng(2).normal(50, 10, (4, len(persons)))
    return pa.table([persons["person_id"], persons["sex"], *values], ["person_id", "sex", *"wxyz"])


@EVERY_MECHANISM
@pytest.mark.parametrize("rate", [0, 0.2, 0.75, 1])
def test_the_rate_is_a_share_of_each_splits_observed_cells(mechanism, rate):
    persons = persons_of(400)
    features = table_of(persons)
    thinned = remove_cells(features, persons, ["sex"], mechanism, rate, 0)
    assert thinned.schema == features.schema
    assert thinned.select([0, 1]) == features.select([0, 1])
    for split in ("train", "test"):
        rows = persons["split"].to_numpy() == split
        before, after = (~nulls(features)[rows]).sum(), (~nulls(thinned)[rows]).sum()
        assert before - after == pytest.approx(rate * before, abs=1)
    for old, new in zip(features.columns, thinned.columns, strict=True):
        assert new.drop_null() == old.filter(new.is_valid())


@EVERY_MECHANISM
def test_training_rows_depend_on_the_seed_and_not_on_test_rows(mechanism):
    persons = persons_of(300)
    features, rows = table_of(persons), persons["split"].to_numpy() == "train"
    alone = remove_cells(features.filter(rows), persons.filter(rows), ["sex"], mechanism, 0.4, 0)
    assert remove_cells(features, persons, ["sex"], mechanism, 0.4, 0).filter(rows) == alone
    assert remove_cells(features, persons, ["sex"], mechanism, 0.4, 1).filter(rows) != alone


@pytest.mark.parametrize(
    ("column", "groups", "settings", "lacking"),
    [
        ("Gender", ["Male", "Male", "Female"], {}, "Male"),
        ("site", ["north", "south", "south"], {}, "north"),
        ("sex", ["male", "male", "female"], {"lacking": {"sex": ["female"]}}, "female"),
    ],
)
def test_mar_has_the_papers_odds_ratio(column, groups, settings, lacking):
    persons = persons_of(15_000, **{column: groups * 5000})
    settings = SimulateSettings(**settings)
    gone = nulls(remove_cells(full_table(persons), persons, [column], "mar", 0.4, 0, settings))
    among = persons[column].to_numpy() == lacking
    difference = logit(gone[among].mean()) - logit(gone[~among].mean())
    assert difference == pytest.approx(logit(0.88) - logit(0.35), abs=0.1)


@pytest.mark.parametrize(("mechanism", "slope"), [("mnar", 1), ("mcar", 0), ("mar", 0)])
def test_only_mnar_depends_on_the_cells_own_value(mechanism, slope):
    persons = persons_of(15_000)
    features = full_table(persons)
    gone = remove_cells(features, persons, ["sex"], mechanism, 0.4, 0)["w"].is_null()
    scores = (np.array([features["w"], features["x"]]).T - 50) / 10
    assert LogisticRegression().fit(scores, gone).coef_[0] == pytest.approx([slope, 0], abs=0.06)


def test_mnar_takes_rarer_categories_and_bears_constant_and_empty_columns():
    persons = persons_of(3000)
    features = table_of(persons).append_column("one", pa.array([0.1] * 3000))
    features = features.append_column("none", pa.nulls(3000, pa.float64()))
    thinned = remove_cells(features, persons, ["sex"], "mnar", 0.4, 0)
    gone, colour = thinned["colour"].is_null().to_numpy(), features["colour"].to_numpy()
    assert gone[colour == "blue"].mean() > 2 * gone[colour == "red"].mean()
    assert thinned["one"].null_count / 3000 == pytest.approx(0.4, abs=0.05)


def test_patterns_keep_panels_together_and_whole_columns_whole():
    persons = persons_of(2000)
    features = table_of(persons).append_column("age", persons["age"])
    gone = nulls(remove_cells(features, persons, ["sex"], "patterns", 0.5, 0))
    assert (gone[:, 0] != gone[:, 1]).sum() <= 2  # Each split's budget may end within a row.
    assert not gone[:, -1].any()
    most = remove_cells(features, persons, ["sex"], "patterns", 1, 0)
    assert [column.null_count for column in most.columns[2:]] == [2000] * 4 + [0]


@pytest.mark.parametrize(
    ("mechanism", "columns", "groups", "message"),
    [
        ("graph", ["a"], [], "Choose from mcar, mar, mnar, patterns"),
        ("mar", ["a"], [], "Name one with --group"),
        ("mcar", ["person_id", "sex"], ["sex"], "no cell to remove"),
        ("patterns", ["sex"], [], "none to copy"),
        ("patterns", ["sex", "a"], [], r"cannot reach the rate 0.6. Give rates up to 0.4"),
    ],
)
def test_a_mechanism_with_nothing_to_go_by_is_refused(mechanism, columns, groups, message):
    persons = persons_of(500)
    with pytest.raises(EhrlakeError, match=message):
        check_cell_mechanism(
            mechanism, table_of(persons).select(columns), persons, groups, rates=[0.6]
        )
