import pyarrow.parquet as pq
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.sources import ingest
from ehrlake.synthetic import synthesise


def tables(folder):
    return {path.stem: pq.read_table(path) for path in folder.glob("*.parquet")}


def test_the_seed_alone_decides_the_records(tmp_path):
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        synthesise(tmp_path / name, 50, seed)
    first, again, other = (tables(tmp_path / name) for name in ("first", "again", "other"))
    assert first == again
    assert first["measurement"] != other["measurement"]


def test_one_person_has_tables_of_the_same_types(tmp_path, records):
    synthesise(tmp_path / "one", 1)
    for name, table in tables(tmp_path / "one").items():
        assert table.schema == pq.read_schema(records / f"{name}.parquet")


def test_no_persons_is_an_error(tmp_path):
    with pytest.raises(EhrlakeError, match="1 or more"):
        synthesise(tmp_path / "none", 0)
    assert not (tmp_path / "none").exists()


def test_a_folder_of_the_user_s_is_left_alone(tmp_path):
    (tmp_path / "person.parquet").write_text("mine")
    with pytest.raises(EhrlakeError, match="left alone"):
        synthesise(tmp_path, 5)
    assert (tmp_path / "person.parquet").read_text() == "mine"


def test_every_row_is_ingested(lake, truth):
    assert lake.tables == truth["rows"]
    assert lake.tables["person"] == 5000


def test_the_truth_file_is_no_cause_for_remark(tmp_path):
    synthesise(tmp_path / "records", 50)
    report = ingest(tmp_path / "records", tmp_path / "lake")
    assert "truth.json" not in repr(report)
    assert report.files["status"].to_pylist().count("metadata") == 1


@pytest.mark.parametrize(
    "faults",
    [
        "SELECT 1 FROM person GROUP BY person_id HAVING count(*) > 1",
        "SELECT 1 FROM visit_occurrence GROUP BY visit_occurrence_id HAVING count(*) > 1",
        "SELECT 1 FROM measurement GROUP BY measurement_id HAVING count(*) > 1",
        "FROM event WHERE name IS NULL",
        """FROM event ANTI JOIN visit_occurrence AS visit
            ON visit_id = visit_occurrence_id AND event.person_id = visit.person_id
            AND time BETWEEN visit_start_datetime AND visit_end_datetime""",
        """FROM event JOIN observation_period USING (person_id)
            WHERE time::DATE NOT BETWEEN observation_period_start_date
                AND observation_period_end_date""",
        "FROM event JOIN death USING (person_id) WHERE time > death_datetime",
        """FROM visit_occurrence QUALIFY visit_start_datetime <= lag(visit_end_datetime)
            OVER (PARTITION BY person_id ORDER BY visit_occurrence_id)""",
        "FROM measurement WHERE value_as_number IN (range_low, range_high)",
    ],
)
def test_the_records_are_consistent(lake, faults):
    assert lake.sql(faults).num_rows == 0
