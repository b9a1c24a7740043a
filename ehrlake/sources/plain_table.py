"""A plain table, which declares no types: each column is numbers if all of it is, else text."""

from collections import Counter
from collections.abc import Collection, Iterator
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

_PROGRAM_MARKS = pa.array(["NA", "NULL", "null", "NaN", "nan", "<NA>", "#N/A"])  # For a gap.
_CODE = r"0\d[\d.]*"  # Such as 0389: a number would lose the zero.
_DASH = r"\s*\p{Pd}+\s*"  # How a person marks a gap among numbers.
_NEARLY_A_NUMBER = rf"[^\pL\d]{{0,2}}{ANY_NUMBER} ?[^\pL\d]?"  # Such as <5, $12 or 12 %.


def read_table(
    source: Any,
    options: ReadOptions | None = None,
    *,
    text: Collection[str] = (),
    quiet: Collection[str] = (),
) -> pa.Table:
    """A CSV, TSV, Parquet or xlsx file, or a frame, as int64, float64 and text columns.

    A column is numeric if every value is a number and it is not named in `text`. One note
    lists those that a few words made text. Those in `quiet` are not pointed out.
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
        worded: list[BadRow] = []
        columns = [
            _typed(rows, name, column, notation, worded) if kind else _text(column)
            for name, column, kind in zip(names, given, kinds, strict=True)
        ]
    _note_categories(raw, [bad for bad in worded if bad.column not in quiet])
    if raw.delimiter:
        columns = list(_with_gaps(raw, given, columns, quiet))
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
    rows: Rows, name: str, column: pa.Array, notation: Notation, worded: list[BadRow]
) -> pa.Array:
    if cells.is_text(column):
        numbers = _as_numbers(rows, name, column, notation, worded)
    elif pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        numbers = _as_integers(column, notation)
    elif pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        numbers = notation.parse(column, NUMBER).values
    else:
        numbers = None
    return _text(column) if numbers is None else numbers


def _as_numbers(
    rows: Rows, name: str, column: pa.Array, notation: Notation, worded: list[BadRow]
) -> pa.Array | None:
    """A column of text as numbers, unless it holds words or codes. `worded` gets a stray one."""
    raw = notation.raw
    numbers = notation.parse(column, NUMBER)
    if numbers.faults and _count(numbers.values):
        dashes = cells.matches(column, _DASH)
        numbers = notation.parse(pc.if_else(dashes, None, column), NUMBER)
        if not numbers.faults:
            gaps = f"dashes are read as missing numbers ({dashes.true_count:,})"
            progress.note(f"{raw.source.label}, column {name}: {gaps}.")
    for fault in numbers.faults:
        # Once the user has named the mark, what has the other is a code, such as 250.01.
        is_code = notation.options.decimal and OTHER_MARK in fault.reason
        if is_code or fault.reason == NOT_A_NUMBER:
            if _is_nearly_numbers(column) or _is_nearly_numbers(pc.unique(column)):
                worded.append(_first(rows, name, column, fault))
            return None
    written = pc.unique(column.filter(numbers.values.is_valid()))
    if cells.matches(written, _CODE).true_count:
        return None
    if numbers.faults:
        raise raw.error(_first(rows, name, column, numbers.faults[0]), "")
    if len(written) and not cells.matches(written, r"\s*[+-]?\d+\s*").false_count:
        return _as_integers(cells.only(column, numbers.values.is_valid()), notation)
    return numbers.values


def _note_categories(raw: RawTable, worded: list[BadRow]) -> None:
    if worded:
        first, *others = worded
        also = f", like {', '.join(str(bad.column) for bad in others)}" if others else ""
        progress.note(str(raw.error(first, f"So the column is read as categories{also}.")))


def _as_integers(column: pa.Array, notation: Notation) -> pa.Array | None:
    """None if a value does not fit in 64 bits, as a long id may not."""
    whole = notation.parse(column, INTEGER)
    return None if whole.faults else whole.values


def _is_all_numbers(column: pa.Array) -> bool:
    return bool(0 < cells.matches(column, ANY_NUMBER).true_count == _count(column))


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
    worded = [given[n] for n in pc.indices_nonzero(first.is_valid()).to_pylist()]
    if sum(_is_all_numbers(cells.present(column[1:1000])) for column in worded) > 1:
        reason = "the row has words where the rows below have numbers"
        bad = BadRow(rows.locate(0)[0], None, reason, "")
        raise raw.error(bad, "If it holds units or descriptions, remove it.")


def _with_gaps(
    raw: RawTable, given: list[pa.Array], columns: list[pa.Array], quiet: Collection[str]
) -> Iterator[pa.Array]:
    """The columns, with null in the text ones wherever they hold the file's mark for a gap."""
    gaps = _gap_marks(given, columns)
    for name, column in zip(raw.header, columns, strict=True):
        if column.type == TEXT:
            column = pc.if_else(pc.is_in(column, gaps), None, column)
            for mark in [] if name.strip() in quiet else _program_marks(column):
                progress.note(
                    f"{raw.source.label}, column {name.strip()}: {mark!r} is read as a category, "
                    "as no other column has it. If it marks a gap, empty those cells."
                )
        yield column


def _gap_marks(given: list[pa.Array], columns: list[pa.Array]) -> pa.Array:
    """What a numeric column has for all its gaps, and what several columns have that no
    category is likely to be called. In one text column alone, `NA` may be North America.
    """
    columns_with = Counter(mark for written in given for mark in _program_marks(written))
    marks = {mark for mark, count in columns_with.items() if count > 1}
    for written, column in zip(given, columns, strict=True):
        if column.type != TEXT and not written.null_count and 0 < column.null_count < len(column):
            gaps = pc.utf8_trim_whitespace(pc.unique(written.filter(column.is_null())))
            # Not a dash, which among words may mean negative.
            marks.update(gaps.filter(cells.present(gaps).is_null()).to_pylist())
    return pa.array(marks, TEXT)


def _program_marks(column: pa.Array) -> list[str]:
    return list(pc.unique(column.filter(pc.is_in(column, _PROGRAM_MARKS))).to_pylist())


def _is_by_product(unnamed: pa.Array, position: int) -> bool:
    """Whether a column is empty, or is the row numbers that pandas and R write first."""
    if unnamed.null_count == len(unnamed):
        return True
    return position == 0 and unnamed.type == INTEGER and len(pc.unique(unnamed)) == len(unnamed)
