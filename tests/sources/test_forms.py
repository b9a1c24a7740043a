"""One table in many forms gives one lake."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake
from ehrlake.sources import ingest
from tests.sources.extracts import (
    CELLS,
    EXPECTED,
    HEADER,
    accounts,
    as_text,
    column,
    load,
    measurements,
    select,
    write,
)

CLEAN = as_text()
TYPED = pa.table(list(zip(*EXPECTED, strict=True)), HEADER)
COMMAS = [[*row[:4], row[4].replace(".", ","), *row[5:]] for row in CELLS]


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def parquet(table):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink)
    return sink.getvalue().to_pybytes()


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["Lab export"], [], HEADER, *EXPECTED):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


FILES = {
    "capitals": {"MEASUREMENT.CSV": CLEAN},
    "tsv": {"Measurement.tsv": as_text(delimiter="\t")},
    "txt with bars": {"cdm.measurement.txt": as_text(delimiter="|")},
    "gzip": {"measurement.csv.gz": gzip.compress(CLEAN.encode())},
    "bzip2": {"measurement.csv.bz2": bz2.compress(CLEAN.encode())},
    "xz": {"measurement.csv.xz": lzma.compress(CLEAN.encode())},
    "zstd": {"measurement.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True)},
    "zip": {"all.zip": zipped({"a/measurement.csv": CLEAN, "__MACOSX/measurement.csv": "\0"})},
    "parquet": {"measurement.parquet": parquet(TYPED)},
    "parquet in a zip": {"measurement.zip": zipped({"0.parquet": parquet(TYPED)})},
    "xlsx": {"measurement.xlsx": workbook()},
    "shards": {
        "measurement/part-0.csv": as_text([HEADER, CELLS[0]]),
        "measurement/part-1.csv": as_text([HEADER]),
        "measurement/part-2.csv": as_text([HEADER[::-1], CELLS[1][::-1]]),
        "measurement/part-3.parquet": parquet(TYPED.slice(2)),
        "measurement/_SUCCESS": "",
    },
    "numbered": {
        "measurement_000000000000.csv": as_text([HEADER, CELLS[0]]),
        "measurement_000000000001.csv": as_text([HEADER, *CELLS[1:]]),
    },
    "partitioned": {
        "measurement/person_id=7/0.parquet": parquet(TYPED.drop_columns("person_id")[:2]),
        "measurement/person_id=8/0.parquet": parquet(TYPED.drop_columns("person_id")[2:]),
    },
    "a folder named like a column": {"person_id=77/[a]*/measurement.parquet": parquet(TYPED)},
}
RESAVED = {
    "semicolons and decimal commas": as_text([HEADER, *COMMAS], delimiter=";"),
    "thousands points": as_text([HEADER, *COMMAS], delimiter=";").replace("1234,5", "1.234,5"),
    "quoted decimal commas": as_text([HEADER, *COMMAS]),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "crlf": as_text(lineterminator="\r\n"),
    "cr": as_text(lineterminator="\r"),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": as_text(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-16 big-endian": CLEAN.encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "blank rows": CLEAN.replace("\n2,", "\n\n,,,,,,\n   \n2,") + "\n\n",
    "no last line end": CLEAN.rstrip(),
    "title": "Lab export, 2020\nSite: A,,,,,,\n\n" + CLEAN,
    "sep line": "sep=,\n" + CLEAN,
    "footer": CLEAN + "\n(3 rows affected)\n\nCompletion time: 2021-01-01T10:00:00\n",
    "padded footer": CLEAN + "Total rows: 3,,,,,,\n",
    "trailing delimiters": as_text(lineterminator=",\n"),
    "header in words": as_text([[f" {n.replace('_', ' ').title()}" for n in HEADER], *CELLS]),
    "header in camel case": as_text([[n.title().replace("_", "") for n in HEADER], *CELLS]),
    "joined files": as_text([HEADER, CELLS[0], HEADER, *CELLS[1:]]),
    "padded cells": CLEAN.replace("mg/dL", "mg/dL   ").replace(",5.4,", ", 5.4 ,"),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_file_gives_the_same_lake(tmp_path, form):
    report = load(tmp_path, FILES[form])
    assert measurements(tmp_path) == EXPECTED
    assert sum(report.files["kept"].to_pylist()) == 3


@pytest.mark.parametrize("form", RESAVED)
def test_a_file_saved_again_gives_the_same_rows(tmp_path, form):
    report = load(tmp_path, {"measurement.csv": RESAVED[form]})
    assert measurements(tmp_path) == EXPECTED
    assert accounts(report, "read", "kept", "rejected") == [(3, 3, 0)]


@pytest.mark.parametrize(
    "frame",
    [TYPED, pl.from_arrow(TYPED), pl.from_arrow(TYPED).lazy(), TYPED.to_pandas()],
    ids=["arrow", "polars", "lazy", "pandas"],
)
def test_frames_give_the_same_lake(tmp_path, frame):
    ingest({"Measurement": frame}, tmp_path / "lake")
    assert measurements(tmp_path) == EXPECTED


def test_a_pandas_index_and_mixed_objects_are_read(tmp_path):
    frame = pd.DataFrame({"person_id": [1, 2], "value_as_number": [1.5, "NEG"]})
    ingest({"measurement": frame.set_index("person_id")}, tmp_path / "lake")
    query = "SELECT person_id, value_as_number, value_source_value FROM measurement"
    assert select(tmp_path, query) == [(1, 1.5, None), (2, None, "NEG")]


def test_columns_added_or_absent_between_shards_are_matched_by_name(tmp_path):
    load(
        tmp_path,
        {
            "measurement_1.csv": "person_id,value_as_number,Site Code\n1,2,007\n",
            "measurement_2.csv": "range_low,person_id\n0.5,2\n",
        },
    )
    load(tmp_path, {"measurement.csv": "person_id,ward,range_low\n3,B,1\n"}, mode="append")
    query = "SELECT person_id, value_as_number, range_low, site_code, ward FROM measurement"
    assert select(tmp_path, query) == [
        (1, 2.0, None, "007", None),
        (2, None, 0.5, None, None),
        (3, None, 1.0, None, "B"),
    ]


def test_columns_of_earlier_cdm_versions_get_their_new_names(tmp_path):
    visits = "visit_occurrence_id,person_id,admitting_source_value,discharge_to_concept_id\n"
    load(tmp_path, {"visit_occurrence.csv": visits + "1,1,ER,8536\n"})
    query = "SELECT admitted_from_source_value, discharged_to_concept_id FROM visit_occurrence"
    assert select(tmp_path, query) == [("ER", 8536)]


def test_an_athena_vocabulary_keeps_every_row_and_name(tmp_path):
    names = ['"Open', '5" needle', '"Quoted" name', '"Whole"', 'Closed"', "NA", "Trailing "]
    lines = [f"{n}\t{name}\tSNOMED\t0{n}\t20200131\t\n" for n, name in enumerate(names, 1)]
    header = "concept_id\tconcept_name\tvocabulary_id\tconcept_code\tvalid_start_date\t"
    load(tmp_path, {"CONCEPT.csv": header + "invalid_reason\n" + "".join(lines)})
    assert column(tmp_path, "concept_name", "concept") == names
    assert set(column(tmp_path, "valid_start_date::VARCHAR", "concept")) == {"2020-01-31"}


def test_a_vocabulary_that_a_csv_writer_quoted_is_unquoted(tmp_path):
    rows = [["concept_id", "concept_name"], [1, '5" needle'], [2, "plain"]]
    load(tmp_path, {"concept.tsv": as_text(rows, delimiter="\t")})
    assert column(tmp_path, "concept_name", "concept") == ['5" needle', "plain"]


def test_what_first_appears_after_a_million_plain_rows_is_read_right(tmp_path):
    header = b"person_id,value_as_number,measurement_source_value\n"
    late = '2,1.6,"0389, é"\n3,NEG,"two\nlines"\n'.encode("cp1252")
    load(tmp_path, {"measurement.csv": header + b"1,2,100\n" * 1_000_000 + late})
    query = (
        "SELECT person_id, value_as_number, value_source_value, measurement_source_value, count(*) "
        "FROM measurement GROUP BY ALL ORDER BY ALL"
    )
    assert select(tmp_path, query) == [
        (1, 2.0, None, "100", 1_000_000),
        (2, 1.6, None, "0389, é", 1),
        (3, None, "NEG", "two\nlines", 1),
    ]


def test_another_encoding_can_be_named(tmp_path):
    text = "person_id,person_source_value\n1,Łódź\n"
    load(tmp_path, {"person.csv": text.encode("cp1250")}, encoding="cp1250")
    assert column(tmp_path, "person_source_value", "person") == ["Łódź"]
    with pytest.raises(EhrlakeError, match=r"not utf-8 text.*--encoding"):
        load(tmp_path, {"person.csv": text.encode("cp1250")}, encoding="utf-8", mode="replace")


def test_every_file_is_accounted_for(tmp_path):
    files = {
        "README.txt": "About these files\n",
        "death.csv": "",
        "measurement.csv": CLEAN,
        "measurement.csv.gz": gzip.compress(CLEAN.encode()),
        "note.txt": "Remember the milk\n",
        "person.sas7bdat": b"\0\1",
        "person_summary.csv": "person_id,visits,cost\n1,2,3\n",
    }
    report = load(tmp_path, files)
    assert accounts(report, "table", "status", "kept") == [
        (None, "not recognised", 0),
        (None, "empty", 0),
        ("measurement", "read", 3),
        ("measurement", "duplicate", 0),
        *[(None, "not recognised", 0)] * 3,
    ]
    assert report.tables == {"measurement": 3}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"measurement.csv": CLEAN, "measurement.parquet": parquet(TYPED)}, "two forms"),
        ({"measurement.csv": CLEAN, "death.csv": "patient,death_date\n"}, "lacks person_id"),
        ({"measurement/0.csv": CLEAN, "measurement/1.csv": as_text(CELLS)}, "1.csv.*header"),
        ({"person.csv": "person_id,Person ID\n1,2\n"}, "more than one column"),
        ({"results.csv": "a,b\n1,2\n"}, "Found no table"),
    ],
)
def test_files_that_would_lose_or_double_rows_are_refused(tmp_path, files, message):
    with pytest.raises(EhrlakeError, match=message):
        load(tmp_path, files)
    assert not (tmp_path / "lake").exists()


def test_a_file_that_is_named_outright_is_known_by_its_header(tmp_path):
    ingest(write(tmp_path, {"labs.csv": CLEAN}) / "labs.csv", tmp_path / "lake")
    assert measurements(tmp_path) == EXPECTED


def test_a_lake_inside_the_extract_is_not_read_as_a_source(tmp_path):
    write(tmp_path, {"measurement.csv": CLEAN})
    ingest(tmp_path, tmp_path / "lake")
    assert ingest(tmp_path, tmp_path / "lake", mode="append").tables == {"measurement": 3}


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("omop_synthea27nj", {"person": 28, "measurement": 10_040}),
        ("diabetes130_omop", {"person": 71_518, "condition_occurrence": 303_496}),
        pytest.param(
            "physionet2012_omop",
            {"person": 8_000, "measurement": 3_257_211, "death": 1_122},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_public_omop_data_ingests_whole(tmp_path, public_data, name, rows):
    report = ingest(public_data / name, tmp_path / "lake")
    assert set(report.files["status"].to_pylist()) == {"read"}
    assert report.files["read"] == report.files["kept"]
    for table, count in rows.items():
        assert Lake(tmp_path / "lake").sql(f"SELECT count(*) FROM {table}")[0][0].as_py() == count


def test_partitions_with_the_same_content_are_different_rows(tmp_path):
    same = parquet(pa.table({"value_as_number": [5.0], "measurement_concept_id": [3]}))
    load(tmp_path, {f"measurement/person_id={n}/0.parquet": same for n in (1, 2)})
    load(tmp_path, {f"measurement/person_id={n}/0.parquet": same for n in (2, 3)}, mode="append")
    assert column(tmp_path, "person_id") == [1, 2, 3]


def test_a_copy_under_a_folder_that_gives_no_column_adds_nothing(tmp_path):
    same = parquet(pa.table({"value_as_number": [5.0], "measurement_concept_id": [3]}))
    name = "run={}/measurement/person_id=1/0.parquet"
    load(tmp_path, {name.format(run): same for run in (1, 2)})
    load(tmp_path, {name.format(3): same}, mode="append")
    assert column(tmp_path, "person_id") == [1]


def test_a_folder_given_for_a_table_keeps_its_partition_columns(tmp_path):
    write(tmp_path, {"labs/measurement_concept_id=3/0.parquet": parquet(TYPED)})
    ingest({"measurement": tmp_path / "labs"}, tmp_path / "lake")
    assert column(tmp_path, "measurement_concept_id") == [3, 3, 3]
