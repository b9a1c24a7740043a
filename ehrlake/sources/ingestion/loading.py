"""Sources into Parquet files, on several threads and in bounded memory.

One thread reads and cuts blocks. Each batch of blocks, from one file or from many small ones, is
parsed, typed and written as one Parquet file by another. Results are taken in the order of the
rows, so the lake and the first error do not depend on the number of threads.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from typing import Self

import pyarrow as pa
from xxhash import xxh3_128

from ehrlake.lake.manifest import Part
from ehrlake.lake.schema import REJECTS
from ehrlake.lake.writer import Transaction
from ehrlake.sources.files.raw_table import BadRow, Block
from ehrlake.sources.files.source import Source
from ehrlake.sources.ingestion.report import Account
from ehrlake.sources.ingestion.typed_table import TypedTable

BATCH_BYTES = 32 * 2**20
_COPIES_OF_A_BATCH = 8  # As bytes, as text, typed and as Parquet, with the next one waiting.
_MOST_THREADS = 6  # The one thread that reads cannot feed more.
_ROWS_COMPARED = 3
_BLOCKS_PER_BATCH = 512  # Each costs memory beyond its bytes.
_SKIP_ADVICE = "Mend the row, or set such rows aside in the table `rejects` with --skip-bad-rows."


@dataclass(eq=False)
class Load:
    """A source on its way into the lake's `table`. The rest is filled in as it is read."""

    typed: TypedTable
    table: str
    account: Account
    opening_digest: str = ""
    digest: str = ""
    oddities: Counter[str] = field(default_factory=Counter)
    footer_rows: int | None = None
    first_rows: str = ""

    @property
    def source(self) -> Source:
        return self.typed.raw.source


@dataclass(frozen=True)
class Written:
    """A new file, and how many of its rows, in order, came from each source."""

    part: Part
    spans: list[tuple[Account, int]]


@dataclass(frozen=True)
class _Count:
    """What became of one block's rows."""

    load: Load
    kept: int
    rejected: int
    oddities: Counter[str]
    first_rows: str


@dataclass(frozen=True)
class _Done:
    written: list[Written]
    counts: list[_Count]


@dataclass(frozen=True)
class Loader:
    """Writes sources into a transaction."""

    writing: Transaction
    threads: int
    batch_bytes: int
    skip_bad_rows: bool
    numbers: Iterator[int] = field(default_factory=count)  # One for each file that is written.

    @classmethod
    def within(cls, writing: Transaction, threads: int, memory: int, skip_bad_rows: bool) -> Self:
        """A loader that takes at most `threads`, and about half of `memory`."""
        batch_bytes = min(BATCH_BYTES, memory // 2 // _COPIES_OF_A_BATCH)
        affordable = memory // 2 // (_COPIES_OF_A_BATCH * batch_bytes)
        return cls(writing, min(threads, affordable, _MOST_THREADS), batch_bytes, skip_bad_rows)

    def load(self, loads: Iterable[Load], advance: Callable[[Load, int], None]) -> list[Written]:
        """Write every row of `loads`, telling `advance` the bytes of each block as it is read."""
        written: list[Written] = []
        pending: deque[Future[_Done]] = deque()
        pool = ThreadPoolExecutor(self.threads, thread_name_prefix="ehrlake-ingest")
        try:
            for batch in _batches(loads, self.batch_bytes, advance):
                pending.append(pool.submit(self._write, batch, next(self.numbers)))
                while len(pending) > self.threads:
                    written += _counted(pending.popleft().result())
            while pending:
                written += _counted(pending.popleft().result())
        finally:
            pool.shutdown(cancel_futures=True)
        return written

    def _write(self, batch: deque[tuple[Load, Block]], number: int) -> _Done:
        first = batch[0][0]
        tables, rejects, counts = [], [], []
        while batch:
            load, block = batch.popleft()  # Frees each block's bytes as soon as it is typed.
            rows = load.typed.rows(block, all_bad=self.skip_bad_rows)
            if rows.bad and not self.skip_bad_rows:
                raise load.typed.raw.error(rows.bad[0], _SKIP_ADVICE)
            tables.append(rows.table)
            rejects += [_reject(load, row) for row in rows.bad]
            start = _first_rows(rows.table, len(load.typed.table.schema))
            kept, rejected = len(rows.table), len(rows.bad)
            counts.append(_Count(load, kept, rejected, rows.oddities, start))
        written = []
        if table := pa.concat_tables(tables, promote_options="default"):
            part = self.writing.add(first.table, number, table, first.typed.table.schema)
            written.append(Written(part, [(one.load.account, one.kept) for one in counts]))
        if rejects:
            table = pa.Table.from_pylist(rejects, REJECTS)
            written.append(Written(self.writing.add("rejects", number, table, REJECTS), []))
        return _Done(written, counts)


def close_account(load: Load, *, skip_bad_rows: bool) -> None:
    """Note what was unusual in a source, and hold its rows against its footer."""
    raw, account = load.typed.raw, load.account
    if raw.title_lines:
        account.notes.append(f"header on line {raw.title_lines + 1}")
    account.notes += [f"{oddity}: {count:,}" for oddity, count in load.oddities.items()]
    account.notes += load.typed.notes()
    if load.footer_rows is not None:
        counted = f" that counts {load.footer_rows:,} rows" if load.footer_rows else ""
        account.notes.append(f"a footer{counted}")
        if not skip_bad_rows:
            raw.check_footer(load.footer_rows, account.read)


def _batches(
    loads: Iterable[Load], most_bytes: int, advance: Callable[[Load, int], None]
) -> Iterator[deque[tuple[Load, Block]]]:
    batch: deque[tuple[Load, Block]] = deque()
    size = 0
    for load in loads:
        digest = xxh3_128()
        for block in load.typed.raw.blocks(digest):
            full = size >= most_bytes or len(batch) >= _BLOCKS_PER_BATCH
            if batch and (full or batch[0][0].table != load.table):
                yield batch
                batch, size = deque(), 0
            batch.append((load, block))
            size += block.size
            load.footer_rows = block.footer_rows
            advance(load, block.size)
        load.digest = digest.hexdigest()
    if batch:
        yield batch


def _first_rows(rows: pa.Table, declared: int) -> str:
    if len(rows) < _ROWS_COMPARED:
        return ""
    return repr([column.to_pylist() for column in rows[:_ROWS_COMPARED].columns[:declared]])


def _counted(done: _Done) -> list[Written]:
    for one in done.counts:
        one.load.account.read += one.kept + one.rejected
        one.load.account.kept += one.kept
        one.load.account.rejected += one.rejected
        one.load.oddities += one.oddities
        one.load.first_rows = one.load.first_rows or one.first_rows
    return done.written


def _reject(load: Load, row: BadRow) -> dict[str, object]:
    return {
        "file": load.account.file,
        "line": row.line,
        "table_name": load.typed.table.name,
        "column_name": row.column,
        "reason": row.reason,
        "record": row.record,
    }
