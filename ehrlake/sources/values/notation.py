"""How one file writes numbers and dates: by the user's word, or else by the file's own evidence."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.lake.schema import DATE, DATETIME, INTEGER, NUMBER
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Parsed
from ehrlake.sources.values.numbers import (
    POINT,
    DecimalMark,
    decimal_evidence,
    parse_integers,
    parse_numbers,
)
from ehrlake.sources.values.times import OTHER_ORDER, order_evidence, parse_times

_ORDERS = {"dmy": "day before month", "mdy": "month before day"}
_PRESUMED_POINT = DecimalMark("point", doubted=",")


class Notation:
    """Parses a file's columns, from any thread. It looks for evidence only when a cell needs it.

    `kinds` has the declared type of each column of the header, or None.
    """

    def __init__(
        self, raw: RawTable, kinds: Sequence[pa.DataType | None], options: ReadOptions
    ) -> None:
        self.raw, self._kinds, self.options = raw, kinds, options
        self._lock = threading.Lock()
        self._mark = DecimalMark(options.decimal) if options.decimal else None
        self._order, self._order_is_sought = options.date_order, bool(options.date_order)

    def parse(self, column: pa.Array, kind: pa.DataType, *, lacks_commas: bool = False) -> Parsed:
        """A column as `kind`. `lacks_commas` spares a small file the search for a decimal mark."""
        if column.type == kind and kind not in (DATE, DATETIME):
            return Parsed(column)
        if column.null_count == len(column):
            return Parsed(pa.nulls(len(column), kind))
        if kind == INTEGER:
            return parse_integers(column, self._decimal_mark)
        if kind == NUMBER:
            plain = not cells.is_text(column) or self._takes_points(lacks_commas)
            return parse_numbers(column, self._decimal_mark, plain=plain)
        if kind in (DATE, DATETIME):
            return self._times(column, kind)
        return Parsed(cells.as_text(column))

    def notes(self) -> list[str]:
        """What is unusual in how the file was read."""
        notes = ["decimal commas"] if self._mark and self._mark.name == "comma" else []
        return [*notes, _ORDERS[self._order]] if self._order else notes

    def _times(self, column: pa.Array, kind: pa.DataType) -> Parsed:
        times = parse_times(column, kind, self._date_order, self.options.earliest_year)
        if self.options.date_order:
            return times
        # With both orders in one file, nothing says which its doubtful dates have.
        faults = [
            replace(fault, unsettled=True) if OTHER_ORDER in fault.reason else fault
            for fault in times.faults
        ]
        return Parsed(times.values, faults)

    def _takes_points(self, lacks_commas: bool) -> bool:
        if lacks_commas and not self.options.decimal:
            return True
        mark = self._decimal_mark()
        return mark.name == "point" and "." not in mark.doubted

    def _decimal_mark(self) -> DecimalMark:
        with self._lock:
            self._mark = self._mark or self._shown_mark()
            return self._mark

    def _shown_mark(self) -> DecimalMark:
        if self.raw.delimiter == ";":  # As spreadsheets use where the comma is the decimal mark.
            name = self._survey((NUMBER, INTEGER), decimal_evidence)
            return DecimalMark(name) if name else DecimalMark("point", doubted=".,")
        if self.raw.source.form == "sheet":
            name = self._survey((NUMBER, INTEGER), _typed_evidence)
            return POINT if name == "point" else _PRESUMED_POINT
        name = self._survey((NUMBER, INTEGER), decimal_evidence, most_blocks=1)
        if name == "comma":  # One stray 0,5 must not turn every 1.020 into a thousand.
            return DecimalMark(name, doubted=".")
        return DecimalMark(name) if name else _PRESUMED_POINT

    def _date_order(self) -> str | None:
        with self._lock:
            if not self._order_is_sought:
                self._order = self._survey((DATE, DATETIME), order_evidence)
                self._order_is_sought = True
            return self._order

    def _survey(
        self,
        kinds: tuple[pa.DataType, ...],
        evidence: Callable[[pa.Array], dict[str, int]],
        most_blocks: int | None = None,
    ) -> str | None:
        """What most cells of these kinds show, in the first block where any shows anything."""
        positions = [n for n, kind in enumerate(self._kinds) if kind is not None and kind in kinds]
        for rows in islice(self.raw.parsed(), most_blocks):
            votes: Counter[str] = Counter()
            for position in positions:
                column = cells.simplified(rows.table.column(position))
                if cells.is_text(column) and cells.cast_or_none(column, INTEGER) is None:
                    votes += Counter(evidence(column))
            if votes:
                return votes.most_common(1)[0][0]
        return None


def _typed_evidence(text: pa.Array) -> dict[str, int]:
    """A sheet's numeric cells come with points in any locale, so only those with commas tell."""
    return decimal_evidence(text.filter(pc.match_substring(text, ",")))
