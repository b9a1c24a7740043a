"""The tables of a lake and the declared type of each column."""

import tomllib
from importlib.resources import files

import pyarrow as pa

INTEGER = pa.int64()
NUMBER = pa.float64()
DATE = pa.date32()
DATETIME = pa.timestamp("us")
TEXT = pa.string()

_TYPES = {"integer": INTEGER, "number": NUMBER, "date": DATE, "datetime": DATETIME, "": TEXT}
SQL_TYPES = {
    INTEGER: "BIGINT",
    NUMBER: "DOUBLE",
    DATE: "DATE",
    DATETIME: "TIMESTAMP",
    TEXT: "VARCHAR",
}


def columns(declaration: str) -> pa.Schema:
    """The schema of a declaration such as `"person_id:integer born:date name"`.

    The types are integer, number, date and datetime. A column without one is text.
    """
    parts = (column.partition(":") for column in declaration.split())
    return pa.schema([(name, _TYPES[kind]) for name, _, kind in parts])


_DECLARED = tomllib.loads(files("ehrlake.lake").joinpath("tables.toml").read_text("utf-8"))
TABLES: dict[str, pa.Schema] = {name: columns(text) for name, text in _DECLARED.items()}
REJECTS = columns("file line:integer table_name column_name reason record")
