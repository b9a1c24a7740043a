"""The inside of a measured process. It also runs in the peers' environments: no dependencies."""

import json
import pkgutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

_parts = []


@contextmanager
def clock(times=1):
    """Count this block's time, `times` over if it is only a part of the job."""
    started = time.perf_counter()
    yield
    _parts.append((time.perf_counter() - started, times))


def _main(name, arguments):
    answer = pkgutil.resolve_name(name)(*json.loads(arguments))
    told = {
        "answer": answer,
        "seconds": sum(seconds * times for seconds, times in _parts),
        "scaled": any(times != 1 for _, times in _parts),
    }
    Path("answer.json").write_text(json.dumps(told))


if __name__ == "__main__":
    from tests.benchmarks import clock as imported  # The one that the measured code shares.

    imported._main(*sys.argv[1:])
