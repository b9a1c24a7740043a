"""What an ingest did with each file and row."""

from dataclasses import dataclass, field
from html import escape

import pyarrow as pa

from ehrlake.lake.schema import columns

_FILES = columns("file table status read:integer kept:integer rejected:integer note")


@dataclass
class Account:
    """One source's rows, counted as they are read.

    `status` is read, already in the lake, duplicate, empty or not recognised. Rows that are read
    and neither kept nor rejected were in the lake already, and a note says so.
    """

    file: str
    table: str | None
    status: str
    read: int = 0
    kept: int = 0
    rejected: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class IngestReport:
    """A row in `files` for each source, the layout that they were in, and the lake's rows now."""

    files: pa.Table
    layout: str
    tables: dict[str, int]

    def _repr_html_(self) -> str:
        def row(cells: list[object], tag: str = "td") -> str:
            texts = (f"{c:,}" if isinstance(c, int) else escape(str(c or "")) for c in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        rows = "".join(row(list(file.values())) for file in self.files.to_pylist())
        head = row(self.files.column_names, "th")
        return f"<table><caption>{escape(self.layout)}</caption>{head}{rows}</table>"


def files_table(accounts: list[Account]) -> pa.Table:
    """The accounts as `IngestReport.files`."""
    rows = [vars(account) | {"note": "; ".join(account.notes)} for account in accounts]
    return pa.Table.from_pylist(rows, _FILES)
