"""Time and peak memory of a command or a function, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
EHRLAKE = Path(sys.executable).with_name("ehrlake")
_SECONDS_BETWEEN_LOOKS = 0.01
_LOOKS_BETWEEN_SUMS = 10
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
        for look in count():
            with suppress(psutil.Error, OSError):
                peak = max(peak, _high_water_mark(process.pid))
                if not look % _LOOKS_BETWEEN_SUMS:
                    family = (process, *process.children(recursive=True))
                    peak = max(peak, sum(each.memory_info().rss for each in family))
            if (status := process.poll()) is not None:
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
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
    seconds = told["seconds"] or whole.seconds
    return Measured(seconds, whole.megabytes, told["answer"], told["scaled"])


def best(run, *arguments, **options):
    """The least time and the most memory of three runs, or of the only one of a long job."""
    started = time.perf_counter()
    runs = [run(*arguments, **options)]
    if time.perf_counter() - started < _WORTH_REPEATING:
        runs += [run(*arguments, **options) for _ in range(2)]
    fastest = min(runs, key=lambda measured: measured.seconds)
    return replace(fastest, megabytes=max(measured.megabytes for measured in runs))


def _high_water_mark(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith("VmHWM")), 0)
