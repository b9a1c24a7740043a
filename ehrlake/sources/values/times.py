"""Dates and times in the ways that exports write them. The machine's time zone plays no part.

A time with an offset becomes UTC. A date stays the date that was written.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints
from ehrlake.lake.schema import DATE, DATETIME
from ehrlake.sources.values.cells import (
    Fault,
    Parsed,
    as_text,
    by_distinct,
    cast_or_none,
    checked,
    matches,
    only,
    present,
)

# Gives "dmy", "mdy", or None if nothing settles it.
DateOrder = Callable[[], str | None]

_MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {
    **{name[:letters]: str(n) for n, name in enumerate(_MONTHS, 1) for letters in (3, 9)},
    "sept": "9",
}
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_EITHER_ORDER = rf"(?P<day>\d\d?)(?:[-/]|\. ?)(?P<month>\d\d?)(?:[-/]|\. ?){_YEAR}"
_ONE_ORDER = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}\.?[- /]?(?P<month>[a-z]{{3,9}})\.?,?[- /]?{_YEAR}",
    rf"(?P<month>[a-z]{{3,9}})\.?[- /]+{_DAY},?[- /]+{_YEAR}",
    r"(?P<year>\d{4})[- /](?P<month>[a-z]{3,9})[- /](?P<day>\d\d?)",
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_CLOCK = (
    r"(?:(?:[t:_]|,? +|,? at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,:](?P<fraction>\d{1,6})\d*)?)?"
    r"[ \x{a0}\x{202f}]*(?:(?P<half>[ap])\.?m\.?)? *(?:z|utc|gmt)? *"
    r"(?:(?P<sign>[+-])(?P<offset_hour>\d\d?)(?::?(?P<offset_minute>\d\d))?)?)?"
)
_PARTS = (
    "year", "month", "day", "hour", "minute", "second", "fraction", "half", "sign", "offset_hour",
    "offset_minute",
)  # fmt: skip
OTHER_ORDER = "does not fit the order"
_MICROSECONDS_A_DAY = 86_400_000_000
_NOT_A_DATE = "is not a date in a form that ehrlake reads, such as 2020-01-31 13:00:00"
_DAY_NUMBER = "looks like a count of days, as spreadsheets and SAS keep dates: export it as a date"
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # Years 1 to 9999, in days from 1970.


def order_evidence(text: pa.Array) -> dict[str, int]:
    """For each order of day and month, how many distinct cells are dates in that order alone."""
    parts = _extract(_lowered(present(pc.unique(text))), _EITHER_ORDER)
    first, second = _numbers(parts["day"]), _numbers(parts["month"])
    return {
        "dmy": int(((first > 12) & (first <= 31) & (second <= 12)).sum()),
        "mdy": int(((second > 12) & (second <= 31) & (first <= 12)).sum()),
    }


def parse_times(
    column: pa.Array, kind: pa.DataType, order: DateOrder, earliest_year: int | None
) -> Parsed:
    """Dates or datetimes, as `kind` says."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return _from_typed(column, kind)
    text = as_text(column)
    values = cast_or_none(text, kind)
    if values is None and kind == DATETIME:
        values = cast_or_none(pc.ascii_rtrim(text, " UTCZ"), kind) if _says_utc(text) else None
    if values is not None:
        return _in_range(values)
    return by_distinct(text, lambda cells: _parse(cells, kind, order, earliest_year))


def _says_utc(text: pa.Array) -> bool:
    said = pc.or_(pc.ends_with(text, " UTC"), pc.ends_with(text, "Z"))
    return bool(pc.all(said).as_py())


def _from_typed(column: pa.Array, kind: pa.DataType) -> Parsed:
    if pa.types.is_timestamp(column.type):
        if column.type.tz and kind == DATE:
            column = pc.local_timestamp(column)
        column = column.cast(pa.timestamp(column.type.unit))
    days = _in_range(column.cast(DATE, safe=False))
    if kind == DATE:
        return days
    return checked(column.cast(DATETIME, safe=False), *days.faults)


def _in_range(values: pa.Array) -> Parsed:
    ticks, a_day = (pa.int32(), 1) if values.type == DATE else (pa.int64(), _MICROSECONDS_A_DAY)
    first, last = _FIRST_DAY * a_day, (_LAST_DAY + 1) * a_day - 1
    counts = values.view(ticks)
    extremes = pc.min_max(counts).as_py()
    if extremes["min"] is None or first <= extremes["min"] <= extremes["max"] <= last:
        return Parsed(values)
    outside = pc.or_(pc.less(counts, first), pc.greater(counts, last))
    return checked(values, Fault(outside, "is not between the years 1 and 9999"))


def _parse(cells: pa.Array, kind: pa.DataType, order: DateOrder, earliest: int | None) -> Parsed:
    if (values := _nearly_iso(cells, kind)) is not None:
        return _in_range(values)
    parts, either = _split(_lowered(cells))
    found = _mask(pc.is_valid(parts["year"]))
    year, month, day = (_numbers(parts[name]) for name in ("year", "month", "day"))
    faults = [
        Fault(matches(cells, r"\d{5}(?:[.,]\d+)?"), _DAY_NUMBER),
        Fault(pc.and_(pc.is_valid(cells), pa.array(~found)), _NOT_A_DATE),
    ]

    chosen = order() if either.any() else None
    if chosen is None:
        doubtful = either & (day != month) & (np.maximum(day, month) <= 12)
        advice = "could be day first or month first. Say which: --date-order dmy or mdy"
        faults.append(Fault(pa.array(doubtful), advice, unsettled=True))
    swap = either & (chosen == "mdy" or (chosen is None and month > 12))
    day, month = np.where(swap, month, day), np.where(swap, day, month)
    reversed_order = either & (month > 12) & (month <= 31) & (day <= 12)
    mixed = f"{OTHER_ORDER} {chosen} in which the file is read (--date-order sets it)"
    faults.append(Fault(pa.array(reversed_order), mixed))

    short = _mask(pc.equal(pc.binary_length(parts["year"]), 2))
    if earliest is None:
        advice = (
            "has a two-digit year. Name the first of the hundred years that it may mean, such as "
            "--earliest-year 1930"
        )
        faults.append(Fault(pa.array(short), advice, unsettled=True))
    start = earliest or 2000
    year = np.where(short, start + (year - start) % 100, year)

    days, real_date = _days(year, month, day)
    clock, real_clock = _time_of_day(parts)
    faults.append(Fault(pa.array(found & ~(real_date & real_clock)), "is not a real date or time"))
    ticks = days.astype(np.int32) if kind == DATE else days * _MICROSECONDS_A_DAY + clock
    values = _in_range(pa.array(ticks, mask=~found).view(kind))
    return checked(values.values, *faults, *values.faults)


def _nearly_iso(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """The commonest departures from what Arrow reads, without the cost of the general patterns."""
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        cells = pc.replace_substring_regex(cells, r"\A(\d{4})(\d\d)(\d\d)\z", r"\1-\2-\3")
    values = cast_or_none(cells, kind)
    if values is None and kind == DATETIME:
        zoned = cast_or_none(cells, pa.timestamp("us", "UTC"))
        return None if zoned is None else zoned.cast(DATETIME)
    return values


def _lowered(cells: pa.Array) -> pa.Array:
    # 20200131T130000 gets its colons, so that one pattern serves every clock.
    compact = r"^(\d{8})[t ]?(\d\d)(\d\d)(\d\d)"
    return pc.replace_substring_regex(pc.ascii_lower(cells), compact, r"\1 \2:\3:\4")


def _extract(cells: pa.Array, date: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(cells, rf"\A{_WEEKDAY}{date}{_CLOCK}\z")
    return {name: pc.struct_field(found, name) for name in _PARTS}


def _split(cells: pa.Array) -> tuple[dict[str, pa.Array], np.ndarray]:
    """The parts of each cell, and which cells have a day and month that may be the other way."""
    parts = _extract(cells, _EITHER_ORDER)
    either = _mask(pc.is_valid(parts["year"]))
    for date in _ONE_ORDER:
        cells = only(cells, pc.is_null(parts["year"]))
        if cells.null_count == len(cells):
            break
        more = _extract(cells, date)
        parts = {name: pc.coalesce(parts[name], more[name]) for name in _PARTS}
    position = pc.index_in(parts["month"], pa.array(list(_MONTH_NUMBERS)))
    named = pa.array(list(_MONTH_NUMBERS.values())).take(position)
    parts["month"] = pc.coalesce(named, parts["month"])
    return parts, either


def _days(year: Ints, month: Ints, day: Ints) -> tuple[Ints, np.ndarray]:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = ((months + n).astype("datetime64[D]").astype(np.int64) for n in (0, 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return first + day - 1, real


def _time_of_day(parts: dict[str, pa.Array]) -> tuple[Ints, np.ndarray]:
    """Microseconds from the written date's midnight in UTC, and whether a clock can show it."""
    hour, minute, second, offset_hour, offset_minute = (
        _numbers(parts[name]) for name in ("hour", "minute", "second", *_PARTS[-2:])
    )
    fraction = _numbers(pc.ascii_rpad(parts["fraction"], 6, "0"))
    morning, afternoon = (_mask(pc.equal(parts["half"], half)) for half in "ap")
    real = (hour <= 23) | ((hour == 24) & (minute + second + fraction == 0))
    real &= (minute < 60) & (second < 60) & (offset_hour <= 14) & (offset_minute < 60)
    real &= ~(morning & (hour > 12)) & ~(afternoon & ((hour == 0) | (hour > 12)))
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    offset = np.where(_mask(pc.equal(parts["sign"], "-")), -1, 1) * (
        offset_hour * 60 + offset_minute
    )
    return ((hour * 60 + minute - offset) * 60 + second) * 1_000_000 + fraction, real


def _numbers(digits: pa.Array) -> Ints:
    """Digits as numbers, and anything else as 0."""
    numbers = only(digits, pc.ascii_is_decimal(digits)).cast(pa.int64())
    return np.asarray(numbers.fill_null(0))


def _mask(truths: pa.Array) -> np.ndarray:
    return np.asarray(truths.fill_null(False))
