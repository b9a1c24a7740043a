"""A plain table, which declares no types: each column is numbers if all of it is, else text."""

from collections.abc import Collection
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.lake.schema import INTEGER, NUMBER, TEXT
from ehrlake.sources.files.frames import frame_source
from ehrlake.sources.files.opening import open_source
from ehrlake.sources.files.raw_table import BadRow, RawTable, Rows
from ehrlake.sources.files.source import FORMS_READ, Source, find_sources
from ehrlake.sources.files.workbook import sheets
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.values import cells
from ehrlake.sources.values.notation import Notation
from ehrlake.sources.values.numbers import ANY_NUMBER, NOT_A_NUMBER, OTHER_MARK

_CODE = r"0\d[\d.]*"  # Such as 0389: a number would lose the zero.
_DASH = r"\s*\p{Pd}+\s*"  # How a person marks a gap among numbers.
_NEARLY_A_NUMBER = rf"[^\pL\d]{{0,2}}{ANY_NUMBER} ?[^\pL\d]?"  # Such as <5, $12 or 12 %.


def read_table(
    source: Any, options: ReadOptions | None = None, *, text: Collection[str] = ()
) -> pa.Table:
    """A CSV, TSV, Parquet or xlsx file, or a frame, as int64, float64 and text columns.

    A column is numeric if every value is a number and it is not named in `text`.
    """
    options = options or ReadOptions()
    with ExitStack() as archives:
        if isinstance(source, str | PathLike):
            raw = _only_table(Path(source).expanduser(), options, archives)
        else:
            raw = open_source(frame_source("given", source), options)
        rows = _all_rows(raw)
        names = [name.strip() for name in raw.header]
        given = [cells.simplified(column) for column in rows.table.columns]
        kinds = [None if name in text else NUMBER for name in names]
        notation = Notation(raw, kinds, options)
        _refuse_second_header(raw, rows, given)
        columns = [
            _typed(raw, rows, name, column, notation, options) if kind else _text(column)
            for name, column, kind in zip(names, given, kinds, strict=True)
        ]
    if raw.delimiter:
        columns = _without_missing_marks(given, columns)
    kept = [
        (name or f"column_{position + 1}", column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True))
        if name not in ("", "Unnamed: 0") or not _is_by_product(column, position)
    ]
    raw.check_names([name for name, _ in kept])
    return pa.table(dict(kept))


def _only_table(path: Path, options: ReadOptions, archives: ExitStack) -> RawTable:
    if path.is_dir():
        raise EhrlakeError(f"{path} is a folder. Name the file that holds the table.")
    sources: list[Source] = [file for file in find_sources([path], archives) if file.form]
    if len(sources) != 1:
        found = f"holds {len(sources)} files" if sources else "is not in a form that ehrlake reads"
        raise EhrlakeError(f"{path} {found}. Give one table as {FORMS_READ}.")
    if sources[0].form == "workbook":
        sources = sheets(sources[0], options)
    tables = [raw for source in sources if (raw := open_source(source, options)).header]
    tables = [raw for raw in tables if len(raw.header) > 1] or tables  # A sheet of notes has one.
    if not tables:
        raise EhrlakeError(f"{path} is empty.")
    if len(tables) > 1:
        listed = ", ".join(repr(raw.source.names[0]) for raw in tables)
        raise EhrlakeError(f"{path} has tables in the sheets {listed}. Name one with --sheet.")
    return tables[0]


def _all_rows(raw: RawTable) -> Rows:
    blocks, stated = [], None
    for block in raw.blocks(None):
        blocks.append(rows := block.parse())
        if rows.malformed:
            raise raw.error(min(rows.malformed, key=lambda row: row.line), "Mend the row.")
        stated = block.footer_rows
    count = sum(len(rows.table) for rows in blocks)
    raw.check_footer(stated or 0, count)
    if raw.title_lines:
        progress.note(f"{raw.source.label}: the header is taken from line {raw.title_lines + 1}.")
    if stated is not None:
        progress.note(f"{raw.source.label}: the footer under its {count:,} rows is left out.")
    if not count:
        raise EhrlakeError(f"{raw.source.label} has a header and no rows.")

    def locate(row: int) -> tuple[int, str]:
        for rows in blocks:
            if row < len(rows.table):
                break
            row -= len(rows.table)
        return rows.locate(row)

    return Rows(pa.concat_tables(rows.table for rows in blocks), locate)


def _typed(
    raw: RawTable,
    rows: Rows,
    name: str,
    column: pa.Array,
    notation: Notation,
    options: ReadOptions,
) -> pa.Array:
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        whole = notation.parse(column, INTEGER)
        return _text(column) if whole.faults else whole.values
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return notation.parse(column, NUMBER).values
    if not cells.is_text(column):
        return _text(column)
    numbers = notation.parse(column, NUMBER)
    if numbers.faults and _count(numbers.values):
        dashes = cells.matches(column, _DASH)
        numbers = notation.parse(pc.if_else(dashes, None, column), NUMBER)
        if not numbers.faults:
            gaps = f"dashes are read as missing numbers ({dashes.true_count:,})"
            progress.note(f"{raw.source.label}, column {name}: {gaps}.")
    for fault in numbers.faults:
        # Once the user has named the mark, what has the other is a code, such as 250.01.
        if fault.reason == NOT_A_NUMBER or (options.decimal and OTHER_MARK in fault.reason):
            if _is_nearly_numbers(column) or _is_nearly_numbers(pc.unique(column)):
                bad = _first(rows, name, column, fault)
                progress.note(str(raw.error(bad, "So the column is read as categories.")))
            return _text(column)
    written = pc.unique(column.filter(numbers.values.is_valid()))
    if cells.matches(written, _CODE).true_count:
        return _text(column)
    for fault in numbers.faults:
        raise raw.error(_first(rows, name, column, fault), "")
    if len(written) and cells.matches(written, r"\s*[+-]?\d+\s*").false_count == 0:
        whole = notation.parse(cells.only(column, numbers.values.is_valid()), INTEGER)
        return _text(column) if whole.faults else whole.values
    return numbers.values


def _is_nearly_numbers(column: pa.Array) -> bool:
    return bool(cells.matches(column, _NEARLY_A_NUMBER).true_count > 0.9 * _count(column))


def _first(rows: Rows, name: str, column: pa.Array, fault: cells.Fault) -> BadRow:
    return fault.bad_row(rows, pc.index(fault.where, True).as_py(), name, column)


def _count(column: pa.Array) -> int:
    return int(len(column) - column.null_count)


def _text(column: pa.Array) -> pa.Array:
    """Categories, each spelt one way whatever its padding, kind of space and form of accent."""
    encoded = pc.dictionary_encode(cells.as_text(column))
    tidy = pc.utf8_normalize(encoded.dictionary, "NFC")
    tidy = pc.replace_substring_regex(tidy, r"[\p{Zs}\x00]", " ")
    return cells.none_if_empty(pc.utf8_trim_whitespace(tidy)).take(encoded.indices)


def _refuse_second_header(raw: RawTable, rows: Rows, given: list[pa.Array]) -> None:
    """A row of units or descriptions under the header would turn every column into text."""
    if not raw.delimiter or len(rows.table) < 3:
        return
    first = cells.present(pa.concat_arrays([column[:1] for column in given]))
    if cells.matches(first, ANY_NUMBER).true_count:
        return
    belows = (
        cells.present(given[n][1:1000]) for n in pc.indices_nonzero(first.is_valid()).tolist()
    )
    if (
        sum(0 < cells.matches(below, ANY_NUMBER).true_count == _count(below) for below in belows)
        > 1
    ):
        reason = "the row has words where the rows below have numbers"
        bad = BadRow(rows.locate(0)[0], None, reason, "")
        raise raw.error(bad, "If it holds units or descriptions, remove it.")


def _without_missing_marks(given: list[pa.Array], columns: list[pa.Array]) -> list[pa.Array]:
    """Where the numeric columns write a missing value as `NA`, say, the text columns do too."""
    known = cells.MISSING_MARKS.to_pylist()
    marks = {
        mark.strip()
        for written, column in zip(given, columns, strict=True)
        if column.type != TEXT and written.null_count == 0 and 0 < column.null_count < len(column)
        for mark in pc.unique(written.filter(column.is_null())).to_pylist()
        if mark.strip().lower() in known  # Not a dash, which among words may mean negative.
    }
    if not marks:
        return columns
    return [
        pc.if_else(pc.is_in(column, pa.array(marks)), None, column)
        if column.type == TEXT and not column.null_count
        else column
        for column in columns
    ]


def _is_by_product(unnamed: pa.Array, position: int) -> bool:
    """Whether a column is empty, or is the row numbers that pandas and R write first."""
    if unnamed.null_count == len(unnamed):
        return True
    return position == 0 and unnamed.type == INTEGER and len(pc.unique(unnamed)) == len(unnamed)
