"""Codes, ids, numbers, lab results and times, from the file to the lake."""

import time
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

from ehrlake.errors import EhrlakeError
from ehrlake.sources import ingest
from ehrlake.sources.files import delimited
from tests.sources.extracts import column, load, one_column, select


def test_codes_stay_text_distinct_and_unchanged(tmp_path):
    codes = ["0389", "250.0", "250.00", "NA", "NULL", "1E5", "true"]
    people = "person_id,gender_source_value\n1,F\n2,F\n"
    load(tmp_path, one_column("measurement_source_value", codes) | {"person.csv": people})
    assert column(tmp_path, "measurement_source_value") == codes
    assert column(tmp_path, "gender_source_value", "person") == ["F", "F"]


@pytest.mark.parametrize(
    "name", ["value_as_number", "provider_id", "measurement_date", "measurement_datetime"]
)
def test_marks_for_a_missing_value_are_null(tmp_path, name):
    load(tmp_path, one_column(name, ["NA", "NULL", "\\N", "NaN", "", " ", "#N/A", "."]))
    assert column(tmp_path, name) == [None] * 8


def test_no_nan_is_stored(tmp_path):
    frame = pa.table({"person_id": [1, 2], "value_as_number": pa.array([float("nan"), 9.1], "f4")})
    ingest({"measurement": frame}, tmp_path / "lake")
    assert column(tmp_path, "value_as_number") == [None, 9.1]


def test_ids_are_exact(tmp_path):
    cells = ["-5", "9007199254740993", "444239.0", "9223372036854775807", "+7", "1e+05"]
    load(tmp_path, one_column("provider_id", cells))
    assert column(tmp_path, "provider_id") == [-5, 2**53 + 1, 444239, 2**63 - 1, 7, 100_000]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("1.23E+18", "lost digits"),
        ("1.23457E+11", "lost digits"),
        ("1234.5", "not a whole number"),
        ("9223372036854775808", "64 bits"),
        ("0x10", "not a number"),
    ],
)
def test_an_id_that_is_not_exact_is_refused(tmp_path, cell, reason):
    with pytest.raises(EhrlakeError, match=f"line 3, column provider_id: .*{reason}"):
        load(tmp_path, one_column("provider_id", ["1", cell]))


def test_an_id_too_large_for_its_float_is_refused(tmp_path):
    with pytest.raises(EhrlakeError, match=r"row 2, column person_id: .*lost digits"):
        ingest({"person": pa.table({"person_id": [1.0, 2.0**53]})}, tmp_path / "lake")


def test_lab_results_keep_operator_number_and_text(tmp_path):
    load(tmp_path, one_column("value_as_number", ["<0.5", ">= 60", "NEG", "___", "1-2", "7"]))
    query = "SELECT operator_concept_id, value, value_text FROM event"
    assert select(tmp_path, query + " ORDER BY value, value_text") == [
        (4171756, 0.5, "<0.5"),
        (None, 7.0, None),
        (4171755, 60.0, ">= 60"),
        (None, None, "1-2"),
        (None, None, "NEG"),
        (None, None, "___"),
    ]


def test_a_bound_in_the_source_value_fills_only_what_is_empty(tmp_path):
    header = "person_id,operator_concept_id,value_as_number,value_source_value\n"
    load(tmp_path, {"measurement.csv": header + "1,0,,<0.5\n1,4171754,9,<0.5\n1,0,,High\n"})
    query = "SELECT operator_concept_id, value_as_number FROM measurement"
    assert select(tmp_path, query) == [(4171756, 0.5), (4171754, 9.0), (0, None)]


@pytest.mark.parametrize(("cell", "delimiter"), [("1,234", ","), ("1,234", ";"), ("1.234", ";")])
def test_a_number_that_could_be_either_asks(tmp_path, cell, delimiter):
    files = one_column("value_as_number", [cell, "7"], delimiter=delimiter)
    with pytest.raises(EhrlakeError, match=r"column value_as_number.*--decimal"):
        load(tmp_path, files, skip_bad_rows=True)
    load(tmp_path, files, decimal="comma")
    assert column(tmp_path, "value_as_number") == [1.234 if "," in cell else 1234.0, 7.0]


def test_the_other_decimal_mark_is_a_bad_row_and_not_a_word(tmp_path):
    with pytest.raises(EhrlakeError, match=r"line 4.*'2,5' does not fit the decimal point"):
        load(tmp_path, one_column("value_as_number", ["1.5", "3.5", "2,5"]))


@pytest.fixture(params=["UTC", "America/New_York", "Asia/Kolkata"])
def any_zone(request, monkeypatch):
    monkeypatch.setenv("TZ", request.param)
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.usefixtures("any_zone")
def test_times_are_the_same_in_any_form_and_zone(tmp_path):
    one_pm = [
        "2020-01-31 13:00:00", "2020-01-31T13:00", "2020-01-31 13:00:00 UTC",
        "2020-01-31T13:00:00Z", "2020-01-31T15:00:00+02:00", "2020-01-31 08:00:00.0000000 -0500",
        "31JAN2020:13:00:00", "31-Jan-2020 13.00.00", "January 31, 2020 1:00 pm",
        "2020/1/31 13:00", "20200131T130000", "01/31/2020 01:00 PM",
    ]  # fmt: skip
    load(tmp_path, one_column("measurement_datetime", one_pm))
    assert set(column(tmp_path, "measurement_datetime")) == {datetime(2020, 1, 31, 13)}
    days = ["2020-01-31", "20200131", "31JAN2020", "31.01.2020", "2020-01-31T00:00:00+02:00"]
    load(tmp_path, one_column("measurement_date", days), mode="replace")
    assert set(column(tmp_path, "measurement_date")) == {date(2020, 1, 31)}


def test_noon_and_midnight(tmp_path):
    load(tmp_path, one_column("measurement_datetime", ["1/31/2020 12:05 AM", "1/31/2020 12:05 PM"]))
    assert column(tmp_path, "hour(measurement_datetime)") == [0, 12]


def test_a_zoned_frame_becomes_utc_and_keeps_its_own_date(tmp_path):
    times = pa.array([datetime(2020, 1, 31, 23, tzinfo=UTC)], pa.timestamp("ns", "Europe/Oslo"))
    frame = pa.table({"person_id": [1], "measurement_datetime": times})
    ingest({"measurement": frame}, tmp_path / "lake")
    query = "SELECT measurement_date, measurement_datetime FROM measurement"
    assert select(tmp_path, query) == [(date(2020, 2, 1), datetime(2020, 1, 31, 23))]


def test_day_and_month_that_could_be_either_ask(tmp_path):
    files = one_column("measurement_date", ["03/03/2020", "01/02/2020"])
    with pytest.raises(EhrlakeError, match=r"line 3, column measurement_date.*--date-order"):
        load(tmp_path, files, skip_bad_rows=True)
    load(tmp_path, files, date_order="mdy")
    assert column(tmp_path, "measurement_date") == [date(2020, 3, 3), date(2020, 1, 2)]


def test_evidence_late_in_a_file_settles_its_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    header = "person_id;measurement_date;value_as_number\n"
    load(tmp_path, {"measurement.csv": header + "1;01/02/2020;1.500\n" * 20 + "1;13/02/2020;2,5\n"})
    query = "SELECT measurement_date, value_as_number FROM measurement LIMIT 1"
    assert select(tmp_path, query) == [(date(2020, 2, 1), 1500.0)]


@pytest.mark.parametrize("block_bytes", [16, 2**20])
def test_dates_in_both_orders_are_refused(tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    files = one_column("measurement_date", ["13/01/2020", *["01/02/2020"] * 5, "01/13/2020"])
    with pytest.raises(EhrlakeError, match=r"measurement_date.*--date-order"):
        load(tmp_path, files, skip_bad_rows=True)


def test_two_digit_years_ask(tmp_path):
    files = one_column("measurement_date", ["31JAN29", "31/01/30"])
    with pytest.raises(EhrlakeError, match=r"column measurement_date.*--earliest-year"):
        load(tmp_path, files)
    load(tmp_path, files, earliest_year=1930)
    assert column(tmp_path, "year(measurement_date)") == [2029, 1930]


def test_date_and_time_complete_each_other(tmp_path):
    lines = [
        "measurement_id,person_id,measurement_date,measurement_datetime,measurement_time",
        "1,1,2020-01-31,,",
        "2,1,,2020-01-31 10:00:00,",
        "3,1,2020-01-31,,01:30 PM",
        "4,1,2020-01-31 09:00:00,,",
        "5,1,2020-01-31,2020-01-31 00:00:00,08:15:00",
        "6,1,2020-01-31,2020-01-31 00:00:00,2020-01-31",
    ]
    load(tmp_path, {"measurement.csv": "\n".join(lines)})
    assert set(column(tmp_path, "measurement_date")) == {date(2020, 1, 31)}
    assert select(tmp_path, "SELECT strftime(time, '%d %H:%M'), timed FROM recorded_event") == [
        ("31 00:00", False),
        ("31 10:00", True),
        ("31 13:30", True),
        ("31 09:00", True),
        ("31 08:15", True),
        ("31 00:00", False),
    ]


def test_a_spreadsheets_day_number_is_named(tmp_path):
    with pytest.raises(EhrlakeError, match="'43861' looks like a count of days"):
        load(tmp_path, one_column("measurement_date", ["43861"]))


def test_one_decimal_comma_does_not_make_thousands_of_the_other_numbers(tmp_path):
    with pytest.raises(EhrlakeError, match=r"line 3.*'1\.020' may have a decimal mark"):
        load(tmp_path, one_column("value_as_number", ["0,5", "1.020", "1.015"]))
    load(tmp_path, one_column("value_as_number", ["0,5", "1,020"]))
    assert column(tmp_path, "value_as_number") == [0.5, 1.02]


@pytest.mark.parametrize("delimiter", ",;")
def test_a_bound_that_shows_its_decimal_mark_keeps_its_number(tmp_path, delimiter):
    load(tmp_path, one_column("value_source_value", ["<0,5", ">1.25"], delimiter=delimiter))
    assert column(tmp_path, "value_as_number") == [0.5, 1.25]


def test_a_datetime_far_from_its_date_gives_way_to_the_date(tmp_path):
    lines = [
        "person_id,measurement_date,measurement_datetime",
        "1,2020-01-31,1970-01-01 00:00:00",
        "2,2020-01-31,1900-01-01 08:15:00",
        "3,2020-01-31,2020-01-31T23:30:00-05:00",
        "4,2020-01-31,2020-01-31T00:30:00+02:00",
        "5,2020-01-31,2020-02-02 08:15:00",
    ]
    report = load(tmp_path, {"measurement.csv": "\n".join(lines)})
    assert select(tmp_path, "SELECT time, timed FROM recorded_event") == [
        (datetime(2020, 1, 31), False),
        (datetime(2020, 1, 31), False),
        (datetime(2020, 2, 1, 4, 30), True),
        (datetime(2020, 1, 30, 22, 30), True),
        (datetime(2020, 1, 31), False),
    ]
    assert "more than a day from their dates, and left out: 3" in report.files["note"][0].as_py()
