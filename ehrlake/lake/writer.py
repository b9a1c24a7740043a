"""Changing a lake: new files are added, and then the manifest is replaced in one step."""

import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from ehrlake.errors import EhrlakeError
from ehrlake.lake import manifest
from ehrlake.lake.engine import BATCH_ROWS
from ehrlake.lake.manifest import FORMAT, Manifest, Part
from ehrlake.lake.schema import DATETIME, TEXT

# Holds the lock and all that is temporary. It also marks a folder as ours before the first commit.
_WORK = ".ehrlake"
_FIRST = "first-ingest"  # Tells a first ingest that was killed from a lake that lost its manifest.
_PART_NAME = re.compile(r"part-[0-9a-f]{12}-\d+\.parquet")


@dataclass(frozen=True)
class Transaction:
    """The sole right to write a lake. Readers see nothing of it until `commit`."""

    path: Path
    tag: str = field(default_factory=lambda: secrets.token_hex(6))

    @property
    def scratch(self) -> Path:
        """A private folder on the lake's disk, emptied when the transaction ends."""
        return self.path / _WORK / "scratch"

    def add(self, table: str, number: int, rows: pa.Table, declared: pa.Schema) -> Part:
        """Write one file, from any thread. `number` is unique within the table."""
        content = _parquet(rows)
        file = f"{table}/part-{self.tag}-{number:06}.parquet"
        (self.path / table).mkdir(mode=0o700, exist_ok=True)
        _write_durably(self.path / file, content)
        return Part(
            file=file,
            table=table,
            rows=len(rows),
            size=len(content),
            crc32=zlib.crc32(content),
            modified_ns=(self.path / file).stat().st_mtime_ns,
            extra_columns=rows.column_names[len(declared) :],
        )

    def state(self) -> Manifest:
        """The lake as it is, checked. Empty if nothing was ever committed."""
        if not (self.path / FORMAT.manifest).exists():
            if _lost_manifest(self.path):
                raise EhrlakeError(f"{self.path / FORMAT.manifest} is missing. {manifest.REMEDY}")
            return Manifest()
        state = manifest.read(self.path)
        manifest.check_files(self.path, state)
        return state

    def commit(self, state: Manifest) -> None:
        """Make `state` the lake."""
        draft = self.scratch / FORMAT.manifest
        _write_durably(draft, state.to_json().encode())
        for folder in {self.path, *((self.path / part.file).parent for part in state.parts)}:
            _sync(folder)
        draft.replace(self.path / FORMAT.manifest)
        _sync(self.path)
        (self.path / _WORK / _FIRST).unlink(missing_ok=True)


@contextmanager
def transaction(lake: Path) -> Iterator[Transaction]:
    """Lock a lake, or start one. Files that no manifest lists are cleared before and after."""
    lake = lake.expanduser().resolve()
    existed = lake.exists()
    _refuse_strangers_folder(lake)
    try:
        lake.mkdir(mode=0o700, parents=True, exist_ok=True)
        (lake / _WORK).mkdir(mode=0o700, exist_ok=True)
        with FileLock(lake / _WORK / "lock").acquire(blocking=False):
            writing = Transaction(lake)
            try:
                if not (lake / FORMAT.manifest).exists() and not _parts(lake):
                    (lake / _WORK / _FIRST).touch(mode=0o600)
                _clear_debris(writing)
                writing.scratch.mkdir(mode=0o700)
                yield writing
            finally:
                _clear_debris(writing)
                if not (lake / FORMAT.manifest).exists() and not _parts(lake):
                    shutil.rmtree(lake / _WORK, ignore_errors=True)
                    if not existed:
                        _remove_if_empty(lake)
    except Timeout:
        raise EhrlakeError(f"Another ehrlake is writing {lake}. Wait for it to end.") from None
    except OSError as error:
        raise EhrlakeError(
            f"Could not write {lake}: {error.strerror or error}. The lake is as it was. "
            "Check the free space and your permissions there."
        ) from error


def _refuse_strangers_folder(lake: Path) -> None:
    if not lake.exists() or (lake / _WORK).is_dir() or (lake.is_dir() and not any(lake.iterdir())):
        return
    if not (lake / FORMAT.manifest).is_file():
        raise EhrlakeError(
            f"{lake} exists and is not a lake that ehrlake wrote, so it is left alone. "
            "Name a new or empty folder."
        )
    manifest.read(lake)


def _clear_debris(writing: Transaction) -> None:
    lake = writing.path
    shutil.rmtree(writing.scratch, ignore_errors=True)
    try:
        is_first = not (lake / FORMAT.manifest).exists() and not _lost_manifest(lake)
        listed = set() if is_first else {lake / part.file for part in manifest.read(lake).parts}
    except EhrlakeError:  # Whose files they are is unknown, so only this transaction's own go.
        listed = {path for path in _parts(lake) if writing.tag not in path.name}
    for path in set(_parts(lake)) - listed:
        path.unlink()
        _remove_if_empty(path.parent)


def _parts(lake: Path) -> list[Path]:
    return [path for path in lake.glob("*/part-*") if _PART_NAME.fullmatch(path.name)]


def _lost_manifest(lake: Path) -> bool:
    return bool(_parts(lake)) and not (lake / _WORK / _FIRST).exists()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _parquet(rows: pa.Table) -> pa.Buffer:
    # Row ids and times rarely repeat: a dictionary of them costs time and saves nothing.
    stepwise = {
        column.name: "DELTA_BINARY_PACKED"
        for column in rows.schema
        if column.type == DATETIME or _is_row_id(column, rows)
    }
    sink = pa.BufferOutputStream()
    pq.write_table(
        rows,
        sink,
        row_group_size=BATCH_ROWS,
        write_batch_size=8192,  # A tenth quicker than the default.
        compression="snappy",
        use_dictionary=[name for name in rows.column_names if name not in stepwise],
        column_encoding=stepwise,
        write_statistics=[column.name for column in rows.schema if column.type != TEXT],
        store_schema=False,
    )
    return sink.getvalue()


def _is_row_id(column: pa.Field, rows: pa.Table) -> bool:
    return bool(column.name == rows.column_names[0] and column.type == pa.int64())


def _write_durably(path: Path, content: bytes | pa.Buffer) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
