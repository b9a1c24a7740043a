"""The manifest: the one file that says which Parquet files are the lake."""

import json
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ehrlake import folders
from ehrlake.errors import EhrlakeError

FORMAT = folders.Format("lake", "manifest.json", 1, command="ingest")
REMEDY = "Restore it from a copy, or ingest the sources again with --replace."


@dataclass(frozen=True)
class Part:
    """One Parquet file, which never changes once it is written.

    A table named `<layout>.<table>` is a source table, kept so that an append can map it again.
    `mapped_from` names the layout whose mapping made the rows.
    """

    file: str
    table: str
    rows: int
    size: int
    crc32: int
    modified_ns: int
    extra_columns: list[str]
    mapped_from: str | None = None


@dataclass(frozen=True)
class Ingested:
    """A file or frame whose rows are in the lake, known by the XXH3-128 hash of its content."""

    name: str
    table: str
    rows: int
    digest: str
    opening_digest: str


@dataclass(frozen=True)
class Manifest:
    """One state of a lake."""

    parts: tuple[Part, ...] = ()
    sources: tuple[Ingested, ...] = ()

    def to_json(self) -> str:
        document = {
            "format": f"ehrlake {FORMAT.kind}",
            "format_version": FORMAT.version,
            "files": [vars(part) for part in self.parts],
            "sources": [vars(source) for source in self.sources],
        }
        return json.dumps(document, indent=1)

    def rows(self) -> dict[str, int]:
        """The rows of each table that has any, source tables aside."""
        rows: dict[str, int] = {}
        for part in self.parts:
            if "." not in part.table:
                rows[part.table] = rows.get(part.table, 0) + part.rows
        return dict(sorted(rows.items()))


def read(lake: Path) -> Manifest:
    """The present state of a lake."""
    document = folders.read_manifest(lake, FORMAT)
    try:
        return Manifest(
            tuple(Part(**part) for part in document["files"]),
            tuple(Ingested(**source) for source in document["sources"]),
        )
    except (KeyError, TypeError):
        raise EhrlakeError(f"{lake / FORMAT.manifest} is damaged. {REMEDY}") from None


def refuse_newer(lake: Path) -> None:
    """Raise if the lake has a newer format. One with a damaged manifest may be replaced."""
    try:
        newer = json.loads((lake / FORMAT.manifest).read_bytes())["format_version"] > FORMAT.version
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return
    if newer:
        read(lake)


def check_files(lake: Path, manifest: Manifest, *, thorough: bool = False) -> None:
    """Raise if a listed file is missing or is not as it was written.

    Unless `thorough`, a file is read only if its modification time has changed.
    """
    for part in manifest.parts:
        path = lake / part.file
        if not path.is_file():
            raise EhrlakeError(f"{path}, part of the table {part.table}, is missing. {REMEDY}")
        status = path.stat()
        crc32 = part.crc32
        if thorough:
            crc32 = _crc32(path)
        elif status.st_mtime_ns != part.modified_ns:
            crc32 = _remembered_crc32(path, status.st_mtime_ns)
        if (status.st_size, crc32) != (part.size, part.crc32):
            raise EhrlakeError(f"{path}, part of the table {part.table}, is damaged. {REMEDY}")


def _crc32(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


@cache  # Every file of a copied lake has a new time, and each query would read them all.
def _remembered_crc32(path: Path, modified_ns: int) -> int:
    return _crc32(path)
