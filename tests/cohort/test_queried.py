import pytest

from ehrlake.errors import EhrlakeError
from tests.cohort.records import Records, at, extracted

WHEN = "DATE '2020-01-01' AS index_time"


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return Records().person(1, 2, 3).lake(tmp_path_factory.mktemp("queried"))


def test_a_query_gives_labels_splits_and_groups(lake):
    sql = """
        SELECT id AS PERSON_ID, TIMESTAMPTZ '2020-01-01 12:00+02' AS index_time, id = 2 AS label,
            if(id = 1, 'test', 'train') AS split, nullif(id, 2) AS site, 'x' AS race
        FROM (VALUES (2), (1), (99)) AS ids(id)
    """
    cohort = extracted(lake, {"cohort": {"sql": sql}})
    assert cohort.persons.select(["person_id", "label", "split", "site", "race"]).to_pydict() == {
        "person_id": [1, 2],
        "label": [0, 1],
        "split": ["test", "train"],
        "site": ["1", "unknown"],
        "race": ["x", "x"],
    }
    assert cohort.persons["index_time"][0].as_py() == at("2020-01-01 10:00")
    assert cohort.groups == ("sex", "race", "age_band", "insurance", "site")
    assert cohort.attrition["persons"].to_pylist() == [3, 3, 2]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (f"person_id, {WHEN}, 0 AS labl", "must return person_id, index_time, label"),
        (f"1 AS person_id, {WHEN}, 0 AS label", "more than once"),
        (f"person_id, {WHEN}, person_id AS label", "0 or 1"),
        (f"person_id, {WHEN}, nullif(person_id, 1) > 2 AS label", "without label"),
        ("person_id, 2020 AS index_time, 0 AS label", "date or a timestamp"),
        ("person_id, 'infinity'::TIMESTAMP AS index_time, 0 AS label", "no real date"),
        (f"person_id, {WHEN}, 0 AS label, 'tune' AS split", "'train' or 'test'"),
        (f"person_id, {WHEN}, 0 AS label, 5 AS age", "a name that ehrlake uses"),
    ],
)
def test_rows_that_cannot_be_a_cohort(lake, columns, message):
    with pytest.raises(EhrlakeError, match=message):
        extracted(lake, {"cohort": {"sql": f"SELECT {columns} FROM person"}})


def test_the_query_cannot_write(lake, tmp_path):
    with pytest.raises(EhrlakeError):
        extracted(lake, {"cohort": {"sql": f"COPY person TO '{tmp_path / 'copy.csv'}'"}})
    assert not (tmp_path / "copy.csv").exists()
