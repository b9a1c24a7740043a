"""Tasks on a Dask cluster, whose workers need no shared disk."""

import operator
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import threadpool_limits

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.fingerprints import software

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 5
_SAME_ENVIRONMENT = "Start the workers from the same environment."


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
    # All of ours travels as bytes. A worker that cannot unpickle a task dies of it, whereas an
    # error within a task comes back to us.
    checked = cloudpickle.dumps(partial(_call_if_alike, software(), function))
    # Scattered data dies with its worker. As a task's argument it stays on the scheduler, which
    # can hand it out again, and to workers that a batch system starts later.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        common = [client.submit(pickle.loads, each, pure=False) for each in (checked, payload)]
    limits = threadpool_limits(1, "blas")  # The workers may be threads of this process.
    waiting = {
        client.submit(operator.call, *common, pickle.dumps(task), pure=False): task
        for task in tasks
    }
    try:
        for future in distributed.as_completed(waiting, loop=client.loop):
            if future.status == "error":
                _require_unpickled(common)
            result = future.result()
            yield waiting.pop(future), result
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise EhrlakeError(
            f"The cluster gave up on a task ({error}). Finished tasks are kept: check the "
            "workers' memory and logs, then run the same command again."
        ) from None
    finally:
        client.cancel([*common, *waiting])
        limits.restore_original_limits()


def _require_unpickled(futures: Sequence[Any]) -> None:
    for future in futures:
        if isinstance(error := future.exception(), ImportError | AttributeError):
            raise EhrlakeError(f"A worker cannot load the task ({error}). {_SAME_ENVIRONMENT}")


def _call_if_alike(
    expected: dict[str, str], function: Callable[[Any, Task], Result], shared: Any, task: bytes
) -> Result:
    """Results record our versions, so a worker with others may not contribute to them."""
    for name, version in software().items():
        if version != expected.get(name):
            raise EhrlakeError(
                f"A worker has {name} {version}, and this machine has {expected.get(name)}. "
                + _SAME_ENVIRONMENT
            )
    # A worker's threads share BLAS, so a task that lifted its limit would lift the others' too.
    threadpool_limits(1, "blas")
    return function(shared, pickle.loads(task))
