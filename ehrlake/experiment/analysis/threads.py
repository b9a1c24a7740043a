"""Independent pieces of an analysis, side by side."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ehrlake.progress import step

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each holds several arrays of every person's influence on every metric, and all share the GIL.
_MOST_THREADS = 8


def mapped(
    description: str, function: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> list[Result]:
    """The results in order. Threads suffice, as the compiled loops release the GIL."""
    from joblib import Parallel, delayed

    results = []
    with step(description, len(items)) as advance:
        parallel = Parallel(min(jobs, _MOST_THREADS), backend="threading", return_as="generator")
        for result in parallel(delayed(function)(item) for item in items):
            results.append(result)
            advance(1)
    return results
