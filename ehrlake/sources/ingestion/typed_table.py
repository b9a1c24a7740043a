"""A source's rows in the columns and types that its table declares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.errors import EhrlakeError
from ehrlake.lake.schema import TEXT
from ehrlake.sources.files.raw_table import (
    BadRow,
    Block,
    RawTable,
    Rows,
    plain_name,
    shown,
    squeezed,
)
from ehrlake.sources.layouts.layout import SourceTable
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.values import cells
from ehrlake.sources.values.cells import Fault, Parsed
from ehrlake.sources.values.completion import complete
from ehrlake.sources.values.notation import Conventions
from ehrlake.sources.values.numbers import NOT_A_NUMBER

_EVENT_DATES = {
    "condition_occurrence": "condition_start_date",
    "drug_exposure": "drug_exposure_start_date",
    "measurement": "measurement_date",
    "procedure_occurrence": "procedure_date",
    "visit_occurrence": "visit_start_date",
}


@dataclass(frozen=True)
class Conformed:
    """A block's good rows, with the declared columns first, and its bad ones in order.

    `words` counts the results in `value_as_number` that are no number.
    """

    table: pa.Table
    bad: list[BadRow]
    skipped: int
    words: int


def column_names(header: Sequence[str], table: SourceTable) -> list[str]:
    """What the lake calls each column of a header."""
    return _column_names(tuple(header), table)


@lru_cache(maxsize=256)  # Thousands of shards have one header.
def _column_names(header: tuple[str, ...], table: SourceTable) -> list[str]:
    spellings = table.spellings
    return [
        spellings.get(squeezed(name)) or plain_name(name) or f"column_{position}"
        for position, name in enumerate(header, 1)
    ]


def folder_columns(raw: RawTable, table: SourceTable) -> dict[str, str]:
    """Declared columns that a file leaves to its folders' names, as in `person_id=7/`."""
    pairs = (name.partition("=") for name in raw.source.names[1:] if "=" in name)
    values = {table.spellings.get(squeezed(key)): unquote(value) for key, _, value in pairs}
    own = column_names(raw.header, table) if values else []
    return {name: value for name, value in values.items() if name and name not in own}


class Conformer:
    """Conforms the blocks of one source, from any thread.

    With `is_omop`, rows are also completed. Undeclared columns become text, unless `keep_types`.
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
        self._names = column_names(raw.header, table)
        self._from_folders = folder_columns(raw, table)
        self._kinds = table.kinds
        self._conventions = Conventions(raw, [self._kinds.get(n) for n in self._names], options)
        refuse_repeats(raw, self._names)

    def notes(self) -> list[str]:
        """What is unusual in the source's columns and in how it writes values."""
        date = _EVENT_DATES.get(self.table.name) if self._is_omop else None
        undated = date and {date, f"{date}time"}.isdisjoint((*self._names, *self._from_folders))
        lacking = [f"no column {date}, so its rows have no time"] if undated else []
        return [*lacking, *self._conventions.notes()]

    def conform(self, block: Block, *, all_bad: bool) -> Conformed:
        """Parse and type a block. Unless `all_bad`, only the first bad rows are described."""
        rows = block.parse()
        count = len(rows.table)
        named = zip(self._names, rows.table.columns, strict=True)
        given = {name: self._simplified(name, column) for name, column in named}
        for name, value in self._from_folders.items():
            given[name] = pa.repeat(None if value == _HIVE_NULL else value, count).cast(TEXT)
        parse = partial(self._conventions.parse, lacks_commas=block.lacks_commas)
        nothing = {kind: Parsed(pa.nulls(count, kind)) for kind in set(self._kinds.values())}
        typed = {
            name: parse(given[name], kind) if name in given else nothing[kind]
            for name, kind in self._kinds.items()
        }
        for name in given.keys() & self.table.worded:
            faults = [fault for fault in typed[name].faults if fault.reason != NOT_A_NUMBER]
            typed[name] = Parsed(typed[name].values, faults)
            typed[f"{name}_text"] = Parsed(cells.as_text(given[name]))
        words = complete(given, typed, parse) if self._is_omop else 0
        columns = {name: column.values for name, column in typed.items()} | self._extras(given)
        table = pa.table(columns)
        bad = self._bad_rows(rows, given, typed, all_bad)
        if bad:
            keep = np.ones(count, bool)
            keep[list(bad)] = False
            table = table.filter(keep)
        in_order = sorted([*rows.malformed, *bad.values()], key=lambda row: row.line)
        return Conformed(table, in_order, rows.skipped, words)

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
            faults = list(column.faults)
            if name in self.table.filled and column.values.null_count:
                faults.append(Fault(pc.is_null(column.values), _EMPTY))
            for fault in faults:
                positions = pc.indices_nonzero(fault.where)
                for row in (positions if all_bad else positions[:1]).to_pylist():
                    if row not in bad or fault.unsettled:
                        bad[row] = describe(rows, row, name, given.get(name), fault)
                    if fault.unsettled:
                        raise self.raw.error(bad[row], "")
        return bad


_EMPTY = "the value is missing, and every row needs one"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def describe(rows: Rows, row: int, name: str, column: pa.Array, fault: Fault) -> BadRow:
    """The bad row for a fault in one cell."""
    line, record = rows.locate(row)
    if fault.reason == _EMPTY:
        return BadRow(line, name, _EMPTY, record)
    cell = cells.as_text(column.slice(row, 1))[0].as_py()
    return BadRow(line, name, f"{shown(cell)} {fault.reason}", record)


def refuse_repeats(raw: RawTable, names: Sequence[str]) -> None:
    """Raise if two columns have one name, as either might be the one that is meant."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise EhrlakeError(
            f"{raw.source.label} has more than one column called {shown(repeated[0])}. "
            "Rename or remove one."
        )
