"""Finding the files under the paths that a user gave, and opening them as bytes."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
from xxhash import xxh3_64_hexdigest

from ehrlake.errors import EhrlakeError
from ehrlake.lake.manifest import FORMAT

FORMS_READ = "CSV, TSV or other delimited text (also compressed or in a zip), Parquet and xlsx"
# Health records compress about tenfold. Only a file past both figures is refused.
MOST_EXPANSION = 200
FREE_EXPANSION_BYTES = 256 * 2**20

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: io.BufferedReader(pa.input_stream(file, compression="zstd")),
}
_FORMS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".psv", ".dat", ""), "text"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
}
# zipfile raises RuntimeError for a password, and NotImplementedError for an unknown method.
_READ_ERRORS = (
    OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException,
    RuntimeError,
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Source:
    """A file, a member of a zip, a sheet or a frame.

    `names` may say which table it holds: its own without suffixes, then its folders' outwards.
    `form` is text, parquet, workbook, sheet or frame, or None for what ehrlake does not read.
    `size` is as stored, so compressed. `named` is true if the user named this very file.
    """

    label: str
    names: tuple[str, ...]
    form: str | None
    size: int
    opener: Callable[[], IO[bytes]] = io.BytesIO
    compression: str | None = None
    named: bool = False
    frame: pa.Table | None = None

    @property
    def is_packed(self) -> bool:
        """Whether its rows take more room in memory than `size`."""
        return bool(self.compression) or self.form == "parquet" or ".zip/" in self.label.lower()

    @property
    def partitions(self) -> tuple[str, ...]:
        """Its folders that are named like `person_id=7`."""
        return tuple(name for name in self.names[1:] if "=" in name)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes. Whatever goes wrong while they are read names the file."""
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.opener())
                if self.compression:
                    if not self.size:
                        raise EOFError("it is empty")
                    file = stack.enter_context(_DECOMPRESSORS[self.compression](file))
                yield file
        except _READ_ERRORS as error:
            raise _unreadable(self.label, error) from None

    def opening_digest(self) -> str:
        """A digest of the first bytes. Where it is new, so is the source."""
        with self.open() as file:
            return xxh3_64_hexdigest(file.read(2**16))

    def check_expansion(self, expanded: int) -> None:
        """Raise if this many bytes are too many to have come out of the file."""
        if expanded > max(FREE_EXPANSION_BYTES, MOST_EXPANSION * self.size):
            raise EhrlakeError(
                f"{self.label} expands to more than {MOST_EXPANSION} times its size, which is the "
                "limit. If it really holds records, unpack it first."
            )


def find_sources(paths: Iterable[Path], archives: ExitStack) -> list[Source]:
    """Every file at or under `paths`, in order. Zips stay open until `archives` closes."""
    sources: list[Source] = []
    for path in paths:
        if not path.exists():
            raise EhrlakeError(f"There is no file or folder at {path}. Check the path.")
        if not path.is_dir() and not path.is_file():
            raise EhrlakeError(f"{path} is a pipe or a device. Save its content as a file first.")
        if path.is_dir() and _is_lake(path):
            raise EhrlakeError(f"{path} is a lake. Name the files that it was made from.")
        top = (path if path.is_dir() else path.parent).absolute()
        for file in _walk(path) if path.is_dir() else [path]:
            folders = (top.name, *file.absolute().parts[len(top.parts) : -1])
            if file.suffix.lower() == ".zip":
                sources += _members(file, folders, archives)
            else:
                opener = partial(_open_file, file)
                source = _source(str(file), file.name, folders, file.stat().st_size, opener)
                sources.append(replace(source, named=file == path))
    return sources


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _walk(top: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise _unreadable(error.filename, error)

    seen = {top.resolve()}
    for folder, inner, names in os.walk(top, onerror=fail, followlinks=True):
        wanted = (Path(folder, name) for name in sorted(inner) if not _is_hidden(name))
        inner.clear()
        for path in wanted:
            if path.resolve() not in seen and not _is_lake(path):
                seen.add(path.resolve())
                inner.append(path.name)
        for path in (Path(folder, name) for name in sorted(names) if not _is_hidden(name)):
            if not path.exists():
                raise EhrlakeError(f"{path} is a link to a file that is not there.")
            if path.is_file():
                yield path


def _members(path: Path, folders: tuple[str, ...], archives: ExitStack) -> Iterator[Source]:
    try:
        archive = archives.enter_context(zipfile.ZipFile(path))
    except _READ_ERRORS as error:
        raise _unreadable(str(path), error) from None
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    whole = Source(str(path), (), None, path.stat().st_size)
    whole.check_expansion(sum(member.file_size for member in members))
    for member in members:
        *inner, name = PurePosixPath("/", member.filename.replace("\\", "/")).parts[1:] or ("",)
        if not member.is_dir() and not any(map(_is_hidden, (*inner, name))):
            around = (*folders, path.name.partition(".")[0], *inner)
            opener = partial(archive.open, member)
            yield _source(f"{path}/{member.filename}", name, around, member.compress_size, opener)


def _source(
    label: str, name: str, folders: tuple[str, ...], size: int, opener: Callable[[], IO[bytes]]
) -> Source:
    file = PurePosixPath(name)
    compression = file.suffix.lower() if file.suffix.lower() in _DECOMPRESSORS else None
    if compression:
        file = PurePosixPath(file.stem)
    if file.suffix[1:].isdigit():  # A shard's number, as in person.csv.001.
        file = PurePosixPath(file.stem)
    form = _FORMS.get(file.suffix.lower())
    return Source(label, (file.stem, *reversed(folders)), form, size, opener, compression)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _is_lake(path: Path) -> bool:
    return (path / ".ehrlake").is_dir() or (
        (path / FORMAT.manifest).is_file() and any(path.glob("*/part-????????????-*.parquet"))
    )


def _unreadable(label: str, error: Exception) -> EhrlakeError:
    if isinstance(error, OSError) and error.errno:
        return EhrlakeError(f"Could not read {label}: {error.strerror}.")
    return EhrlakeError(
        f"{label} is cut short, damaged or not what its name says ({error}). "
        "Copy or export it again."
    )
