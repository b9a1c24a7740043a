"""Appending, replacing, and ingesting the same rows again."""

import gzip

import pyarrow as pa
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from tests.sources.extracts import CELLS, EXPECTED, HEADER, accounts, as_text, load, measurements

CONCEPTS = "concept_id,vocabulary_id,concept_code,concept_name\n"


def readings(values):
    lines = (f"1,2020-01-31,{value}\n" for value in values)
    return {"measurement.csv": "person_id,measurement_date,value_as_number\n" + "".join(lines)}


@pytest.mark.parametrize("mode", ["create", "append"])
def test_the_same_content_again_adds_nothing(tmp_path, mode):
    load(tmp_path, {"measurement.csv": as_text()})
    report = load(tmp_path, {"measurement_2.csv.gz": gzip.compress(as_text().encode())}, mode=mode)
    assert accounts(report, "status", "kept") == [("already in the lake", 0)]
    assert measurements(tmp_path) == EXPECTED


def test_the_same_frame_again_adds_nothing_and_another_does(tmp_path):
    for person, rows in ((1, 1), (1, 1), (2, 2)):
        frame = pa.table({"person_id": [person], "value_as_number": [1.5]})
        report = ingest({"measurement": frame}, tmp_path / "lake", mode="append")
        assert report.tables == {"measurement": rows}


def test_a_file_that_differs_only_far_in_is_read(tmp_path):
    start = "measurement_id,person_id\n" + "".join(f"{n},1000\n" for n in range(9_000))
    load(tmp_path, {"measurement.csv": start + "9001,1\n"})
    report = load(tmp_path, {"measurement.csv": start + "9002,1\n"}, mode="append")
    assert report.tables == {"measurement": 9_002}


@pytest.mark.parametrize("name", ["measurement_old.csv", "backup/measurement.csv"])
def test_two_versions_of_a_table_are_not_both_read(tmp_path, name):
    earlier = readings(range(5))["measurement.csv"].replace(",", ";")
    with pytest.raises(EhrlakeError, match="two versions of one table"):
        load(tmp_path, {**readings(range(7)), name: earlier})
    assert not (tmp_path / "lake").exists()


def test_new_rows_need_append_or_replace(tmp_path):
    load(tmp_path, {"person.csv": "person_id\n1\n"})
    with pytest.raises(EhrlakeError, match=r"--append.*--replace"):
        load(tmp_path, {"measurement.csv": as_text()})
    assert load(tmp_path, readings([1]), mode="append").tables == {"measurement": 1, "person": 1}
    assert load(tmp_path, readings([1, 2]), mode="replace").tables == {"measurement": 2}
    assert len(list((tmp_path / "lake").rglob("*.parquet"))) == 1


def test_a_cumulative_export_adds_only_its_new_rows(tmp_path):
    load(tmp_path, {"measurement.csv": as_text([HEADER, *CELLS[:2]])})
    shards = {f"measurement_{n}.csv": as_text([HEADER, *CELLS[n:][:2]]) for n in (0, 1)}
    shards["measurement_0.csv"] = as_text([HEADER, CELLS[0]])
    report = load(tmp_path, shards, mode="append")
    assert measurements(tmp_path) == EXPECTED
    assert accounts(report, "read", "kept") == [(1, 0), (2, 1)]


def test_rows_without_ids_may_coincide_but_not_overlap(tmp_path):
    load(tmp_path, readings(range(100)))
    assert load(tmp_path, readings(range(99, 200)), mode="append").tables == {"measurement": 201}
    with pytest.raises(EhrlakeError, match=r"200 of the 300 rows.*--replace"):
        load(tmp_path, readings(range(300)), mode="append")
    assert Lake(tmp_path / "lake").tables == {"measurement": 201}


def test_an_append_may_rename_a_concept_but_not_change_its_meaning(tmp_path):
    load(tmp_path, {"concept.csv": CONCEPTS + "2000000001,ICD9CM,250,Diabetes\n"})
    load(tmp_path, {"concept.csv": CONCEPTS + "2000000001,ICD9CM,250,DM\n"}, mode="append")
    with pytest.raises(EhrlakeError, match=r"2000000001 has the code ICD9CM 250.*ICD9CM 428"):
        load(tmp_path, {"concept.csv": CONCEPTS + "2000000001,ICD9CM,428,HF\n"}, mode="append")
    assert Lake(tmp_path / "lake").tables == {"concept": 2}


def test_an_append_may_not_give_a_person_id_to_someone_else(tmp_path):
    load(tmp_path, {"person.csv": "person_id,year_of_birth\n1,1950\n"})
    with pytest.raises(EhrlakeError, match="person_id 1 has one year of birth"):
        load(tmp_path, {"person.csv": "person_id,year_of_birth\n1,1987\n"}, mode="append")
