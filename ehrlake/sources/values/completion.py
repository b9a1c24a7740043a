"""What OMOP rows say in one column and ought to say in another."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.lake.schema import DATE, DATETIME, NUMBER
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Parsed
from ehrlake.sources.values.numbers import ANY_NUMBER, NOT_A_NUMBER, unmistakable

Parse = Callable[[pa.Array, pa.DataType], Parsed]

_OPERATORS = {
    "<": 4171756, "<=": 4171754, "\u2264": 4171754, "=<": 4171754, ">": 4172704, ">=": 4171755,
    "\u2265": 4171755, "=>": 4171755, "=": 4172703,
}  # fmt: skip
_BOUNDED = rf"\A\s*(?P<operator>{'|'.join(_OPERATORS)})\s*(?P<number>{ANY_NUMBER})\s*\z"
_NO_UNIT = pa.array(["NA", "NULL", "null", "NaN", "nan", "None"])
_CLOCK = r"\d\d?:\d\d.*"


def complete(given: dict[str, pa.Array], typed: dict[str, Parsed], parse: Parse) -> int:
    """Fill in `typed`, which has every declared column, from the cells that were `given`.

    Returns how many results were words where a number is declared.
    """
    words = 0
    if "value_as_number" in typed and "value_source_value" in typed:
        faults = typed["value_as_number"].faults
        words = sum(fault.where.true_count for fault in faults if fault.reason == NOT_A_NUMBER)
        _keep_results(given, typed, parse)
    if "unit_source_value" in given:
        unit = typed["unit_source_value"].values
        if (absent := pc.is_in(unit, _NO_UNIT)).true_count:
            typed["unit_source_value"] = Parsed(pc.if_else(absent, None, unit))
    for name in typed:
        if name.endswith("_date") and f"{name}time" in typed:
            _join_date_and_time(name, given, typed, parse)
    return words


def _keep_results(given: dict[str, pa.Array], typed: dict[str, Parsed], parse: Parse) -> None:
    """A result such as `<0.5` or `NEG` is no fault: its operator, number and text are all kept."""
    number, text = typed["value_as_number"], typed["value_source_value"].values
    values, faults = number.values, [f for f in number.faults if f.reason != NOT_A_NUMBER]
    written = text
    for fault in number.faults:
        if fault.reason == NOT_A_NUMBER:
            words = cells.only(cells.as_text(given["value_as_number"]), fault.where)
            written, text = pc.coalesce(words, text), pc.coalesce(text, words)
    if "operator_concept_id" in typed and _may_have_operators(written):
        encoded = pc.dictionary_encode(written)
        found = pc.extract_regex(encoded.dictionary, _BOUNDED)
        digits, operator = (pc.struct_field(found, name) for name in ("number", "operator"))
        bound = pc.coalesce(parse(digits, NUMBER).values, unmistakable(digits))
        values = pc.coalesce(values, bound.take(encoded.indices))
        position = pc.index_in(operator, pa.array(list(_OPERATORS))).take(encoded.indices)
        stated = typed["operator_concept_id"]
        known = cells.only(stated.values, pc.not_equal(stated.values, 0))
        operators = pc.coalesce(known, pa.array(_OPERATORS.values()).take(position), stated.values)
        typed["operator_concept_id"] = replace(stated, values=operators)
    typed["value_as_number"] = Parsed(values, faults)
    typed["value_source_value"] = Parsed(text)


def _may_have_operators(text: pa.Array) -> bool:
    content = text.buffers()[2]
    if content is None or text.null_count == len(text):
        return False
    content = content.to_pybytes()
    return any(sign in content for sign in (b"<", b">", b"=", b"\xe2\x89"))


def _join_date_and_time(
    name: str, given: dict[str, pa.Array], typed: dict[str, Parsed], parse: Parse
) -> None:
    date, datetime = typed[name], typed[f"{name}time"]
    if date.values.null_count and datetime.values.null_count < len(datetime.values):
        days = parse(given[f"{name}time"], DATE) if _has_offsets(given[f"{name}time"]) else None
        dates = days.values if days else datetime.values.cast(DATE, safe=False)
        typed[name] = replace(date, values=pc.coalesce(date.values, dates))
    if name not in given:
        return
    times = datetime.values
    if times.null_count and _has_time_of_day(given[name]):
        times = pc.coalesce(times, _timed(parse(given[name], DATETIME).values))
    clock = given.get(name.removesuffix("date") + "time")
    if clock is not None and clock.null_count < len(clock):
        untimed = pc.is_null(_timed(times))
        clock = cells.only(cells.as_text(clock), untimed)
        clock = cells.only(clock, cells.matches(clock, _CLOCK))
        joined = pc.binary_join_element_wise(typed[name].values.cast(pa.string()), clock, " ")
        times = pc.coalesce(parse(joined, DATETIME).values, times)
    typed[f"{name}time"] = replace(datetime, values=times)


def _timed(times: pa.Array) -> pa.Array:
    """Null for midnight, which is how OMOP writes an unknown time of day."""
    return cells.only(times, pc.not_equal(times, pc.floor_temporal(times, unit="day")))


def _has_offsets(column: pa.Array) -> bool:
    if pa.types.is_timestamp(column.type):
        return column.type.tz not in (None, "UTC")
    return cells.is_text(column) and bool(
        pc.match_substring_regex(column, r":\d\d.*[+-]\d").true_count
    )


def _has_time_of_day(column: pa.Array) -> bool:
    if cells.is_text(column):
        return (pc.max(pc.binary_length(column)).as_py() or 0) > len("2020-01-31")
    return bool(pa.types.is_timestamp(column.type))
