"""Numbers and ids: the exact value or a fault, never a rounded or guessed one."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.sources.values.cells import (
    Fault,
    Parsed,
    as_text,
    by_distinct,
    cast_or_none,
    checked,
    is_text,
    matches,
    only,
    present,
)


@dataclass(frozen=True)
class DecimalMark:
    """The mark with which a file is read. A cell that either mark can read, such as 1,234, is
    refused if it holds one of the `doubted` signs.
    """

    name: str
    doubted: str = ""


POINT, COMMA = DecimalMark("point"), DecimalMark("comma")
# Finding the mark may take a pass over the file, so it is asked for only when a cell needs it.
FindMark = Callable[[], DecimalMark]

_SPACE = "[ '\u2019\u00a0\u202f\u2009]"
_EXPONENT = r"(?:[eE][+-]?\d{1,4})?"


def _pattern(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{_SPACE}\d{{3}})+)"
    lakhs = rf"[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return (
        rf"[+\-\x{{2212}}]?(?:(?:\d+(?:{decimal}\d*)?|{decimal}\d+){_EXPONENT}"
        rf"|(?:{grouped}|{lakhs})(?:{decimal}\d*)?)"
    )


_WITH_POINT = _pattern(r"\.", ",")
_WITH_COMMA = _pattern(",", r"\.")
ANY_NUMBER = f"(?:{_WITH_POINT}|{_WITH_COMMA})"
NOT_A_NUMBER = "is not a number"
OTHER_MARK = "does not fit the decimal"
LOST_DIGITS = "has lost digits, as ids do in a spreadsheet or a column of floats"


def decimal_evidence(text: pa.Array) -> dict[str, int]:
    """For each decimal mark, how many distinct cells are numbers with that mark alone."""
    cells = pc.utf8_ltrim(present(pc.unique(text)), "<>=\u2264\u2265 ")
    point, comma = matches(cells, _WITH_POINT), matches(cells, _WITH_COMMA)
    return {
        "point": pc.and_not(point, comma).true_count,
        "comma": pc.and_not(comma, point).true_count,
    }


def parse_numbers(column: pa.Array, mark: FindMark, *, plain: bool = True) -> Parsed:
    """Doubles. `plain` says that a cell such as 1.234 may be taken as it stands."""
    if column.type == pa.float64():
        return Parsed(column)
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return Parsed(column.cast(pa.float64(), safe=False))
    if not is_text(column):  # By way of text, a float32 9.1 stays 9.1.
        column, mark, plain = as_text(column), lambda: POINT, True

    def quickly(text: pa.Array) -> Parsed | None:
        values = cast_or_none(text, pa.float64()) if plain else None
        return None if values is None or pc.is_finite(values).false_count else Parsed(values)

    return quickly(column) or by_distinct(
        column, lambda cells: quickly(cells) or _numbers(cells, mark)
    )


def unmistakable(cells: pa.Array) -> pa.Array:
    """The numbers that only one decimal mark can read, such as 0,5 and 1.25, whichever it is."""
    point = _numbers(cells, lambda: POINT).values
    comma = _numbers(cells, lambda: COMMA).values
    return only(pc.coalesce(point, comma), pc.xor(point.is_valid(), comma.is_valid()))


def parse_integers(column: pa.Array, mark: FindMark) -> Parsed:
    """64-bit integers. 444239.0 is one; 1.23E+18 and 1.5 are not."""
    if pa.types.is_floating(column.type):
        return _from_floats(column)
    if pa.types.is_signed_integer(column.type) or pa.types.is_boolean(column.type):
        return Parsed(column.cast(pa.int64()))
    if not is_text(column):
        column, mark = as_text(column), lambda: POINT
    if not _has_letters(column) and (values := cast_or_none(column, pa.int64())) is not None:
        return Parsed(values)
    return by_distinct(column, lambda cells: _integers(cells, mark))


def words(numbers: Parsed) -> pa.Array | None:
    """Which cells were no number at all, if there were any."""
    return next((fault.where for fault in numbers.faults if fault.reason == NOT_A_NUMBER), None)


def allowing_words(numbers: Parsed) -> Parsed:
    """The numbers, with words taken for gaps and not for faults."""
    return Parsed(numbers.values, [f for f in numbers.faults if f.reason != NOT_A_NUMBER])


def _has_letters(text: pa.Array) -> bool:
    # Arrow would read 0x10 as 16.
    content = text.buffers()[2]
    return bool(content and content.size and np.frombuffer(content, np.uint8).max() > ord("9"))


def _canonical(cells: pa.Array, mark: FindMark) -> Parsed:
    """The numbers among `cells`, as text with a decimal point and no grouping."""
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return Parsed(cells)
    point, comma = matches(cells, _WITH_POINT), matches(cells, _WITH_COMMA)
    marked = pc.and_(pc.or_(point, comma), pc.match_substring_regex(cells, "[.,]"))
    chosen = mark() if marked.true_count else POINT
    doubted = pc.match_substring_regex(cells, f"[{chosen.doubted}]") if chosen.doubted else False
    doubtful = pc.and_(pc.and_(point, comma), doubted)
    fits, other, grouping = (comma, point, r"\.") if chosen.name == "comma" else (point, comma, ",")
    text = pc.replace_substring_regex(only(cells, fits), rf"{grouping}|{_SPACE}|^\+", "")
    text = pc.replace_substring(pc.replace_substring(text, ",", "."), "\u2212", "-")
    ledger = matches(cells, r"\(\d+[.,]\d+\)|\d+[.,]\d+-")
    return checked(
        text,
        Fault(
            doubtful,
            "may have a decimal mark or a thousands mark. Say which the file uses for decimals: "
            "--decimal point or --decimal comma",
            unsettled=True,
        ),
        Fault(
            pc.and_not(other, fits),
            f"{OTHER_MARK} {chosen.name} with which the file is read (--decimal sets it)",
        ),
        Fault(ledger, "is a negative number as accountants write it: put a minus sign before it"),
        Fault(pc.and_not(pc.is_valid(cells), pc.or_(pc.or_(point, comma), ledger)), NOT_A_NUMBER),
    )


def _numbers(cells: pa.Array, mark: FindMark) -> Parsed:
    text = _canonical(cells, mark)
    values = text.values.cast(pa.float64())
    return checked(values, *text.faults, Fault(pc.is_inf(values), "is too large"))


def _integers(cells: pa.Array, mark: FindMark) -> Parsed:
    if pc.ends_with(cells, ".0").false_count == 0:  # As pandas writes a column that has a gap.
        cells = pc.if_else(matches(cells, r"\d+\.0"), pc.utf8_slice_codeunits(cells, 0, -2), cells)
    text = _canonical(cells, mark)
    digits = pc.replace_substring_regex(text.values, r"^(-?\d+)\.0*$", r"\1")
    usual = matches(digits, r"-?\d{1,18}")
    values = only(digits, usual).cast(pa.int64())
    unusual = pc.and_not(pc.is_valid(digits), usual)
    if not unusual.true_count:
        return Parsed(values, text.faults)
    exact = [_exact(cell) for cell in digits.filter(unusual).to_pylist()]
    numbers = pa.array([cell if isinstance(cell, int) else None for cell in exact], pa.int64())
    reasons = pa.array([cell if isinstance(cell, str) else None for cell in exact], pa.string())
    reasons = pc.replace_with_mask(pa.nulls(len(cells), pa.string()), unusual, reasons)
    faults = (Fault(pc.equal(reasons, why), why) for why in pc.unique(reasons.drop_null()).tolist())
    return checked(pc.replace_with_mask(values, unusual, numbers), *text.faults, *faults)


def _exact(text: str) -> int | str:
    """The integer that `text` is, or the reason why it is none."""
    number = Decimal(text)
    _, digits, exponent = number.as_tuple()
    # R writes round numbers, and only those, as 1e+05 or 1.2e+07.
    from_r = "e" in text and len(digits) <= 2 and number.adjusted() <= 9
    if int(exponent) > 0 and not from_r:
        return LOST_DIGITS
    if number != number.to_integral_value():
        return "is not a whole number"
    return int(number) if -(2**63) <= number < 2**63 else "does not fit in 64 bits"


def _from_floats(column: pa.Array) -> Parsed:
    exact_below = 2.0 ** (np.finfo(f"float{column.type.bit_width}").nmant + 1)
    column = column.cast(pa.float64())
    whole = checked(
        column,
        Fault(pc.greater_equal(pc.abs(column), exact_below), LOST_DIGITS),
        Fault(pc.not_equal(pc.floor(column), column), "is not a whole number"),
    )
    return Parsed(whole.values.cast(pa.int64()), whole.faults)
