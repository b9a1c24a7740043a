"""Sources that have types of their own: frames, Parquet files and the results of queries."""

import io
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from xxhash import xxh3_128

from ehrlake.errors import EhrlakeError
from ehrlake.lake.engine import BATCH_ROWS
from ehrlake.sources.files.raw_table import Block, RawTable, Rows
from ehrlake.sources.files.source import Source

_CELLS_PER_BLOCK = 2**22


def frame_source(name: str, frame: Any) -> Source:
    """A frame as a source that is called `name`."""
    table = _as_arrow(frame)
    return Source(f"the {name} frame", (name,), "frame", table.nbytes, named=True, frame=table)


def open_frame(source: Source) -> RawTable:
    """A frame as a table."""
    frame: pa.Table = source.frame

    def tables(digest: xxh3_128 | None) -> Iterator[pa.Table]:
        if digest:
            digest.update(repr(frame.column_names).encode())
        step = _rows_per_block(frame.num_columns)
        for start in range(0, len(frame), step):
            table = frame.slice(start, step).combine_chunks().replace_schema_metadata()
            if digest:
                digest.update(_as_bytes(table))
            yield table

    return RawTable(source, frame.column_names, lambda digest: in_blocks(tables(digest)))


def open_parquet(source: Source) -> RawTable:
    """A Parquet file as a table."""
    with _parquet(source) as file:
        header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]

    def blocks(digest: xxh3_128 | None) -> Iterator[Block]:
        if digest:
            with source.open() as content:
                while chunk := content.read(2**22):
                    digest.update(chunk)
        with _parquet(source) as file:
            batches = file.iter_batches(_rows_per_block(len(header)), columns=header)
            yield from in_blocks(pa.table(batch) for batch in batches)

    return RawTable(source, header, blocks)


def in_blocks(tables: Iterable[pa.Table]) -> Iterator[Block]:
    """A block for each table, with the rows numbered through all of them."""
    first = 1
    for table in tables:
        yield Block(partial(Rows, table, partial(_locate, table, first)), table.nbytes)
        first += len(table)


def _as_arrow(frame: Any) -> pa.Table:
    """An Arrow table from an Arrow, polars or pandas frame. A named pandas index is a column."""
    if isinstance(frame, pa.Table):
        return frame
    if (polars := sys.modules.get("polars")) and isinstance(frame, polars.LazyFrame):
        frame = frame.collect()
    if polars and isinstance(frame, polars.DataFrame):
        return frame.to_arrow()
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame)
    if hasattr(frame, "__arrow_c_stream__") or isinstance(frame, pa.RecordBatch):
        try:
            return pa.table(frame)
        except pa.ArrowException:
            pass
    raise EhrlakeError(
        f"Expected a path or an Arrow, polars or pandas frame, and got {type(frame).__name__}."
    )


def _from_pandas(frame: Any) -> pa.Table:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    named = [*((name, frame.index.get_level_values(name)) for name in levels), *frame.items()]
    columns = []
    for _, column in named:
        try:
            columns.append(pa.array(column, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # Numbers and words in one column of objects.
            columns.append(pa.array(column.astype("string"), from_pandas=True))
    return pa.table(columns, names=[str(name) for name, _ in named])


@contextmanager
def _parquet(source: Source) -> Iterator[pq.ParquetFile]:
    with source.open() as content:
        if not isinstance(content, io.BufferedReader) or source.compression:
            # Parquet is read from its end, which a compressed stream reaches only by inflating.
            inflated = io.BytesIO()
            while chunk := content.read(2**22):
                source.check_expansion(inflated.tell() + inflated.write(chunk))
            content = inflated
        yield pq.ParquetFile(
            content, page_checksum_verification=True, pre_buffer=False, buffer_size=2**20
        )


def _rows_per_block(columns: int) -> int:
    return max(min(BATCH_ROWS, _CELLS_PER_BLOCK // max(columns, 1)), 1)


def _as_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return sink.getvalue()


def _locate(table: pa.Table, first: int, row: int) -> tuple[int, str]:
    cells = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            cells[name] = column[row].as_py()
        except (OverflowError, ValueError):  # A time that Python cannot hold.
            cells[name] = column[row].value
    return first + row, json.dumps(cells, default=str, ensure_ascii=False)
