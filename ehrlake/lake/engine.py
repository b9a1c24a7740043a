"""DuckDB as ehrlake runs it: offline, in UTC, spilling only to a private folder."""

import re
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
from ehrlake.lake.interruption import interruptible
from ehrlake.lake.spill import PREFIX, spill_folder

Connection = duckdb.DuckDBPyConnection
BATCH_ROWS = 122_880  # One of DuckDB's row groups.
_LEAST_MEMORY = 512_000_000
# A limit is for the whole process, and DuckDB counts neither the interpreter with its libraries,
# nor the Arrow batches that go in and out, nor all of its own buffers.
_INTERPRETER_BYTES = 250_000_000
_DUCKDB_SHARE = 0.6
_DUCKDB_DEFAULT_SHARE = 0.8  # Of what the machine, the container or the SLURM job has.
_BYTES_PER_THREAD = 250_000_000  # With less, a join fails where fewer threads would spill.


@dataclass(frozen=True)
class Resources:
    """What a command may use. None means what the machine, or its container, has."""

    threads: int | None = None
    memory_limit: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise EhrlakeError(f"The number of threads must be at least 1, not {self.threads}.")
        if self.memory_limit is not None and size_in_bytes(self.memory_limit) < _LEAST_MEMORY:
            raise EhrlakeError(f"A memory limit of {self.memory_limit} is too low. Allow 512MB.")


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
    with spill_folder(spill) as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(folder),
        }
        with closing(duckdb.connect(config=config)) as connection, interruptible(connection):
            connection.execute("SET GLOBAL TimeZone = 'UTC'")
            _hide_progress_bar(connection)
            _budget(connection, resources)
            try:
                yield connection
            except (duckdb.Error, OSError) as error:  # Arrow passes DuckDB's on as OSError.
                if _lacks_disk(error):
                    elsewhere = "" if spill else ", set TMPDIR to a folder on a larger disk"
                    raise EhrlakeError(
                        f"There is no room for temporary files in {folder.parent}. Free "
                        f"some space{elsewhere} or raise --memory-limit."
                    ) from error
                if is_shortage(error):
                    more = "Raise --memory-limit" if resources.memory_limit else "Find more"
                    raise EhrlakeError(
                        f"There is not enough memory. {more}, or try fewer --threads."
                    ) from error
                raise


def _hide_progress_bar(connection: Connection) -> None:
    # It draws on standard output. In Jupyter without ipywidgets it is off, and may not be set.
    if connection.sql("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")


def _budget(connection: Connection, resources: Resources) -> None:
    cores, default = allowance(connection)
    whole = default / _DUCKDB_DEFAULT_SHARE
    if resources.memory_limit:
        whole = min(whole, size_in_bytes(resources.memory_limit))
    memory = int((max(whole, _LEAST_MEMORY) - _INTERPRETER_BYTES) * _DUCKDB_SHARE)
    threads = resources.threads or max(1, min(cores, memory // _BYTES_PER_THREAD))
    connection.execute(f"SET memory_limit = '{memory}B'; SET threads = {threads:d}")


def is_shortage(error: Exception) -> bool:
    """Whether an error comes of too little memory or disk. `connect` puts those into words."""
    return _lacks_disk(error) or str(error).startswith("Out of Memory Error")


def _lacks_disk(error: Exception) -> bool:
    return bool(re.search(rf"max_temp_directory_size|^IO Error.*{PREFIX}", str(error)))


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
    except duckdb.Error as error:
        error.add_note(f"in sql/{name}.sql")
        raise
