"""The private folder into which DuckDB spills records, which it cannot encrypt offline.

A process that is killed cannot remove its folder. So each holds a lock on its own, and the next
process removes those whose lock is free.
"""

import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "ehrlake-spill-"
_LOCK, _LOCKED = "lock", "locked"


@contextmanager
def spill_folder(parent: Path | None) -> Iterator[Path]:
    """A new private folder under `parent`, or under the system's temporary folder."""
    prefix = f"{PREFIX}{platform.node()}."  # A shared disk may not show another machine's locks.
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name:
        folder = Path(name)
        for other in folder.parent.glob(f"{prefix}*"):
            _remove_if_abandoned(other, owner=folder.stat().st_uid)
        with FileLock(folder / _LOCK, thread_local=False):
            (folder / _LOCKED).touch()  # Only now may a free lock be taken for a dead owner.
            try:
                yield folder
            finally:
                (folder / _LOCKED).unlink(missing_ok=True)


def _remove_if_abandoned(folder: Path, owner: int) -> None:
    with suppress(OSError):  # It is in use, or has just gone.
        if folder.lstat().st_uid == owner and (folder / _LOCKED).exists():
            with FileLock(folder / _LOCK, blocking=False):
                shutil.rmtree(folder)
