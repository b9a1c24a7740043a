"""Time and peak memory of a command or a function, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
EHRLAKE = Path(sys.executable).with_name("ehrlake")
_SECONDS_BETWEEN_SAMPLES = 0.1
_WORTH_REPEATING = 15


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    answer: object = None
    scaled: bool = False


def command(*words, folder, fresh=()):
    """Run a command in a folder, from which the outputs named in `fresh` are first deleted."""
    for name in fresh:
        shutil.rmtree(folder / name, ignore_errors=True)
        (folder / name).unlink(missing_ok=True)
    # An installed package has its bytecode, so no run should pay for compiling it.
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": ""}
    log = folder / "last.log"
    with log.open("wb") as output:
        started = time.perf_counter()
        process = psutil.Popen(
            [str(word) for word in words], cwd=folder, env=environment, stdout=output, stderr=output
        )
        peak = 0
        while True:
            peak = max(peak, _resident(process))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(_SECONDS_BETWEEN_SAMPLES)
                break
        seconds = time.perf_counter() - started
    if status:
        raise subprocess.SubprocessError(f"{words} failed:\n{log.read_text()[-3000:]}")
    return Measured(seconds, peak / 1e6)


def function(target, *arguments, folder, fresh=(), python=sys.executable):
    """Run a function. What it puts on the `clock` is its time; without that, its process's."""
    name = f"{target.__module__}:{target.__name__}"
    words = (python, "-m", "tests.benchmarks.clock", name, json.dumps(arguments))
    whole = command(*words, folder=folder, fresh=fresh)
    told = json.loads((folder / "answer.json").read_text())
    megabytes = max(whole.megabytes, told["megabytes"])
    return Measured(told["seconds"] or whole.seconds, megabytes, told["answer"], told["scaled"])


def best(run, *arguments, **options):
    """The fastest of three runs, or the only one of a long job."""
    started = time.perf_counter()
    runs = [run(*arguments, **options)]
    if time.perf_counter() - started < _WORTH_REPEATING:
        runs += [run(*arguments, **options) for _ in range(2)]
    return min(runs, key=lambda measured: measured.seconds)


def _resident(process):
    """The memory of a process and its workers now, or its own high-water mark if that is more."""
    total = highest = 0
    with suppress(psutil.Error, OSError):
        total = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
        for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM"):
                highest = int(line.split()[1]) * 1024
    return max(total, highest)
