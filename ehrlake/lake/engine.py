"""DuckDB as ehrlake runs it: offline, in UTC, spilling only to a private folder."""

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

Connection = duckdb.DuckDBPyConnection


@dataclass(frozen=True)
class Resources:
    """What a command may use. None leaves it to DuckDB, which heeds a container's limits."""

    threads: int | None = None
    memory_limit: str | None = None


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
            config["memory_limit"] = resources.memory_limit
        with closing(duckdb.connect(config=config)) as connection:
            connection.execute("SET GLOBAL TimeZone = 'UTC'")
            yield connection


@cache
def statement(name: str) -> str:
    """The text of `sql/<name>.sql`."""
    return files("ehrlake.sql").joinpath(f"{name}.sql").read_text(encoding="utf-8")


def run(connection: Connection, name: str, **values: Any) -> pa.Table:
    """The result of `sql/<name>.sql`, with `values` bound to its `$names`."""
    with _named(name):
        return connection.execute(statement(name), values).to_arrow_table()


def create(connection: Connection, name: str, **values: Any) -> None:
    """Keep the result of `sql/<name>.sql` as a temporary table named after the file."""
    table = name.rpartition("/")[2]
    with _named(name):
        connection.execute(f'CREATE OR REPLACE TEMP TABLE "{table}" AS {statement(name)}', values)


@contextmanager
def _named(name: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        error.add_note(f"in sql/{name}.sql")
        raise
