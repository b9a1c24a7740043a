"""DuckDB as ehrlake runs it: offline, in UTC, spilling only to a private folder."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ehrlake.errors import EhrlakeError

Connection = duckdb.DuckDBPyConnection
BATCH_ROWS = 122_880  # One of DuckDB's row groups.
_LEAST_MEMORY = 256_000_000
# A limit is for the whole process, and DuckDB counts neither Python's memory nor Arrow's.
_DUCKDB_SHARE = 0.6


@dataclass(frozen=True)
class Resources:
    """What a command may use. None leaves it to DuckDB, which heeds a container's limits."""

    threads: int | None = None
    memory_limit: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise EhrlakeError(f"The number of threads must be at least 1, not {self.threads}.")
        if self.memory_limit is not None and size_in_bytes(self.memory_limit) < _LEAST_MEMORY:
            raise EhrlakeError(f"A memory limit of {self.memory_limit} is too low. Allow 256MB.")


def size_in_bytes(size: str) -> int:
    """The bytes in a size such as `4GB` or `512 MiB`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt])(i?)b?", size.strip().lower())
    if not match:
        raise EhrlakeError(f"{size!r} is not an amount of memory. Write it as 4GB or 512MB.")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** ("kmgt".index(prefix) + 1))


@contextmanager
def connect(resources: Resources | None = None, spill: Path | None = None) -> Iterator[Connection]:
    """An empty in-memory database that spills under `spill`, or the system's temporary folder."""
    resources = resources or Resources()
    with tempfile.TemporaryDirectory(prefix="ehrlake-spill-", dir=spill) as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": folder,
        }
        if resources.threads:
            config["threads"] = resources.threads
        if resources.memory_limit:
            share = int(size_in_bytes(resources.memory_limit) * _DUCKDB_SHARE)
            config["memory_limit"] = f"{share}B"
        with closing(duckdb.connect(config=config)) as connection:
            connection.execute("SET GLOBAL TimeZone = 'UTC'")
            connection.execute("SET enable_progress_bar = false")  # It draws on standard output.
            yield connection


def allowance(connection: Connection) -> tuple[int, int]:
    """The threads and the bytes of memory that a connection may use."""
    settings = "SELECT current_setting('threads'), current_setting('memory_limit')"
    threads, memory = connection.sql(settings).fetchall()[0]
    return threads, size_in_bytes(memory)


@cache
def statement(name: str) -> str:
    """The text of `sql/<name>.sql`."""
    return files("ehrlake.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def run(connection: Connection, name: str, **values: Any) -> pa.Table:
    """The result of `sql/<name>.sql`, with `values` bound to its `$names`."""
    with _named(name):
        return connection.sql(statement(name), params=values).to_arrow_table()


def create(connection: Connection, name: str, **values: Any) -> None:
    """Keep the result of `sql/<name>.sql` as a temporary table named after the file."""
    table = name.rpartition("/")[2]
    with _named(name):
        connection.execute(f'CREATE OR REPLACE TEMP TABLE "{table}" AS {statement(name)}', values)


def create_view(connection: Connection, name: str) -> None:
    """Make `sql/<name>.sql` a view named after the file."""
    view = name.rpartition("/")[2]
    with _named(name):
        connection.execute(f'CREATE OR REPLACE VIEW "{view}" AS {statement(name)}')


@contextmanager
def stream(connection: Connection, name: str, **values: Any) -> Iterator[pa.RecordBatchReader]:
    """The result of `sql/<name>.sql`, a batch at a time."""
    with _named(name):
        result = connection.sql(statement(name), params=values)
        with result.to_arrow_reader(BATCH_ROWS) as reader:
            yield reader


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise EhrlakeError(
            "There is not enough memory or temporary disk space. Raise --memory-limit or lower "
            f"--threads. {str(error).splitlines()[0]} (in sql/{name}.sql)"
        ) from error
    except duckdb.Error as error:
        error.add_note(f"in sql/{name}.sql")
        raise
