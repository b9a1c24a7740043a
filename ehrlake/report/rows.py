"""Rows of protected tables."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Row: TypeAlias = Mapping[str, Any]


def gathered(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """Rows by their value of one column, or their values of several, in order."""
    found: dict[Any, list[Row]] = {}
    for row in rows:
        key = tuple(row[column] for column in columns)
        found.setdefault(key if len(key) > 1 else key[0], []).append(row)
    return found
