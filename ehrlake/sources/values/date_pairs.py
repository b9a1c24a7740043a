"""OMOP's `*_date` and `*_datetime`, each completed from the other and from `*_time`."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.lake.schema import DATE, DATETIME
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Parse, Parsed

_ONE_DAY = pa.scalar(1, pa.int32())
_CLOCK = r"\d\d?:\d\d.*"


def complete_dates(given: dict[str, pa.Array], typed: dict[str, Parsed], parse: Parse) -> int:
    """Fill in `typed`, which has every declared column, from the cells that were `given`.

    Returns how many datetimes were left out for contradicting their dates.
    """
    contradictions = 0
    for date_name in [name for name in typed if name.endswith("_date") and f"{name}time" in typed]:
        time_name, clock_name = f"{date_name}time", date_name.removesuffix("date") + "time"
        dates, times = typed[date_name].values, typed[time_name].values
        if date_name in given and time_name in given:
            agreeing = _agreeing(times, dates)
            contradictions += agreeing.null_count - times.null_count
            times = agreeing
        if dates.null_count and times.null_count < len(times):
            dates = pc.coalesce(dates, _written_dates(given[time_name], times, parse))
        if date_name in given and times.null_count and _has_time_of_day(given[date_name]):
            times = pc.coalesce(times, _timed(parse(given[date_name], DATETIME).values))
        if date_name in given and clock_name in given:
            times = _with_clock(times, dates, given[clock_name], parse)
        typed[date_name] = replace(typed[date_name], values=dates)
        typed[time_name] = replace(typed[time_name], values=times)
    return contradictions


def _agreeing(times: pa.Array, dates: pa.Array) -> pa.Array:
    """OMOP requires the date, and some exports fill the optional datetime with 1970 or 1900.

    That would put the event in every history. An offset from UTC explains one day, and no more.
    """
    days = times.cast(DATE, safe=False).view(pa.int32())
    far = pc.greater(pc.abs(pc.subtract(days, dates.view(pa.int32()))), _ONE_DAY)
    return pc.if_else(far.fill_null(False), None, times) if far.true_count else times


def _written_dates(written: pa.Array, times: pa.Array, parse: Parse) -> pa.Array:
    """The date of each time where it was written, which in UTC may be another."""
    if pa.types.is_timestamp(written.type):
        has_offsets = written.type.tz not in (None, "UTC")
    else:
        has_offsets = cells.is_text(written) and bool(
            pc.match_substring_regex(written, r":\d\d.*[+-]\d").true_count
        )
    return parse(written, DATE).values if has_offsets else times.cast(DATE, safe=False)


def _has_time_of_day(column: pa.Array) -> bool:
    if cells.is_text(column):
        return (pc.max(pc.binary_length(column)).as_py() or 0) > len("2020-01-31")
    return bool(pa.types.is_timestamp(column.type))


def _with_clock(times: pa.Array, dates: pa.Array, clock: pa.Array, parse: Parse) -> pa.Array:
    """The times, and where one has no time of day, its date at the clock's."""
    if clock.null_count == len(clock):
        return times
    clock = cells.only(cells.as_text(clock), pc.is_null(_timed(times)))
    clock = cells.only(clock, cells.matches(clock, _CLOCK))
    joined = pc.binary_join_element_wise(dates.cast(pa.string()), clock, " ")
    return pc.coalesce(parse(joined, DATETIME).values, times)


def _timed(times: pa.Array) -> pa.Array:
    """Null for midnight, which is how OMOP writes an unknown time of day."""
    return cells.only(times, pc.not_equal(times, pc.floor_temporal(times, unit="day")))
