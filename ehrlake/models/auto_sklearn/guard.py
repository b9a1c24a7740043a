"""Starts the worker, and ends it when ehrlake ends, even by SIGKILL. Runs on Python 3.9.

    python guard.py FOLDER SCRIPT ARGUMENT...

This process leads a new process group and becomes SCRIPT. A watcher stays behind on standard
input, a pipe that closes when ehrlake is done or dead; it then kills the group and deletes FOLDER.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path


def _watch(group: int, folder: Path) -> None:
    sys.stdin.buffer.read()
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
    for _ in range(50):  # A dying process may still finish creating a file.
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            return
        time.sleep(0.1)


def _main(folder: str, *command: str) -> None:
    group = os.getpid()
    # Forked twice, the watcher survives those who kill ehrlake's whole tree, as joblib does.
    if os.fork() == 0:
        os.setsid()
        if os.fork() == 0:
            _watch(group, Path(folder))
        os._exit(0)
    os.wait()
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    os.execv(sys.executable, [sys.executable, "-I", "-B", *command])


if __name__ == "__main__":
    _main(*sys.argv[1:])
