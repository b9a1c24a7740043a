"""Histories in a temporary file, to be read back a block of persons at a time.

Sorting and grouping a block takes little memory, so the time is linear in the number of events,
in whatever order the lake has them.
"""

import mmap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa

_PARTS = 256


class Spool:
    """Events, kept apart in runs of their column `row`, which is -1 outside the cohort."""

    def __init__(self, file: IO[bytes], events: pa.RecordBatchReader, persons: int) -> None:
        self._file, self._schema, self._persons = file, events.schema, persons
        self._persons_per_part = persons // _PARTS + 1
        self._pieces = defaultdict[int, list[int]](list)
        self._sizes = Counter[int]()
        self._pieces_of_batches: list[range] = []
        with pa.ipc.new_file(file, events.schema) as writer:
            number = 0
            for batch in events:
                first = number
                for part, piece in self._split(batch):
                    writer.write_batch(piece)
                    self._pieces[part].append(number)
                    self._sizes[part] += len(piece)
                    number += 1
                self._pieces_of_batches.append(range(first, number))
        file.flush()

    def everything(self) -> pa.RecordBatchReader:
        """All events, for one pass."""
        batches = (piece for pieces in self._pieces_of_batches for piece in self._read(pieces))
        return pa.RecordBatchReader.from_batches(self._schema, batches)

    def blocks(self, most_events: int, most_persons: int) -> Iterator[tuple[range, pa.Table]]:
        """Runs of the cohort's rows with their events, within both bounds unless a single part."""
        width = self._persons_per_part
        parts = len(range(0, self._persons, width))
        starts, events = [0], self._sizes[0]
        for part in range(1, parts):
            events += self._sizes[part]
            if events > most_events or (part + 1 - starts[-1]) * width > most_persons:
                starts.append(part)
                events = self._sizes[part]
        for start, end in pairwise([*starts, parts]):
            pieces = [piece for part in range(start, end) for piece in self._pieces[part]]
            rows = range(start * width, min(end * width, self._persons))
            yield rows, pa.Table.from_batches(self._read(pieces), self._schema)

    def _split(self, batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
        parts = (batch["row"].to_numpy() // self._persons_per_part).astype(np.int16)
        if np.count_nonzero(np.diff(parts)) > _PARTS:
            order = np.argsort(parts, kind="stable")
            batch, parts = batch.take(order), parts[order]
        if len(parts):
            for start, end in pairwise([0, *(np.flatnonzero(np.diff(parts)) + 1), len(parts)]):
                yield int(parts[start]), batch.slice(start, end - start)

    def _read(self, pieces: Sequence[int]) -> list[pa.RecordBatch]:
        # Mapped anew each time, so that the pages of earlier pieces leave the process's memory.
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        reader = pa.ipc.open_file(pa.py_buffer(mapped))
        return [reader.get_batch(piece) for piece in pieces]
