"""Columns of cells: their faults, their marks for a gap, and what the parsers share."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.sources.files.raw_table import BadRow, Rows, shown

# How databases, R, SAS, pandas and spreadsheets write that a number or a time is not there.
MISSING_MARKS = pa.array([
    "", "na", "n/a", "null", "\\n", "nan", "-nan", "nat", "none", "<na>", "#n/a", ".", "?",
    "(null)", "[null]", "inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#num!",
    "#value!", "#null!", "0000-00-00", "0000-00-00 00:00:00",
    "292278994-08-17t07:12:55z",  # Java's last instant, which Synthea writes for no end.
])  # fmt: skip
_EMPTY = pa.scalar("")
_PROBED = 64
# East Asian keyboards type full-width digits and signs. NFKC would also turn 10² into 102.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1F)}


@dataclass(frozen=True)
class Fault:
    """The cells that could not be read for one reason, which follows the cell in a sentence.

    An `unsettled` fault is the whole file's and not the row's: an option puts it right.
    """

    where: pa.Array
    reason: str
    unsettled: bool = False

    def bad_row(self, rows: Rows, row: int, name: str, written: pa.Array | None) -> BadRow:
        """The fault in one row of the column `name`, quoting its cell of `written`, if given."""
        line, record = rows.locate(row)
        if written is None:
            return BadRow(line, name, self.reason, record)
        cell = as_text(written.slice(row, 1))[0].as_py()
        return BadRow(line, name, f"{shown(cell)} {self.reason}", record)


@dataclass(frozen=True)
class Parsed:
    """Typed values, null wherever there is a fault. A cell's first fault is the one to tell."""

    values: pa.Array
    faults: list[Fault] = field(default_factory=list)


Parse = Callable[[pa.Array, pa.DataType], Parsed]


def checked(values: pa.Array, *faults: Fault) -> Parsed:
    """`values`, null at each fault, with those of `faults` that occur."""
    found = []
    for fault in faults:
        if fault.where.true_count:
            where = fault.where.fill_null(False)
            found.append(Fault(where, fault.reason, fault.unsettled))
            values = pc.if_else(where, None, values)
    return Parsed(values, found)


def cast_or_none(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """Arrow's own strict and quick reading, if it takes every cell."""
    try:
        if len(text) > 16 * _PROBED:  # Arrow is slow to fail on many cells.
            text.slice(0, _PROBED).cast(kind)
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def by_distinct(text: pa.Array, parse: Callable[[pa.Array], Parsed]) -> Parsed:
    """Parse each distinct cell once, trimmed, and null if it is a mark for a missing value."""
    encoded = pc.dictionary_encode(text)
    distinct = parse(present(encoded.dictionary))
    faults = [
        Fault(fault.where.take(encoded.indices).fill_null(False), fault.reason, fault.unsettled)
        for fault in distinct.faults
    ]
    return Parsed(distinct.values.take(encoded.indices), faults)


def present(text: pa.Array) -> pa.Array:
    """The cells trimmed, and null where they only mark a missing value."""
    text = pc.utf8_trim_whitespace(text)
    if pc.string_is_ascii(text).false_count:
        text = pa.array([cell and cell.translate(_NARROW) for cell in text.to_pylist()], text.type)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), MISSING_MARKS), None, text)


def matches(text: pa.Array, pattern: str) -> pa.Array:
    """Which cells are `pattern` from end to end. A null is not."""
    return pc.match_substring_regex(text, rf"\A(?:{pattern})\z").fill_null(False)


def only(values: pa.Array, where: pa.Array) -> pa.Array:
    """`values`, null elsewhere."""
    return pc.if_else(where, values, None)


def unpadded(text: pa.Array) -> pa.Array:
    """The cells without the spaces or NULs that pad them."""
    content = text.buffers()[2]
    if content is None or not content.size or np.frombuffer(content, np.uint8).min() > ord(" "):
        return text
    return pc.ascii_trim(text, " \t\0")


def none_if_empty(text: pa.Array) -> pa.Array:
    """The cells, with null for an empty one, as in a file."""
    empty = pc.equal(text, _EMPTY)
    return pc.if_else(empty, None, text) if empty.true_count else text


def is_text(column: pa.Array) -> bool:
    """Whether a column that `simplified` gave holds text."""
    return bool(column.type == pa.string())


def simplified(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, without dictionary, extension or variant types. No NaN is left."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        column = simplified(column.dictionary).take(column.indices)
    if isinstance(column, pa.ExtensionArray):
        return as_text(column)
    if column.type in (pa.large_string(), pa.string_view(), pa.null()):
        column = column.cast(pa.string())
    if pa.types.is_floating(column.type):
        finite = pc.is_finite(column.cast(pa.float64()))
        return only(column, finite) if finite.false_count else column
    return column


def as_text(column: pa.Array) -> pa.Array:
    """Any column as text."""
    if column.type == pa.float64():  # Arrow would write a code such as 10509002000.0 as 1.05e+10.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        digits = only(column, whole).cast(pa.int64()).cast(pa.string())
        return pc.coalesce(digits, column.cast(pa.string()))
    if not isinstance(column, pa.ExtensionArray):
        try:
            return column.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    return pa.array(map(_written, column.to_pylist()), pa.string())


def _written(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
