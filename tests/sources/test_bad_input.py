"""Bad rows, damaged files and the limits."""

import gzip

import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.lake import Resources
from ehrlake.sources import ReadOptions, ingest
from ehrlake.sources.files import delimited, source
from ehrlake.sources.files.lines import MOST_LINE_BYTES
from ehrlake.sources.files.raw_table import MOST_COLUMNS
from ehrlake.sources.ingestion import loading
from tests.sources.extracts import accounts, column, load, select

HEADER = "person_id,measurement_date,measurement_source_value\n"
GOOD = "1,2020-01-31,a\n"
BAD = {
    "2,SECRET\n": "column measurement_source_value: the row has 2 values, the header 3",
    "2,2020-01-31,SECRET,x\n": "column measurement_source_value: the row has 4 values",
    "x2,2020-01-31,SECRET\n": "column person_id: 'x2' is not a number",
    ",2020-01-31,SECRET\n": "column person_id: the value is missing",
    "2,2020-02-30,SECRET\n": "column measurement_date: '2020-02-30' is not a real date",
    "2,43861,SECRET\n": "column measurement_date: '43861' looks like a count of days",
    '2,2020-01-31,"SECRET\n': "a quotation mark opens a value",
    '2,2020-01-31,"SECRET" more\n': "a quotation mark opens a value",
}


@pytest.mark.parametrize("row", BAD)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, row):
    above = f'Title\n{HEADER}1,2020-01-31,"two\nlines"\n\n'
    with pytest.raises(EhrlakeError, match=f"measurement.csv, line 6[,:] {BAD[row]}") as raised:
        load(tmp_path, {"measurement.csv": above + row + GOOD})
    assert "SECRET" not in str(raised.value)
    assert "--skip-bad-rows" in str(raised.value)
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize(("block_bytes", "threads"), [(2**20, 1), (20, 3)])
def test_bad_rows_can_be_set_aside(tmp_path, monkeypatch, block_bytes, threads):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(loading, "BATCH_BYTES", block_bytes)
    content = HEADER + "".join(GOOD + row for row in BAD) + GOOD
    report = load(
        tmp_path, {"measurement.csv": content}, skip_bad_rows=True, resources=Resources(threads)
    )
    assert accounts(report, "read", "kept", "rejected") == [(17, 9, 8)]
    assert column(tmp_path, "person_id") == [1] * 9
    assert select(tmp_path, "SELECT line, table_name, record FROM rejects") == [
        (3 + 2 * n, "measurement", row.rstrip()) for n, row in enumerate(BAD)
    ]


def test_two_stray_quotation_marks_do_not_swallow_the_rows_between(tmp_path):
    content = HEADER + '1,2020-01-31,"5\n' + GOOD + '1,2020-01-31,6"\n'
    with pytest.raises(EhrlakeError, match="line 2: a quotation mark"):
        load(tmp_path, {"measurement.csv": content})


def test_a_footer_that_counts_more_rows_shows_a_cut_file(tmp_path):
    with pytest.raises(EhrlakeError, match="counts 1,200 rows, but the file has 1"):
        load(tmp_path, {"measurement.csv": HEADER + GOOD + "(1200 rows)\n"})


PACKED = gzip.compress((HEADER + "".join(f"{n},2020-01-31,a\n" for n in range(50_000))).encode())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("measurement.csv.gz", PACKED[:-2000]),
        ("measurement.csv.gz", PACKED[:-8] + b"\0\0\0\0" + PACKED[-4:]),
        ("measurement.csv.gz", b""),
        ("measurement.csv.gz", HEADER + GOOD),
        ("measurement.csv", PACKED),
        ("measurement.parquet", b"PAR1 and no more"),
        ("measurement.zip", b"PK"),
        ("measurement.xlsx", b"PK"),
    ],
    ids=["cut", "checksum", "empty", "not gzip", "gzip", "parquet", "zip", "xlsx"],
)
def test_a_damaged_file_is_named_even_when_bad_rows_are_skipped(tmp_path, name, content):
    with pytest.raises(EhrlakeError, match=f"{name} is (cut short|not)"):
        load(tmp_path, {name: content, "person.csv": "person_id\n1\n"}, skip_bad_rows=True)
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize("value", ["x" * (MOST_LINE_BYTES + 2**23), '"' + GOOD * 2**21], ids="xq")
def test_a_record_past_the_limit_is_refused(tmp_path, value):
    with pytest.raises(EhrlakeError, match="longer than the limit of 16 MiB"):
        load(tmp_path, {"measurement.csv": f"{HEADER}1,2020-01-31,{value}\n"})


def test_too_many_columns_are_refused(tmp_path):
    header = ",".join(["person_id", *(f"c{n}" for n in range(MOST_COLUMNS))])
    with pytest.raises(EhrlakeError, match="20,001 columns, and the limit is 20,000"):
        load(tmp_path, {"person.csv": header})


def test_an_archive_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "FREE_EXPANSION_BYTES", 2**20)
    load(tmp_path, {"measurement.csv.gz": PACKED})
    swollen = gzip.compress((HEADER + GOOD * 200_000).encode())
    with pytest.raises(EhrlakeError, match="more than 200 times its size"):
        load(tmp_path, {"measurement.csv.gz": swollen}, mode="replace")


@pytest.mark.parametrize(
    "option", [{"encoding": "utf9"}, {"date_order": "dym"}, {"decimal": ","}, {"earliest_year": 30}]
)
def test_a_wrong_option_is_named(option):
    with pytest.raises(EhrlakeError, match="--" + next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


def test_a_wrong_path_is_named(tmp_path):
    with pytest.raises(EhrlakeError, match=r"no file or folder at .*nowhere"):
        ingest(tmp_path / "nowhere", tmp_path / "lake")


def test_a_piece_of_a_split_file_is_not_left_out_for_want_of_a_header(tmp_path):
    pieces = {"measurement_aa.csv": f"{HEADER}1,2020-01-31,5\n", "measurement_ab.csv": "2,,6\n"}
    with pytest.raises(EhrlakeError, match=r"measurement_ab\.csv .* Give it a header line"):
        load(tmp_path, pieces)
