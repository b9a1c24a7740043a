"""Any cell gives the right value or a fault, and any table comes back as it was written."""

import csv
import io
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from unittest.mock import patch

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from ehrlake.errors import EhrlakeError
from ehrlake.lake.schema import DATE, DATETIME
from ehrlake.sources.files import delimited
from ehrlake.sources.files.source import Source
from ehrlake.sources.values.cells import present
from ehrlake.sources.values.numbers import DecimalMark, parse_integers, parse_numbers
from ehrlake.sources.values.times import parse_times
from tests.sources.extracts import as_text

JUNK = st.text("0123456789.,eE+-_x/: '", max_size=12) | st.text(max_size=8)
TIMES = st.datetimes(datetime(1000, 1, 2), datetime(9999, 12, 30))
FORMATS = {
    "%Y-%m-%d %H:%M:%S": None,
    "%Y-%m-%dT%H:%M:%S.%fZ": None,
    "%Y-%m-%d %H:%M:%S UTC": None,
    "%Y%m%d": None,
    "%d%b%Y:%H:%M:%S": None,
    "%a, %d %B %Y %H:%M": None,
    "%d.%m.%Y %H:%M": "dmy",
    "%m/%d/%Y %I:%M:%S %p": "mdy",
}


def outcomes(parsed):
    """Each cell's value, or "fault"."""
    faulty = {n for fault in parsed.faults for n, bad in enumerate(fault.where.tolist()) if bad}
    return ["fault" if n in faulty else value for n, value in enumerate(parsed.values.tolist())]


def strings(cells):
    return pa.array(cells, pa.string())


def no_evidence():
    return DecimalMark("point", doubted=",")


def in_memory(content):
    return Source("t.csv", ("t",), "text", len(content), lambda: io.BytesIO(content))


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), st.sampled_from(["", ".0", " "]))))
def test_integers_come_back_exactly(cells):
    written = strings([f"{number}{tail}" for number, tail in cells])
    assert outcomes(parse_integers(written, no_evidence)) == [number for number, _ in cells]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False)), st.sampled_from(".,"))
def test_doubles_come_back_exactly(numbers, mark):
    written = strings([repr(number).replace(".", mark) for number in numbers])
    name = "point" if mark == "." else "comma"
    assert outcomes(parse_numbers(written, lambda: DecimalMark(name), plain=mark == ".")) == numbers


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_come_back_exactly(number, marks):
    written = strings([f"{number:,}".translate(str.maketrans(",.", marks))])
    name = "point" if marks[1] == "." else "comma"
    assert outcomes(parse_numbers(written, lambda: DecimalMark(name), plain=False)) == [
        float(number)
    ]


@given(st.lists(JUNK, min_size=1, max_size=5))
def test_any_text_is_its_own_number_or_a_fault(cells):
    marks = present(strings(cells)).tolist()
    for parse, convert in ((parse_numbers, float), (parse_integers, Fraction)):
        for cell, value in zip(marks, outcomes(parse(strings(cells), no_evidence)), strict=True):
            if value is None:
                assert cell is None
            elif value != "fault":
                assert value == convert(Decimal(cell.translate(dict.fromkeys(b", '"))))


@given(st.lists(TIMES, min_size=1, max_size=4), st.sampled_from(list(FORMATS)))
def test_times_are_read_as_strptime_reads_them(times, form):
    cells = [time.strftime(form) for time in times]
    expected = [datetime.strptime(cell, form) for cell in cells]
    for kind, values in ((DATETIME, expected), (DATE, [time.date() for time in expected])):
        assert outcomes(parse_times(strings(cells), kind, lambda: FORMATS[form], None)) == values


@given(TIMES, st.integers(-12 * 4, 14 * 4), st.sampled_from([[], ["31JAN2020"]]))
def test_an_offset_gives_utc(time, quarters, others):
    offset = timedelta(minutes=15 * quarters)
    cells = strings([time.replace(tzinfo=timezone(offset)).isoformat(), *others])
    assert outcomes(parse_times(cells, DATETIME, lambda: None, None))[0] == time - offset


@given(st.tuples(*(st.integers(0, most) for most in (9999, 14, 33, 23, 62, 62))))
def test_only_real_times_are_accepted(parts):
    try:
        expected = datetime(*parts)
    except ValueError:
        expected = "fault"
    cells = strings(["{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(*parts)])
    if parts != (0,) * 6:  # MySQL's mark for no date.
        assert outcomes(parse_times(cells, DATETIME, lambda: None, None)) == [expected]


@given(st.lists(JUNK, min_size=1, max_size=5), st.sampled_from([DATE, DATETIME]))
def test_no_text_becomes_a_null_time_in_silence(cells, kind):
    values = outcomes(parse_times(strings(cells), kind, lambda: None, None))
    assert [value is None for value in values] == present(strings(cells)).is_null().tolist()


@given(
    st.lists(st.lists(st.text('ab,;"\n\r\té', max_size=6), min_size=1, max_size=1), max_size=12),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.integers(1, 60),
)
def test_what_a_csv_writer_wrote_is_read_back_at_any_block_size(rows, delimiter, quoting, size):
    rows = [[str(n), *row] for n, row in enumerate(rows)]
    text = as_text(
        [["id", "x"], *rows], delimiter=delimiter, quoting=quoting, lineterminator="\r\n"
    )
    with patch.object(delimited, "BLOCK_BYTES", size):
        raw = delimited.open_text(in_memory(text.encode()), "utf-8", {"id", "x"})
        blocks = list(raw.parsed())
    assert not any(block.malformed for block in blocks)
    read = [[cell or "" for cell in row.values()] for b in blocks for row in b.table.to_pylist()]
    assert read == rows


@settings(max_examples=200)
@given(st.text('1a,"\n', max_size=40), st.integers(1, 30))
def test_no_line_is_lost_whatever_the_quoting(body, size):
    with patch.object(delimited, "BLOCK_BYTES", size):
        blocks = list(delimited.open_text(in_memory(f"x,y\n{body}".encode()), None, {"x"}).parsed())
    records = [bad.record for block in blocks for bad in block.malformed]
    records += [block.locate(row)[1] for block in blocks for row in range(len(block.table))]
    assert sorted(filter(str.isalnum, "".join(records))) == sorted(filter(str.isalnum, body))


@settings(max_examples=60)
@given(st.binary(max_size=60))
def test_any_bytes_give_rows_or_a_clear_error(content):
    try:
        raw = delimited.open_text(in_memory(content), None)
        widths = {block.table.num_columns for block in raw.parsed()}
    except EhrlakeError as error:
        widths, raw = str(error), None
    assert "t.csv" in widths if raw is None else widths <= {len(raw.header)}


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["µg", "°C", "Zürich", "é", "Muñoz", "€", "x"]), min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
)
def test_the_usual_encodings_are_told_apart(words, encoding):
    content = as_text([["id", "word"], *enumerate(words)]).encode(encoding)
    (block,) = delimited.open_text(in_memory(content), None).parsed()
    assert block.table.column(1).to_pylist() == words
