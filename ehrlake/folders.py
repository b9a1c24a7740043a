"""Output folders that are private, versioned, and written whole or not at all."""

import errno
import json
import os
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ehrlake import __version__
from ehrlake.errors import EhrlakeError

_LIBRARIES = (
    "duckdb", "gensim", "imbalanced-learn", "numba", "numpy", "polars", "pyarrow",
    "scikit-learn", "scipy",
)  # fmt: skip


@dataclass(frozen=True)
class Format:
    """A kind of folder: what it is called, where its manifest lies, and its newest version."""

    kind: str
    manifest: str
    version: int
    command: str | None = None
    """The command that makes one, for a user who gave a folder of another kind."""


@dataclass(frozen=True)
class Draft:
    """A folder being written. `details` go into its manifest; `kept` outlives an interruption."""

    path: Path
    kept: Path
    details: dict[str, Any] = field(default_factory=dict)


def versions() -> dict[str, str]:
    """The versions of everything that a result depends on."""
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"ehrlake": __version__, "python": platform.python_version(), **libraries}


def read_manifest(folder: Path, form: Format) -> dict[str, Any]:
    """The manifest of a folder of this format."""
    path = folder / form.manifest
    if not folder.exists():
        raise EhrlakeError(f"There is no {form.kind} at {folder}. Check the path.")
    if not path.is_file():
        how = f" `ehrlake {form.command}` makes one." if form.command else ""
        raise EhrlakeError(f"{folder} is not a {form.kind} folder: it has no {form.manifest}.{how}")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        ours = manifest["format"] == f"ehrlake {form.kind}"
        newer = manifest["format_version"] > form.version
    except (ValueError, KeyError, TypeError):
        ours = newer = False
    if not ours:
        raise EhrlakeError(f"{path} is damaged, or is not the manifest of an ehrlake {form.kind}.")
    if newer:
        raise EhrlakeError(
            f"{folder} has {form.kind} format version {manifest['format_version']}, and this "
            f"ehrlake reads up to version {form.version}. Upgrade ehrlake."
        )
    return manifest


def stamp(manifest: Path) -> tuple[int, int] | None:
    """What tells the folder of this manifest from one that has since replaced it."""
    if not manifest.is_file():
        return None
    return manifest.stat().st_ino, manifest.stat().st_mtime_ns


@contextmanager
def writing(folder: Path, form: Format) -> Iterator[Draft]:
    """Draft a folder beside its place, and move it there if the block ends well.

    An earlier folder of the same format is replaced, less any files that the user put in it.
    """
    target = folder.resolve()
    if target == Path.cwd() or os.path.ismount(target):
        raise EhrlakeError(f"Name a new folder for the {form.kind}, such as {folder / form.kind}.")
    with _workplace(target, folder) as work, _naming_a_full_disk(folder):
        new, old, kept = work / "new", work / "old", work / "kept"
        if old.exists() and not target.exists():  # Killed between the two renames below.
            old.rename(target)
        for debris in (old, new):
            shutil.rmtree(debris, ignore_errors=True)
        _written_files(folder, form)  # Refuses a stranger's folder before any long work.
        new.mkdir(mode=0o700)
        draft = Draft(new, kept)
        try:
            yield draft
            _write_manifest(draft, form)
            if target.exists():
                _carry_over(target, new, _written_files(folder, form))
                target.rename(old)
            new.rename(target)
        finally:
            shutil.rmtree(new, ignore_errors=True)
        for debris in (old, kept):
            shutil.rmtree(debris, ignore_errors=True)


@contextmanager
def writing_file(path: Path) -> Iterator[Path]:
    """Draft a private file beside its place, and move it there if the block ends well."""
    if path.exists() and not path.is_file():  # The move would put a file in a device's place.
        raise EhrlakeError(f"{path} is not a plain file. Name a file to write.")
    target = path.resolve()
    draft = target.with_name(f".{os.getpid()}.{target.name}")
    try:
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(mode=0o600)
    except OSError as error:
        raise _unwritable(path, error, "Name another place.") from None
    try:
        with _naming_a_full_disk(path):
            yield draft
        draft.chmod(0o600)  # Some writers replace the file that they are given.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _workplace(target: Path, named: Path) -> Iterator[Path]:
    """A hidden folder beside the target, for one writer. It stays while it holds work to resume."""
    work = target.with_name(f".{target.name}.writing")
    try:
        work.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(work / "lock").acquire(blocking=False)
    except Timeout:
        raise EhrlakeError(f"Another ehrlake is writing {named}. Wait for it to end.") from None
    except OSError as error:
        raise _unwritable(named, error, "Name another place.") from None
    try:
        with lock:
            yield work
    finally:
        if not (work / "kept").exists() and not (work / "old").exists():
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def _naming_a_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise _unwritable(path, error, "Check the free space there and in TMPDIR.") from None
        raise


def _unwritable(path: Path, error: OSError, advice: str) -> EhrlakeError:
    """The system's own message names a hidden draft, or no file at all."""
    reason = os.strerror(error.errno) if error.errno else error
    return EhrlakeError(f"Could not write {path}: {reason}. {advice}")


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _written_files(folder: Path, form: Format) -> set[str]:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    if not (folder / form.manifest).is_file():
        raise EhrlakeError(
            f"{folder} exists and is not a {form.kind} folder that ehrlake wrote, so it is left "
            "alone. Name a new or empty folder."
        )
    return {form.manifest, *read_manifest(folder, form)["files"]}


def _write_manifest(draft: Draft, form: Format) -> None:
    manifest = {
        "format": f"ehrlake {form.kind}",
        "format_version": form.version,
        **draft.details,
        "versions": versions(),
        "files": _files(draft.path),
    }
    path = draft.path / form.manifest
    path.parent.mkdir(exist_ok=True)
    # A caller's seed or rate may be a NumPy number.
    text = json.dumps(manifest, indent=1, default=lambda number: number.item())
    path.write_text(text, encoding="utf-8")


def _carry_over(earlier: Path, new: Path, written: set[str]) -> None:
    for name in _files(earlier):
        if name not in written and not (new / name).exists():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(earlier / name, new / name, follow_symlinks=False)
