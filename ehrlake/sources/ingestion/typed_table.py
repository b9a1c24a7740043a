"""A source's rows in the columns and types that its table declares."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.lake.schema import TEXT
from ehrlake.sources.files.raw_table import BadRow, Block, RawTable, Rows
from ehrlake.sources.layouts.layout import SourceTable
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Fault, Parsed
from ehrlake.sources.values.date_pairs import complete_dates
from ehrlake.sources.values.lab_results import complete_results
from ehrlake.sources.values.notation import Notation
from ehrlake.sources.values.numbers import allowing_words

_MISSING = "the value is missing, and every row needs one"
_SKIPPED = "blank lines or repeated headers"
_WORDS = "results such as <0.5 or NEG in value_as_number"
_CONTRADICTIONS = "datetimes that are more than a day from their dates, and left out"
_EVENT_DATES = {
    "condition_occurrence": "condition_start_date",
    "drug_exposure": "drug_exposure_start_date",
    "measurement": "measurement_date",
    "procedure_occurrence": "procedure_date",
    "visit_occurrence": "visit_start_date",
}


@dataclass(frozen=True)
class TypedRows:
    """A block's good rows, with the declared columns first, and its bad ones in order.

    `oddities` counts what the user should hear of, by its description.
    """

    table: pa.Table
    bad: list[BadRow]
    oddities: Counter[str]


class TypedTable:
    """Gives the blocks of a raw table the types that `table` declares, from any thread.

    With `is_omop`, results and dates are also completed.
    Undeclared columns become text, unless `keep_types`.
    """

    def __init__(
        self,
        raw: RawTable,
        table: SourceTable,
        options: ReadOptions,
        *,
        is_omop: bool,
        keep_types: bool = False,
    ) -> None:
        self.raw, self.table = raw, table
        self._is_omop, self._keep_types = is_omop, keep_types
        self._names = table.column_names(raw)
        self._from_folders = table.folder_columns(raw)
        self._kinds = table.kinds
        self._notation = Notation(raw, [self._kinds.get(n) for n in self._names], options)
        raw.check_names(self._names)

    def notes(self) -> list[str]:
        """What is unusual in the source's columns and in how it writes values."""
        date = _EVENT_DATES.get(self.table.name) if self._is_omop else None
        if date and {date, f"{date}time"}.isdisjoint(self.table.declared_columns(self.raw)):
            return [f"no column {date}, so its rows have no time", *self._notation.notes()]
        return self._notation.notes()

    def rows(self, block: Block, *, all_bad: bool) -> TypedRows:
        """Parse and type a block. Unless `all_bad`, only the first bad rows are described."""
        rows = block.parse()
        count = len(rows.table)
        named = zip(self._names, rows.table.columns, strict=True)
        given = {name: self._simplified(name, column) for name, column in named}
        for name, value in self._from_folders.items():
            given[name] = pa.repeat(pa.scalar(value, TEXT), count)
        parse = partial(self._notation.parse, lacks_commas=block.lacks_commas)
        nothing = {kind: Parsed(pa.nulls(count, kind)) for kind in set(self._kinds.values())}
        typed = {
            name: parse(given[name], kind) if name in given else nothing[kind]
            for name, kind in self._kinds.items()
        }
        for name in given.keys() & self.table.worded:
            typed[name] = allowing_words(typed[name])
            typed[f"{name}_text"] = Parsed(cells.as_text(given[name]))
        oddities = Counter({_SKIPPED: rows.skipped})
        if self._is_omop:
            oddities[_WORDS] = complete_results(given, typed, parse)
            oddities[_CONTRADICTIONS] = complete_dates(given, typed, parse)
        columns = {name: column.values for name, column in typed.items()} | self._extras(given)
        table = pa.table(columns)
        bad = self._bad_rows(rows, given, typed, all_bad)
        if bad:
            keep = np.ones(count, bool)
            keep[list(bad)] = False
            table = table.filter(keep)
        in_order = sorted([*rows.malformed, *bad.values()], key=lambda row: row.line)
        return TypedRows(table, in_order, oddities)

    def _simplified(self, name: str, column: pa.ChunkedArray) -> pa.Array:
        column = cells.simplified(column)
        if not cells.is_text(column) or column.null_count == len(column):
            return column
        # Fixed-width exports pad their codes and units, which would then match nothing.
        if self._kinds.get(name) == TEXT and not name.endswith(("_name", "_text")):
            return cells.none_if_empty(cells.unpadded(column))
        return column if self.raw.delimiter else cells.none_if_empty(column)

    def _extras(self, given: dict[str, pa.Array]) -> dict[str, pa.Array]:
        return {
            name: given[name] if self._keep_types else cells.as_text(given[name])
            for name, written in zip(self._names, self.raw.header, strict=True)
            if name not in self._kinds
            # A delimiter at the end of every line makes a column with neither name nor values.
            and (written.strip() or given[name].null_count < len(given[name]))
        }

    def _bad_rows(
        self, rows: Rows, given: dict[str, pa.Array], typed: dict[str, Parsed], all_bad: bool
    ) -> dict[int, BadRow]:
        bad: dict[int, BadRow] = {}
        for name, column in typed.items():
            faults = [(fault, given.get(name)) for fault in column.faults]
            if name in self.table.filled and column.values.null_count:
                faults.append((Fault(pc.is_null(column.values), _MISSING), None))
            for fault, written in faults:
                positions = pc.indices_nonzero(fault.where)
                for row in (positions if all_bad else positions[:1]).to_pylist():
                    if row not in bad or fault.unsettled:
                        bad[row] = fault.bad_row(rows, row, name, written)
                    if fault.unsettled:
                        raise self.raw.error(bad[row], "")
        return bad
