"""A lake, opened for reading."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import duckdb
import pyarrow as pa

from ehrlake.errors import EhrlakeError
from ehrlake.lake import engine, guard, manifest, views
from ehrlake.lake.engine import Connection, Resources
from ehrlake.lake.export import as_html

_NOT_FROM_DAMAGE = (duckdb.BinderException, duckdb.CatalogException, duckdb.InterruptException)


class Lake:
    """A folder of Parquet files with OMOP's names. Each query sees the newest whole ingest."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().resolve()
        self._state()

    @property
    def tables(self) -> dict[str, int]:
        """The number of rows in each table that has any."""
        return self._state().rows()

    def verify(self) -> None:
        """Read every file, and raise if one is not as it was written."""
        manifest.check_files(self.path, manifest.read(self.path), thorough=True)

    @contextmanager
    def connect(self, resources: Resources | None = None) -> Iterator[Connection]:
        """A connection with the lake's views, for ehrlake's own SQL: nothing is forbidden."""
        with self._connect(self._state(), resources) as connection:
            yield connection

    @contextmanager
    def stream(
        self, query: str, resources: Resources | None = None
    ) -> Iterator[pa.RecordBatchReader]:
        """The result of a read-only query, a batch at a time."""
        state = self._state()
        with self._connect(state, resources) as connection:
            guard.confine(connection, (self.path / part.file for part in state.parts))
            guard.check_query(connection, query)
            with self._explained():
                result = connection.sql(query).to_arrow_reader(engine.BATCH_ROWS)
            with result:
                yield pa.RecordBatchReader.from_batches(result.schema, self._batches(result))

    def sql(self, query: str, resources: Resources | None = None) -> pa.Table:
        """The result of a read-only query."""
        with self.stream(query, resources) as reader:
            return reader.read_all()

    def check_outside(self, out: Path) -> None:
        """Raise if a file that is to be written lies in the lake."""
        if out.resolve().is_relative_to(self.path):
            raise EhrlakeError(
                f"{out} is inside the lake, which only ingest changes. Name another."
            )

    def __repr__(self) -> str:
        return f"Lake({str(self.path)!r})"

    def _repr_html_(self) -> str:
        tables = self.tables
        rows = pa.table({"table": list(tables), "rows": list(tables.values())})
        return as_html(rows, [f"The lake at {self.path}"])

    def _state(self) -> manifest.Manifest:
        state = manifest.read(self.path)
        try:
            manifest.check_files(self.path, state)
        except (EhrlakeError, FileNotFoundError):
            if manifest.read(self.path) == state:
                raise
            return self._state()  # A writer replaced the lake just now.
        return state

    @contextmanager
    def _connect(
        self, state: manifest.Manifest, resources: Resources | None
    ) -> Iterator[Connection]:
        with engine.connect(resources) as connection:
            with self._explained():
                views.define_lake(connection, self.path, state.parts)
            yield connection

    def _batches(self, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        with self._explained():
            yield from reader

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        # Errors that arise while rows are flowing come through Arrow.
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if engine.is_shortage(error):
                raise
            if not isinstance(error, _NOT_FROM_DAMAGE):
                self.verify()
            raise EhrlakeError(f"The query failed. {error}") from None
