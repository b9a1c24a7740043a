"""The views, and what a query may do."""

import io
import json
from datetime import datetime
from hashlib import md5

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import TABLES, Lake, Resources
from ehrlake.lake.export import write_csv, write_rows
from tests.sources.extracts import load, select

FILES = {
    "person.csv": "person_id,year_of_birth\n1,1950\n1,1950\n",
    "concept.csv": (
        "concept_id,vocabulary_id,concept_code,concept_name\n0,None,None,No matching concept\n"
        "10,SNOMED,44054006,Diabetes\n10,SNOMED,44054006,Diabetes again\n20,ICD9CM,428,HF\n"
    ),
    "condition_occurrence.csv": (
        "condition_occurrence_id,person_id,condition_concept_id,condition_source_concept_id,"
        "condition_source_value,condition_start_date,visit_occurrence_id\n"
        "1,1,10,20,a,2020-01-01,99\n1,1,0,20,b,2020-01-02,\n3,2,77,0,c,2020-01-03,\n"
    ),
    "drug_exposure.csv": "person_id,drug_exposure_start_datetime\n1,2020-01-04 08:00:00\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries") / "it's [a] year=1 *"
    load(folder, FILES)
    return folder


@pytest.fixture(scope="module")
def lake(folder):
    return Lake(folder / "lake")


def test_every_table_is_there_with_its_declared_types(lake):
    with lake.connect() as connection:
        for table, schema in TABLES.items():
            assert connection.sql(f'FROM "{table}"').to_arrow_table().schema == schema


def test_events_are_neither_lost_nor_multiplied(folder):
    query = "SELECT domain, time, timed, vocabulary, code, name FROM event ORDER BY time"
    assert select(folder, query) == [
        ("condition", datetime(2020, 1, 1), False, "SNOMED", "44054006", "Diabetes"),
        ("condition", datetime(2020, 1, 2), False, "ICD9CM", "428", "HF"),
        ("condition", datetime(2020, 1, 3), False, None, "c", None),
        ("drug", datetime(2020, 1, 4, 8), True, None, None, None),
    ]


def test_a_lake_shows_its_tables_in_a_notebook(lake):
    page = lake._repr_html_()
    assert "<tr><td>concept</td><td>4</td></tr>" in page
    assert "it&#x27;s" in page


def test_a_local_id_is_a_stable_hash_above_omops(folder):
    expected = 2**40 + 1 + int(md5(b"ICD9CM\x1f250").hexdigest()[:15], 16)
    assert select(folder, "SELECT local_id('ICD9CM', '250')") == [(expected,)]


@pytest.mark.parametrize(
    "query",
    [
        "SHOW TABLES",
        "DESCRIBE person",
        "SUMMARIZE person",
        "FROM person; -- all",
        "PIVOT event ON domain IN ('drug') USING count(*) GROUP BY person_id",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) FROM n",
        "SELECT 'COPY x TO y' FROM range(2)",
    ],
)
def test_reading_queries_run(lake, query):
    assert len(lake.sql(query)) > 0


@pytest.mark.parametrize(
    "query",
    [
        "COPY (SELECT 1) TO '{part}'",
        "WITH x AS (COPY (SELECT 1) TO '{part}' (USE_TMP_FILE false)) SELECT 1",
        "FROM query($$WITH x AS (COPY (SELECT 1) TO '{part}' (USE_TMP_FILE false)) SELECT 1$$)",
        "SELECT 1; COPY (SELECT 1) TO '{outside}'",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{part}'",
        "DELETE FROM person",
        "ATTACH '{outside}'",
        "SET enable_external_access = true",
        "FROM read_text('{outside}')",
        "FROM '{outside}'",
        "",
    ],
)
def test_no_statement_changes_the_lake_or_reads_outside_it(tmp_path, query):
    load(tmp_path, {"person.csv": FILES["person.csv"]})
    outside = tmp_path / "outside.csv"
    outside.write_text("a\n1\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    (part,) = tmp_path.rglob("*.parquet")
    with pytest.raises(EhrlakeError):
        Lake(tmp_path / "lake").sql(query.format(part=part, outside=outside))
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELEC 1", "not valid SQL"),
        ("SELECT persn_id FROM person", "person_id"),
        ("FROM persons", "person"),
        ("SELECT if(range < 900000, '1', 'x')::INTEGER FROM range(1000000)", "convert"),
    ],
)
def test_a_mistake_in_a_query_is_explained(lake, query, message):
    with pytest.raises(EhrlakeError, match=message):
        lake.sql(query)


@pytest.mark.parametrize("limits", [{"threads": 0}, {"memory_limit": "4"}, {"memory_limit": "1MB"}])
def test_impossible_resources_are_refused(limits):
    with pytest.raises(EhrlakeError):
        Resources(**limits)


def exported(lake, query, form):
    file = io.BytesIO()
    with lake.stream(query) as reader:
        write_rows(reader, form, file)
    return file.getvalue()


QUERY = """SELECT 9007199254740993 AS a, 'é, "x"' AS a, NULL::DOUBLE AS b, sum(2) AS c,
    TIMESTAMP '2020-01-31 13:00:00' AS t, [1, 2] AS l"""


def test_results_as_csv_json_and_parquet(lake):
    assert exported(lake, QUERY, "csv").decode() == (
        'a,a,b,c,t,l\n9007199254740993,"é, ""x""",,2,2020-01-31 13:00:00,"[1, 2]"\n'
    )
    row = {"a": 2**53 + 1, "a_1": 'é, "x"', "b": None, "c": 2, "l": [1, 2]}
    assert json.loads(exported(lake, QUERY, "json")) == [row | {"t": "2020-01-31T13:00:00"}]
    table = pq.read_table(pa.BufferReader(exported(lake, QUERY, "parquet")))
    assert table.to_pylist() == [row | {"t": datetime(2020, 1, 31, 13)}]


def test_empty_results_keep_their_form(lake):
    assert exported(lake, "SELECT person_id FROM death", "csv") == b"person_id\n"
    assert json.loads(exported(lake, "FROM death", "json")) == []


def test_text_that_a_spreadsheet_would_run_stays_text(tmp_path):
    cells = ["=1+1", "@SUM(A1)", " +A1", "-2+3", "-2.5", "a=b"]
    write_csv(pa.table({"=name": cells, "n": [-1] * 6}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "'=name,n", "'=1+1,-1", "'@SUM(A1),-1", "' +A1,-1", "'-2+3,-1", "-2.5,-1", "a=b,-1",
    ]  # fmt: skip
