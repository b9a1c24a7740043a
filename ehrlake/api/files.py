"""Paths as callers give them, and tables saved under a name of their choice."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from ehrlake.errors import EhrlakeError
from ehrlake.folders import writing_file
from ehrlake.lake.export import write_rows

StrPath: TypeAlias = str | PathLike[str]


def as_path(path: StrPath) -> Path:
    return Path(path).expanduser()


def file_format(path: Path, default: str | None = None) -> str:
    """The format that a file's name stands for."""
    suffix = path.suffix.lower().removeprefix(".")
    if suffix in ("csv", "json", "parquet"):
        return suffix
    if default and not suffix:
        return default
    raise EhrlakeError(f"Which format is {path} to have? End it in .csv, .json or .parquet.")


def save_rows(reader: pa.RecordBatchReader, path: Path, format: str) -> None:
    """Write rows to a private file, whole or not at all."""
    with writing_file(path) as draft, draft.open("wb") as file:
        write_rows(reader, format, file)
