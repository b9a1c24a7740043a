from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics import roc_auc_score

from ehrlake.cohort import revealing_columns, table_cohort
from ehrlake.errors import EhrlakeError


def cohort_of(columns, **options):
    return table_cohort(pa.table(columns), name="table", label="y", **options)


@pytest.mark.parametrize(
    ("values", "positive"),
    [
        ([0, 1, None], None),
        ([0.0, 1.0, float("nan")], None),
        ([False, True, None], None),
        (["No", "YES ", " "], None),
        (["0", "1.0", None], "1"),
        ([2, 1, None], 1),
        ([0, 1, None], True),
        (["no", "yes", "NA"], "yes"),
        (["none", "severe", "N/A"], "severe"),
        (pa.array(["well", "ill", None]).dictionary_encode(), "ill"),
    ],
)
def test_labels_and_rows_without_one(values, positive):
    cohort = cohort_of({"a": [1, 2, 3], "y": values}, positive=positive)
    assert cohort.persons["label"].to_pylist() == [0, 1]
    assert cohort.attrition["persons"].to_pylist() == [3, 2]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"y": ["0", "1", "Borderline"]}, {}, "--positive.*Borderline"),
        ({"y": [1, 2, 1]}, {}, "--positive"),
        ({"y": ["ill", "well", "ill"]}, {"positive": "il"}, "Did you mean 'ill'"),
        ({"Sex": list("FMF")}, {"groups": ["sex"]}, "Did you mean 'Sex'"),
        ({"id": [1, None, 2]}, {"id": "id"}, "empty in some rows"),
        ({"id": [1.23e18, 1.0, 2.0]}, {"id": "id"}, "lost digits"),
        ({"id": ["1.23E+18", "1", "2"]}, {"id": "id"}, "lost digits"),
        ({"id": ["1.23E+18", "A1", "A2"]}, {"id": "id"}, "lost digits"),
        ({"id": ["NA", "1", "2"]}, {"id": "id"}, "empty in some rows"),
        ({"p": [0.1, 2.0, 0.3]}, {"predictions": "p"}, "from 0 to 1"),
        ({"b": [1.0, float("inf"), 2.0]}, {}, "infinite"),
        ({}, {"drop": ["a"]}, "no column left"),
        ({}, {"groups": ["y"]}, "only one of"),
    ],
)
def test_mistakes(columns, options, message):
    with pytest.raises(EhrlakeError, match=message):
        cohort_of({"a": [1, 2, 3], "y": [0, 1, 0], **columns}, **options)


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        (["007", "7"], ["007", "7"]),
        (["007", "008"], ["007", "008"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["12E3", "1e45"], ["12E3", "1e45"]),
        (["1e+05", "99999"], [99_999, 100_000]),  # As R writes round numbers.
        ([1.0, 2.0], [1, 2]),
        (["9007199254740992.0", "9007199254740993.0"], [2**53, 2**53 + 1]),
    ],
)
def test_ids_stay_apart(written, ids):
    cohort = cohort_of({"id": written, "a": [1, 2], "y": [0, 1]}, id="id")
    assert cohort.persons["person_id"].to_pylist() == ids


def test_the_roles_of_columns():
    cohort = cohort_of(
        {
            "id": ["07", "7", "8"],
            ".dose": [1, None, 3],
            "site": ["b", None, "a"],
            "seen": [date(2020, 1, 1)] * 3,
            "note": ["x", "y", "z"],
            "p": [0.1, 0.9, None],
            "y": [0, 1, 1],
        },
        id="id",
        groups=["site"],
        drop=["note"],
        predictions="p",
    )
    assert cohort.features.to_pydict() == {
        "person_id": ["07", "7"],
        ".dose": [1, None],
        "site": ["b", None],
    }
    assert [column.kind for column in cohort.columns] == ["number", "category"]
    assert cohort.persons["site"].to_pylist() == ["b", "unknown"]
    assert cohort.persons["prediction"].to_pylist() == [0.1, 0.9]
    assert "seen" in cohort.notes[0]


def test_a_numeric_group_is_cut_into_bands():
    values = np.arange(101.0)
    cohort = cohort_of({"bmi": values, "age": values, "y": values > 50}, groups=["bmi", "age"])
    assert cohort.groups == ("bmi", "age_band")
    assert cohort.group_order("bmi") == [
        "under 25",
        "25 to under 50",
        "50 to under 75",
        "75 or more",
    ]


@pytest.mark.parametrize("id", ["id", None])
def test_the_split_ignores_row_order_and_keeps_ids_together(id):
    random = np.random.default_rng(0)
    table = pa.table({"id": random.integers(60, size=300), "x": random.normal(size=300)})
    table = table.append_column("y", pa.array(random.random(300) < 0.2))
    first, second = cohort_of(table, id=id), cohort_of(table.take(random.permutation(300)), id=id)
    assert first == second
    pairs = {(row["person_id"], row["split"]) for row in first.persons.to_pylist()}
    assert len(pairs) == len({person for person, _ in pairs})
    assert {split for _, split in pairs} == {"train", "test"}


def test_columns_that_give_the_label_away():
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.15
    score = random.normal(-4.0 * y)
    cohort = cohort_of(
        {
            "age_at_diagnosis": np.where(y, random.normal(size=2000), np.nan),
            "years_on_insulin": np.where(y & (random.random(2000) < 0.3), 1.0, np.nan),
            "score": score,
            "clinic": np.where(y, "diabetes", "general"),
            "honest": random.normal(1.5 * y),
            "often_missing": np.where(random.random(2000) < 0.5 + 0.3 * y, 1.0, np.nan),
            "name": [f"n{number}" for number in range(2000)],
            "empty": pa.nulls(2000, pa.string()),
            "y": y,
        }
    )
    found = {row["column"]: row for row in revealing_columns(cohort).to_pylist()}
    assert {column: row["by"] for column, row in found.items()} == {
        "age_at_diagnosis": "presence",
        "years_on_insulin": "presence",
        "score": "value",
        "clinic": "value",
    }
    assert found["score"]["strength"] == pytest.approx(roc_auc_score(y, -score))
