"""What an ingest did with each file and row."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from ehrlake.lake.export import as_html
from ehrlake.lake.schema import columns

_FILES = columns("file table status read:integer kept:integer rejected:integer note")
_COUNTS = ("read", "kept", "rejected")
_MOST_SHARDS_LISTED = 3
_MOST_NAMES_LISTED = 8


@dataclass(eq=False)
class Account:
    """One source's rows, counted as they are read.

    `status` is read, already in the lake, duplicate, empty, metadata or not recognised. Rows that
    are read and neither kept nor rejected were in the lake already, and a note says so.
    """

    file: str
    table: str | None
    status: str
    read: int = 0
    kept: int = 0
    rejected: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class IngestReport:
    """A row in `files` for each source, the layout that they were in, and the lake's rows now."""

    files: pa.Table
    layout: str
    tables: dict[str, int]

    def summary(self) -> tuple[pa.Table, list[str]]:
        """A short table of the files that had rows, with shards summed, and lines on the rest."""
        by_table: dict[str, list[dict[str, Any]]] = defaultdict(list)
        others: dict[str, list[str]] = defaultdict(list)
        for file in _with_short_names(self.files):
            if file["read"]:
                by_table[file["table"]].append(file)
            elif file["status"] != "metadata":
                status = "without rows" if file["status"] in ("read", "empty") else file["status"]
                note = f" ({file['note']})" if file["note"] else ""
                others[status].append(file["file"] + note)
        rows = [row for files in by_table.values() for row in _summed(files)]
        unusual = [name for name in ("rejected", "note") if any(row[name] for row in rows)]
        table = pa.Table.from_pylist(rows, _FILES).select(
            ["file", "table", "read", "kept", *unusual]
        )
        lines = [f"{status.capitalize()}: {_listed(names)}." for status, names in others.items()]
        held = ", ".join(f"{name} {count:,}" for name, count in self.tables.items())
        return table, [*lines, f"Read as {self.layout}. Rows in the lake: {held or 'none'}."]

    def __repr__(self) -> str:
        return "\n".join(self.summary()[1])

    def _repr_html_(self) -> str:
        return as_html(*self.summary())


def files_table(accounts: list[Account]) -> pa.Table:
    """The accounts as `IngestReport.files`."""
    rows = [vars(account) | {"note": "; ".join(account.notes)} for account in accounts]
    return pa.Table.from_pylist(rows, _FILES)


def _with_short_names(files: pa.Table) -> list[dict[str, Any]]:
    folder = _shared_folder(files["file"].to_pylist())
    rows: list[dict[str, Any]] = files.to_pylist()
    for row in rows:
        row["file"] = row["file"].removeprefix(folder)
        row["note"] = row["note"].replace(f" {folder}", " ")
    return rows


def _shared_folder(names: list[str]) -> str:
    """The folder that all the names start with, and its separator."""
    first, last = min(names, default=""), max(names, default="")
    ends = (place + 1 for place, letter in enumerate(first) if letter == os.sep)
    return first[: max((end for end in ends if last.startswith(first[:end])), default=0)]


def _summed(files: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One table's files, as one row if they are many. Those with rejected rows stay apart."""
    shards = [file for file in files if not file["rejected"]]
    if len(shards) <= _MOST_SHARDS_LISTED:
        return files
    folder = _shared_folder([file["file"] for file in shards])
    notes = list(dict.fromkeys(file["note"] for file in shards if file["note"]))
    whole = {
        "file": f"{len(shards):,} files" + (f" in {folder}" if folder else ""),
        "table": shards[0]["table"],
        "note": _listed(notes, 2),
        **{name: sum(file[name] for file in shards) for name in _COUNTS},
    }
    return [whole, *(file for file in files if file["rejected"])]


def _listed(names: list[str], most: int = _MOST_NAMES_LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
