"""Where tasks run, and how many of them at once."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle
import duckdb
from joblib import cpu_count

from ehrlake import progress
from ehrlake.errors import EhrlakeError
from ehrlake.experiment.runner.dask_cluster import on_cluster
from ehrlake.experiment.runner.processes import on_processes
from ehrlake.lake.engine import allowance

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_INTERPRETER_BYTES = 400_000_000
# A worker holds what is shared as bytes and as objects, and a task makes thinned copies of it.
_COPIES_OF_SHARED = 4


@dataclass(frozen=True)
class Runner:
    """Where tasks run: on a Dask client if there is one, else on `jobs` local processes.

    Without `jobs`, there is a process for each usable core, or as many as fit in memory.
    """

    jobs: int | None = None
    client: Any = None

    @property
    def cores(self) -> int:
        return self.jobs or int(cpu_count())

    def map(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Sequence[Task],
        task_bytes: int = 0,
    ) -> Iterator[tuple[Task, Result]]:
        """Each task with its result, as they finish. `shared` travels to a worker only once.

        `task_bytes` is the memory that a task needs beside its copies of `shared`.
        """
        if self.client is not None and tasks:
            return on_cluster(self.client, function, _pickled(shared), tasks)
        if (jobs := min(self.cores, len(tasks))) > 1:
            payload = _pickled(shared)
            if self.jobs is None:
                jobs = _within_memory(jobs, _COPIES_OF_SHARED * len(payload) + task_bytes)
            if jobs > 1:
                return on_processes(jobs, function, payload, tasks)
        return ((task, function(shared, task)) for task in tasks)


def _usable_memory() -> int:
    """Four fifths of what the machine, the container or the SLURM job has, as DuckDB finds it."""
    with duckdb.connect() as connection:
        return allowance(connection)[1]


def _within_memory(jobs: int, bytes_each: int) -> int:
    processes = _usable_memory() // (_INTERPRETER_BYTES + bytes_each)
    workers = max(processes - 1, 1)  # This process holds the records too.
    if workers < jobs:
        progress.note(f"Memory allows {workers} of {jobs} jobs at once. --jobs overrides that.")
    return min(workers, jobs)


def _pickled(shared: Any) -> bytes:
    try:
        return bytes(cloudpickle.dumps(shared))
    except (pickle.PicklingError, TypeError) as error:
        raise EhrlakeError(
            f"Your model or imputer cannot be sent to other processes ({error}). "
            "Run with --jobs 1, and without --scheduler."
        ) from None
