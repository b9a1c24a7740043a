"""Tasks on local processes, which end with this one.

This drives joblib's executor itself. `joblib.Parallel` keeps its workers, and the records in them,
for minutes after the run, and takes them along only if this process ends in good order.
"""

import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from itertools import islice
from typing import Any, TypeVar

from joblib.externals.loky import ProcessPoolExecutor

from ehrlake.errors import EhrlakeError

Task = TypeVar("Task")
Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_shared_with_this_worker: Any = None


def on_processes(
    jobs: int, function: Callable[[Any, Task], Result], payload: bytes, tasks: Sequence[Task]
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result. `payload` is the function's first argument, pickled."""
    pool = ProcessPoolExecutor(
        jobs, initializer=_start_worker, initargs=(payload, os.getpid()), env=_ONE_THREAD
    )
    unsent = iter(tasks)
    waiting: dict[Future[Result], Task] = {}
    try:
        with warnings.catch_warnings():
            # loky replaces a worker that has grown by 300 MB, between tasks. Nothing is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            for _ in tasks:
                # No more are handed over than loky's queue takes: killed with a backlog, it fails.
                for task in islice(unsent, 2 * jobs - len(waiting)):
                    waiting[pool.submit(_call, function, task)] = task
                future = next(as_completed(waiting))
                yield waiting.pop(future), future.result()
    except BrokenExecutor:
        raise EhrlakeError(
            "A worker process died, most likely for lack of memory. Finished tasks are kept: "
            "run the same command again with fewer --jobs."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(payload: bytes, parent: int) -> None:
    global _shared_with_this_worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    sys.stdout = sys.stderr  # What a model prints is progress, not data.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _shared_with_this_worker = pickle.loads(payload)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _call(function: Callable[[Any, Task], Result], task: Task) -> Result:
    return function(_shared_with_this_worker, task)
