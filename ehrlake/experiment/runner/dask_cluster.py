"""Tasks on a Dask cluster, whose workers need no shared disk."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.fingerprints import software

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5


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


def on_cluster(
    client: Any, function: Callable[[Any, Task], Result], payload: bytes, tasks: Sequence[Task]
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result. `payload` is the function's first argument, pickled."""
    import dask
    import distributed

    if not client.nthreads():
        progress.note("The scheduler has no workers yet. Waiting for them.")
    # Scattered data dies with its worker. As a task's argument it stays on the scheduler, which
    # can hand it out again, and to workers that a batch system starts later.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        shared = client.submit(pickle.loads, payload, pure=False)
    call = partial(_call_if_alike, software(), function)
    waiting = {client.submit(call, shared, task, pure=False): task for task in tasks}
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
        client.cancel([shared, *waiting])


def _call_if_alike(
    expected: dict[str, str], function: Callable[[Any, Task], Result], shared: Any, task: Task
) -> Result:
    """Results record our versions, so a worker with others may not contribute to them."""
    for name, version in software().items():
        if version != expected.get(name):
            raise EhrlakeError(
                f"A worker has {name} {version}, and this machine has {expected.get(name)}. "
                "Start the workers from the same environment."
            )
    return function(shared, task)
