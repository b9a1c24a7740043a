"""Maps a function over tasks, in this process, on local cores or on a Dask cluster."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import cloudpickle
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.folders import versions

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_shared_with_this_worker: Any = None


@dataclass(frozen=True)
class Runner:
    """Where tasks run: on a Dask client if there is one, else on `jobs` local processes.

    Without `jobs`, work that is worth starting them for gets a process for each usable core.
    """

    jobs: int | None = None
    client: Any = None

    @property
    def cores(self) -> int:
        return self.jobs or int(cpu_count())

    def map(
        self, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Result]]:
        """Each task with its result, as they finish. `shared` travels to a worker only once."""
        if self.client is not None and tasks:
            yield from _on_cluster(self.client, function, shared, tasks)
        elif (jobs := min(self.cores, len(tasks))) > 1:
            yield from _on_processes(jobs, function, shared, tasks)
        else:
            yield from ((task, function(shared, task)) for task in tasks)


@contextmanager
def cluster(scheduler: Any) -> Iterator[Any]:
    """A Dask client for a scheduler's address. A client, or None, passes through."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError:
        raise EhrlakeError(
            "A scheduler needs Dask. Install ehrlake with its `dask` extra: pip install '.[dask]'"
        ) from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EhrlakeError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address, or leave out "
            "--scheduler to run on this machine."
        ) from None
    with client:
        yield client


def _on_cluster(
    client: Any, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
) -> Iterator[tuple[Task, Result]]:
    import dask
    import distributed

    if not client.nthreads():
        progress.note("The scheduler has no workers yet. Waiting for them.")
    # Scattered data dies with its worker. As a task's argument it stays on the scheduler, which
    # can hand it out again, and to workers that a batch system starts later.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        data = client.submit(pickle.loads, _pickled(shared), pure=False)
    call = partial(_call_if_alike, versions(), function)
    waiting = {client.submit(call, data, task, pure=False): task for task in tasks}
    try:
        for future in distributed.as_completed(waiting, loop=client.loop):
            result = future.result()
            yield waiting.pop(future), result
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise EhrlakeError(
            f"The cluster gave up on a task ({error}). Finished tasks are kept: check the "
            "workers' memory and logs, then run the same command again."
        ) from None
    finally:
        client.cancel([data, *waiting])


def _call_if_alike(
    expected: dict[str, str], function: Callable[[Shared, Task], Result], shared: Shared, task: Task
) -> Result:
    """Results record our versions, so a worker with others may not contribute to them."""
    for name, version in versions().items():
        if version != expected[name]:
            raise EhrlakeError(
                f"A worker has {name} {version}, and this machine has {expected[name]}. "
                "Start the workers from the same environment."
            )
    return function(shared, task)


def _pickled(shared: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(shared))
    except (pickle.PicklingError, TypeError) as error:
        raise EhrlakeError(
            f"Your model or imputer cannot be sent to other processes ({error}). "
            "Run with --jobs 1, and without --scheduler."
        ) from None


def _on_processes(
    jobs: int, function: Callable[[Shared, Task], Result], shared: Shared, tasks: Sequence[Task]
) -> Iterator[tuple[Task, Result]]:
    pool = ProcessPoolExecutor(
        jobs,
        initializer=_start_worker,
        initargs=(_pickled(shared), os.getpid()),
        env=_ONE_THREAD,
    )
    with ExitStack() as stack:
        stack.callback(pool.shutdown, kill_workers=True)
        # No more are handed over than loky's queue takes: killed with a backlog, its thread fails.
        unsent = iter(tasks)
        waiting: dict[Future[Result], Task] = {}
        try:
            for _ in tasks:
                for task in islice(unsent, 2 * jobs - len(waiting)):
                    waiting[pool.submit(_call, function, task)] = task
                future = next(as_completed(waiting))
                yield waiting.pop(future), future.result()
        except BrokenExecutor:
            raise EhrlakeError(
                "A worker process died, most likely for lack of memory. Finished tasks are kept: "
                "run the same command again with fewer --jobs."
            ) from None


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
