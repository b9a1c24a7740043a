"""Users' queries: they read the lake, and can neither write nor reach anything else."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ehrlake.errors import EhrlakeError
from ehrlake.lake.engine import Connection
from ehrlake.lake.views import as_glob

_READING_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"}
# Others run SQL that is hidden in a string, write logs or change the database.
_READING_FUNCTIONS = {
    "range", "generate_series", "unnest", "repeat", "json_each", "json_tree", "duckdb_columns",
    "duckdb_views", "duckdb_tables", "duckdb_functions", "duckdb_settings", "pragma_table_info",
}  # fmt: skip
_ONLY_READING = "Only one query that reads is allowed: SELECT, WITH, FROM, DESCRIBE or SUMMARIZE."


def confine(connection: Connection, files: Iterable[Path]) -> None:
    """Leave a connection access to these files alone, for good."""
    connection.execute("SET python_enable_replacements = false")
    paths = sorted({spelling for file in files for spelling in (str(file), as_glob(file))})
    connection.execute("SET allowed_paths = $paths", {"paths": paths})
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def check_query(connection: Connection, query: str) -> None:
    """Raise unless `query` is one statement of which every part only reads.

    `confine` is not enough: DuckDB lets COPY overwrite a file that may be read, and calls a
    statement SELECT even with a COPY in its WITH clause.
    """
    serialised = connection.sql("SELECT json_serialize_sql($1::VARCHAR)", params=[query])
    tree = json.loads(serialised.fetchall()[0][0])
    if tree["error"] and tree["error_type"] == "parser":
        raise EhrlakeError(f"The query is not valid SQL: {tree['error_message']}")
    if tree["error"] and "pivot" in query.lower():
        raise EhrlakeError(f"{_ONLY_READING} A PIVOT must list its values: ON sex IN ('F', 'M').")
    if tree["error"] or len(tree["statements"]) != 1:
        raise EhrlakeError(_ONLY_READING)
    for node in _nodes(tree):
        kind = str(node.get("type"))
        if kind.endswith("_NODE") and kind not in _READING_NODES:
            raise EhrlakeError(_ONLY_READING)
        if kind == "TABLE_FUNCTION":
            name = node["function"].get("function_name", "")
            if name.lower() not in _READING_FUNCTIONS:
                raise EhrlakeError(
                    f"A query cannot call {name}(): it may only read the lake's tables. "
                    "SHOW TABLES lists them."
                )


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            yield node
            waiting.extend(node.values())
        elif isinstance(node, list):
            waiting.extend(node)
