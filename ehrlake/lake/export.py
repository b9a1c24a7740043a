"""Rows as CSV, JSON, Parquet or HTML."""

import json
import math
from collections.abc import Iterable
from datetime import date, time
from decimal import Decimal
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ehrlake.errors import EhrlakeError, unknown

# A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_rows(reader: pa.RecordBatchReader, format: str, file: BinaryIO) -> None:
    """Write every row to an open binary file, as `csv`, `json` or `parquet`."""
    writers = {"csv": _write_csv, "json": _write_json, "parquet": _write_parquet}
    if format not in writers:
        raise unknown("format", format, writers)
    writers[format](reader, file)


def write_csv(table: pa.Table, path: Path) -> None:
    """Write a table as CSV. Text that a spreadsheet would run gets an apostrophe before it."""
    with path.open("wb") as file:
        _write_csv(table.to_reader(), file)


def as_html(table: pa.Table, lines: Iterable[str] = ()) -> str:
    """A small table of names and counts, with lines of text under it, for a notebook."""

    def row(cells: Iterable[object], tag: str) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else str(cell or "") for cell in cells)
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    body = "".join(row(cells.values(), "td") for cells in table.to_pylist())
    paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f"<table>{row(table.column_names, 'th')}{body}</table>{paragraphs}"


def _write_csv(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    _write_lines([pa.array([name]) for name in reader.schema.names], file)
    for batch in reader:
        _write_lines(batch.columns, file)


def _write_lines(columns: list[pa.Array], file: BinaryIO) -> None:
    # Arrow's own writer quotes all text or none, and knows no nested value.
    if not columns or not len(columns[0]):
        return
    cells = [_cells(column) for column in columns]
    lines = pc.binary_join_element_wise(*cells, ",", null_handling="replace")
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)  # Readers skip an empty line.
    file.write(("\n".join(lines.to_pylist()) + "\n").encode())


def _cells(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_timestamp(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+(Z|[+-]\d+)?$", r"\1")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.string())
    if pa.types.is_nested(kind) or pa.types.is_interval(kind) or pa.types.is_binary(kind):
        values = column.to_pylist()
        column = pa.array([None if v is None else json.dumps(_plain(v)) for v in values], "string")
    text = column.cast(pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, r'[",;\t\r\n]'), quoted, text)


def _write_json(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    names = _distinct(reader.schema.names)
    before = "[\n"
    for batch in reader:
        if len(batch):
            rows = batch.rename_columns(names).to_pylist()
            objects = (json.dumps(_plain(row), ensure_ascii=False) for row in rows)
            file.write((before + ",\n".join(objects)).encode())
            before = ",\n"
    file.write(b"[]\n" if before == "[\n" else b"\n]\n")


def _plain(value: Any) -> Any:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case pa.MonthDayNano():
            return {"months": value[0], "days": value[1], "seconds": value[2] / 1e9}
        case list() | tuple():
            return [_plain(item) for item in value]
    return str(value)


def _write_parquet(reader: pa.RecordBatchReader, file: BinaryIO) -> None:
    names = _distinct(reader.schema.names)
    schema = pa.schema(zip(names, reader.schema.types, strict=True))
    try:
        writer = pq.ParquetWriter(file, schema)
    except pa.ArrowNotImplementedError as error:
        raise EhrlakeError(f"Parquet cannot hold a column: cast it to text. {error}") from None
    with writer:
        for batch in reader:
            writer.write_batch(batch.rename_columns(names))


def _distinct(names: list[str]) -> list[str]:
    """Names with repeats numbered, as a join with `*` repeats them and an object's keys cannot."""
    distinct: list[str] = []
    for name in names:
        candidate, copies = name, 0
        while candidate in distinct or (copies and candidate in names):
            copies += 1
            candidate = f"{name}_{copies}"
        distinct.append(candidate)
    return distinct
