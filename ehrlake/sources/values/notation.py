"""How one file writes numbers and dates: by the user's word, or else by the file's own evidence."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import pyarrow as pa

from ehrlake.lake.schema import DATE, DATETIME, INTEGER, NUMBER
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Parsed
from ehrlake.sources.values.numbers import decimal_evidence, parse_integers, parse_numbers
from ehrlake.sources.values.times import OTHER_ORDER, order_evidence, parse_times


class Conventions:
    """Parses a file's columns, from any thread. It looks for evidence only when a cell needs it.

    `kinds` has the declared type of each column of the header, or None.
    """

    def __init__(
        self, raw: RawTable, kinds: Sequence[pa.DataType | None], options: ReadOptions
    ) -> None:
        self._raw, self._kinds, self._options = raw, kinds, options
        self._lock = threading.Lock()
        self._settled: dict[str, str | None] = {}
        if options.date_order:
            self._settled["order"] = options.date_order
        if options.decimal or raw.source.form == "sheet":
            self._settled["mark"] = options.decimal or "point"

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
            times = parse_times(column, kind, self._date_order, self._options.earliest_year)
            if self._options.date_order:
                return times
            # With both orders in one file, nothing says which its doubtful dates have.
            faults = [
                replace(f, unsettled=f.unsettled or OTHER_ORDER in f.reason) for f in times.faults
            ]
            return replace(times, faults=faults)
        return Parsed(cells.as_text(column))

    def notes(self) -> list[str]:
        """What was taken from the file's evidence and is not the usual."""
        said = {"comma": "decimal commas", "dmy": "day before month", "mdy": "month before day"}
        said["likely comma"] = said["comma"]
        return [said[choice] for choice in self._settled.values() if choice in said]

    def _takes_points(self, lacks_commas: bool) -> bool:
        if lacks_commas and not self._options.decimal:
            return True
        return self._decimal_mark() in ("point", None)

    def _decimal_mark(self) -> str | None:
        with self._lock:
            if "mark" not in self._settled:
                # Semicolons are what spreadsheets use where the comma is the decimal mark.
                european = self._raw.delimiter == ";"
                votes = self._survey((NUMBER, INTEGER), decimal_evidence, None if european else 1)
                default = "either" if european else None
                mark = votes.most_common(1)[0][0] if votes else default
                # Elsewhere one stray 0,5 would turn every 1.020 into a thousand.
                self._settled["mark"] = "likely comma" if mark == "comma" and not european else mark
            return self._settled["mark"]

    def _date_order(self) -> str | None:
        with self._lock:
            if "order" not in self._settled:
                votes = self._survey((DATE, DATETIME), order_evidence, None)
                self._settled["order"] = votes.most_common(1)[0][0] if votes else None
            return self._settled["order"]

    def _survey(
        self,
        kinds: tuple[pa.DataType, ...],
        evidence: Callable[[pa.Array], dict[str, int]],
        most_blocks: int | None,
    ) -> Counter[str]:
        """The votes of the first block that has any."""
        votes: Counter[str] = Counter()
        for rows in islice(self._raw.parsed(), most_blocks):
            for column, kind in zip(rows.table.columns, self._kinds, strict=True):
                if (
                    kind is not None
                    and kind in kinds
                    and cells.is_text(text := cells.simplified(column))
                ):
                    if kind == INTEGER and cells.cast_or_none(text, INTEGER) is not None:
                        continue
                    votes += Counter(evidence(text))
            if votes:
                break
        return votes
