"""events.parquet: the histories in their visits, with their tokens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ehrlake.cohort import schemas
from ehrlake.lake import engine
from ehrlake.lake.engine import Connection

_REPEATING = ["token", "code", "measurement", "unit"]


@contextmanager
def events_writer(connection: Connection, path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """A function that appends the connection's `events`, given the persons whose they are."""
    spellings = engine.run(connection, "cohort/events_file/spellings").combine_chunks()

    def append(persons: pa.Table) -> None:
        first, last = pc.min_max(persons["person_id"]).as_py().values()
        ids = {"first": first, "last": last}
        engine.create(connection, "cohort/events_file/stray_visit", **ids)
        with engine.stream(connection, "cohort/events_file/placed_events", **ids) as batches:
            for batch in batches:
                writer.write_table(_spelled_out(batch, spellings))

    with pq.ParquetWriter(
        path, schemas.EVENTS, use_dictionary=_REPEATING, write_statistics=["person_id"]
    ) as writer:
        yield append


def _spelled_out(batch: pa.RecordBatch, spellings: pa.Table) -> pa.Table:
    spelled = spellings.take(batch["spelling"])
    columns = {name: part[name] for part in (spelled, batch) for name in part.column_names}
    columns["token"] = pc.if_else(batch["bears_token"], spelled["token"], None)
    return pa.table(columns, schema=schemas.EVENTS)
