"""Parquet files as the views that queries name."""

import glob
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from ehrlake.lake import engine
from ehrlake.lake.manifest import Part
from ehrlake.lake.schema import REJECTS, SQL_TYPES, TABLES


def define_lake(connection: engine.Connection, lake: Path, parts: Sequence[Part]) -> None:
    """Define every table of a lake, the event views and the macro `local_id`."""
    define_tables(connection, lake, parts, {**TABLES, "rejects": REJECTS})
    define_local_id(connection)
    connection.execute(engine.statement("views/icd_version_of"))
    engine.create_view(connection, "views/observed_diagnosis")
    engine.create_view(connection, "views/recorded_event")
    engine.create_view(connection, "views/event")


def define_local_id(connection: engine.Connection) -> None:
    """Define the macro `local_id(vocabulary, code)`."""
    connection.execute(engine.statement("views/local_id"))


def define_tables(
    connection: engine.Connection,
    lake: Path,
    parts: Sequence[Part],
    tables: Mapping[str, pa.Schema],
    schema: str = "main",
) -> None:
    """Define a view in `schema` for each of `tables`: typed and empty where it has no part."""
    statements = [f"CREATE SCHEMA IF NOT EXISTS {schema}"]
    for table, columns in tables.items():
        own = [part for part in parts if part.table == table]
        query = _scan(lake, own) if own else _nothing(columns)
        statements.append(f'CREATE OR REPLACE VIEW {schema}."{table.split(".")[-1]}" AS {query}')
    connection.execute(";".join(statements))


def as_glob(path: Path) -> str:
    """The pattern that matches this path alone: DuckDB takes every path for a glob."""
    return glob.escape(str(path))


def _scan(lake: Path, parts: Sequence[Part]) -> str:
    globs = (as_glob(lake / part.file) for part in parts)  # A view can hold no bound value.
    paths = ", ".join("'" + text.replace("'", "''") + "'" for text in globs)
    # Matching by name opens every file whenever the view is used, so only where it is needed.
    differ = any(part.extra_columns != parts[0].extra_columns for part in parts)
    return f"FROM read_parquet([{paths}], hive_partitioning = false, union_by_name = {differ})"


def _nothing(columns: pa.Schema) -> str:
    nulls = ", ".join(f'NULL::{SQL_TYPES[column.type]} AS "{column.name}"' for column in columns)
    return f"SELECT {nulls} WHERE false"
