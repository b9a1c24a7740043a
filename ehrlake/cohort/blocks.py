"""Histories on disk, to be read back a block of persons at a time.

Sorting and grouping a block takes little memory, so the time is linear in the number of events,
in whatever order the lake has them.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Ints

PARTS = 256


def parts_of(persons: int) -> Ints:
    """The part of each of so many persons: runs of about equal length."""
    return (np.arange(persons) * PARTS // max(persons, 1)).astype(np.uint8)


class Shelf:
    """Rows in a temporary file, kept apart by their column `part`."""

    def __init__(self, file: IO[bytes], rows: pa.RecordBatchReader) -> None:
        self._pieces: list[list[int]] = [[] for _ in range(PARTS)]
        self._sizes = np.zeros(PARTS, np.int64)
        with pa.ipc.new_file(file, rows.schema) as writer:
            for number, (part, piece) in enumerate(_split(rows)):
                writer.write_batch(piece)
                self._pieces[part].append(number)
                self._sizes[part] += len(piece)
        self._file = pa.ipc.open_file(file)

    def everything(self) -> pa.RecordBatchReader:
        """All rows, for one pass."""
        batches = map(self._file.get_batch, range(self._file.num_record_batches))
        return pa.RecordBatchReader.from_batches(self._file.schema, batches)

    def blocks(self, most_rows: int, most_parts: int) -> Iterator[tuple[range, pa.Table]]:
        """Runs of parts with their rows, each within both bounds unless it is a single part."""
        starts = [0]
        for part in range(1, PARTS):
            if part - starts[-1] >= most_parts or (
                self._sizes[part] and self._sizes[starts[-1] : part + 1].sum() > most_rows
            ):
                starts.append(part)
        for start, end in pairwise([*starts, PARTS]):
            batches = [self._file.get_batch(n) for part in self._pieces[start:end] for n in part]
            yield range(start, end), pa.Table.from_batches(batches, self._file.schema)


def _split(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    for batch in batches:
        parts = batch["part"].to_numpy()
        if np.count_nonzero(np.diff(parts)) > PARTS:
            order = np.argsort(parts, kind="stable")
            batch, parts = batch.take(order), parts[order]
        if len(parts):
            for start, end in pairwise([0, *(np.flatnonzero(np.diff(parts)) + 1), len(parts)]):
                yield parts[start], batch.slice(start, end - start)
